//! Follows the end of one transcript.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
use bullpen_agent::Skipped;
use bullpen_agent::transcript::{Bookmark, Follower};
use bullpen_core::{Fact, RunFact, Time, TitleSource};

use super::facts::Context;
use super::line::{Item, Line};
use super::remarks::Remarks;
use super::{Transcript, assignment};
use bullpen_agent::transcript::lines::Lines;

/// The state is in the last few lines, and titles are repeated, so the rest need not be read.
/// Each step ends at the start of a line, so that one with an image in it takes only one.
const LOOK_BACK_STEPS: usize = 4;
const STEP_BYTES: u64 = 128 << 10;
/// Lines land within some 300 ms of their timestamp. One that is written as we watch is new,
/// whatever its timestamp says.
const MAX_DELAY_MS: u64 = 1000;

#[derive(Debug)]
pub struct Tail {
    transcript: Transcript,
    bookmark: Option<Bookmark>,
    context: Context,
    remarks: Remarks,
    latest: Time,
    assigned: bool,
    /// Where the reading began, for as long as the turns of a goal before that have not been counted.
    unread: Option<u64>,
}

impl Tail {
    pub fn new(transcript: Transcript) -> Self {
        Self {
            transcript,
            bookmark: None,
            context: Context::default(),
            remarks: Remarks::default(),
            latest: Time(0),
            assigned: false,
            unread: None,
        }
    }
}

impl Follower for Tail {
    fn path(&self) -> &Path {
        &self.transcript.path
    }

    /// Reports the facts in the lines added since the last call. Their times never run backwards,
    /// so the file's order decides. A file that was cut or replaced is read anew.
    fn read(
        &mut self,
        now: Time,
        skipped: &mut Skipped,
        report: &mut dyn FnMut(Time, Fact),
    ) -> io::Result<()> {
        let run = self.transcript.run.clone();
        if let Some(run) = run.clone().filter(|_| !self.assigned)
            && let Some(assignment) = assignment(self.path())
        {
            self.assigned = true;
            report(now, Fact::Run(run, RunFact::Assigned(assignment)));
        }

        let mut lines = Lines::open(self.path())?;
        let mut were_open = BTreeMap::new();
        let from = match self.bookmark.filter(|bookmark| lines.continues(*bookmark)) {
            Some(bookmark) => {
                self.latest = self.latest.max(Time(now.0.saturating_sub(MAX_DELAY_MS)));
                bookmark.offset
            }
            None => {
                (were_open, self.latest) = (std::mem::take(&mut self.context).open, Time::default());
                if self.bookmark.is_some() && run.is_none() {
                    report(Time::default(), Fact::Rewritten);
                }
                let from = (0..LOOK_BACK_STEPS)
                    .try_fold(lines.length, |at, _| lines.start_of_line(at.saturating_sub(STEP_BYTES)))?;
                if from > 0 && run.is_none() {
                    first_task(&mut lines, from)?
                        .into_iter()
                        .for_each(|title| report(Time::default(), title));
                    self.unread = Some(from);
                }
                from
            }
        };
        self.bookmark = Some(lines.forwards(from, u64::MAX, |_, bytes| {
            let text = bytes.to_str_lossy();
            let line = Line::parse(&text, skipped);
            let time = line.time();
            self.latest =
                self.latest.max(time.filter(|_| !line.items.is_empty()).unwrap_or_default()).min(now);
            let is_verdict = |item: &Item<'_>| matches!(item, Item::GoalJudged { .. });
            if line.items.iter().any(|item| is_verdict(item) || matches!(item, Item::GoalChosen { .. }))
                && let Some(end) = self.unread.take().filter(|_| line.items.iter().any(is_verdict))
            {
                self.context.goal_turns = goal_turns(&self.transcript.path, end).unwrap_or_default();
            }
            if let Some(remark) = self.remarks.of(&line).filter(|_| run.is_none() && time.is_some()) {
                report(self.latest, Fact::Remark(time, remark));
            }
            let facts = match &run {
                Some(run) => self.context.of_run(run, line),
                None => self.context.of_session(line),
            };
            for fact in facts {
                track_calls(&mut self.context.open, time, &fact);
                report(self.latest, fact);
            }
        })?);
        // The result of a call that has gone from the file will never be read.
        for id in were_open.into_keys().filter(|id| !self.context.open.contains_key(id)) {
            report(
                now,
                match run.clone() {
                    Some(run) => Fact::Run(run, RunFact::CallClosed { id }),
                    None => Fact::CallClosed { id, failed: false },
                },
            );
        }
        skipped.broken_lines += lines.skipped;
        Ok(())
    }
}

/// The title that the start of the conversation gives.
fn first_task(lines: &mut Lines, end: u64) -> io::Result<Option<Fact>> {
    let mut task = None;
    lines.forwards(0, end.min(STEP_BYTES), |_, bytes| {
        if task.is_none() {
            let text = bytes.to_str_lossy();
            let line = Line::parse(&text, &mut Skipped::default());
            let title =
                line.items.iter().filter_map(Item::title).find(|(source, _)| *source == TitleSource::Task);
            task = title.map(|(source, title)| Fact::Titled(source, title.to_owned()));
        }
    })?;
    Ok(task)
}

/// The turns that the goal has judged before this offset.
fn goal_turns(path: &Path, end: u64) -> io::Result<u32> {
    let mut turns = 0;
    Lines::open(path)?.backwards(end, |_, bytes| {
        if !bytes.contains_str("\"goal_status\"") {
            return true;
        }
        let text = bytes.to_str_lossy();
        let items = Line::parse(&text, &mut Skipped::default()).items;
        turns += u32::from(matches!(items[..], [Item::GoalJudged { .. }]));
        !matches!(items[..], [Item::GoalChosen { .. }])
    })?;
    Ok(turns)
}

fn track_calls(open: &mut BTreeMap<String, Option<Time>>, time: Option<Time>, fact: &Fact) {
    match fact {
        Fact::CallOpened { id, .. } | Fact::Run(_, RunFact::CallOpened { id, .. }) => {
            open.insert(id.clone(), time);
        }
        Fact::CallClosed { id, .. } | Fact::Run(_, RunFact::CallClosed { id }) => drop(open.remove(id)),
        Fact::TurnEnded { .. } => open.clear(),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::io::Write;

    use super::*;
    use bullpen_agent::transcript::lines::MAX_LINE_BYTES;

    struct Fixture {
        tail: Tail,
        skipped: Skipped,
        _folder: tempfile::TempDir,
    }

    impl Fixture {
        fn new(start: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let tail =
                Tail::new(Transcript { path: folder.path().join("s.jsonl"), session: None, run: None });
            fs::write(tail.path(), start).unwrap();
            Self { tail, skipped: Skipped::default(), _folder: folder }
        }

        fn append(&mut self, text: &str) -> Vec<String> {
            File::options().append(true).open(self.tail.path()).unwrap().write_all(text.as_bytes()).unwrap();
            let mut titles = Vec::new();
            let mut collect = |_, fact| {
                if let Fact::Titled(_, title) = fact {
                    titles.push(title);
                }
            };
            self.tail.read(Time(9000), &mut self.skipped, &mut collect).unwrap();
            titles
        }
    }

    fn title(text: &str) -> String {
        format!("{{\"type\":\"ai-title\",\"aiTitle\":\"{text}\"}}\n")
    }

    #[test]
    fn a_line_counts_once_its_newline_has_landed() {
        let mut fixture = Fixture::new("");
        let line = title("a\u{2028}b");
        assert!(fixture.append(&line[..20]).is_empty());
        assert_eq!(fixture.append(&line[20..]), ["a\u{2028}b"]);
        assert!(fixture.append("").is_empty());
        assert_eq!(fixture.skipped, Skipped::default());
    }

    #[test]
    fn a_cut_or_replaced_file_is_read_anew() {
        let mut fixture = Fixture::new(&title("the first"));
        assert_eq!(fixture.append(""), ["the first"]);
        fs::write(fixture.tail.path(), title("cut")).unwrap();
        assert_eq!(fixture.append(""), ["cut"]);
        fs::write(fixture.tail.path(), title("rewritten")).unwrap();
        assert_eq!(fixture.append(""), ["rewritten"]);
        let other = fixture.tail.path().with_extension("new");
        fs::write(&other, title("replaced")).unwrap();
        fs::rename(other, fixture.tail.path()).unwrap();
        assert_eq!(fixture.append(""), ["replaced"]);
    }

    #[test]
    fn only_the_end_of_a_long_file_is_read() {
        let long = title(&"x".repeat(2 << 20));
        let lines = [title("old"), long.repeat(LOOK_BACK_STEPS - 1), title("recent"), long, title("new")];
        let mut fixture = Fixture::new(&lines.concat());
        let mut titles = fixture.append("");
        titles.retain(|title| !title.starts_with('x'));
        assert_eq!(titles, ["recent", "new"]);
        assert_eq!(fixture.skipped, Skipped::default());
    }

    #[test]
    fn a_line_over_the_limit_is_skipped_and_counted() {
        let mut fixture = Fixture::new("");
        fixture.append("");
        let longest = "x".repeat(MAX_LINE_BYTES + 1 - title("").len());
        assert_eq!(fixture.append(&title(&longest)).len(), 1);
        assert_eq!(fixture.append(&(title(&(longest + "x")) + &title("next"))), ["next"]);
        assert_eq!(fixture.skipped.broken_lines, 1);
    }

    #[test]
    fn a_request_of_the_session_itself_closes_the_calls_that_began_before_it() {
        let line = |kind: &str, second: u8, fields: &str| {
            format!("{{\"type\":\"{kind}\",\"timestamp\":\"1970-01-01T00:00:0{second}Z\",{fields}}}\n")
        };
        let lines = [
            line("call-started", 1, r#""toolUseId":"over","name":"Write""#),
            line("call-started", 3, r#""toolUseId":"running","name":"Bash""#),
            line("api-request", 2, r#""querySource":"repl_main_thread""#),
            line("api-request", 4, r#""querySource":"generate_session_title""#),
        ];
        let (mut fixture, mut facts) = (Fixture::new(&lines.concat()), Vec::new());
        fixture.tail.read(Time(9000), &mut fixture.skipped, &mut |_, fact| facts.push(fact)).unwrap();
        assert_eq!(facts[2..], [Fact::CallClosed { id: "over".into(), failed: false }, Fact::Requested]);
    }

    #[test]
    fn times_follow_the_files_order_and_never_pass_the_present() {
        let prompt = |second| {
            format!(
                "{{\"type\":\"ai-title\",\"aiTitle\":\"x\",\"timestamp\":\"1970-01-01T00:00:{second}Z\"}}\n"
            )
        };
        let mut fixture = Fixture::new(&["05", "02", "59"].map(prompt).concat());
        let mut times = Vec::new();
        fixture.tail.read(Time(9000), &mut fixture.skipped, &mut |at, _| times.push(at.0)).unwrap();
        assert_eq!(times, [5000, 5000, 9000]);
    }
}
