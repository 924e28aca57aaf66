//! Gives each key, click and paste to the part of the screen that it is for.

use std::time::{Duration, Instant};

use bullpen_model::link::Status;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use crate::app::{App, Exit};
use crate::commands::{self, Command, answering};
use crate::dialogs::new_work::{self, NewWork};
use crate::keys::Click;
use crate::list::search::Search;
use crate::orders;
use crate::review::Changes;

/// Well within the two minutes for which a daemon believes that the user is here.
const REMINDER: Duration = Duration::from_secs(30);
const WHEEL_LINES: isize = 3;

impl App {
    pub fn take_input(&mut self, event: Event) -> Option<Exit> {
        if !event.is_resize() && self.attended.elapsed() > REMINDER {
            self.attended = Instant::now();
            self.hosts.attend();
        }
        match event {
            Event::Key(key) if key.is_press() => return self.take_key(key),
            Event::Mouse(mouse) => return self.take_mouse(mouse),
            Event::Paste(text) if let Some(dialog) = &mut self.errands.dialog => dialog.paste(&text),
            Event::Paste(text) if self.search.has_keyboard => {
                self.search.field.paste(&text.replace(['\r', '\n'], " "));
                self.search_anew();
            }
            _ => {}
        }
        None
    }

    fn take_key(&mut self, key: KeyEvent) -> Option<Exit> {
        self.errands.say("");
        let is_typing = self.errands.dialog.is_some() || self.search.has_keyboard;
        let control = key.code.as_char().filter(|_| key.modifiers == KeyModifiers::CONTROL);
        match control {
            Some('l') => return Some(Exit::Redraw),
            Some('z') => return Some(Exit::Pause),
            Some('c') if is_typing => return self.take_key(KeyCode::Esc.into()),
            Some('c') => return Some(Exit::Quit),
            _ => {}
        }
        if let Some(dialog) = &mut self.errands.dialog {
            // The key that ends a dialog may repeat, and must not answer what is behind it.
            self.guard.note_key(Instant::now());
            if key.code == KeyCode::Esc {
                self.errands.close_dialog();
            } else {
                let reaction = dialog.take_key(key);
                self.errands.react(reaction);
            }
        } else if self.search.has_keyboard {
            self.take_search_key(key);
        } else if (key.modifiers - KeyModifiers::SHIFT).is_empty() {
            return self.take_plain_key(key.code);
        }
        None
    }

    fn take_plain_key(&mut self, key: KeyCode) -> Option<Exit> {
        match key {
            KeyCode::Down | KeyCode::Char('j') if self.help.is_some() => self.scroll(1),
            KeyCode::Up | KeyCode::Char('k') if self.help.is_some() => self.scroll(-1),
            KeyCode::PageDown | KeyCode::Char(' ') if self.help.is_some() => self.scroll(10),
            KeyCode::PageUp | KeyCode::Char('b') if self.help.is_some() => self.scroll(-10),
            _ if self.help.is_some() => self.help = None,
            KeyCode::Char('?') => self.help = Some(0),
            KeyCode::Char('u') => self.errands.follow(Command::Start(orders::offer_undo(&self.hosts.links))),
            KeyCode::Esc | KeyCode::Char('q') if self.changes.is_some() => self.changes = None,
            KeyCode::Tab if self.changes.is_some() => {
                self.changes = None;
                self.end_search();
                self.list.go_to_most_urgent();
            }
            _ if let Some(changes) = &mut self.changes => {
                if let Some(command) = changes.take_key(key, &self.hosts) {
                    self.errands.follow(command);
                }
            }
            KeyCode::Char('q') => return Some(Exit::Quit),
            _ => self.take_list_key(key),
        }
        None
    }

    fn take_list_key(&mut self, key: KeyCode) {
        let page = self.conversation.page_lines();
        match key {
            KeyCode::Down | KeyCode::Char('j') => self.list.step(1),
            KeyCode::Up | KeyCode::Char('k') => self.list.step(-1),
            KeyCode::Home | KeyCode::Char('g') => self.list.select(0),
            KeyCode::End | KeyCode::Char('G') => self.list.select(usize::MAX),
            KeyCode::Tab | KeyCode::BackTab => self.go_to_needy(key == KeyCode::Tab),
            KeyCode::PageDown | KeyCode::Char(' ') => self.conversation.scroll(page),
            KeyCode::PageUp | KeyCode::Char('b') => self.conversation.scroll(-page),
            KeyCode::Char('J') => self.conversation.scroll(1),
            KeyCode::Char('K') => self.conversation.scroll(-1),
            KeyCode::Char('f') => self.hides_list ^= true,
            KeyCode::Char('/') => (self.search.has_keyboard, self.hides_list) = (true, false),
            KeyCode::Esc => self.end_search(),
            KeyCode::Char('c') => self.start_new_work(),
            KeyCode::Char('S') => self.start_daemons(),
            _ => self.act_on_chosen(key),
        }
    }

    fn act_on_chosen(&mut self, key: KeyCode) {
        let (Some(chosen), now) = (self.chosen(), Instant::now()) else { return };
        let command = match chosen.requests().first() {
            Some(request) if answering::is_answer(key) && self.guard.admits(&request.id, now) => {
                answering::for_key(
                    key,
                    request,
                    &chosen,
                    self.conversation.unseen_lines(&chosen.team.snapshot),
                )
            }
            Some(_) if answering::is_answer(key) => {
                self.conversation.scroll_back();
                Command::Refuse("Not answered: look at this request, then press again".to_owned())
            }
            None if answering::is_answer(key) => {
                self.guard.note_key(now);
                Command::Refuse(format!("{} has no request to answer here", chosen.name()))
            }
            _ if key == KeyCode::Char('d') => {
                self.changes = Changes::of(&chosen, &self.changed);
                return;
            }
            _ => {
                self.guard.note_key(now);
                match commands::for_key(key, &chosen) {
                    Some(Command::Start(_)) if self.list.has_just_slipped() => Command::Refuse(format!(
                        "Not done: the selection has just moved to {}",
                        chosen.name()
                    )),
                    Some(command) => command,
                    None => return,
                }
            }
        };
        self.errands.follow(command);
    }

    fn go_to_needy(&mut self, forwards: bool) {
        self.end_search();
        if !self.list.go_to_needy(forwards) {
            self.errands.say("Nobody needs you");
        }
    }

    fn start_new_work(&mut self) {
        if self.errands.open_draft(new_work::DRAFT_KEY) {
            return;
        }
        let chosen = self.chosen();
        let person = chosen.as_ref().and_then(|chosen| chosen.person());
        let (host, repository) = person.map_or(("", ""), |person| (&person.host, &person.repository));
        self.errands.follow(Command::Open(Box::new(NewWork::new(
            &self.hosts,
            host,
            repository,
            &self.changed,
        ))));
    }

    fn start_daemons(&mut self) {
        let is_away = |status: &Status| matches!(status, Status::Stopped | Status::Lost(_));
        for link in self.hosts.links.iter().filter(|link| is_away(&link.status.borrow())) {
            link.start_daemon();
        }
    }

    fn take_search_key(&mut self, key: KeyEvent) {
        self.guard.note_key(Instant::now());
        match key.code {
            KeyCode::Esc => self.end_search(),
            KeyCode::Enter => self.search.has_keyboard = false,
            KeyCode::Down => self.list.step(1),
            KeyCode::Up => self.list.step(-1),
            _ => {
                self.search.field.take_key(key);
                self.search_anew();
            }
        }
    }

    fn search_anew(&mut self) {
        self.search.ask(&self.hosts.links, &self.changed);
        self.update_list();
        self.list.select(0);
    }

    fn end_search(&mut self) {
        self.search = Search::default();
        self.update_list();
    }

    fn scroll(&mut self, lines: isize) {
        match (&mut self.help, &mut self.changes) {
            (Some(first), _) => *first = first.saturating_add_signed(lines),
            (None, Some(changes)) => changes.scroll(lines),
            (None, None) => self.conversation.scroll(lines),
        }
    }

    fn take_mouse(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) -> Option<Exit> {
        let steps = match kind {
            MouseEventKind::Down(MouseButton::Left) => 0,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::ScrollUp => -1,
            _ => return None,
        };
        match (self.clicks.at(Position::new(column, row)), steps, &mut self.errands.dialog) {
            (Some(Click::Key(key)), 0, _) => return self.take_key(key.into()),
            (Some(Click::Choice(choice)), 0, Some(dialog)) => {
                let reaction = dialog.click(choice);
                self.errands.react(reaction);
            }
            (Some(Click::Entry(place)), 0, None) => self.list.select(place),
            (Some(Click::DiffRow(place)), 0, None) => self.changes.as_mut()?.select(place),
            (_, 0, _) => {}
            (Some(Click::Entry(_)), _, None) => self.list.step(steps),
            _ => self.scroll(steps * WHEEL_LINES),
        }
        None
    }
}
