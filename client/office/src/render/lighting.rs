//! What the building's light needs whatever the camera does: the sun's shadow map, the distances
//! from which corners are darkened, and the light of the lamps.

use anyhow::Result;
use bullpen_scene::light::Light;
use bullpen_scene::volume::{FARTHEST, Grid, NEAREST, Volume};
use bullpen_scene::{Building, Color, lamplight};
use glam::{Mat4, Vec3, vec2};
use glow::{HasContext, PixelUnpackData};

use super::gl::{Gl, Owned, Program, Uniform, smooth_texture};
use super::instances::Painter;

const SHADOW_MAP_SIDE: i32 = 2048;
/// Shadows are blurred, so their casters can be as coarse as if seen at this scale.
const SHADOW_PIXELS_PER_METRE: f32 = 20.0;
/// Shadows reach this far past the walls, to cover the porch.
const SHADOW_MARGIN: Vec3 = Vec3::new(1.3, 0.0, 0.0);

struct Cells {
    texture: Owned<glow::Texture>,
    grid: Grid,
}

pub struct Lighting {
    gl: Gl,
    light: Option<Light>,
    to_shadow: Mat4,
    shadow_map: Owned<glow::Texture>,
    distances: Cells,
    /// Made when the lamps first come on.
    lamplight: Option<Cells>,
}

impl Lighting {
    pub fn new(gl: &Gl, building: &Building) -> Result<Self> {
        let Volume { grid, cells } = Volume::new(&building.parts, building.bounds.0, building.bounds.1);
        let distances = Cells::new(gl, grid, (glow::R8, glow::RED), &cells)?;
        let shadow_map = smooth_texture(gl, glow::TEXTURE_2D)?;
        let (format, side, empty) =
            (glow::DEPTH_COMPONENT16 as i32, SHADOW_MAP_SIDE, PixelUnpackData::Slice(None));
        // SAFETY: the context is current.
        unsafe {
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                format,
                side,
                side,
                0,
                glow::DEPTH_COMPONENT,
                glow::UNSIGNED_SHORT,
                empty,
            );
            gl.tex_parameter_i32(
                glow::TEXTURE_2D,
                glow::TEXTURE_COMPARE_MODE,
                glow::COMPARE_REF_TO_TEXTURE as i32,
            );
        }
        Ok(Self {
            gl: gl.clone(),
            light: None,
            to_shadow: Mat4::IDENTITY,
            shadow_map,
            distances,
            lamplight: None,
        })
    }

    /// Returns whether that is another light than before.
    pub fn set_light(
        &mut self,
        light: Light,
        building: &Building,
        depth_only: &Program,
        painter: &mut Painter,
    ) -> Result<bool> {
        if self.light.replace(light) == Some(light) {
            return Ok(false);
        }
        let (gl, (min, max)) = (&self.gl, building.bounds);
        if light.lamps > 0.0 && self.lamplight.is_none() {
            let (grid, cells) = lamplight::bake(&building.parts, min, max + Vec3::Y * 0.4);
            self.lamplight = Some(Cells::new(gl, grid, (glow::RGBA8, glow::RGBA), cells.as_flattened())?);
        }
        self.to_shadow = light.shadow_view(min - SHADOW_MARGIN, max);
        let framebuffer = gl.own(HasContext::create_framebuffer, HasContext::delete_framebuffer)?;
        // SAFETY: the context is current.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer.name));
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::DEPTH_ATTACHMENT,
                glow::TEXTURE_2D,
                Some(self.shadow_map.name),
                0,
            );
            gl.draw_buffers(&[glow::NONE]);
            gl.read_buffer(glow::NONE);
            gl.viewport(0, 0, SHADOW_MAP_SIDE, SHADOW_MAP_SIDE);
            gl.clear(glow::DEPTH_BUFFER_BIT);
        }
        depth_only.activate(&[("to_clip", Uniform::Mat4(self.to_shadow))]);
        let is_above_floor = |(center, half): (Vec3, Vec3)| center.y + half.y > 0.02;
        let casters =
            building.parts.iter().filter(|part| part.casts_shadow() && is_above_floor(part.bounds()));
        painter.draw(casters, SHADOW_PIXELS_PER_METRE, light.to_sun)?;
        Ok(true)
    }

    /// Makes `program`, built from `surface.frag`, draw in `light`, which is the one last set.
    pub fn activate(&self, program: &Program, light: &Light) {
        let (distances, lamplight) = (&self.distances, self.lamplight.as_ref().unwrap_or(&self.distances));
        // SAFETY: the context is current.
        unsafe {
            for (unit, cells) in [(glow::TEXTURE2, lamplight), (glow::TEXTURE1, distances)] {
                self.gl.active_texture(unit);
                self.gl.bind_texture(glow::TEXTURE_3D, Some(cells.texture.name));
            }
            self.gl.active_texture(glow::TEXTURE0);
            self.gl.bind_texture(glow::TEXTURE_2D, Some(self.shadow_map.name));
        }
        let metres_across = 2.0 / self.to_shadow.row(0).truncate().length();
        let [pane_top, pane_bottom] = light.panes.map(color_uniform);
        program.activate(&[
            ("to_sun", Uniform::Vec3(light.to_sun)),
            ("sun", Uniform::Vec3(light.sun)),
            ("sky", Uniform::Vec3(light.sky)),
            ("bounce", Uniform::Vec3(light.bounce)),
            ("pane_top", pane_top),
            ("pane_bottom", pane_bottom),
            ("to_shadow", Uniform::Mat4(self.to_shadow)),
            ("shadow_texel", Uniform::Float(metres_across / SHADOW_MAP_SIDE as f32)),
            ("shadow_map", Uniform::Sampler(0)),
            ("distances", Uniform::Sampler(1)),
            ("distances_origin", Uniform::Vec3(distances.grid.origin)),
            ("distances_extent", Uniform::Vec3(distances.grid.extent)),
            ("distances_range", Uniform::Vec2(vec2(NEAREST, FARTHEST))),
            ("lamps", Uniform::Float(light.lamps)),
            ("lamplight", Uniform::Sampler(2)),
            ("lamplight_origin", Uniform::Vec3(lamplight.grid.origin)),
            ("lamplight_extent", Uniform::Vec3(lamplight.grid.extent)),
            ("brightest_lamplight", Uniform::Float(lamplight::BRIGHTEST)),
        ]);
    }
}

impl Cells {
    /// `bytes` has one for each channel of each cell.
    fn new(gl: &Gl, grid: Grid, (stored, given): (u32, u32), bytes: &[u8]) -> Result<Self> {
        let (texture, [x, y, z]) = (smooth_texture(gl, glow::TEXTURE_3D)?, grid.counts.as_ivec3().into());
        // SAFETY: the context is current, and both callers make the grid and the bytes together.
        unsafe {
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            let cells = PixelUnpackData::Slice(Some(bytes));
            gl.tex_image_3d(
                glow::TEXTURE_3D,
                0,
                stored as i32,
                x,
                y,
                z,
                0,
                given,
                glow::UNSIGNED_BYTE,
                cells,
            );
        }
        Ok(Self { texture, grid })
    }
}

pub fn color_uniform(color: Color) -> Uniform {
    Uniform::Vec3(color.floats().into())
}
