//! What a session says that it works towards. It changes only by a [`Shift`]: nothing is guessed.

use serde::{Deserialize, Serialize};

use crate::one_line;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Objective {
    pub focus: Option<Focus>,
    pub work: Option<Work>,
}

/// One task of an OpenSpec change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Focus {
    pub change: String,
    pub task: String,
    /// As it was when it was focused, for when the task is no longer in its file.
    pub label: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub intent: String,
    pub awaits_validation: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shift {
    SetWork(String),
    Validate,
    ClearWork,
    SetFocus(Focus),
    ReplaceFocus(Focus),
    ClearFocus,
    /// Clears the focus only if it is still this one.
    Release(Focus),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    EmptyIntent,
    NoWork,
    FocusedOn(Focus),
}

impl Focus {
    /// What the id of a task with no number starts with. Its place in the list follows.
    pub const BY_PLACE: char = 'n';

    /// A place says nothing once the list has changed, so a task with no number is known by its words.
    pub fn is_on(&self, id: &str, label: &str) -> bool {
        if self.task.starts_with(Self::BY_PLACE) && !label.is_empty() {
            self.label == label
        } else {
            self.task == id
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.change == other.change && self.is_on(&other.task, &other.label)
    }
}

impl Objective {
    /// What stands in for a session's id, for an agent that has no conversation yet.
    pub fn key_of_agent(agent: &str) -> String {
        format!("agent:{agent}")
    }

    pub fn after(&self, shift: Shift) -> Result<Self, Refusal> {
        let Self { focus, work } = self.clone();
        Ok(match shift {
            Shift::SetWork(intent) => match one_line(&intent) {
                intent if intent.is_empty() => return Err(Refusal::EmptyIntent),
                intent => Self { focus, work: Some(Work { intent, awaits_validation: false }) },
            },
            Shift::Validate => {
                Self { focus, work: Some(Work { awaits_validation: true, ..work.ok_or(Refusal::NoWork)? }) }
            }
            Shift::ClearWork => Self { focus, work: None },
            Shift::SetFocus(new) if let Some(held) = self.focus.clone().filter(|held| !held.is(&new)) => {
                return Err(Refusal::FocusedOn(held));
            }
            Shift::SetFocus(new) | Shift::ReplaceFocus(new) => Self { focus: Some(new), work: None },
            Shift::ClearFocus => Self { focus: None, work },
            Shift::Release(old) => Self { focus: focus.filter(|held| !held.is(&old)), work },
        })
    }
}
