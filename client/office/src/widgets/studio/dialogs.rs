//! Creating, renaming, duplicating and deleting a definition.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::library::{Definition, DefinitionKind};
use bullpen_dbus::{Client, Error, Options};

use super::library::Library;
use crate::widgets::agent_dialogs::Form;
use crate::widgets::new_agent::choice;
use crate::widgets::parts;
use crate::words;

const KINDS: [&str; 3] = ["agent", "command", "skill"];
const NAME_RULE: &str = "A name has letters and digits, and any of - _ + and a dot.";

/// Opens the definition whose path `submit` returns.
fn present(
    form: Form,
    from: &gtk::Box,
    library: &Rc<Library>,
    submit: impl AsyncFn(Client, &str) -> Result<String, Error> + 'static,
) {
    let (Some(parent), library) = (from.root().and_downcast::<gtk::Window>(), library.clone()) else {
        return;
    };
    form.present_on(&parent, library.link.get(), async move |client, name| {
        library.open(&submit(client, name).await?);
        Ok(None)
    });
}

/// Adds the choice between the user's own and the project's, and returns what reads it.
pub fn ask_where(form: &Form, library: &Library) -> impl Fn() -> Options + use<> {
    let project = library.project.borrow().clone();
    let row = choice(
        "For",
        ["All Your Projects".to_owned()]
            .into_iter()
            .chain(project.as_deref().map(|folder| words::file_name(folder).to_owned())),
    );
    row.set_visible(project.is_some());
    form.fields.append(&row);
    move || Options::default().with_some("folder", project.clone().filter(|_| row.selected() > 0))
}

pub fn create(from: &gtk::Box, library: &Rc<Library>, is_workflow: bool) {
    let form =
        Form::titled(if is_workflow { "New Workflow" } else { "New Definition" }, "C_reate", NAME_RULE);
    let kind = choice("Kind", KINDS.map(words::capitalised));
    kind.set_visible(!is_workflow);
    let description = adw::EntryRow::builder().title("When to Use It").activates_default(true).build();
    description.set_visible(!is_workflow);
    form.fields.append(&kind);
    form.fields.append(&description);
    let place = ask_where(&form, library);
    present(form, from, library, async move |client, name| {
        client
            .create_definition(
                if is_workflow { "workflow" } else { KINDS[kind.selected() as usize] },
                name,
                place().with("description", description.text().to_string()),
            )
            .await
    });
}

/// `origin` is an option of `Create`, with its value.
pub fn create_from(
    from: &gtk::Box,
    library: &Rc<Library>,
    title: &str,
    (kind, name): (DefinitionKind, &str),
    origin: (&'static str, String),
) {
    let form = Form::titled(title, "C_reate", NAME_RULE);
    form.name.set_text(name);
    let place = ask_where(&form, library);
    present(form, from, library, async move |client, name| {
        client.create_definition(kind.as_str(), name, place().with(origin.0, origin.1.clone())).await
    });
}

pub fn duplicate(from: &gtk::Box, library: &Rc<Library>, Definition { kind, name, path, .. }: Definition) {
    create_from(
        from,
        library,
        "Duplicate",
        (kind, &format!("{}-copy", name.replace([':', ' '], "-"))),
        ("copy", path),
    );
}

pub fn rename(from: &gtk::Box, library: &Rc<Library>, Definition { name, path, .. }: Definition) {
    let form = Form::titled("Rename", "_Rename", "References to the old name are not changed.");
    form.name.set_text(&name);
    present(form, from, library, async move |client, name| client.rename_definition(&path, name).await);
}

pub fn delete(from: &gtk::Box, library: &Rc<Library>, Definition { name, path, .. }: Definition) {
    delete_path(from, library, name, path);
}

pub fn delete_path(from: &gtk::Box, library: &Rc<Library>, name: String, path: String) {
    let (link, overlay) = (
        library.link.get(),
        from.ancestor(adw::ToastOverlay::static_type()).and_downcast::<adw::ToastOverlay>(),
    );
    parts::attempt(from, async move {
        let (removal, Some(overlay)) = (link.client()?.remove_definition(&path).await?, overlay) else {
            return Ok(());
        };
        let title = gtk::glib::markup_escape_text(&format!("Deleted {name}"));
        let (toast, anchor) = (
            adw::Toast::builder()
                .title(title)
                .button_label("Undo")
                .timeout(15)
                .priority(adw::ToastPriority::High)
                .build(),
            overlay.clone(),
        );
        toast.connect_button_clicked(move |_| {
            let (client, id) = (link.client(), removal.id.clone());
            parts::attempt(&anchor, async move { Ok(client?.restore_definition(&id).await.map(drop)?) });
        });
        overlay.add_toast(toast);
        Ok(())
    });
}
