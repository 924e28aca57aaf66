//! Follows the end of one transcript.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bullpen_core::{Fact, Outcome, RunFact, Time, TitleSource};
use bullpen_dbus::CallStatus;

use super::turns::Remarks;
use super::{Format, Head, Item, Reader};
use crate::Skipped;
use crate::driver::TurnEnd;
use crate::transcript::{Bookmark, Follower, Transcript};

/// This much is read of each end of a transcript that was there before. The state is at its end, and the title at
/// its start.
const END_BYTES: u64 = 512 << 10;

pub struct Tail {
    format: Arc<dyn Format>,
    transcript: Transcript,
    bookmark: Option<Bookmark>,
    remarks: Remarks,
    latest: Time,
    title: Option<String>,
}

impl Tail {
    pub fn new(format: Arc<dyn Format>, transcript: Transcript) -> Self {
        Self { format, transcript, bookmark: None, remarks: Remarks::default(), latest: Time(0), title: None }
    }
}

impl Follower for Tail {
    fn path(&self) -> &Path {
        &self.transcript.path
    }

    fn read(
        &mut self,
        now: Time,
        skipped: &mut Skipped,
        report: &mut dyn FnMut(Time, Fact),
    ) -> io::Result<()> {
        let (reader, mut lines) = Reader::open(&self.format, &self.transcript.path)?;
        let Transcript { session, run, .. } = &self.transcript;
        let from = match self.bookmark.filter(|bookmark| lines.continues(*bookmark)) {
            Some(bookmark) => bookmark.offset,
            None => lines.start_of_line(lines.length.saturating_sub(END_BYTES))?,
        };
        match run {
            _ if self.bookmark.is_some() => {}
            Some(run) => {
                report(now, Fact::Run(run.clone(), RunFact::Assigned(reader.head.assignment.clone())))
            }
            None => drop(lines.forwards(0, from.min(END_BYTES), |_, bytes| {
                for (source, title) in
                    reader.read(bytes, &mut Skipped::default()).items.iter().filter_map(Item::title)
                {
                    report(Time::default(), Fact::Titled(source, title.to_owned()));
                }
            })?),
        }
        self.bookmark = Some(lines.forwards(from, u64::MAX, |_, bytes| {
            let line = reader.read(bytes, skipped);
            self.latest = self.latest.max(line.time.unwrap_or_default()).min(now);
            for item in line.items {
                let facts = match run {
                    Some(run) => {
                        Vec::from_iter(of_run(item, &reader.head).map(|fact| Fact::Run(run.clone(), fact)))
                    }
                    None => {
                        let remark = self.remarks.of(&item).map(|remark| Fact::Remark(line.time, remark));
                        let title =
                            item.title().map(|(source, title)| Fact::Titled(source, title.to_owned()));
                        remark.into_iter().chain(title).chain(of_session(item, &reader.head)).collect()
                    }
                };
                facts.into_iter().for_each(|fact| report(self.latest, fact));
            }
        })?);
        let title = session.as_ref().filter(|_| run.is_none()).and_then(|session| self.format.title(session));
        if let Some(title) = title.filter(|title| self.title.as_ref() != Some(title)) {
            report(now, Fact::Titled(TitleSource::Generated, self.title.insert(title).clone()));
        }
        skipped.broken_lines += lines.skipped;
        Ok(())
    }
}

fn of_session(item: Item, Head { cwd, .. }: &Head) -> Vec<Fact> {
    let ended = Fact::TurnEnded { background_agents: 0 };
    match item {
        Item::Head(head) if !head.branch.is_empty() => vec![Fact::Branch(head.branch)],
        Item::Began | Item::Resumed => vec![Fact::Prompted],
        Item::Prompt { text, .. } => vec![Fact::Prompted, Fact::PromptText(text)],
        Item::Ended(TurnEnd::Replied(_)) => vec![ended],
        Item::Ended(TurnEnd::Interrupted) => vec![Fact::Interrupted, ended],
        Item::Ended(TurnEnd::Failed(message)) => vec![Fact::TurnFailed { message }],
        Item::Call { id, used, .. } => vec![Fact::CallOpened { id, call: used.call(cwd), running: false }],
        Item::Result { id, status, .. } => {
            vec![Fact::CallClosed { id, failed: status == CallStatus::Failed }]
        }
        Item::Fact(fact) => vec![fact],
        Item::Head(_) | Item::Text { .. } | Item::Thinking { .. } | Item::Notice(_) | Item::Title(..) => {
            Vec::new()
        }
    }
}

fn of_run(item: Item, Head { cwd, .. }: &Head) -> Option<RunFact> {
    Some(match item {
        Item::Began => RunFact::Worked,
        Item::Ended(end) => RunFact::Ended(outcome(&end)),
        Item::Call { id, used, .. } => RunFact::CallOpened { id, call: used.call(cwd) },
        Item::Result { id, .. } => RunFact::CallClosed { id },
        Item::Fact(Fact::Model(model)) => RunFact::Model(model),
        _ => return None,
    })
}

pub fn outcome(end: &TurnEnd) -> Outcome {
    match end {
        TurnEnd::Replied(_) => Outcome::Completed,
        TurnEnd::Interrupted => Outcome::Killed,
        TurnEnd::Failed(_) => Outcome::Failed,
    }
}
