//! What the window keeps: preferences in `window.ini`, and how it was left in `window-state.ini`.
//! A value that cannot be read has its default, and [`Settings::problem`] names it.

use crate::place_variant::{self, PlaceParts};
use crate::subject::Place;
use bullpen_scene::{Room, Seat};
use std::cell::Cell;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::rc::Rc;

use bullpen_dbus::{Paths, Ssh};
use bullpen_scene::camera::Camera;
use bullpen_scene::light::Light;
use gtk::glib::{self, KeyFile, KeyFileFlags};
use gtk::prelude::*;

const TERMINAL: &str = "Terminal";
const OFFICE: &str = "Office";
const HOSTS: &str = "Hosts";
const EDITOR: &str = "Editor";
const WINDOW: &str = "Window";
const DIVIDERS: &str = "Dividers";
const DESKS: &str = "Desks";
pub const DEFAULT_FONT_POINTS: f64 = 10.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Daylight {
    #[default]
    Clock,
    Day,
    Sunset,
    Night,
}

impl Daylight {
    /// Each with its word in the file and its title.
    pub const ALL: [(Self, &str, &str); 4] = [
        (Self::Clock, "clock", "Follow the Clock"),
        (Self::Day, "day", "Day"),
        (Self::Sunset, "sunset", "Sunset"),
        (Self::Night, "night", "Night"),
    ];
    /// The clock's light changes in steps of this many minutes, since each one draws everything again.
    pub const STEP_MINUTES: i32 = 5;

    fn named(word: &str) -> Option<Self> {
        clap::ValueEnum::from_str(word.trim(), true).ok()
    }

    pub fn hour(self) -> f32 {
        match self {
            Self::Clock => glib::DateTime::now_local().map_or(Light::DAY, |now| {
                now.hour() as f32 + (now.minute() - now.minute() % Self::STEP_MINUTES) as f32 / 60.0
            }),
            Self::Day => Light::DAY,
            Self::Sunset => Light::SUNSET,
            Self::Night => Light::NIGHT,
        }
    }
}

/// How the window was left.
pub struct Layout {
    pub size: (i32, i32),
    pub is_maximized: bool,
    pub shows_sidebar: bool,
    /// `None` is home.
    pub camera: Option<Camera>,
    /// One of this machine's.
    pub studio_project: Option<String>,
    /// The conversations on the Desk, if the user was at work there.
    pub on_desk: Option<Vec<Place>>,
}

pub struct Settings {
    preferences: Store,
    state_file: Store,
    /// Nobody writes this by hand, so it is read once, and a damaged file is replaced.
    state: KeyFile,
    is_save_due: Rc<Cell<bool>>,
    /// In points. Every change is saved.
    pub font_size: gtk::Adjustment,
}

impl Settings {
    pub fn load(paths: &Paths) -> Rc<Self> {
        let (preferences, state_file) = (Store(paths.window_settings()), Store(paths.window_state()));
        let points =
            preferences.get(|file| file.double(TERMINAL, "font-size")).filter(|points| points.is_finite());
        let font_size = gtk::Adjustment::new(DEFAULT_FONT_POINTS, 6.0, 32.0, 1.0, 1.0, 0.0);
        font_size.set_value(points.unwrap_or(DEFAULT_FONT_POINTS));
        let saver = preferences.clone();
        font_size.connect_value_changed(move |size| {
            saver.change(|file| file.set_double(TERMINAL, "font-size", size.value()));
        });
        let state = state_file.read().unwrap_or_else(|_| KeyFile::new());
        Rc::new(Self { preferences, state_file, state, is_save_due: Rc::default(), font_size })
    }

    /// Why the preferences are neither read nor saved, or else the first line that has no effect.
    pub fn problem(&self) -> Option<String> {
        let file = match self.preferences.read() {
            Ok(file) => file,
            Err(error) => return Some(format!("{error:#}")),
        };
        file.groups().iter().find_map(|group| {
            let keys = file.keys(group).ok()?;
            keys.iter()
                .find_map(|key| Some(format!("window.ini: {key} in [{group}] {}", fault(&file, group, key)?)))
        })
    }

    pub fn prefers_terminal(&self) -> bool {
        self.preferences.get(|file| file.boolean(TERMINAL, "open-first")).unwrap_or(false)
    }

    pub fn set_prefers_terminal(&self, prefers: bool) {
        self.preferences.change(|file| file.set_boolean(TERMINAL, "open-first", prefers));
    }

    /// The command that opens `{file}` at `{line}`, if the user has named one.
    pub fn editor(&self) -> Option<String> {
        let command = self.preferences.get(|file| file.value(EDITOR, "command"))?;
        Some(command.trim().to_owned()).filter(|command| !command.is_empty())
    }

    pub fn daylight(&self) -> Daylight {
        let word = self.preferences.get(|file| file.string(OFFICE, "light"));
        word.and_then(|word| Daylight::named(&word)).unwrap_or_default()
    }

    pub fn set_daylight(&self, daylight: Daylight) {
        self.preferences.change(|file| file.set_string(OFFICE, "light", Daylight::ALL[daylight as usize].1));
    }

    pub fn sidebar_floats(&self) -> bool {
        self.preferences.get(|file| file.boolean(OFFICE, "floating-sidebar")).unwrap_or(false)
    }

    pub fn set_sidebar_floats(&self, floats: bool) {
        self.preferences.change(|file| file.set_boolean(OFFICE, "floating-sidebar", floats));
    }

    /// The ssh targets, as far as they can be read.
    pub fn hosts(&self) -> Vec<String> {
        let listed = self.preferences.get(|file| Ok(listed_hosts(file))).unwrap_or_default();
        listed.into_iter().filter(|host| Ssh::new(host).is_ok()).collect()
    }

    pub fn keep_host(&self, host: &str, is_kept: bool) {
        self.preferences.change(|file| {
            let others = listed_hosts(file).into_iter().filter(|other| other != host);
            file.set_value(
                HOSTS,
                "ssh",
                &Vec::from_iter(others.chain(is_kept.then(|| host.to_owned()))).join(";"),
            );
        });
    }

    pub fn offers_setup(&self) -> bool {
        self.preferences.get(|file| file.boolean(OFFICE, "offer-setup")).unwrap_or(true)
    }

    pub fn decline_setup(&self) {
        self.preferences.change(|file| file.set_boolean(OFFICE, "offer-setup", false));
    }

    pub fn layout(&self) -> Option<Layout> {
        let file = &self.state;
        let side = |key| file.integer(WINDOW, key).ok().filter(|pixels| (1..=16384).contains(pixels));
        let numbers = file.double_list(WINDOW, "camera").unwrap_or_default();
        let camera = <[f64; 7]>::try_from(numbers).ok().map(|numbers| {
            let [yaw, pitch, x, y, z, across, up] = numbers.map(|number| number as f32);
            Camera { yaw, pitch, target: [x, y, z].into(), span: [across, up].into() }
        });
        Some(Layout {
            size: (side("width")?, side("height")?),
            is_maximized: file.boolean(WINDOW, "maximized").unwrap_or(false),
            shows_sidebar: file.boolean(WINDOW, "sidebar").unwrap_or(true),
            camera,
            studio_project: file.string(WINDOW, "studio-project").ok().map(String::from),
            on_desk: self
                .value::<Vec<PlaceParts>>(WINDOW, "desk")
                .and_then(|all| all.into_iter().map(place_variant::from_parts).collect()),
        })
    }

    pub fn set_layout(&self, layout: &Layout) {
        let file = &self.state;
        ["camera", "studio-project", "desk"].into_iter().for_each(|key| _ = file.remove_key(WINDOW, key));
        file.set_integer(WINDOW, "width", layout.size.0);
        file.set_integer(WINDOW, "height", layout.size.1);
        file.set_boolean(WINDOW, "maximized", layout.is_maximized);
        file.set_boolean(WINDOW, "sidebar", layout.shows_sidebar);
        if let Some(Camera { yaw, pitch, target, span }) = layout.camera {
            let numbers = [yaw, pitch, target.x, target.y, target.z, span.x, span.y];
            file.set_value(WINDOW, "camera", &numbers.map(|number| number.to_string()).join(";"));
        }
        layout.studio_project.iter().for_each(|folder| file.set_string(WINDOW, "studio-project", folder));
        if let Some(places) = &layout.on_desk {
            self.set_value(WINDOW, "desk", &Vec::from_iter(places.iter().map(place_variant::to_parts)));
        }
        self.state_file.save(Ok(file.clone()));
    }

    pub fn divider(&self, name: &str) -> Option<f64> {
        self.state.double(DIVIDERS, name).ok().filter(|value| value.is_finite() && *value > 0.0)
    }

    pub fn set_divider(&self, name: &str, value: f64) {
        self.set_value(DIVIDERS, name, &value);
    }

    /// Beside a conversation that has room for it.
    pub fn shows_side_pane(&self) -> bool {
        self.value(WINDOW, "side-pane").unwrap_or(true)
    }

    pub fn set_shows_side_pane(&self, shows: bool) {
        self.set_value(WINDOW, "side-pane", &shows);
    }

    /// Where there is room for that.
    pub fn diffs_side_by_side(&self) -> bool {
        self.value(WINDOW, "side-by-side").unwrap_or(false)
    }

    pub fn set_diffs_side_by_side(&self, side_by_side: bool) {
        self.set_value(WINDOW, "side-by-side", &side_by_side);
    }

    pub fn shows_file_tree(&self) -> bool {
        self.value(WINDOW, "file-tree").unwrap_or(true)
    }

    pub fn set_shows_file_tree(&self, shows: bool) {
        self.set_value(WINDOW, "file-tree", &shows);
    }

    pub fn groups_by_room(&self) -> bool {
        self.value(WINDOW, "group-by-room").unwrap_or(false)
    }

    pub fn set_groups_by_room(&self, by_room: bool) {
        self.set_value(WINDOW, "group-by-room", &by_room);
    }

    /// The folder that work was last started in.
    /// Only that of this machine is kept.
    pub fn last_folder(&self, host: &str) -> Option<String> {
        self.value(WINDOW, "last-folder").filter(|_| host.is_empty())
    }

    pub fn set_last_folder(&self, folder: &str) {
        self.set_value(WINDOW, "last-folder", &folder);
    }

    pub fn seats(&self) -> Vec<Seat> {
        let stored: Vec<(u32, String, u8)> = self.value(DESKS, "seats").unwrap_or_default();
        let seat = |(desk, key, room): (u32, String, u8)| {
            Some(Seat { desk: desk as usize, key, room: *Room::WITH_DESKS.get(usize::from(room))? })
        };
        stored.into_iter().filter_map(seat).collect()
    }

    pub fn set_seats(&self, seats: &[Seat]) {
        let stored = seats.iter().map(|seat| (seat.desk as u32, &*seat.key, seat.room as u8));
        self.set_value(DESKS, "seats", &Vec::from_iter(stored));
    }

    fn value<T: FromVariant>(&self, group: &str, key: &str) -> Option<T> {
        glib::Variant::parse(Some(&T::static_variant_type()), &self.state.string(group, key).ok()?)
            .ok()?
            .get()
    }

    /// It is saved soon, since a log-out ends the window without a word.
    fn set_value(&self, group: &str, key: &str, value: &impl ToVariant) {
        let text = value.to_variant().print(false);
        if self.state.string(group, key).is_ok_and(|known| known == text) {
            return;
        }
        self.state.set_string(group, key, &text);
        if !self.is_save_due.replace(true) {
            let (is_due, store, state) =
                (self.is_save_due.clone(), self.state_file.clone(), self.state.clone());
            glib::timeout_add_seconds_local_once(1, move || {
                is_due.set(false);
                store.save(Ok(state));
            });
        }
    }
}

fn listed_hosts(file: &KeyFile) -> Vec<String> {
    crate::link::listed_hosts(&file.value(HOSTS, "ssh").unwrap_or_default())
}

fn fault(file: &KeyFile, group: &str, key: &str) -> Option<&'static str> {
    let (is_fine, fault) = match (group, key) {
        (OFFICE, "light") => (
            file.string(group, key).is_ok_and(|word| Daylight::named(&word).is_some()),
            "must be clock, day, sunset or night",
        ),
        (OFFICE, "floating-sidebar" | "offer-setup") | (TERMINAL, "open-first") => {
            (file.boolean(group, key).is_ok(), "must be true or false")
        }
        (TERMINAL, "font-size") => {
            (file.double(group, key).is_ok_and(f64::is_finite), "must be a number, such as 10.5")
        }
        (EDITOR, "command") => (
            file.value(group, key)
                .is_ok_and(|line| line.is_empty() || glib::shell_parse_argv(&*line).is_ok()),
            "must be a command, such as code --goto {file}:{line}",
        ),
        (HOSTS, "ssh") => (
            listed_hosts(file).iter().all(|host| Ssh::new(host).is_ok()),
            "must be ssh targets, such as vm;dev@10.0.0.5",
        ),
        _ => (false, "is not a setting"),
    };
    (!is_fine).then_some(fault)
}

#[derive(Clone)]
struct Store(PathBuf);

impl Store {
    fn read(&self) -> anyhow::Result<KeyFile> {
        let (file, named) = (KeyFile::new(), |error: &dyn std::fmt::Display| {
            anyhow::anyhow!("{}: {error}", self.0.display())
        });
        match std::fs::read_to_string(&self.0) {
            Ok(text) => file
                .load_from_data(text.trim_start_matches('\u{feff}'), KeyFileFlags::KEEP_COMMENTS)
                .map_err(|error| named(&error))?,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(named(&error)),
        }
        Ok(file)
    }

    fn get<T>(&self, value: impl FnOnce(&KeyFile) -> Result<T, glib::Error>) -> Option<T> {
        value(&self.read().ok()?).ok()
    }

    /// A file that cannot be read is left as it is.
    fn change(&self, change: impl FnOnce(&KeyFile)) {
        self.save(self.read().inspect(change));
    }

    fn save(&self, file: anyhow::Result<KeyFile>) {
        let saved = file.and_then(|file| Ok(file.save_to_file(&self.0)?));
        saved.unwrap_or_else(|error| eprintln!("warning: cannot save the window's settings: {error}"));
    }
}
