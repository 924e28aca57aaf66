//! A conversation's two lines: its task, and then who does that, where, and how it stands.

use adw::prelude::*;
use bullpen_dbus::{Ability, ChatRoute, State, line_counts, short_duration, time_since};

use crate::subject::Topic;
use crate::team::{Group, HostPeople, Person};
use crate::widgets::avatar;
use crate::widgets::errands::{self, LiveMenu};
use crate::widgets::parts::{self, show_text, ui};
use crate::words;

ui! {
    struct Parts("heading.ui") {
        root: gtk::Box,
        back: gtk::Button,
        avatar: gtk::DrawingArea,
        title: gtk::Label,
        allows_all: gtk::Label,
        skill: gtk::Label,
        facts: gtk::Label,
        status: gtk::Label,
        toggles: gtk::Box,
        chat: gtk::ToggleButton,
        terminal: gtk::ToggleButton,
        go_there: gtk::Button,
        details: gtk::ToggleButton,
        menu: gtk::MenuButton,
        close: gtk::Button,
    }
}

/// What depends on where the conversation is shown.
#[derive(Default)]
pub struct Surroundings {
    pub has_way_back: bool,
    pub can_close: bool,
    pub has_own_window: bool,
    /// The menu then has what the buttons would do.
    pub is_narrow: bool,
    pub shows_terminal: bool,
}

pub struct Heading {
    parts: Parts,
    menu: LiveMenu,
}

impl Heading {
    pub fn new() -> Self {
        let parts = Parts::load();
        parts::set_spoken(&parts.chat, "Use Chat");
        parts::set_spoken(&parts.terminal, "Use Terminal");
        Self { menu: LiveMenu::of(&parts.menu), parts }
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn title(&self) -> &gtk::Label {
        &self.parts.title
    }

    pub fn focus(&self) {
        self.parts.root.child_focus(gtk::DirectionType::TabForward);
    }

    pub fn terminal_toggle(&self) -> &gtk::ToggleButton {
        &self.parts.terminal
    }

    pub fn show(&self, topic: &Topic, person: Option<&Person>, team: &HostPeople, around: &Surroundings) {
        let parts = &self.parts;
        let has_face = topic.chat.is_some() || topic.terminal.as_ref().is_none_or(|one| one.worker);
        parts.avatar.set_visible(person.is_some() && has_face && !around.is_narrow && !around.has_way_back);
        parts.back.set_visible(around.has_way_back);
        parts.close.set_visible(around.can_close);
        let has_terminal = team.program(topic.program()).is_none_or(|program| program.can(Ability::Terminal));
        parts.toggles.set_visible(
            topic.chat.is_some() && !around.is_narrow && (has_terminal || around.shows_terminal),
        );
        if around.shows_terminal { &parts.terminal } else { &parts.chat }.set_active(true);
        parts.go_there.set_visible(
            topic.route() == ChatRoute::Terminal && topic.terminal.is_none() && !around.is_narrow,
        );
        parts.details.set_visible(topic.specialist.is_none());
        parts.allows_all.set_visible(person.is_some_and(|person| person.allows_all));
        self.show_menu(topic, around);
        let Some(person) = person else {
            // The blanks keep the heading as high as it is about to be.
            [&parts.title, &parts.facts].into_iter().for_each(|label| show_text(label, " "));
            return [&parts.skill, &parts.status].into_iter().for_each(|label| show_text(label, ""));
        };
        avatar::show(&parts.avatar, person.look, team.mark_of(topic.program()));
        let name = words::on_host(&person.name, &team.host);
        show_text(&parts.title, words::or(&person.task, &name));
        show_text(&parts.skill, &person.badge());
        show_text(&parts.facts, &facts(topic, team, if person.task.is_empty() { "" } else { &name }));
        let unseen = if hides_prompts(topic, team) { "Its prompts cannot be seen here" } else { "" };
        let is_alert = matches!(person.state, State::Waiting | State::Error);
        show_text(
            &parts.status,
            &words::joined([
                &status(topic, person),
                unseen,
                if is_alert { "" } else { person.detail_or_step() },
            ]),
        );
        parts::set_state_class(&parts.root, person.state);
        let whole = [&*person.task, &parts.facts.text(), &topic.home.shorten(topic.folder()), &person.aim];
        let whole = Vec::from_iter(whole.into_iter().filter(|line| !line.is_empty())).join("\n");
        if parts.title.tooltip_text().as_deref() != Some(&whole) {
            [&parts.title, &parts.facts].into_iter().for_each(|label| label.set_tooltip_text(Some(&whole)));
        }
    }

    fn show_menu(&self, topic: &Topic, around: &Surroundings) {
        let other_view = if around.shows_terminal { "Use Ch_at" } else { "Use Termin_al" };
        let keeps_history = topic.agent.is_some() && !topic.is_in_terminal();
        let view = errands::offered(&[
            (topic.chat.is_some() && around.is_narrow, other_view, "chat.toggle-terminal"),
            (topic.specialist.is_none(), "Re_view Changes", "chat.review"),
            (topic.thread().is_some(), "_Find…", "chat.find"),
            (
                keeps_history && (topic.route() != ChatRoute::Resume || topic.is_agents_own()),
                "Res_ume a Conversation…",
                "chat.history",
            ),
            (!around.has_own_window, "Open in Its Own _Window", "chat.pop-out"),
        ]);
        self.menu.show([vec![view], errands::items(topic)].concat());
    }
}

/// Whether it may be waiting in its terminal while it seems to work.
fn hides_prompts(topic: &Topic, team: &HostPeople) -> bool {
    let lacks = |abilities: &[String]| abilities.iter().all(|one| one != Ability::Prompts.as_str());
    topic.session.as_ref().is_some_and(|session| session.state.is_busy() && lacks(&session.abilities))
        && team.program(topic.program()).is_some_and(|program| program.can(Ability::Prompts))
}

/// `Ada · shop · basket-2 +12 −3 · Auto-edit · 22% · $0.27`.
fn facts(topic: &Topic, team: &HostPeople, name: &str) -> String {
    let session = topic.session.as_ref();
    let repository =
        session.map(|one| &*one.repository).or(topic.agent.as_ref().map(|agent| &*agent.repository));
    let folder = words::file_name(words::or(repository.unwrap_or_default(), topic.folder()));
    let folder =
        if folder == name { String::new() } else { folder.replace(bullpen_dbus::is_unprintable, " ") };
    let git =
        session.and_then(|session| team.snapshot.project_of(session)).map_or("", |project| &project.git);
    let branch = words::without_line_counts(words::or(git, session.map_or("", |session| &session.branch)));
    let own = session.filter(|_| topic.run.is_none());
    let review = topic.review(&team.snapshot);
    let counts = review.map(|review| line_counts(review.added, review.removed)).unwrap_or_default();
    let branch = format!("{} {counts}", words::or(&branch, review.map_or("", |review| &review.branch)));
    let context = own.filter(|own| own.context_tokens > 0 && own.context_size > 0);
    let context = context.map(|own| format!("{}%", own.context_tokens * 100 / own.context_size));
    let cost = topic.run().map(bullpen_dbus::Run::cost).or(own.map(bullpen_dbus::Session::cost));
    let cost = cost.filter(|cost| cost.tokens > 0).map(|cost| cost.to_string());
    let mode = own.map_or("", |own| &own.mode_name);
    words::joined([
        name,
        &team.mark_of(topic.program()).map(|mark| mark.title).unwrap_or_default(),
        &folder,
        branch.trim(),
        mode,
        &context.unwrap_or_default(),
        &cost.unwrap_or_default(),
    ])
}

pub fn person(topic: &Topic, team: &HostPeople) -> Option<Person> {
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
        None if person.state == State::Ended && topic.is_agents_own() => "Idle".to_owned(),
        None if person.state == State::Ended => format!("Ended {}", words::date_and_time(person.since_usec)),
        None => format!("{state} for {}", person.age()),
    }
}
