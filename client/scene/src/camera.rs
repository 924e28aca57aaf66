//! An orthographic camera that circles a point, and what it sees.

use glam::camera::rh::proj::opengl::orthographic;
use glam::{FloatExt, Mat3, Mat4, Vec2, Vec3, Vec3Swizzles, vec2};

use crate::{Rect, ease, shortest_turn};

const HOME_YAW: f32 = 45f32.to_radians();
const HOME_PITCH: f32 = 35f32.to_radians();
const PITCH_RANGE: (f32, f32) = (15f32.to_radians(), 70f32.to_radians());
const RADIANS_PER_PIXEL: f32 = 0.006;
/// Metres of air round the model when it is framed.
const HOME_MARGIN: f32 = 0.5;
/// The least that zooming in still shows, in metres, and the most, as a multiple of the model.
const CLOSEST_SPAN: f32 = 2.5;
const WIDEST_ZOOM: f32 = 1.6;
const FARTHEST_SPAN: f32 = 200.0;
/// Whoever is picked is shown at least this large.
const PICKED_PIXELS_PER_METRE: f32 = 78.0;
const NARROWEST_VISIT: f32 = 320.0;
const MOVE_SECONDS: f64 = 0.45;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    /// Where it stands, from +z towards +x.
    pub yaw: f32,
    pub pitch: f32,
    pub target: Vec3,
    /// The metres across and up that must fit in the viewport.
    pub span: Vec2,
}

impl Camera {
    /// Frames a box.
    pub fn home((min, max): (Vec3, Vec3)) -> Self {
        let camera = Self { yaw: HOME_YAW, pitch: HOME_PITCH, target: min.midpoint(max), span: Vec2::ZERO };
        Self { span: (camera.axes().transpose().abs() * (max - min)).xy() + HOME_MARGIN, ..camera }
    }

    /// Right, up, and towards the camera.
    fn axes(&self) -> Mat3 {
        Mat3::from_rotation_y(self.yaw) * Mat3::from_rotation_x(-self.pitch)
    }

    fn blended(self, to: Self, share: f32) -> Self {
        Self {
            yaw: self.yaw + shortest_turn(to.yaw - self.yaw) * share,
            pitch: self.pitch.lerp(to.pitch, share),
            target: self.target.lerp(to.target, share),
            span: self.span.lerp(to.span, share),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Viewport {
    pub size: Vec2,
    /// How much of its right side lies under something else, such as a floating sidebar.
    pub covered: f32,
}

impl From<Vec2> for Viewport {
    fn from(size: Vec2) -> Self {
        Self { size, covered: 0.0 }
    }
}

/// A camera and a viewport. Screen positions are in logical pixels, from the top left.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct View {
    pub camera: Camera,
    pub size: Vec2,
    /// The size of the part that is not covered, which the camera frames.
    pub open: Vec2,
    pub pixels_per_metre: f32,
    axes: Mat3,
}

impl View {
    pub fn new(camera: Camera, Viewport { size, covered }: Viewport) -> Self {
        let size = size.max(Vec2::ONE);
        let open = size.with_x((size.x - covered).max(size.x / 8.0));
        Self { camera, size, open, pixels_per_metre: (open / camera.span).min_element(), axes: camera.axes() }
    }

    pub fn toward_camera(&self) -> Vec3 {
        self.axes.z_axis
    }

    pub fn project(&self, point: Vec3) -> Vec2 {
        let seen = self.axes.transpose() * (point - self.camera.target);
        self.open / 2.0 + vec2(seen.x, -seen.y) * self.pixels_per_metre
    }

    /// The screen area of an upright box, given by its centre and half size.
    pub fn project_box(&self, (center, half_size): (Vec3, Vec3)) -> Rect {
        Rect::around(
            self.project(center),
            (self.axes.transpose().abs() * half_size).xy() * self.pixels_per_metre,
        )
    }

    /// To clip space, with everything within `depth` metres of the target in range.
    pub fn matrix(&self, depth: f32) -> Mat4 {
        let (half, width) = (self.open / self.pixels_per_metre / 2.0, self.size.x / self.pixels_per_metre);
        orthographic(-half.x, width - half.x, -half.y, half.y, -depth, depth)
            * Mat4::from_mat3(self.axes.transpose())
            * Mat4::from_translation(-self.camera.target)
    }

    /// The level move that shows as `pixels` on the screen.
    fn level_move(&self, pixels: Vec2) -> Vec3 {
        let metres = pixels / self.pixels_per_metre;
        let toward_camera = self.axes.z_axis.with_y(0.0).normalize();
        self.axes.x_axis * metres.x + toward_camera * metres.y / self.camera.pitch.sin()
    }
}

/// Moves the camera: at once under the hand, and eased otherwise. It never loses the model.
#[derive(Debug)]
pub struct Rig {
    from: Camera,
    to: Camera,
    began: f64,
    /// Of the whole model.
    bounds: (Vec3, Vec3),
    home: Camera,
    /// Where it was before it went to someone, until the user moves it.
    before_visit: Option<Camera>,
}

impl Rig {
    pub fn new(bounds: (Vec3, Vec3)) -> Self {
        let home = Camera::home(bounds);
        Self { from: home, to: home, began: f64::MIN, bounds, home, before_visit: None }
    }

    /// Where the user has put the camera. `None` is home.
    pub fn chosen(&self) -> Option<Camera> {
        Some(self.before_visit.unwrap_or(self.to)).filter(|camera| *camera != self.home)
    }

    /// Takes what [`Rig::chosen`] gave, or any other numbers.
    pub fn restore(&mut self, camera: Camera) {
        if (camera.target + camera.span.extend(camera.yaw + camera.pitch)).is_finite() {
            let pitch = camera.pitch.clamp(PITCH_RANGE.0, PITCH_RANGE.1);
            let span = camera.span.clamp(Vec2::splat(CLOSEST_SPAN), Vec2::splat(FARTHEST_SPAN));
            self.take_over(Camera { pitch, span, ..camera });
        }
    }

    pub fn camera(&self, now: f64) -> Camera {
        if self.is_moving(now) {
            self.from.blended(self.to, ease(((now - self.began) / MOVE_SECONDS) as f32))
        } else {
            self.to
        }
    }

    pub fn is_moving(&self, now: f64) -> bool {
        now < self.began + MOVE_SECONDS
    }

    /// Ends a move that is under way, for when animations are off.
    pub fn arrive(&mut self) {
        self.began = f64::MIN;
    }

    /// A camera that is at home follows the `occupied` part of the model as that changes.
    pub fn set_bounds(&mut self, bounds: (Vec3, Vec3), occupied: (Vec3, Vec3), now: f64) {
        self.bounds = bounds;
        let before = std::mem::replace(&mut self.home, Camera::home(occupied));
        if self.before_visit == Some(before) {
            self.before_visit = Some(self.home);
        }
        let kept = if self.to == before {
            self.home
        } else {
            Camera { target: self.near_model(self.to.target), ..self.to }
        };
        self.ease_to(kept, now);
    }

    pub fn go_home(&mut self, now: f64) {
        self.before_visit = None;
        self.ease_to(self.home, now);
    }

    pub fn rotate(&mut self, pixels: Vec2) {
        let pitch = (self.to.pitch + pixels.y * RADIANS_PER_PIXEL).clamp(PITCH_RANGE.0, PITCH_RANGE.1);
        self.take_over(Camera { yaw: self.to.yaw - pixels.x * RADIANS_PER_PIXEL, pitch, ..self.to });
    }

    /// Turns the model clockwise, as two fingers do.
    pub fn twist(&mut self, radians: f32) {
        self.take_over(Camera { yaw: self.to.yaw + radians, ..self.to });
    }

    pub fn pan(&mut self, pixels: Vec2, viewport: Viewport) {
        let target = self.near_model(self.to.target - View::new(self.to, viewport).level_move(pixels));
        self.take_over(Camera { target, ..self.to });
    }

    /// Magnifies by `factor`, and what is under the pointer, or else in the middle, stays there.
    pub fn zoom(&mut self, factor: f32, pointer: Option<Vec2>, viewport: Viewport, now: f64) {
        let (widest, view) = (Camera::home(self.bounds).span.y * WIDEST_ZOOM, View::new(self.to, viewport));
        let shrink = (self.to.span.y / factor).clamp(CLOSEST_SPAN, widest) / self.to.span.y;
        let shift =
            view.level_move(pointer.map_or(Vec2::ZERO, |pointer| pointer - view.open / 2.0)) * (1.0 - shrink);
        let target = self.near_model(self.to.target + shift);
        self.before_visit = None;
        self.ease_to(Camera { target, span: self.to.span * shrink, ..self.to }, now);
    }

    /// Brings a point to the middle, and closer if it is far. With `None` it goes back.
    pub fn visit(&mut self, point: Option<Vec3>, viewport: Viewport, now: f64) {
        let Some(target) = point else {
            let back = self.before_visit.take().unwrap_or(self.to);
            return self.ease_to(back, now);
        };
        let start = *self.before_visit.get_or_insert(self.to);
        // The span outlasts a sliver beside a terminal, and would be far too close once that widens.
        let viewport = Viewport {
            size: viewport.size.with_x(viewport.size.x.max(viewport.covered + NARROWEST_VISIT)),
            ..viewport
        };
        let shrink = (View::new(start, viewport).pixels_per_metre / PICKED_PIXELS_PER_METRE).min(1.0);
        self.ease_to(Camera { target, span: start.span * shrink, ..start }, now);
    }

    /// Whether it shows a point that it was sent to, and the user has not moved it since.
    pub fn is_visiting(&self) -> bool {
        self.before_visit.is_some()
    }

    fn take_over(&mut self, camera: Camera) {
        (self.to, self.before_visit) = (camera, None);
        self.arrive();
    }

    fn near_model(&self, target: Vec3) -> Vec3 {
        target.clamp(self.bounds.0 - 2.0, self.bounds.1 + 2.0)
    }

    fn ease_to(&mut self, to: Camera, now: f64) {
        if to != self.to {
            (self.from, self.to, self.began) = (self.camera(now), to, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOUNDS: (Vec3, Vec3) = (Vec3::ZERO, Vec3::new(10.0, 3.0, 8.0));
    const SIZE: Viewport = Viewport { size: vec2(1000.0, 700.0), covered: 150.0 };
    const POINT: Vec3 = Vec3::new(3.0, 1.0, 5.0);

    fn seen(rig: &Rig, now: f64) -> Vec2 {
        View::new(rig.camera(now), SIZE).project(POINT)
    }

    #[test]
    fn home_frames_the_whole_model_in_any_window() {
        for size in [SIZE.size, vec2(300.0, 900.0), vec2(3000.0, 400.0)] {
            let model =
                View::new(Camera::home(BOUNDS), size.into()).project_box((BOUNDS.1 / 2.0, BOUNDS.1 / 2.0));
            assert!(model.min.cmpge(Vec2::ZERO).all() && model.max.cmple(size).all());
            assert!((model.size() / size).max_element() > 0.9);
        }
    }

    #[test]
    fn the_matrix_and_the_projection_agree() {
        let view = View::new(Camera::home(BOUNDS), SIZE);
        let clip = view.matrix(50.0).project_point3(POINT);
        assert!(((vec2(clip.x, -clip.y) + 1.0) / 2.0 * SIZE.size).abs_diff_eq(view.project(POINT), 0.01));
    }

    #[test]
    fn the_model_follows_the_pointer_and_home_brings_it_back() {
        let mut rig = Rig::new(BOUNDS);
        let at_home = seen(&rig, 0.0);
        rig.zoom(2.0, Some(at_home), SIZE, 0.0);
        assert!(seen(&rig, 1.0).abs_diff_eq(at_home, 0.01));
        rig.pan(vec2(30.0, -20.0), SIZE);
        assert!(seen(&rig, 1.0).abs_diff_eq(at_home + vec2(30.0, -20.0), 0.01));

        rig.rotate(vec2(400.0, 9000.0));
        let turned = seen(&rig, 1.0);
        rig.go_home(1.0);
        assert!(seen(&rig, 1.0).abs_diff_eq(turned, 0.01), "the move must ease, not jump");
        assert_eq!(seen(&rig, 2.0), at_home);
    }

    #[test]
    fn a_visit_centres_on_the_open_part_and_ends_where_it_began() {
        let mut rig = Rig::new(BOUNDS);
        let at_home = seen(&rig, 0.0);
        rig.visit(Some(POINT), SIZE, 0.0);
        assert!(seen(&rig, 1.0).abs_diff_eq(vec2(425.0, 350.0), 0.01));
        assert_eq!(rig.chosen(), None);
        rig.visit(None, SIZE, 1.0);
        assert_eq!(seen(&rig, 2.0), at_home);
    }

    #[test]
    fn a_camera_from_a_damaged_file_never_loses_the_model() {
        let home = Camera::home(BOUNDS);
        for wild in [f32::NAN, f32::INFINITY, -1e30, 0.0, 1e30] {
            let mut rig = Rig::new(BOUNDS);
            rig.restore(Camera { pitch: wild, target: Vec3::splat(wild), span: Vec2::splat(wild), ..home });
            rig.set_bounds(BOUNDS, BOUNDS, 0.0);
            assert!(seen(&rig, 1.0).length() < 5000.0, "{wild}");
        }
    }
}
