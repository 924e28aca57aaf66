//! What a program says of itself through OSC 7501, the Program Status Protocol.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Idle,
    Working,
    Blocked,
    Done,
    Error,
}

impl Activity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Working => "working",
            Self::Blocked => "blocked",
            Self::Done => "done",
            Self::Error => "error",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Status {
    pub activity: Activity,
    /// What blocks it: `permission` or `question`.
    pub kind: String,
    pub message: String,
    /// As it came, for a replay.
    pub(crate) report: String,
}

impl Status {
    /// `None` for a report that is not about the program as a whole, and `Some(None)` for `clear`.
    pub(crate) fn parse(report: &str) -> Option<Option<Self>> {
        let field = |key| report.split(':').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let state = field("state").filter(|_| field("id").is_none())?;
        if state == "clear" {
            return Some(None);
        }
        let all = [Activity::Idle, Activity::Working, Activity::Blocked, Activity::Done, Activity::Error];
        let message =
            field("msg").and_then(|text| BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok());
        Some(Some(Self {
            activity: all.into_iter().find(|activity| activity.as_str() == state)?,
            kind: field("kind").unwrap_or_default().to_owned(),
            message: String::from_utf8_lossy(&message.unwrap_or_default()).replace(char::is_control, " "),
            report: report.to_owned(),
        }))
    }
}
