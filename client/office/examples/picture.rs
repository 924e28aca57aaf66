//! Saves pictures of the real office with a made-up team. It needs a display, such as `xvfb-run` gives.

mod cast;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bullpen_office::{Daylight, OfficeView};
use bullpen_scene::Scene;
use bullpen_scene::camera::Camera;
use clap::Parser;
use gtk::prelude::*;

#[derive(Parser)]
struct Arguments {
    /// A PNG file. With more than one frame, each gets its number before the extension
    file: PathBuf,
    #[arg(long, default_value_t = 12)]
    people: usize,
    /// How many of them come in at time 0, while the others are there already
    #[arg(long, default_value_t = 0)]
    arriving: usize,
    #[arg(long, default_value = "day")]
    light: Daylight,
    /// In seconds
    #[arg(long, default_value_t = 3.0)]
    time: f64,
    #[arg(long, default_value_t = 1)]
    frames: u32,
    /// Frames a second
    #[arg(long, default_value_t = 20.0)]
    rate: f64,
    #[arg(long, default_value_t = 1120)]
    width: i32,
    #[arg(long, default_value_t = 850)]
    height: i32,
    /// A close-up: the middle and the height of the view, in metres
    #[arg(long, num_args = 3, value_names = ["X", "Z", "SPAN"])]
    look: Option<Vec<f32>>,
    /// Degrees round from home, for a close-up
    #[arg(long, default_value_t = 0.0, requires = "look", allow_negative_numbers = true)]
    turn: f32,
    /// How many paper planes are thrown at time 0
    #[arg(long, default_value_t = 0)]
    planes: usize,
    #[arg(long)]
    dark: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    adw::init()?;
    bullpen_office::load_style();
    if arguments.dark {
        adw::StyleManager::default().set_color_scheme(adw::ColorScheme::ForceDark);
    }
    let office: OfficeView = gtk::glib::Object::new();
    office.set_time(0.0);
    office.set_daylight(arguments.light);
    let team = Vec::from_iter((0..arguments.people).map(cast::person));
    office.set_people(&Vec::from_iter(&team[..team.len().saturating_sub(arguments.arriving)]));
    office.set_people(&Vec::from_iter(&team));
    office.set_tasks([2, 1, 4]);
    team.iter()
        .zip(team.iter().rev())
        .take(arguments.planes)
        .for_each(|(from, to)| office.throw_plane(&from.key, &to.key));
    if let Some(&[x, z, span]) = arguments.look.as_deref() {
        let home = Camera::home(Scene::default().bounds());
        let yaw = home.yaw + arguments.turn.to_radians();
        office.set_camera(Camera { yaw, target: [x, 0.7, z].into(), span: [span; 2].into(), ..home });
    }

    let window = cast::window(&office, arguments.width, arguments.height);
    let picture = gtk::WidgetPaintable::new(Some(&office));
    for frame in 0..arguments.frames {
        office.set_time(arguments.time + f64::from(frame) / arguments.rate);
        // The paintable is one frame behind.
        (0..3).try_for_each(|_| cast::paint(&window))?;
        if let Some(failure) = office.failure() {
            bail!(failure);
        }
        let snapshot = gtk::Snapshot::new();
        picture.snapshot(&snapshot, arguments.width.into(), arguments.height.into());
        let node = snapshot.to_node().context("nothing was drawn")?;
        let texture = window.renderer().context("the window has no renderer")?.render_texture(node, None);
        let numbered = arguments.file.with_extension(format!("{frame:04}.png"));
        texture.save_to_png(if arguments.frames > 1 { &numbered } else { &arguments.file })?;
    }
    Ok(())
}
