//! How things look. Only the terminal's own sixteen colours are used, and words keep its foreground, so that any
//! theme is legible, light or dark. Each colour goes with a sign or a word, so none is needed.

use bullpen_dbus::{Need, State};
use bullpen_model::team::Person;
use ratatui::style::{Color, Style};
use ratatui::text::Span;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dim();
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const ACCENT: Style = Style::new().fg(Color::Magenta);
pub const CURSOR: Style = Style::new().reversed();
/// Yellow letters cannot be read on white, and black ones on yellow can on anything.
pub const URGENT: Style = Style::new().fg(Color::Black).bg(Color::Yellow);

pub fn of_need(need: Need) -> Style {
    match need {
        Need::Request => URGENT,
        Need::Error | Need::Interrupted => BAD.bold(),
        Need::Done => STRONG,
        Need::Unknown => QUIET,
    }
}

/// One column that says how somebody stands.
pub fn sign_of(person: &Person) -> Span<'static> {
    let (sign, style) = match (person.need, person.state) {
        _ if person.is_out_of_reach => ("?", QUIET),
        (Need::Request, _) => ("!", URGENT),
        (_, State::Working | State::Thinking) => ("●", ACCENT),
        (_, State::Waiting) => ("!", STRONG),
        (Need::Error | Need::Interrupted, _) | (_, State::Error) => ("✗", BAD.bold()),
        _ if person.is_stuck => ("✗", BAD.bold()),
        (Need::Done, _) => ("✓", GOOD.bold()),
        _ => ("○", QUIET),
    };
    Span::styled(sign, style)
}
