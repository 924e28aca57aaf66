//! `bullpen recap`.

use anyhow::Result;
use bullpen_dbus::{Client, Index, Need, Options, Recap, State, TurnOutcome, counted, time_since};

use crate::arguments;
use crate::host::program;
use crate::json;
use crate::output::{
    BOLD, DIM, need_style, paint, print, printable, printable_lines, short_id, short_path, state_style,
};
use crate::progress::while_indexing;

const PROMPTS_SHOWN: usize = 5;
/// Of a reply's start, and of its end.
const LINES_SHOWN: usize = 5;

pub async fn recap(client: &Client, arguments::Recap { since, format }: arguments::Recap) -> Result<()> {
    let options = Options::default()
        .with_some("since_usec", since.map(|since| since.as_microsecond().max(0).unsigned_abs()));
    let recaps = while_indexing(client, Index::Text, client.recaps(options)).await?;
    if format.json {
        return json::print(&recaps.iter().map(|recap| json::priced(recap, recap.cost())).collect());
    }
    if recaps.is_empty() {
        return Ok(print(match since {
            Some(_) => "Nothing has happened since then.".to_owned(),
            None => format!(
                "Nothing has happened since you last looked. `{} recap --since 1h` goes further back.",
                program()
            ),
        })?);
    }
    for (place, recap) in recaps.iter().enumerate() {
        if place > 0 {
            print("")?;
        }
        print_one(recap)?;
    }
    Ok(())
}

fn print_one(recap: &Recap) -> Result<()> {
    let style = match recap.outcome {
        TurnOutcome::Working => state_style(State::Working),
        TurnOutcome::Waiting => need_style(Need::Request),
        outcome => need_style(Need::from_name(outcome.as_str())),
    };
    let age =
        if recap.ended_usec == 0 { String::new() } else { format!(" {} ago", time_since(recap.ended_usec)) };
    let facts = [
        counted(recap.turns.into(), "turn"),
        recap.cost().to_string(),
        short_path(&recap.folder),
        short_id(&recap.session),
    ];
    print(format_args!(
        "{}  {}{age}  {}",
        paint(&printable(&recap.name), BOLD),
        paint(recap.outcome.as_str(), style),
        paint(&printable(&facts.join(" · ")), DIM)
    ))?;
    let shown = &recap.prompts[recap.prompts.len().saturating_sub(PROMPTS_SHOWN)..];
    let earlier = (recap.turns as usize).saturating_sub(shown.len());
    if earlier > 0 {
        print(paint(&format!("  > … and {earlier} before these"), DIM))?;
    }
    for prompt in shown {
        print(paint(&printable(&format!("  > {prompt}")), DIM))?;
    }
    let reply = printable_lines(&recap.last_reply);
    let mut lines = Vec::from_iter(reply.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned));
    if lines.len() > 2 * LINES_SHOWN + 1 {
        let gap = format!("… `{} transcript {}` has the rest …", program(), short_id(&recap.session));
        lines.splice(LINES_SHOWN..lines.len() - LINES_SHOWN, [paint(&gap, DIM)]);
    }
    lines
        .extend((!recap.detail.is_empty()).then(|| paint(&printable(&format!("! {}", recap.detail)), style)));
    Ok(lines.iter().try_for_each(|line| print(format_args!("  {line}")))?)
}
