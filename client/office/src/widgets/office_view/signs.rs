//! The signs that name the repositories of each pod. They are placed with the name tags.

use bullpen_scene::camera::View;
use bullpen_scene::labels::{Placement, Rank, Request};
use bullpen_scene::{Rect, Scene};
use glam::Vec2;
use gtk::prelude::*;

use super::OfficeView;
use super::placing::{bounds, natural_size, show_form};
use crate::widgets::parts;
use crate::words;

const POST: gtk::gdk::RGBA = gtk::gdk::RGBA::new(0.29, 0.2, 0.13, 1.0);

struct Sign {
    /// With every name, and with the first alone.
    labels: [gtk::Label; 2],
    placed: Option<Placement>,
}

#[derive(Default)]
pub struct Signs(Vec<Sign>);

impl Signs {
    /// There is one for each of the scene's, in its order.
    pub fn show(&mut self, office: &OfficeView, scene: &Scene) {
        let wanted = scene.signs();
        let surplus = self.0.drain(wanted.len().min(self.0.len())..);
        surplus.flat_map(|sign| sign.labels).for_each(|label| label.unparent());
        self.0.resize_with(wanted.len(), || {
            let labels = [(); 2].map(|()| {
                let label = gtk::Label::builder().css_classes(["sign"]).can_target(false).max_width_chars(30);
                label.ellipsize(gtk::pango::EllipsizeMode::End).build()
            });
            labels.iter().for_each(|label| label.set_parent(office));
            Sign { labels, placed: None }
        });
        for (Sign { labels: [whole, short], .. }, (_, repositories)) in self.0.iter().zip(wanted) {
            let names = Vec::from_iter(
                repositories
                    .iter()
                    .map(|path| words::file_name(path).replace(bullpen_dbus::is_unprintable, " ")),
            );
            let more = if names.len() > 1 { format!(" +{}", names.len() - 1) } else { String::new() };
            parts::show_text(whole, &names.join(" · "));
            parts::show_text(short, &format!("{}{more}", names[0]));
        }
    }

    pub fn requests(&self, scene: &Scene, view: &View) -> Vec<Request> {
        let request = |(sign, (foot, _)): (&Sign, (glam::Vec3, _))| Request {
            face: Rect::around(view.project(foot), Vec2::ONE),
            gestures: Vec::new(),
            sizes: sign.labels.iter().map(natural_size).collect(),
            rank: Rank::Sign,
            was_at: sign.placed.map(|placed| placed.area.min - view.project(foot)),
        };
        self.0.iter().zip(scene.signs()).map(request).collect()
    }

    pub fn place(&mut self, mut placements: impl Iterator<Item = Option<Placement>>) {
        for sign in &mut self.0 {
            sign.placed = placements.next().flatten();
            show_form(&sign.labels, sign.placed);
        }
    }

    pub fn snapshot(&self, office: &gtk::Widget, snapshot: &gtk::Snapshot) {
        for (sign, Placement { stem, form, .. }) in
            self.0.iter().filter_map(|sign| Some((sign, sign.placed?)))
        {
            snapshot.append_color(&POST, &bounds(stem));
            office.snapshot_child(&sign.labels[form], snapshot);
        }
    }
}
