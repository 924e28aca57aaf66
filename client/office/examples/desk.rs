//! Measures the real window on a real daemon. The benchmark's `desk` part sets the scene and judges the figures.

mod memory;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bullpen_office::{Opening, Place, PlaceVariant, Subject};
use clap::{Parser, Subcommand};
use gtk::prelude::*;
use gtk::{gio, glib};

use self::memory::private_megabytes;

const ROUNDS: usize = 15;
const SWITCHES: usize = 200;
const SCROLLED_FRAMES: usize = 300;
const WHEEL_PIXELS: f64 = 54.0;
const PATIENCE: Duration = Duration::from_secs(30);
/// Long enough for a conversation to make the rows round those in sight, and to colour its code.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    opening: Opening,
    #[command(subcommand)]
    measure: Measure,
}

#[derive(Subcommand)]
enum Measure {
    /// Print the median ms to open the empty session, to open a long one, and to switch between the long ones.
    /// Then print the private memory in MB before and after 200 more switches.
    Switch { empty: String, long: Vec<String> },
    /// Open these agents side by side, print a line, and once they stream, print how long the main thread is held:
    /// the median, the 99th percentile and the longest, in ms.
    Stream { agents: Vec<String> },
    /// Open the changes of this session, whose first line starts with these words, and print the ms until that line
    /// is shown. Then print the median and the 99th percentile of a frame in ms: first at three lines a frame, as a
    /// wheel scrolls, and then for jumps through the whole diff.
    Diff { session: String, first_words: String },
}

fn main() -> Result<glib::ExitCode> {
    let Arguments { opening, measure } = Arguments::parse();
    glib::spawn_future_local(async {
        let figures = run(measure).await.expect("the measuring has failed");
        println!("{}", Vec::from_iter(figures.iter().map(|figure| format!("{figure:.2}"))).join(" "));
        gio::Application::default().inspect(ApplicationExt::quit);
    });
    bullpen_office::run(opening)
}

async fn run(measure: Measure) -> Result<Vec<f64>> {
    glib::timeout_future_seconds(3).await;
    let application = gio::Application::default().and_downcast::<gtk::Application>();
    let window = application.and_then(|application| application.active_window()).context("no window")?;
    window.activate_action("win.page", Some(&"desk".to_variant()))?;
    match measure {
        Measure::Switch { empty, long } => switch(&window, &empty, &long).await,
        Measure::Stream { agents } => stream(&window, agents).await,
        Measure::Diff { session, first_words } => diff(&window, session, &first_words).await,
    }
}

/// The last message of each long session is its own id.
async fn switch(window: &gtk::Window, empty: &str, long: &[String]) -> Result<Vec<f64>> {
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        let steps = [(empty, "No Messages Yet"), (&long[0], &long[0]), (&long[1], &long[1])];
        for (times, (session, last_words)) in times.iter_mut().zip(steps) {
            times.push(open(window, session, last_words).await?);
        }
    }
    let before = private_megabytes()?;
    for session in long.iter().cycle().take(SWITCHES) {
        open(window, session, session).await?;
    }
    let medians = times.map(|times| percentile(times, 50));
    Ok([&medians[..], &[before, private_megabytes()?]].concat())
}

/// Returns the time until the end of the first frame that shows these words.
async fn open(window: &gtk::Window, session: &str, words: &str) -> Result<Duration> {
    let (place, began) = (Place::on("", Subject::Session(session.to_owned())), Instant::now());
    window.activate_action("win.open", Some(&place.to_variant()))?;
    let took = until_shown(window, words).await? - began;
    glib::timeout_future(PAUSE).await;
    Ok(took)
}

async fn until_shown(window: &gtk::Window, words: &str) -> Result<Instant> {
    let clock = window.frame_clock().context("the window is not shown")?;
    let (sender, mut shown) = tokio::sync::mpsc::unbounded_channel();
    let (root, wanted) = (window.clone(), words.to_owned());
    let handler = clock.connect_after_paint(move |_| {
        let painted = Instant::now();
        shows(root.upcast_ref(), &wanted).then(|| sender.send(painted));
    });
    let painted = glib::future_with_timeout(PATIENCE, shown.recv()).await;
    clock.disconnect(handler);
    painted.ok().flatten().with_context(|| format!("{words:?} is never shown"))
}

fn shows(widget: &gtk::Widget, words: &str) -> bool {
    let mut children = std::iter::successors(widget.first_child(), WidgetExt::next_sibling);
    let is_it = |label: &gtk::Label| label.width() > 0 && label.text().starts_with(words);
    widget.is_mapped()
        && (widget.downcast_ref().is_some_and(is_it) || children.any(|child| shows(&child, words)))
}

/// A timer that is due every millisecond runs between any two things that the main thread does.
async fn stream(window: &gtk::Window, agents: Vec<String>) -> Result<Vec<f64>> {
    for agent in agents {
        window
            .activate_action("win.open-beside", Some(&Place::on("", Subject::Agent(agent)).to_variant()))?;
    }
    println!("open");
    until_shown(window, "Streaming").await?;
    glib::timeout_future_seconds(2).await;
    let (began, mut holds) = (Instant::now(), Vec::new());
    while began.elapsed() < Duration::from_secs(8) {
        let asked = Instant::now();
        glib::timeout_future_with_priority(glib::Priority::HIGH, Duration::from_millis(1)).await;
        holds.extend(
            asked.elapsed().checked_sub(Duration::from_millis(1)).filter(|hold| hold.as_millis() > 0),
        );
    }
    ensure!(holds.len() > 50, "nothing has streamed");
    Ok([50, 99, 100].map(|share| percentile(holds.clone(), share)).to_vec())
}

async fn diff(window: &gtk::Window, session: String, first_words: &str) -> Result<Vec<f64>> {
    let began = Instant::now();
    window.activate_action("win.open", Some(&Place::on("", Subject::Session(session)).to_variant()))?;
    window.activate_action("win.chat", Some(&"review".to_variant()))?;
    let mut figures = vec![(until_shown(window, first_words).await? - began).as_secs_f64() * 1e3];
    glib::timeout_future_seconds(3).await;
    let rows = with_class(window.upcast_ref(), "diff-rows").and_then(|rows| rows.first_child());
    let position = rows.and_downcast::<gtk::ScrolledWindow>().context("no diff")?.vadjustment();
    let clock = window.frame_clock().context("the window is not shown")?;
    let (sender, mut painted) = tokio::sync::mpsc::unbounded_channel();
    clock.connect_after_paint(move |_| _ = sender.send(()));
    for step in [WHEEL_PIXELS, position.upper() / (2 * SCROLLED_FRAMES) as f64] {
        let mut times = Vec::new();
        for _ in 0..SCROLLED_FRAMES {
            while painted.try_recv().is_ok() {}
            let began = Instant::now();
            position.set_value(position.value() + step);
            painted.recv().await;
            // The lines get their colours between two frames, and that time counts too.
            glib::timeout_future_with_priority(glib::Priority::DEFAULT_IDLE, Duration::ZERO).await;
            times.push(began.elapsed());
        }
        figures.extend([50, 99].map(|share| percentile(times.clone(), share)));
    }
    Ok(figures)
}

fn with_class(widget: &gtk::Widget, class: &str) -> Option<gtk::Widget> {
    if widget.has_css_class(class) {
        return Some(widget.clone());
    }
    let children = std::iter::successors(widget.first_child(), WidgetExt::next_sibling);
    children.filter(WidgetExt::is_mapped).find_map(|child| with_class(&child, class))
}

fn percentile(mut times: Vec<Duration>, share: usize) -> f64 {
    times.sort();
    times[(times.len() - 1) * share / 100].as_secs_f64() * 1e3
}
