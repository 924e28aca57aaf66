//! One message, as a widget.

use adw::prelude::*;
use bullpen_dbus::{CallStatus, Message, MessageKind, Role, short_duration};
use serde_json::Value;

use crate::subject::Subject;
use crate::widgets::line_list::Mark;
use crate::widgets::markdown_view::{MarkdownView, code};
use crate::widgets::parts;
use crate::words;

pub struct MessageView {
    pub message: Message,
    pub widget: gtk::Box,
    pub fold: Option<gtk::Expander>,
}

impl MessageView {
    pub fn new(message: Message) -> Self {
        let mut widget = parts::column(4, &[]);
        let mut fold = None;
        match (message.kind, message.role) {
            (MessageKind::Text, Role::User) => {
                let bubble = bubble(&message.text);
                bubble.set_tooltip_text(Some(&words::date_and_time(message.time_usec)));
                widget.append(&bubble);
            }
            (MessageKind::Text, _) => widget.append(&MarkdownView::new(&message.text).widget),
            (MessageKind::Error, _) => widget.append(&parts::prose(&message.text, &["alert", "is-error"])),
            (MessageKind::Thinking, _) => fold = Some(thinking(&message)),
            (MessageKind::Tool, _) => fold = Some(tool(&message)),
            // The output of a command such as `/context`.
            _ if message.text.contains('\n') => {
                let output = MarkdownView::new(&message.text.replace('\n', "  \n")).widget;
                output.add_css_class("output");
                widget.append(&output);
            }
            _ => {
                let notice = parts::prose(&message.text, &["caption", "dim-label", "notice"]);
                notice.set_xalign(0.5);
                notice.set_justify(gtk::Justification::Center);
                widget.append(&notice);
            }
        }
        fold.iter().for_each(|fold| widget.append(fold));
        if message.clipped && fold.is_none() {
            widget.append(&clipped());
        }
        if !message.run.is_empty() {
            let button = gtk::Button::builder()
                .label("Open Run")
                .css_classes(["chip"])
                .valign(gtk::Align::Start)
                .build();
            parts::set_opens(&button, Subject::Run(message.run.clone()));
            widget = parts::row(6, &[widget.upcast_ref(), button.upcast_ref()]);
        }
        Self { message, widget, fold }
    }

    /// For a message that has changed, as a call does when its result comes.
    pub fn unfold_like(&self, earlier: &Self) {
        if let (Some(fold), Some(earlier)) = (&self.fold, &earlier.fold) {
            fold.set_expanded(earlier.is_expanded());
        }
    }
}

pub fn bubble(text: &str) -> gtk::Label {
    let bubble = parts::prose(text, &["prompt"]);
    bubble.set_halign(gtk::Align::End);
    bubble
}

/// The content is built when it is first unfolded, since most never is.
fn fold(summary: &gtk::Box, spoken: &str, content: impl Fn() -> gtk::Box + 'static) -> gtk::Expander {
    let fold = gtk::Expander::builder().label_widget(summary).css_classes(["fold"]).hexpand(true).build();
    parts::set_spoken(&fold, spoken);
    fold.connect_expanded_notify(move |fold| {
        if fold.child().is_none() {
            let content = content();
            content.add_css_class("details-open");
            fold.set_child(Some(&content));
        }
    });
    fold
}

fn thinking(message: &Message) -> gtk::Expander {
    let first_words = words::joined(["Thinking", message.text.lines().next().unwrap_or_default()]);
    let summary = parts::row(0, &[parts::line(&first_words, &["dim-label", "thought"]).upcast_ref()]);
    let message = message.clone();
    fold(&summary, "Thinking", move || {
        let content =
            parts::column(4, &[parts::prose(&message.text, &["dim-label", "thought"]).upcast_ref()]);
        message.clipped.then(|| content.append(&clipped()));
        content
    })
}

fn tool(call: &Message) -> gtk::Expander {
    let took = if call.duration_ms == 0 { String::new() } else { short_duration(call.duration_ms) };
    let outcome =
        words::joined([if call.status == CallStatus::Ok { "" } else { call.status.as_str() }, &took]);
    let summary = parts::row(
        6,
        &[
            parts::line(&call.summary, &[]).upcast_ref(),
            parts::caption(&outcome).upcast_ref(),
            &Mark::of_status(call.status).widget(),
        ],
    );
    let call = call.clone();
    let fold = fold(&summary, &format!("{}, {}", call.summary, call.status), move || {
        let content = parts::column(4, &[]);
        let result = (!call.result.is_empty()).then(|| ("result".to_owned(), call.result.clone()));
        for (name, text) in arguments(&call.input).into_iter().chain(result) {
            content.append(&parts::line(&name, &["caption", "dim-label"]));
            content.append(&code(text.trim_end()));
        }
        call.clipped.then(|| content.append(&clipped()));
        content
    });
    fold.add_css_class("tool");
    fold
}

/// Each by its name, with a string's own lines in place of its escapes.
fn arguments(input: &str) -> Vec<(String, String)> {
    let shown = |value: Value| value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
    match serde_json::from_str(input) {
        Ok(Value::Object(arguments)) => {
            arguments.into_iter().map(|(name, value)| (name, shown(value))).collect()
        }
        _ => vec![("input".to_owned(), input.to_owned())],
    }
}

fn clipped() -> gtk::Label {
    parts::line("The rest is too long to show.", &["caption", "dim-label"])
}
