//! A conversation's terminal with its tools, or the offers to open one.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{ChatRoute, Options, TERMINAL_COLUMNS, TERMINAL_ROWS, Terminal, TerminalKind};
use gtk::{gio, glib};
use vte::prelude::*;

use super::keyboard::Keyboard;
use super::links;
use super::screen::{Purpose, Screen};
use crate::link::ChosenLink;
use crate::settings::{DEFAULT_FONT_POINTS, Settings};
use crate::subject::{Subject, Topic};
use crate::widgets::parts::{self, ui, weakly};
use crate::words;

/// PCRE2's.
const IGNORE_CASE: u32 = 0x8;
/// Of the bar, the scrollbar and the padding, for a terminal that is not shown yet.
const FRAME: (i32, i32) = (28, 48);

const SHORTCUTS: [(&str, &str); 7] = [
    ("term.copy", "<Control><Shift>c"),
    ("term.paste", "<Control><Shift>v"),
    ("term.select-all", "<Control><Shift>a"),
    ("term.find", "<Control><Shift>f"),
    ("term.larger", "<Control>plus|<Control>equal|<Control>KP_Add"),
    ("term.smaller", "<Control>minus|<Control>KP_Subtract"),
    ("term.usual-size", "<Control>0"),
];

ui! {
    struct Parts("pane.ui") {
        root: gtk::Box,
        open: gtk::Box,
        caption: gtk::Label,
        collapse: gtk::Button,
        expand: gtk::Button,
        search_bar: gtk::Box,
        search: gtk::SearchEntry,
        glass: gtk::Box,
        closed: adw::StatusPage,
        offers: gtk::Box,
        go_on: gtk::Button,
        go_on_label: gtk::Label,
        pick: gtk::Button,
        begin: gtk::Button,
        last_output: gtk::Button,
    }
}

pub struct Pane {
    parts: Parts,
    link: ChosenLink,
    settings: Rc<Settings>,
    screen: Rc<Screen>,
    keyboard: Rc<Keyboard>,
    topic: RefCell<Topic>,
}

impl Pane {
    pub fn new(link: ChosenLink, settings: Rc<Settings>) -> Rc<Self> {
        let screen = Screen::new(Purpose::Use);
        let keyboard = Keyboard::new(screen.clone(), link.clone());
        let pane = Rc::new(Self {
            parts: Parts::load(),
            link,
            settings,
            screen,
            keyboard,
            topic: RefCell::default(),
        });
        let (Parts { glass, open, search, go_on, pick, begin, .. }, vte) = (&pane.parts, &pane.screen.vte);
        glass.append(&pane.screen.fit);
        glass.append(&gtk::Scrollbar::new(gtk::Orientation::Vertical, vte.vadjustment().as_ref()));
        parts::set_spoken(vte, "Terminal Screen");
        links::install(vte, glass);
        pane.install_actions();

        pane.screen.set_font_size(pane.settings.font_size.value());
        pane.settings.font_size.connect_value_changed(weakly(&pane, |pane| {
            pane.screen.set_font_size(pane.settings.font_size.value())
        }));
        open.connect_map(weakly(&pane, Self::follow));
        open.connect_unmap(weakly(&pane, |pane| pane.screen.follow(None)));
        vte.search_set_wrap_around(true);
        search.connect_search_changed(weakly(&pane, |pane| pane.find_anew()));
        search.connect_activate(weakly(&pane, |pane| pane.find(vte::Terminal::search_find_previous)));
        search.connect_stop_search(weakly(&pane, |pane| pane.toggle_search()));
        for (button, conversation) in [(go_on, "continue"), (pick, "pick"), (begin, "new")] {
            button.connect_clicked(weakly(&pane, move |pane| pane.open(conversation)));
        }
        pane.show(&Topic::default());
        pane
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn focus(&self) {
        match self.topic.borrow().terminal {
            Some(_) => self.screen.vte.grab_focus(),
            None => self.parts.offers.child_focus(gtk::DirectionType::TabForward),
        };
    }

    pub fn set_expanded(&self, is_expanded: bool) {
        let (icon, name) = match is_expanded {
            true => ("view-restore-symbolic", "Leave Full Screen"),
            false => ("view-fullscreen-symbolic", "Full Screen"),
        };
        self.parts.expand.set_icon_name(icon);
        self.parts.expand.set_tooltip_text(Some(&format!("{name} (F11)")));
        parts::set_spoken(&self.parts.expand, name);
    }

    pub fn show(self: &Rc<Self>, topic: &Topic) {
        let (parts, before) = (&self.parts, self.topic.replace(topic.clone()));
        let had_focus = parts.root.focus_child().is_some();
        let id = |topic: &Topic| topic.terminal.as_ref().map(|terminal| terminal.id.clone());
        parts.open.set_visible(topic.terminal.is_some());
        parts.closed.set_visible(topic.terminal.is_none());
        self.keyboard.is_live.set(topic.is_in_terminal());
        match &topic.terminal {
            Some(terminal) => {
                parts.caption.set_text(&caption(terminal));
                parts.collapse.set_visible(topic.is_in_terminal() && topic.session.is_some());
            }
            None => self.offer(topic),
        }
        if id(&before) != id(topic) {
            let left = id(&before).filter(|_| *topic != Topic::default());
            parts.last_output.set_visible(left.is_some());
            left.into_iter().for_each(|id| parts::set_opens(&parts.last_output, Subject::Terminal(id)));
            parts.search_bar.set_visible(false);
            self.follow();
            if had_focus {
                self.focus();
            }
        } else if *topic == Topic::default() {
            parts.last_output.set_visible(false);
        }
    }

    fn follow(self: &Rc<Self>) {
        let terminal = self.topic.borrow().terminal.clone().filter(|_| self.parts.open.is_mapped());
        self.keyboard
            .sets_size
            .set(terminal.as_ref().is_some_and(|terminal| terminal.kind != TerminalKind::Command));
        terminal.iter().for_each(|terminal| self.screen.fit.set_cells((terminal.columns, terminal.rows)));
        self.screen.follow(terminal.map(|terminal| (self.link.get().waiting(), terminal.id)));
        self.keyboard.fit_soon();
    }

    fn offer(&self, topic: &Topic) {
        let (parts, is_elsewhere) = (&self.parts, topic.route() == ChatRoute::Terminal);
        let program = self.link.get().program(topic.program());
        let (name, has_terminal) = (&program.title, program.can(bullpen_dbus::Ability::Terminal));
        let (title, advice) = match (is_elsewhere, has_terminal) {
            (true, _) => (
                "Open in Another Terminal",
                "Close it there to go on here. Chat reaches it meanwhile.".to_owned(),
            ),
            (_, true) => {
                ("The Terminal Is Closed", format!("Open {name} itself here. Chat is paused while it runs."))
            }
            (_, false) => ("No Terminal", format!("Bullpen runs {name} only in Chat.")),
        };
        parts.closed.set_title(title);
        parts.closed.set_description(Some(&gtk::glib::markup_escape_text(&advice)));
        parts.offers.set_visible(has_terminal);
        let session = topic.session.as_ref().filter(|_| !is_elsewhere && topic.route() != ChatRoute::New);
        parts.go_on.set_visible(session.is_some());
        parts::set_class(&parts.begin, "suggested-action", session.is_none());
        let label =
            format!("Continue “{}”", words::or(session.map_or("", |session| &session.title), "Untitled"));
        parts.go_on_label.set_text(&label);
        parts::set_spoken(&parts.go_on, &label);
    }

    fn open(self: &Rc<Self>, conversation: &'static str) {
        let (pane, Some(who)) = (self.clone(), self.topic.borrow().addressee().map(str::to_owned)) else {
            return;
        };
        parts::attempt(self.widget(), async move {
            let (root, vte) = (pane.widget(), &pane.screen.vte);
            let cells = |length: i32, cell: i64, range: std::ops::RangeInclusive<u32>| {
                ((i64::from(length) / cell.max(1)).max(0) as u32).clamp(*range.start(), *range.end())
            };
            let options = Options::default()
                .with("columns", cells(root.width() - FRAME.0, vte.char_width(), TERMINAL_COLUMNS))
                .with("rows", cells(root.height() - FRAME.1, vte.char_height(), TERMINAL_ROWS));
            let terminal = pane.link.client()?.open_terminal_for(&who, conversation, options).await?;
            let subject = match terminal.agent.is_empty() {
                true => Subject::Terminal(terminal.id),
                false => Subject::Agent(terminal.agent),
            };
            parts::open(root, &subject.into());
            Ok(())
        });
    }

    fn install_actions(self: &Rc<Self>) {
        let group = gio::SimpleActionGroup::new();
        let add = |name: &str, takes_text: bool, act: fn(&Self, &str)| {
            let (action, pane) = (
                gio::SimpleAction::new(name, takes_text.then_some(glib::VariantTy::STRING)),
                Rc::downgrade(self),
            );
            action.connect_activate(move |_, text| {
                pane.upgrade()
                    .inspect(|pane| act(pane, text.and_then(glib::Variant::str).unwrap_or_default()));
            });
            group.add_action(&action);
        };
        add("copy", false, |pane, _| pane.copy());
        add("paste", false, |pane, _| pane.screen.vte.paste_clipboard());
        add("select-all", false, |pane, _| pane.screen.vte.select_all());
        add("find", false, |pane, _| pane.toggle_search());
        add("find-earlier", false, |pane, _| pane.find(vte::Terminal::search_find_previous));
        add("find-later", false, |pane, _| pane.find(vte::Terminal::search_find_next));
        add("larger", false, |pane, _| {
            pane.settings.font_size.set_value(pane.settings.font_size.value() + 1.0)
        });
        add("smaller", false, |pane, _| {
            pane.settings.font_size.set_value(pane.settings.font_size.value() - 1.0)
        });
        add("usual-size", false, |pane, _| pane.settings.font_size.set_value(DEFAULT_FONT_POINTS));
        add("copy-link", true, |pane, link| pane.widget().clipboard().set_text(link));
        add("open-link", true, |pane, link| {
            gtk::show_uri(pane.widget().root().and_downcast_ref::<gtk::Window>(), link, 0)
        });
        parts::insert_actions(self.widget(), "term", &group);

        let keys = gtk::ShortcutController::new();
        keys.set_propagation_phase(gtk::PropagationPhase::Capture);
        for (action, trigger) in SHORTCUTS {
            keys.add_shortcut(gtk::Shortcut::new(
                gtk::ShortcutTrigger::parse_string(trigger),
                Some(gtk::NamedAction::new(action)),
            ));
        }
        self.parts.open.add_controller(keys);
        // So that a click on a tool leaves the keyboard with the program.
        let tools = std::iter::successors(self.parts.caption.next_sibling(), gtk::Widget::next_sibling);
        tools.for_each(|tool| tool.set_focus_on_click(false));
    }

    fn copy(&self) {
        let (vte, client) = (self.screen.vte.clone(), self.link.client());
        let Some(id) = self.screen.id().filter(|_| !vte.has_selection()) else {
            return vte.copy_clipboard_format(vte::Format::Text);
        };
        parts::attempt(self.widget(), async move {
            vte.clipboard().set_text(&client?.screen(&id, Options::default()).await?.0.text);
            Ok(vte.activate_action("win.toast", Some(&"Copied the screen".to_variant()))?)
        });
    }

    fn toggle_search(&self) {
        let Parts { search_bar, search, .. } = &self.parts;
        let is_wanted = search_bar.focus_child().is_none();
        search_bar.set_visible(is_wanted);
        if is_wanted {
            search.grab_focus()
        } else {
            self.screen.vte.grab_focus()
        };
    }

    fn find_anew(&self) {
        let (vte, text) = (&self.screen.vte, self.parts.search.text());
        let regex =
            vte::Regex::for_search(&glib::Regex::escape_string(&text), links::REGEX_FLAGS | IGNORE_CASE);
        vte.search_set_regex(regex.ok().filter(|_| !text.is_empty()).as_ref(), 0);
        vte.unselect_all();
        self.find(vte::Terminal::search_find_previous);
    }

    fn find(&self, search: fn(&vte::Terminal) -> bool) {
        let vte = &self.screen.vte;
        // VTE looks on from the selection, and so misses a match that is the only one.
        let is_found = self.parts.search.text().is_empty() || search(vte) || {
            vte.unselect_all();
            search(vte)
        };
        parts::set_class(&self.parts.search, "error", !is_found);
    }
}

fn caption(terminal: &Terminal) -> String {
    let state = if terminal.is_running() {
        format!("{} × {}", terminal.columns, terminal.rows)
    } else {
        words::ending(terminal)
    };
    words::joined([
        &terminal.name,
        &state,
        if terminal.title == terminal.name { "" } else { &terminal.title },
    ])
}
