//! Shares the screen out among its parts. The list stands beside the conversation, or in a narrow terminal above it.

use std::time::Instant;

use bullpen_dbus::project::Tone;
use bullpen_dbus::{Need, State};
use bullpen_model::words;
use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::app::App;
use crate::chosen::Chosen;
use crate::conversation::heading;
use crate::dialogs::Sheet;
use crate::hosts::Hosts;
use crate::keys::{Click, Clicks, Hint, HintRows, letter, named};
use crate::text::{Lines, Spans, brief, fit, paragraphs, spread};
use crate::theme::{self, BAD, PLAIN, QUIET, STRONG, URGENT};
use crate::{commands, help};

const WIDE_COLUMNS: u16 = 100;
const MOST_LIST_COLUMNS: u16 = 60;
const MOST_MESSAGE_LINES: usize = 5;

/// Takes up to `count` lines off the top of `area`.
fn take_top(area: &mut Rect, count: usize) -> Rect {
    let height = count.min(area.height.into()) as u16;
    let taken = Rect { height, ..*area };
    (area.y, area.height) = (area.y + height, area.height - height);
    taken
}

fn take_bottom(area: &mut Rect, count: usize) -> Rect {
    let height = count.min(area.height.into()) as u16;
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

fn put(frame: &mut Frame<'_>, area: Rect, lines: Lines) {
    for (line, row) in lines.iter().zip(area.rows()) {
        frame.render_widget(line, row);
    }
}

fn put_on_top(frame: &mut Frame<'_>, area: &mut Rect, lines: Lines) {
    put(frame, take_top(area, lines.len()), lines);
}

fn put_at_bottom(frame: &mut Frame<'_>, area: &mut Rect, lines: Lines) {
    put(frame, take_bottom(area, lines.len()), lines);
}

fn rule(title: &str, width: usize) -> Line<'static> {
    let mut line = if title.is_empty() {
        Line::default()
    } else {
        fit(vec![Span::styled("─ ", QUIET), brief(title, STRONG), Span::raw(" ")], width)
    };
    line.push_span(Span::styled("─".repeat(width.saturating_sub(line.width())), QUIET));
    line
}

pub fn draw(frame: &mut Frame<'_>, app: &mut App) {
    let (mut area, chosen) = (frame.area(), app.chosen());
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    app.clock.begin_frame();
    app.clicks = Clicks::default();

    let mut sheet = app.errands.dialog.as_ref().map(|dialog| dialog.sheet(width));
    let mut top = vec![counts(&app.hosts, app.errands.is_busy(), width)];
    top.extend(
        app.hosts.troubles().iter().flat_map(|trouble| paragraphs(trouble, BAD, width)).take(height / 4),
    );
    put_on_top(frame, &mut area, top);
    put_at_bottom(frame, &mut area, limits(&app.hosts, width));
    let hints = HintRows::new(hints(app, chosen.as_ref(), sheet.as_mut()), width, 2);
    let hints_area = take_bottom(&mut area, hints.height());
    put(frame, hints_area, hints.lines(hints_area, &mut app.clicks));
    let mut message =
        paragraphs(&app.errands.message, if app.errands.has_failed { BAD.bold() } else { STRONG }, width);
    message.truncate(MOST_MESSAGE_LINES);
    put_at_bottom(frame, &mut area, message);
    match sheet {
        Some(sheet) => draw_sheet(frame, &mut area, sheet, &mut app.clicks),
        None => put_at_bottom(frame, &mut area, vec![rule("", width)]),
    }

    let mut request = None;
    if let Some(first) = &mut app.help {
        let lines = help::lines(app.changes.is_some(), width);
        *first = lines.len().saturating_sub(area.height.into()).min(*first);
        put(frame, area, lines[*first..].to_vec());
    } else if let Some(changes) = &mut app.changes {
        put_on_top(frame, &mut area, changes.heading(&app.hosts, width));
        let above = take_top(&mut area, 1);
        put(frame, area, changes.lines(&app.hosts, area, &mut app.clicks));
        put(frame, above, vec![rule(&changes.top_file(), width)]);
    } else {
        draw_list(frame, &mut area, app);
        request = draw_conversation(frame, area, app, chosen.as_ref());
    }
    app.guard.show(request.as_deref(), Instant::now());
}

/// `Bullpen  2 waiting  1 done  3 working`.
fn counts(hosts: &Hosts, is_busy: bool, width: usize) -> Line<'static> {
    let mut spans = vec![Span::styled("Bullpen", STRONG)];
    for (need, count) in Need::counts(&hosts.everyone.needs()) {
        spans.extend([Span::raw("  "), Span::styled(count, theme::of_need(need))]);
    }
    let at_work = hosts.everyone.people().filter(|one| matches!(one.state, State::Working | State::Thinking));
    if let count @ 1.. = at_work.filter(|person| !person.is_specialist()).count() {
        spans.push(Span::raw(format!("  {count} working")));
    }
    spread(spans, Vec::from_iter(is_busy.then(|| Span::styled("⋯", STRONG))), width)
}

/// A reset is given as a time of day, since a countdown would wake the program each minute.
fn limits(hosts: &Hosts, width: usize) -> Lines {
    let mut spans = Spans::new();
    for team in hosts.everyone.teams() {
        for limit in &team.snapshot.limits {
            let has_several = team.snapshot.limits.iter().any(|other| other.account != limit.account);
            let account = if has_several { words::file_name(&limit.account) } else { "" };
            let text = format!("{} ↻ {}", limit.brief(), words::when(limit.resets_usec));
            let style = match limit.tone() {
                Tone::Bad => BAD.bold(),
                Tone::Warning => URGENT,
                _ => QUIET,
            };
            spans.extend([brief(&words::joined([&team.host, account, &text]), style), Span::raw("  ")]);
        }
    }
    spans.pop();
    if spans.is_empty() { Lines::new() } else { vec![fit(spans, width)] }
}

fn hints(app: &App, chosen: Option<&Chosen>, sheet: Option<&mut Sheet>) -> Vec<Hint> {
    let (mut hints, last) = match (sheet, &app.changes) {
        (Some(sheet), _) => (std::mem::take(&mut sheet.hints), named(KeyCode::Esc, "Cancel")),
        _ if app.search.has_keyboard => {
            (vec![named(KeyCode::Enter, "Choose")], named(KeyCode::Esc, "Cancel"))
        }
        _ if app.help.is_some() => (vec![letter(' ', "More")], named(KeyCode::Esc, "Back")),
        (None, Some(changes)) => {
            let mut hints = changes.hints(&app.hosts);
            if app.list.entries.iter().any(|entry| entry.need() == Need::Request) {
                hints.insert(1, named(KeyCode::Tab, "Answer"));
            }
            (hints, letter('?', "Keys"))
        }
        (None, None) => {
            let mut hints = chosen.map(commands::hints).unwrap_or_default();
            let is_another = |key: &String| chosen.is_none_or(|chosen| chosen.entry.key != *key);
            if app.list.entries.iter().any(|entry| entry.need() != Need::Unknown && is_another(&entry.key)) {
                hints.insert(hints.len().min(3), named(KeyCode::Tab, "Next"));
            }
            hints.push(letter('c', "New"));
            hints.push(if app.search.is_on() {
                named(KeyCode::Esc, "End Search")
            } else {
                letter('/', "Search")
            });
            hints.push(letter('q', "Quit"));
            (hints, letter('?', "Keys"))
        }
    };
    hints.push(last);
    hints
}

fn draw_sheet(frame: &mut Frame<'_>, area: &mut Rect, sheet: Sheet, clicks: &mut Clicks) {
    let height = sheet.lines.len().min(usize::from(area.height) * 2 / 3).max(1);
    let inside = take_bottom(area, height);
    put_at_bottom(frame, area, vec![rule(&sheet.title, inside.width.into())]);
    let first = sheet.focus.saturating_sub(height / 2).min(sheet.lines.len().saturating_sub(height));
    let row_of = |line: usize| inside.rows().nth(line.checked_sub(first)?);
    for (line, choice) in sheet.choices {
        if let Some(row) = row_of(line) {
            clicks.add(row, Click::Choice(choice));
        }
    }
    if let Some((column, row)) = sheet.cursor.zip(row_of(sheet.focus)) {
        frame.set_cursor_position((column as u16, row.y));
    }
    let hidden = sheet.lines.len().saturating_sub(first + height);
    let mut lines = sheet.lines[first..].to_vec();
    if hidden > 0 && height > 2 {
        lines[height - 1] = Span::styled(format!("↓ {} more lines", hidden + 1), STRONG.reversed()).into();
    }
    put(frame, inside, lines);
}

/// Takes the list's place out of `area`.
fn draw_list(frame: &mut Frame<'_>, area: &mut Rect, app: &mut App) {
    if app.search.is_on() {
        let (mut lines, (column, line)) =
            app.search.field.lines(Span::styled("/ ", STRONG), area.width.into());
        if app.search.has_keyboard {
            frame.set_cursor_position((column as u16, area.y + line as u16));
        }
        lines.extend(paragraphs(&app.search.found.borrow().failure, BAD, area.width.into()));
        put_on_top(frame, area, lines);
    }
    let is_wide = area.width >= WIDE_COLUMNS;
    if app.hides_list || app.list.entries.is_empty() {
        put_on_top(frame, area, vec![rule("", area.width.into())]);
    } else if is_wide {
        put_on_top(frame, area, vec![rule("", area.width.into())]);
        let list = Rect { width: (area.width * 2 / 5).min(MOST_LIST_COLUMNS), ..*area };
        put(frame, list, app.list.lines(list, false, &app.clock, &mut app.clicks));
        let border = Rect { x: list.right() + 1, width: 1, ..list };
        put(frame, border, vec![Span::styled("│", QUIET).into(); border.height.into()]);
        (area.x, area.width) = (area.x + list.width + 3, area.width - list.width - 3);
    } else {
        let most = usize::from(area.height) / if app.search.has_keyboard { 2 } else { 3 };
        let list = take_top(area, app.list.compact_height().min(most.max(1)));
        put(frame, list, app.list.lines(list, true, &app.clock, &mut app.clicks));
        let (place, count) = app.list.place();
        let position = if app.list.compact_height() > list.height.into() {
            format!("{place} of {count}")
        } else {
            String::new()
        };
        put_on_top(frame, area, vec![rule(&position, area.width.into())]);
    }
}

/// Returns the request that is in sight.
fn draw_conversation(
    frame: &mut Frame<'_>,
    mut area: Rect,
    app: &mut App,
    chosen: Option<&Chosen>,
) -> Option<String> {
    let width = area.width.into();
    let Some(chosen) = chosen else {
        let text = match app.hosts.everyone.teams().any(|team| team.is_connected) {
            _ if app.search.is_on() => "Nothing has these words.",
            true => "Nobody is in. Press c to start work, or start a coding agent in any terminal.",
            false => "Your sessions appear when the daemon is there.",
        };
        put(frame, area, paragraphs(text, PLAIN, width));
        return None;
    };
    let mut heading = heading::lines(chosen, width);
    heading.truncate((usize::from(area.height) / if chosen.requests().is_empty() { 2 } else { 4 }).max(1));
    put_on_top(frame, &mut area, heading);
    app.conversation.follow(chosen, &app.changed);
    let view = app.conversation.view(chosen, width, area.height.into());
    put(frame, area, view.lines);
    view.request
}
