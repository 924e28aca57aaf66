//! The Terminals page: every open terminal, live, and those that have finished.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Options, State, Terminal};

use super::screen::{Purpose, Screen};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::Waiting;
use crate::loader::Loader;
use crate::place_variant::PlaceVariant;
use crate::subject::{Place, Subject};
use crate::team::{HostPeople, state_of};
use crate::widgets::line_list::{Line, LineList, Mark};
use crate::widgets::parts::{self, Emptiness, Placeholder, ui, weakly};
use crate::words;

const LEAST_SCREEN: (i32, i32) = (290, 180);
/// What a tile and the gap below it need beside its screen.
const TILE_FRAME: i32 = 66;
const NONE_OPEN: Emptiness<'_> = (
    "utilities-terminal-symbolic",
    "No Terminals Are Open",
    "Open a shell or an agent here. Those that agents start appear too.",
);
const NOT_CONNECTED: Emptiness<'_> =
    ("network-offline-symbolic", "Not Connected", "Terminals appear when the daemon is back.");
const NONE_FINISHED: Emptiness<'_> =
    ("document-open-recent-symbolic", "Nothing Yet", "A finished terminal's output stays readable here.");

ui! {
    struct Parts("wall.ui") {
        root: gtk::Box,
        count: gtk::Label,
        main: gtk::Box,
        scroller: gtk::ScrolledWindow,
        grid: gtk::FlowBox,
        side: gtk::Box,
    }
}

struct Tile {
    id: String,
    button: gtk::Button,
    mark: adw::Bin,
    title: gtk::Label,
    note: gtk::Label,
    screen: Rc<Screen>,
}

pub struct Wall {
    parts: Parts,
    hosts: Hosts,
    placeholder: Placeholder,
    finished: LineList,
    finished_loader: Loader,
    everyone: RefCell<Rc<AllPeople>>,
    /// Both are there only while the page is in sight.
    tiles: RefCell<Vec<Tile>>,
    daemons: RefCell<Option<HashMap<String, Waiting>>>,
}

impl Wall {
    pub fn new(hosts: Hosts) -> Rc<Self> {
        let parts = Parts::load();
        let wall = Rc::new(Self {
            placeholder: Placeholder::instead_of(&parts.scroller),
            parts,
            hosts,
            finished: LineList::new("Finished Terminals"),
            finished_loader: Loader::default(),
            everyone: RefCell::default(),
            tiles: RefCell::default(),
            daemons: RefCell::default(),
        });
        let Parts { root, main, side, .. } = &wall.parts;
        main.append(&wall.placeholder.widget);
        side.append(&wall.finished.widget);
        wall.finished_loader.run_while_mapped(root, &wall, Self::load_finished);
        // The height changes during layout, when no size may be asked for.
        wall.parts.scroller.vadjustment().connect_page_size_notify(weakly(&wall, |wall| {
            let wall = wall.clone();
            gtk::glib::idle_add_local_once(move || wall.share_room());
        }));
        root.connect_map(weakly(&wall, |wall| {
            wall.daemons.replace(Some(HashMap::new()));
            wall.show();
        }));
        root.connect_unmap(weakly(&wall, |wall| {
            wall.daemons.take();
            wall.show();
        }));
        wall
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn set_is_narrow(&self, is_narrow: bool) {
        parts::set_stacked(&self.parts.root, is_narrow);
        self.parts.side.set_height_request(if is_narrow { 190 } else { -1 });
        self.parts.side.set_vexpand(!is_narrow);
    }

    pub fn show_everyone(&self, everyone: &Rc<AllPeople>) {
        let before = self.everyone.replace(everyone.clone());
        let outline = |everyone: &AllPeople| {
            Vec::from_iter(everyone.teams().map(|team| (team.is_connected, team.snapshot.terminals.clone())))
        };
        if outline(&before) != outline(everyone) {
            self.finished_loader.refresh();
        }
        self.show();
    }

    fn show(&self) {
        let (everyone, mut daemons, grid) =
            (self.everyone.borrow(), self.daemons.borrow_mut(), &self.parts.grid);
        let teams = everyone.teams().filter(|_| daemons.is_some());
        let terminals =
            Vec::from_iter(teams.flat_map(|team| team.snapshot.terminals.iter().map(move |one| (team, one))));
        let mut tiles = self.tiles.borrow_mut();
        for gone in tiles.extract_if(.., |tile| terminals.iter().all(|(_, terminal)| terminal.id != tile.id))
        {
            gone.screen.follow(None);
            grid.remove(&gone.button);
        }
        daemons
            .iter_mut()
            .for_each(|all| all.retain(|host, _| terminals.iter().any(|(team, _)| team.host == *host)));
        for (team, terminal) in &terminals {
            let place = tiles.iter().position(|tile| tile.id == terminal.id).unwrap_or_else(|| {
                let tile = Tile::new(terminal, &team.host);
                let daemon = daemons.as_mut().zip(self.hosts.get(&team.host));
                let daemon = daemon.map(|(all, link)| {
                    all.entry(team.host.clone()).or_insert_with(|| link.waiting()).clone()
                });
                tile.screen.follow(daemon.map(|daemon| (daemon, terminal.id.clone())));
                grid.append(&tile.button);
                tile.button.parent().inspect(|cell| cell.set_focusable(false));
                tiles.push(tile);
                tiles.len() - 1
            });
            tiles[place].show(terminal, team);
        }
        drop(tiles);
        self.share_room();
        let running = terminals.iter().filter(|(_, terminal)| terminal.is_running()).count();
        self.parts.count.set_text(&if running == 0 { String::new() } else { format!("{running} running") });
        match terminals[..] {
            [] if everyone.teams().all(|team| !team.is_connected) => self.placeholder.empty(NOT_CONNECTED),
            [] => self.placeholder.empty(NONE_OPEN),
            _ => self.placeholder.hide(),
        }
    }

    /// The fewer there are, the more room each gets.
    fn share_room(&self) {
        let (tiles, Parts { grid, scroller, .. }) = (self.tiles.borrow(), &self.parts);
        let count = tiles.len().max(1) as i32;
        let columns = ((count - 1).isqrt() + 1).min(4);
        let height = scroller.vadjustment().page_size() as i32 / ((count - 1) / columns + 1) - TILE_FRAME;
        grid.set_max_children_per_line(columns as u32);
        for tile in tiles.iter() {
            tile.screen.fit.set_size_request(LEAST_SCREEN.0, height.max(LEAST_SCREEN.1));
        }
    }

    async fn load_finished(&self) {
        let lines: Result<Vec<Line>> = async {
            let mut all = self
                .hosts
                .ask_all(async |client| client.terminals(Options::default().with("all", true)).await)
                .await?;
            all.retain(|(_, terminal)| terminal.is_closed());
            all.sort_by_key(|(_, terminal)| std::cmp::Reverse(terminal.ended_usec));
            Ok(all.iter().map(|(host, terminal)| Line::of_terminal(terminal).on(host)).collect())
        }
        .await;
        self.finished.show(lines, NONE_FINISHED);
    }
}

impl Tile {
    fn new(terminal: &Terminal, host: &str) -> Self {
        let (screen, mark) = (Screen::new(Purpose::Glance), adw::Bin::new());
        let (title, note) =
            (gtk::Label::builder().css_classes(["heading"]), parts::line("", &["caption", "dim-label"]));
        let title = title.ellipsize(gtk::pango::EllipsizeMode::End).max_width_chars(24).build();
        let heading = parts::row(
            8,
            &[mark.upcast_ref(), title.upcast_ref(), parts::host_badge(host).upcast_ref(), note.upcast_ref()],
        );
        let content = parts::column(6, &[heading.upcast_ref(), screen.fit.upcast_ref()]);
        let button = gtk::Button::builder().child(&content).css_classes(["terminal-tile"]).build();
        button.set_action_target_value(Some(
            &Place::on(host, Subject::Terminal(terminal.id.clone())).to_variant(),
        ));
        button.set_action_name(Some("win.open-large"));
        Self { id: terminal.id.clone(), button, mark, title, note, screen }
    }

    fn show(&self, terminal: &Terminal, team: &HostPeople) {
        let session = team.snapshot.sessions.iter().find(|session| session.id == terminal.session);
        let state = session.map_or(state_of(terminal), |session| session.state);
        let mark = match state {
            _ if !terminal.is_running() => Mark::of_exit(terminal.exit_code),
            State::Unknown => Mark::Icon("utilities-terminal-symbolic", "dim-label"),
            state => Mark::State(state),
        };
        self.mark.set_child(Some(&mark.widget()));
        parts::set_state_class(&self.button, state);
        let ending = if terminal.is_running() { String::new() } else { words::ending(terminal) };
        let note = words::joined([
            &ending,
            &team.role_of(terminal),
            words::or(&terminal.title, words::file_name(&terminal.cwd)),
            &terminal.command,
        ]);
        self.title.set_text(&terminal.name);
        self.note.set_text(&note);
        parts::set_spoken(&self.button, &format!("Terminal {}, {note}", terminal.name));
    }
}
