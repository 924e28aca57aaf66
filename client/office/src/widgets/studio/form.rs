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
