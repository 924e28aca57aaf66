//! The application, which has one main window.

use std::hash::{DefaultHasher, Hash, Hasher};

use adw::prelude::*;
use anyhow::Context;
use bullpen_dbus::{APP_ID, Paths, Ssh};
use gtk::{gdk, gio, glib};

use crate::render::Renderer;
use crate::subject::{Place, Subject};
use crate::widgets::Window;
use crate::{link, shortcuts};

#[derive(clap::Args)]
pub struct Opening {
    /// Open the session with this id
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Show the wall of terminals
    #[arg(long)]
    terminals: bool,
    /// Show this machine too, over ssh, until the window closes
    #[arg(long, value_name = "SSH_TARGET", env = "BULLPEN_HOST", hide_env_values = true)]
    host: Option<String>,
}

/// Opens the window, or brings it to the front.
pub fn run(Opening { session, terminals: shows_terminals, host }: Opening) -> anyhow::Result<glib::ExitCode> {
    let host = host.filter(|host| !host.trim().is_empty()).map(|host| Ssh::new(&host)).transpose()?;
    let paths = Paths::from_env()?;
    let runtime = link::start_runtime()?;
    let _entered = runtime.enter();
    gio::resources_register_include!("icons.gresource")?;
    glib::set_application_name("Bullpen");
    open_display()?;
    let application = adw::Application::builder().application_id(application_id(&paths)).build();
    application.connect_startup(set_up);
    application.connect_activate(move |application| {
        main_window(application).unwrap_or_else(|| Window::new(application, paths.clone())).present();
    });

    // These reach the window that is open already, if there is one.
    application.register(gio::Cancellable::NONE)?;
    if let Some(host) = host {
        application.activate_action("show-host", Some(&host.target().to_variant()));
    }
    if let Some(session) = session {
        application.activate_action("show-session", Some(&session.to_variant()));
    }
    if shows_terminals {
        application.activate_action("show-terminals", None);
    }
    Ok(application.run_with_args::<&str>(&[]))
}

fn main_window(application: &adw::Application) -> Option<Window> {
    application.windows().into_iter().find_map(|window| window.downcast().ok())
}

fn open_display() -> anyhow::Result<gdk::Display> {
    let display = gtk::init().ok().and_then(|()| gdk::Display::default());
    display.context("cannot open the display; `bullpen sessions` lists the sessions here")
}

/// Does all that the office does before its first frame.
pub fn check_gl() -> anyhow::Result<glib::ExitCode> {
    let context = open_display()?.create_gl_context()?;
    context.realize()?;
    context.make_current();
    // SAFETY: the context is current, and outlives the renderer.
    println!("{}", unsafe { Renderer::new() }?.driver());
    Ok(glib::ExitCode::SUCCESS)
}

/// There is one window for each daemon, and each `BULLPEN_HOME` has a daemon of its own.
fn application_id(paths: &Paths) -> String {
    let Some(home) = &paths.home else { return APP_ID.to_owned() };
    let mut hasher = DefaultHasher::new();
    home.hash(&mut hasher);
    format!("{APP_ID}.Home{:x}", hasher.finish())
}

pub fn load_style() {
    sourceview::init();
    let style = gtk::CssProvider::new();
    style.load_from_data(include_str!("style.css"));
    if let Some(display) = gdk::Display::default() {
        gtk::style_context_add_provider_for_display(
            &display,
            &style,
            gtk::STYLE_PROVIDER_PRIORITY_APPLICATION,
        );
        // Tab passes through many paragraphs, and would leave each selected.
        gtk::Settings::for_display(&display).set_gtk_label_select_on_focus(false);
        gtk::IconTheme::for_display(&display).add_resource_path("/org/bullpen/icons");
    }
}

fn set_up(application: &adw::Application) {
    load_style();
    gtk::Window::set_default_icon_name(APP_ID);
    let taking_text = |name: &str, act: fn(&Window, &str)| {
        let entry = gio::ActionEntry::builder(name).parameter_type(Some(glib::VariantTy::STRING));
        entry.activate(move |application: &adw::Application, _, text| {
            application.activate();
            if let (Some(window), Some(text)) = (main_window(application), text) {
                act(&window, text.str().unwrap_or_default());
            }
        })
    };
    let show_session = taking_text("show-session", |window, id| {
        window.visit(Place::on("", Subject::Session(id.to_owned())))
    });
    let show_host = taking_text("show-host", Window::add_host);
    let show_terminals =
        gio::ActionEntry::builder("show-terminals").activate(|application: &adw::Application, _, _| {
            application.activate();
            main_window(application).inspect(|window| {
                drop(WidgetExt::activate_action(window, "win.page", Some(&"terminals".to_variant())))
            });
        });
    let quit = gio::ActionEntry::builder("quit").activate(|application: &adw::Application, _, _| {
        // Closing, unlike quitting, lets the window remember how it was and withdraw its notifications.
        application.windows().iter().for_each(GtkWindowExt::close);
    });
    application.add_action_entries([
        show_session.build(),
        show_host.build(),
        show_terminals.build(),
        quit.build(),
    ]);
    shortcuts::set(application.upcast_ref(), false);
}
