//! A long list with a search field, of which one row is chosen.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use adw::prelude::*;
use gtk::{gio, glib};

use super::frames;
use crate::widgets::parts::{self, Emptiness, Placeholder, weakly};
use crate::words;

const WIDTH: i32 = 290;

#[derive(Clone, Default, PartialEq)]
pub struct Row {
    pub key: String,
    pub title: String,
    pub subtitle: String,
    /// Such as its kind. It can be searched for too.
    pub tag: String,
    /// `error` or `warning`, for the subtitle.
    pub tone: &'static str,
}

type Chooser = Box<dyn Fn(String)>;

pub struct List {
    pub widget: gtk::Box,
    pub bar: gtk::Box,
    pub placeholder: Placeholder,
    search: gtk::SearchEntry,
    store: gio::ListStore,
    selection: gtk::SingleSelection,
    rows: RefCell<Vec<Row>>,
    shown: RefCell<Vec<Row>>,
    chosen: RefCell<Option<String>>,
    emptiness: Emptiness<'static>,
    is_filling: Cell<bool>,
    chooser: OnceCell<Chooser>,
}

impl List {
    pub fn new(name: &str, emptiness: Emptiness<'static>) -> Rc<Self> {
        let (store, factory) =
            (gio::ListStore::new::<glib::BoxedAnyObject>(), gtk::SignalListItemFactory::new());
        factory.connect_bind(|_, item| {
            let Some(item) = item.downcast_ref::<gtk::ListItem>() else { return };
            let Some(row) = item.item().and_downcast::<glib::BoxedAnyObject>() else { return };
            let (child, Row { title, tag, subtitle, .. }) = (widget(&row.borrow()), &*row.borrow());
            let spoken = words::joined([title, tag, subtitle].map(String::as_str));
            // Before GTK 4.12 an item's own widget is reached only through its child. Until it is in the list, a
            // reference to it would be taken for the only one, and dropping that would free it.
            child.connect_realize(move |child| {
                drop(child.parent().inspect(|own| parts::set_spoken(own, &spoken)))
            });
            item.set_child(Some(&child));
        });
        let selection =
            gtk::SingleSelection::builder().autoselect(false).can_unselect(true).model(&store).build();
        let view = gtk::ListView::builder()
            .model(&selection)
            .factory(&factory)
            .css_classes(["navigation-sidebar"])
            .build();
        let scroller = gtk::ScrolledWindow::builder()
            .hscrollbar_policy(gtk::PolicyType::Never)
            .vexpand(true)
            .child(&view)
            .build();
        let search = gtk::SearchEntry::builder().hexpand(true).placeholder_text("Search").build();
        parts::set_spoken(&view, name);
        parts::set_spoken(&search, &format!("Search {name}"));
        let (bar, placeholder) = (frames::bar(&[search.upcast_ref()]), Placeholder::instead_of(&scroller));
        let widget =
            parts::column(0, &[bar.upcast_ref(), placeholder.widget.upcast_ref(), scroller.upcast_ref()]);
        widget.set_width_request(WIDTH);
        widget.set_hexpand(false);
        let (rows, shown, chosen, is_filling, chooser) = Default::default();
        let list = Rc::new(Self {
            widget,
            bar,
            placeholder,
            search,
            store,
            selection,
            rows,
            shown,
            chosen,
            emptiness,
            is_filling,
            chooser,
        });
        list.search.connect_search_changed(weakly(&list, |list| list.fill()));
        list.search.connect_activate(weakly(&list, |list| list.selection.set_selected(0)));
        list.selection.connect_selected_notify(weakly(&list, |list| {
            let key = list.shown.borrow().get(list.selection.selected() as usize).map(|row| row.key.clone());
            if let Some((key, choose)) = key.filter(|_| !list.is_filling.get()).zip(list.chooser.get()) {
                list.chosen.replace(Some(key.clone()));
                choose(key);
            }
        }));
        list
    }

    pub fn connect_chosen<View: 'static>(
        &self,
        view: &Rc<View>,
        choose: impl Fn(&Rc<View>, String) + 'static,
    ) {
        let view = Rc::downgrade(view);
        self.chooser
            .get_or_init(|| Box::new(move |key| drop(view.upgrade().inspect(|view| choose(view, key)))));
    }

    pub fn first(&self) -> Option<String> {
        self.shown.borrow().first().map(|row| row.key.clone())
    }

    pub fn chosen(&self) -> Option<String> {
        self.chosen.borrow().clone()
    }

    pub fn choose(&self, key: Option<String>) {
        self.chosen.replace(key);
        self.fill();
    }

    pub fn show(&self, rows: impl IntoIterator<Item = Row>) {
        self.rows.replace(rows.into_iter().collect());
        self.fill();
    }

    fn fill(&self) {
        let (query, all) = (self.search.text().to_lowercase(), self.rows.borrow());
        let fits = |row: &&Row| {
            let text = format!("{} {} {}", row.title, row.subtitle, row.tag).to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        };
        let rows = Vec::from_iter(all.iter().filter(fits).cloned());
        match (rows.is_empty(), all.is_empty()) {
            (true, true) => self.placeholder.empty(self.emptiness),
            (true, false) => {
                self.placeholder.empty(("system-search-symbolic", "No Matches", "Try other words."))
            }
            _ => self.placeholder.hide(),
        }
        self.is_filling.set(true);
        // Only what differs is replaced, so the list keeps its place and the keyboard.
        let old = self.shown.replace(rows.clone());
        let start = old.iter().zip(&rows).take_while(|(old, new)| old == new).count();
        let end = old[start..]
            .iter()
            .rev()
            .zip(rows[start..].iter().rev())
            .take_while(|(old, new)| old == new)
            .count();
        let new =
            Vec::from_iter(rows[start..rows.len() - end].iter().cloned().map(glib::BoxedAnyObject::new));
        self.store.splice(start as u32, (old.len() - start - end) as u32, &new);
        let place = rows.iter().position(|row| Some(&row.key) == self.chosen.borrow().as_ref());
        self.selection.set_selected(place.map_or(gtk::INVALID_LIST_POSITION, |place| place as u32));
        self.is_filling.set(false);
    }
}

fn widget(Row { title, subtitle, tag, tone, .. }: &Row) -> gtk::Box {
    let top =
        parts::row(6, &[parts::line(title, &["heading"]).upcast_ref(), parts::caption(tag).upcast_ref()]);
    let row = parts::column(
        1,
        &[top.upcast_ref(), parts::line(subtitle, &["caption", words::or(tone, "dim-label")]).upcast_ref()],
    );
    row.add_css_class("entry-row");
    row
}
