//! A desktop in a world: Xvfb, a window manager, the accessibility bus and dunst.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use serde_json::Value;

use crate::accessibility::Area;
use crate::programs::{self, INSTALL_HINT};
use crate::{DEADLINE, Recording, World, accessibility, eventually, until};

const WIDTH: usize = 1440;
const HEIGHT: usize = 900;
/// Where Debian and Fedora have it, and where Arch does.
const ACCESSIBILITY_LAUNCHERS: [&str; 2] =
    ["/usr/libexec/at-spi-bus-launcher", "/usr/lib/at-spi-bus-launcher"];

pub struct Desktop {
    pub world: World,
    calls: Recording,
}

/// What a program asked the notification server to show.
#[derive(Debug, PartialEq)]
pub struct Notification {
    pub summary: String,
    pub body: String,
    pub replaces_another: bool,
    pub buttons: Vec<String>,
}

impl Default for Desktop {
    fn default() -> Self {
        let mut world = World::default();
        let mut server = world.command("Xvfb");
        // With no socket file, nothing is left in /tmp; clients use the abstract socket.
        server.args(["-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-screen", "0"]);
        let display =
            world.start_and_read_line(server.arg(format!("{WIDTH}x{HEIGHT}x24")).stderr(Stdio::null()));
        world.set("DISPLAY", format!(":{display}"));
        world.set("LIBGL_ALWAYS_SOFTWARE", "1");
        world.set("GSK_RENDERER", "cairo");
        world.set("GSETTINGS_BACKEND", "memory");

        let launcher = ACCESSIBILITY_LAUNCHERS.into_iter().find(|path| Path::new(path).exists());
        let launcher = launcher.unwrap_or_else(|| panic!("at-spi2-core is missing; {INSTALL_HINT}"));
        world.record(world.command(launcher).arg("--launch-immediately"));
        // A window that is opened while it starts may never be shown.
        world.record(world.command("openbox").args(["--startup", "echo managing"])).expect("managing");
        // At the bottom left, clear of the Team list, and with nothing amber in it.
        let menu = format!("/bin/sh {}", world.path("dunst-menu").display());
        world.write("dunstrc", format!("[global]\nmarkup = full\norigin = bottom-left\ndmenu = {menu}\n"));
        world.run(&["gdbus", "wait", "--session", "org.a11y.Bus"]);

        // Left to the clock, the pictures would depend on when the tests run.
        world.write(".config/bullpen/window.ini", "[Office]\nlight=day\noffer-setup=false\n");

        let calls = world.monitor("interface=org.freedesktop.Notifications");
        let desktop = Self { world, calls };
        desktop.start_dunst();
        desktop.set_animations(true);
        desktop
    }
}

/// A test that fails leaves its screen as `failed-NAME.png`.
impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let name = std::thread::current().name().unwrap_or_default().replace("::", "-");
            let file = screenshots().join(format!("failed-{name}.png"));
            let _ = self.world.command("import").args(["-window", "root"]).arg(file).output();
        }
    }
}

fn screenshots() -> PathBuf {
    let folder = programs::built().with_file_name("screenshots");
    fs::create_dir_all(&folder).unwrap();
    folder
}

impl Desktop {
    /// Again, for a test that has ended it.
    pub fn start_dunst(&self) {
        self.world.record(self.world.command("dunst").arg("-config").arg(self.world.path("dunstrc")));
        self.world.run(&["gdbus", "wait", "--session", "org.freedesktop.Notifications"]);
    }

    /// For windows opened from now on.
    fn set_animations(&self, on: bool) {
        let folder = self.world.path(".config/gtk-4.0");
        fs::create_dir_all(&folder).unwrap();
        let settings = format!("[Settings]\ngtk-font-name=Cantarell 11\ngtk-enable-animations={on}\n");
        fs::write(folder.join("settings.ini"), settings).unwrap();
    }

    /// Every notification sent so far.
    pub fn notifications(&self) -> Vec<Notification> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let read = |call: &Value| Notification {
            summary: text(&call[3]),
            body: text(&call[4]),
            replaces_another: call[1] != 0,
            buttons: call[5].as_array().unwrap().iter().skip(3).step_by(2).map(text).collect(),
        };
        self.calls.messages("Notify").iter().map(read).collect()
    }

    /// dunst has a notification's buttons in a menu, which is any program that picks a line.
    pub fn press_on_notification(&self, label: &str) {
        self.world.write("dunst-menu", format!("grep '^#{label} '"));
        self.world.run(&["dunstctl", "context"]);
    }

    /// Waits until dunst itself says that it displays this many.
    #[track_caller]
    pub fn expect_displayed(&self, count: usize) {
        let displayed =
            || self.world.run(&["dunstctl", "count", "displayed"]).trim().parse::<usize>().unwrap();
        until(&format!("{count} notifications on screen"), displayed, |displayed| *displayed == count);
    }

    /// Waits until a screen reader would find a widget whose `role: name` starts so.
    #[track_caller]
    pub fn expect_widget(&self, start: &str) {
        self.expect_widgets(&format!("the widget {start:?}"), |names| {
            names.iter().any(|name| name.starts_with(start))
        });
    }

    #[track_caller]
    pub fn expect_widgets(&self, what: &str, accepted: impl Fn(&[String]) -> bool) {
        eventually(what, || {
            let names = accessibility::names(self.bus()).map_err(|error| error.to_string())?;
            if accepted(&names) { Ok(()) } else { Err(names.join("\n")) }
        });
    }

    #[track_caller]
    pub fn expect_no_widget(&self, start: &str) {
        self.expect_widgets(&format!("the widget {start:?} to go"), |names| {
            !names.iter().any(|name| name.starts_with(start))
        });
    }

    /// Whether the window that is shown runs on a current GTK, which tells a screen reader less than 4.8 does.
    pub fn has_current_gtk(&self) -> bool {
        let names =
            eventually("the widgets", || accessibility::names(self.bus()).map_err(|error| error.to_string()));
        names.iter().any(|name| accessibility::is_of_current_gtk(name))
    }

    /// A current GTK names no item, so there any will do.
    #[track_caller]
    pub fn expect_menu_item(&self, label: &str) {
        self.expect_widget(&if self.has_current_gtk() {
            "menu item: ".to_owned()
        } else {
            format!("label: {label}")
        });
    }

    fn focused(&self) -> Vec<String> {
        eventually("the focus", || accessibility::focused(self.bus()).map_err(|error| error.to_string()))
    }

    #[track_caller]
    pub fn expect_focus(&self, start: &str) {
        until(
            &format!("the focus on {start:?}"),
            || self.focused(),
            |all| all.iter().any(|name| name.starts_with(start)),
        );
    }

    /// Presses `key` until such a widget has the keyboard. One that is passed comes round again.
    #[track_caller]
    pub fn move_focus_to(&self, start: &str, key: &str) {
        let mut visited = Vec::new();
        while !visited.iter().any(|name: &String| name.starts_with(start)) {
            assert!(visited.len() < 200, "{key} never gets to {start:?}: {visited:?}");
            self.xdotool(&format!("key {key}"));
            visited.extend(self.focused().into_iter().chain([String::new()]));
        }
    }

    /// Where the last such widget is, once it has come to rest.
    #[track_caller]
    pub fn area_of(&self, start: &str) -> Area {
        self.expect_widget(start);
        let area = || accessibility::area(self.bus(), start).ok().flatten();
        let at_rest = |[first, second]: &[Option<Area>; 2]| first.is_some() && first == second;
        until(&format!("{start:?} to hold still"), || [area(), area()], at_rest)[0].unwrap()
    }

    /// Waits until all of such a widget is within the active window, and so is not scrolled away or cut off.
    #[track_caller]
    pub fn expect_in_sight(&self, start: &str) -> Area {
        let is_within = |(Area { x, y, width, height }, size): &(Area, (i32, i32))| {
            *x >= 0 && *y >= 0 && x + width <= size.0 && y + height <= size.1
        };
        until(&format!("{start:?} to be in sight"), || (self.area_of(start), self.window_size()), is_within).0
    }

    /// Turns the wheel over the place where such a widget is to come into sight.
    #[track_caller]
    pub fn scroll_down_to(&self, start: &str) {
        let (height, (x, _)) = (self.window_size().1, self.area_of(start).middle());
        let turn = || {
            self.xdotool(&format!("getactivewindow mousemove --window %1 {x} {} click 5", height - 40));
            self.area_of(start)
        };
        until(&format!("{start:?} to come into sight"), turn, |area| area.y + area.height < height - 20);
    }

    pub fn window_size(&self) -> (i32, i32) {
        let geometry = self.world.run(&["xdotool", "getactivewindow", "getwindowgeometry"]);
        let (width, height) = geometry.split_whitespace().last().unwrap().split_once('x').unwrap();
        (width.parse().unwrap(), height.parse().unwrap())
    }

    /// Fails if the window cannot be so small.
    #[track_caller]
    pub fn resize(&self, width: i32, height: i32) {
        self.xdotool(&format!("getactivewindow windowsize {width} {height}"));
        until("the new size", || self.window_size(), |size| *size == (width, height));
    }

    /// Clicks the last such widget of the active window with the mouse.
    #[track_caller]
    pub fn click(&self, start: &str) {
        self.click_with(start, 1);
    }

    #[track_caller]
    pub fn click_with(&self, start: &str, button: u8) {
        let (x, y) = self.area_of(start).middle();
        self.xdotool(&format!("getactivewindow mousemove --window %1 {x} {y} click {button}"));
    }

    /// Within the active window. The window manager holds the pointer for a moment at each press.
    pub fn drag(&self, (x, y): (i32, i32), (to_x, to_y): (i32, i32)) {
        let [from, by, to] = [(x, y), ((x + to_x) / 2, (y + to_y) / 2), (to_x, to_y)]
            .map(|(x, y)| format!("mousemove --window %1 {x} {y} sleep 0.3"));
        self.xdotool(&format!("getactivewindow {from} mousedown 1 sleep 0.3 {by} {to} mouseup 1"));
    }

    #[track_caller]
    pub fn expect_clipboard(&self, wanted: &str) {
        let copied = || self.world.output(&["xclip", "-o", "-selection", "clipboard"], b"").stdout;
        until("the clipboard", || String::from_utf8_lossy(&copied()).into_owned(), |text| text == wanted);
    }

    /// Types into the window with this title, once it has the keyboard.
    #[track_caller]
    pub fn type_into(&self, window: &str, text: &str) {
        // For a character that has no key, xdotool borrows one and gives it back at once. A busy window
        // reads the keymap too late, and loses the character.
        for character in text.chars().filter(|character| !character.is_ascii()) {
            self.world.run(&["xmodmap", "-e", &format!("keycode any = U{:04X}", u32::from(character))]);
        }
        self.expect_active(window);
        self.world.run(&["xdotool", "type", "--", text]);
    }

    #[track_caller]
    pub fn expect_active(&self, window: &str) {
        let printed = || self.world.output(&["xdotool", "getwindowfocus", "getwindowname"], b"").stdout;
        let active = || String::from_utf8_lossy(&printed()).into_owned();
        until(&format!("the window {window:?}"), active, |title| title.trim() == window);
    }

    /// Closes a dialog with Escape. A screen reader finds a dialog before it has the keyboard, and the next
    /// key is lost if the dialog takes the keyboard after that.
    #[track_caller]
    pub fn dismiss(&self, dialog: &str) {
        self.expect_active(dialog);
        self.xdotool("key Escape");
        self.expect_widgets("the dialog to go", |names| {
            names.iter().filter(|name| name.starts_with("window: ")).count() == 1
        });
        self.expect_active("Bullpen");
    }

    #[track_caller]
    pub fn xdotool(&self, words: &str) {
        self.world.run(&["xdotool"].into_iter().chain(words.split(' ')).collect::<Vec<_>>());
    }

    /// With animations off, any change in the picture is a change of state.
    pub fn still() -> Self {
        let desktop = Self::default();
        desktop.set_animations(false);
        desktop
    }

    /// Windows opened from now on know only Wayland. Weston shows them on the X screen, for pictures.
    pub fn start_wayland(&mut self) {
        let size = [format!("--width={WIDTH}"), format!("--height={HEIGHT}")];
        let mut weston = self.world.command("weston");
        weston.args([
            "--backend=x11-backend.so",
            "--use-pixman",
            "--shell=kiosk-shell.so",
            "--socket=wayland",
        ]);
        self.world.record(weston.args(size));
        until("Weston's socket", || self.world.path("run/wayland").exists(), |exists| *exists);
        self.world.set("WAYLAND_DISPLAY", "wayland");
        self.world.set("GDK_BACKEND", "wayland");
    }

    /// Returns what the window prints, which should be nothing.
    pub fn open_office(&self) -> Recording {
        let other_gtk = std::env::var_os("BULLPEN_TEST_GTK").map(|folder| ("LD_LIBRARY_PATH", folder));
        let mut printed = self.world.record(self.world.command("bullpen-office").envs(other_gtk));
        // GTK 4.8 prints this now and then. The window never asks for a monitor itself.
        printed.ignored = Some("gdk_monitor_get_geometry: assertion");
        printed
    }

    fn bus(&self) -> &str {
        self.world.environment()["DBUS_SESSION_BUS_ADDRESS"].to_str().unwrap()
    }

    /// A picture of the office that has stopped changing, and so is past the quick first draft.
    #[track_caller]
    pub fn expect_settled(&self, name: &str, accepted: impl Fn(&Picture) -> bool) -> Picture {
        // By tries and not by time, since on a busy machine the first draft can take most of a deadline.
        let settled = (0..10).find_map(|_| {
            let first = self.expect_picture(name, |picture| picture.is_furnished() && accepted(picture));
            std::thread::sleep(std::time::Duration::from_secs(2));
            Some(self.expect_picture(name, |_| true)).filter(|second| second.is_like(&first))
        });
        settled.unwrap_or_else(|| panic!("the picture {name:?} keeps moving"))
    }

    /// Waits for a screenshot that is `accepted`, and keeps it in `target/screenshots`.
    #[track_caller]
    pub fn expect_picture(&self, name: &str, accepted: impl Fn(&Picture) -> bool) -> Picture {
        let file = screenshots().join(name).with_extension("png");
        let began = Instant::now();
        let keep = |picture: &Picture| {
            let size = format!("{WIDTH}x{HEIGHT}");
            let words =
                ["convert", "-size", &size, "-depth", "8", "rgb:-", "-quality", "11", file.to_str().unwrap()];
            self.world.output(&words, &picture.0);
        };
        eventually(&format!("the picture {name:?}"), || {
            let words = ["import", "-window", "root", "-depth", "8", "rgb:-"];
            let picture = Picture(self.world.output(&words, b"").stdout);
            assert_eq!(picture.0.len(), WIDTH * HEIGHT * 3);
            let is_accepted = accepted(&picture);
            // Writing takes longer than looking, so only one that may be the last is kept.
            (is_accepted || began.elapsed() > DEADLINE / 2).then(|| keep(&picture));
            if is_accepted { Ok(picture) } else { Err(file.display().to_string()) }
        })
    }
}

/// The screen, three bytes to a pixel.
pub struct Picture(Vec<u8>);

impl Picture {
    /// The pixels of the 3D office, clear of the header bar, the Team list and notifications.
    pub fn office(&self) -> impl Iterator<Item = ((usize, usize), [u8; 3])> {
        let places = (70..HEIGHT - 130).flat_map(|y| (10..WIDTH - 330).map(move |x| (x, y)));
        places.map(|(x, y)| ((x, y), [0, 1, 2].map(|channel| self.0[(y * WIDTH + x) * 3 + channel])))
    }

    /// Where the office has nearly this colour.
    pub fn find(&self, color: u32) -> Vec<(usize, usize)> {
        let wanted = color.to_be_bytes();
        let is_near = |pixel: &[u8; 3]| pixel.iter().zip(&wanted[1..]).all(|(a, b)| a.abs_diff(*b) < 12);
        self.office().filter(|(_, pixel)| is_near(pixel)).map(|(place, _)| place).collect()
    }

    /// The median of those places, which a few strays do not move.
    pub fn middle_of(&self, color: u32) -> (usize, usize) {
        let (mut across, mut down): (Vec<_>, Vec<_>) = self.find(color).into_iter().unzip();
        let median = |all: &mut [usize]| {
            all.sort_unstable();
            all.get(all.len() / 2).copied().unwrap_or_default()
        };
        (median(&mut across), median(&mut down))
    }

    /// How many pixels of the office differ plainly from another picture's.
    pub fn difference(&self, other: &Self) -> usize {
        let differs = |a: [u8; 3], b: [u8; 3]| a.iter().zip(b).any(|(a, b)| a.abs_diff(b) > 24);
        self.office().zip(other.office()).filter(|((_, a), (_, b))| differs(*a, *b)).count()
    }

    /// The same but for the age on a tag, which may have ticked and made the tag grow.
    pub fn is_like(&self, other: &Self) -> bool {
        self.difference(other) < 5000
    }

    /// Where the office has the colour that means "needs you".
    pub fn amber(&self) -> Vec<(usize, usize)> {
        self.find(0xFFB020)
    }

    /// The office's mean of each of red, green and blue.
    pub fn tint(&self) -> [usize; 3] {
        let count = self.office().count();
        [0, 1, 2]
            .map(|channel| self.office().map(|(_, pixel)| usize::from(pixel[channel])).sum::<usize>() / count)
    }

    /// Whether the office is a lit scene of many shades, and not a blank or a gradient.
    pub fn is_furnished(&self) -> bool {
        self.office().map(|(_, pixel)| pixel).collect::<std::collections::HashSet<_>>().len() > 10_000
    }
}
