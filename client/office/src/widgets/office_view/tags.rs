//! What lies over the picture for each person: a name tag, the stem that ties it to them, a button for
//! the keyboard and screen readers, and a pointer for one who waits off screen.

use bullpen_dbus::State;
use bullpen_scene::camera::View;
use bullpen_scene::labels::{self, Placement, Rank, Request};
use bullpen_scene::{Color, Rect, Scene};
use glam::Vec2;
use gtk::prelude::*;
use gtk::{gdk, glib, graphene, gsk};

use super::OfficeView;
use super::placing::{allocate, bounds, natural_size, show_form};
use super::signs::Signs;
use crate::team::Person;
use crate::widgets::name_tag::{Form, NameTag};
use crate::widgets::parts;
use crate::words;

/// The face of someone who has yet to come in.
const UNSEEN: Rect = Rect { min: Vec2::splat(-1000.0), max: Vec2::splat(-999.0) };

struct Tag {
    person: Person,
    /// The form that it would like, and the name alone for where that does not fit.
    widgets: [NameTag; 2],
    button: gtk::Button,
    /// What the button was last called, since a screen reader hears of every call.
    spoken: String,
    rank: Rank,
    face: Rect,
    placed: Option<Placement>,
    /// Its area, and the way that it points, in radians.
    pointer: Option<(Rect, f32)>,
}

#[derive(Default)]
pub struct Tags {
    /// In the order of the team.
    all: Vec<Tag>,
    pub signs: Signs,
    /// Who is hovered, and where their tag was before it grew. Growing may move it from under the
    /// pointer, and a click there still means them.
    hovered: Option<(String, Rect)>,
}

impl Tags {
    pub fn people(&self) -> impl Iterator<Item = &Person> {
        self.all.iter().map(|tag| &tag.person)
    }

    pub fn set_people(&mut self, office: &OfficeView, people: &[&Person]) {
        let mut before = std::mem::take(&mut self.all);
        for &person in people {
            self.all.push(match before.iter().position(|tag| tag.person.key == person.key) {
                Some(index) => Tag { person: person.clone(), ..before.remove(index) },
                None => Tag::new(office, person),
            });
        }
        for Tag { widgets, button, .. } in before {
            if button.is_focus() {
                office.grab_focus();
            }
            widgets.iter().for_each(WidgetExt::unparent);
            button.unparent();
        }
    }

    pub fn refresh(&mut self, selected: Option<&str>, hovered: Option<&str>) {
        let find = |key: &str| self.all.iter().find(|tag| tag.person.key == key);
        if self.hovered.as_ref().map(|(key, _)| key.as_str()) != hovered {
            self.hovered = hovered.and_then(|key| Some((key.to_owned(), find(key)?.placed?.area)));
        }
        // Tab stops at one of them, and the arrows lead to the rest.
        let waiting = self.people().filter(|person| person.needs_user()).min_by_key(|person| person.need);
        let first = selected.and_then(find).map(|tag| &tag.person).or(waiting).or(self.people().next());
        let stop = self.focused().or(first.map(|person| person.key.clone()));
        for Tag { person, widgets, button, spoken, rank, .. } in &mut self.all {
            let is_selected = selected == Some(&person.key);
            let form = match person.state {
                _ if is_selected || hovered == Some(&person.key) => Form::Full,
                state if state == State::Waiting || person.needs_user() => Form::Expanded,
                _ => Form::Brief,
            };
            *rank = match person.state {
                _ if form == Form::Full => Rank::Chosen,
                _ if person.needs_user() => Rank::Urgent,
                State::Waiting | State::Error => Rank::Urgent,
                State::Idle => Rank::Quiet,
                _ => Rank::Busy,
            };
            widgets[0].show(person, form, is_selected);
            widgets[1].show(person, Form::NameOnly, is_selected);
            button.set_focusable(stop.as_ref() == Some(&person.key));
            let name = words::joined([
                &person.full_name(),
                person.spoken_state(),
                words::or(&person.headline, &person.detail),
                &person.aim,
            ]);
            if name != *spoken {
                parts::set_spoken(button, &name);
                *spoken = name;
            }
        }
    }

    /// The key of whoever has the keyboard.
    pub fn focused(&self) -> Option<String> {
        self.all.iter().find(|tag| tag.button.is_focus()).map(|tag| tag.person.key.clone())
    }

    pub fn beside_focused(&self, steps: isize) -> Option<gtk::Button> {
        let index = self.all.iter().position(|tag| tag.button.is_focus())? as isize + steps;
        Some(self.all[index.rem_euclid(self.all.len() as isize) as usize].button.clone())
    }

    /// Places the widgets. It is for the office's `size_allocate`.
    pub fn arrange(&mut self, scene: &Scene, view: &View, now: f64) {
        let is_in_motion = scene.is_anyone_walking();
        let request = |tag: &mut Tag| {
            let key = &tag.person.key;
            let face = scene.face(key, view, now);
            tag.pointer = face.filter(|_| tag.person.waits()).and_then(|face| {
                Some((labels::edge_pointer(face, view.open)?, (face.center() - view.open / 2.0).to_angle()))
            });
            let face = tag.pointer.map(|(area, _)| area).or(face).unwrap_or(UNSEEN);
            let ring = Vec2::splat(face.size().y / 2.0 + 2.0).max(natural_size(&tag.button) / 2.0).ceil();
            allocate(&tag.button, Rect::around(face.center().round(), ring));
            let sizes = tag.widgets.iter().map(natural_size).collect();
            let before = std::mem::replace(&mut tag.face, face);
            let was_at = tag.placed.filter(|_| is_in_motion).map(|placed| placed.area.min - before.center());
            Request { face, gestures: scene.gestures(key, view, now), sizes, rank: tag.rank, was_at }
        };
        let requests =
            Vec::from_iter(self.all.iter_mut().map(request).chain(self.signs.requests(scene, view)));
        let mut placements = labels::place(&requests, view.open).into_iter();
        for (tag, placement) in self.all.iter_mut().zip(&mut placements) {
            tag.placed = placement;
            show_form(&tag.widgets, placement);
        }
        self.signs.place(placements);
    }

    pub fn snapshot(&self, office: &gtk::Widget, snapshot: &gtk::Snapshot) {
        let placed = || self.all.iter().filter_map(|tag| Some((tag, tag.placed?)));
        self.signs.snapshot(office, snapshot);
        for (tag, Placement { stem, .. }) in placed() {
            let color = tag.person.mood().signal().unwrap_or(Color::INK);
            // Amber alone is lost on oak.
            if tag.person.waits() {
                snapshot.append_color(&rgba(Color::INK, 0.8), &bounds(stem.grown(1.0)));
            }
            snapshot.append_color(&rgba(color, 1.0), &bounds(stem));
        }
        self.all
            .iter()
            .filter_map(|tag| tag.pointer)
            .for_each(|(area, angle)| draw_pointer(snapshot, area, angle));
        for (tag, placement) in placed() {
            office.snapshot_child(&tag.widgets[placement.form], snapshot);
        }
        self.all
            .iter()
            .filter(|tag| tag.button.is_focus())
            .for_each(|tag| office.snapshot_child(&tag.button, snapshot));
    }

    /// The key of the person whose tag or pointer is at `point`.
    pub fn at(&self, point: Vec2) -> Option<String> {
        let placed = self.all.iter().flat_map(|tag| {
            let areas = [tag.placed.map(|placed| placed.area), tag.pointer.map(|(area, _)| area)];
            areas.into_iter().flatten().map(|area| (&tag.person.key, area))
        });
        let mut areas = self.hovered.iter().map(|(key, area)| (key, *area)).chain(placed);
        areas.find(|(_, area)| area.contains(point)).map(|(key, _)| key.clone())
    }
}

impl Tag {
    fn new(office: &OfficeView, person: &Person) -> Self {
        let widgets = [NameTag::new(), NameTag::new()];
        widgets.iter().for_each(|widget| widget.set_parent(office));
        let button = gtk::Button::builder().can_target(false).css_classes(["person"]).build();
        button.set_parent(office);
        let (weak, key) = (office.downgrade(), person.key.clone());
        button.connect_clicked(move |_| {
            weak.upgrade().inspect(|office| office.emit_by_name::<()>("picked", &[&key]));
        });
        let focus = gtk::EventControllerFocus::new();
        let weak = office.downgrade();
        // From the main loop, since the focus also moves while the tags are being changed.
        focus.connect_is_focus_notify(move |_| {
            let weak = weak.clone();
            glib::idle_add_local_once(move || drop(weak.upgrade().inspect(OfficeView::visit_chosen)));
        });
        button.add_controller(focus);
        Self {
            person: person.clone(),
            widgets,
            button,
            spoken: String::new(),
            rank: Rank::Quiet,
            face: UNSEEN,
            placed: None,
            pointer: None,
        }
    }
}

/// An amber drop with an arrow on it, both pointing at `angle`.
fn draw_pointer(snapshot: &gtk::Snapshot, area: Rect, angle: f32) {
    snapshot.save();
    snapshot.translate(&graphene::Point::new(area.center().x, area.center().y));
    snapshot.rotate(angle.to_degrees() - 45.0);
    let radius = area.size().x / 2.0;
    for (color, radius, tip) in [(Color::INK, radius, 2.0), (Color::AMBER, radius - 1.5, 1.0)] {
        let (square, round) =
            (bounds(Rect::around(Vec2::ZERO, Vec2::splat(radius))), graphene::Size::new(radius, radius));
        snapshot.push_rounded_clip(&gsk::RoundedRect::new(
            square,
            round,
            round,
            graphene::Size::new(tip, tip),
            round,
        ));
        snapshot.append_color(&rgba(color, 1.0), &square);
        snapshot.pop();
    }
    let ink = rgba(Color::INK, 1.0);
    snapshot.append_color(&ink, &graphene::Rect::new(-4.0, 5.0, 12.0, 3.0));
    snapshot.append_color(&ink, &graphene::Rect::new(5.0, -4.0, 3.0, 12.0));
    snapshot.rotate(45.0);
    snapshot.append_color(&ink, &graphene::Rect::new(-9.0, -1.5, 17.0, 3.0));
    snapshot.restore();
}

fn rgba(color: Color, alpha: f32) -> gdk::RGBA {
    let [red, green, blue] = color.floats();
    gdk::RGBA::new(red, green, blue, alpha)
}
