//! The daemon's sums, arranged as the charts show them.

use bullpen_dbus::{Cost, Usage, short_count};
use jiff::ToSpan;
use jiff::civil::Date;

/// With more days than this, each column is a week; with more weeks, a month.
const MOST_COLUMNS: i32 = 120;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Measure {
    #[default]
    Cost,
    Tokens,
}

impl Measure {
    pub fn of(self, cost: Cost) -> f64 {
        match self {
            Self::Cost => cost.usd,
            Self::Tokens => cost.tokens as f64,
        }
    }

    pub fn text(self, cost: Cost) -> String {
        match self {
            Self::Cost => cost.to_string(),
            Self::Tokens => short_count(cost.tokens),
        }
    }

    pub fn axis_text(self, value: f64) -> String {
        match self {
            Self::Cost if value.fract() == 0.0 => format!("${value}"),
            Self::Cost => format!("${value:.2}"),
            Self::Tokens => short_count(value as u64).replace(".0", ""),
        }
    }
}

/// One bar, or one piece of a column.
#[derive(Debug, Clone, PartialEq)]
pub struct Share {
    pub name: String,
    pub color: String,
    pub cost: Cost,
}

impl Share {
    pub fn of_model(row: &Usage) -> Self {
        Self { name: row.label.clone(), color: row.color.clone(), cost: row.cost() }
    }
}

pub fn sum<'a>(shares: impl IntoIterator<Item = &'a Share>) -> Cost {
    shares.into_iter().fold(Cost::default(), |sum, share| Cost {
        usd: sum.usd + share.cost.usd,
        tokens: sum.tokens + share.cost.tokens,
        unpriced_tokens: sum.unpriced_tokens + share.cost.unpriced_tokens,
    })
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub label: String,
    /// By name, so that a model has the same place in every column.
    pub models: Vec<Share>,
}

/// The name of a column's span, and a column for each from `first` to `last`, the empty ones too.
/// `rows` are by day and model.
pub fn columns(rows: &[Usage], first: Date, last: Date) -> (&'static str, Vec<Column>) {
    let (name, start, step, format) = match (last - first).get_days() {
        ..MOST_COLUMNS => ("Day", first, 1.day(), "%-d %b"),
        days if days < 7 * MOST_COLUMNS => {
            ("Week", first - i64::from(first.weekday().to_monday_zero_offset()).days(), 1.week(), "%-d %b")
        }
        _ => ("Month", first.first_of_month(), 1.month(), "%b %Y"),
    };
    let starts: Vec<Date> = start.series(step).take_while(|start| *start <= last).collect();
    let empty = |start: &Date| Column { label: start.strftime(format).to_string(), models: Vec::new() };
    let mut columns: Vec<Column> = starts.iter().map(empty).collect();
    for row in rows {
        let index =
            row.day.parse().ok().and_then(|day| starts.partition_point(|start| *start <= day).checked_sub(1));
        let Some(column) = index.map(|index| &mut columns[index]) else { continue };
        let share = Share::of_model(row);
        match column.models.binary_search_by(|other| other.name.cmp(&share.name)) {
            Ok(same) => column.models[same].cost = sum([&column.models[same], &share]),
            Err(place) => column.models.insert(place, share),
        }
    }
    (name, columns)
}

/// A round distance between grid lines, so that at most four of them reach `highest`.
pub fn grid_step(highest: f64, least: f64) -> f64 {
    let wanted = (highest / 4.0).max(least);
    let power = 10f64.powf(wanted.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|step| *step >= wanted)
        .unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_few_and_lose_nothing_over_any_period() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let first = jiff::civil::date(2024, 1, 1) + rng.i32(0..400).days();
            let days = rng.i32(0..3000) >> rng.u32(0..8);
            let row = |_| Usage {
                day: (first + rng.i32(0..=days).days()).to_string(),
                label: rng.char('a'..='c').to_string(),
                output: 1,
                ..Usage::default()
            };
            let rows: Vec<_> = (0..50).map(row).collect();
            let (span, columns) = columns(&rows, first, first + days.days());
            assert_eq!(sum(columns.iter().flat_map(|column| &column.models)).tokens, 50);
            assert!(columns.len() <= 121 && columns.iter().all(|column| column.models.len() <= 3));
            assert!(span != "Day" || columns.len() == days as usize + 1);
        }
    }

    #[test]
    fn grid_lines_fall_on_round_numbers() {
        assert_eq!(
            [0.0, 3.9, 4.1, 17.0, 260.0].map(|highest| grid_step(highest, 0.01)),
            [0.01, 1.0, 2.0, 5.0, 100.0]
        );
    }
}
