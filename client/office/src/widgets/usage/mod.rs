//! The Usage page: what was used, by day, by model, by project and by session.

mod chart;
mod figures;
mod limits;

use crate::subject::{Place, Subject};
use crate::words;
use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Client, Index, Options, Usage, short_count};
use gtk::glib::{self, clone};
use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};

use self::chart::Chart;
use self::figures::{Measure, Share};
use super::parts::{self, Placeholder, ui};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::{ChosenLink, LinkEvent};
use crate::loader::Loader;

const PERIODS: [(&str, Option<i32>); 4] =
    [("Last 7 Days", Some(7)), ("Last 30 Days", Some(30)), ("Last 90 Days", Some(90)), ("All Time", None)];
/// The rest share one more.
const MOST_BARS: usize = 8;
const MOST_SESSIONS: usize = 25;
const PROGRESS_POLL: Duration = Duration::from_millis(150);
/// A busy team's sums change all the time, and nobody reads them that fast.
const REST: Duration = Duration::from_secs(2);

ui! {
    struct Parts("usage.ui") {
        root: gtk::ScrolledWindow,
        page: gtk::Box,
        by_cost: gtk::ToggleButton,
        host: gtk::DropDown,
        period: gtk::DropDown,
        limits: gtk::FlowBox,
        progress: gtk::ProgressBar,
        content: gtk::Box,
        totals: gtk::Box,
        day_card: gtk::Box,
        day_title: gtk::Label,
        programs: gtk::Box,
        models: gtk::Box,
        projects: gtk::Box,
        sessions: gtk::Box,
        controls: gtk::Box,
        shares: gtk::Box,
    }
}

pub struct UsagePage {
    parts: Parts,
    placeholder: Placeholder,
    chart: Chart,
    link: ChosenLink,
    loader: Loader,
    everyone: RefCell<Rc<AllPeople>>,
    sessions: RefCell<(Vec<Usage>, Measure)>,
}

impl UsagePage {
    pub fn new(hosts: &Hosts) -> Rc<Self> {
        let (parts, link) = (Parts::load(), ChosenLink::new(hosts.here()));
        let placeholder = Placeholder::instead_of(&parts.content);
        let usage = Rc::new(Self {
            parts,
            placeholder,
            chart: Chart::new(),
            link,
            loader: Loader::default(),
            everyone: RefCell::default(),
            sessions: RefCell::default(),
        });
        let parts = &usage.parts;
        parts.page.append(&usage.placeholder.widget);
        parts.day_card.append(&usage.chart);
        parts.period.set_model(Some(&gtk::StringList::new(&PERIODS.map(|(name, _)| name))));
        parts.period.set_selected(1);
        usage.loader.run_while_mapped(&parts.root, &usage, Self::load);
        let reload = clone!(
            #[weak]
            usage,
            move || usage.loader.start(&usage, async |usage| usage.load().await)
        );
        parts.by_cost.connect_toggled(clone!(
            #[strong]
            reload,
            move |_| reload()
        ));
        hosts.offer_in(&parts.host, &usage.link, reload.clone());
        parts.period.connect_selected_notify(move |_| reload());
        usage
    }

    pub fn widget(&self) -> &gtk::ScrolledWindow {
        &self.parts.root
    }

    pub fn set_is_narrow(&self, is_narrow: bool) {
        let Parts { controls, totals, shares, limits, .. } = &self.parts;
        [controls, totals, shares].into_iter().for_each(|row| parts::set_stacked(row, is_narrow));
        shares.set_homogeneous(!is_narrow);
        limits.set_min_children_per_line(if is_narrow { 1 } else { 2 });
    }

    pub fn show_everyone(&self, everyone: &Rc<AllPeople>) {
        let (before, link) = (self.everyone.replace(everyone.clone()), self.link.get());
        if before.team(link.host()).snapshot.limits != everyone.team(link.host()).snapshot.limits {
            self.loader.refresh();
        }
    }

    pub fn hear(&self, host: &str, event: &LinkEvent) {
        if !matches!(event, LinkEvent::Posted(_)) && self.link.get().host() == host {
            self.loader.refresh();
        }
    }

    async fn load(&self) {
        if let Err(error) = self.try_load().await {
            self.placeholder.failed(&error);
        }
        self.parts.progress.set_visible(false);
        glib::timeout_future(REST).await;
    }

    async fn try_load(&self) -> Result<()> {
        let (client, now) = (self.link.client()?, ZonedDateTime::now());
        let since =
            PERIODS[self.parts.period.selected() as usize].1.map(|days| now.date() - (days - 1).days());
        let sums = async |by: &[&str]| {
            let zone = now.time_zone().iana_name().map(str::to_owned);
            let options = Options::default().with_some("since", since.map(|day| day.to_string()));
            client.usage(by, options.with_some("time_zone", zone)).await
        };
        let (total, days) = self.with_progress(&client, sums(&["day", "model"])).await?;
        let (models, projects) = (sums(&["model"]).await?.1, sums(&["project"]).await?.1);
        let ((limits, spenders), budgets) = (client.limits().await?, client.budgets().await?);
        let team = self.everyone.borrow().team(self.link.get().host());
        limits::show(&self.parts.limits, &team, &limits, &spenders, &budgets);
        if total.replies == 0 {
            let advice = if since.is_some() {
                "Choose a longer period."
            } else {
                "Start a session, and its usage appears here."
            };
            self.placeholder.empty(("power-profile-performance-symbolic", "No Usage", advice));
            return Ok(());
        }
        self.placeholder.hide();

        let measure = if self.parts.by_cost.is_active() { Measure::Cost } else { Measure::Tokens };
        let used: Vec<Date> = days.iter().filter_map(|row| row.day.parse().ok()).collect();
        let first = since.or(used.first().copied()).unwrap_or(now.date());
        let (span, columns) = figures::columns(&days, first, used.into_iter().fold(now.date(), Date::max));
        self.parts.day_title.set_text(&format!("By {span}"));
        self.chart.show(columns, measure);
        self.show_totals(&total);
        show_bars(&self.parts.models, "By Model", models.iter().map(Share::of_model).collect(), measure);
        let programs = Vec::from_iter(sums(&["program"]).await?.1.iter().map(Share::of_model));
        self.parts.programs.set_visible(programs.len() > 1);
        show_bars(&self.parts.programs, "By Program", programs, measure);
        let project =
            |row: &Usage| Share { name: self.link.home().shorten(&row.project), ..Share::of_model(row) };
        show_bars(&self.parts.projects, "By Project", projects.iter().map(project).collect(), measure);
        self.show_sessions(sums(&["session", "project"]).await?.1, measure);
        Ok(())
    }

    /// Each opens its conversation. Rows that are as they were stay, with the keyboard if one has that.
    fn show_sessions(&self, mut rows: Vec<Usage>, measure: Measure) {
        rows.sort_by(|a, b| measure.of(b.cost()).total_cmp(&measure.of(a.cost())));
        let (card, link, total) = (&self.parts.sessions, self.link.get(), rows.len());
        rows.truncate(MOST_SESSIONS);
        if self.sessions.replace((rows.clone(), measure)) == (rows.clone(), measure) {
            return;
        }
        parts::clear(card);
        let title = if total > rows.len() {
            format!("By Session: the Top {} of {total}", rows.len())
        } else {
            "By Session".to_owned()
        };
        card.append(&parts::line(&title, &["heading"]));
        let longest = rows.iter().map(|row| measure.of(row.cost())).fold(f64::MIN_POSITIVE, f64::max);
        for row in rows {
            let title = words::or(&row.label, row.session.get(..8).unwrap_or(&row.session));
            let share = Share {
                name: words::joined([title, words::file_name(&row.project)]),
                ..Share::of_model(&row)
            };
            let content = share_row(&share, measure, longest, gtk::pango::EllipsizeMode::Middle);
            let button = gtk::Button::builder().child(&content).css_classes(["flat", "share"]).build();
            parts::set_spoken(&button, &format!("Open {}, {}", share.name, measure.text(share.cost)));
            parts::set_opens(&button, Place::on(link.host(), Subject::Session(row.session)));
            card.append(&button);
        }
    }

    async fn with_progress<T>(&self, client: &Client, sums: impl Future<Output = T>) -> T {
        let mut sums = pin!(sums);
        loop {
            if let Ok(sums) = tokio::time::timeout(PROGRESS_POLL, &mut sums).await {
                return sums;
            }
            let progress = client.progress(Index::Usage).await.unwrap_or_default();
            self.parts.progress.set_visible(progress.total_bytes > 0);
            self.parts.progress.set_fraction(progress.done_bytes as f64 / progress.total_bytes.max(1) as f64);
        }
    }

    fn show_totals(&self, total: &Usage) {
        let unpriced = match total.unpriced_tokens {
            0 => format!(
                "{} {}",
                short_count(total.replies),
                if total.replies == 1 { "reply" } else { "replies" }
            ),
            tokens => format!("{} tokens have no price", short_count(tokens)),
        };
        let read = total.input + total.cache_read + total.cache_write;
        let cached = format!("{:.0}% from the cache", 100.0 * total.cache_read as f64 / read.max(1) as f64);
        parts::clear(&self.parts.totals);
        for (name, figure, note) in [
            ("Cost", total.cost().to_string(), unpriced),
            ("Tokens In", short_count(read), cached),
            (
                "Tokens Out",
                short_count(total.output),
                format!("{} a reply", short_count(total.output / total.replies)),
            ),
        ] {
            let lines = [(name, "heading"), (&figure, "title-1"), (&note, "dim-label")];
            let card =
                parts::column(2, &lines.map(|(text, class)| parts::line(text, &[class]).upcast()).each_ref());
            card.add_css_class("card");
            self.parts.totals.append(&card);
        }
    }
}

fn show_bars(card: &gtk::Box, title: &str, mut shares: Vec<Share>, measure: Measure) {
    shares.sort_by(|a, b| measure.of(b.cost).total_cmp(&measure.of(a.cost)));
    if shares.len() > MOST_BARS + 1 {
        let rest = shares.split_off(MOST_BARS);
        shares.push(Share {
            name: format!("{} others", rest.len()),
            color: "#9a9996".into(),
            cost: figures::sum(&rest),
        });
    }
    let longest = shares.iter().map(|share| measure.of(share.cost)).fold(f64::MIN_POSITIVE, f64::max);
    parts::clear(card);
    card.append(&parts::line(title, &["heading"]));
    shares
        .iter()
        .for_each(|share| card.append(&share_row(share, measure, longest, gtk::pango::EllipsizeMode::Start)));
}

fn share_row(share: &Share, measure: Measure, longest: f64, cut: gtk::pango::EllipsizeMode) -> gtk::Box {
    let name = parts::line(&share.name, &[]);
    name.set_ellipsize(cut);
    let figure = gtk::Label::builder().label(measure.text(share.cost)).css_classes(["numeric"]).build();
    let labels = parts::row(8, &[name.upcast_ref(), figure.upcast_ref()]);
    parts::column(3, &[labels.upcast_ref(), bar(measure.of(share.cost) / longest, &share.color).upcast_ref()])
}

fn bar(fraction: f64, color: &str) -> gtk::DrawingArea {
    let (bar, color) = (gtk::DrawingArea::builder().content_height(6).build(), chart::color(color));
    bar.set_draw_func(move |_, cairo, width, height| {
        let radius = f64::from(height) / 2.0;
        cairo.set_line_width(2.0 * radius);
        cairo.set_line_cap(gtk::cairo::LineCap::Round);
        for (length, color) in [(1.0, color.with_alpha(0.14)), (fraction, color)] {
            cairo.set_source_color(&color);
            cairo.move_to(radius, radius);
            cairo.line_to(radius + length * (f64::from(width) - 2.0 * radius), radius);
            // Cairo fails only when memory runs out.
            let _ = cairo.stroke();
        }
    });
    bar
}
