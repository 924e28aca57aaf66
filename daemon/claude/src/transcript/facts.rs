//! What a line says about the present state of a session, or of one of its runs.

use super::teammates;
use std::collections::{BTreeMap, VecDeque};

use bullpen_agent::models::LARGE_CONTEXT;
use bullpen_core::{Call, Fact, Goal, GoalState, Outcome, Retry, RunFact, RunId, Time, WaitKind};
use bullpen_dbus::CallStatus;

use super::line::{Ending, Item, Line};
use crate::tool;
use bullpen_agent::purpose;

/// More commands than one reply starts.
const REMEMBERED_COMMANDS: usize = 64;

/// What the lines so far leave for the next one.
#[derive(Debug, Default)]
pub(super) struct Context {
    /// Not every line has its own.
    cwd: String,
    /// The id that we gave to the `!` command that runs.
    shell: Option<String>,
    /// The calls whose results are still to come, each with the time of its line.
    pub open: BTreeMap<String, Option<Time>>,
    /// The latest commands, by the id of the call. A result may be read after its call has counted as over.
    commands: VecDeque<(String, String)>,
    /// The digest of the request that has had no reply, and how often it was made.
    request: Option<(String, u32)>,
    has_large_context: bool,
    /// The turns that the goal has judged.
    pub goal_turns: u32,
}

impl Context {
    pub fn of_session(&mut self, line: Line<'_>) -> Vec<Fact> {
        if line.is_sidechain() {
            return Vec::new();
        }
        self.note(&line);
        let (time, mut facts) = (line.time(), Vec::from_iter(line.branch().map(Fact::Branch)));
        facts.extend(line.fields.get("permissionMode").map(Fact::Mode));
        let name = line.fields.get("agentName").filter(|_| line.fields.has("teamName"));
        let is_teammate = name.is_some();
        facts.extend(name.map(|name| Fact::Teammate { name, lead: None }));
        for item in line.items {
            facts.extend(item.title().map(|(source, title)| Fact::Titled(source, title.to_owned())));
            if matches!(item, Item::Prompt(_) | Item::Reply { .. } | Item::Error(_) | Item::Interrupted) {
                self.request = None;
            }
            match item {
                Item::Prompt(text) => facts.extend([Fact::Prompted, Fact::PromptText(text)]),
                Item::FromTeam(messages) => {
                    facts.extend([Fact::Prompted, Fact::PromptText(teammates::summary(&messages))]);
                    facts.extend((!is_teammate).then_some(Fact::Leads));
                }
                Item::TypedSkill { name, typed } => {
                    facts.extend([Fact::Prompted, Fact::PromptText(typed), Fact::Skill(name)])
                }
                Item::Woken { summary, .. } => facts.extend([Fact::Prompted, Fact::PromptText(summary)]),
                Item::Shell(command) => {
                    let id = self.shell.insert(line.fields.string("uuid")).clone();
                    facts.push(Fact::CallOpened {
                        id,
                        call: Call::new("Bash", &command, WaitKind::Permission)
                            .for_purpose(purpose::of_command(&command), true),
                        running: true,
                    });
                }
                Item::ShellOutput(_) => {
                    facts.extend(self.shell.take().map(|id| Fact::CallClosed { id, failed: false }))
                }
                Item::Interrupted => {
                    facts.extend([Fact::TurnEnded { background_agents: 0 }, Fact::Interrupted])
                }
                Item::Reply { model, context, is_large, ending } => {
                    facts.extend(
                        [Fact::Replying, Fact::Concluded].into_iter().filter(|_| ending == Ending::Yes),
                    );
                    if let Some(is_large) = is_large.filter(|is_large| *is_large != self.has_large_context) {
                        self.has_large_context = is_large;
                        facts.push(Fact::ContextSize(if is_large { LARGE_CONTEXT } else { 0 }));
                    }
                    facts.extend(model.map(|model| Fact::Model(model.into_owned())));
                    facts.extend((context > 0).then_some(Fact::Context(context)));
                    facts.extend(line.fields.text("attributionSkill").map(|skill| Fact::Skill(skill.into())));
                }
                Item::Error(message) => facts.push(Fact::TurnFailed { message }),
                Item::Call { id, name, input, started } => {
                    let call = tool::call(&name, &input, &self.cwd);
                    if input.has("command") {
                        self.commands.truncate(REMEMBERED_COMMANDS);
                        self.commands.push_front((id.clone(), call.target().to_owned()));
                    }
                    facts.push(Fact::CallOpened { id, call, running: started });
                    facts.extend(tool::skill(&name, &input).map(Fact::Skill));
                }
                Item::Result(result) => {
                    facts.extend(
                        result.completed_run().map(|run| Fact::Run(run, RunFact::Ended(Outcome::Completed))),
                    );
                    let command = self.commands.iter().find(|(call, _)| *call == result.id);
                    let command = command.map_or("", |(_, command)| command);
                    facts.extend(tool::left_running(command, &result.details));
                    facts.push(Fact::CallClosed { id: result.id, failed: result.status != CallStatus::Ok });
                }
                Item::Declined(id) => facts.push(Fact::CallClosed { id, failed: true }),
                Item::TurnEnded { background_agents } => facts.push(Fact::TurnEnded { background_agents }),
                Item::Compacted { context } => facts.extend(context.map(Fact::Context)),
                Item::RunEnded(run, outcome) => facts.push(Fact::Run(run, RunFact::Ended(outcome))),
                Item::GoalChosen { condition, state } => {
                    if state == GoalState::Active {
                        self.goal_turns = 0;
                    }
                    facts.push(Fact::Goal(Goal { condition, state, turns: self.goal_turns }));
                }
                Item::GoalJudged { condition, state, turns } => {
                    self.goal_turns = turns.unwrap_or(self.goal_turns + 1);
                    facts.push(Fact::Goal(Goal { condition, state, turns: self.goal_turns }));
                }
                Item::Retrying(retry) => facts.push(Fact::Retrying(retry)),
                Item::Compacting => facts.push(Fact::Compacting),
                // A call that this very request led to may be in the file before it.
                Item::Requested { digest } => {
                    let earlier = self.open.iter().filter(|(_, began)| began.is_some() && **began < time);
                    facts.extend(earlier.map(|(id, _)| Fact::CallClosed { id: id.clone(), failed: false }));
                    facts.push(self.note_request(digest));
                }
                Item::Title(..) | Item::Notice(_) | Item::Text(_) | Item::Thinking(_) => {}
            }
        }
        facts
    }

    pub fn of_run(&mut self, run: &RunId, line: Line<'_>) -> Vec<Fact> {
        self.note(&line);
        let mut facts = Vec::new();
        for item in line.items {
            match item {
                Item::Prompt(_) | Item::TypedSkill { .. } | Item::Woken { .. } | Item::FromTeam(_) => {
                    facts.push(RunFact::Worked)
                }
                Item::Reply { model, ending, .. } => {
                    facts.extend(model.map(|model| RunFact::Model(model.into_owned())));
                    let last = ending == Ending::Yes;
                    facts.push(if last { RunFact::Ended(Outcome::Completed) } else { RunFact::Worked });
                }
                Item::Call { id, name, input, .. } => {
                    facts.push(RunFact::CallOpened { id, call: tool::call(&name, &input, &self.cwd) });
                }
                Item::Result(result) => facts.push(RunFact::CallClosed { id: result.id }),
                Item::Declined(id) => facts.push(RunFact::CallClosed { id }),
                Item::Error(_) => facts.push(RunFact::Ended(Outcome::Failed)),
                Item::Interrupted => facts.push(RunFact::Ended(Outcome::Killed)),
                _ => {}
            }
        }
        facts.into_iter().map(|fact| Fact::Run(run.clone(), fact)).collect()
    }

    /// No line tells of a request that has failed, but the same request is written again.
    fn note_request(&mut self, digest: Option<String>) -> Fact {
        let earlier = self.request.take().filter(|(known, _)| Some(known) == digest.as_ref());
        let attempt = earlier.map_or(1, |(_, count)| count + 1);
        self.request = digest.map(|digest| (digest, attempt));
        if attempt == 1 { Fact::Requested } else { Fact::Retrying(Retry { attempt, ..Retry::default() }) }
    }

    fn note(&mut self, line: &Line<'_>) {
        if let Some(cwd) = line.fields.text("cwd") {
            self.cwd = cwd.into_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use bullpen_agent::Skipped;
    use bullpen_core::TitleSource;

    fn facts(line: &str) -> Vec<Fact> {
        let mut skipped = Skipped::default();
        let facts = Context::default().of_session(Line::parse(line, &mut skipped));
        assert_eq!(skipped, Skipped::default());
        facts
    }

    fn said(content: serde_json::Value) -> Vec<Fact> {
        facts(&json!({"type": "user", "message": {"content": content}}).to_string())
    }

    #[test]
    fn a_command_in_the_background_is_named_however_late_its_result_is_written() {
        let call =
            json!({"type": "call-started", "toolUseId": "t", "name": "Bash", "input": {"command": "serve"}});
        let request = json!({"type": "api-request", "querySource": "sdk"});
        let result = json!({"type": "user", "message": {"content": [{"tool_use_id": "t"}]}, "toolUseResult": {"backgroundTaskId": "b"}});
        let mut context = Context::default();
        let facts = [call, request, result]
            .map(|line| context.of_session(Line::parse(&line.to_string(), &mut Skipped::default())));
        let started = Fact::ShellStarted { id: RunId::new("b").unwrap(), command: "serve".into() };
        assert_eq!(facts[2][0], started);
    }

    #[test]
    fn half_an_emoji_costs_no_line() {
        let result = r#"{"type":"user","message":{"content":[{"tool_use_id":"t","content":"cut \ud83d"}]}}"#;
        assert_eq!(facts(result), [Fact::CallClosed { id: "t".into(), failed: false }]);
        let title = facts(r#"{"type":"ai-title","aiTitle":"cut \ud83d"}"#);
        assert!(matches!(&title[..], [Fact::Titled(_, text)] if text.starts_with("cut \u{fffd}")));
    }

    #[test]
    fn only_the_users_own_words_are_a_prompt_and_a_title() {
        let notice = "<ide_opened_file>a.ts</ide_opened_file>";
        for content in [
            json!("go"),
            json!("<pasted_content id=\"bf05\">\ngo\n</pasted_content id=\"bf05\">"),
            json!([{"text": "go"}]),
            json!([{"text": notice}, {"text": "go"}]),
            json!(format!("{notice}\ngo")),
        ] {
            let title = Fact::Titled(TitleSource::LastPrompt, "go".into());
            assert_eq!(said(content), [title, Fact::Prompted, Fact::PromptText("go".into())]);
        }
        for flag in ["isMeta", "isSidechain", "isCompactSummary"] {
            assert_eq!(
                facts(&json!({"type": "user", flag: true, "message": {"content": "go"}}).to_string()),
                []
            );
        }
        for text in
            [notice, "<command-name>/model</command-name>", "<local-command-stdout>ok</local-command-stdout>"]
        {
            assert_eq!(said(json!(text)), [], "{text}");
        }
        assert_eq!(
            said(json!("<task-notification><task-id>a</task-id></task-notification>")),
            [Fact::Prompted, Fact::PromptText(String::new())]
        );
        assert_eq!(
            said(json!("<command-message>hi</command-message>\n<command-name>/hi</command-name>")),
            [
                Fact::Titled(TitleSource::LastPrompt, "/hi".into()),
                Fact::Prompted,
                Fact::PromptText("/hi".into()),
                Fact::Skill("hi".into())
            ]
        );
    }

    #[test]
    fn what_is_not_understood_is_counted() {
        let mut skipped = Skipped::default();
        for line in
            [r#"{"type":"later"}"#, "{}", "not json", "[1]", "", "\r", r#"{"type":"system","later":1}"#]
        {
            assert!(Line::parse(line, &mut skipped).items.is_empty());
        }
        let unknown_names = ["later".to_owned()].into();
        assert_eq!(skipped, Skipped { unknown_fields: 1, unknown_lines: 2, broken_lines: 2, unknown_names });
    }
}
