//! Links in a terminal, and the menu under the pointer.

use gtk::{gdk, gio};
use vte::prelude::*;

const ADDRESS: &str = r#"\bhttps?://[^\s<>"'`│]*[^\s<>"'`│.,;:!?)\]]"#;
/// PCRE2's flags for UTF-8 and for several lines, which VTE demands.
pub const REGEX_FLAGS: u32 = 0x0008_0000 | 0x0400;
/// Any other could run a program that the output has chosen.
const SCHEMES: [&str; 3] = ["http:", "https:", "mailto:"];

pub fn install(vte: &vte::Terminal, holder: &gtk::Box) {
    vte.set_allow_hyperlink(true);
    if let Ok(address) = vte::Regex::for_match(ADDRESS, REGEX_FLAGS) {
        vte.match_set_cursor_name(vte.match_add_regex(&address, 0), "pointer");
    }
    // Its words may say anything, so this shows where it leads.
    vte.connect_hyperlink_hover_uri_notify(|vte| vte.set_tooltip_text(vte.hyperlink_hover_uri().as_deref()));

    let menu = gtk::PopoverMenu::builder().has_arrow(false).halign(gtk::Align::Start).build();
    holder.append(&menu);
    let screen = vte.downgrade();
    menu.connect_closed(move |_| drop(screen.upgrade().inspect(|vte| _ = vte.grab_focus())));
    let clicks =
        gtk::GestureClick::builder().button(0).propagation_phase(gtk::PropagationPhase::Capture).build();
    clicks.connect_pressed(move |click, _, x, y| {
        let (Some(vte), Some(holder)) = (click.widget().and_downcast::<vte::Terminal>(), menu.parent())
        else {
            return;
        };
        let link = vte.check_hyperlink_at(x, y).or_else(|| vte.check_match_at(x, y).0);
        let link = link.filter(|link| SCHEMES.iter().any(|scheme| link.starts_with(scheme)));
        let has_control = click.current_event_state().contains(gdk::ModifierType::CONTROL_MASK);
        match (click.current_button(), link) {
            (gdk::BUTTON_PRIMARY, Some(link)) if has_control => {
                drop(vte.activate_action("term.open-link", Some(&link.to_variant())))
            }
            (gdk::BUTTON_SECONDARY, link) => {
                let (x, y) = vte.translate_coordinates(&holder, x, y).unwrap_or_default();
                menu.set_menu_model(Some(&items(link.as_deref())));
                menu.set_pointing_to(Some(&gdk::Rectangle::new(x as i32, y as i32, 1, 1)));
                menu.popup();
            }
            _ => {
                click.set_state(gtk::EventSequenceState::Denied);
                return;
            }
        }
        click.set_state(gtk::EventSequenceState::Claimed);
    });
    vte.add_controller(clicks);
}

fn items(link: Option<&str>) -> gio::Menu {
    let (menu, for_link, for_text) = (gio::Menu::new(), gio::Menu::new(), gio::Menu::new());
    for (label, action) in [("_Open Link", "term.open-link"), ("Copy _Link", "term.copy-link")]
        .into_iter()
        .filter(|_| link.is_some())
    {
        let item = gio::MenuItem::new(Some(label), None);
        item.set_action_and_target_value(Some(action), link.map(str::to_variant).as_ref());
        for_link.append_item(&item);
    }
    for (label, action) in [
        ("_Copy", "term.copy"),
        ("_Paste", "term.paste"),
        ("Select _All", "term.select-all"),
        ("_Find", "term.find"),
    ] {
        for_text.append(Some(label), Some(action));
    }
    menu.append_section(None, &for_link);
    menu.append_section(None, &for_text);
    menu
}
