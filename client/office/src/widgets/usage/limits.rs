//! The cards at the top of the Usage page: each limit with its pace and its spenders, and the budgets.

use adw::prelude::*;
use bullpen_dbus::project::Tone;
use bullpen_dbus::{Budget, Limit, Spender, dollars, time_until};

use crate::team::HostPeople;
use crate::widgets::parts;
use crate::words;

pub fn show(
    cards: &gtk::FlowBox,
    team: &HostPeople,
    limits: &[Limit],
    spenders: &[Spender],
    budgets: &[Budget],
) {
    while let Some(card) = cards.first_child() {
        cards.remove(&card);
    }
    let of_limits = limits.iter().map(|limit| limit_card(&team.title_of(limit), limit, spenders));
    for card in of_limits.chain((!budgets.is_empty()).then(|| budgets_card(budgets))) {
        card.add_css_class("card");
        cards.insert(&gtk::FlowBoxChild::builder().child(&card).focusable(false).build(), -1);
    }
    cards.set_visible(cards.first_child().is_some());
}

fn limit_card(title: &str, limit: &Limit, spenders: &[Spender]) -> gtk::Box {
    let card = parts::column(6, &[]);
    card.append(&figure(title, &format!("{:.0}%", limit.used_percent), "heading"));
    card.append(&meter(limit.used_percent / 100.0, limit.tone()));
    let reset = format!("Resets {} (in {}).", words::at(limit.resets_usec), time_until(limit.resets_usec));
    let (pace, class) = match limit.reaches_usec {
        _ if limit.used_percent >= 100.0 => ("It has been reached.".to_owned(), "error"),
        0 => ("At the present pace it lasts until then.".to_owned(), "dim-label"),
        time => (format!("At the present pace it is reached {}.", words::at(time)), "warning"),
    };
    card.append(&parts::line(&reset, &["caption"]));
    card.append(&parts::line(&pace, &["caption", class]));
    for spender in spenders.iter().filter(|spender| spender.spends(limit)) {
        let share = format!("{:.0}% · {}", spender.percent, dollars(spender.cost_usd));
        card.append(&figure(&words::joined([&spender.name, &spender.title]), &share, "caption"));
    }
    card
}

fn budgets_card(budgets: &[Budget]) -> gtk::Box {
    let card = parts::column(6, &[parts::line("Budgets", &["heading"]).upcast_ref()]);
    for Budget { name, spent_usd, ceiling_usd, .. } in budgets {
        let amounts = format!("{} of {}", dollars(*spent_usd), dollars(*ceiling_usd));
        card.append(&figure(words::or(name, "Today"), &amounts, "caption"));
        card.append(&meter(
            spent_usd / ceiling_usd,
            if spent_usd < ceiling_usd { Tone::Plain } else { Tone::Bad },
        ));
    }
    card
}

fn figure(name: &str, value: &str, class: &str) -> gtk::Box {
    let value = gtk::Label::builder().label(value).css_classes([class, "numeric"]).build();
    parts::row(12, &[parts::line(name, &[class]).upcast_ref(), value.upcast_ref()])
}

fn meter(fraction: f64, tone: Tone) -> gtk::Box {
    let meter = parts::column(
        0,
        &[gtk::ProgressBar::builder().fraction(fraction.clamp(0.0, 1.0)).build().upcast_ref()],
    );
    meter.add_css_class("limit");
    parts::set_tone_class(&meter, tone.as_str());
    meter
}
