//! The made-up team. Each plays its steps round and round.

use std::path::Path;

use serde_json::json;

use crate::repository;

#[derive(Clone, Copy)]
pub enum Step {
    Think,
    /// A tool and what it works on.
    Use(&'static str, &'static str),
    /// The same, after a wait for the user.
    Ask(&'static str, &'static str),
    /// A specialist, and the task of each colleague.
    Delegate(&'static str, &'static [&'static str]),
    Fail(&'static str),
    Rest,
}

#[derive(Clone, Copy)]
pub struct Role {
    pub folder: &'static str,
    pub title: &'static str,
    pub steps: &'static [Step],
}

use Step::{Ask, Delegate, Fail, Rest, Think, Use};

const fn role(folder: &'static str, title: &'static str, steps: &'static [Step]) -> Role {
    Role { folder, title, steps }
}

/// The first steps between them show every state. Whoever has none is on a break.
#[rustfmt::skip]
pub const CAST: &[Role] = &[
    role("storefront", "Rebuild the basket page",
        &[Delegate("Explore", &["Find what reads the basket", "Find the price rules"]), Use("Edit", "src/Basket.tsx"),
          Use("Bash", "npm test"), Think, Use("Read", "src/cart.ts"), Rest]),
    role("search", "Rank by recent sales",
        &[Use("Grep", "boost_factor"), Think, Use("Edit", "src/rank.rs"), Ask("Bash", "cargo bench"),
          Delegate("code-reviewer", &["Review the new ranking"]), Rest]),
    role("docs", "Write the webhook guide",
        &[Rest, Think, Use("Write", "guides/webhooks.md"), Use("Bash", "make html"), Rest]),
    role("mobile", "Keep drafts while offline",
        &[Think, Use("Read", "lib/sync.dart"), Use("Edit", "lib/drafts.dart"), Use("Bash", "flutter test"), Rest]),
    role("billing", "Add yearly plans",
        &[Ask("Bash", "npm run db:migrate"), Use("Edit", "src/plans.ts"), Think, Use("Bash", "npm test"), Rest]),
    role("infra", "Move the queue to new nodes",
        &[Use("Skill", "deploy"), Use("Bash", "terraform plan"), Think, Ask("Bash", "terraform apply"), Rest]),
    role("orders", "Page the orders endpoint",
        &[Use("Bash", "npm test"), Use("Edit", "src/orders.ts"), Think, Fail("API Error: 500"), Use("Read", "openapi.yaml")]),
    role("analytics", "Chart weekly retention",
        &[Fail("API Error: 529 Overloaded"), Think, Use("Bash", "dbt run"), Use("Edit", "retention.sql"), Rest]),
    role("design", "Tidy the colour tokens",
        &[Ask("AskUserQuestion", "Keep the old token names?"), Use("Edit", "tokens.css"), Think, Rest]),
    role("gifts", "Take gift cards",
        &[Use("Edit", "src/cart.ts"), Use("Bash", "npm test"), Think, Use("Edit", "src/giftCards.ts"), Rest]),
    role("auth", "Rotate the signing keys", &[]),
    role("checkout", "Retry declined cards", &[]),
    role("emails", "Shorten the receipt", &[]),
];

/// Past the cast, each further person joins one of its made-up folders, with another task and another's steps.
pub fn roles(people: usize) -> impl Iterator<Item = Role> {
    let mut folders = Vec::from_iter(CAST.iter().map(|role| role.folder));
    folders.retain(|folder| repository::branch_of(folder).is_none());
    (0..people).map(move |number| match CAST.get(number) {
        Some(role) => *role,
        None => Role {
            folder: folders[(number - CAST.len()) / 3 % folders.len()],
            title: PAST_TITLES[number % PAST_TITLES.len()],
            steps: CAST[number % CAST.len()].steps,
        },
    })
}

/// The text of `agents.yaml`, with those agents who are among the people.
pub fn agents(people: usize, stage: &Path) -> String {
    let entry = |(id, keys): &(&str, &str)| {
        let role = roles(people).find(|role| role.folder == *id)?;
        Some(format!("  - {{id: {id}, cwd: {}, {keys}}}\n", json!(role.cwd(stage))))
    };
    format!("agents:\n{}", String::from_iter(AGENTS.iter().filter_map(entry)))
}

pub const PAST_TITLES: [&str; 10] = [
    "Fix the flaky test",
    "Update the dependencies",
    "Speed up the build",
    "Add logging to the retries",
    "Remove the old feature flag",
    "Handle an empty response",
    "Rename the settings module",
    "Write the release notes",
    "Find the memory leak",
    "Check the input at the edge",
];

/// The folder of each agent's role, which is its id too, and its other keys.
const AGENTS: [(&str, &str); 7] = [
    ("storefront", "name: Storefront, role: web"),
    ("gifts", "name: Gifts, role: web"),
    ("search", "name: Search"),
    ("billing", "name: Billing, role: lead"),
    ("infra", "name: Infra, role: devops, room: server-room"),
    ("docs", "name: Docs, role: docs, room: library"),
    ("design", "name: Design, role: design, room: studio-b"),
];

pub const REVIEWER: &str = "\
---
name: code-reviewer
description: Reviews a change before it is merged
color: green
---
Read the diff, and say what could go wrong.
";

/// What an edit of this file changes.
pub fn patch(file: &str) -> &'static str {
    match file.rsplit('.').next() {
        Some("rs") => "-let score = text_match;\n+let score = text_match * (1.0 + recent_sales.ln_1p());",
        Some("md") => "+# Webhooks\n+\n+Each event is signed, and sent again until you answer it.",
        Some("dart") => "-await api.save(draft);\n+await outbox.add(draft);",
        Some("sql") => "-GROUP BY month\n+GROUP BY date_trunc('week', joined_at)",
        Some("css") => "-  --blue-2: #3584e4;\n+  --accent: #3584e4;",
        _ => concat!(
            " export async function total(ids: string[]) {\n",
            "-  const items = await Promise.all(ids.map(fetchOne));\n",
            "-  if (items.length === 0) throw new Error(\"empty\");\n",
            "+  const items = await Promise.all(ids.map(load));\n",
            "   return items.reduce((sum, item) => sum + item.price, 0);\n",
            " }",
        ),
    }
}

pub const TEST_OUTPUT: &str = "\x1b[32m✓\x1b[0m 124 tests passed in 6.1 s";

/// How each turn ends.
pub const SUMMARY: &str = "\
That is done, and the tests pass. **Two things** changed:

1. The work now happens in one place, behind `load()`.
2. An empty result no longer counts as an error.

```ts
export const load = (id: string) => cache.get(id) ?? fetchOne(id);
```

| Check | Before | After |
|---|---|---|
| Tests | 118 | 124 |
| Slowest | 2.4 s | 0.9 s |
";
