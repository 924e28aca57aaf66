//! What a session works towards, in the words of every place that shows it. Its focus comes first, then
//! its goal, and then its line of work.

use serde_json::{Value, json};

use crate::counted;
use crate::record::object;
use crate::{FocusState, GoalState, Session};

pub const WORK_TOOL: &str = "work_focus";
pub const FOCUS_TOOL: &str = "openspec_focus";
/// In place of the words of a goal of which only the state is read.
pub const UNNAMED_GOAL: &str = "Goal";

object! {
    /// It is there for as long as labels and notifications are to keep to the fixed vocabulary.
    Privacy = "org.bullpen.Office1.Privacy" {
        on: bool = "On",
    }
}

impl Session {
    pub fn has_focus(&self) -> bool {
        !self.focus_task.is_empty()
    }

    /// `1/2 ▶ 1.1 Create greeting`, or nothing.
    pub fn focus_line(&self) -> String {
        let Self { focus_done, focus_total, focus_task, focus_label, .. } = self;
        let mark = match self.focus_state {
            _ if !self.has_focus() => return String::new(),
            FocusState::Gone => "Gone ›".to_owned(),
            FocusState::Done => format!("{focus_done}/{focus_total} ✓"),
            _ if *focus_total == 0 => "▶".to_owned(),
            _ => format!("{focus_done}/{focus_total} ▶"),
        };
        format!("{mark} {focus_task} {focus_label}")
    }

    /// The goal, or else the line of work, and whether it awaits the user's check.
    pub fn intent(&self) -> Option<(String, bool)> {
        let both = [(self.goal_line(), self.goal_met), (self.work.clone(), self.work_awaits_validation)];
        both.into_iter().find(|(intent, _)| !intent.is_empty() && !self.has_focus())
    }

    /// `Failed › the tests pass`, `the tests pass (3 turns)`, or nothing.
    fn goal_line(&self) -> String {
        match (self.goal_state, self.goal_turns) {
            (GoalState::Failed, _) => format!("Failed › {}", self.goal),
            (GoalState::Cleared, _) => format!("Cleared › {}", self.goal),
            (GoalState::Paused, _) => format!("Paused › {}", self.goal),
            (GoalState::Blocked, _) => format!("Blocked › {}", self.goal),
            (GoalState::Limited, _) => format!("Limited › {}", self.goal),
            (GoalState::Waiting, _) => format!("Waiting › {}", self.goal),
            (GoalState::Active, turns @ 1..) => format!("{} ({})", self.goal, counted(turns.into(), "turn")),
            _ => self.goal.clone(),
        }
    }

    /// One line, or nothing.
    pub fn aim(&self) -> String {
        match self.intent() {
            Some((intent, true)) => format!("Validate › {intent}"),
            Some((intent, false)) => intent,
            None => self.focus_line(),
        }
    }

    pub fn terminal_title(&self) -> String {
        match self.intent() {
            Some(_) => self.aim(),
            None if self.has_focus() => {
                format!("{} › {} {}", self.focus_change, self.focus_task, self.focus_label)
            }
            None => self.name.clone(),
        }
    }

    /// Captions with their values, which are empty for what it does not have.
    pub fn aim_facts(&self) -> [(&'static str, String); 3] {
        let marked = |text: &str, awaits: bool| {
            format!("{text}{}", if awaits { " (awaiting validation)" } else { "" })
        };
        let focus = if self.has_focus() {
            format!("{} {}", self.focus_change, self.focus_line())
        } else {
            String::new()
        };
        [
            ("Focus", focus),
            ("Goal", marked(&self.goal_line(), self.goal_met)),
            ("Work", marked(&self.work, self.work_awaits_validation)),
        ]
    }

    /// What `bullpen work` and `bullpen focus` print, and the plugin's commands.
    pub fn aim_report(&self) -> String {
        let facts = self.aim_facts().into_iter().filter(|(_, value)| !value.is_empty());
        match Vec::from_iter(facts.map(|(caption, value)| format!("{caption}: {value}"))).join("\n") {
            nothing if nothing.is_empty() => "No focus, goal or work.".to_owned(),
            report => report,
        }
    }

    /// The same with `--json`, and the result of both MCP tools.
    pub fn aim_json(&self) -> Value {
        let focus = json!({
            "change": self.focus_change, "task": self.focus_task, "label": self.focus_label,
            "state": (self.focus_state != FocusState::Unknown).then_some(self.focus_state),
            "tasks_done": self.focus_done, "tasks_total": self.focus_total,
        });
        let goal = json!({"condition": self.goal, "met": self.goal_met, "state": self.goal_state, "turns": self.goal_turns});
        let work = json!({"intent": self.work, "awaits_validation": self.work_awaits_validation});
        json!({
            "session": self.id,
            "focus": self.has_focus().then_some(focus),
            "goal": (!self.goal.is_empty()).then_some(goal),
            "work": (!self.work.is_empty()).then_some(work),
        })
    }

    /// Its step and what runs for it, which is all that a shared screen gets.
    pub fn discreet_detail(&self) -> String {
        let counts = [(self.shells, "shell"), (self.subagents, "subagent")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        counts.fold(self.step.clone(), |text, (count, noun)| {
            format!("{text} · {}", counted(count.into(), noun))
        })
    }
}
