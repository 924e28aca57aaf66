//! Draws a list of parts, with one call for each mesh that they use.

use std::cmp::Reverse;
use std::collections::btree_map::{BTreeMap, Entry};

use anyhow::Result;
use bullpen_scene::mesh::MeshId;
use bullpen_scene::{Finish, Part};
use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{Mat4, Vec3};
use glow::HasContext;

use super::gl::{Gl, Owned};

/// The attributes of `part.glsl` from location 2 on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    rows: [[f32; 4]; 3],
    half_size_and_rounding: [f32; 4],
    taper_finish_amount: [f32; 3],
    srgb: [f32; 3],
}

/// The number of floats in each attribute, in order.
const VERTEX_LAYOUT: &[i32] = &[3, 3];
const INSTANCE_LAYOUT: &[i32] = &[4, 4, 4, 4, 3, 3];

impl From<&Part> for Instance {
    fn from(part: &Part) -> Self {
        let [x, y, z, _] = Mat4::from(part.transform).transpose().to_cols_array_2d();
        let (finish, amount) = finish_code(part.finish);
        Self {
            rows: [x, y, z],
            half_size_and_rounding: part.half_size.extend(part.rounding).into(),
            taper_finish_amount: [part.taper, finish.into(), amount],
            srgb: part.color.floats(),
        }
    }
}

/// `common.glsl` names these numbers.
fn finish_code(finish: Finish) -> (u8, f32) {
    match finish {
        Finish::Matte | Finish::StandIn | Finish::KeepOut | Finish::Shine(_) => (0, 0.0),
        Finish::Gloss => (1, 0.0),
        Finish::Wood => (2, 0.0),
        Finish::Glow => (3, 0.0),
        Finish::Sky => (4, 0.0),
        Finish::Screen(scroll) => (5, scroll),
        Finish::Patch(opacity) => (6, opacity),
        Finish::Ring(opacity) => (7, opacity),
        Finish::Carpet => (8, 0.0),
        Finish::Terrazzo => (9, 0.0),
        Finish::Glass => (10, 0.0),
        Finish::Lamp => (11, 0.0),
        Finish::Pool(opacity) => (12, opacity),
    }
}

struct MeshBuffers {
    vertices: Owned<glow::Buffer>,
    indices: Owned<glow::Buffer>,
    index_count: i32,
}

pub struct Painter {
    gl: Gl,
    vertex_array: Owned<glow::VertexArray>,
    instances: Owned<glow::Buffer>,
    meshes: BTreeMap<MeshId, MeshBuffers>,
}

impl Painter {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            gl: gl.clone(),
            vertex_array: gl.own(HasContext::create_vertex_array, HasContext::delete_vertex_array)?,
            instances: gl.own(HasContext::create_buffer, HasContext::delete_buffer)?,
            meshes: BTreeMap::new(),
        })
    }

    /// Draws with the active program. Near parts go first, and the coarsest mesh, which floors and
    /// walls use, goes last, so that few hidden pixels are lit.
    pub fn draw<'a>(
        &mut self,
        parts: impl Iterator<Item = &'a Part>,
        pixels_per_metre: f32,
        to_eye: Vec3,
    ) -> Result<()> {
        let nearness = |part: &Part| (Vec3::from(part.transform.translation).dot(to_eye) * 10.0) as i32;
        let parts = parts.map(|part| part.as_seen_at(pixels_per_metre));
        let mut parts: Vec<_> =
            parts.map(|part| (MeshId::for_part(&part, pixels_per_metre), nearness(&part), part)).collect();
        parts.sort_by_cached_key(|(mesh, nearness, _)| Reverse((*mesh, *nearness)));
        self.draw_batches(&Vec::from_iter(parts.into_iter().map(|(mesh, _, part)| (mesh, part))))
    }

    /// For flat parts that are blended, whose order shows.
    pub fn draw_in_order<'a>(&mut self, parts: impl Iterator<Item = &'a Part>) -> Result<()> {
        self.draw_batches(&Vec::from_iter(parts.map(|part| (MeshId::for_part(part, 0.0), *part))))
    }

    fn draw_batches(&mut self, parts: &[(MeshId, Part)]) -> Result<()> {
        let instances: Vec<Instance> = parts.iter().map(|(_, part)| Instance::from(part)).collect();

        let gl = &self.gl;
        // SAFETY: the context is current, and each draw reads only the instances uploaded here.
        unsafe {
            gl.bind_vertex_array(Some(self.vertex_array.name));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.instances.name));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, cast_slice(&instances), glow::STREAM_DRAW);
            let mut first = 0;
            for batch in parts.chunk_by(|a, b| a.0 == b.0) {
                let mesh = match self.meshes.entry(batch[0].0) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(upload(gl, batch[0].0)?),
                };
                gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(mesh.indices.name));
                point_attributes(gl, &mesh.vertices, 0, VERTEX_LAYOUT, 0, 0);
                point_attributes(gl, &self.instances, 2, INSTANCE_LAYOUT, first, 1);
                gl.draw_elements_instanced(
                    glow::TRIANGLES,
                    mesh.index_count,
                    glow::UNSIGNED_SHORT,
                    0,
                    batch.len() as i32,
                );
                first += batch.len() as i32;
            }
        }
        Ok(())
    }

    /// For a vertex shader that makes its own triangle over the whole screen.
    pub fn cover_screen(&self) {
        // SAFETY: the context is current, and the shader reads no attribute.
        unsafe {
            self.gl.bind_vertex_array(Some(self.vertex_array.name));
            self.gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
    }
}

fn upload(gl: &Gl, id: MeshId) -> Result<MeshBuffers> {
    let mesh = id.build();
    let vertices: Vec<[[f32; 3]; 2]> =
        mesh.vertices.iter().map(|vertex| [vertex.corner.into(), vertex.normal.into()]).collect();
    let buffer = |kind, bytes: &[u8]| -> Result<_> {
        let buffer = gl.own(HasContext::create_buffer, HasContext::delete_buffer)?;
        // SAFETY: the context is current.
        unsafe {
            gl.bind_buffer(kind, Some(buffer.name));
            gl.buffer_data_u8_slice(kind, bytes, glow::STATIC_DRAW);
        }
        Ok(buffer)
    };
    Ok(MeshBuffers {
        vertices: buffer(glow::ARRAY_BUFFER, cast_slice(&vertices))?,
        indices: buffer(glow::ELEMENT_ARRAY_BUFFER, cast_slice(&mesh.indices))?,
        index_count: mesh.indices.len() as i32,
    })
}

/// Points attributes from `location` on at `buffer`, beginning with its record number `first`.
fn point_attributes(
    gl: &Gl,
    buffer: &Owned<glow::Buffer>,
    location: u32,
    layout: &[i32],
    first: i32,
    divisor: u32,
) {
    let stride = layout.iter().sum::<i32>() * 4;
    let mut offset = first * stride;
    // SAFETY: the context is current.
    unsafe {
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.name));
        for (location, floats) in (location..).zip(layout) {
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_pointer_f32(location, *floats, glow::FLOAT, false, stride, offset);
            gl.vertex_attrib_divisor(location, divisor);
            offset += floats * 4;
        }
    }
}
