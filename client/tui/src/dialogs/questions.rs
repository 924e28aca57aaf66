//! The form for a request's questions, one at a time: one choice, several, or the user's own words.

use bullpen_dbus::{Question, Request, RequestKind};
use bullpen_model::link::Link;
use bullpen_model::words;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::text::Span;

use super::field::{Field, is_line_break};
use super::{Dialog, Reaction, Sheet};
use crate::conversation::request::option_key;
use crate::keys::{letter, named};
use crate::orders;
use crate::text::{hanging, paragraphs};
use crate::theme::{CURSOR, PLAIN, QUIET, STRONG};

struct Page {
    question: Question,
    ticked: Vec<bool>,
    /// A strict form takes only the options of a question that has any.
    own: Option<Field>,
    /// An option, or past them the field.
    cursor: usize,
}

impl Page {
    fn is_typing(&self) -> bool {
        self.cursor == self.ticked.len()
    }

    fn answer(&self) -> String {
        let options = self.question.options.iter().zip(&self.ticked);
        let ticked = options.filter(|(_, is_ticked)| **is_ticked).map(|(option, _)| option.label.as_str());
        let uses_own = self.question.multiple || !self.ticked.contains(&true);
        let own =
            self.own.as_ref().map(|field| field.text().trim()).filter(|own| uses_own && !own.is_empty());
        Vec::from_iter(ticked.chain(own)).join(", ")
    }
}

pub struct Questions {
    link: Link,
    request: String,
    asker: String,
    pages: Vec<Page>,
    /// Past the last page, several answers are shown together before they go.
    current: usize,
}

impl Questions {
    pub fn new(link: &Link, request: &Request, asker: String) -> Self {
        let page = |question: Question| Page {
            ticked: vec![false; question.options.len()],
            own: (request.kind != RequestKind::Elicitation || question.options.is_empty())
                .then(Field::default),
            cursor: 0,
            question,
        };
        let pages = request.parsed_questions().into_iter().map(page).collect();
        Self { link: link.clone(), request: request.id.clone(), asker, pages, current: 0 }
    }

    fn submit(&self) -> Reaction {
        let (id, answers) = (self.request.clone(), Vec::from_iter(self.pages.iter().map(Page::answer)));
        Reaction::Submit(orders::decide(&self.link, async move |client| client.answer(&id, &answers).await))
    }

    fn go_on(&mut self) -> Reaction {
        let page = &self.pages[self.current];
        if page.answer().is_empty() && !page.question.optional {
            return Reaction::Refuse("This question needs an answer");
        }
        if self.pages.len() == 1 {
            return self.submit();
        }
        self.current += 1;
        Reaction::Stay
    }

    fn summary(&self, width: usize) -> Sheet {
        let hints = vec![named(KeyCode::Enter, "Answer"), named(KeyCode::BackTab, "Back")];
        let mut sheet = Sheet { title: format!("Your Answers to {}", self.asker), hints, ..Sheet::default() };
        for page in &self.pages {
            sheet.lines.extend(paragraphs(&page.question.text, QUIET, width));
            sheet.lines.extend(hanging(
                Span::raw("  "),
                words::or(&page.answer(), "(left out)"),
                PLAIN,
                width,
            ));
        }
        sheet
    }
}

impl Dialog for Questions {
    fn draft_key(&self) -> Option<String> {
        Some(format!("answer {}", self.request))
    }

    fn sheet(&self, width: usize) -> Sheet {
        let Some(page @ Page { question, .. }) = self.pages.get(self.current) else {
            return self.summary(width);
        };
        let count = self.pages.len();
        let place = if count > 1 { format!(" ({} of {count})", self.current + 1) } else { String::new() };
        let lines = paragraphs(&question.text, STRONG, width);
        let mut sheet = Sheet { title: format!("Answer {}{place}", self.asker), lines, ..Sheet::default() };
        for (place, option) in question.options.iter().enumerate() {
            let tick = match (question.multiple, page.ticked[place]) {
                (true, true) => " [x]",
                (true, false) => " [ ]",
                (false, _) => "",
            };
            let margin = Span::styled(format!("{}{tick} ", option_key(question, place)), STRONG);
            let style = if place == page.cursor { CURSOR } else { PLAIN };
            let lines = hanging(margin, &words::joined([&option.label, &option.description]), style, width);
            sheet.add_choice(place, lines, place == page.cursor);
        }
        if let Some(own) = &page.own {
            let margin = Span::styled(if question.options.is_empty() { "› " } else { "Other: " }, STRONG);
            sheet.add_field(page.ticked.len(), margin, own, page.is_typing(), width);
        }
        sheet.hints.push(named(KeyCode::Enter, if count == 1 { "Answer" } else { "Go On" }));
        sheet.hints.extend((question.multiple && !page.is_typing()).then(|| letter(' ', "Tick")));
        sheet.hints.extend(question.optional.then(|| named(KeyCode::Tab, "Skip")));
        sheet
    }

    fn take_key(&mut self, key: KeyEvent) -> Reaction {
        if key.code == KeyCode::BackTab {
            self.current = self.current.saturating_sub(1);
            return Reaction::Stay;
        }
        let Some(page) = self.pages.get_mut(self.current) else {
            return if key.code == KeyCode::Enter { self.submit() } else { Reaction::Stay };
        };
        let (count, cursor) = (page.ticked.len(), page.cursor);
        let numbered = (0..count).find(|place| key.code == KeyCode::Char(option_key(&page.question, *place)));
        match key.code {
            KeyCode::Up => page.cursor = cursor.saturating_sub(1),
            KeyCode::Down => page.cursor = (cursor + 1).min(count + usize::from(page.own.is_some()) - 1),
            KeyCode::Tab => return self.go_on(),
            KeyCode::Enter if page.question.multiple && !is_line_break(key) => return self.go_on(),
            KeyCode::Enter if page.is_typing() && !is_line_break(key) => {
                page.ticked.fill(false);
                return self.go_on();
            }
            KeyCode::Enter | KeyCode::Char(' ') if !page.is_typing() => return self.click(cursor),
            KeyCode::Char('1'..='9') if let Some(place) = numbered.filter(|_| !page.is_typing()) => {
                return self.click(place);
            }
            _ if let Some(own) = &mut page.own => {
                own.take_key(key);
                page.cursor = if own.text().is_empty() { cursor } else { count };
            }
            _ => {}
        }
        Reaction::Stay
    }

    fn typed(&self) -> String {
        Vec::from_iter(self.pages.iter().flat_map(|page| &page.own).map(Field::text)).join("\n")
    }

    fn paste(&mut self, text: &str) {
        if let Some(Page { own: Some(own), cursor, ticked, .. }) = self.pages.get_mut(self.current) {
            own.paste(text);
            *cursor = ticked.len();
        }
    }

    fn click(&mut self, choice: usize) -> Reaction {
        let Some(page) = self.pages.get_mut(self.current).filter(|page| choice <= page.ticked.len()) else {
            return Reaction::Stay;
        };
        page.cursor = choice;
        if page.is_typing() {
            return Reaction::Stay;
        }
        if page.question.multiple {
            page.ticked[choice] ^= true;
            return Reaction::Stay;
        }
        page.ticked.fill(false);
        page.ticked[choice] = true;
        self.go_on()
    }
}
