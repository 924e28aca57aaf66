//! `bullpen usage` and `bullpen models`.

use anyhow::Result;
use bullpen_dbus::{Client, Index, Options, Usage, short_count};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::arguments::{self, Bound, Format};
use crate::json;
use crate::output::{BOLD, print, short_id, short_path};
use crate::progress::while_indexing;
use crate::status::warn_of_problems;
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell, Column};

type Key = (Column, fn(&Usage) -> String);

pub async fn report(client: &Client, options: arguments::Usage) -> Result<()> {
    // Days are the caller's, whatever zone the daemon was started in.
    let zone = TimeZone::system()
        .iana_name()
        .map(str::to_owned)
        .or_else(|| std::env::var("TZ").ok().filter(|rule| TimeZone::posix(rule).is_ok()));
    let query = Options::default()
        .with_some("since", options.since.map(|bound| bound.to_string()))
        .with_some("until", options.until.map(|bound| bound.to_string()))
        .with_some("time_zone", zone);
    let by: Vec<&str> = options.by.iter().map(String::as_str).collect();
    let (totals, rows) = while_indexing(client, Index::Usage, client.usage(&by, query)).await?;
    warn_of_problems(client).await?;
    if options.format.json {
        let to_json = |sum: &Usage| json::without_nulls(json::priced(sum, sum.cost()), "cost_usd");
        return json::print(
            &json!({"totals": to_json(&totals), "rows": Value::from_iter(rows.iter().map(to_json))}),
        );
    }
    if rows.is_empty() {
        return Ok(print("No usage.")?);
    }

    let keys: Vec<Key> = by.iter().flat_map(|key| keys(key, by.contains(&"model"))).collect();
    let sums = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"].map(Number);
    let columns: Vec<Column> = keys.iter().map(|(column, _)| *column).chain(sums).collect();
    let lines = rows.iter().map(|row| {
        keys.iter().map(|(_, cell)| cell(row)).chain(figures(row)).map(Cell::from).collect::<Vec<_>>()
    });
    let total =
        (0..keys.len()).map(|at| if at == 0 { "Total" } else { "" }.to_owned()).chain(figures(&totals));
    table::print(&columns, lines.chain([total.map(|text| Cell(text, BOLD)).collect()]))?;
    if [options.since, options.until].iter().any(|bound| matches!(bound, Some(Bound::Moment(_)))) {
        print(
            "\nUsage is kept by the quarter of an hour, and each quarter that this time touches counts whole.",
        )?;
    }
    if totals.unpriced_tokens > 0 {
        print(format_args!(
            "\n{} tokens have no price. `{} usage --by model` names their models, and config.yaml can price them.",
            with_commas(totals.unpriced_tokens),
            crate::host::program()
        ))?;
    }
    Ok(())
}

/// A row's label is its model's name where it has one, and else its session's title.
fn keys(by: &str, has_model: bool) -> Vec<Key> {
    let id: Key = (Text("SESSION", 8), |row| short_id(&row.session));
    match by {
        "day" => vec![(Text("DAY", 10), |row| row.day.clone())],
        "project" => vec![(Text("PROJECT", usize::MAX), |row| short_path(&row.project))],
        "model" => vec![(Text("MODEL", 40), |row| row.label.clone())],
        "program" => vec![(Text("PROGRAM", 32), |row| row.program.clone())],
        _ if has_model => vec![id],
        _ => vec![
            id,
            (Text("TITLE", 40), |row| {
                if row.label.is_empty() { short_path(&row.project) } else { row.label.clone() }
            }),
        ],
    }
}

fn figures(sum: &Usage) -> impl Iterator<Item = String> {
    [sum.input, sum.output, sum.cache_read, sum.cache_write]
        .map(with_commas)
        .into_iter()
        .chain([sum.cost().to_string()])
}

fn with_commas(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

pub async fn models(client: &Client, format: Format) -> Result<()> {
    let models = client.models().await?;
    warn_of_problems(client).await?;
    if format.json {
        return json::print(&json::list(&models));
    }
    let prices = ["CONTEXT", "INPUT", "OUTPUT", "READ", "WRITE", "WRITE 1H"].map(Number);
    let columns = [&[Text("MODEL", 40), Text("NAME", 24)], &prices[..], &[Text("ALIASES", 60)]].concat();
    let rows = models.into_iter().map(|model| {
        let prices =
            [model.input, model.output, model.cache_read, model.cache_write_5m, model.cache_write_1h];
        let cells =
            [model.id, model.name, short_count(model.context_size)].into_iter().chain(prices.map(|price| {
                let text = format!("{price:.3}");
                text.strip_suffix('0').unwrap_or(&text).to_owned()
            }));
        cells.chain([model.aliases.join(", ")]).map(Cell::from).collect::<Vec<_>>()
    });
    table::print(&columns, rows)?;
    Ok(print("\nPrices are in US dollars for a million tokens.")?)
}
