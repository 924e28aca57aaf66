//! `bullpen transcript`.

use std::collections::BTreeMap;
use std::io;

use anyhow::Result;
use bullpen_dbus::{
    CallStatus, Change, Client, Message, MessageKind, Mirror, Object, Page, Role, Session, short_duration,
};
use serde_json::json;

use crate::arguments::Transcript;
use crate::host::{program, through_restarts};
use crate::json;
use crate::output::{
    BOLD, DIM, PLAIN, RED, Style, local_time, paint, print, printable, short_id, status_style,
};
use crate::show::Subject;

pub async fn run(client: &Client, options: Transcript) -> Result<()> {
    let subject = Subject::find(client, &options.session).await?;
    if options.follow {
        let mut follower = Follower { printer: Printer::new(subject, &options), seen: None };
        return through_restarts(client.clone(), async |client| follower.follow(client).await).await;
    }
    let query = subject.options().with("limit", options.limit).with_some("before", options.before);
    let page = client.transcript(subject.session(), query).await?;
    if options.format.json {
        return json::print(&json!({"messages": json::list(&page.messages), "before": page.before}));
    }
    if page.messages.is_empty() {
        return Ok(print("No messages.")?);
    }
    if let Some(cursor) = page.before {
        let hint = format!(
            "Earlier messages: {} transcript {} --before {cursor}",
            program(),
            short_id(subject.id())
        );
        print(format_args!("{}\n", paint(&hint, DIM)))?;
    }
    let mut printer = Printer::new(subject, &options);
    Ok(page.messages.iter().try_for_each(|message| printer.print(message))?)
}

struct Printer<'a> {
    subject: Subject,
    options: &'a Transcript,
    speaker: Option<Role>,
}

impl<'a> Printer<'a> {
    fn new(subject: Subject, options: &'a Transcript) -> Self {
        Self { subject, options, speaker: None }
    }

    fn print(&mut self, message: &Message) -> io::Result<()> {
        if self.options.format.json {
            return print(json::record(message));
        }
        if message.kind == MessageKind::Thinking && !self.options.verbose {
            return Ok(());
        }
        if message.role != Role::System && self.speaker != Some(message.role) {
            let name = match (message.role, &self.subject) {
                (Role::User, Subject::Session(_)) => "You",
                (Role::User, Subject::Run(..)) => "Caller",
                (_, Subject::Session(session)) if !session.name.is_empty() => &printable(&session.name),
                _ => "Agent",
            };
            let gap = if self.speaker.replace(message.role).is_some() { "\n" } else { "" };
            let time = local_time(message.time_usec, "%b %d %R");
            print(format_args!("{gap}{}  {}", paint(name, BOLD), paint(&time, DIM)))?;
        }
        print_message(message, self.options.verbose)
    }
}

/// Prints each message once, and a call again whenever its status changes.
struct Follower<'a> {
    printer: Printer<'a>,
    /// The status of each message that may yet be read again, by its cursor and its place in that line.
    seen: Option<BTreeMap<(u64, usize), CallStatus>>,
}

impl Follower<'_> {
    /// It returns when the daemon goes.
    async fn follow(&mut self, client: &Client) -> Result<Option<()>> {
        let mut mirror = client.mirror().await?;
        loop {
            // A session that was found in the history does not have its process.
            if let Subject::Session(own) = &mut self.printer.subject
                && let Some(now) = live(&mirror, &own.id)
            {
                own.clone_from(now);
            }
            mirror.during(self.print_news(client)).await?;
            loop {
                let session = match mirror.next().await {
                    Some(Change::Transcript(session)) => session,
                    Some(Change::Stopping) | None => return Ok(None),
                    Some(_) => continue,
                };
                if let Some(next) = self.successor(&mirror, &session) {
                    (self.printer.subject, self.seen) = (Subject::Session(next), Some(BTreeMap::new()));
                }
                if session == self.printer.subject.session() {
                    break;
                }
            }
        }
    }

    /// After `/clear` the same person goes on as another session. `id` may be that one.
    fn successor(&self, mirror: &Mirror, id: &str) -> Option<Session> {
        let Subject::Session(own) = &self.printer.subject else { return None };
        let goes_on = |next: &&Session| own.pid > 0 && next.pid == own.pid || next.continues == own.id;
        live(mirror, id).filter(goes_on).filter(|_| live(mirror, &own.id).is_none()).cloned()
    }

    async fn print_news(&mut self, client: &Client) -> Result<()> {
        let (subject, limit) = (&self.printer.subject, self.printer.options.limit);
        let page_before = async |before: Option<u64>| {
            let query = subject.options().with("limit", limit.max(1)).with_some("before", before);
            client.transcript(subject.session(), query).await
        };
        let mut page = page_before(None).await?;
        let oldest = self.seen.as_ref().map(|seen| seen.keys().next().map_or(0, |(cursor, _)| *cursor));
        while page.before.zip(oldest).is_some_and(|(before, oldest)| before > oldest) {
            let earlier = page_before(page.before).await?;
            page = Page { messages: [earlier.messages, page.messages].concat(), before: earlier.before };
        }
        let is_silent = self.seen.is_none() && limit == 0;
        let seen = self.seen.get_or_insert_default();
        for line in page.messages.chunk_by(|one, next| one.cursor == next.cursor) {
            for (place, message) in line.iter().enumerate().filter(|(_, one)| Some(one.cursor) >= oldest) {
                if seen.insert((message.cursor, place), message.status) != Some(message.status) && !is_silent
                {
                    self.printer.print(message)?;
                }
            }
        }
        // Only an open call can change, and the last line marks where the new ones begin.
        let open =
            seen.iter().find(|(_, status)| matches!(status, CallStatus::Running | CallStatus::Waiting));
        if let Some((&(cursor, _), _)) = open.or(seen.last_key_value()) {
            *seen = seen.split_off(&(cursor, 0));
        }
        Ok(())
    }
}

fn live<'a>(mirror: &'a Mirror, id: &str) -> Option<&'a Session> {
    mirror.objects().find_map(|object| match object {
        Object::Session(session) if session.id == id => Some(session),
        _ => None,
    })
}

fn print_message(message: &Message, verbose: bool) -> io::Result<()> {
    match message.kind {
        MessageKind::Text => print_block("  ", &message.text, PLAIN)?,
        MessageKind::Thinking => print_block("  ~ ", &message.text, DIM)?,
        MessageKind::Error => print_block("  ! ", &message.text, RED)?,
        MessageKind::Tool => {
            let took = if message.duration_ms > 0 {
                format!(", {}", short_duration(message.duration_ms))
            } else {
                String::new()
            };
            let run = if message.run.is_empty() {
                String::new()
            } else {
                format!(", run {}", short_id(&message.run))
            };
            let status =
                paint(&printable(&format!("({}{took}{run})", message.status)), status_style(message.status));
            print(format_args!("  > {} {status}", printable(&message.summary)))?;
            if !verbose {
                return Ok(());
            }
            print_block("    < ", &message.input, DIM)?;
            print_block("    | ", &message.result, DIM)?;
        }
        _ => print_block("  * ", &message.text, DIM)?,
    }
    if message.clipped { print_block("  ", "[the rest is left out]", DIM) } else { Ok(()) }
}

fn print_block(margin: &str, text: &str, style: Style) -> io::Result<()> {
    let lines =
        text.trim_end().lines().map(|line| format!("{margin}{}", printable(&line.replace('\t', "    "))));
    lines.into_iter().try_for_each(|line| print(paint(line.trim_end(), style)))
}
