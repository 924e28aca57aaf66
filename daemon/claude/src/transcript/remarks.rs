//! The lines at which a session's turns begin and end.

use std::io;
use std::path::Path;

use bstr::ByteSlice;
use bullpen_agent::Skipped;
use bullpen_agent::transcript::turns_since;
use bullpen_core::{Ending, Origin, Remark, Time};

use super::line::{self, Item, Line};
use super::teammates;
use crate::limits;
use bullpen_agent::transcript::lines::Lines;

/// What the lines so far leave for the next one.
#[derive(Debug, Default)]
pub(super) struct Remarks {
    /// A text that is the reply if the turn ends with no other.
    unconfirmed: Option<String>,
    /// A turn has begun, and not ended.
    is_open: bool,
}

impl Remarks {
    pub fn of(&mut self, line: &Line<'_>) -> Option<Remark> {
        if line.is_sidechain() {
            return None;
        }
        let joins = line.fields.is("type", "attachment");
        let asked = |origin, text: &str| match joins {
            true => (origin == Origin::User).then_some(Remark::Typed),
            false => Some(Remark::Asked {
                id: line.message_id().unwrap_or_default(),
                origin,
                text: text.to_owned(),
            }),
        };
        let remark = match line.items.first() {
            Some(Item::Prompt(text) | Item::TypedSkill { typed: text, .. }) => asked(Origin::User, text),
            Some(Item::Woken { summary, run: Some(_) }) => asked(Origin::Sequel, summary),
            Some(Item::Woken { summary, run: None }) => asked(Origin::Other, summary),
            Some(Item::FromTeam(messages)) => asked(Origin::Sequel, &teammates::summary(messages)),
            Some(Item::Notice(text)) if text.starts_with('/') => return Some(Remark::Typed),
            Some(Item::Shell(_)) => return Some(Remark::Typed),
            Some(Item::Interrupted) => Some(Remark::Ended(Ending::Stopped)),
            Some(Item::Error(error)) => {
                let resets = limits::resets(&line.fields.object("apiErrorParams").object("rate_limit_info"));
                Some(Remark::Ended(Ending::Failed { error: error.clone(), resets }))
            }
            Some(Item::Reply { model: Some(_), ending, .. }) => self.of_reply(line, *ending),
            Some(Item::TurnEnded { .. }) => {
                let ending = self
                    .unconfirmed
                    .take()
                    .map(Ending::Replied)
                    .or(self.is_open.then_some(Ending::Unanswered));
                ending.map(Remark::Ended)
            }
            // A terminal goes on by itself when a limit has reset.
            None if line.fields.object("origin").is("kind", "auto-continuation") => asked(Origin::Sequel, ""),
            _ => None,
        };
        if matches!(remark, Some(Remark::Asked { .. } | Remark::Ended(_))) {
            *self = Self { unconfirmed: None, is_open: matches!(remark, Some(Remark::Asked { .. })) };
        }
        remark
    }

    fn of_reply(&mut self, line: &Line<'_>, ending: line::Ending) -> Option<Remark> {
        let texts = line
            .items
            .iter()
            .filter_map(|item| if let Item::Text(text) = item { Some(&**text) } else { None });
        let text = Vec::from_iter(texts).join("\n\n");
        if ending == line::Ending::Yes && !text.is_empty() {
            return Some(Remark::Ended(Ending::Replied(text)));
        }
        if !text.is_empty() || self.unconfirmed.is_none() {
            self.unconfirmed = Some(text);
        }
        None
    }
}

pub fn read(transcript: &Path, since: Time, most: usize) -> io::Result<Vec<(Time, Remark)>> {
    let mut lines = Lines::open(transcript)?;
    let (mut start, mut turns, mut is_older) = (0, 0, false);
    lines.backwards(u64::MAX, |offset, bytes| {
        if let Some((at, _)) =
            parse(bytes, &mut Remarks::default()).filter(|(_, remark)| remark.begins_turn())
        {
            (start, turns, is_older) = (offset, turns + 1, at <= since);
        }
        !is_older && turns < most
    })?;
    let (mut state, mut remarks) = (Remarks::default(), Vec::new());
    lines.forwards(start, u64::MAX, |_, bytes| remarks.extend(parse(bytes, &mut state)))?;
    Ok(turns_since(remarks, since))
}

/// Most of a transcript is the results of tools, which are not worth parsing here.
fn parse(bytes: &[u8], state: &mut Remarks) -> Option<(Time, Remark)> {
    if bytes.contains_str(r#""type":"tool_result""#) {
        return None;
    }
    let text = bytes.to_str_lossy();
    let line = Line::parse(&text, &mut Skipped::default());
    line.time().zip(state.of(&line))
}
