//! `bullpen allow`, `deny` and `answer`.

use anyhow::{Result, ensure};
use bullpen_dbus::{Client, Decision, DecisionOutcome, Error, Question, counted};

use crate::arguments::{Allow, Answer, Deny, Format};
use crate::host::program;
use crate::inbox::name_of;
use crate::json;
use crate::output::{print, printable, short_id};

pub async fn allow(client: &Client, Allow { ids, always, format }: Allow) -> Result<()> {
    let decisions = decide_each(client, &ids, format, async |id| client.allow(id, always).await).await?;
    let covered = Vec::from_iter(decisions.iter().flat_map(|decision| &decision.covers));
    if format.json || covered.is_empty() {
        return Ok(());
    }
    let live = client.mirror().await?.snapshot();
    let open = Vec::from_iter(live.requests.iter().filter(|request| covered.contains(&&request.id)));
    if open.is_empty() {
        return Ok(());
    }
    print(format_args!("That also covers {}:", counted(open.len() as u64, "open request")))?;
    for request in &open {
        print(printable(&format!(
            "  {}  {}: {}",
            short_id(&request.id),
            name_of(request, &live),
            request.summary
        )))?;
    }
    let ids = Vec::from_iter(open.iter().map(|request| short_id(&request.id)));
    Ok(print(format_args!("{} allow {}", program(), ids.join(" ")))?)
}

pub async fn deny(client: &Client, Deny { ids, message, format }: Deny) -> Result<()> {
    let reason = message.unwrap_or_default();
    decide_each(client, &ids, format, async |id| client.deny(id, &reason).await).await.map(drop)
}

async fn decide_each(
    client: &Client,
    queries: &[String],
    format: Format,
    decide: impl AsyncFn(&str) -> Result<Decision, Error>,
) -> Result<Vec<Decision>> {
    if let [only] = queries {
        let decision = decide(only).await?;
        return report(&decision, format).map(|()| vec![decision]);
    }
    // All are found first. So a name never stands for a request that came after the first answer, and a reason
    // that was given without -m denies nothing.
    let (requests, mut ids) = (client.requests().await?, Vec::new());
    let live = client.mirror().await?.snapshot();
    for query in queries {
        let id = live.request_id(query)?;
        let fitting = Vec::from_iter(requests.iter().filter(|request| request.id.starts_with(&id)));
        ensure!(fitting.len() < 2, "\"{query}\" fits {} requests; give more of the id", fitting.len());
        ensure!(!fitting.is_empty(), "no open request has the id or name \"{query}\", so none was answered");
        ids.extend(Some(&fitting[0].id).filter(|id| !ids.contains(id)));
    }
    let mut decisions = Vec::new();
    for id in &ids {
        match decide(id).await {
            Ok(decision) => decisions.push(decision),
            Err(error) => eprintln!("{}: {}", short_id(id), printable(&error.message())),
        }
    }
    match format.json {
        true => json::print(&json::list(&decisions))?,
        false => {
            for decision in &decisions {
                print(printable(&format!("{}: {}", decision.name, outcome_of(decision))))?;
            }
        }
    }
    ensure!(
        decisions.len() == ids.len(),
        "{} of {} were not answered",
        ids.len() - decisions.len(),
        ids.len()
    );
    Ok(decisions)
}

pub async fn answer(client: &Client, Answer { id, choices, text, format }: Answer) -> Result<()> {
    let requests = client.requests().await?;
    let id = client.mirror().await?.snapshot().request_id(&id)?;
    let request = requests.into_iter().find(|request| request.id.starts_with(&id) && !text);
    let questions = request.map(|request| request.parsed_questions()).unwrap_or_default();
    let spell_out = |(place, choice): (usize, &String)| {
        questions
            .get(if questions.len() == 1 { 0 } else { place })
            .map_or(Ok(choice.clone()), |question| labels(question, choice))
    };
    let choices: Vec<String> = choices.iter().enumerate().map(spell_out).collect::<Result<_>>()?;
    report(&client.answer(&id, &choices).await?, format)
}

/// An option by its label or its number, or several with commas. Other words are free text.
fn labels(question: &Question, choice: &str) -> Result<String> {
    let label = |typed: &str| {
        let named =
            question.options.iter().find(|option| option.label.to_lowercase() == typed.trim().to_lowercase());
        let numbered =
            || question.options.get(number(typed)?.checked_sub(1)?).filter(|_| question.is_numbered());
        named.or_else(numbered).map(|option| option.label.clone())
    };
    let several = || choice.split(',').map(label).collect::<Option<Vec<_>>>().filter(|_| question.multiple);
    let chosen = label(choice).or_else(|| Some(several()?.join(", ")));
    ensure!(
        chosen.is_some()
            || question.options.is_empty()
            || choice.split(',').any(|part| number(part).is_none()),
        "{choice} is no option of \"{}\"; with --text it is sent as it is",
        question.text
    );
    Ok(chosen.unwrap_or(choice.to_owned()))
}

fn number(text: &str) -> Option<usize> {
    text.trim().parse().ok()
}

fn report(decision: &Decision, format: Format) -> Result<()> {
    if format.json {
        return json::print(&json::record(decision));
    }
    Ok(print(printable(&outcome_of(decision)))?)
}

fn outcome_of(Decision { outcome, summary, detail, .. }: &Decision) -> String {
    match outcome {
        DecisionOutcome::Always => format!("Allowed: {summary}. {detail}."),
        DecisionOutcome::Answered => format!("Answered: {detail}"),
        DecisionOutcome::Denied => format!("Denied: {summary}"),
        _ => format!("Allowed: {summary}"),
    }
}

#[cfg(test)]
mod tests {
    use bullpen_dbus::Choice;

    use super::*;

    #[test]
    fn a_number_is_never_taken_for_another_option() {
        let asking = |options: [&str; 3]| {
            let options = options.map(|label| Choice { label: label.into(), ..Choice::default() }).into();
            Question { options, multiple: true, ..Question::default() }
        };
        let (counts, colours) = (asking(["2", "1", "4"]), asking(["Red", "Green", "Blue"]));
        assert_eq!(labels(&counts, "1").unwrap(), "1");
        assert_eq!(labels(&colours, "1, blue").unwrap(), "Red, Blue");
        assert_eq!(labels(&colours, "3 of each").unwrap(), "3 of each");
        assert!(
            [(&counts, "3"), (&colours, "1,9"), (&colours, "0")]
                .iter()
                .all(|(question, typed)| labels(question, typed).is_err())
        );
    }
}
