//! The changes to a file that are not saved yet.

use bullpen_dbus::library::{Changes, Document};
use bullpen_dbus::{Client, Options};

#[derive(Clone, Default)]
pub struct Draft {
    pub saved: Document,
    /// With the fields and the body that its text has.
    pub now: Document,
    pub changes: Changes,
    /// Which of the two buffers has been typed in since.
    pub is_body_typed: bool,
    pub is_raw_typed: bool,
    /// It grows with each change.
    pub edits: u32,
}

impl Draft {
    pub fn is_changed(&self) -> bool {
        self.now.text != self.saved.text
            || !self.changes.is_empty()
            || self.is_body_typed
            || self.is_raw_typed
    }
}

/// Their text, with the fields and the body that were changed here. `None` if more than those was.
pub async fn merged(client: &Client, base: &Document, mine: &Document, theirs: &Document) -> Option<String> {
    let (old, new) = (base.parsed_fields(), mine.parsed_fields());
    let keys = old.as_object()?.keys().chain(new.as_object()?.keys()).filter(|key| old[key] != new[key]);
    let changes = Changes::from_iter(keys.map(|key| (key.clone(), new.get(key).cloned())));
    let (changes, body) =
        (serde_json::to_string(&changes).ok()?, (mine.body != base.body).then_some(&mine.body));
    let onto = async |Document { path, text, .. }: &Document| {
        let options = Options::default().with_some("body", body.cloned());
        client.compose(path, text, &changes, options).await.ok().map(|composed| composed.text)
    };
    onto(base).await.filter(|text| *text == mine.text)?;
    onto(theirs).await
}
