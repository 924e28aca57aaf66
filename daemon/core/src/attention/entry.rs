//! What one session has for the user, and what the user has seen of it.

use serde::{Deserialize, Serialize};

use super::{Attention, Need};
use crate::text::excerpt;
use crate::{Ending, Launcher, Origin, Remark, State, Time, View, one_line};

/// A process that is being killed may call itself idle for this long before it goes.
const DYING_MS: u64 = 2000;
/// The registry may date the start of a quick turn after the transcript dates its end, by less than this.
const REGISTRY_LAG_MS: u64 = 1000;
/// A machine that shuts down ends the daemon within this time of its sessions.
const SHUTDOWN_MS: u64 = 60_000;
/// For so long a session that has gone can be marked as unseen again.
const KEPT_MS: u64 = 24 * 60 * 60 * 1000;
const RESTORABLE_MS: u64 = 30 * KEPT_MS;

/// Every client is sent each live session's last reply.
const REPLY_BYTES: usize = 2000;

/// Enough of a session to show it and to bring it back, once it has gone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    pub name: String,
    pub agent: String,
    pub persona: String,
    pub folder: String,
    pub title: String,
    pub mode: String,
    /// The daemon runs it, with no terminal.
    pub is_chat: bool,
    /// It works for the user directly, and not for a script, a workflow or another agent.
    pub is_users: bool,
}

/// Whether a session has a process, and if not, how that went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Fate {
    #[default]
    Open,
    /// Nobody was seen to close it. It was lost if the daemon goes too.
    Vanished(Time),
    /// It went with the machine, or in the middle of a turn.
    Lost(Time),
    Closed(Time),
}

/// It is stored as JSON, so a name here is never changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub identity: Identity,
    fate: Fate,
    /// A script has resumed the user's conversation. Nothing that it does there is news, or a look.
    pub is_lent: bool,

    /// When the latest turn began, and with what words.
    asked: Time,
    prompt: String,
    /// When the last turn began that was no sequel.
    began: Time,
    /// The latest turn is a sequel, or else somebody else's.
    is_sequel: bool,
    is_foreign: bool,
    /// When a turn last ended, and when one last did so with no reply.
    ended: Time,
    broke_off: Time,
    /// Of any turn.
    last_reply: String,

    /// Since when it has been at work with no rest, and when it last came to rest.
    busy_since: Option<Time>,
    rested: Time,
    /// When it last set to work.
    set_out: Time,
    is_working: bool,
    has_subagents: bool,

    request: Option<Attention>,
    /// An error, or the cut that left a turn unfinished.
    trouble: Option<Attention>,
    resets: Option<Time>,
    /// The reply to the user's own turn. It is a draft for as long as the session works on.
    draft: Option<Attention>,
    reply: Option<Attention>,

    /// No reply up to `looked` is news, and no trouble up to `dismissed`.
    looked: Time,
    dismissed: Time,
    typed: Time,
    /// The latest time that it knew of when the clock was last set back.
    set_back_from: Time,
    /// The need and its time, and until when that is put off.
    snooze: Option<(Need, Time, Time)>,
}

impl Entry {
    /// What a conversation had before its process `started` was resumed or copied, and is no news.
    pub(super) fn new(started: Time, epoch: Time) -> Self {
        Self { looked: started.max(epoch), dismissed: started.just_before(), ..Self::default() }
    }

    pub(super) fn hear(&mut self, at: Time, remark: Remark, now: Time) {
        // A mark in the future is from before the clock was set back, and would hide all that comes until then.
        let marks =
            [&mut self.asked, &mut self.ended, &mut self.looked, &mut self.dismissed, &mut self.typed];
        if at <= now && marks.iter().any(|mark| **mark > now) {
            if now.0 - at.0 > DYING_MS {
                return;
            }
            self.set_back(at.just_before());
        }
        if at > now && at <= self.set_back_from {
            return;
        }
        match remark {
            Remark::Asked { origin, text, .. } if at > self.asked => self.begin(at, origin, &text),
            Remark::Typed if at > self.typed => {
                self.note_typing(at);
                if self.gone_at().is_some_and(|gone| gone.0.abs_diff(at.0) < DYING_MS) {
                    self.close(Time(0));
                }
            }
            Remark::Ended(ending) if at > self.ended => self.conclude(at, ending),
            Remark::Asked { .. } | Remark::Typed | Remark::Ended(_) => {}
        }
    }

    /// Moves every time back to `latest` at most. What was unseen stays so.
    fn set_back(&mut self, latest: Time) {
        self.set_back_from = self.asked.max(self.ended).max(self.typed);
        let (was_unseen, was_troubled) = (self.unseen_reply().is_some(), self.open_trouble().is_some());
        let dated = [&mut self.reply, &mut self.draft, &mut self.trouble].into_iter().flatten();
        let own = [&mut self.asked, &mut self.ended, &mut self.broke_off, &mut self.rested, &mut self.typed];
        for time in dated.map(|one| &mut one.since).chain(own).chain([&mut self.set_out]) {
            *time = latest.min(*time);
        }
        self.looked = self.looked.min(if was_unseen { latest.just_before() } else { latest });
        self.dismissed = self.dismissed.min(if was_troubled { latest.just_before() } else { latest });
    }

    fn begin(&mut self, at: Time, origin: Origin, text: &str) {
        (self.asked, self.is_sequel) = (at, origin == Origin::Sequel);
        if self.trouble.take_if(|trouble| trouble.since < at).is_some() {
            self.resets = None;
        }
        if self.is_sequel {
            return;
        }
        if self.draft.as_ref().is_some_and(|draft| draft.since < at) {
            self.reply = self.draft.take();
        }
        (self.began, self.prompt, self.is_foreign) = (at, one_line(text), origin == Origin::Other);
        if self.busy_since.is_some() && self.ended < at {
            self.busy_since = Some(at);
        }
        if origin == Origin::User {
            self.note_typing(at);
        }
    }

    fn note_typing(&mut self, at: Time) {
        // Only the first time, so that a reading after a restart does not undo `unsee`.
        if at > self.typed {
            self.typed = at;
            self.look(at);
        }
    }

    fn conclude(&mut self, at: Time, ending: Ending) {
        (self.ended, self.has_subagents) = (at, false);
        match ending {
            Ending::Replied(text) => {
                self.trouble.take_if(|trouble| trouble.since < at);
                self.last_reply = excerpt(&text, REPLY_BYTES);
                let reply = Attention { need: Need::Done, since: at, text: self.last_reply.clone() };
                if !self.is_foreign {
                    *if self.busy_since.is_some() { &mut self.draft } else { &mut self.reply } = Some(reply);
                }
            }
            Ending::Unanswered => {}
            Ending::Failed { error, resets } => {
                (self.broke_off, self.resets) = (self.broke_off.max(at), resets);
                let since = self.trouble.as_ref().map_or(at, |known| known.since.max(at));
                self.trouble = Some(Attention { need: Need::Error, since, text: one_line(&error) });
            }
            Ending::Stopped => self.broke_off = self.broke_off.max(at),
        }
    }

    /// Takes the view of a live session.
    pub(super) fn follow(&mut self, view: &View, now: Time) {
        self.identity = Identity::of(view, &self.identity);
        if view.is_cut_off {
            return self.lose(view.since.min(now), now);
        }
        self.fate = Fate::Open;
        self.request = view.wait.as_ref().map(|wait| Attention {
            need: Need::Request,
            since: view.since,
            text: wait.what.clone(),
        });
        self.is_working = matches!(view.state, State::Thinking | State::Working);
        self.has_subagents = view.subagents > 0;
        if view.is_in_turn() {
            let is_known = self.is_open() && !self.is_sequel && self.asked > self.rested;
            self.set_out = *self.busy_since.get_or_insert(if is_known { self.asked } else { view.since });
            return;
        }
        self.rested = self.rested.max(view.since);
        self.come_to_rest();
        // A crash is in no transcript, and any other error is there a moment later.
        let text = view.activity.clone().unwrap_or_default();
        let is_known = |trouble: &Attention| trouble.need == Need::Error && trouble.text == text;
        if view.state == State::Error
            && view.since >= self.asked
            && !self.trouble.as_ref().is_some_and(is_known)
        {
            self.broke_off = self.broke_off.max(view.since);
            self.trouble = Some(Attention { need: Need::Error, since: view.since, text });
        }
    }

    fn come_to_rest(&mut self) {
        self.busy_since = None;
        self.reply = self.draft.take().or(self.reply.take());
    }

    /// Takes the last view of a session. The rest of its transcript has to be heard first.
    pub(super) fn end(&mut self, view: &View, now: Time) {
        self.identity = Identity::of(view, &self.identity);
        if !self.is_live() {
            return;
        }
        if view.has_moved_on {
            self.look(now);
            self.dismiss(now);
            return self.leave(Fate::Closed(now));
        }
        let was_typed = self.typed > self.ended && self.typed > self.asked && now.0 < self.typed.0 + DYING_MS;
        match () {
            () if was_typed => self.leave(Fate::Closed(now)),
            () if self.is_unfinished(now) => self.lose(now, now),
            () => self.leave(Fate::Vanished(now)),
        }
    }

    /// For a session that went while no daemon ran, and whose transcript was last `written` then.
    pub fn miss(&mut self, written: Time, now: Time) {
        let was_closed = self.typed > self.ended.max(self.asked) && written.0 < self.typed.0 + DYING_MS;
        match self.fate {
            Fate::Open if was_closed && self.busy_since.is_none() => self.leave(Fate::Closed(written)),
            Fate::Open => self.lose(written.max(self.asked).min(now), now),
            Fate::Vanished(at) => self.fate = Fate::Lost(at),
            Fate::Lost(_) | Fate::Closed(_) => {}
        }
    }

    fn lose(&mut self, at: Time, now: Time) {
        if !self.is_live() {
            return;
        }
        if self.is_unfinished(now) {
            self.broke_off = self.broke_off.max(at);
            self.trouble = Some(Attention { need: Need::Interrupted, since: at, text: self.prompt.clone() });
            // Nothing more will come of that turn, so a second loss does not cut it again.
            self.ended = self.ended.max(self.asked);
        }
        self.leave(Fate::Lost(at));
    }

    fn leave(&mut self, fate: Fate) {
        (self.fate, self.request, self.is_working, self.has_subagents) = (fate, None, false, false);
        self.come_to_rest();
    }

    /// Esc before a reply begins leaves no line, and only the rest that follows tells of it.
    fn is_unfinished(&self, now: Time) -> bool {
        let has_rested = self.rested > self.asked && now.0 > self.rested.0 + DYING_MS;
        // Some programs write that the turn was stopped when their chat's keeper dies. Nobody had stopped it.
        let is_stopped_by_loss = self.identity.is_chat
            && self.busy_since.is_some_and(|since| self.broke_off > since)
            && self.trouble.is_none();
        self.has_subagents || (self.is_open() && !has_rested) || is_stopped_by_loss
    }

    /// The user or the daemon has ended its process on purpose, at some time after `since`.
    pub fn close(&mut self, since: Time) {
        if let Some(at) = self.gone_at().filter(|at| *at >= since) {
            self.trouble.take_if(|trouble| trouble.need == Need::Interrupted && trouble.since == at);
            self.fate = Fate::Closed(at);
        }
    }

    /// When it went, if nobody is known to have closed it.
    fn gone_at(&self) -> Option<Time> {
        let (Fate::Vanished(at) | Fate::Lost(at)) = self.fate else { return None };
        Some(at)
    }

    /// The daemon has outlived it, so it did not go with the machine.
    pub fn outlive(&mut self) {
        if let Fate::Vanished(at) = self.fate {
            self.fate = Fate::Closed(at);
        }
    }

    /// The user has left it, so it is neither offered for restoring nor in trouble.
    pub fn set_aside(&mut self, now: Time) {
        self.dismiss(now);
        if let Fate::Lost(at) = self.fate {
            self.fate = Fate::Closed(at);
        }
    }

    /// The user has seen every reply up to `at`.
    pub fn look(&mut self, at: Time) {
        self.looked = self.looked.max(at);
    }

    /// The user has seen the latest reply, whatever the clock says.
    pub fn see(&mut self, now: Time) {
        self.look(self.reply.as_ref().map_or(now, |reply| reply.since.max(now)));
    }

    /// A look does not do this, since an error needs more than a look.
    pub fn dismiss(&mut self, now: Time) {
        self.dismissed =
            self.dismissed.max(self.trouble.as_ref().map_or(now, |trouble| trouble.since.max(now)));
    }

    /// Puts back whatever came last.
    pub fn unsee(&mut self) {
        self.snooze = None;
        match (&self.trouble, &self.reply) {
            (Some(trouble), _) => self.dismissed = self.dismissed.min(trouble.since.just_before()),
            (None, Some(reply)) => self.looked = self.looked.min(reply.since.just_before()),
            (None, None) => {}
        }
    }

    /// It puts off only what the session needs now. Anything new comes at once.
    pub fn snooze(&mut self, until: Time) {
        self.snooze = self.attention().map(|attention| (attention.need, attention.since, until));
    }

    /// Whether or not it is snoozed.
    pub fn attention(&self) -> Option<&Attention> {
        let own = || self.open_trouble().filter(|_| !self.is_working).or(self.unseen_reply());
        self.request.as_ref().or_else(|| own().filter(|_| self.identity.is_users))
    }

    fn open_trouble(&self) -> Option<&Attention> {
        self.trouble.as_ref().filter(|trouble| trouble.since > self.dismissed)
    }

    fn unseen_reply(&self) -> Option<&Attention> {
        self.reply.as_ref().filter(|reply| reply.since > self.looked)
    }

    pub fn snoozed_until(&self, now: Time) -> Option<Time> {
        let ((need, since, until), attention) = (self.snooze?, self.attention()?);
        ((need, since) == (attention.need, attention.since) && until > now).then_some(until)
    }

    /// When the limit that has stopped it resets.
    pub fn limited_until(&self) -> Option<Time> {
        self.resets.filter(|_| self.trouble.is_some() && !self.is_working)
    }

    /// Whether its last turn failed or was cut off, even if the user has dismissed that.
    pub fn is_troubled(&self) -> bool {
        self.trouble.is_some()
    }

    /// Whether a turn has ended with no reply since then.
    pub fn has_broken_off_since(&self, time: Time) -> bool {
        self.broke_off >= time
    }

    /// Whether its transcript has a prompt, and no end to that turn yet.
    fn is_open(&self) -> bool {
        self.asked > self.ended
    }

    /// Whether its latest turn has no end in its transcript. Esc may come before even the prompt is written.
    pub fn lacks_ending(&self) -> bool {
        let was_command = self.typed > self.ended.max(self.asked);
        self.is_open() || (self.set_out.0 > self.ended.0 + REGISTRY_LAG_MS && !was_command)
    }

    pub fn is_live(&self) -> bool {
        self.fate == Fate::Open
    }

    /// When it was lost, if it has a conversation to bring back.
    pub fn restorable_since(&self) -> Option<Time> {
        let Fate::Lost(at) = self.fate else { return None };
        (self.identity.is_users && self.asked.max(self.ended) > Time(0)).then_some(at)
    }

    /// When [`Entry::outlive`] is due.
    pub fn outlived_at(&self) -> Option<Time> {
        let Fate::Vanished(at) = self.fate else { return None };
        self.identity.is_users.then_some(Time(at.0 + SHUTDOWN_MS))
    }

    /// Whether nothing is lost by forgetting it.
    pub fn is_spent(&self, now: Time) -> bool {
        let (at, kept_ms) = match self.fate {
            Fate::Open => return false,
            Fate::Lost(at) => (at, RESTORABLE_MS),
            Fate::Vanished(at) | Fate::Closed(at) => (at, KEPT_MS),
        };
        !self.identity.is_users || (self.attention().is_none() && now.0 > at.0 + kept_ms)
    }

    pub fn busy_since(&self) -> Option<Time> {
        self.busy_since
    }

    /// The words with which its latest turn began.
    pub fn prompt(&self) -> &str {
        &self.prompt
    }

    /// When its latest turn began.
    pub fn began(&self) -> Time {
        self.began
    }

    /// The length of its last turn, if that has ended.
    pub fn took_ms(&self) -> u64 {
        if self.began == Time(0) { 0 } else { self.ended.0.saturating_sub(self.began.0) }
    }

    pub fn last_reply(&self) -> &str {
        &self.last_reply
    }

    /// The time up to which the user knows what it did, if it has done anything since.
    pub fn news_since(&self) -> Option<Time> {
        let troubled = self.open_trouble().map(|_| self.asked.just_before());
        let has_news = self.ended > self.looked || self.busy_since.is_some();
        [troubled, has_news.then_some(self.looked)]
            .into_iter()
            .flatten()
            .min()
            .filter(|_| self.identity.is_users)
    }
}

impl Identity {
    /// A session that has just been found again may not have its title or its mode yet.
    fn of(view: &View, known: &Self) -> Self {
        let is_users = match &view.host {
            Some(Launcher::Script | Launcher::Worker) => false,
            Some(Launcher::Bullpen { alone, .. }) => alone.is_none(),
            Some(Launcher::Terminal | Launcher::Specialist) | None => view.lead.is_none(),
        };
        Self {
            name: view.name.clone(),
            agent: view.agent.clone().unwrap_or_default(),
            persona: view.persona.clone(),
            folder: view.folder.clone(),
            title: view.title.as_ref().unwrap_or(&known.title).clone(),
            mode: view.mode.as_ref().unwrap_or(&known.mode).clone(),
            is_chat: matches!(view.host, Some(Launcher::Bullpen { .. })),
            is_users,
        }
    }
}
