//! `agents.yaml`.

use std::collections::BTreeMap;

use bullpen_base::folder;
use bullpen_base::yaml::{self, Mistake};
use bullpen_dbus::{Agent, DEFAULT_MODE, Mode};
use serde::Deserialize;

use super::fields;

const MAX_AGENTS: usize = 1000;

/// The modes of the program with this name, or why there is none.
type ModesOf<'a> = &'a dyn Fn(&str) -> Result<Vec<Mode>, String>;

#[derive(Default)]
pub struct Declared {
    pub agents: Vec<Agent>,
    /// By the specialist's name in lower case.
    pub rooms: BTreeMap<String, &'static str>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the keys agents and specialists")]
struct RosterFile {
    agents: Option<Vec<AgentEntry>>,
    specialists: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "an agent, with keys such as id, name and cwd"
)]
struct AgentEntry {
    id: Option<String>,
    name: Option<String>,
    role: Option<String>,
    room: Option<String>,
    /// Not an `Option`, for which a bare `~` would be YAML's null.
    #[serde(default)]
    cwd: String,
    program: Option<String>,
    account: Option<String>,
    instructions: Option<String>,
    permission_mode: Option<String>,
}

impl Declared {
    /// Returns the remarks too.
    pub fn parse(text: &str, modes_of: ModesOf<'_>) -> Result<(Self, Vec<Mistake>), Mistake> {
        let file: RosterFile = yaml::parse(text)?;
        let mut declared = Self::default();
        for (index, entry) in file.agents.into_iter().flatten().enumerate() {
            let at = |(field, message)| Mistake::at(text, &["agents", &index.to_string(), field], message);
            let agent = entry.check(modes_of).map_err(at)?;
            if index == MAX_AGENTS {
                return Err(at(("", format!("there may be {MAX_AGENTS} agents at most"))));
            }
            if declared.agents.iter().any(|earlier| earlier.id == agent.id) {
                return Err(at(("id", format!("an earlier agent has the id \"{}\" too", agent.id))));
            }
            declared.agents.push(agent);
        }
        for (name, room) in file.specialists.into_iter().flatten() {
            let room =
                fields::room(&room).map_err(|message| Mistake::at(text, &["specialists", &name], message))?;
            declared.rooms.insert(name.trim().to_lowercase(), room);
        }
        Ok((declared, yaml::lost_to_comments(text)))
    }
}

impl AgentEntry {
    /// A fault comes with the field that it is in.
    fn check(self, modes_of: ModesOf<'_>) -> Result<Agent, (&'static str, String)> {
        let in_field = |field| move |message| (field, message);
        let given =
            |field: Option<String>| field.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (id, role, room, mode) =
            (given(self.id), given(self.role), given(self.room), given(self.permission_mode));
        let name =
            given(self.name).or(id.clone()).ok_or(("name", "an agent needs an id or a name".to_owned()))?;
        let name = fields::name(&name).map_err(in_field("name"))?;
        let id = id.map_or(Ok(fields::id_for(&name)), |id| fields::name(&id)).map_err(in_field("id"))?;
        let cwd = given(Some(self.cwd))
            .ok_or(("cwd", format!("{name} needs a cwd: the folder that it works in")))?;
        let role = fields::role(role.as_deref()).map_err(in_field("role"))?;
        let room = room
            .map_or(Ok(bullpen_dbus::room_for(role)), |room| fields::room(&room))
            .map_err(in_field("room"))?;
        let program = given(self.program).unwrap_or_default().to_lowercase();
        let modes = modes_of(&program).map_err(in_field("program"))?;
        let mode = mode
            .map_or(Ok(DEFAULT_MODE), |mode| fields::declared_mode(&modes, &mode))
            .map_err(in_field("permissionMode"))?;
        Ok(Agent {
            id,
            name,
            role: role.to_owned(),
            room: room.to_owned(),
            cwd: folder::whole(&cwd).map_err(in_field("cwd"))?,
            account: given(self.account)
                .map_or(Ok(String::new()), |account| folder::whole(&account))
                .map_err(in_field("account"))?,
            instructions: given(self.instructions).unwrap_or_default(),
            permission_mode: mode.to_owned(),
            program,
            declared: true,
            ..Agent::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Declared, Mistake> {
        let modes = [DEFAULT_MODE, "acceptEdits", bullpen_dbus::ALLOW_ALL]
            .map(|id| Mode { id: id.to_owned(), ..Mode::default() });
        Declared::parse(text, &|_| Ok(modes.to_vec())).map(|(declared, _)| declared)
    }

    #[test]
    fn the_example_is_empty_as_it_is_and_an_agent_once_uncommented() {
        let example = super::super::EXAMPLE;
        assert!(parse(example).unwrap().agents.is_empty());
        let (_, body) = example.split_once("\n\n").unwrap();
        let uncommented: Vec<&str> = body.lines().map(|line| line.trim_start_matches("# ")).collect();
        let declared = parse(&uncommented.join("\n")).unwrap();
        assert_eq!((&*declared.agents[0].permission_mode, declared.rooms.len()), ("acceptEdits", 1));
    }

    #[test]
    fn each_mistake_is_told_with_its_line() {
        let first = "agents:\n  - id: a\n    cwd: /a\n";
        for (rest, line, cause) in [
            ("  - name: B\n    cwd: /b\n    role: boss\n", 6, "\"boss\" is not a role"),
            ("  - name: B\n    room: attic\n    cwd: /b\n", 5, "not a room"),
            ("  - cwd: /b\n    id: a\n", 5, "the id \"a\" too"),
            ("  - id: b\n", 4, "needs a cwd"),
            ("  - id: b\n    cwd: code/b\n", 5, "not a whole path"),
            ("  - cwd: /b\n", 4, "an id or a name"),
            ("    permissionMode: bypassPermissions\n", 4, "Allow all cannot be chosen"),
            ("    permissionMode: yolo\n", 4, "not a permission mode"),
            ("    nmae: A\n", 4, "unknown field `nmae`"),
            ("\tname: A\n", 4, "a tab"),
            ("    instrutions: |\n      \tmake test\n", 4, "unknown field `instrutions`"),
            ("  - id:\u{a0}b\n    cwd: /b\n", 4, "a plain space"),
            ("```\n", 4, "Markdown"),
            ("    name: A: B\n", 4, "needs quotes"),
            ("  - just text\n", 4, "expected an agent"),
            ("specialists:\n  x: library\n  y: attic\n", 6, "not a room"),
        ] {
            let mistake = parse(&format!("{first}{rest}")).err().unwrap();
            assert!(mistake.line == line && mistake.message.contains(cause), "{rest}: {mistake:?}");
        }
        let bare_list = parse("- id: a\n  cwd: /a\n").err().unwrap();
        assert!(bare_list.line == 1 && bare_list.message.contains("the keys agents"), "{bare_list:?}");
    }
}
