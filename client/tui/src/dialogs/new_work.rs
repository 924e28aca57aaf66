//! The form that starts a new agent on a task: a prompt, a folder, and a few choices that have defaults.

use std::cell::RefCell;
use std::rc::Rc;

use bullpen_dbus::{ALLOW_ALL, Ability, Mode, Program};
use bullpen_model::link::Link;
use bullpen_model::words;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::text::Span;
use tokio::sync::Notify;

use super::field::{Field, is_line_break};
use super::{Dialog, Reaction, Sheet};
use crate::hosts::{Hosts, Task};
use crate::keys::named;
use crate::orders;
use crate::text::{brief, fit};
use crate::theme::{CURSOR, PLAIN, QUIET, STRONG};

/// A form that was left with a task in it comes back, whoever is selected.
pub const DRAFT_KEY: &str = "new";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Row {
    Task,
    Folder,
    Worktree,
    Program,
    Mode,
    Model,
    Host,
}

/// A host, and the folders in which people work there.
struct Site {
    link: Link,
    folders: Vec<String>,
}

pub struct NewWork {
    sites: Vec<Site>,
    focus: Row,
    task: Field,
    folder: Field,
    model: Field,
    has_worktree: bool,
    /// Each is a place in the list of what there is to choose from.
    site: usize,
    program: usize,
    mode: usize,
    /// The folders on disk that complete what is typed, and the task that finds them.
    completions: Rc<RefCell<Vec<String>>>,
    completing: Option<Task>,
    changed: Rc<Notify>,
}

impl Site {
    /// The first folder is this shell's, unless that is only its home. Then it is that of `repository`.
    fn of(link: &Link, hosts: &Hosts, repository: &str) -> Self {
        let (team, home) = (hosts.everyone.team(link.host()), link.home());
        let own = std::env::current_dir().ok().filter(|folder| link.host().is_empty() && *folder != home.0);
        let own = own.map(|folder| folder.display().to_string());
        let mut known = Vec::from_iter(team.people.iter().map(|person| person.repository.as_str()));
        known.sort_by_key(|one| *one != repository);
        let mut folders = Vec::new();
        for folder in own.as_deref().into_iter().chain(known).map(|folder| home.shorten(folder)) {
            if !folder.is_empty() && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        Self { link: link.clone(), folders }
    }

    fn first_folder(&self) -> Field {
        Field::with(self.folders.first().map_or("", String::as_str))
    }
}

impl NewWork {
    /// It starts on the host of whoever is selected, whose repository this is.
    pub fn new(hosts: &Hosts, host: &str, repository: &str, changed: &Rc<Notify>) -> Self {
        let sites = Vec::from_iter(hosts.links.iter().map(|link| Site::of(link, hosts, repository)));
        let site = sites.iter().position(|site| site.link.host() == host).unwrap_or(0);
        let (folder, task, model) = (sites[site].first_folder(), Field::default(), Field::default());
        Self {
            sites,
            focus: Row::Task,
            task,
            folder,
            model,
            has_worktree: false,
            site,
            program: 0,
            mode: 0,
            completions: Rc::default(),
            completing: None,
            changed: changed.clone(),
        }
    }

    fn link(&self) -> &Link {
        &self.sites[self.site].link
    }

    fn program(&self) -> Program {
        self.link().offered_programs().into_iter().nth(self.program).unwrap_or_default()
    }

    /// Allow all takes a confirmation, which `bullpen agent mode` asks for.
    fn modes(&self) -> Vec<Mode> {
        let mut modes = self.program().parsed_modes();
        modes.retain(|mode| !mode.is_unlisted && mode.id != ALLOW_ALL);
        modes
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows = vec![Row::Task, Row::Folder, Row::Worktree, Row::Program, Row::Mode, Row::Model];
        rows.extend((self.sites.len() > 1).then_some(Row::Host));
        rows
    }

    fn field(&mut self) -> Option<&mut Field> {
        match self.focus {
            Row::Task => Some(&mut self.task),
            Row::Folder => Some(&mut self.folder),
            Row::Model => Some(&mut self.model),
            Row::Worktree | Row::Program | Row::Mode | Row::Host => None,
        }
    }

    fn change(&mut self, steps: isize) {
        self.completing = None;
        self.completions.take();
        let next = |place: usize, count: usize| turned(place, steps, count);
        match self.focus {
            Row::Worktree => self.has_worktree ^= true,
            Row::Program => {
                (self.program, self.mode) = (next(self.program, self.link().offered_programs().len()), 0)
            }
            Row::Mode => self.mode = next(self.mode, self.modes().len()),
            Row::Host => {
                (self.site, self.program, self.mode) = (next(self.site, self.sites.len()), 0, 0);
                self.folder = self.sites[self.site].first_folder();
            }
            Row::Folder => {
                let folders = &self.sites[self.site].folders;
                let place = folders.iter().position(|folder| folder == self.folder.text());
                if let Some(folder) = folders.get(place.map_or(0, |place| next(place, folders.len()))) {
                    self.folder = Field::with(folder);
                }
            }
            Row::Task | Row::Model => {}
        }
    }

    /// On this machine a relative folder starts where the shell is, and on another at home.
    fn whole_folder(&self) -> String {
        let typed = self.folder.text().trim();
        match std::path::absolute(typed) {
            Ok(whole) if self.link().host().is_empty() && !typed.starts_with('~') => {
                whole.display().to_string()
            }
            _ => words::typed_folder(typed),
        }
    }

    fn find_completions(&mut self) {
        let slash = if self.folder.text().ends_with('/') { "/" } else { "" };
        let typed = format!("{}{slash}", self.whole_folder().trim_end_matches('/'));
        let (link, found, changed) = (self.link().clone(), self.completions.clone(), self.changed.clone());
        found.take();
        self.completing = Some(Task::spawn(async move {
            // The form works without these, and tells of a lost daemon when it is sent.
            let Ok(client) = link.client() else { return };
            let folders = client.suggest_folders(&typed).await.unwrap_or_default();
            found.replace(folders.iter().map(|folder| link.home().shorten(folder)).collect());
            changed.notify_one();
        }));
    }

    /// At the end of the field, the right arrow takes the first completion.
    fn edit_folder(&mut self, key: KeyEvent) {
        let first = self.completions.borrow().first().cloned();
        match first.filter(|_| key.code == KeyCode::Right && self.folder.is_at_end()) {
            Some(folder) => self.folder = Field::with(&format!("{folder}/")),
            None => self.folder.take_key(key),
        }
        self.find_completions();
    }

    fn submit(&mut self) -> Reaction {
        let (task, typed, model) =
            (self.task.text().trim(), self.folder.text().trim(), self.model.text().trim());
        if task.is_empty() {
            self.focus = Row::Task;
            return Reaction::Refuse("Say what it should do");
        }
        if typed.is_empty() {
            self.focus = Row::Folder;
            return Reaction::Refuse("Choose the folder that it works in");
        }
        let folder = self.whole_folder();
        let program = self.program();
        let options = orders::with_login(self.link())
            .with("prompt", task.to_owned())
            .with("worktree", self.has_worktree)
            .with_some("program", (self.program > 0).then(|| program.name.clone()))
            .with_some("mode", self.modes().get(self.mode).map(|mode| mode.id.clone()))
            .with_some("model", (!model.is_empty()).then(|| model.to_owned()));
        Reaction::Submit(orders::start(self.link(), folder, options, program.can(Ability::Accounts)))
    }
}

/// The place that is `steps` further on in a ring of `count`.
fn turned(place: usize, steps: isize, count: usize) -> usize {
    (place as isize + steps).checked_rem_euclid(count as isize).unwrap_or(0) as usize
}

impl Dialog for NewWork {
    fn draft_key(&self) -> Option<String> {
        (!self.task.text().is_empty()).then(|| DRAFT_KEY.to_owned())
    }

    fn sheet(&self, width: usize) -> Sheet {
        let mut sheet = Sheet { title: "Start New Work".to_owned(), ..Sheet::default() };
        for (place, row) in self.rows().into_iter().enumerate() {
            let has_focus = row == self.focus;
            let margin =
                |label: &str| Span::styled(format!("{label:9}"), if has_focus { STRONG } else { QUIET });
            let add_choice = |sheet: &mut Sheet, label: &str, value: &str| {
                let value = brief(&format!("‹ {value} ›"), if has_focus { CURSOR } else { PLAIN });
                sheet.add_choice(place, vec![fit(vec![margin(label), value], width)], has_focus);
            };
            match row {
                Row::Task => sheet.add_field(place, margin("Task"), &self.task, has_focus, width),
                Row::Folder => {
                    sheet.add_field(place, margin("Folder"), &self.folder, has_focus, width);
                    let completions = self.completions.borrow();
                    let names = Vec::from_iter(completions.iter().map(|folder| words::file_name(folder)));
                    if has_focus && !names.is_empty() {
                        sheet.lines.push(fit(vec![margin(""), brief(&names.join("  "), QUIET)], width));
                    }
                }
                Row::Model => sheet.add_field(place, margin("Model"), &self.model, has_focus, width),
                Row::Worktree => {
                    add_choice(&mut sheet, "Worktree", if self.has_worktree { "Yes" } else { "No" })
                }
                Row::Program => add_choice(&mut sheet, "Program", &self.program().title),
                Row::Mode => {
                    add_choice(&mut sheet, "Mode", self.modes().get(self.mode).map_or("", |mode| &mode.name))
                }
                Row::Host => add_choice(&mut sheet, "Host", words::or(self.link().host(), "This Computer")),
            }
        }
        sheet.hints = vec![named(KeyCode::Enter, "Start"), named(KeyCode::Tab, "Next")];
        sheet.hints.extend(match self.focus {
            Row::Task | Row::Model => None,
            Row::Folder if !self.completions.borrow().is_empty() => Some(named(KeyCode::Right, "Complete")),
            Row::Folder => Some(named(KeyCode::PageDown, "Another Folder")),
            _ => Some(named(KeyCode::Char(' '), "Change")),
        });
        sheet
    }

    fn take_key(&mut self, key: KeyEvent) -> Reaction {
        let rows = self.rows();
        let place = rows.iter().position(|row| *row == self.focus).unwrap_or(0);
        match key.code {
            KeyCode::Enter if !is_line_break(key) => return self.submit(),
            KeyCode::Tab | KeyCode::Down => self.focus = rows[turned(place, 1, rows.len())],
            KeyCode::BackTab | KeyCode::Up => self.focus = rows[turned(place, -1, rows.len())],
            KeyCode::PageDown => self.change(1),
            KeyCode::PageUp => self.change(-1),
            _ if self.focus == Row::Folder => self.edit_folder(key),
            _ if let Some(field) = self.field() => field.take_key(key),
            KeyCode::Right | KeyCode::Char(' ') => self.change(1),
            KeyCode::Left => self.change(-1),
            _ => {}
        }
        Reaction::Stay
    }

    fn typed(&self) -> String {
        self.task.text().to_owned()
    }

    fn paste(&mut self, text: &str) {
        if let Some(field) = self.field() {
            field.paste(text);
        }
    }

    fn click(&mut self, choice: usize) -> Reaction {
        self.focus = self.rows().get(choice).copied().unwrap_or(self.focus);
        if self.field().is_none() {
            self.change(1);
        }
        Reaction::Stay
    }
}
