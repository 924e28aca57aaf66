//! `bullpen transcript`.

use std::io;

use anyhow::Result;
use bullpen_dbus::{Client, Message, MessageKind, Role, short_duration};
use serde_json::json;

use crate::arguments::Transcript;
use crate::host::program;
use crate::json;
use crate::output::{
    BOLD, DIM, PLAIN, RED, Style, local_time, paint, print, printable, short_id, status_style,
};
use crate::show::Subject;

pub async fn print_page(client: &Client, options: Transcript) -> Result<()> {
    let subject = Subject::find(client, &options.session).await?;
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
    let mut speaker = None;
    for message in
        page.messages.iter().filter(|message| options.verbose || message.kind != MessageKind::Thinking)
    {
        if message.role != Role::System && speaker != Some(&message.role) {
            let name = match (message.role, &subject) {
                (Role::User, Subject::Session(_)) => "You",
                (Role::User, Subject::Run(..)) => "Caller",
                (_, Subject::Session(session)) if !session.name.is_empty() => &printable(&session.name),
                _ => "Agent",
            };
            let gap = if speaker.replace(&message.role).is_some() { "\n" } else { "" };
            print(format_args!(
                "{gap}{}  {}",
                paint(name, BOLD),
                paint(&local_time(message.time_usec, "%b %d %R"), DIM)
            ))?;
        }
        print_message(message, options.verbose)?;
    }
    Ok(())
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
