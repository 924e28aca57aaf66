//! An account's limits, and the user's budgets.

use crate::closed_set::closed_set;
use crate::project::{Tone, Widget};
use crate::record::{object, record};
use crate::time_until;

closed_set! {
    LimitWindow {
        FiveHour = "five_hour",
        SevenDay = "seven_day",
    }
}

impl LimitWindow {
    pub fn length_ms(self) -> u64 {
        let hours = if self == Self::FiveHour { 5 } else { 7 * 24 };
        hours * 60 * 60 * 1000
    }

    pub fn short_name(self) -> &'static str {
        if self == Self::FiveHour { "5h" } else { "7d" }
    }

    pub fn title(self) -> &'static str {
        if self == Self::FiveHour { "Five-hour limit" } else { "Weekly limit" }
    }
}

object! {
    /// One limit of one account, as its program last reported it. It goes when it resets.
    Limit = "org.bullpen.Office1.Limit" {
        /// The account's folder.
        account: String = "Account",
        window: LimitWindow = "Window",
        used_percent: f64 = "UsedPercent",
        resets_usec: u64 = "ResetsUSec",
        /// When the present pace uses it up, if that is before it resets. Only a listing has it.
        reaches_usec: u64 = "ReachesUSec",
    }
}

impl Limit {
    pub fn tone(&self) -> Tone {
        match self.used_percent {
            90.0.. => Tone::Bad,
            75.0.. => Tone::Warning,
            _ => Tone::Plain,
        }
    }

    /// `5h 62%`.
    pub fn brief(&self) -> String {
        format!("{} {:.0}%", self.window.short_name(), self.used_percent)
    }

    /// For the status line: `5h 62% ↻ 1h 6m`.
    pub fn widget(&self) -> Widget {
        let text = format!("{} ↻ {}", self.brief(), time_until(self.resets_usec));
        Widget { id: self.window.as_str().to_owned(), text, tone: self.tone() }
    }
}

record! {
    /// A session's part in what this machine has used of a limit.
    Spender {
        account: String = "Account",
        window: LimitWindow = "Window",
        session: String = "Session",
        name: String = "Name",
        title: String = "Title",
        cost_usd: f64 = "CostUSD",
        /// Of the cost of all sessions in that window.
        percent: f64 = "Percent",
    }
}

impl Spender {
    pub fn spends(&self, limit: &Limit) -> bool {
        (&self.account, self.window) == (&limit.account, limit.window)
    }
}

record! {
    Budget {
        /// Empty for the daily budget.
        agent: String = "Agent",
        name: String = "Name",
        /// Zero if there is no budget.
        budget_usd: f64 = "BudgetUSD",
        /// With all that the user has granted since.
        ceiling_usd: f64 = "CeilingUSD",
        spent_usd: f64 = "SpentUSD",
        /// These have no price, and so count for nothing.
        unpriced_tokens: u64 = "UnpricedTokens",
        since_usec: u64 = "SinceUSec",
    }
}

impl Budget {
    /// `Ada has spent $2.10 of $2.00`.
    pub fn summary(&self) -> String {
        let (spent, ceiling) = (dollars(self.spent_usd), dollars(self.ceiling_usd));
        match &*self.agent {
            "" => format!("Today has cost {spent} of {ceiling}"),
            _ => format!("{} has spent {spent} of {ceiling}", self.name),
        }
    }
}

/// With cents, and for a tiny amount with as many places as it takes to show one.
pub fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.01 { format!("${usd:.4}") } else { format!("${:.2}", usd.abs()) }
}
