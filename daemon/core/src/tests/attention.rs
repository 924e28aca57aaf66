//! The attention queue, beside a plain model of what the user has yet to see.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

#[derive(Debug, Clone, Copy)]
enum Step {
    Ask(Origin),
    Reply,
    Fail,
    Interrupt,
    /// The daemon reads one more line of the transcript, or else the registry.
    ReadLine,
    ReadRegistry,
    KillDaemon,
    StartDaemon,
    KillSession,
    Reboot,
    See,
}

/// One conversation with its files, a daemon that comes and goes, and what the user should be told.
#[derive(Default)]
struct Day {
    now: u64,
    lines: Vec<(Time, Remark)>,
    process: Option<Process>,
    /// With the number of lines that it has read.
    daemon: Option<(SessionTracker, usize)>,
    queue: AttentionQueue,
    is_users_turn: bool,
    unseen: Option<String>,
    trouble: Option<Need>,
    seen: HashSet<String>,
}

impl Day {
    fn begin() -> Self {
        let mut day = Self { now: 1_000_000, ..Self::default() };
        day.set_status(Status::Idle);
        day.catch_up();
        day
    }

    fn tick(&mut self, millis: u64) -> Time {
        self.now += millis;
        Time(self.now)
    }

    fn is_busy(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.status == Status::Busy)
    }

    fn set_status(&mut self, status: Status) {
        let mut scene = Scene { now: self.now, ..Scene::default() };
        scene.processes.extend(self.process.take().map(|process| (1, process)));
        scene.register(1, "a", status);
        (self.process, self.now) = (scene.processes.remove(&1), scene.now);
    }

    fn write(&mut self, remark: Remark) {
        let at = self.tick(10);
        self.lines.push((at, remark));
    }

    fn end_turn(&mut self, ending: Ending) {
        self.write(Remark::Ended(ending));
        self.set_status(Status::Idle);
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Ask(origin) if !self.is_busy() => {
                // A daemon knows only of the sessions that it has seen.
                if self.process.is_none() {
                    self.catch_up();
                    self.set_status(Status::Idle);
                    self.catch_up();
                }
                self.set_status(Status::Busy);
                self.write(Remark::Asked { id: self.now.to_string(), origin, text: "go".into() });
                (self.is_users_turn, self.trouble) = (origin != Origin::Other, None);
                self.unseen.take_if(|_| origin == Origin::User);
            }
            Step::Reply if self.is_busy() => {
                let text = format!("reply at {}", self.now);
                self.unseen = self.is_users_turn.then(|| text.clone()).or(self.unseen.take());
                self.end_turn(Ending::Replied(text));
            }
            Step::Fail if self.is_busy() => {
                self.trouble = Some(Need::Error);
                self.end_turn(Ending::Failed { error: "no".into(), resets: None });
            }
            Step::Interrupt if self.is_busy() => self.end_turn(Ending::Stopped),
            Step::ReadLine => self.read_lines(1),
            Step::ReadRegistry => self.read_registry(),
            Step::KillDaemon => self.kill_daemon(),
            Step::StartDaemon => self.start_daemon(),
            Step::KillSession | Step::Reboot => {
                self.trouble = self.is_busy().then_some(Need::Interrupted).or(self.trouble);
                self.process = None;
                if matches!(step, Step::Reboot) {
                    self.kill_daemon();
                }
            }
            Step::See if !self.is_busy() => {
                self.check();
                let now = self.tick(10);
                let entry = self.queue.get_mut(&id("a")).unwrap();
                entry.see(now);
                entry.dismiss(now);
                self.seen.extend(self.unseen.take());
                self.trouble = None;
            }
            _ => {}
        }
        let shown = self.attention().filter(|attention| attention.need == Need::Done);
        assert!(shown.is_none_or(|done| !self.seen.contains(&done.text)), "{shown:?} has come back");
    }

    fn attention(&self) -> Option<&Attention> {
        self.queue.get(&id("a"))?.attention()
    }

    fn kill_daemon(&mut self) {
        let stored = self.queue.entries().map(|(id, entry)| (id.clone(), entry.clone()));
        (self.queue, self.daemon) = (AttentionQueue::new(Time(0), stored), None);
    }

    fn start_daemon(&mut self) {
        if self.daemon.is_some() {
            return;
        }
        let now = self.tick(5000);
        self.daemon = Some(Default::default());
        self.read_registry();
        if self.process.is_none() {
            self.hear_all();
            let written = self.lines.last().map_or(Time(0), |(at, _)| *at);
            self.queue.get_mut(&id("a")).unwrap().miss(written, now);
        }
    }

    fn hear_all(&mut self) {
        for (at, remark) in &self.lines {
            self.queue.hear(&id("a"), *at, remark.clone(), Time(self.now));
        }
    }

    fn read_registry(&mut self) {
        let now = self.tick(10);
        let Some((tracker, read)) = &mut self.daemon else { return };
        let is_new = !tracker.is_live(&id("a"));
        tracker.set_processes(Vec::from_iter(self.process.clone()), now);
        if is_new {
            *read = 0;
        }
        if self.process.is_none() {
            self.hear_all();
        }
        self.read_lines(if is_new { usize::MAX } else { 0 });
    }

    fn read_lines(&mut self, most: usize) {
        let Some((tracker, read)) = &mut self.daemon else { return };
        for (at, remark) in self.lines.iter().skip(*read).take(most) {
            tracker.observe(&id("a"), *at, Fact::Remark(Some(*at), remark.clone()));
            *read += 1;
        }
        self.queue.take(&tracker.take_changes(Time(self.now)), Time(self.now));
    }

    fn catch_up(&mut self) {
        self.start_daemon();
        self.read_registry();
        self.read_lines(usize::MAX);
        self.tick(5000);
        self.read_lines(0);
    }

    fn check(&mut self) {
        self.catch_up();
        let shown =
            self.attention().map(|one| (one.need, (one.need == Need::Done).then(|| one.text.clone())));
        let done = self.unseen.clone().map(|reply| (Need::Done, Some(reply)));
        assert_eq!(shown, self.trouble.map(|need| (need, None)).or(done));
    }
}

fn step() -> impl Strategy<Value = Step> {
    use Step::*;
    let asks = [Origin::User, Origin::User, Origin::Deferred, Origin::Other].map(Ask);
    let others = [Reply, Reply, Reply, Fail, Interrupt, ReadLine, ReadLine, ReadRegistry, ReadRegistry];
    select([&asks[..], &others, &[KillDaemon, StartDaemon, KillSession, Reboot, See]].concat())
}

proptest! {
    #![proptest_config(Config { cases: 5000, ..seeded() })]

    #[test]
    fn no_finished_turn_is_lost_or_comes_back_whatever_the_order_of_events_and_kills(
        steps in prop::collection::vec(step(), 0..40),
    ) {
        let mut day = Day::begin();
        steps.into_iter().for_each(|step| day.take(step));
        day.take(Step::Reply);
        day.check();
        day.take(Step::Reboot);
        day.check();
    }
}

fn finished() -> Day {
    let mut day = Day::begin();
    [Step::Ask(Origin::User), Step::Reply].into_iter().for_each(|step| day.take(step));
    day.check();
    day
}

#[test]
fn a_reply_that_was_put_back_stays_so_after_a_restart() {
    let mut day = finished();
    let reply = day.unseen.clone();
    day.take(Step::See);
    day.queue.get_mut(&id("a")).unwrap().unsee();
    (day.unseen, day.seen) = (reply, HashSet::new());
    day.take(Step::KillDaemon);
    day.check();
}

#[test]
fn a_snooze_ends_at_its_time_or_with_anything_new() {
    let mut day = finished();
    let (now, until) = (Time(day.now), Time(day.now + 60_000));
    let entry = day.queue.get_mut(&id("a")).unwrap();
    entry.snooze(until);
    assert_eq!([now, until].map(|time| entry.snoozed_until(time)), [Some(until), None]);
    [Step::Ask(Origin::Deferred), Step::Reply].into_iter().for_each(|step| day.take(step));
    day.check();
    assert_eq!(day.queue.get(&id("a")).unwrap().snoozed_until(now), None);
}

#[test]
fn a_reply_after_the_clock_was_set_back_is_news_and_one_from_before_is_not() {
    let mut day = finished();
    day.take(Step::See);
    day.now -= 600_000;
    day.take(Step::KillDaemon);
    day.check();
    [Step::Ask(Origin::User), Step::Reply].into_iter().for_each(|step| day.take(step));
    day.check();
    day.take(Step::See);
    day.take(Step::KillDaemon);
    day.check();
}

#[test]
fn a_reply_that_its_subagents_outlast_is_not_done_until_they_are() {
    let mut day = Day::begin();
    day.take(Step::Ask(Origin::User));
    day.catch_up();
    day.write(Remark::Ended(Ending::Replied("Started".into())));
    day.write(Remark::Asked { id: "b".into(), origin: Origin::Sequel, text: String::new() });
    day.check();
    day.take(Step::Reply);
    day.check();
}

#[test]
fn a_pace_reaches_a_limit_only_if_that_comes_before_the_reset() {
    const HOUR: u64 = 3_600_000;
    let (mut meter, resets) = (Meter::default(), Time(15 * HOUR));
    let reaches = |meter: &Meter, hour| meter.reaches(5 * HOUR, Time(hour * HOUR));
    assert!(meter.read(10.0, resets, Time(11 * HOUR)));
    assert_eq!(reaches(&meter, 11), None);
    assert!(meter.read(55.0, resets, Time(12 * HOUR)));
    assert_eq!(reaches(&meter, 12), Some(Time(13 * HOUR)));
    assert_eq!(reaches(&meter, 13), None);

    // An idle session's figure, and one of the window before, are no news.
    assert!(
        !meter.read(10.0, resets, Time(13 * HOUR)) && !meter.read(99.0, Time(10 * HOUR), Time(13 * HOUR))
    );
    assert!(meter.read(1.0, Time(20 * HOUR), Time(15 * HOUR)));
    assert_eq!(meter.percent(), 1.0);
}

#[test]
fn a_grant_gives_as_much_again_once_and_always_leaves_room() {
    let mut budget = Budget { usd: 2.0, granted_usd: 0.0 };
    for (spent, ceiling) in [(1.0, 2.0), (2.5, 4.0), (2.5, 4.0), (9.0, 11.0)] {
        budget.grant(spent);
        assert_eq!(budget.ceiling(), ceiling);
    }
}

#[test]
fn a_prompt_that_is_stopped_before_it_is_written_leaves_the_last_turn_finished() {
    let asked = Remark::Asked { id: "1".into(), origin: Origin::User, text: "go".into() };
    let replied = Ending::Replied("Done".into());
    let remarks = [asked, Remark::Ended(replied.clone()), Remark::Ended(Ending::Stopped)];
    let exchanges = Exchange::all_of((1..).map(Time).zip(remarks));
    assert_eq!(Vec::from_iter(exchanges.into_iter().map(|one| one.ending)), [Some((Time(2), replied))]);
}
