//! What an agent's fields may hold, whether they come from the file or from a call.

use bullpen_agent::Program;
use bullpen_dbus::{ALLOW_ALL, Error, Mode, ROLES, ROOMS, folded, is_unprintable};

const MAX_NAME_CHARS: usize = 64;
const MAX_MODEL_BYTES: usize = 256;

pub fn name(text: &str) -> Result<String, String> {
    let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match name.chars().count() {
        0 => Err("an agent needs a name".to_owned()),
        _ if name.contains(is_unprintable) => Err("a name cannot have control characters".to_owned()),
        1..=MAX_NAME_CHARS => Ok(name),
        _ => Err(format!("a name may have {MAX_NAME_CHARS} characters at most")),
    }
}

/// `Ada Byron` gives `ada-byron`.
pub fn id_for(name: &str) -> String {
    let lowered = name.to_lowercase();
    let words: Vec<&str> =
        lowered.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "agent".to_owned() } else { words.join("-") }
}

pub fn role(text: Option<&str>) -> Result<&'static str, String> {
    text.map_or(Ok("dev"), |text| one_of(text, "role", &ROLES))
}

pub fn room(text: &str) -> Result<&'static str, String> {
    one_of(text, "room", &ROOMS)
}

/// Takes the id or the name of one of a program's `modes`, and gives the id.
pub fn permission_mode<'a>(modes: &'a [Mode], text: &str) -> Result<&'a str, String> {
    if let Some(mode) = Mode::named(modes, text) {
        return Ok(&mode.id);
    }
    let names = Vec::from_iter(modes.iter().filter(|mode| mode.id != ALLOW_ALL).map(Mode::typed_name));
    Err(format!("\"{text}\" is not a permission mode: write one of {}", names.join(", ")))
}

/// A line in a file is too little for Allow all.
pub fn declared_mode<'a>(modes: &'a [Mode], text: &str) -> Result<&'a str, String> {
    match permission_mode(modes, text)? {
        ALLOW_ALL => {
            Err("Allow all cannot be chosen here: run `bullpen agent mode AGENT allow-all`".to_owned())
        }
        mode => Ok(mode),
    }
}

/// Any name may be a model of some provider's.
pub fn model(text: &str) -> Result<String, String> {
    match text.trim() {
        "" => Ok("default".to_owned()),
        name if name.len() <= MAX_MODEL_BYTES && name.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Ok(name.to_owned())
        }
        name => Err(format!(
            "\"{}\" is not the name of a model: see `bullpen models`",
            bullpen_core::one_line(name)
        )),
    }
}

/// Case, spaces and dashes do not count, so `Studio B` is `studio-b`.
fn one_of(text: &str, kind: &str, allowed: &[&'static str]) -> Result<&'static str, String> {
    let found = allowed.iter().find(|one| folded(one) == folded(text)).copied();
    found.ok_or_else(|| format!("\"{text}\" is not a {kind}: write one of {}", allowed.join(", ")))
}

/// Allow all needs more than a name.
pub fn checked_mode(program: &Program, name: &str, confirmed: bool) -> Result<String, Error> {
    let mode = permission_mode(&program.modes, name).map_err(Error::InvalidArgument)?;
    program.driver.check_mode(mode)?;
    if mode == ALLOW_ALL && !confirmed {
        let effect = "Allow all lets this agent run any command without asking";
        return Err(Error::InvalidArgument(format!(
            "{effect}; confirm it with --yes, or the option \"confirmed\""
        )));
    }
    Ok(mode.to_owned())
}
