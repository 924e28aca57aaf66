//! Draws a scene with OpenGL 3.3 or OpenGL ES 3.0, and does as little as it can each frame.
//!
//! | When this changes | this is done again |
//! |---|---|
//! | the plan or the walls | corner darkening and the light of the lamps |
//! | the light | shadows |
//! | the camera or the size | the picture of the building |
//! | a part that comes to rest or stirs | its tiles in the layer of settled parts |
//! | a part that moves | the tiles that it touches |
//!
//! Edges are smoothed by drawing at twice the size, and not by multisampling, because the kept
//! picture has to hold the depth of every sample and GL ES cannot copy a multisampled buffer.

mod canvas;
mod gl;
mod instances;
mod lighting;

use anyhow::Result;
use bullpen_scene::camera::View;
use bullpen_scene::damage::Shown;
use bullpen_scene::light::Light;
use bullpen_scene::{Building, BuildingKey, Finish, Part, Rect, Scene};
use glam::Vec2;
use glow::HasContext;

use self::canvas::Canvas;
use self::gl::{Gl, Program, Uniform};
use self::instances::Painter;
use self::lighting::{Lighting, color_uniform};

/// Past this many device pixels, twice the size costs too much memory for what it adds.
const MAX_SUPERSAMPLED_PIXELS: i32 = 4_000_000;

pub struct Frame<'a> {
    pub scene: &'a Scene,
    pub view: View,
    /// Device pixels to the logical pixel.
    pub scale: f32,
    pub light: Light,
    pub now: f64,
    /// The camera or the size is changing, so speed matters more than smooth edges.
    pub hurried: bool,
}

struct Programs {
    depth_only: Program,
    backdrop: Program,
    building: Program,
    figure: Program,
    display: Program,
    sheer: Program,
    average: Program,
}

struct Model {
    key: BuildingKey,
    building: Building,
    lighting: Lighting,
}

/// What the canvas holds.
struct Picture {
    canvas: Canvas,
    view: Option<View>,
    figures: Shown,
}

pub struct Renderer {
    gl: Gl,
    driver: String,
    in_software: bool,
    programs: Programs,
    painter: Painter,
    model: Option<Model>,
    picture: Option<Picture>,
}

impl Renderer {
    /// # Safety
    /// The same GL context must be current now, in each [`Renderer::draw`], and when this is dropped.
    pub unsafe fn new() -> Result<Self> {
        // SAFETY: the caller promises what `Gl` needs.
        let (gl, driver) = unsafe {
            let gl = Gl::load()?;
            let driver = gl.get_parameter_string(glow::RENDERER);
            (gl, driver)
        };
        let (place, light) = (include_str!("part.glsl"), include_str!("light.glsl"));
        let part = [place, include_str!("part.vert")].concat();
        let figure = [place, light, include_str!("figure.vert")].concat();
        let programs = Programs {
            depth_only: Program::new(&gl, &part, include_str!("depth.frag"))?,
            backdrop: Program::new(&gl, include_str!("backdrop.vert"), include_str!("backdrop.frag"))?,
            building: Program::new(&gl, &part, &[light, include_str!("building.frag")].concat())?,
            figure: Program::new(&gl, &figure, include_str!("figure.frag"))?,
            display: Program::new(&gl, &part, include_str!("display.frag"))?,
            sheer: Program::new(&gl, &part, include_str!("sheer.frag"))?,
            average: Program::new(&gl, include_str!("average.vert"), include_str!("average.frag"))?,
        };
        let in_software = ["llvmpipe", "softpipe", "Software"].iter().any(|name| driver.contains(name));
        Ok(Self {
            painter: Painter::new(&gl)?,
            gl,
            driver,
            in_software,
            programs,
            model: None,
            picture: None,
        })
    }

    pub fn driver(&self) -> &str {
        &self.driver
    }

    /// Whether frames are drawn by the processor, which the agents need too.
    pub fn is_in_software(&self) -> bool {
        self.in_software
    }

    /// Whether the last frame left some figure as it was, for want of time.
    pub fn is_behind(&self) -> bool {
        self.picture.as_ref().is_some_and(|picture| picture.figures.is_behind())
    }

    /// Draws into the framebuffer that is bound.
    pub fn draw(&mut self, frame: &Frame<'_>) -> Result<()> {
        // SAFETY: the context is current.
        let output = unsafe {
            self.gl.enable(glow::DEPTH_TEST);
            self.gl.depth_func(glow::LEQUAL);
            self.gl.enable(glow::CULL_FACE);
            self.gl.get_parameter_framebuffer(glow::DRAW_FRAMEBUFFER_BINDING)
        };
        let mut picture = self.take_picture(frame)?;
        let key = frame.scene.building_key(&frame.view);
        let mut model = match self.model.take().filter(|model| model.key == key) {
            Some(model) => model,
            None => {
                let building = Building::new(key);
                Model { key, lighting: Lighting::new(&self.gl, &building)?, building }
            }
        };
        let is_relit = model.lighting.set_light(
            frame.light,
            &model.building,
            &self.programs.depth_only,
            &mut self.painter,
        )?;
        let detail = frame.view.pixels_per_metre * picture.canvas.density() / 2.0;
        if picture.view.replace(frame.view) != Some(frame.view) || is_relit {
            picture.canvas.begin_building();
            self.draw_building(&model, frame, detail)?;
            picture.figures = Shown::default();
        }

        let changes = picture.figures.update(frame.scene.figures(&frame.view, frame.now), &frame.view);
        picture.canvas.begin_settled(&changes.settled.areas());
        let parts = picture.figures.settled(&changes.settled);
        self.draw_opaque(&model, frame, &parts, detail, |programs| &programs.figure)?;

        let (areas, parts) = (changes.picture.areas(), picture.figures.unsettled(&changes.picture));
        picture.canvas.begin_figures(&areas);
        self.draw_opaque(&model, frame, &parts, detail, |programs| &programs.figure)?;
        self.draw_sheer(&model, frame, &parts)?;
        picture.canvas.finish(&areas, &self.programs.average, output);
        (self.picture, self.model) = (Some(picture), Some(model));
        Ok(())
    }

    /// The last picture, or a blank one if that had another size or quality.
    fn take_picture(&mut self, frame: &Frame<'_>) -> Result<Picture> {
        let size = (frame.view.size * frame.scale).as_ivec2();
        let samples =
            match (frame.hurried && self.in_software, size.element_product() > MAX_SUPERSAMPLED_PIXELS) {
                (true, _) => 0.6 / frame.scale,
                (false, true) => 1.0,
                (false, false) => 2.0,
            };
        match self.picture.take().filter(|last| (last.canvas.size, last.canvas.samples) == (size, samples)) {
            Some(last) => Ok(last),
            None => Ok(Picture {
                canvas: Canvas::new(&self.gl, size, frame.scale, samples)?,
                view: None,
                figures: Shown::default(),
            }),
        }
    }

    fn draw_building(&mut self, model: &Model, frame: &Frame<'_>, detail: f32) -> Result<()> {
        let (view, (min, max)) = (&frame.view, model.building.bounds);
        let screen = Rect { min: Vec2::ZERO, max: view.size };
        let is_seen = |part: &&Part| {
            part.is_larger_than_a_speck(detail) && view.project_box(part.bounds()).overlaps(screen)
        };
        let seen = Vec::from_iter(model.building.parts.iter().filter(is_seen));
        self.draw_opaque(model, frame, &seen, detail, |programs| &programs.building)?;

        let [top, bottom] = frame.light.backdrop.map(color_uniform);
        self.programs.backdrop.activate(&[
            ("from_clip", Uniform::Mat4(view.matrix(1.0).inverse())),
            ("to_camera", Uniform::Vec3(view.toward_camera())),
            ("top", top),
            ("bottom", bottom),
            ("model_min", Uniform::Vec3(min)),
            ("model_max", Uniform::Vec3(max)),
        ]);
        self.painter.cover_screen();
        self.draw_sheer(model, frame, &seen)
    }

    fn draw_opaque(
        &mut self,
        model: &Model,
        frame: &Frame<'_>,
        parts: &[&Part],
        detail: f32,
        lit: fn(&Programs) -> &Program,
    ) -> Result<()> {
        for (program, for_displays) in [(&self.programs.display, true), (lit(&self.programs), false)] {
            model.lighting.activate(program, &frame.light);
            program.activate(&camera_uniforms(model, &frame.view));
            let is_display = |part: &Part| matches!(part.finish, Finish::Screen(_) | Finish::Sky);
            let parts =
                parts.iter().copied().filter(|part| part.is_opaque() && is_display(part) == for_displays);
            self.painter.draw(parts, detail, frame.view.toward_camera())?;
        }
        Ok(())
    }

    fn draw_sheer(&mut self, model: &Model, frame: &Frame<'_>, parts: &[&Part]) -> Result<()> {
        self.programs.sheer.activate(&camera_uniforms(model, &frame.view));
        self.programs.sheer.activate(&[("lamps", Uniform::Float(frame.light.lamps))]);
        self.set_blending(true);
        let is_unlit = |part: &Part| matches!(part.finish, Finish::Pool(_)) && frame.light.lamps == 0.0;
        let outcome = self
            .painter
            .draw_in_order(parts.iter().copied().filter(|part| part.is_sheer() && !is_unlit(part)));
        self.set_blending(false);
        outcome
    }

    fn set_blending(&self, blending: bool) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.depth_mask(!blending);
            self.gl.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
            if blending { self.gl.enable(glow::BLEND) } else { self.gl.disable(glow::BLEND) }
        }
    }
}

fn camera_uniforms(model: &Model, view: &View) -> [(&'static str, Uniform); 2] {
    // The camera's target may be a little outside the model.
    let depth = 2.0 * model.building.bounds.0.distance(model.building.bounds.1);
    [("to_clip", Uniform::Mat4(view.matrix(depth))), ("to_camera", Uniform::Vec3(view.toward_camera()))]
}
