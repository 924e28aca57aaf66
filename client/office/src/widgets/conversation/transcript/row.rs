//! One entry of a conversation, as a widget.

use adw::prelude::*;
use bullpen_dbus::{Message, MessageKind, Role};

use super::call::{self, clipped, fold};
use super::entries;
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::{code, parts};
use crate::words;

pub struct Row {
    pub messages: Vec<Message>,
    pub widget: gtk::Box,
}

impl Row {
    /// `streamed` is the view that has shown this reply while it was written.
    pub fn new(entry: &[Message], streamed: Option<MarkdownView>) -> Self {
        let widget = match entry {
            [only] => of_message(only, streamed),
            [first, ..] if entries::is_checklist(first) => {
                of_message(entry.iter().rfind(|one| !one.detail.is_empty()).unwrap_or(first), None)
            }
            run => parts::column(0, &[of_run(run).upcast_ref()]),
        };
        Self { messages: entry.to_vec(), widget }
    }

    pub fn first(&self) -> &Message {
        &self.messages[0]
    }

    pub fn last(&self) -> &Message {
        &self.messages[self.messages.len() - 1]
    }

    fn fold(&self) -> Option<gtk::Expander> {
        self.widget.first_child().and_downcast()
    }

    /// For an entry that has changed, as a call does when its result comes. What the user has done to it holds.
    pub fn unfold_like(&self, earlier: &Self) {
        if let Some((fold, earlier)) = self.fold().zip(earlier.fold().filter(call::was_toggled)) {
            fold.set_expanded(earlier.is_expanded());
            call::note_toggle(&fold);
        }
    }

    /// Shows all that it has.
    pub fn unfold(&self) {
        fn open(widget: &gtk::Widget) {
            widget.downcast_ref::<gtk::Expander>().inspect(|fold| fold.set_expanded(true));
            let children = parts::children::<gtk::Widget>(widget);
            match children
                .iter()
                .find(|child| child.has_css_class("show-all"))
                .and_then(Cast::downcast_ref::<gtk::Button>)
            {
                Some(button) => button.emit_clicked(),
                None => children.iter().for_each(open),
            }
        }
        open(self.widget.upcast_ref());
    }
}

pub fn bubble(text: &str) -> gtk::Label {
    let bubble = parts::prose(text, &["prompt"]);
    bubble.set_halign(gtk::Align::End);
    bubble
}

/// With room beside it for its button, which a reply that is still being written does not have yet.
pub fn reply(view: &MarkdownView, source: Option<String>) -> gtk::Box {
    view.widget.set_hexpand(true);
    let is_whole = source.is_some();
    let copy = code::copy_button("Copy Reply", move || source.clone().unwrap_or_default());
    copy.set_child_visible(is_whole);
    let row = parts::row(2, &[view.widget.upcast_ref(), copy.upcast_ref()]);
    row.add_css_class("reply");
    row
}

fn of_message(message: &Message, streamed: Option<MarkdownView>) -> gtk::Box {
    let content: gtk::Widget = match (message.kind, message.role) {
        (MessageKind::Tool, _) => return call::view(message),
        (MessageKind::Thinking, _) => return parts::column(0, &[thinking(message).upcast_ref()]),
        (MessageKind::Text, Role::User) => {
            let bubble = bubble(&message.text);
            bubble.set_tooltip_text(Some(&words::date_and_time(message.time_usec)));
            bubble.upcast()
        }
        (MessageKind::Text, _) => {
            let mut view = streamed.unwrap_or_else(|| MarkdownView::new(""));
            view.set(&message.text);
            reply(&view, Some(message.text.clone())).upcast()
        }
        (MessageKind::Error, _) => parts::prose(&message.text, &["alert", "is-error"]).upcast(),
        // The output of a command such as `/context`.
        _ if message.text.contains('\n') => {
            let output = MarkdownView::new(&message.text.replace('\n', "  \n")).widget;
            output.add_css_class("remark");
            output.upcast()
        }
        _ => {
            let notice = parts::prose(&message.text, &["caption", "dim-label", "notice"]);
            notice.set_xalign(0.5);
            notice.set_justify(gtk::Justification::Center);
            notice.upcast()
        }
    };
    let widget = parts::column(4, &[&content]);
    message.clipped.then(|| widget.append(&clipped()));
    call::link_to_run(&widget, message);
    widget
}

fn thinking(message: &Message) -> gtk::Expander {
    let first_words = words::joined(["Thinking", message.text.lines().next().unwrap_or_default()]);
    let (summary, message) = (parts::line(&first_words, &["dim-label", "thought"]), message.clone());
    fold(&summary, "Thinking", false, move || {
        let content =
            parts::column(4, &[parts::prose(&message.text, &["dim-label", "thought"]).upcast_ref()]);
        message.clipped.then(|| content.append(&clipped()));
        content
    })
}

fn of_run(run: &[Message]) -> gtk::Expander {
    let (summary, run) = (entries::summary(run), run.to_vec());
    fold(&parts::line(&summary, &["dim-label"]), &summary, false, move || {
        let content = parts::column(4, &[]);
        run.iter().for_each(|message| content.append(&of_message(message, None)));
        content
    })
}
