//! A made-up team of any size, and a window that shows the real office with no daemon.

use bullpen_dbus::{Session, State};
use bullpen_office::{Group, Person};
use bullpen_scene::{Color, Room};
use gtk::glib;
use gtk::prelude::*;

const NAMES: [&str; 12] = [
    "Storefront",
    "Billing",
    "Infra",
    "Docs",
    "Explore",
    "mobile",
    "Design",
    "orders",
    "Search",
    "analytics",
    "auth",
    "Checkout",
];
const REPOSITORIES: [&str; 3] = ["shop", "billing", "mobile"];
const TOOLS: [&str; 5] =
    ["Bash: npm test", "Edit: src/cart.ts", "Read: lib/sync.dart", "Grep: boost_factor", "Bash: cargo build"];

/// Of each twelve, one is a specialist and three are on a break. One of each twenty-four waits.
pub fn person(number: usize) -> Person {
    let (dozen, place) = (number / 12, number % 12);
    let name = if dozen == 0 { NAMES[place].to_owned() } else { format!("{} {}", NAMES[place], dozen + 1) };
    let (state, detail) = match place {
        1 if dozen.is_multiple_of(2) => (State::Waiting, "Bash: npm run db:migrate"),
        4 => (State::Working, "For Storefront · Read: src/app.ts"),
        5 | 7 | 10 => (State::Idle, ""),
        8 => (State::Thinking, ""),
        9 if dozen == 0 => (State::Error, "API Error: 529 Overloaded"),
        _ => (State::Working, TOOLS[number % TOOLS.len()]),
    };
    let since_usec = glib::real_time().unsigned_abs() - 40_000_000;
    let session = Session { persona: name.clone(), name, state, since_usec, ..Session::default() };
    let plain = Person { detail: detail.to_owned(), ..Person::of_session(&session, None) };
    let plain = Person {
        context: (number * 7 % 10 + 3) as f32 / 13.0,
        repository: REPOSITORIES[place / 4].to_owned()
            + &if dozen == 0 { String::new() } else { format!("-{}", dozen + 1) },
        break_usec: plain.break_usec.and(Some(0)),
        ..plain
    };
    match place {
        2 => Person { room: Room::ServerRoom, skill: "deploy".to_owned(), ..plain },
        3 => Person { room: Room::Library, ..plain },
        4 => Person {
            room: Room::Library,
            group: Group::Specialists,
            look: plain.look.wearing(Color(0x22B8CF)),
            caller: Some(NAMES[0].to_owned()).filter(|_| dozen < 2),
            context: 0.0,
            ..plain
        },
        6 | 11 => Person { room: Room::Studio, ..plain },
        _ => plain,
    }
}

pub fn window(child: &impl IsA<gtk::Widget>, width: i32, height: i32) -> gtk::Window {
    let window = gtk::Window::builder().child(child).decorated(false).resizable(false).build();
    child.set_size_request(width, height);
    window.present();
    window
}

/// Runs the main loop until the window has painted once more.
pub fn paint(window: &gtk::Window) -> anyhow::Result<()> {
    let clock = window.frame_clock().ok_or_else(|| anyhow::anyhow!("the window is not shown"))?;
    let painted = std::rc::Rc::new(std::cell::Cell::new(false));
    let handler = clock.connect_after_paint(glib::clone!(
        #[strong]
        painted,
        move |_| painted.set(true)
    ));
    clock.request_phase(gtk::gdk::FrameClockPhase::AFTER_PAINT);
    while !painted.get() {
        glib::MainContext::default().iteration(true);
    }
    clock.disconnect(handler);
    Ok(())
}
