//! The light through the day. Strengths are linear, and 1 shows a colour as it is written.

use glam::camera::rh::proj::opengl::orthographic;
use glam::camera::rh::view::look_at_mat4;
use glam::{FloatExt, Mat4, Vec3, vec3};

use crate::{Color, ease};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Light {
    /// The sun, or the moon, is always behind the left wall. It falls through those windows and
    /// lights the other wall.
    pub to_sun: Vec3,
    pub sun: Vec3,
    /// What a surface gets that faces up, and one that faces down.
    pub sky: Vec3,
    pub bounce: Vec3,
    /// From 0 for off, to 1.
    pub lamps: f32,
    /// The top and the bottom of the gradient behind the model, and of that in the windows.
    pub backdrop: [Color; 2],
    pub panes: [Color; 2],
}

impl Light {
    /// The hours at which each is purest, for [`Light::at`].
    pub const DAY: f32 = 12.0;
    pub const SUNSET: f32 = 18.5;
    pub const NIGHT: f32 = 23.0;

    /// `is_dark` is for a window in the dark style, where a pale backdrop would glare.
    pub fn at(hour: f32, is_dark: bool) -> Self {
        let backdrop = |pale: [u32; 2], dark: [u32; 2]| if is_dark { dark } else { pale }.map(Color);
        let day = Self {
            to_sun: vec3(-0.50, 0.70, 0.52).normalize(),
            sun: vec3(0.80, 0.70, 0.55),
            sky: vec3(0.52, 0.56, 0.64),
            bounce: vec3(0.74, 0.63, 0.50),
            lamps: 0.0,
            backdrop: backdrop([0xDDE8F1, 0xF6EEE2], [0x2E3442, 0x1B1D25]),
            panes: [0xACD3F5, 0xEEF3F0].map(Color),
        };
        let sunset = Self {
            to_sun: vec3(-0.36, 0.44, 0.82).normalize(),
            sun: vec3(1.5, 0.98, 0.48),
            sky: vec3(0.45, 0.39, 0.44),
            bounce: vec3(0.7, 0.48, 0.36),
            lamps: 0.2,
            backdrop: backdrop([0xA9A6CF, 0xFAD5BC], [0x2F2A4A, 0x5A3643]),
            panes: [0xB59AD0, 0xFFC2A0].map(Color),
        };
        let night = Self {
            to_sun: vec3(-0.46, 0.66, 0.6).normalize(),
            sun: vec3(0.05, 0.09, 0.22),
            // With less red than green, oak would turn grey.
            sky: vec3(0.1, 0.095, 0.28),
            bounce: vec3(0.07, 0.09, 0.22),
            lamps: 1.0,
            backdrop: [0x0D1433, 0x212D59].map(Color),
            panes: [0x111B48, 0x34498A].map(Color),
        };
        let marks =
            [(5.0, night), (6.75, sunset), (8.0, day), (17.0, day), (Self::SUNSET, sunset), (20.5, night)];
        match marks.array_windows().find(|[(from, _), (to, _)]| (*from..*to).contains(&hour)) {
            Some([(from, early), (to, late)]) if early != late => {
                early.blended(late, ease((hour - from) / (to - from)))
            }
            Some([(_, steady), _]) => *steady,
            None => night,
        }
    }

    fn blended(&self, to: &Self, share: f32) -> Self {
        let mixed = |from: [Color; 2], to: [Color; 2]| [0, 1].map(|end| from[end].mixed(to[end], share));
        Self {
            to_sun: self.to_sun.lerp(to.to_sun, share).normalize(),
            sun: self.sun.lerp(to.sun, share),
            sky: self.sky.lerp(to.sky, share),
            bounce: self.bounce.lerp(to.bounce, share),
            lamps: self.lamps.lerp(to.lamps, share),
            backdrop: mixed(self.backdrop, to.backdrop),
            panes: mixed(self.panes, to.panes),
        }
    }

    /// The sun's view of a box, as a matrix to clip space.
    pub fn shadow_view(&self, min: Vec3, max: Vec3) -> Mat4 {
        let center = min.midpoint(max);
        let view = look_at_mat4(center + self.to_sun, center, Vec3::Y);
        let reach = glam::Mat3::from_mat4(view).abs() * (max - center) + 0.2;
        orthographic(-reach.x, reach.x, -reach.y, reach.y, 1.0 - reach.z, 1.0 + reach.z) * view
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_light_never_jumps_and_holds_still_by_day_and_by_night() {
        let at = |minute: u32| Light::at((minute % 1440) as f32 / 60.0, false);
        for minute in 0..1440 {
            let (now, next) = (at(minute), at(minute + 1));
            assert!(now.sun.distance(next.sun) < 0.025 && (now.lamps - next.lamps).abs() < 0.02, "{minute}");
        }
        assert!((8 * 60..17 * 60).all(|minute| at(minute) == Light::at(Light::DAY, false)));
        assert!((21 * 60..29 * 60).all(|minute| at(minute) == Light::at(Light::NIGHT, false)));
    }
}
