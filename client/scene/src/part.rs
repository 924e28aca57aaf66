//! The one kind of thing that is drawn, and a builder for making props and people out of it.

use glam::{Affine3A, Quat, Vec3, Vec3Swizzles, vec2};

use crate::Color;

/// Even a plain block has a bevel, which catches the light.
const BEVEL: f32 = 0.014;
/// How far a decal floats, so that it never fights over depth with what it lies on.
pub(crate) const DECAL_HEIGHT: f32 = 0.024;
/// Lower than a decal, which so lies on a rug as on the floor.
pub(crate) const RUG_HEIGHT: f32 = 0.016;
const STEP_HEIGHT: f32 = 0.06;
const HEADROOM: f32 = 1.7;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Rounded all the way, a box is a sphere or a capsule.
    Box,
    /// Upright, with rounded rims.
    Cylinder,
    /// A flat square that lays a round, soft-edged mark on the surface under it.
    Decal,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Finish {
    Matte,
    Gloss,
    /// With a grain along its own x axis.
    Wood,
    Carpet,
    Terrazzo,
    /// A pane that what is behind it shows through.
    Glass,
    /// Matte by day, and aglow after dark.
    Lamp,
    /// Gives its own light.
    Glow,
    /// A window pane. It shows the sky and lets the sun through.
    Sky,
    /// A monitor with lines of code on it, scrolled by this many lines.
    Screen(f32),
    /// Is not drawn, but casts a shadow.
    StandIn,
    /// Is not drawn, but nobody walks through it.
    KeepOut,
    /// Is not drawn, but lights what is within this many metres after dark.
    Shine(f32),
    /// A decal: a patch of light that shows after dark.
    Pool(f32),
    /// A decal: a patch that is this opaque in the middle.
    Patch(f32),
    /// A decal: a ring that is this opaque.
    Ring(f32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Part {
    pub shape: Shape,
    /// Places the part's centre. It may scale, but must not shear.
    pub transform: Affine3A,
    pub half_size: Vec3,
    pub rounding: f32,
    /// The width at the top, as a share of the width at the bottom.
    pub taper: f32,
    pub color: Color,
    pub finish: Finish,
}

impl Part {
    pub fn casts_shadow(&self) -> bool {
        self.finish == Finish::StandIn || self.is_opaque() && self.finish != Finish::Sky
    }

    pub fn is_opaque(&self) -> bool {
        !self.is_sheer() && !matches!(self.finish, Finish::StandIn | Finish::KeepOut | Finish::Shine(_))
    }

    /// It is drawn over what is behind it.
    pub fn is_sheer(&self) -> bool {
        self.shape == Shape::Decal || self.finish == Finish::Glass
    }

    /// Whether it covers enough of a pixel to be worth drawing.
    pub fn is_larger_than_a_speck(&self, pixels_per_metre: f32) -> bool {
        self.half_size.max_element() * pixels_per_metre > 0.55
    }

    /// Without its bevel, if that is too thin to see. A rod or a ball is all bevel, and stays as it is.
    pub fn as_seen_at(self, pixels_per_metre: f32) -> Self {
        let flat_axes = self.half_size.cmpgt(Vec3::splat(1.5 * self.rounding)).bitmask().count_ones();
        if flat_axes >= 2 && self.rounding * pixels_per_metre < 0.45 {
            Self { rounding: 0.0, ..self }
        } else {
            self
        }
    }

    /// Whether it can be in a walker's way.
    pub fn is_obstacle(&self) -> bool {
        let (center, half) = self.bounds();
        let is_solid = self.shape != Shape::Decal && !matches!(self.finish, Finish::Shine(_));
        is_solid && center.y + half.y > STEP_HEIGHT && center.y - half.y < HEADROOM
    }

    /// The centre and half size of an upright box that holds it.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let widest = self.taper.max(1.0);
        let half = self.transform.matrix3.abs() * (self.half_size * Vec3::new(widest, 1.0, widest));
        (self.transform.translation.into(), half)
    }

    /// The distance to its surface from a point in its own frame; negative inside.
    pub(crate) fn distance(&self, point: Vec3) -> f32 {
        let width = self.taper.midpoint(1.0);
        let core = self.half_size * Vec3::new(width, 1.0, width) - self.rounding;
        let beyond = match self.shape {
            Shape::Cylinder => vec2(point.xz().length() - core.x, point.y.abs() - core.y).extend(f32::MIN),
            Shape::Box | Shape::Decal => point.abs() - core,
        };
        beyond.max(Vec3::ZERO).length() + beyond.max_element().min(0.0) - self.rounding
    }

    pub(crate) fn rounded(&mut self, radius: f32) -> &mut Self {
        self.rounding = radius.min(self.half_size.min_element());
        self
    }

    pub(crate) fn tapered(&mut self, taper: f32) -> &mut Self {
        self.taper = taper;
        self
    }

    pub(crate) fn finished(&mut self, finish: Finish) -> &mut Self {
        self.finish = finish;
        self
    }
}

/// Adds parts in a frame of its own. A prop is built round the origin, facing +z.
pub(crate) struct Builder<'a> {
    parts: &'a mut Vec<Part>,
    frame: Affine3A,
}

impl<'a> Builder<'a> {
    pub fn new(parts: &'a mut Vec<Part>) -> Self {
        Self { parts, frame: Affine3A::IDENTITY }
    }

    pub fn within(&mut self, frame: Affine3A) -> Builder<'_> {
        Builder { parts: self.parts, frame: self.frame * frame }
    }

    pub fn at(&mut self, origin: impl Into<Vec3>) -> Builder<'_> {
        self.within(Affine3A::from_translation(origin.into()))
    }

    /// Turns about y, from +z towards +x.
    pub fn turned(self, angle: f32) -> Self {
        Self { frame: self.frame * Affine3A::from_rotation_y(angle), ..self }
    }

    /// Tips the top towards +z.
    pub fn pitched(self, angle: f32) -> Self {
        Self { frame: self.frame * Affine3A::from_rotation_x(angle), ..self }
    }

    /// Tips the top towards -x.
    pub fn rolled(self, angle: f32) -> Self {
        Self { frame: self.frame * Affine3A::from_rotation_z(angle), ..self }
    }

    pub fn scaled(self, factor: f32) -> Self {
        Self { frame: self.frame * Affine3A::from_scale(Vec3::splat(factor)), ..self }
    }

    /// A box that stands on `base`.
    pub fn block(&mut self, base: impl Into<Vec3>, size: impl Into<Vec3>, color: Color) -> &mut Part {
        let half = size.into() / 2.0;
        self.add(Shape::Box, Affine3A::from_translation(base.into() + Vec3::Y * half.y), half, color)
    }

    /// A cylinder that stands on `base`.
    pub fn cylinder(&mut self, base: impl Into<Vec3>, radius: f32, height: f32, color: Color) -> &mut Part {
        let half = Vec3::new(radius, height / 2.0, radius);
        self.add(Shape::Cylinder, Affine3A::from_translation(base.into() + Vec3::Y * half.y), half, color)
    }

    pub fn ball(&mut self, center: impl Into<Vec3>, radius: f32, color: Color) -> &mut Part {
        self.blob(center, [radius; 3], color)
    }

    /// An ellipsoid.
    pub fn blob(&mut self, center: impl Into<Vec3>, radii: impl Into<Vec3>, color: Color) -> &mut Part {
        let radii = radii.into();
        let radius = radii.max_element();
        let place = Affine3A::from_scale_rotation_translation(radii / radius, Quat::IDENTITY, center.into());
        self.add(Shape::Box, place, Vec3::splat(radius), color).rounded(radius)
    }

    /// A capsule between two points.
    pub fn rod(
        &mut self,
        from: impl Into<Vec3>,
        to: impl Into<Vec3>,
        radius: f32,
        color: Color,
    ) -> &mut Part {
        let (from, to) = (from.into(), to.into());
        let along = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize_or(Vec3::Y));
        let half = Vec3::new(radius, from.distance(to) / 2.0 + radius, radius);
        self.add(Shape::Box, Affine3A::from_rotation_translation(along, from.midpoint(to)), half, color)
            .rounded(radius)
    }

    pub fn decal(&mut self, center: impl Into<Vec3>, radius: f32, color: Color, finish: Finish) {
        let place = Affine3A::from_translation(center.into());
        self.add(Shape::Decal, place, Vec3::new(radius, 0.0, radius), color).finished(finish);
    }

    /// A source of light, which is not itself seen.
    pub fn shine(&mut self, center: impl Into<Vec3>, reach: f32, color: Color) {
        self.ball(center, 0.01, color).finished(Finish::Shine(reach));
    }

    /// Reserves floor for what moves.
    pub fn keep_out(&mut self, base: impl Into<Vec3>, width: f32, depth: f32) {
        self.block(base, [width, 1.0, depth], Color::INK).finished(Finish::KeepOut);
    }

    fn add(&mut self, shape: Shape, place: Affine3A, half_size: Vec3, color: Color) -> &mut Part {
        let transform = self.frame * place;
        let part =
            Part { shape, transform, half_size, rounding: 0.0, taper: 1.0, color, finish: Finish::Matte };
        self.parts.push_mut(part).rounded(BEVEL)
    }
}
