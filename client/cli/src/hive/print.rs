//! The hive's results as text.

use anyhow::Result;
use bullpen_dbus::hive::{Event, Member, MemberKind, Room, TaskView};
use bullpen_dbus::{HiveStatus, State};

use crate::arguments::Format;
use crate::host::program;
use crate::json;
use crate::output::{BOLD, DIM, day_and_time, paint, print, printable, printable_lines, state_style};
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};

pub fn status(status: &HiveStatus, format: Format) -> Result<()> {
    if format.json {
        return json::print(&json::record(status));
    }
    let HiveStatus { node, agents, teams, open_tasks, unread, paused, peers, url } = status;
    print(format_args!("Node    {node}\nAgents  {agents}\nTeams   {teams}\nTasks   {open_tasks} open"))?;
    print(format_args!(
        "Unread  {unread}\nPeers   {peers}\nHTTP    {}",
        if url.is_empty() { "no TCP port" } else { url }
    ))?;
    Ok(paused
        .iter()
        .try_for_each(|id| print(format_args!("Paused  {id}; `{} hive resume {id}` ends that", program())))?)
}

pub fn members(members: &[Member]) -> Result<()> {
    let row = |Member { name, kind, state, roles, desk, .. }: &Member| {
        let name = if desk.is_empty() { name.clone() } else { format!("{name} ({desk})") };
        let kind = if *kind == MemberKind::Unknown { "remote" } else { kind.as_str() };
        [
            name.into(),
            kind.into(),
            Cell(state.clone(), state_style(State::from_name(state))),
            roles.join(", ").into(),
        ]
    };
    Ok(table::print(
        &[Text("NAME", 40), Text("KIND", 10), Text("STATE", 10), Text("ROLES", 50)],
        members.iter().map(row),
    )?)
}

pub fn rooms(rooms: &[Room]) -> Result<()> {
    let row = |Room { id, name, kind, members, paused, .. }: &Room| {
        [
            id.into(),
            format!("{name}{}", if *paused { " (paused)" } else { "" }).into(),
            kind.as_str().into(),
            members.len().to_string().into(),
        ]
    };
    Ok(table::print(
        &[Text("ID", 16), Text("NAME", 60), Text("KIND", 5), Number("MEMBERS")],
        rooms.iter().map(row),
    )?)
}

pub fn tasks(tasks: &[TaskView]) -> Result<()> {
    if tasks.is_empty() {
        return Ok(print("There are no tasks.")?);
    }
    let row = |task: &TaskView| {
        let step = if task.step == 0 { String::new() } else { format!("{}/{}", task.step, task.step_count) };
        [&task.task_id, task.state.as_str(), &step, &task.creator, &task.assignee, &task.title]
            .map(Cell::from)
    };
    let columns = [
        Text("ID", 41),
        Text("STATE", 11),
        Number("STEP"),
        Text("FROM", 24),
        Text("TO", 24),
        Text("TITLE", 60),
    ];
    Ok(table::print(&columns, tasks.iter().map(row))?)
}

pub fn task(task: &TaskView) -> Result<()> {
    print(paint(&printable(&format!("{}  {}", task.task_id, task.title)), BOLD))?;
    print(printable(&format!(
        "{}{}{}",
        task.state,
        if task.next.is_empty() { "" } else { ": " },
        task.next
    )))?;
    indented(&task.input)?;
    for (number, step) in (1..).zip(&task.steps) {
        let done = if step.done_by.is_empty() {
            String::new()
        } else {
            format!(", done by {}", step.done_by.join(", "))
        };
        print(printable(&format!("{number}. {} ({}{done})", step.title, step.who())))?;
        indented(&step.action)?;
    }
    task.history.iter().try_for_each(event)
}

pub fn events(events: &[Event], without: &str) -> Result<()> {
    if events.is_empty() { Ok(print(without)?) } else { events.iter().try_for_each(event) }
}

fn event(event: &Event) -> Result<()> {
    let usec = event.time.parse().map_or(0, |time: jiff::Timestamp| time.as_microsecond().unsigned_abs());
    let place = match (&*event.room, &*event.task_id) {
        ("", "") => String::new(),
        ("", task) => format!("  {task} {}", event.title),
        (room, _) => format!("  #{room}"),
    };
    let what = printable(format!("{} {}", event.from, event.deed()).trim_end());
    print(format_args!(
        "{}  {}{}",
        paint(&day_and_time(usec), DIM),
        paint(&what, BOLD),
        paint(&printable(&place), DIM)
    ))?;
    indented(&event.content)
}

fn indented(text: &str) -> Result<()> {
    Ok(printable_lines(text).lines().try_for_each(|line| print(format_args!("    {line}")))?)
}
