//! `bullpen limits` and `bullpen agent budget`.

use anyhow::Result;
use bullpen_dbus::{Budget, Client, Limit, Spender, dollars, short_count, time_until};
use serde_json::{Value, json};

use crate::arguments::Format;
use crate::host::program;
use crate::json;
use crate::output::{BOLD, DIM, RED, YELLOW, clock_time, fit, paint, print, printable, short_path};
use crate::status::warn_of_problems;

pub async fn limits(client: &Client, format: Format) -> Result<()> {
    let ((limits, spenders), budgets) = (client.limits().await?, client.budgets().await?);
    warn_of_problems(client).await?;
    let spenders_of = |limit: &Limit| Vec::from_iter(spenders.iter().filter(|one| one.spends(limit)));
    if format.json {
        let to_json =
            |limit| json::joined(json::record(limit), json!({"spenders": json::list(&spenders_of(limit))}));
        return json::print(
            &json!({"limits": Value::from_iter(limits.iter().map(to_json)), "budgets": json::list(&budgets)}),
        );
    }
    if limits.is_empty() {
        print(format_args!(
            "No limit is known. A subscription's come with a chat's next reply, and with a terminal's after \
             `{} statusline install`. An API key has none.",
            program()
        ))?;
    }
    let has_several = limits.iter().any(|limit| limit.account != limits[0].account);
    for limit in &limits {
        let account = if has_several { format!(" of {}", short_path(&limit.account)) } else { String::new() };
        print(format_args!(
            "{}: {:.0}% used, resets at {} (in {})",
            paint(&printable(&format!("{}{account}", limit.window.title())), BOLD),
            limit.used_percent,
            clock_time(limit.resets_usec),
            time_until(limit.resets_usec)
        ))?;
        print(match limit.reaches_usec {
            _ if limit.used_percent >= 100.0 => paint("  It has been reached.", RED),
            0 => paint("  At the present pace it lasts until the reset.", DIM),
            time => paint(
                &format!(
                    "  At the present pace it is reached at {} (in {}).",
                    clock_time(time),
                    time_until(time)
                ),
                YELLOW,
            ),
        })?;
        for Spender { name, title, cost_usd, percent, .. } in spenders_of(limit) {
            let line = format!(
                "  {percent:>3.0}%  {:>8}  {}  {}",
                dollars(*cost_usd),
                fit(name, 20),
                fit(title, 50)
            );
            print(line.trim_end())?;
        }
    }
    budgets.iter().try_for_each(print_budget)
}

pub async fn budget(client: &Client, agent: &str, usd: Option<f64>, format: Format) -> Result<()> {
    let budget = match usd {
        Some(usd) => client.set_budget(agent, usd).await?,
        None => {
            let (agent, all) = (client.find_agent(agent).await?, client.budgets().await?);
            let own = all.into_iter().find(|budget| budget.agent == agent.id);
            own.unwrap_or(Budget { agent: agent.id, name: agent.name, ..Budget::default() })
        }
    };
    let name = printable(&budget.name);
    match usd {
        _ if format.json => json::print(&json::record(&budget)),
        _ if budget.budget_usd == 0.0 => Ok(print(format_args!("{name} has no budget of its own."))?),
        Some(usd) => {
            Ok(print(format_args!("{name} may spend {} from now on, and then has to ask.", dollars(usd)))?)
        }
        None => print_budget(&budget),
    }
}

fn print_budget(budget: &Budget) -> Result<()> {
    let (amount, since) = (dollars(budget.budget_usd), clock_time(budget.since_usec));
    let terms = if budget.agent.is_empty() {
        format!("The daily budget is {amount}.")
    } else {
        format!("Its budget of {amount} was set at {since}.")
    };
    print(printable(&format!("{}. {terms}", budget.summary())))?;
    if budget.unpriced_tokens > 0 {
        let tokens = short_count(budget.unpriced_tokens);
        print(paint(
            &format!("  {tokens} tokens have no price and do not count; config.yaml can price their model."),
            YELLOW,
        ))?;
    }
    Ok(())
}
