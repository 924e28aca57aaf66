//! Each tool, from its arguments to its result. `dbus/mcp-tools.json` describes them.

use anyhow::{Context, Result, ensure};
use bullpen_base::database::Json;
use bullpen_core::hive::{Act, Step, Task, TaskState};
use bullpen_core::one_line;
use bullpen_dbus::hive;
use rusqlite::params;
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::identity::Speaker;
use super::leases::whole_paths;
use super::members::{Member, fold};
use super::rooms::Room;
use super::tool::Tool;
use super::transaction::Transaction;

/// Far more than are made while a client retries.
const KEPT_CALLS: i64 = 100_000;
const MOST_KEY_BYTES: usize = 200;
const LEASE_SECONDS: u64 = 900;
/// What kitty-hive's clients call an argument: the tool, their name for the argument, and ours.
const ALIASES: [(Tool, &str, &str); 4] = [
    (Tool::TeamJoin, "team_id", "name"),
    (Tool::TeamLeave, "team_id", "name"),
    (Tool::Tasks, "status", "state"),
    (Tool::WorkflowPropose, "workflow", "steps"),
];

#[derive(Clone)]
pub struct Call {
    pub speaker: Speaker,
    pub tool: Tool,
    pub arguments: serde_json::Map<String, Value>,
    /// From which relative paths start.
    pub folder: Option<String>,
}

impl Transaction<'_> {
    pub fn call(&self, Call { speaker, tool, arguments, folder }: Call) -> Result<Value> {
        let mut arguments = Arguments(arguments);
        for (own_tool, alias, key) in ALIASES {
            if own_tool == tool
                && !arguments.0.contains_key(key)
                && let Some(value) = arguments.take(alias)
            {
                arguments.0.insert(key.to_owned(), value);
            }
        }
        let (key, claimed) = (arguments.optional_text("key"), arguments.optional_text("as"));
        let key = key.filter(|key| !key.is_empty() && tool.takes_key());
        let me = match tool {
            Tool::Start => {
                self.start(&speaker, arguments.optional_text("name").as_deref(), arguments.list("roles")?)?
            }
            _ => self.speaking(&speaker)?,
        };
        ensure!(
            claimed.is_none_or(|name| fold(&name) == fold(&me.name)),
            "you are {}, and cannot speak as someone else",
            me.name
        );

        let key = key.map(|key| (key, digest(tool, &arguments)));
        if let Some(key) = &key
            && let Some(earlier) = self.earlier(&me, key)?
        {
            if tool != Tool::Inbox {
                return Ok(earlier);
            }
            arguments.0.insert("after".to_owned(), earlier);
        }
        let folder = self.people.of_speaker(&speaker).map(|(_, session)| session.cwd.clone()).or(folder);
        let result = self.dispatch(&me, tool, &mut arguments, folder.as_deref())?;
        arguments.finish(|| tool.arguments())?;

        // A page of mail can be read again, so only where it began is kept.
        let kept = match tool {
            Tool::Inbox => result["messages"][0]["seq"].as_u64().map(|first| json!(first - 1)),
            _ => Some(result.clone()),
        };
        if let Some(((key, digest), kept)) = key.zip(kept) {
            let row =
                self.insert("REPLACE INTO calls VALUES (?,?,?,?)", params![me.id, key, digest, Json(kept)])?;
            self.run("DELETE FROM calls WHERE rowid <= ?", [row - KEPT_CALLS])?;
        }
        Ok(result)
    }

    fn earlier(&self, me: &Member, (key, digest): &(String, i64)) -> Result<Option<Value>> {
        ensure!(key.len() <= MOST_KEY_BYTES, "a key may have {MOST_KEY_BYTES} bytes at most");
        let sql = "SELECT digest, result FROM calls WHERE member = ? AND key = ?";
        let found: Option<(i64, Json<Value>)> =
            self.rows(sql, params![me.id, key], |row| row.try_into())?.pop();
        ensure!(
            found.as_ref().is_none_or(|(own, _)| own == digest),
            "that key was used for another call; use a new one"
        );
        Ok(found.map(|(_, Json(result))| result))
    }

    fn dispatch(
        &self,
        me: &Member,
        tool: Tool,
        given: &mut Arguments,
        folder: Option<&str>,
    ) -> Result<Value> {
        let rooms =
            |rooms: Vec<Room>| rooms.iter().map(|room| self.describe_room(room)).collect::<Result<Vec<_>>>();
        let paths = |given: &mut Arguments| whole_paths(folder, &given.list("paths")?.unwrap_or_default());
        Ok(match tool {
            Tool::Start => {
                json!({"name": me.name, "roles": self.describe(me)?.roles, "unread": self.unread_count(me.id)?})
            }
            Tool::Agents => {
                let describe =
                    |one: &Member| Ok(hive::Member { you: one.id == me.id, ..self.describe(one)? });
                json!({"agents": self.local_members()?.iter().map(describe).collect::<Result<Vec<_>>>()?})
            }
            Tool::Dm => {
                let to = self.find(me, &given.text("to")?)?;
                let room = self.room(&self.direct_room(me.id, to.id)?)?;
                json!({"seq": self.post(me, &room, given.text("content")?, Vec::new())?, "to": to.name})
            }
            Tool::Inbox => match (given.number("after")?, given.limit(100)?, given.parsed("peek")?) {
                (after, limit, Some(true)) => {
                    json!(self.mail_after(me.id, after.unwrap_or(self.cursor(me.id)?), limit)?)
                }
                (after, limit, _) => json!(self.fetch(me.id, after, limit)?),
            },
            Tool::TeamCreate => json!(self.describe_room(&self.create_team(me, &given.text("name")?)?)?),
            Tool::TeamJoin | Tool::TeamLeave => {
                let team = self.find_team(me, &given.text("name")?)?;
                if tool == Tool::TeamJoin {
                    self.seat(&team.id, me)?;
                } else {
                    self.unseat(&team.id, me)?;
                }
                json!(self.describe_room(&self.room(&team.id)?)?)
            }
            Tool::TeamList => {
                let teams = rooms(self.rooms_where("kind = 'team' ORDER BY folded", [])?)?;
                json!({"teams": Vec::from_iter(teams.into_iter().map(|team| hive::Room { artifacts: Vec::new(), ..team }))})
            }
            Tool::RoomList => json!({"rooms": rooms(self.rooms_of(me.id)?)?}),
            Tool::RoomInfo | Tool::RoomEvents | Tool::RoomPost => {
                self.in_room(me, tool, &self.entered_room(me, &given.text("room")?)?, given)?
            }
            Tool::Task => {
                let (title, to) = (given.text("title")?, given.optional_text("to"));
                let input = given.optional_text("input").unwrap_or_default();
                let [change, task] =
                    ["change", "task"].map(|key| given.optional_text(key).map(|id| one_line(&id)));
                let openspec = (change.is_some() || task.is_some()).then(|| {
                    let both =
                        change.zip(task).filter(|(change, task)| !change.is_empty() && !task.is_empty());
                    both.context("name both a change and the id of one of its tasks")
                });
                json!(self.outcome(&self.create_task(
                    me,
                    &title,
                    input,
                    to.as_deref(),
                    openspec.transpose()?
                )?)?)
            }
            Tool::Tasks => {
                json!({"tasks": self.task_board(given.parsed::<TaskState>("state")?, given.limit(20)?)?})
            }
            Tool::Check => json!(self.whole(&self.find_task(&given.text("task_id")?)?)?),
            Tool::TaskAssign
            | Tool::TaskEdit
            | Tool::TaskClaim
            | Tool::TaskCancel
            | Tool::WorkflowPropose
            | Tool::WorkflowApprove
            | Tool::WorkflowStepComplete
            | Tool::WorkflowReject => {
                let record = self.find_task(&given.text("task_id")?)?;
                let act = self.read_act(me, tool, &record.task, given)?;
                let note = given
                    .optional_text(if tool == Tool::WorkflowStepComplete { "result" } else { "reason" })
                    .unwrap_or_default();
                let record = self.act(me, record, act, note)?;
                let input = if tool == Tool::TaskClaim { record.task.input.clone() } else { String::new() };
                json!(hive::TaskView { input, ..self.outcome(&record)? })
            }
            Tool::Lease => {
                let seconds = given.number("seconds")?.unwrap_or(LEASE_SECONDS);
                json!({"leases": self.lease(me.id, &paths(given)?, seconds)?})
            }
            Tool::Release => json!({"released": self.release(me.id, paths(given)?)?}),
            Tool::Peers => json!({"peers": self.describe_peers()?}),
            Tool::RemoteAgents => {
                json!({"agents": self.remote_agents(given.optional_text("peer").as_deref())?})
            }
        })
    }

    fn in_room(&self, me: &Member, tool: Tool, room: &Room, given: &mut Arguments) -> Result<Value> {
        Ok(match tool {
            Tool::RoomInfo => match given.optional_text("artifact") {
                Some(name) => json!({"content": self.artifact(room, &name)?, "name": name}),
                None => json!(self.describe_room(room)?),
            },
            Tool::RoomEvents => {
                let (after, before) = (given.number("after")?, given.number("before")?);
                json!(self.history(&room.id, after, before, given.limit(50)?)?)
            }
            _ => {
                let (text, artifacts) = (given.optional_text("content"), given.parsed("artifacts")?);
                json!({"seq": self.post(me, room, text.unwrap_or_default(), artifacts.unwrap_or_default())?})
            }
        })
    }

    fn read_act(&self, me: &Member, tool: Tool, task: &Task, given: &mut Arguments) -> Result<Act> {
        Ok(match tool {
            Tool::TaskAssign => Act::Assign(self.find(me, &given.text("to")?)?.id),
            Tool::TaskEdit => Act::Edit(given.text("input")?),
            Tool::TaskClaim => Act::Claim,
            Tool::TaskCancel => Act::Cancel,
            Tool::WorkflowPropose => {
                let steps: Vec<Value> = given.parsed("steps")?.context("the argument steps is missing")?;
                let read = |(number, step)| {
                    let step = if let Value::Object(step) = step {
                        step
                    } else {
                        [("title".to_owned(), step)].into_iter().collect()
                    };
                    self.read_step(me, task, number, Arguments(step)).context(format!("step {number}"))
                };
                Act::Propose((1..).zip(steps).map(read).collect::<Result<_>>()?)
            }
            Tool::WorkflowApprove => Act::Approve { revision: given.parsed("revision")? },
            Tool::WorkflowStepComplete => {
                Act::Complete { step: given.count("step")?.context("the argument step is missing")? }
            }
            _ => Act::Reject { step: given.count("step")?, back_to: given.count("back_to")? },
        })
    }

    /// `step` and `on_reject` are as kitty-hive has them.
    fn read_step(&self, me: &Member, task: &Task, number: usize, mut given: Arguments) -> Result<Step> {
        ensure!(given.count("step")?.is_none_or(|own| own == number), "steps are numbered in order, from 1");
        let way_back = |way: String| match way.strip_prefix("back:") {
            None if way == "revise" => Ok(number),
            back => back.and_then(|step| step.trim().parse().ok()).context("on_reject is revise or back:N"),
        };
        let assignees = given.list("assignees")?.unwrap_or_default();
        let step = Step {
            title: one_line(&given.text("title")?),
            action: given.optional_text("action").unwrap_or_default(),
            assignees: assignees
                .iter()
                .map(|name| self.find_for_step(me, task, name))
                .collect::<Result<_>>()?,
            completion: given.parsed("completion")?.unwrap_or_default(),
            back_to: given.optional_text("on_reject").map(way_back).transpose()?,
            ..Step::default()
        };
        given
            .finish(|| ["title", "action", "assignees", "completion"].map(String::from).into())
            .map(|()| step)
    }
}

/// The same whatever the order of the keys.
fn digest(tool: Tool, arguments: &Arguments) -> i64 {
    let mut call = json!([tool, arguments.0]);
    call.sort_all_objects();
    xxhash_rust::xxh3::xxh3_64(call.to_string().as_bytes()).cast_signed()
}
