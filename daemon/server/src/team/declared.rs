//! `agents.yaml`.

use std::collections::BTreeMap;

use bullpen_dbus::Agent;
use serde::Deserialize;

use super::fields;
use super::files::Settings;
use crate::folder;
use crate::yaml::{self, Mistake};

const MAX_AGENTS: usize = 1000;
pub const DEFAULT_MODE: &str = "default";

#[derive(Default)]
pub struct Declared {
    pub agents: Vec<Agent>,
    /// By the specialist's name in lower case.
    pub rooms: BTreeMap<String, &'static str>,
    remarks: Vec<Mistake>,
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
    instructions: Option<String>,
    permission_mode: Option<String>,
}

impl Settings for Declared {
    const FILE: &str = "agents.yaml";

    fn parse(text: &str) -> Result<Self, Mistake> {
        let file: RosterFile = yaml::parse(text)?;
        let mut declared = Self { remarks: yaml::lost_to_comments(text), ..Self::default() };
        for (index, entry) in file.agents.into_iter().flatten().enumerate() {
            let at = |(field, message)| Mistake::at(text, &["agents", &index.to_string(), field], message);
            let agent = entry.check().map_err(at)?;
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
        Ok(declared)
    }

    fn remarks(&self) -> &[Mistake] {
        &self.remarks
    }
}

impl AgentEntry {
    /// A fault comes with the field that it is in.
    fn check(self) -> Result<Agent, (&'static str, String)> {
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
        let mode = mode
            .map_or(Ok(DEFAULT_MODE), |mode| fields::declared_mode(&mode))
            .map_err(in_field("permissionMode"))?;
        Ok(Agent {
            id,
            name,
            role: role.to_owned(),
            room: room.to_owned(),
            cwd: folder::whole(&cwd).map_err(in_field("cwd"))?,
            instructions: given(self.instructions).unwrap_or_default(),
            permission_mode: mode.to_owned(),
            declared: true,
            ..Agent::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::team::config::Config;

    #[test]
    fn the_example_is_empty_as_it_is_and_an_agent_once_uncommented() {
        let example = super::super::EXAMPLE;
        assert!(Declared::parse(example).unwrap().agents.is_empty());
        let (_, body) = example.split_once("\n\n").unwrap();
        let uncommented: Vec<&str> = body.lines().map(|line| line.trim_start_matches("# ")).collect();
        let declared = Declared::parse(&uncommented.join("\n")).unwrap();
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
            ("  - id:\u{a0}b\n    cwd: /b\n", 4, "a plain space"),
            ("```\n", 4, "Markdown"),
            ("    name: A: B\n", 4, "needs quotes"),
            ("  - just text\n", 4, "expected an agent"),
            ("specialists:\n  x: library\n  y: attic\n", 6, "not a room"),
        ] {
            let mistake = Declared::parse(&format!("{first}{rest}")).err().unwrap();
            assert!(mistake.line == line && mistake.message.contains(cause), "{rest}: {mistake:?}");
        }
        let mistake = Config::parse("models:\n  a:\n    input: 1\n    output: $2\n").err().unwrap();
        assert!(mistake.line == 4 && mistake.message.contains("not a price"), "{mistake:?}");
        let mistake = Config::parse("models:\n  opus: {input: 1, output: 1}\n").err().unwrap();
        assert!(mistake.line == 2 && mistake.message.contains("write claude-opus-"), "{mistake:?}");
        let mistake = Config::parse("models:\n  a: {context: big}\n").err().unwrap();
        assert!(mistake.message.ends_with("expected a whole number"), "{mistake:?}");
        let mistake = Config::parse("# Prices\nmodels:\n  a: {input: 1}\n").err().unwrap();
        assert!(mistake.line == 3 && mistake.message.contains("needs the prices"), "{mistake:?}");
    }
}
