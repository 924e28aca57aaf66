//! Who a conversation is with, where it goes on, what it has used, and who helps.

use std::cell::RefCell;

use adw::prelude::*;
use bullpen_dbus::{Attention, Need};
use bullpen_dbus::{ChatRoute, SessionHost, State, short_count, short_duration, time_since};
use bullpen_scene::Look;
use gtk::gio;

use crate::link::Link;
use crate::subject::{Subject, Topic};
use crate::team::{Group, HostPeople, Person};
use crate::widgets::avatar;
use crate::widgets::parts::{self, show_text, ui};
use crate::widgets::remedies::Remedies;
use crate::words;

ui! {
    struct Parts("heading.ui") {
        root: gtk::Box,
        person: gtk::Box,
        back: gtk::Button,
        avatar: gtk::DrawingArea,
        name: gtk::Label,
        allows_all: gtk::Label,
        skill: gtk::Label,
        status: gtk::Label,
        toggles: gtk::Box,
        chat: gtk::ToggleButton,
        terminal: gtk::ToggleButton,
        menu: gtk::MenuButton,
        facts: gtk::Box,
        alert: gtk::Label,
        remedies: adw::Bin,
        go_there: gtk::Button,
        title: gtk::Label,
        project_bar: gtk::Box,
        folder: gtk::Label,
        branch: gtk::Label,
        path: gtk::Label,
        outlook_bar: gtk::Box,
        progress: gtk::Label,
        health: gtk::Label,
        aim: gtk::Label,
        meters: gtk::Box,
        context_bar: gtk::LevelBar,
        context: gtk::Label,
        cost: gtk::Label,
        strip: gtk::Box,
        strip_title: gtk::Label,
        chips: gtk::Box,
    }
}

#[derive(PartialEq)]
struct Chip {
    name: String,
    /// A terminal that is no worker has none.
    look: Option<Look>,
    opens: Subject,
}

/// Of labels and actions.
type Sections = [Vec<(&'static str, &'static str)>; 2];

pub struct Heading {
    parts: Parts,
    chips: RefCell<Vec<Chip>>,
    /// Rebuilding the menu would close it.
    menu: RefCell<Sections>,
    remedies: RefCell<Option<Remedies>>,
}

impl Heading {
    pub fn new() -> Self {
        let parts = Parts::load();
        for level in [gtk::LEVEL_BAR_OFFSET_LOW, gtk::LEVEL_BAR_OFFSET_HIGH, gtk::LEVEL_BAR_OFFSET_FULL] {
            parts.context_bar.remove_offset_value(Some(level));
        }
        Self { parts, chips: RefCell::default(), menu: RefCell::default(), remedies: RefCell::default() }
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    /// Who it is and the way back, which stay in sight when the rest scrolls.
    pub fn take_bar(&self) -> &gtk::Box {
        self.parts.root.remove(&self.parts.person);
        &self.parts.person
    }

    pub fn focus(&self) {
        self.parts.back.grab_focus();
    }

    pub fn terminal_toggle(&self) -> &gtk::ToggleButton {
        &self.parts.terminal
    }

    pub fn set_shows_terminal(&self, shows: bool) {
        if shows { &self.parts.terminal } else { &self.parts.chat }.set_active(true);
        // Whatever comes and goes above a terminal resizes it, and it shows its own prompts.
        self.parts.alert.set_visible(!shows && !self.parts.alert.text().is_empty());
        self.parts.title.set_lines(if shows { 1 } else { 2 });
    }

    pub fn show(&self, topic: &Topic, team: &HostPeople, link: &Link) {
        let person = person(topic, team);
        let parts = &self.parts;
        parts.avatar.set_visible(
            person.is_some()
                && (topic.chat.is_some() || topic.terminal.as_ref().is_none_or(|one| one.worker)),
        );
        parts.toggles.set_visible(topic.chat.is_some());
        parts.facts.set_visible(person.is_some());
        parts.allows_all.set_visible(person.as_ref().is_some_and(|person| person.allows_all));
        self.show_menu(topic);
        parts.go_there.set_visible(topic.route() == ChatRoute::Terminal && topic.terminal.is_none());
        let trouble = trouble(topic, team);
        self.show_remedies(trouble.as_ref().map(|trouble| Remedies::of(trouble, &team.snapshot)), link);
        let Some(person) = person else {
            return [&parts.name, &parts.skill, &parts.status]
                .into_iter()
                .for_each(|label| show_text(label, ""));
        };
        avatar::show(&parts.avatar, person.look);
        show_text(&parts.name, &Person { host: team.host.clone(), ..person.clone() }.full_name());
        show_text(&parts.skill, &person.badge());
        parts.skill.set_has_tooltip(!person.skill.is_empty());
        let is_alert = matches!(person.state, State::Waiting | State::Error);
        show_text(
            &parts.status,
            &words::joined([&status(topic, &person), if is_alert { "" } else { person.detail_or_step() }]),
        );
        let has_card = team.snapshot.requests.iter().any(|request| request.session == person.session);
        let alert = match &trouble {
            Some(cut) if cut.kind == Need::Interrupted => {
                format!("Its turn was cut off {}.", words::at(cut.since_usec))
            }
            Some(error) => error.summary.clone(),
            None if is_alert && !has_card => person.detail.clone(),
            None => String::new(),
        };
        show_text(&parts.alert, &alert);
        parts::set_need_class(&parts.alert, trouble.map(|trouble| trouble.kind).unwrap_or_default());
        parts::set_state_class(&parts.person, person.state);
        parts::set_state_class(&parts.alert, person.state);
        let has_title = topic.thread().is_some()
            || topic.specialist.is_some()
            || (topic.agent.is_none() && topic.terminal.is_some());
        show_text(&parts.title, if has_title { &person.title } else { "" });
        parts::set_class(&parts.title, "heading", topic.specialist.is_none());
        show_text(&parts.aim, &person.aim);
        self.show_project(topic, team);
        self.show_meters(topic);
        self.show_strip(topic, team);
    }

    fn show_remedies(&self, remedies: Option<Remedies>, link: &Link) {
        if *self.remedies.borrow() != remedies {
            self.parts.remedies.set_visible(remedies.is_some());
            self.parts
                .remedies
                .set_child(remedies.as_ref().map(|remedies| remedies.widget(link, false)).as_ref());
            self.remedies.replace(remedies);
        }
    }

    fn show_project(&self, topic: &Topic, team: &HostPeople) {
        let parts = &self.parts;
        let session = topic.session.as_ref();
        let path = words::or(session.map_or("", |session| &session.cwd), topic.folder());
        parts.project_bar.set_visible(!path.is_empty());
        show_text(
            &parts.folder,
            &words::file_name(topic.folder()).replace(bullpen_dbus::is_unprintable, " "),
        );
        let project =
            session.and_then(|session| team.snapshot.project_of(session)).cloned().unwrap_or_default();
        show_text(&parts.branch, words::or(&project.git, session.map_or("", |session| &session.branch)));
        show_text(&parts.progress, &project.progress);
        show_text(&parts.health, &project.health);
        parts.health.set_tooltip_text(Some(&words::capitalised(&project.health)));
        parts::set_tone_class(&parts.health, &project.health_tone);
        parts.outlook_bar.set_visible(!project.progress.is_empty() || !project.health.is_empty());
        parts.path.set_text(&topic.home.shorten(path));
        parts.path.set_tooltip_text(Some(path));
    }

    fn show_meters(&self, topic: &Topic) {
        let parts = &self.parts;
        let (model, cost, used, size) = match (topic.run(), &topic.session) {
            (Some(run), _) => (&run.model, run.cost(), 0, 0),
            (None, Some(session)) => {
                (&session.model, session.cost(), session.context_tokens, session.context_size)
            }
            (None, None) => return parts.meters.set_visible(false),
        };
        let context = match (used, size) {
            (0, _) => String::new(),
            (_, 0) => format!("{} of context", short_count(used)),
            _ => format!("{} of {} context", short_count(used), short_count(size).replace(".0", "")),
        };
        parts.meters.set_visible(cost.tokens > 0 || used > 0 || topic.is_in_terminal());
        parts.context_bar.set_visible(used > 0 && size > 0);
        parts.context_bar.set_value((used as f64 / size.max(1) as f64).min(1.0));
        let mode = topic.session.as_ref().filter(|_| topic.run().is_none()).map(|one| &*one.mode_name);
        parts.context.set_text(&words::joined([&context, model, mode.unwrap_or_default()]));
        parts.cost.set_text(&cost.to_string());
    }

    /// Whoever helps now, or else whom a run or a terminal works for.
    fn show_strip(&self, topic: &Topic, team: &HostPeople) {
        let chip = |person: &Person| Chip {
            name: person.name.clone(),
            look: Some(person.look),
            opens: person.subject.clone(),
        };
        let helps = |run: &&bullpen_dbus::Run| match topic.thread() {
            Some(thread) => {
                run.session == thread.session && thread.run.is_none_or(|parent| run.parent == parent)
            }
            None => topic.specialist.as_ref().is_some_and(|specialist| specialist.name == run.specialist),
        };
        let helpers = team.snapshot.runs.iter().filter(helps);
        let mut chips: Vec<_> =
            helpers.map(|run| chip(&Person::of_run(run, "", &team.specialists))).collect();
        let session = topic.session.as_ref().filter(|_| topic.run.is_none());
        let started =
            team.snapshot.terminals.iter().filter(|one| {
                one.is_running() && session.is_some_and(|session| session.id == one.orchestrator)
            });
        chips.extend(started.map(|terminal| Chip {
            look: terminal.worker.then(|| Person::of_worker(terminal, None, "").look),
            ..chip(&Person::of_worker(terminal, None, ""))
        }));
        let mut title = "Helping now";
        if let (true, Some(terminal)) = (chips.is_empty(), &topic.terminal) {
            chips.extend(team.person_of(&terminal.orchestrator).as_ref().map(chip));
            title = if terminal.worker { "Works for" } else { "Started by" };
        }
        if let (true, Some(_), Some(session)) = (chips.is_empty(), topic.run(), &topic.session) {
            let agent = team.snapshot.agents.iter().find(|agent| agent.id == session.agent);
            chips.push(chip(&Person::of_session(session, agent)));
            title = "Called by";
        }
        self.parts.strip.set_visible(!chips.is_empty());
        self.parts.strip_title.set_text(title);
        if *self.chips.borrow() != chips {
            parts::clear(&self.parts.chips);
            chips.iter().for_each(|chip| self.parts.chips.append(&chip.widget()));
            self.chips.replace(chips);
        }
    }

    fn show_menu(&self, topic: &Topic) {
        let sections = menu_sections(topic);
        self.parts.menu.set_visible(sections.iter().any(|items| !items.is_empty()));
        if *self.menu.borrow() != sections {
            let menu = gio::Menu::new();
            for items in &sections {
                let section = gio::Menu::new();
                items.iter().for_each(|(label, action)| section.append(Some(label), Some(action)));
                menu.append_section(None, &section);
            }
            self.parts.menu.set_menu_model(Some(&menu));
            self.menu.replace(sections);
        }
    }
}

/// The error or the cut that has stopped its session. An error that the user has dismissed can still be retried.
fn trouble(topic: &Topic, team: &HostPeople) -> Option<Attention> {
    let session = topic.session.as_ref().filter(|_| topic.run.is_none())?;
    let is_trouble =
        |one: &&Attention| one.session == session.id && matches!(one.kind, Need::Error | Need::Interrupted);
    let dismissed = || Attention {
        kind: Need::Error,
        session: session.id.clone(),
        summary: session.activity.clone(),
        limited_until_usec: session.limited_until_usec,
        ..Attention::default()
    };
    team.snapshot
        .attention
        .iter()
        .find(is_trouble)
        .cloned()
        .or_else(|| (session.state == State::Error).then(dismissed))
}

fn menu_sections(topic: &Topic) -> Sections {
    let (agent, session) = (topic.agent.as_ref(), topic.session.as_ref().filter(|_| topic.run.is_none()));
    let (is_made, is_past) = (
        agent.is_some_and(|agent| !agent.declared),
        topic.route() == ChatRoute::Resume && !topic.is_agents_own(),
    );
    let may_switch = agent.is_some() && !topic.is_in_terminal();
    let star = if agent.is_some_and(|agent| agent.starred) { "Un_star" } else { "_Star" };
    let conversation = [
        (
            session.is_some_and(|session| {
                (session.host == SessionHost::Bullpen || session.background) && session.state != State::Ended
            }),
            "S_top",
            "win.stop-chat",
        ),
        (
            topic.terminal.as_ref().is_some_and(|terminal| !terminal.is_closed()),
            "C_lose Terminal",
            "win.close-terminal",
        ),
        (!topic.folder().is_empty(), "New Terminal _Here…", "win.new-terminal"),
        (may_switch, "_New Conversation", "win.new-conversation"),
        (may_switch && is_past, "Res_ume This Conversation", "win.resume"),
        (may_switch && !is_past, "Res_ume a Conversation…", "win.show-history"),
        (session.is_some(), "_Copy Session ID", "win.copy-session"),
    ];
    let person = [
        (agent.is_some(), star, "win.star-agent"),
        (agent.is_some() && !is_made, "_Edit agents.yaml", "win.edit-their-agents"),
        (is_made, "_Rename…", "win.rename-agent"),
        (is_made, "Re_move…", "win.remove-agent"),
        (agent.is_none() && session.is_some(), "_Rename and Keep as Agent…", "win.rename-agent"),
    ];
    [&conversation[..], &person].map(|items| {
        items.iter().copied().filter(|item| item.0).map(|(_, label, action)| (label, action)).collect()
    })
}

impl Chip {
    fn widget(&self) -> gtk::Button {
        let portrait: gtk::Widget = match self.look {
            Some(look) => avatar::new(20, look).upcast(),
            None => gtk::Image::from_icon_name("utilities-terminal-symbolic").upcast(),
        };
        let content = parts::row(6, &[&portrait, gtk::Label::new(Some(&self.name)).upcast_ref()]);
        let button = gtk::Button::builder().child(&content).css_classes(["chip"]).build();
        parts::set_spoken(&button, &self.name);
        parts::set_opens(&button, self.opens.clone());
        button
    }
}

fn person(topic: &Topic, team: &HostPeople) -> Option<Person> {
    if let Some(terminal) = topic
        .terminal
        .as_ref()
        .filter(|terminal| terminal.worker || (topic.session.is_none() && topic.agent.is_none()))
    {
        let worker = Person::of_worker(terminal, topic.session.as_ref(), "");
        return Some(Person {
            group: if terminal.worker { worker.group } else { Group::Freelancers },
            ..worker
        });
    }
    Some(match (topic.run(), &topic.session, &topic.agent) {
        (Some(run), ..) => Person::of_run(run, "", &team.specialists),
        (None, Some(session), agent) => Person::of_session(session, agent.as_ref()),
        (None, None, Some(agent)) => Person::of_agent(agent, &topic.home),
        (None, None, None) => Person::of_specialist(topic.specialist.as_ref()?),
    })
}

fn status(topic: &Topic, person: &Person) -> String {
    let state = words::capitalised(person.state.as_str());
    if let Some(specialist) = &topic.specialist {
        let place =
            if specialist.has_desk { words::title_case(&specialist.room) } else { "On call".to_owned() };
        let runs = words::counted(specialist.runs.into(), "run");
        return words::joined([&place, &words::capitalised(specialist.source.as_str()), &runs]);
    }
    match topic.run() {
        None if let (None, Some(terminal)) = (&topic.session, &topic.terminal) => match terminal.is_running()
        {
            true => format!("Running for {}", time_since(terminal.started_usec)),
            false => words::joined([&words::ending(terminal), &words::date_and_time(terminal.ended_usec)]),
        },
        Some(run) if run.state == State::Ended => {
            let took = short_duration(run.ended_usec.saturating_sub(run.started_usec) / 1000);
            format!("{} after {took}", words::capitalised(run.outcome.as_str()))
        }
        Some(_) => state,
        None if topic.session.is_none() => person.doing(),
        // Whether its process is open just now is nothing to the user.
        None if person.state == State::Ended && topic.is_agents_own() => "Ready".to_owned(),
        None if person.state == State::Ended => format!("Ended {}", words::date_and_time(person.since_usec)),
        None => format!("{state} for {}", person.age()),
    }
}
