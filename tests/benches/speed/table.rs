//! The one table, in Markdown, as the manual has it.

use std::fmt;

#[derive(Clone, Copy)]
pub struct Figure(f64, &'static str);

pub fn millis(value: f64) -> Figure {
    Figure(value, " ms")
}

pub fn megabytes(value: f64) -> Figure {
    Figure(value, " MB")
}

pub fn count(value: u64) -> Figure {
    Figure(value as f64, "")
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(value, "") => write!(formatter, "{value}"),
            Self(value, " ms") if value >= 1000.0 => write!(formatter, "{} s", rounded(value / 1000.0)),
            Self(value, unit) => write!(formatter, "{}{unit}", rounded(value)),
        }
    }
}

fn rounded(value: f64) -> String {
    let decimals = [0.1, 10.0, 100.0].into_iter().filter(|step| value < *step).count();
    format!("{value:.decimals$}")
}

#[derive(Clone, Copy)]
pub enum Target {
    /// As a multiple of the peer's figure.
    Times(f64),
    AtMost(f64),
    None,
}

pub fn print_head() {
    println!("| What | Bullpen | Beside | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|");
}

pub fn print_part(title: &str) {
    println!("| **{title}** | | | | | |");
}

pub fn row(what: &str, ours: Figure, (peer, theirs): (&str, Figure), target: Target) {
    let ratio = ours.0 / theirs.0;
    let shown = if ratio.is_finite() { format!("{}×", rounded(ratio)) } else { String::new() };
    println!("| {what} | {ours} | {peer} | {theirs} | {shown} | {} |", verdict(ours, ratio, target));
}

/// For what no other program does.
pub fn lone_row(what: &str, ours: Figure, target: Target) {
    println!("| {what} | {ours} | | | | {} |", verdict(ours, f64::NAN, target));
}

fn verdict(Figure(value, unit): Figure, ratio: f64, target: Target) -> String {
    let (text, is_met) = match target {
        Target::Times(most) => (format!("{most}×"), ratio <= most),
        Target::AtMost(most) => (format!("{most}{unit}"), value <= most),
        Target::None => return String::new(),
    };
    if is_met { text } else { format!("{text}: **missed**") }
}
