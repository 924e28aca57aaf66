//! Completes a command after `/`, and a file after `@`.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{Command, Error};

use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::widgets::parts::{self, typed, weakly};
use crate::widgets::suggestions::{Suggestion, Suggestions};

const MOST_COMMANDS: usize = 200;

pub struct Completion {
    pub suggestions: Rc<Suggestions>,
    link: ChosenLink,
    text: gtk::TextView,
    /// Whose commands are offered, if anybody's.
    addressee: RefCell<Option<String>>,
    folder: RefCell<String>,
    /// Asked for anew with each message that starts with a slash.
    commands: RefCell<Option<Vec<Command>>>,
    file_loader: Loader,
}

impl Completion {
    pub fn new(link: ChosenLink, text: gtk::TextView) -> Rc<Self> {
        let view = text.clone();
        let suggestions = Suggestions::new("Suggestions", move |chosen| complete(&view, chosen));
        let (addressee, folder, commands, file_loader) = Default::default();
        let completion = Rc::new(Self { suggestions, link, text, addressee, folder, commands, file_loader });
        completion.text.buffer().connect_changed(weakly(&completion, Self::update));
        completion
    }

    pub fn aim(&self, addressee: Option<&str>, folder: &str) {
        self.addressee.replace(addressee.map(str::to_owned));
        self.folder.replace(folder.to_owned());
    }

    /// For a text that the user has not just typed.
    pub fn dismiss(&self) {
        self.file_loader.stop();
        self.suggestions.hide();
    }

    fn update(self: &Rc<Self>) {
        let (text, who) = (typed(&self.text), self.addressee.borrow().clone());
        self.file_loader.stop();
        match (mention(&self.text), text.strip_prefix('/').zip(who)) {
            (Some((_, path)), _) => {
                self.file_loader.start(self, async move |own| own.offer_files(&path).await)
            }
            (None, Some((rest, who))) => self.offer_commands(rest, who),
            (None, None) => {
                self.commands.take();
                self.suggestions.hide();
            }
        }
    }

    async fn offer_files(&self, typed: &str) {
        let folder = self.folder.borrow().clone();
        // The message can be written without them, and sending it tells of a folder or a daemon that has gone.
        let paths = async { self.link.client().ok()?.suggest_files(&folder, typed).await.ok() }.await;
        let suggestion = |path: String| {
            let text =
                if path.contains(char::is_whitespace) { format!("@\"{path}\"") } else { format!("@{path}") };
            Suggestion { text, ..Suggestion::default() }
        };
        self.suggestions.show(paths.into_iter().flatten().map(suggestion).collect(), true);
    }

    fn offer_commands(self: &Rc<Self>, rest: &str, who: String) {
        if self.commands.borrow().is_none() {
            self.commands.replace(Some(Vec::new()));
            let completion = self.clone();
            parts::attempt(&self.text, async move {
                let all = match completion.link.client()?.commands(&who).await {
                    // The card above the field says so already.
                    Err(Error::NotTrusted(_)) => return Ok(()),
                    all => all?,
                };
                completion.commands.borrow_mut().iter_mut().for_each(|known| known.clone_from(&all));
                completion.update();
                Ok(())
            });
        }
        // Once the name is whole, its row stays as the hint for what follows.
        let (word, is_whole) =
            rest.split_once(char::is_whitespace).map_or((rest, false), |(word, _)| (word, true));
        let word = word.to_lowercase();
        let mut fitting: Vec<Command> = self.commands.borrow().iter().flatten().cloned().collect();
        fitting.retain(|one| {
            if is_whole { one.name.to_lowercase() == word } else { one.name.to_lowercase().contains(&word) }
        });
        fitting.sort_by_key(|one| (one.name != word, !one.name.starts_with(&word)));
        let suggestion =
            |Command { name, description, hint }| Suggestion { text: format!("/{name}"), hint, description };
        self.suggestions.show(fitting.into_iter().take(MOST_COMMANDS).map(suggestion).collect(), !is_whole);
    }
}

/// Where the word before the cursor starts, and what it has after its `@`.
fn mention(view: &gtk::TextView) -> Option<(gtk::TextIter, String)> {
    let buffer = view.buffer();
    let cursor = buffer.iter_at_mark(&buffer.get_insert());
    let line = buffer.iter_at_line(cursor.line())?.slice(&cursor);
    let word = line.rsplit(char::is_whitespace).next()?;
    let start = buffer.iter_at_offset(cursor.offset() - word.chars().count() as i32);
    Some((start, word.strip_prefix('@').filter(|path| !path.starts_with('"'))?.to_owned()))
}

/// Returns `false` if it is typed in full already.
fn complete(view: &gtk::TextView, chosen: &str) -> bool {
    let buffer = view.buffer();
    let (mut start, mut end) = match mention(view).filter(|_| chosen.starts_with('@')) {
        Some((start, _)) => (start, buffer.iter_at_mark(&buffer.get_insert())),
        None if typed(view).starts_with('/') && chosen.starts_with('/') => buffer.bounds(),
        None => return false,
    };
    let is_news = start.slice(&end).trim_end() != chosen;
    if is_news {
        buffer.delete(&mut start, &mut end);
        // A folder is completed further.
        buffer.insert(&mut start, &format!("{chosen}{}", if chosen.ends_with('/') { "" } else { " " }));
    }
    is_news
}
