//! What the index keeps of a transcript: a summary, the words said, and the tool calls.

use std::io;
use std::path::Path;

use bstr::ByteSlice;
use bullpen_core::{Assignment, Outcome, RunId, Time, TitleSource, one_line};

use super::line::{CallStatus, Ending, Item, Line, Role, ToolResult};
use super::lines::{Bookmark, Lines};
use super::page::clip;
use super::{Transcript, assignment};
use crate::{Skipped, tool};

const MAX_REPORT_BYTES: usize = 16 << 10;

/// A session's own conversation, or one run's. An older session's file holds its runs too.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Thread {
    /// Empty for the session's own.
    pub run: String,
    /// Where its first line is.
    pub start: u64,
    /// The session that its first line names, for a file whose path does not.
    pub named_session: String,
    /// The first, however often it changes.
    pub cwd: String,
    pub title: String,
    title_rank: u8,
    pub branch: String,
    pub model: String,
    pub context: u64,
    /// In milliseconds, of the first and the last message. Both are 0 while it has none.
    pub started: u64,
    pub updated: u64,
    pub has_messages: bool,
    pub specialist: String,
    pub description: String,
    pub call: String,
    pub parent: String,
    pub brief: String,
    pub answer: String,
    /// Empty unless its last line ends it.
    pub outcome: String,
}

#[derive(Debug)]
pub struct Said {
    pub run: String,
    pub offset: u64,
    pub role: Role,
    pub time: Time,
    pub text: String,
}

#[derive(Debug)]
pub struct CallStart {
    pub id: String,
    pub run: String,
    pub time: Time,
    pub tool: String,
    pub summary: String,
    /// The absolute path of the file that it edits.
    pub edits: Option<String>,
    /// Whom it calls, and with what words.
    pub assignment: Option<Assignment>,
    pub brief: Option<String>,
}

#[derive(Debug)]
pub struct CallEnd {
    pub id: String,
    pub time: Time,
    pub status: CallStatus,
    pub started_run: Option<RunId>,
    /// It waited for that run, which is therefore over.
    pub awaited_run: bool,
    pub added: u32,
    pub removed: u32,
}

/// One stretch of a file. Only the threads cover all that has been read of it.
#[derive(Debug, Default)]
pub struct Digest {
    /// The file was cut or replaced, so what was known of it is void.
    pub starts_over: bool,
    pub bookmark: Bookmark,
    pub threads: Vec<Thread>,
    pub said: Vec<Said>,
    pub calls: Vec<CallStart>,
    pub ends: Vec<CallEnd>,
    /// The skills and commands that were typed or called. Each has a key that is the same wherever that use is
    /// written, since a call has two lines, and a fork copies them.
    pub skills: Vec<(String, String)>,
    pub skipped: Skipped,
}

impl Digest {
    /// Reads about `budget` bytes at most, and carries on with the `threads` of the last reading.
    pub fn read(
        transcript: &Transcript,
        from: Bookmark,
        threads: Vec<Thread>,
        budget: u64,
    ) -> io::Result<Self> {
        let mut lines = Lines::open(&transcript.path)?;
        let (from, mut digest) = match lines.continues(from) {
            true => (from.offset, Self { threads, ..Self::default() }),
            false => (0, Self { starts_over: true, ..Self::default() }),
        };
        digest.bookmark = lines.forwards(from, budget, |offset, bytes| {
            let text = bytes.to_str_lossy();
            let line = Line::parse(&text, &mut digest.skipped);
            digest.add(transcript.run.as_ref(), offset, &line);
        })?;
        digest.skipped.broken_lines += lines.skipped;
        if let (Some(_), [thread]) = (&transcript.run, &mut digest.threads[..])
            && let Some(told) = assignment(&transcript.path)
        {
            thread.parent = told.parent.map(|parent| parent.to_string()).unwrap_or_default();
            [thread.specialist, thread.description, thread.call] =
                [told.specialist, told.description, told.call].map(|text| one_line(&text));
        }
        Ok(digest)
    }

    fn add(&mut self, file_run: Option<&RunId>, offset: u64, line: &Line<'_>) {
        if line.items.is_empty() && !line.fields.has("cwd") {
            return;
        }
        let index = self.thread_of(file_run, offset, line);
        let thread = &mut self.threads[index];
        let cwd = line.fields.text("cwd").unwrap_or(thread.cwd.clone().into());
        if thread.cwd.is_empty() {
            thread.cwd = cwd.clone().into_owned();
        }
        if thread.named_session.is_empty() {
            thread.named_session = line.fields.string("sessionId");
        }
        if let Some(branch) = line.branch() {
            thread.branch = one_line(&branch);
        }
        let time = line.time().unwrap_or(Time(thread.updated));
        for item in &line.items {
            thread.note(item, time);
            let run = thread.run.clone();
            let skill = match item {
                Item::TypedSkill { name, .. } => Some((name.clone(), time.0.to_string())),
                Item::Call { id, name, input, .. } => {
                    tool::skill(name, input).map(|skill| (skill, id.clone()))
                }
                _ => None,
            };
            self.skills.extend(skill);
            match item {
                Item::Prompt(text) | Item::TypedSkill { typed: text, .. } => {
                    self.said.push(Said { run, offset, role: Role::User, time, text: text.clone() });
                }
                Item::Text(text) => {
                    self.said.push(Said { run, offset, role: Role::Assistant, time, text: text.to_string() })
                }
                Item::Call { id, name, input, .. } => {
                    let (call, assignment) = (tool::call(name, input, &cwd), tool::assignment(name, input));
                    let brief = assignment.as_ref().map(|_| report(input.string("prompt").trim()));
                    let edits = tool::edited_file(name, input)
                        .map(|file| Path::new(&*cwd).join(file).display().to_string());
                    let (tool, summary) = (call.tool().to_owned(), call.summary());
                    self.calls.push(CallStart {
                        id: id.clone(),
                        run,
                        time,
                        tool,
                        summary,
                        edits,
                        assignment,
                        brief,
                    });
                }
                Item::Result(result) => {
                    let (added, removed) = changed_lines(result);
                    let (started_run, awaited_run) =
                        (result.run(), !result.details.is("status", "async_launched"));
                    self.ends.push(CallEnd {
                        id: result.id.clone(),
                        time,
                        status: result.status,
                        started_run,
                        awaited_run,
                        added,
                        removed,
                    });
                }
                _ => {}
            }
        }
    }

    /// The oldest layout names no run. There, a subagent's line with no parent begins one.
    fn thread_of(&mut self, file_run: Option<&RunId>, offset: u64, line: &Line<'_>) -> usize {
        let run = match (file_run, line.is_sidechain()) {
            (Some(run), _) => run.to_string(),
            (None, false) => String::new(),
            (None, true) => {
                let latest = self.threads.iter().rfind(|thread| !thread.run.is_empty());
                let continued = latest.filter(|_| line.fields.text("parentUuid").is_some());
                let id = |key| line.fields.text(key).and_then(|id| RunId::new(&id)).map(|id| id.to_string());
                let known = id("agentId").or(continued.map(|thread| thread.run.clone()));
                known.or(id("uuid")).unwrap_or(format!("at-{offset}"))
            }
        };
        self.threads.iter().rposition(|thread| thread.run == run).unwrap_or_else(|| {
            self.threads.push(Thread { run, start: offset, ..Thread::default() });
            self.threads.len() - 1
        })
    }
}

impl Thread {
    fn note(&mut self, item: &Item<'_>, time: Time) {
        let is_run = !self.run.is_empty();
        let mut outcome = None;
        match item {
            Item::Title(source, title) => return self.retitle(*source, title),
            Item::Compacted { context } => return self.context = context.unwrap_or(self.context),
            Item::Prompt(text) if is_run && !self.has_messages => self.brief = report(text),
            Item::Prompt(text) => self.retitle(TitleSource::LastPrompt, text),
            Item::Reply { model, context, ending } => {
                self.model = model.as_deref().map_or(self.model.clone(), one_line);
                self.context = if *context > 0 { *context } else { self.context };
                outcome = (*ending != Ending::No).then_some(Outcome::Completed);
            }
            Item::Text(text) if is_run => return self.answer = report(text),
            Item::Error(text) if is_run => (self.answer, outcome) = (report(text), Some(Outcome::Failed)),
            Item::Interrupted => outcome = Some(Outcome::Killed),
            Item::TypedSkill { .. }
            | Item::Woken { .. }
            | Item::Shell(_)
            | Item::Error(_)
            | Item::Result(_) => {}
            _ => return,
        }
        self.outcome = outcome.map_or("", Outcome::as_str).to_owned();
        self.started = if self.started == 0 { time.0 } else { self.started };
        (self.updated, self.has_messages) = (time.0, true);
    }

    fn retitle(&mut self, source: TitleSource, title: &str) {
        let title = one_line(title);
        if !title.is_empty() && source as u8 >= self.title_rank {
            (self.title, self.title_rank) = (title, source as u8);
        }
    }
}

fn report(text: &str) -> String {
    clip(text, MAX_REPORT_BYTES).to_owned()
}

/// The lines that an edit added and removed.
fn changed_lines(result: &ToolResult<'_>) -> (u32, u32) {
    if result.details.is("type", "create") {
        return (result.details.string("content").lines().count() as u32, 0);
    }
    let hunks = result.details.objects("structuredPatch");
    let lines: Vec<String> = hunks.iter().flat_map(|hunk| hunk.strings("lines")).collect();
    let count = |sign| lines.iter().filter(|line| line.starts_with(sign)).count() as u32;
    (count('+'), count('-'))
}
