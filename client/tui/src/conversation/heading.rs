//! What stands above a conversation: who it is, where they work, and how their work stands.

use bullpen_dbus::{Review, totals};
use bullpen_model::words;
use ratatui::text::Span;

use crate::chosen::Chosen;
use crate::list::About;
use crate::text::{Lines, brief, fit, paragraphs, spread};
use crate::theme::{self, BAD, PLAIN, QUIET, STRONG};

/// A failure may end in a command's output, of which its terminal has the rest.
const MOST_FAILURE_LINES: usize = 4;

pub fn lines(chosen: &Chosen, width: usize) -> Lines {
    let name = brief(&chosen.name(), STRONG);
    let person = match &chosen.entry.about {
        About::Person(person) => person,
        About::Request(_) => return vec![fit(vec![name], width)],
        About::Hit(hit) => {
            let about = words::joined([&hit.title, &words::date_and_time(hit.time_usec)]);
            return vec![fit(vec![name, Span::raw(" "), brief(&about, PLAIN)], width)];
        }
    };
    let session = chosen.session().cloned().unwrap_or_default();
    let cost = if session.tokens == 0 { String::new() } else { session.cost().to_string() };
    let state = vec![brief(person.spoken_state(), theme::of_need(person.need))];
    let title = brief(words::or(&person.task, &person.title), PLAIN);
    let program = person.mark.as_ref().map_or("", |mark| &mark.title);
    let mode = if person.asks_first { "" } else { &person.mode };
    let folder = chosen.team.home.shorten(&person.repository);
    let place = words::joined([mode, &folder, &person.branch, program, &session.model, &person.aim]);
    let mut lines = vec![
        spread(vec![name, Span::raw(" "), title], state, width),
        spread(vec![brief(&place, QUIET)], vec![brief(&cost, QUIET)], width),
    ];
    if let Some(attention) = chosen.attention() {
        for (time_usec, what) in [
            (attention.snoozed_until_usec, "Its snooze ends"),
            (attention.limited_until_usec, "Its limit resets"),
        ] {
            lines.extend(
                (time_usec > 0)
                    .then(|| fit(vec![brief(&format!("{what} {}", words::at(time_usec)), PLAIN)], width)),
            );
        }
    }
    if let Some(review) = chosen.review() {
        if review.files > 0 {
            let all = totals(review.files, review.added, review.removed);
            let state = if review.new_files == 0 { "reviewed" } else { "to review" };
            lines.push(fit(vec![brief(&words::joined([&all, state]), PLAIN)], width));
        }
        // Where the heading is cut short, this is what has to stay.
        lines.splice(1..1, of_landing(review, width));
    }
    lines
}

/// A conflict, a merge under way, a failure and a pull request, as far as the work has them.
pub fn of_landing(review: &Review, width: usize) -> Lines {
    let conflict = review.conflict_line_with_paths();
    let mut failure = paragraphs(&words::capitalised(&review.failure), BAD, width);
    failure.truncate(MOST_FAILURE_LINES);
    let progress = words::joined([&review.progress_line(), &words::pull_request(review)]);
    [failure, paragraphs(&progress, PLAIN, width), paragraphs(&conflict, BAD, width)].concat()
}
