//! When the office is drawn. Each frame asks for the next only while something moves, and GTK
//! draws no frame for a hidden window, so a still or hidden office costs nothing.

use std::time::Duration;

use gtk::glib::{self, clone};
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use super::OfficeView;
use crate::render::{Frame, Renderer};

/// The pause between frames in a focused window, and in one that is not.
const FRAME_PAUSES: [Duration; 2] = [Duration::from_millis(28), Duration::from_millis(80)];
/// The same when the processor has to draw them.
const SOFTWARE_FRAME_PAUSES: [Duration; 2] = [Duration::from_millis(70), Duration::from_millis(250)];
/// The view counts as moving until it has been the same for this long.
const SETTLE: Duration = Duration::from_millis(250);

impl OfficeView {
    pub(super) fn set_up_drawing(&self) {
        let area = &self.imp().area;
        // Left to itself, GTK 4.8 asks for desktop GL even where there is only GL ES.
        area.connect_create_context(|area| {
            let context = area.native()?.surface()?.create_gl_context();
            let context = context.and_then(|context| context.realize().map(|()| context));
            context.inspect_err(|error| area.set_error(Some(error))).ok()
        });
        area.connect_realize(clone!(
            #[weak(rename_to = office)]
            self,
            move |_| office.start_renderer()
        ));
        self.connect_map(Self::read_clock);
        area.connect_unrealize(clone!(
            #[weak(rename_to = office)]
            self,
            move |area| {
                area.make_current();
                office.imp().renderer.take();
            }
        ));
        let office = self.downgrade();
        area.connect_render(move |_, _| {
            office.upgrade().inspect(Self::draw);
            glib::Propagation::Stop
        });

        let office = self.downgrade();
        let redraw = move || drop(office.upgrade().inspect(Self::redraw));
        adw::StyleManager::default().connect_dark_notify(clone!(
            #[strong]
            redraw,
            move |_| redraw()
        ));
        self.settings().connect_gtk_enable_animations_notify(move |_| redraw());
    }

    /// Asks for a frame at once, with the tags placed anew.
    pub(super) fn redraw(&self) {
        self.catch_up();
        self.queue_allocate();
        self.imp().area.queue_render();
    }

    /// The same, but the tags stay unless someone or the camera is on the move.
    pub(super) fn next_picture(&self) {
        let imp = self.imp();
        let has_moved = imp.last_view.get().is_none_or(|(last, _)| last != self.view());
        if has_moved || imp.scene.borrow().is_anyone_walking() {
            self.redraw()
        } else {
            imp.area.queue_render()
        }
    }

    /// Brings the scene and the camera's home to the present.
    pub(super) fn catch_up(&self) {
        let (imp, animated, now) = (self.imp(), self.settings().is_gtk_enable_animations(), self.now());
        let (mut scene, mut rig) = (imp.scene.borrow_mut(), imp.rig.borrow_mut());
        scene.set_animated(animated);
        scene.advance(now);
        if imp.has_team.get() {
            rig.set_bounds(scene.bounds(), scene.occupied_bounds(), now);
        }
        if !animated {
            rig.arrive();
        }
    }

    /// The user is here, so the office comes to life for a while.
    pub(super) fn stir(&self) {
        let (mut scene, now) = (self.imp().scene.borrow_mut(), self.now());
        let was_moving = scene.is_moving(now);
        scene.stir(now);
        if scene.is_moving(now) != was_moving {
            self.imp().area.queue_render();
        }
    }

    fn start_renderer(&self) {
        let area = &self.imp().area;
        area.make_current();
        let renderer = match area.error() {
            Some(error) => Err(error.into()),
            // SAFETY: GTK makes the area's context current for each render, and the renderer is
            // dropped only there or in `unrealize`, which does the same.
            None => unsafe { Renderer::new() },
        };
        match renderer {
            Ok(renderer) => drop(self.imp().renderer.replace(Some(renderer))),
            Err(error) => self.fail(&error),
        }
    }

    fn draw(&self) {
        let imp = self.imp();
        let Some(mut renderer) = imp.renderer.take() else { return };
        let (view, now) = (self.view(), self.now());
        let changed = match imp.last_view.get() {
            Some((last, changed)) if last == view => changed,
            _ => now,
        };
        imp.last_view.set(Some((view, changed)));

        let scene = imp.scene.borrow();
        let is_timed = imp.set_time.get().is_some();
        let (hurried, light) = (!is_timed && now - changed < SETTLE.as_secs_f64(), self.light());
        let frame = Frame { scene: &scene, view, scale: self.scale_factor() as f32, light, now, hurried };
        if let Err(error) = renderer.draw(&frame) {
            return self.fail(&error);
        }

        let pauses = if renderer.is_in_software() { SOFTWARE_FRAME_PAUSES } else { FRAME_PAUSES };
        let focused = self.root().and_downcast::<gtk::Window>().is_some_and(|window| window.is_active());
        let is_behind = renderer.is_behind();
        imp.renderer.replace(Some(renderer));
        let pause = match () {
            () if is_timed => return,
            () if imp.rig.borrow().is_moving(now) => Duration::ZERO,
            () if hurried || is_behind || scene.is_moving(now) => pauses[usize::from(!focused)],
            () => return,
        };
        // The pause begins once this frame is on screen, so a slow frame slows the rate.
        self.later(&imp.next_frame, pause, Self::next_picture);
    }

    /// Reported from the main loop, since the window rearranges itself in answer.
    fn fail(&self, error: &anyhow::Error) {
        let (office, reason) = (self.clone(), format!("{error:#}"));
        glib::idle_add_local_once(move || office.set_failure(Some(reason)));
    }
}
