//! The office as a place: its light and breaks, what the window remembers, and other kinds of desktop.

use std::fs;

use bullpen_tests::{Desktop, Picture, until};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

const PREFERENCES: &str = ".config/bullpen/window.ini";
/// Ctrl+J opens this person's conversation.
const OPENED: &str = "label: Message api";

fn with_someone_waiting() -> (Desktop, bullpen_demo::Actor) {
    let desktop = Desktop::still();
    let mut actor = desktop.world.actor("/code/api");
    actor.ask("Bash", json!({"command": "make"})).unwrap();
    (desktop, actor)
}

pub fn close(desktop: &Desktop) {
    desktop.xdotool("key ctrl+q");
    until("the window to close", || desktop.world.named("bullpen-office"), Vec::is_empty);
}

#[test]
fn the_light_follows_the_clock_or_the_preference() {
    let (mut desktop, _actor) = with_someone_waiting();
    let is_night = |picture: &Picture| picture.is_furnished() && picture.tint()[0] < 110;
    let is_day = |picture: &Picture| picture.is_furnished() && picture.tint()[0] > 160;
    // A zone in which it is about one in the morning.
    let hour = Timestamp::now().as_second() / 3600 % 24;
    desktop.world.set("TZ", format!("ZZZ{:+}", (hour + 11) % 24 - 12));
    desktop.world.write(PREFERENCES, "# Mine\n");
    let window = desktop.open_office();
    desktop.expect_picture("night", |picture| is_night(picture) && picture.amber().len() > 2000);

    desktop.xdotool("key ctrl+comma");
    desktop.expect_active("Preferences");
    desktop.click("label: Follow the Clock");
    desktop.expect_widget("label: Sunset");
    desktop.xdotool("key Down Return");
    let saved = || fs::read_to_string(desktop.world.path(PREFERENCES)).unwrap();
    until("the choice to be saved", saved, |text| text.contains("light=day") && text.contains("# Mine"));
    desktop.expect_picture("preferences", |_| true);
    // Escape would go to the list of choices if that were still closing.
    desktop.xdotool("key alt+F4");
    desktop.expect_active("Bullpen");
    desktop.expect_picture("day", is_day);
    assert_eq!(window.text(), "");
}

#[test]
fn preferences_saved_on_windows_are_read_and_a_wrong_value_is_named() {
    let (desktop, _actor) = with_someone_waiting();
    desktop.world.write(PREFERENCES, "\u{feff}[Office]\r\nlight = Night \r\nfloating-sidebar=yes\r\n");
    desktop.open_office();
    desktop.expect_widget("label: window.ini: floating-sidebar in [Office] must be true or false");
    desktop.expect_picture("night-by-choice", |picture| picture.is_furnished() && picture.tint()[0] < 110);
}

#[test]
fn size_camera_and_sidebar_are_as_they_were_left() {
    let (desktop, _actor) = with_someone_waiting();
    let window = desktop.open_office();
    desktop.expect_widget("list item: api, waiting");
    desktop.resize(800, 600);
    let home = desktop.expect_settled("small", |picture| !picture.amber().is_empty());
    desktop.xdotool("key plus Left Left Escape");
    desktop.expect_no_widget("list item: api");
    desktop.xdotool("getactivewindow windowmove 0 0");
    let left = desktop.expect_settled("small-turned", |picture| !picture.is_like(&home));
    close(&desktop);

    let again = desktop.open_office();
    desktop.expect_widget("button: api · waiting");
    desktop.expect_active("Bullpen");
    assert_eq!(desktop.window_size(), (800, 600));
    desktop.xdotool("getactivewindow windowmove 0 0");
    desktop.expect_picture("small-again", |picture| picture.is_like(&left));
    assert_eq!(window.text() + &again.text(), "");
}

#[test]
fn escape_closes_the_switcher_then_full_screen_then_the_floating_sidebar() {
    let (desktop, _actor) = with_someone_waiting();
    desktop.world.write(PREFERENCES, "[Office]\nlight=sunset\nfloating-sidebar=true\n");
    let window = desktop.open_office();
    desktop.expect_widget("list item: api, waiting");
    desktop.expect_active("Bullpen");
    desktop.resize(1300, 800);
    desktop.xdotool("key ctrl+j");
    desktop.expect_widget(OPENED);
    desktop.expect_settled("floating", |picture| !picture.amber().is_empty());
    desktop.xdotool("key F11");
    until("full screen", || desktop.window_size(), |size| *size == (1440, 900));
    desktop.xdotool("key ctrl+k");
    desktop.expect_active("Find");

    desktop.xdotool("key Escape");
    desktop.expect_active("Bullpen");
    assert_eq!(desktop.window_size(), (1440, 900));
    desktop.xdotool("key Escape");
    until("its own size again", || desktop.window_size(), |size| *size == (1300, 800));
    desktop.expect_widget(OPENED);
    desktop.xdotool("key Escape");
    desktop.expect_widget("list item: api, waiting");
    desktop.xdotool("key Escape");
    desktop.expect_no_widget("list item: api");
    desktop.xdotool("key ctrl+j");
    desktop.expect_widget(OPENED);
    assert_eq!(window.text(), "");
}

#[test]
fn the_keyboard_reaches_each_person_and_a_screen_reader_hears_their_state() {
    let (desktop, _actor) = with_someone_waiting();
    let mut other = desktop.world.actor("/code/web");
    other.prompt("go").unwrap();
    let window = desktop.open_office();
    desktop.expect_widget("button: api · waiting · Bash: make");
    desktop.expect_widget("button: web · thinking");
    desktop.expect_active("Bullpen");
    desktop.xdotool("key Tab Right");
    desktop.expect_settled("focus-ring", |picture| picture.find(0x3584E4).len() > 200);
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Message web");

    desktop.xdotool("key ctrl+question");
    desktop.expect_widget("label: Office or Desk");
    desktop.expect_picture("shortcuts", |_| true);
    desktop.dismiss("Shortcuts");
    desktop.xdotool("key F10");
    desktop.expect_menu_item("About Bullpen");
    desktop.xdotool("key b");
    desktop.expect_widget("label: The office for your coding agents");
    desktop.expect_picture("about", |_| true);
    assert_eq!(window.text(), "");
}

#[test]
fn someone_who_waits_off_screen_has_a_pointer_that_leads_to_them() {
    let (desktop, _actor) = with_someone_waiting();
    desktop.open_office();
    desktop.expect_settled("before-panning", |picture| !picture.amber().is_empty());
    desktop.xdotool("key --repeat 9 plus");
    desktop.xdotool("key --repeat 45 shift+Right");
    let is_at_the_edge = |picture: &Picture| {
        let amber = picture.amber();
        amber.len() > 500 && amber.iter().all(|(x, _)| *x < 330) && amber.iter().any(|(x, _)| *x < 40)
    };
    let (x, y) = desktop.expect_settled("edge-pointer", is_at_the_edge).amber().into_iter().min().unwrap();
    desktop.xdotool(&format!("mousemove {} {y} click 1", x + 12));
    desktop.expect_widget(OPENED);
    desktop.expect_picture("led-to-them", |picture| picture.amber().iter().any(|(x, _)| *x > 500));
}

#[test]
fn five_idle_minutes_send_someone_to_the_lounge_and_work_brings_them_back() {
    let desktop = Desktop::still();
    let mut actor = desktop.world.actor("/code/api");
    let window = desktop.open_office();
    desktop.expect_widget("list item: api, idle");
    let at_desk = desktop.expect_settled("at-desk", |_| true);
    // Nothing is written when the five minutes are up, so the window has to notice by itself.
    actor.idle_since(Timestamp::now() - SignedDuration::from_secs(5 * 60 - 4)).unwrap();
    desktop.expect_settled("on-the-sofa", |picture| picture.difference(&at_desk) > 100_000);
    actor.prompt("go").unwrap();
    desktop.expect_picture("back-at-work", |picture| picture.difference(&at_desk) < 30_000);
    assert_eq!(window.text(), "");
}

#[test]
fn at_scale_factor_two_everything_is_twice_as_large() {
    let (mut desktop, _actor) = with_someone_waiting();
    desktop.world.set("GDK_SCALE", "2");
    let window = desktop.open_office();
    let stem_is_wide = |picture: &Picture| {
        let amber = picture.amber();
        let widths = Vec::from_iter(amber.chunk_by(|a, b| a.1 == b.1).map(<[_]>::len));
        amber.len() > 8000 && widths.iter().filter(|width| **width == 4).count() > 4
    };
    desktop.expect_settled("scale-2", stem_is_wide);
    assert_eq!(window.text(), "");
}

#[test]
fn it_runs_under_a_wayland_compositor() {
    let (mut desktop, _actor) = with_someone_waiting();
    desktop.start_wayland();
    let window = desktop.open_office();
    desktop.expect_widget("button: api · waiting");
    desktop.expect_picture("wayland", |picture| picture.is_furnished() && picture.amber().len() > 2000);
    assert_eq!(window.text(), "");
}
