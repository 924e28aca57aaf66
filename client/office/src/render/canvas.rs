//! The buffers that keep the picture between frames, so that only what moves is drawn again.

use anyhow::Result;
use bullpen_scene::Rect;
use glam::{IVec2, Vec2, vec2};
use glow::HasContext;

use super::gl::{Gl, Owned, Program, Target, Uniform};

pub struct Canvas {
    gl: Gl,
    /// In device pixels, and how many of them make a logical one.
    pub size: IVec2,
    scale: f32,
    /// Samples for each device pixel, along each axis.
    pub samples: f32,
    /// The building alone, with its depth.
    building: Target,
    /// The building with the parts of people that hold still.
    settled: Target,
    /// That with the other parts over it. It is right only inside the areas last restored.
    work: Target,
    /// The finished picture.
    frame: Target,
    /// The triangles that cover a frame's areas.
    patches: (Owned<glow::VertexArray>, Owned<glow::Buffer>),
}

impl Canvas {
    pub fn new(gl: &Gl, size: IVec2, scale: f32, samples: f32) -> Result<Self> {
        let sampled = (size.as_vec2() * samples).ceil().as_ivec2();
        Ok(Self {
            gl: gl.clone(),
            size,
            scale,
            samples,
            building: Target::new(gl, sampled, true)?,
            settled: Target::new(gl, sampled, true)?,
            work: Target::new(gl, sampled, true)?,
            frame: Target::new(gl, size, false)?,
            patches: (
                gl.own(HasContext::create_vertex_array, HasContext::delete_vertex_array)?,
                gl.own(HasContext::create_buffer, HasContext::delete_buffer)?,
            ),
        })
    }

    /// The samples in one logical pixel, along each axis.
    pub fn density(&self) -> f32 {
        self.scale * self.samples
    }

    pub fn begin_building(&self) {
        self.draw_into(&self.building);
        // SAFETY: the context is current.
        unsafe { self.gl.clear(glow::DEPTH_BUFFER_BIT) };
    }

    /// Puts the bare building back in `areas`, for settled parts to be drawn over.
    pub fn begin_settled(&self, areas: &[Rect]) {
        self.restore(&self.building, &self.settled, areas);
    }

    /// Takes the other parts out of `areas`, for them to be drawn anew.
    pub fn begin_figures(&self, areas: &[Rect]) {
        self.restore(&self.settled, &self.work, areas);
    }

    fn restore(&self, from: &Target, to: &Target, areas: &[Rect]) {
        for area in areas {
            let buffers = glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT;
            self.copy(from, to.name(), self.corners(*area, self.samples), buffers);
        }
        self.draw_into(to);
    }

    /// Averages the samples in `areas` into the picture, and shows the whole of it on `output`. It is
    /// one draw, because in software each scaled blit costs more to set up than to do.
    pub fn finish(&self, areas: &[Rect], average: &Program, output: Option<glow::Framebuffer>) {
        let triangles = Vec::from_iter(areas.iter().map(|area| {
            let [min, max] = self.corners(*area, 1.0).map(|corner| corner.as_vec2() / self.size.as_vec2());
            [[min.x, min.y], [max.x, min.y], [max.x, max.y], [min.x, min.y], [max.x, max.y], [min.x, max.y]]
        }));
        average.activate(&[("samples", Uniform::Sampler(0))]);
        let (gl, (vertex_array, buffer)) = (&self.gl, &self.patches);
        // SAFETY: the context is current, and the draw reads only the triangles uploaded here.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, self.frame.name());
            gl.viewport(0, 0, self.size.x, self.size.y);
            gl.bind_texture(glow::TEXTURE_2D, Some(self.work.color.name));
            gl.bind_vertex_array(Some(vertex_array.name));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.name));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(&triangles), glow::STREAM_DRAW);
            gl.enable_vertex_attrib_array(0);
            gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
            gl.draw_arrays(glow::TRIANGLES, 0, 6 * triangles.len() as i32);
        }
        self.copy(&self.frame, output, [IVec2::ZERO, self.size], glow::COLOR_BUFFER_BIT);
        // SAFETY: the context is current.
        unsafe { gl.bind_framebuffer(glow::FRAMEBUFFER, output) };
    }

    /// An area's corners in a buffer with `samples` to the device pixel, where y runs up.
    fn corners(&self, area: Rect, samples: f32) -> [IVec2; 2] {
        let size = self.size.as_vec2();
        let flipped = |x: f32, y: f32| vec2(x * self.scale, size.y - y * self.scale).clamp(Vec2::ZERO, size);
        let corners = [flipped(area.min.x, area.max.y).floor(), flipped(area.max.x, area.min.y).ceil()];
        corners.map(|corner| (corner * samples).ceil().as_ivec2())
    }

    fn draw_into(&self, target: &Target) {
        let sampled = (self.size.as_vec2() * self.samples).ceil().as_ivec2();
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_framebuffer(glow::FRAMEBUFFER, target.name());
            self.gl.viewport(0, 0, sampled.x, sampled.y);
        }
    }

    fn copy(&self, from: &Target, to: Option<glow::Framebuffer>, [a, b]: [IVec2; 2], buffers: u32) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_framebuffer(glow::READ_FRAMEBUFFER, from.name());
            self.gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, to);
            self.gl.blit_framebuffer(a.x, a.y, b.x, b.y, a.x, a.y, b.x, b.y, buffers, glow::NEAREST);
        }
    }
}
