//! What a form needs of the editor that shows it.

use std::rc::Rc;

use serde_json::Value;

use super::library::Library;

pub type FormOwner = Rc<dyn Editable>;

pub trait Editable {
    fn widget(&self) -> &gtk::Box;

    fn library(&self) -> &Rc<Library>;

    /// `None` removes the key.
    fn change(&self, key: &str, value: Option<Value>);

    /// Changes a key, and makes the form anew.
    fn rearrange(self: Rc<Self>, key: &str, value: Option<Value>);

    /// Opens one of a skill's files.
    fn open_file(self: Rc<Self>, path: &str);

    /// The paths of this file and of those that were open earlier, if they have changes.
    fn unsaved(&self) -> Vec<String>;
}

/// As `weakly`, for a handler that reads its source.
pub fn on_edit<View: ?Sized + 'static, Source>(
    view: &Rc<View>,
    change: impl Fn(&Rc<View>, &Source) + 'static,
) -> impl Fn(&Source) + 'static {
    let view = Rc::downgrade(view);
    move |source| view.upgrade().iter().for_each(|view| change(view, source))
}

pub fn or_unset(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| text.into())
}
