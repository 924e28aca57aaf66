//! Small pieces that every view is built from.

use std::cell::Cell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::project::Tone;
use bullpen_dbus::{Need, State};
use gtk::gdk::{Key, ModifierType};
use gtk::glib;
use gtk::glib::Propagation;
use gtk::pango::{EllipsizeMode, WrapMode};

use super::wrapping::Wrapping;
use crate::place_variant::PlaceVariant;
use crate::subject::Place;

/// Declares a struct of the objects in a `.ui` file, each under its id, and `load` to build them.
macro_rules! ui {
    ($reach:vis struct $name:ident($file:literal) { $($id:ident: $kind:ty,)* }) => {
        $reach struct $name {
            $($reach $id: $kind,)*
        }

        impl $name {
            fn load() -> Self {
                let builder = gtk::Builder::from_string(include_str!($file));
                Self { $($id: builder.object(stringify!($id)).expect(concat!($file, " has ", stringify!($id))),)* }
            }
        }
    };
}
pub(super) use ui;

/// One line, which takes the room that is left and never asks for more.
pub fn line(text: &str, classes: &[&str]) -> gtk::Label {
    let label = gtk::Label::builder().label(text).css_classes(classes).xalign(0.0);
    label.ellipsize(EllipsizeMode::End).single_line_mode(true).max_width_chars(1).hexpand(true).build()
}

/// Text that wraps anywhere, and can be selected.
pub fn prose(text: &str, classes: &[&str]) -> gtk::Label {
    let label = gtk::Label::builder().label(text).css_classes(classes).xalign(0.0).yalign(0.0);
    let label = label.wrap(true).wrap_mode(WrapMode::WordChar).layout_manager(&Wrapping::new());
    label.selectable(true).hexpand(true).build()
}

pub fn caption(text: &str) -> gtk::Label {
    gtk::Label::builder().label(text).css_classes(["caption", "dim-label", "numeric"]).build()
}

/// It is hidden for this machine.
pub fn host_badge(host: &str) -> gtk::Label {
    let label = gtk::Label::builder().css_classes(["host"]).valign(gtk::Align::Center).max_width_chars(14);
    let label = label.ellipsize(EllipsizeMode::Middle).build();
    show_text(&label, host);
    label
}

pub fn button(label: &str, classes: &[&str]) -> gtk::Button {
    gtk::Button::builder().label(label).css_classes(classes).valign(gtk::Align::Center).build()
}

pub fn icon_button(icon: &str, name: &str, classes: &[&str]) -> gtk::Button {
    let button = gtk::Button::builder().icon_name(icon).tooltip_text(name).valign(gtk::Align::Center).build();
    classes.iter().for_each(|class| button.add_css_class(class));
    set_spoken(&button, name);
    button
}

/// Runs a call to the daemon for `widget`, and shows a failure in its window.
pub fn attempt(widget: &impl IsA<gtk::Widget>, call: impl Future<Output = anyhow::Result<()>> + 'static) {
    let window = widget.root();
    glib::spawn_future_local(async move {
        if let (Err(error), Some(window)) = (call.await, window) {
            toast(&window, &crate::words::error(&error));
        }
    });
}

pub async fn next_frame(widget: &impl IsA<gtk::Widget>) {
    let (tick, mut ticks) = tokio::sync::mpsc::unbounded_channel();
    widget.add_tick_callback(move |_, _| {
        let _ = tick.send(());
        glib::ControlFlow::Break
    });
    ticks.recv().await;
}

/// A signal handler that does not keep its view alive.
pub fn weakly<View: ?Sized + 'static, Source>(
    view: &Rc<View>,
    handle: impl Fn(&Rc<View>) + 'static,
) -> impl Fn(&Source) + 'static {
    let view = Rc::downgrade(view);
    move |_| view.upgrade().iter().for_each(&handle)
}

pub fn row(spacing: i32, children: &[&gtk::Widget]) -> gtk::Box {
    let row = gtk::Box::new(gtk::Orientation::Horizontal, spacing);
    children.iter().for_each(|child| row.append(*child));
    row
}

pub fn column(spacing: i32, children: &[&gtk::Widget]) -> gtk::Box {
    let column = row(spacing, children);
    column.set_orientation(gtk::Orientation::Vertical);
    column
}

/// For a scroller's child that wraps its text, and has something to focus.
pub fn viewport(child: &impl IsA<gtk::Widget>) -> gtk::Viewport {
    gtk::Viewport::builder()
        .scroll_to_focus(true)
        .vscroll_policy(gtk::ScrollablePolicy::Natural)
        .child(child)
        .build()
}

pub fn children<Child: IsA<gtk::Widget>>(parent: &impl IsA<gtk::Widget>) -> Vec<Child> {
    let all = std::iter::successors(parent.first_child(), WidgetExt::next_sibling);
    all.filter_map(|child| child.downcast().ok()).collect()
}

pub fn has_focus_within(widget: &impl IsA<gtk::Widget>) -> bool {
    let focus = widget.root().and_then(|root| root.focus());
    focus.is_some_and(|focus| focus == *widget.as_ref() || focus.is_ancestor(widget))
}

pub fn empty(bin: &adw::Bin) {
    release_focus(bin);
    bin.set_child(gtk::Widget::NONE);
}

/// Takes `child` from the bin that has it, if that is another.
pub fn move_into(bin: &adw::Bin, child: &impl IsA<gtk::Widget>) {
    let parent = child.parent().and_downcast::<adw::Bin>();
    if parent.as_ref() != Some(bin) {
        parent.iter().chain([bin]).for_each(empty);
        bin.set_child(Some(child));
    }
}

/// GTK 4.8 disables the buttons for a widget's own actions when that widget gets another parent.
pub fn insert_actions(
    widget: &impl IsA<gtk::Widget>,
    prefix: &'static str,
    group: &gtk::gio::SimpleActionGroup,
) {
    widget.insert_action_group(prefix, Some(group));
    let group = group.clone();
    widget.connect_root_notify(move |widget| widget.insert_action_group(prefix, Some(&group)));
}

/// Adds an action that does not keep its view alive.
pub fn add_action<View: 'static>(
    group: &impl IsA<gtk::gio::ActionMap>,
    name: &str,
    view: &Rc<View>,
    act: impl Fn(&Rc<View>) + 'static,
) {
    let (action, act) = (gtk::gio::SimpleAction::new(name, None), weakly(view, act));
    action.connect_activate(move |action, _| act(action));
    group.add_action(&action);
}

/// Gives `handle` each key before `widget` and its children get it. It returns whether it has taken the key.
pub fn take_keys<View: 'static>(
    widget: &impl IsA<gtk::Widget>,
    view: &Rc<View>,
    handle: impl Fn(&Rc<View>, Key, ModifierType) -> bool + 'static,
) {
    let (keys, view) = (gtk::EventControllerKey::new(), Rc::downgrade(view));
    keys.set_propagation_phase(gtk::PropagationPhase::Capture);
    keys.connect_key_pressed(move |_, key, _, held| {
        let held = held & gtk::accelerator_get_default_mod_mask();
        view.upgrade().is_some_and(|view| handle(&view, key, held)).into()
    });
    widget.add_controller(keys);
}

/// A shortcut that presses `button`, unless that is off.
pub fn key_for(button: &gtk::Button, trigger: &str) -> gtk::ShortcutController {
    let (keys, button) = (gtk::ShortcutController::new(), button.downgrade());
    let press = gtk::CallbackAction::new(move |_, _| {
        button.upgrade().is_some_and(|button| button.is_sensitive() && button.activate()).into()
    });
    keys.add_shortcut(gtk::Shortcut::new(gtk::ShortcutTrigger::parse_string(trigger), Some(press)));
    keys
}

/// A menu at a point of `widget`, which is there only while it is open.
pub fn pop_up(widget: &impl IsA<gtk::Widget>, menu: &gtk::gio::Menu, x: f64, y: f64) {
    let popover =
        gtk::PopoverMenu::builder().menu_model(menu).has_arrow(false).halign(gtk::Align::Start).build();
    popover.set_parent(widget);
    popover.set_pointing_to(Some(&gtk::gdk::Rectangle::new(x as i32, y as i32, 1, 1)));
    // The menu closes before its action is looked for.
    popover.connect_closed(|popover| {
        let popover = popover.clone();
        glib::idle_add_local_once(move || popover.unparent());
    });
    popover.popup();
}

/// Lets a button's label be cut short where there is no room for it.
pub fn let_shrink(button: &impl IsA<gtk::Widget>) {
    for child in children::<gtk::Widget>(button).into_iter().filter(|child| !child.is::<gtk::Popover>()) {
        child.downcast_ref::<gtk::Label>().inspect(|label| label.set_ellipsize(EllipsizeMode::End));
        let_shrink(&child);
    }
}

pub fn prose_field(name: &str, text: &str) -> gtk::TextView {
    let view = gtk::TextView::builder().wrap_mode(gtk::WrapMode::WordChar).accepts_tab(false).build();
    view.buffer().set_text(text);
    set_spoken(&view, name);
    view
}

/// A row of a form, for a text of several lines. `hint` shows while that is empty.
pub fn long_text_row(
    title: &str,
    hint: &str,
    view: &impl IsA<gtk::TextView>,
    height: i32,
) -> adw::PreferencesRow {
    let (view, hint): (&gtk::TextView, _) = (view.upcast_ref(), line(hint, &["dim-label"]));
    hint.set_valign(gtk::Align::Start);
    hint.set_can_target(false);
    hint.set_visible(view.buffer().char_count() == 0);
    let shown = hint.downgrade();
    view.buffer().connect_changed(move |buffer| {
        drop(shown.upgrade().inspect(|hint| hint.set_visible(buffer.char_count() == 0)))
    });
    let scroller =
        gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).min_content_height(height);
    let field = gtk::Overlay::builder().child(&scroller.child(view).build()).build();
    field.add_overlay(&hint);
    let content = column(2, &[line(title, &["caption", "dim-label"]).upcast_ref(), field.upcast_ref()]);
    adw::PreferencesRow::builder()
        .activatable(false)
        .focusable(false)
        .css_classes(["long-text"])
        .child(&content)
        .build()
}

pub fn set_stacked(row: &gtk::Box, is_stacked: bool) {
    row.set_orientation(if is_stacked { gtk::Orientation::Vertical } else { gtk::Orientation::Horizontal });
}

pub fn typed(view: &impl IsA<gtk::TextView>) -> String {
    let buffer = view.buffer();
    buffer.text(&buffer.start_iter(), &buffer.end_iter(), true).into()
}

pub fn clear(container: &gtk::Box) {
    while let Some(child) = container.first_child() {
        container.remove(&child);
    }
}

/// Hides a label that has nothing to say. The same text is not set again, since that would drop
/// what the user has selected in it.
pub fn show_text(label: &gtk::Label, text: &str) {
    label.set_visible(!text.is_empty());
    if label.text() != text {
        label.set_text(text);
    }
}

pub fn set_class(widget: &impl IsA<gtk::Widget>, class: &str, present: bool) {
    if present { widget.add_css_class(class) } else { widget.remove_css_class(class) }
}

/// Gives `widget` the one style class that is named after `state`.
pub fn set_state_class(widget: &impl IsA<gtk::Widget>, state: State) {
    for other in State::KNOWN {
        set_class(widget, &format!("is-{other}"), other == state);
    }
}

/// Gives `widget` the one style class that is named after `need`, if that is any.
pub fn set_need_class(widget: &impl IsA<gtk::Widget>, need: Need) {
    for other in Need::KNOWN {
        set_class(widget, &format!("needs-{other}"), *other == need);
    }
}

pub fn toast(from: &impl IsA<gtk::Widget>, text: &str) {
    // It fails only for a widget that has left its window.
    let _ = from.activate_action("win.toast", Some(&text.to_variant()));
}

pub fn show_toast(toasts: &adw::ToastOverlay, text: &str) {
    // It answers what the user just did, so it does not queue behind an earlier one.
    let toast =
        adw::Toast::builder().title(glib::markup_escape_text(text)).priority(adw::ToastPriority::High);
    toasts.add_toast(toast.timeout(if text.len() < 24 { 2 } else { 5 }).build());
}

/// `tone` is the name of a [`Tone`].
pub fn set_tone_class(widget: &impl IsA<gtk::Widget>, tone: &str) {
    for other in Tone::ALL.map(Tone::as_str) {
        set_class(widget, &format!("is-{other}"), other == tone);
    }
}

/// What a screen reader says.
pub fn set_spoken(widget: &impl IsA<gtk::Accessible>, text: &str) {
    // A current GTK would prefer a button's own label.
    widget.reset_relation(gtk::AccessibleRelation::LabelledBy);
    widget.update_property(&[gtk::accessible::Property::Label(text)]);
}

/// Before it is removed or made insensitive, since an entry inside would go on blinking, and GTK would complain.
pub fn release_focus(widget: &impl IsA<gtk::Widget>) {
    if let Some(root) =
        widget.root().filter(|root| root.focus().is_some_and(|focus| focus.is_ancestor(widget)))
    {
        root.set_focus(gtk::Widget::NONE);
    }
}

pub fn set_opens(button: &impl IsA<gtk::Actionable>, place: impl Into<Place>) {
    button.set_action_target_value(Some(&place.into().to_variant()));
    button.set_action_name(Some("win.open"));
}

pub fn open(from: &impl IsA<gtk::Widget>, place: &Place) {
    // It fails only for a widget that has left its window.
    let _ = from.activate_action("win.open", Some(&place.to_variant()));
}

/// Whoever types on a button takes it for a text field. So after a letter, the space or the Enter that ends
/// the word does not press it, until the keyboard has left it and come back.
pub fn ignore_typing(button: &gtk::Button) {
    let is_typing = Rc::new(Cell::new(false));
    let (focus, was_typing) = (gtk::EventControllerFocus::new(), is_typing.clone());
    focus.connect_leave(move |_| was_typing.set(false));
    button.add_controller(focus);
    let keys = gtk::EventControllerKey::new();
    keys.set_propagation_phase(gtk::PropagationPhase::Capture);
    keys.connect_key_pressed(move |_, key, _, held| {
        let presses =
            matches!(key, Key::space | Key::KP_Space | Key::Return | Key::KP_Enter | Key::ISO_Enter);
        let is_shortcut = held.intersects(ModifierType::CONTROL_MASK | ModifierType::ALT_MASK);
        if !presses && !is_shortcut && key.to_unicode().is_some_and(|character| !character.is_control()) {
            is_typing.set(true);
        }
        if presses && is_typing.get() { Propagation::Stop } else { Propagation::Proceed }
    });
    button.add_controller(keys);
}

/// GTK 4.8 reads a stack's hidden pages to screen readers, but not what is hidden inside them.
pub fn hide_unless_mapped(page: &adw::Bin) {
    let show = |page: &adw::Bin, shown| page.child().into_iter().for_each(|child| child.set_visible(shown));
    show(page, page.is_mapped());
    page.connect_map(move |page| show(page, true));
    page.connect_unmap(move |page| show(page, false));
}

/// Stands in for a view that is loading, has nothing to show, or could not be loaded.
pub struct Placeholder {
    pub widget: gtk::Box,
    spinner: gtk::Spinner,
    page: adw::StatusPage,
}

/// An icon's name, a title, and what to do next.
pub type Emptiness<'a> = (&'a str, &'a str, &'a str);

impl Placeholder {
    pub fn new() -> Self {
        let spinner = gtk::Spinner::builder().spinning(true).vexpand(true).valign(gtk::Align::Center).build();
        set_spoken(&spinner, "Loading");
        let page = adw::StatusPage::builder().css_classes(["compact"]).vexpand(true).visible(false).build();
        let widget = column(0, &[spinner.upcast_ref(), page.upcast_ref()]);
        widget.set_hexpand(true);
        Self { widget, spinner, page }
    }

    /// `content` is hidden for as long as this is shown.
    pub fn instead_of(content: &impl IsA<gtk::Widget>) -> Self {
        let placeholder = Self::new();
        placeholder
            .widget
            .bind_property("visible", content.as_ref(), "visible")
            .invert_boolean()
            .sync_create()
            .build();
        placeholder
    }

    /// For one that hides the choice of `host` too, which would leave no way off a host that is down.
    pub fn offer_way_back(&self, host: &gtk::DropDown) {
        let back = button("Show This Computer", &["pill"]);
        back.set_halign(gtk::Align::Center);
        host.bind_property("selected", &back, "visible")
            .transform_to(|_, place: u32| Some(place > 0))
            .sync_create()
            .build();
        let host = host.downgrade();
        back.connect_clicked(move |_| drop(host.upgrade().inspect(|host| host.set_selected(0))));
        self.page.set_child(Some(&back));
    }

    pub fn loading(&self) {
        self.widget.set_visible(true);
        self.spinner.set_visible(true);
        self.page.set_visible(false);
    }

    pub fn empty(&self, (icon, title, advice): Emptiness<'_>) {
        self.widget.set_visible(true);
        self.spinner.set_visible(false);
        self.page.set_visible(true);
        self.page.set_icon_name(Some(icon));
        self.page.set_title(title);
        self.page.set_description(Some(&glib::markup_escape_text(advice)));
    }

    pub fn failed(&self, error: &anyhow::Error) {
        self.empty(("dialog-warning-symbolic", "Cannot Load This", &crate::words::error(error)));
    }

    pub fn hide(&self) {
        self.widget.set_visible(false);
    }
}
