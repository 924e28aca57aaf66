//! GL objects with owners: dropping one deletes it.
//!
//! Every GL call in this folder is sound for the same reason. A [`Gl`] comes only from
//! [`Gl::load`], whose caller promises that the context is current whenever the `Gl`, or anything
//! made with it, is used or dropped.

use std::ffi::c_void;
use std::ops::Deref;
use std::rc::Rc;

use anyhow::{Error, Result, ensure};
use glam::{IVec2, Mat4, Vec2, Vec3};
use glow::HasContext;

#[derive(Clone)]
pub struct Gl(Rc<glow::Context>);

impl Gl {
    /// # Safety
    /// A GL context must be current, now and as the module says.
    pub unsafe fn load() -> Result<Self> {
        // SAFETY: GTK links libepoxy, so its functions are in this process for good.
        // Each `epoxy_` symbol is a variable that holds a function pointer.
        let context = unsafe {
            let epoxy = libloading::os::unix::Library::this();
            glow::Context::from_loader_function(|name| {
                let variable = epoxy.get::<*const *const c_void>(format!("epoxy_{name}").as_str());
                variable.map_or(std::ptr::null(), |variable| **variable)
            })
        };
        let version = context.version();
        let needed = if version.is_embedded { (3, 0) } else { (3, 3) };
        ensure!((version.major, version.minor) >= needed, "OpenGL 3.3 or OpenGL ES 3.0 is needed");
        Ok(Self(Rc::new(context)))
    }

    /// Makes an object, to be deleted with `delete`.
    pub fn own<T: Copy>(
        &self,
        create: unsafe fn(&glow::Context) -> Result<T, String>,
        delete: unsafe fn(&glow::Context, T),
    ) -> Result<Owned<T>> {
        // SAFETY: the context is current.
        let name = unsafe { create(self) }.map_err(Error::msg)?;
        Ok(Owned { gl: self.clone(), name, delete })
    }
}

impl Deref for Gl {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.0
    }
}

pub struct Owned<T: Copy> {
    gl: Gl,
    pub name: T,
    delete: unsafe fn(&glow::Context, T),
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and nothing else deletes this object.
        unsafe { (self.delete)(&self.gl, self.name) }
    }
}

pub enum Uniform {
    Sampler(i32),
    Float(f32),
    Vec2(Vec2),
    Vec3(Vec3),
    Mat4(Mat4),
}

pub struct Program(Owned<glow::Program>);

impl Program {
    /// The same sources serve desktop GL and GL ES.
    pub fn new(gl: &Gl, vertex: &str, fragment: &str) -> Result<Self> {
        let version = if gl.version().is_embedded { "300 es" } else { "330 core" };
        let program = gl.own(HasContext::create_program, HasContext::delete_program)?;
        // SAFETY: the context is current.
        unsafe {
            for (kind, source) in [(glow::VERTEX_SHADER, vertex), (glow::FRAGMENT_SHADER, fragment)] {
                let shader = gl.create_shader(kind).map_err(Error::msg)?;
                gl.shader_source(
                    shader,
                    &format!("#version {version}\n{}\n{source}", include_str!("common.glsl")),
                );
                gl.compile_shader(shader);
                ensure!(
                    gl.get_shader_compile_status(shader),
                    "a shader failed: {}",
                    gl.get_shader_info_log(shader)
                );
                gl.attach_shader(program.name, shader);
                gl.delete_shader(shader);
            }
            gl.link_program(program.name);
            ensure!(
                gl.get_program_link_status(program.name),
                "a shader failed: {}",
                gl.get_program_info_log(program.name)
            );
        }
        Ok(Self(program))
    }

    /// Makes it the one that draws. A uniform that the program does not use is passed over.
    pub fn activate(&self, uniforms: &[(&str, Uniform)]) {
        let Owned { gl, name: program, .. } = &self.0;
        // SAFETY: the context is current.
        unsafe {
            gl.use_program(Some(*program));
            for (name, value) in uniforms {
                let location = gl.get_uniform_location(*program, name);
                let location = location.as_ref();
                match value {
                    Uniform::Sampler(unit) => gl.uniform_1_i32(location, *unit),
                    Uniform::Float(number) => gl.uniform_1_f32(location, *number),
                    Uniform::Vec2(vector) => gl.uniform_2_f32_slice(location, vector.as_ref()),
                    Uniform::Vec3(vector) => gl.uniform_3_f32_slice(location, vector.as_ref()),
                    Uniform::Mat4(matrix) => gl.uniform_matrix_4_f32_slice(location, false, matrix.as_ref()),
                }
            }
        }
    }
}

/// A new texture, left bound, that blends between texels and repeats its edge.
pub fn smooth_texture(gl: &Gl, kind: u32) -> Result<Owned<glow::Texture>> {
    let texture = gl.own(HasContext::create_texture, HasContext::delete_texture)?;
    // SAFETY: the context is current.
    unsafe {
        gl.bind_texture(kind, Some(texture.name));
        for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
            gl.tex_parameter_i32(kind, filter, glow::LINEAR as i32);
        }
        for axis in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R] {
            gl.tex_parameter_i32(kind, axis, glow::CLAMP_TO_EDGE as i32);
        }
    }
    Ok(texture)
}

/// Something to draw into.
pub struct Target {
    framebuffer: Owned<glow::Framebuffer>,
    pub color: Owned<glow::Texture>,
    _depth: Option<Owned<glow::Renderbuffer>>,
}

impl Target {
    pub fn new(gl: &Gl, size: IVec2, with_depth: bool) -> Result<Self> {
        use glow::{FRAMEBUFFER, RENDERBUFFER, TEXTURE_2D};
        let framebuffer = gl.own(HasContext::create_framebuffer, HasContext::delete_framebuffer)?;
        let color = smooth_texture(gl, TEXTURE_2D)?;
        let depth =
            with_depth.then(|| gl.own(HasContext::create_renderbuffer, HasContext::delete_renderbuffer));
        let (depth, blank) = (depth.transpose()?, glow::PixelUnpackData::Slice(None));
        // SAFETY: the context is current.
        unsafe {
            gl.tex_image_2d(
                TEXTURE_2D,
                0,
                glow::RGBA8 as i32,
                size.x,
                size.y,
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                blank,
            );
            gl.bind_framebuffer(FRAMEBUFFER, Some(framebuffer.name));
            gl.framebuffer_texture_2d(FRAMEBUFFER, glow::COLOR_ATTACHMENT0, TEXTURE_2D, Some(color.name), 0);
            if let Some(depth) = &depth {
                gl.bind_renderbuffer(RENDERBUFFER, Some(depth.name));
                gl.renderbuffer_storage(RENDERBUFFER, glow::DEPTH_COMPONENT24, size.x, size.y);
                gl.framebuffer_renderbuffer(
                    FRAMEBUFFER,
                    glow::DEPTH_ATTACHMENT,
                    RENDERBUFFER,
                    Some(depth.name),
                );
            }
            let complete = gl.check_framebuffer_status(FRAMEBUFFER) == glow::FRAMEBUFFER_COMPLETE;
            ensure!(complete, "the graphics driver cannot draw {} by {} pixels", size.x, size.y);
        }
        Ok(Self { framebuffer, color, _depth: depth })
    }

    pub fn name(&self) -> Option<glow::Framebuffer> {
        Some(self.framebuffer.name)
    }
}
