//! The messages of an agent team, and the transcripts of its members.

use std::path::Path;

use bstr::ByteSlice;
use bullpen_core::{SessionId, Time};

use super::layout;
use bullpen_agent::json::Object;
use bullpen_agent::transcript::lines::Lines;

const TAG: &str = "<teammate-message";
const END_TAG: &str = "</teammate-message>";
const FRAME: &str = "Another Claude session sent a message:";
const LEAD: &str = "team-lead";
/// A teammate's first message names its team.
const HEAD_BYTES: u64 = 64 << 10;

#[derive(Debug, Clone)]
pub(super) struct TeamMessage {
    sender: String,
    pub text: String,
}

impl TeamMessage {
    pub fn is_from_lead(&self) -> bool {
        self.sender == LEAD
    }

    fn read(element: &str) -> Option<Self> {
        let (attributes, body) = element.split_once(">\n").or_else(|| element.split_once('>'))?;
        let sender = attributes.split_once("teammate_id=\"")?.1.split_once('"')?.0.to_owned();
        let body = body.split_once(END_TAG)?.0.trim();
        // Claude Code's own notices are JSON.
        let text = match Object::parse(body).filter(|notice| notice.has("type")) {
            Some(notice) => {
                let said = ["result", "message", "reason"].iter().find_map(|key| notice.text(key));
                said.map_or_else(|| notice.string("type").replace('_', " "), String::from)
            }
            None => body.to_owned(),
        };
        Some(Self { sender, text })
    }
}

/// It is empty for a text that is not from the team.
pub(super) fn messages(text: &str) -> Vec<TeamMessage> {
    let text = text.strip_prefix(FRAME).unwrap_or(text).trim_start();
    text.strip_prefix(TAG)
        .into_iter()
        .flat_map(|rest| rest.split(TAG))
        .filter_map(TeamMessage::read)
        .collect()
}

/// `From alice: The tests pass.`, for each.
pub(super) fn summary(messages: &[TeamMessage]) -> String {
    Vec::from_iter(messages.iter().map(|one| format!("From {}: {}", one.sender, one.text))).join("\n\n")
}

/// The session of this member of a team, among the transcripts that have been written `since`.
pub(crate) fn find_teammate(projects: &Path, team: &str, name: &str, since: Time) -> Option<SessionId> {
    let is_recent = |path: &Path| {
        path.metadata().and_then(|file| file.modified()).is_ok_and(|time| Time::from(time) >= since)
    };
    let folders = layout::project_folders(projects).into_iter().filter(|folder| is_recent(folder));
    let mut paths = folders
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.find_map(|path| {
        let session = layout::at(projects, &path)?.session.filter(|_| is_recent(&path))?;
        let mut is_theirs = false;
        let look = |_, bytes: &[u8]| {
            let text = bytes.to_str_lossy();
            is_theirs |= Object::parse(&text)
                .is_some_and(|line| line.is("teamName", team) && line.is("agentName", name));
        };
        Lines::open(&path).ok()?.forwards(0, HEAD_BYTES, look).ok()?;
        is_theirs.then_some(session)
    })
}
