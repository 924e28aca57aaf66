//! A tool call, shown as what it is.

use adw::prelude::*;
use bullpen_dbus::{CallKind, CallStatus, Message, short_duration};

use super::entries;
use crate::subject::Subject;
use crate::widgets::code::{self, CodeBlock};
use crate::widgets::line_list::Mark;
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::parts;
use crate::words;

/// How many lines are shown until the user asks for all.
const DIFF_LINES: usize = 24;
const OUTPUT_LINES: usize = 10;
/// A shorter command is all there in its row's title.
const TITLE_BYTES: usize = 48;
const TOGGLED: &str = "toggled";

pub fn view(call: &Message) -> gtk::Box {
    let title = title(call);
    let has_time = call.duration_ms > 0
        && !matches!(call.call_kind, CallKind::Checklist | CallKind::Plan | CallKind::Question);
    let took = if has_time { short_duration(call.duration_ms) } else { String::new() };
    let outcome = match (call.status, call.call_kind) {
        (CallStatus::Ok, CallKind::Edit) => {
            let (added, removed) = code::changed_lines(&call.detail);
            format!("+{added} −{removed}")
        }
        (CallStatus::Ok, CallKind::Plan) => "approved".to_owned(),
        (CallStatus::Ok, _) => took,
        (status, _) => words::joined([status.as_str(), &took]),
    };
    let (name, mark) = (parts::line(&title, &[]), Mark::of_status(call.status).widget());
    let summary = parts::row(6, &[name.upcast_ref(), parts::caption(&outcome).upcast_ref(), &mark]);
    let is_open = match (call.status, call.call_kind) {
        // Its card has all of it.
        (CallStatus::Waiting, _) => false,
        (_, CallKind::Plan | CallKind::Question | CallKind::Checklist) | (CallStatus::Failed, _) => true,
        (CallStatus::Denied, _) => false,
        (_, CallKind::Edit) => true,
        (_, CallKind::Command) => !call.result.trim().is_empty(),
        _ => false,
    };
    let own = call.clone();
    let fold = fold(&summary, &format!("{title}, {}", call.status), is_open, move || content(&own));
    fold.add_css_class("tool");
    let widget = parts::column(4, &[fold.upcast_ref()]);
    if call.status == CallStatus::Denied && !call.answer.is_empty() {
        widget.append(&parts::prose(&call.answer, &["denial"]));
    }
    link_to_run(&widget, call);
    widget
}

pub fn link_to_run(widget: &gtk::Box, message: &Message) {
    if !message.run.is_empty() {
        let button = parts::button("Open Run", &["chip"]);
        button.set_halign(gtk::Align::Start);
        parts::set_opens(&button, Subject::Run(message.run.clone()));
        widget.append(&button);
    }
}

fn title(call: &Message) -> String {
    let items = || call.detail.lines();
    match call.call_kind {
        CallKind::Plan => "Plan".to_owned(),
        CallKind::Question => if items().count() > 1 { "Questions" } else { "Question" }.to_owned(),
        CallKind::Checklist if call.detail.is_empty() => "To-dos".to_owned(),
        CallKind::Checklist => {
            format!(
                "To-dos: {} of {} done",
                items().filter(|item| item.starts_with("[x]")).count(),
                items().count()
            )
        }
        _ => call.summary.clone(),
    }
}

fn content(call: &Message) -> gtk::Box {
    let (content, file) = (parts::column(6, &[]), call.file.clone());
    match call.call_kind {
        _ if call.detail.is_empty() => {}
        CallKind::Command
            if call.detail.len() <= TITLE_BYTES
                && entries::target(call) == call.detail
                && !call.result.is_empty() => {}
        CallKind::Command => {
            content.append(&code::abridged(&call.detail, OUTPUT_LINES, |text| {
                CodeBlock::new(text, "sh").widget.upcast()
            }));
        }
        CallKind::Edit => {
            content.append(&code::abridged(&call.detail, DIFF_LINES, move |text| {
                code::diff(text, &file).upcast()
            }));
        }
        CallKind::Plan => content.append(&MarkdownView::new(&call.detail).widget),
        CallKind::Checklist => call.detail.lines().for_each(|item| content.append(&checklist_item(item))),
        CallKind::Question => {
            let mut answers = call.answer.lines().filter(|_| call.status == CallStatus::Ok);
            for question in call.detail.lines() {
                content.append(&parts::prose(question, &[]));
                answers.next().inspect(|answer| content.append(&parts::prose(answer, &["answer"])));
            }
        }
        _ => content.append(&code::abridged(&call.detail, OUTPUT_LINES, |text| code::plain(text).upcast())),
    }
    // The other results only tell the model what is shown here already.
    let has_news = match call.call_kind {
        _ if call.status == CallStatus::Denied => false,
        CallKind::Edit | CallKind::Plan | CallKind::Checklist | CallKind::Question => {
            call.status == CallStatus::Failed
        }
        _ => true,
    };
    let result = call.result.replace("<tool_use_error>", "").replace("</tool_use_error>", "");
    match call.call_kind {
        _ if !has_news || result.trim().is_empty() => {}
        CallKind::Command => content.append(&code::output(&result, OUTPUT_LINES)),
        _ => content.append(&code::abridged(&result, OUTPUT_LINES, |text| code::plain(text).upcast())),
    }
    call.clipped.then(|| content.append(&clipped()));
    content
}

fn checklist_item(item: &str) -> gtk::Box {
    let (mark, text) = item.split_at_checked("[ ] ".len()).unwrap_or(("", item));
    let (icon, class, spoken) = match mark {
        "[x] " => ("checkbox-checked-symbolic", "done", "Done"),
        "[>] " => ("media-playback-start-symbolic", "present", "Under Way"),
        _ => ("checkbox-symbolic", "open", "To Do"),
    };
    let icon = gtk::Image::builder().icon_name(icon).valign(gtk::Align::Start).build();
    parts::set_spoken(&icon, spoken);
    let row = parts::row(8, &[icon.upcast_ref(), parts::prose(text, &[]).upcast_ref()]);
    row.set_css_classes(&["todo", class]);
    row
}

/// The content is built when it is first unfolded, since much of it never is.
pub fn fold(
    summary: &impl IsA<gtk::Widget>,
    spoken: &str,
    is_open: bool,
    content: impl Fn() -> gtk::Box + 'static,
) -> gtk::Expander {
    let fold = gtk::Expander::builder().label_widget(summary).css_classes(["fold"]).hexpand(true).build();
    parts::set_spoken(&fold, spoken);
    fold.connect_expanded_notify(move |fold| {
        if fold.child().is_none() {
            let content = content();
            content.add_css_class("details-open");
            fold.set_child(Some(&content));
        }
        if fold.is_mapped() {
            note_toggle(fold);
            // It stays where it is, and pushes the rest down.
            let _ = fold.activate_action("transcript.hold", None);
        }
    });
    fold.set_expanded(is_open);
    fold
}

pub fn note_toggle(fold: &gtk::Expander) {
    fold.add_css_class(TOGGLED);
}

pub fn was_toggled(fold: &gtk::Expander) -> bool {
    fold.has_css_class(TOGGLED)
}

pub fn clipped() -> gtk::Label {
    parts::line("The rest is too long to show.", &["caption", "dim-label"])
}
