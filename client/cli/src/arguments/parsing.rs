//! Reading the arguments, so that no word of a message is taken for an option.

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::Arguments;

/// The arguments whose values are joined into one text.
const TEXTS: [&str; 4] = ["words", "title", "intent", "input"];

pub fn parse() -> Result<Arguments, clap::Error> {
    let words = Vec::from_iter(std::env::args_os());
    let read = |words: &[OsString]| Arguments::command().try_get_matches_from(words);
    let matches = read(&words).or_else(|error| match with_dashed_text_last(words) {
        Some(words) if error.kind() == ErrorKind::UnknownArgument => read(&words),
        _ => Err(error),
    })?;
    if has_option_in_text(&matches) {
        let message =
            "an option stands in the middle of the text; put the text in quotes, or the option after it";
        return Err(clap::Error::raw(ErrorKind::ArgumentConflict, message));
    }
    Arguments::from_arg_matches(&matches)
}

/// No option has a space in its name, so `"- fix the bug"` is text, which clap takes only after `--`.
fn with_dashed_text_last(mut words: Vec<OsString>) -> Option<Vec<OsString>> {
    let name = |word: &OsString| Some(word.to_str()?.strip_prefix('-')?.split('=').next()?.to_owned());
    let place =
        words.iter().position(|word| name(word).is_some_and(|name| name.contains(char::is_whitespace)))?;
    let text = words.remove(place);
    let is_all_of_it = words.get(place).is_none_or(|next| name(next).is_some());
    is_all_of_it.then(|| [words, vec!["--".into(), text]].concat())
}

fn has_option_in_text(matches: &ArgMatches) -> bool {
    let is_split = |text: &str| {
        let places = Vec::from_iter(matches.indices_of(text).into_iter().flatten());
        places.windows(2).any(|pair| pair[1] != pair[0] + 1)
    };
    matches.ids().map(clap::Id::as_str).filter(|id| TEXTS.contains(id)).any(is_split)
        || matches.subcommand().is_some_and(|(_, inner)| has_option_in_text(inner))
}

/// Prints help and the version, and turns a mistake into one line like any other failure.
pub fn explain(error: &clap::Error) -> Result<()> {
    let text = error.to_string();
    if !error.use_stderr() {
        return Ok(error.print()?);
    }
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        eprintln!("{text}");
        bail!("give one of these commands");
    }
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let reason: Vec<&str> =
        lines.take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more")).collect();
    bail!("{}; see --help", reason.join(" ").trim_start_matches("error: ").replace(" tip:", ";"))
}
