//! A message flies from its sender to its recipient as a paper plane.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::Vec3;

use super::Scene;
use crate::camera::View;
use crate::part::Builder;
use crate::plan::HALL_Z;
use crate::{Color, ease};

const FLIGHT_SECONDS: f64 = 2.4;
/// More would be a swarm, and tell nothing.
const MOST_PLANES: usize = 12;
/// For whoever is not in the office.
const FRONT_DOOR: Vec3 = Vec3::new(0.0, 1.4, HALL_Z);

#[derive(Debug)]
pub(super) struct Plane {
    pub number: usize,
    ends: [String; 2],
    thrown: f64,
}

impl Plane {
    pub fn is_flying(&self, now: f64) -> bool {
        now < self.thrown + FLIGHT_SECONDS
    }
}

impl Scene {
    /// Takes two keys. One of them has to be here.
    pub fn throw_plane(&mut self, from: &str, to: &str, now: f64) {
        let ends = [from, to].map(str::to_owned);
        self.planes.retain(|plane| plane.is_flying(now));
        let is_news =
            from != to && self.planes.iter().all(|plane| plane.ends != ends || now > plane.thrown + 0.4);
        let number = (0..MOST_PLANES).find(|number| self.planes.iter().all(|plane| plane.number != *number));
        if self.animated && is_news && ends.iter().any(|key| self.find(key).is_some()) {
            self.planes.extend(number.map(|number| Plane { number, ends, thrown: now }));
        }
    }

    pub(super) fn plane(&self, at: &mut Builder<'_>, plane: &Plane, view: &View, now: f64) {
        let [from, to] = plane.ends.each_ref().map(|key| self.head(key, view, now).unwrap_or(FRONT_DOOR));
        let (progress, span) = (((now - plane.thrown) / FLIGHT_SECONDS) as f32, from.distance(to));
        // It swings out to its own side, so that an answer does not meet it head on.
        let swing = Vec3::Y * (0.9 + 0.08 * span) + (to - from).normalize_or_zero().cross(Vec3::Y) * 1.1;
        let place = |share: f32| from.lerp(to, share) + swing * (share * PI).sin();
        let heading = (place(progress + 0.01) - place(progress)).normalize_or(Vec3::Z);
        let size = 1.5 * ease(progress * 8.0) * ease((1.0 - progress) * 8.0);
        let mut body = at
            .at(place(progress))
            .turned(heading.x.atan2(heading.z))
            .pitched(-heading.y.asin())
            .scaled(size.max(0.01));
        for (side, paper) in [(-1.0, Color::WHITE), (1.0, Color(0xDCE6F5))] {
            let mut wing =
                body.at([side * 0.13, 0.03, -0.4]).turned(-side * 0.16).rolled(side * 0.3).pitched(FRAC_PI_2);
            wing.block([0.0; 3], [0.28, 0.8, 0.02], paper).tapered(0.05);
        }
        let mut keel = body.at([0.0, -0.07, -0.4]).pitched(FRAC_PI_2 - 0.09);
        keel.block([0.0; 3], [0.02, 0.8, 0.16], Color(0x4C9BFF)).tapered(0.05);
    }
}
