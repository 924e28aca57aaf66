//! `programs`: those that speak the Agent Client Protocol, beside the ones that are built in.

use bullpen_agent::{NamedProgram, Program, Programs};
use bullpen_base::folder;
use bullpen_base::yaml::Mistake;
use bullpen_core::one_line;
use parking_lot::Mutex;
use serde::Deserialize;

use super::ConfigFile;
use super::forwarding::Words;

const MAX_NAME_BYTES: usize = 32;
const MAX_PROGRAMS: usize = 50;
/// Where a terminal is opened, this stands beside the programs' names.
const SHELL: &str = "shell";

pub type MakeProgram = Box<dyn Fn(NamedProgram) -> Program + Send + Sync>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the keys command and title")]
pub(super) struct Entry {
    command: Option<Words>,
    title: Option<String>,
}

pub(super) fn check(file: &ConfigFile, text: &str, built_in: &[&str]) -> Result<Vec<NamedProgram>, Mistake> {
    let check = |(place, (name, entry)): (usize, (&String, &Entry))| {
        let mistake =
            |message: &str| Mistake::at(text, &["programs", name], format!("{}: {message}", one_line(name)));
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        let mut command = entry.command.as_ref().map(|Words(words)| words.clone()).unwrap_or_default();
        match command.first_mut() {
            _ if place == MAX_PROGRAMS => {
                return Err(mistake(&format!("there may be {MAX_PROGRAMS} programs at most")));
            }
            _ if name == SHELL || built_in.contains(&&**name) => {
                return Err(mistake("that program is built in; choose another name"));
            }
            _ if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) => {
                return Err(mistake(&format!(
                    "a name has up to {MAX_NAME_BYTES} small letters, digits and dashes"
                )));
            }
            None => return Err(mistake("it needs a command, such as [goose, acp]")),
            Some(program) if program.contains('/') => {
                *program = folder::whole(program).map_err(|message| mistake(&message))?
            }
            Some(_) => {}
        }
        let title = entry.title.as_deref().map(one_line).filter(|title| !title.is_empty());
        Ok(NamedProgram { name: name.clone(), title: title.unwrap_or(name.clone()), command })
    };
    file.programs.iter().flatten().enumerate().map(check).collect()
}

/// Gives the daemon each program that the file names. One that leaves the file stays until the daemon restarts,
/// since a chat may be running it.
pub(super) struct Named {
    programs: Programs,
    make: MakeProgram,
    known: Mutex<Vec<NamedProgram>>,
}

impl Named {
    pub fn new(programs: Programs, make: MakeProgram) -> Self {
        Self { programs, make, known: Mutex::default() }
    }

    pub fn follow(&self, named: &[NamedProgram]) {
        let mut known = self.known.lock();
        for program in named.iter().filter(|program| !known.contains(program)) {
            self.programs.add((self.make)(program.clone()));
        }
        *known = named.to_vec();
    }
}
