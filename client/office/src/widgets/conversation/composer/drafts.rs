//! Each conversation's draft is on disk, so that it outlives the window.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bullpen_dbus::Paths;
use gtk::glib::{self, prelude::*};

use super::images::Image;

#[derive(Clone, Default)]
pub struct Draft {
    pub text: String,
    pub images: Vec<Image>,
    /// Why it was not sent. This part is forgotten with the window.
    pub error: String,
}

pub struct Drafts {
    folder: Option<PathBuf>,
    /// As each was last read or written.
    known: RefCell<HashMap<String, Draft>>,
}

impl Default for Drafts {
    fn default() -> Self {
        Self { folder: Paths::from_env().ok().map(|paths| paths.drafts()), known: RefCell::default() }
    }
}

impl Drafts {
    pub fn get(&self, key: &str) -> Draft {
        self.known
            .borrow_mut()
            .entry(key.to_owned())
            .or_insert_with(|| self.read(key).unwrap_or_default())
            .clone()
    }

    /// Only the part that has changed is written, since images may be large.
    pub fn set(&self, key: &str, draft: Draft) {
        let before = self.get(key);
        let bytes = |draft: &Draft| Vec::from_iter(draft.images.iter().map(|image| image.bytes.clone()));
        let saving = || {
            let Some([text, images]) = self.files(key) else { return Ok(()) };
            if draft.text != before.text {
                write(&text, draft.text.as_bytes())?;
            }
            if bytes(&draft) != bytes(&before) {
                let all = Vec::from_iter(draft.images.iter().map(|image| &*image.bytes));
                write(&images, all.to_variant().data())?;
            }
            anyhow::Ok(())
        };
        saving().unwrap_or_else(|error| eprintln!("warning: cannot save a draft: {error}"));
        self.known.borrow_mut().insert(key.to_owned(), draft);
    }

    fn read(&self, key: &str) -> Option<Draft> {
        let [text, images] = self.files(key)?;
        let images = glib::Variant::from_data::<Vec<Vec<u8>>, _>(std::fs::read(images).unwrap_or_default());
        let images =
            images.get::<Vec<Vec<u8>>>()?.into_iter().map(|bytes| Image::new(glib::Bytes::from_owned(bytes)));
        let text = std::fs::read_to_string(text).unwrap_or_default();
        Some(Draft { text, images: images.collect(), error: String::new() })
    }

    /// Those of the text and of the images.
    fn files(&self, key: &str) -> Option<[PathBuf; 2]> {
        let name = glib::compute_checksum_for_data(glib::ChecksumType::Sha256, key.as_bytes())?;
        let stem = self.folder.as_ref()?.join(name);
        Some(["txt", "images"].map(|kind| stem.with_extension(kind)))
    }
}

/// In one step. Nothing is kept as no file.
fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    if bytes.is_empty() {
        return match std::fs::remove_file(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => Ok(outcome?),
        };
    }
    glib::mkdir_with_parents(file.parent().unwrap_or(file), 0o700);
    Ok(glib::file_set_contents(file, bytes)?)
}
