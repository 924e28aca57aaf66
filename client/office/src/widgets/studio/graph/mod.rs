//! The picture of what uses what.

mod layout;
mod paint;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::library::{Edge, Graph};
use glam::{Vec2, vec2};
use gtk::gdk::Key;
use gtk::glib::{self, Propagation, clone};

use self::layout::NODE;
use self::paint::{COLORS, Picture};
use super::frames;
use super::library::Library;
use crate::loader::Loader;
use crate::widgets::parts::{self, Placeholder, weakly};
use crate::words;

const MARGIN: f32 = 40.0;
const ZOOM_STEP: f32 = 1.2;
/// A drag that is shorter is a click.
const CLICK_PIXELS: f32 = 4.0;

pub struct GraphView {
    pub widget: gtk::Box,
    pub loader: Loader,
    library: Rc<Library>,
    placeholder: Placeholder,
    filter: gtk::SearchEntry,
    area: gtk::DrawingArea,
    whole: RefCell<Graph>,
    picture: RefCell<Picture>,
    /// Until the user moves it, the picture fills the view.
    is_fitted: Cell<bool>,
    pointer: Cell<Vec2>,
}

impl GraphView {
    pub fn new(library: &Rc<Library>) -> Rc<Self> {
        let filter =
            gtk::SearchEntry::builder().placeholder_text("Filter by name or kind").width_chars(26).build();
        let key = COLORS
            .map(|(kind, color)| {
                format!("<span color='#{color:06x}'>●</span> {}", words::capitalised(kind.as_str()))
            })
            .join("   ");
        let key = gtk::Label::builder()
            .label(format!("{key}   <span color='#8c8c8c'>●</span> Does Not Load"))
            .use_markup(true)
            .hexpand(true);
        let fit = parts::icon_button("zoom-fit-best-symbolic", "Show All", &["flat"]);
        let bar = frames::bar(&[
            filter.upcast_ref(),
            key.css_classes(["caption"]).build().upcast_ref(),
            fit.upcast_ref(),
        ]);
        let area = gtk::DrawingArea::builder()
            .vexpand(true)
            .focusable(true)
            .accessible_role(gtk::AccessibleRole::Img)
            .build();
        parts::set_spoken(&filter, "Filter the Graph");
        let placeholder = Placeholder::instead_of(&area);
        let widget =
            parts::column(0, &[bar.upcast_ref(), area.upcast_ref(), placeholder.widget.upcast_ref()]);
        let (library, (loader, whole, picture, pointer)) = (library.clone(), Default::default());
        let view = Rc::new(Self {
            widget,
            loader,
            library,
            placeholder,
            filter,
            area,
            whole,
            picture,
            is_fitted: true.into(),
            pointer,
        });
        view.loader.run_while_mapped(&view.widget, &view, Self::load);
        fit.connect_clicked(weakly(&view, |view| view.fit()));
        view.filter.connect_search_changed(weakly(&view, |view| {
            view.arrange();
            view.fit();
        }));
        view.filter.connect_activate(weakly(&view, |view| {
            let first = view.matches(&view.picture.borrow().graph).first().copied();
            view.open(first)
        }));
        view.area.set_draw_func(clone!(
            #[weak]
            view,
            move |area, cairo, _, _| {
                view.is_fitted.get().then(|| view.frame());
                // Cairo fails only when memory runs out.
                let _ = view.picture.borrow().paint(area, cairo, view.size());
            }
        ));
        view.connect_input();
        view
    }

    fn connect_input(self: &Rc<Self>) {
        let (view, point) = (self, |x: f64, y: f64| vec2(x as f32, y as f32));
        let (motion, drag, keys) =
            (gtk::EventControllerMotion::new(), gtk::GestureDrag::new(), gtk::EventControllerKey::new());
        let scroll = gtk::EventControllerScroll::new(gtk::EventControllerScrollFlags::VERTICAL);
        motion.connect_motion(clone!(
            #[weak]
            view,
            #[weak]
            drag,
            move |_, x, y| {
                let moved = point(x, y) - view.pointer.replace(point(x, y));
                let node = view.picture.borrow().node_at(point(x, y));
                if drag.is_active() { view.change(moved, 1.0, Vec2::ZERO) } else { view.hover(node) }
            }
        ));
        drag.connect_drag_end(clone!(
            #[weak]
            view,
            move |drag, x, y| {
                view.area.grab_focus();
                let pressed = drag.start_point().filter(|_| point(x, y).length() < CLICK_PIXELS);
                let node = pressed.and_then(|(x, y)| view.picture.borrow().node_at(point(x, y)));
                view.open(node);
            }
        ));
        scroll.connect_scroll(clone!(
            #[weak]
            view,
            #[upgrade_or]
            Propagation::Proceed,
            move |_, _, steps| {
                view.change(Vec2::ZERO, ZOOM_STEP.powf(-steps as f32), view.pointer.get());
                Propagation::Stop
            }
        ));
        keys.connect_key_pressed(clone!(
            #[weak]
            view,
            #[upgrade_or]
            Propagation::Proceed,
            move |_, key, _, _| {
                let (way, factor) = match key {
                    Key::Left => (Vec2::X, 1.0),
                    Key::Right => (-Vec2::X, 1.0),
                    Key::Up => (Vec2::Y, 1.0),
                    Key::Down => (-Vec2::Y, 1.0),
                    Key::plus | Key::equal | Key::KP_Add => (Vec2::ZERO, ZOOM_STEP),
                    Key::minus | Key::KP_Subtract => (Vec2::ZERO, 1.0 / ZOOM_STEP),
                    _ => return Propagation::Proceed,
                };
                view.change(way * 80.0, factor, view.size() / 2.0);
                Propagation::Stop
            }
        ));
        [motion.upcast::<gtk::EventController>(), drag.upcast(), scroll.upcast(), keys.upcast()]
            .into_iter()
            .for_each(|one| self.area.add_controller(one));
    }

    fn size(&self) -> Vec2 {
        vec2(self.area.width() as f32, self.area.height() as f32)
    }

    fn change(&self, shift: Vec2, factor: f32, centre: Vec2) {
        let mut picture = self.picture.borrow_mut();
        let zoom = (picture.zoom * factor).clamp(0.03, 2.5);
        (picture.origin, picture.zoom) =
            (centre + (picture.origin - centre) * zoom / picture.zoom + shift, zoom);
        self.is_fitted.set(false);
        self.area.queue_draw();
    }

    fn fit(&self) {
        self.is_fitted.set(true);
        self.area.queue_draw();
    }

    fn frame(&self) {
        let mut picture = self.picture.borrow_mut();
        let extent = picture.places.iter().fold(NODE, |extent, place| extent.max(*place + NODE));
        picture.zoom = ((self.size() - 2.0 * MARGIN) / extent).min_element().clamp(0.03, 1.0);
        picture.origin = (self.size() - extent * picture.zoom) / 2.0;
    }

    fn hover(&self, node: Option<usize>) {
        if std::mem::replace(&mut self.picture.borrow_mut().hovered, node) != node {
            self.area.set_cursor_from_name(node.map(|_| "pointer"));
            self.area.queue_draw();
        }
    }

    fn open(&self, node: Option<usize>) {
        let path = node.map(|node| self.picture.borrow().graph.nodes[node].path.clone());
        path.inspect(|path| self.library.open(path));
    }

    async fn load(&self) {
        let graph = async {
            anyhow::Ok(serde_json::from_str::<Graph>(
                &self.library.link.client()?.graph(self.library.options()).await?,
            )?)
        };
        match graph.await {
            Ok(graph) => {
                self.whole.replace(graph);
                self.arrange();
            }
            Err(error) => self.placeholder.failed(&error),
        }
    }

    fn matches(&self, graph: &Graph) -> BTreeSet<usize> {
        let query = self.filter.text().to_lowercase();
        let fits =
            |text: String| query.split_whitespace().all(|word| text.contains(word.trim_start_matches('/')));
        (0..)
            .zip(&graph.nodes)
            .filter(|(_, node)| fits(format!("{} {}", node.kind, node.name.to_lowercase())))
            .map(|(place, _)| place)
            .collect()
    }

    /// What fits the filter, with whatever that uses or is used by.
    fn arrange(&self) {
        let whole = self.whole.borrow();
        let mut kept = self.matches(&whole);
        let edges = Vec::from_iter(
            whole.edges.iter().filter(|edge| kept.contains(&edge.from) || kept.contains(&edge.to)),
        );
        kept.extend(edges.iter().flat_map(|edge| [edge.from, edge.to]));
        let kept = Vec::from_iter(kept);
        let new = |old: usize| kept.partition_point(|place| *place < old);
        let edges = Vec::from_iter(edges.into_iter().map(|edge| Edge {
            from: new(edge.from),
            to: new(edge.to),
            ..edge.clone()
        }));
        match (kept.is_empty(), whole.nodes.is_empty()) {
            (true, true) => self.placeholder.empty((
                "network-workgroup-symbolic",
                "Nothing to Draw",
                "Definitions appear here, joined to those that they name.",
            )),
            (true, false) => {
                self.placeholder.empty(("system-search-symbolic", "No Matches", "Try other words."))
            }
            _ => self.placeholder.hide(),
        }
        let name = format!(
            "Graph of {} and {}",
            words::counted(kept.len() as u64, "definition"),
            words::counted(edges.len() as u64, "reference")
        );
        parts::set_spoken(&self.area, &name);
        let mut picture = self.picture.borrow_mut();
        picture.places =
            layout::place(kept.len(), &Vec::from_iter(edges.iter().map(|edge| (edge.from, edge.to))));
        (picture.graph, picture.hovered) =
            (Graph { nodes: kept.iter().map(|old| whole.nodes[*old].clone()).collect(), edges }, None);
        self.area.queue_draw();
    }
}
