//! Measures the real office with a made-up team. The benchmark's `office` part runs it and judges the figures.

mod cast;
mod memory;

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bullpen_dbus::State;
use bullpen_office::{Daylight, OfficeView, Person};
use clap::Parser;
use gtk::glib::{self, clone};
use gtk::prelude::*;

/// What a 1440x900 window leaves beside its sidebar and under its header.
const SIZE: (i32, i32) = (1120, 850);
const FRAME_SECONDS: f64 = 1.0 / 30.0;
const ROUNDS: usize = 5;
const FRAMES_IN_ROUND: usize = 40;

#[derive(Parser)]
enum Measure {
    /// Print the median frame in ms: of an empty GLArea, and then with each number of people
    Times { people: Vec<usize> },
    /// Print the frames in five seconds: at work, then hidden, then quiet for a minute
    Rest,
    /// Print the private memory in MB after each thousand frames, while people come and go
    Memory { thousands: usize },
}

fn main() -> Result<()> {
    let measure = Measure::parse();
    adw::init()?;
    bullpen_office::load_style();
    let figures = match measure {
        Measure::Times { people } => times(&people)?,
        Measure::Rest => rest()?,
        Measure::Memory { thousands } => memory(thousands)?,
    };
    println!("{}", Vec::from_iter(figures.iter().map(|figure| format!("{figure:.2}"))).join(" "));
    Ok(())
}

fn office_with(team: impl Iterator<Item = Person>) -> OfficeView {
    let office: OfficeView = glib::Object::new();
    office.set_daylight(Daylight::Day);
    office.set_people(&Vec::from_iter(&Vec::from_iter(team)));
    office
}

/// They take turns in one window, so that a slow moment of the machine hits all alike.
fn times(sizes: &[usize]) -> Result<Vec<f64>> {
    let (stack, empty) = (gtk::Stack::new(), gtk::GLArea::new());
    empty.connect_render(|_, _| glib::Propagation::Stop);
    stack.add_child(&empty);
    let offices = Vec::from_iter(sizes.iter().map(|people| office_with((0..*people).map(cast::person))));
    offices.iter().for_each(|office| drop(stack.add_child(office)));
    let window = cast::window(&stack, SIZE.0, SIZE.1);
    let clock = window.frame_clock().context("the window is not shown")?;
    let (began, took) = (Rc::new(Cell::new(Instant::now())), Rc::new(Cell::new(Duration::ZERO)));
    clock.connect_before_paint(clone!(
        #[strong]
        began,
        move |_| began.set(Instant::now())
    ));
    clock.connect_after_paint(clone!(
        #[strong]
        took,
        move |_| took.set(began.get().elapsed())
    ));

    let (mut all, mut now) = (vec![Vec::new(); 1 + offices.len()], glib::monotonic_time() as f64 / 1e6);
    for turn in (0..ROUNDS).flat_map(|_| 0..=offices.len()) {
        let office = turn.checked_sub(1).map(|index| &offices[index]);
        stack.set_visible_child(
            office.map_or(empty.upcast_ref::<gtk::Widget>(), |office| office.upcast_ref()),
        );
        for _ in 0..FRAMES_IN_ROUND {
            now += FRAME_SECONDS;
            office.map_or_else(|| empty.queue_render(), |office| office.set_time(now));
            cast::paint(&window)?;
            all[turn].push(took.get());
        }
    }
    all.iter_mut().for_each(|times| times.sort());
    Ok(all.iter().map(|times| times[times.len() / 2].as_secs_f64() * 1e3).collect())
}

fn rest() -> Result<Vec<f64>> {
    let (stack, office) = (gtk::Stack::new(), office_with((0..12).map(cast::person)));
    let other = gtk::Label::new(Some("Another page"));
    stack.add_child(&office);
    stack.add_child(&other);
    let window = cast::window(&stack, SIZE.0, SIZE.1);
    let clock = window.frame_clock().context("the window is not shown")?;
    let wait = |seconds| glib::MainContext::default().block_on(glib::timeout_future_seconds(seconds));
    let frames_after = |seconds| {
        wait(seconds);
        let before = clock.frame_counter();
        wait(5);
        (clock.frame_counter() - before) as f64
    };
    let at_work = frames_after(3);
    stack.set_visible_child(&other);
    let hidden = frames_after(2);
    stack.set_visible_child(&office);
    // One is on the sofa already, and the others stay at their desks.
    let idle = |number| Person {
        state: State::Idle,
        break_usec: (number == 0).then_some(0),
        ..cast::person(number)
    };
    office.clear();
    office.set_people(&Vec::from_iter(&Vec::from_iter((0..12).map(idle))));
    Ok(vec![at_work, hidden, frames_after(60)])
}

fn memory(thousands: usize) -> Result<Vec<f64>> {
    let office = office_with(std::iter::empty());
    let window = cast::window(&office, SIZE.0, SIZE.1);
    let mut figures = Vec::new();
    for frame in 0..thousands * 1000 {
        office.set_time(frame as f64 * FRAME_SECONDS);
        // Every two seconds one leaves, and one who has never been here comes.
        if frame % 60 == 0 {
            office.set_people(&Vec::from_iter(&Vec::from_iter((frame / 60..).take(24).map(cast::person))));
        }
        cast::paint(&window)?;
        if frame % 1000 == 999 {
            figures.push(memory::private_megabytes()?);
        }
    }
    Ok(figures)
}
