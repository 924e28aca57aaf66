//! The colours of code, which GtkSourceView finds. They go onto labels, which know their height at once, as
//! a text view does not.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use gtk::prelude::*;
use gtk::{gdk, glib, pango};
use sourceview::prelude::*;

/// Longer code stays plain, since it would hold up a frame.
const MOST_BYTES: usize = 48 << 10;

/// Some bytes of a text, and their colour.
pub type Span = (Range<usize>, gdk::RGBA);

/// One stretch of code, and the labels that each show a range of it.
struct Listing {
    language: sourceview::Language,
    text: String,
    labels: Vec<(glib::WeakRef<gtk::Label>, Range<usize>)>,
}

thread_local! {
    /// A language is compiled for as long as a buffer has it.
    static BUFFERS: RefCell<HashMap<glib::GString, sourceview::Buffer>> = RefCell::default();
    static DUE: RefCell<VecDeque<Rc<Listing>>> = RefCell::default();
}

/// By a file's name, or by the word after a code fence.
pub fn language(name: &str) -> Option<sourceview::Language> {
    let (manager, name) = (sourceview::LanguageManager::default(), name.to_lowercase());
    let id = match &*name {
        "" => return None,
        "bash" | "shell" | "zsh" | "console" => "sh",
        "javascript" => "js",
        "python" | "py" => "python3",
        "c++" => "cpp",
        "csharp" => "c-sharp",
        "tsx" => "typescript-jsx",
        other => other,
    };
    let by_file = |file: &str| manager.guess_language(Some(file), None);
    manager.language(id).or_else(|| by_file(&name)).or_else(|| by_file(&format!("code.{name}")))
}

pub fn scheme() -> Option<sourceview::StyleScheme> {
    let name = if adw::StyleManager::default().is_dark() { "Adwaita-dark" } else { "Adwaita" };
    sourceview::StyleSchemeManager::default().scheme(name)
}

/// Calls `repaint` whenever the style goes from light to dark or back, for as long as `owner` lives.
pub fn on_style_change<Owner: ObjectType>(owner: &Owner, repaint: impl Fn(&Owner) + 'static) {
    let (manager, weak) = (adw::StyleManager::default(), owner.downgrade());
    let handler = manager.connect_dark_notify(move |_| drop(weak.upgrade().inspect(&repaint)));
    owner.add_weak_ref_notify_local(move || manager.disconnect(handler));
}

/// Each label shows its range of `text`. The colours come once the main loop has nothing else to do.
pub fn paint(language: &str, text: String, labels: Vec<(gtk::Label, Range<usize>)>) {
    let (Some((first, _)), true) = (labels.first(), text.len() <= MOST_BYTES) else { return };
    let Some(language) = self::language(language) else { return };
    let weak = labels.iter().map(|(label, range)| (label.downgrade(), range.clone())).collect();
    let listing = Rc::new(Listing { language, text, labels: weak });
    enqueue(listing.clone());
    on_style_change(first, move |_| enqueue(listing.clone()));
}

fn enqueue(listing: Rc<Listing>) {
    if DUE.with_borrow(VecDeque::is_empty) {
        glib::idle_add_local(|| {
            DUE.with_borrow_mut(VecDeque::pop_back).inspect(|listing| listing.paint());
            (!DUE.with_borrow(VecDeque::is_empty)).into()
        });
    }
    DUE.with_borrow_mut(|due| due.push_back(listing));
}

/// With no hyphen where a line is broken.
pub fn plain_attributes() -> pango::AttrList {
    let attributes = pango::AttrList::new();
    attributes.insert(pango::AttrInt::new_insert_hyphens(false));
    attributes
}

pub fn over(mut attribute: pango::Attribute, range: Range<usize>) -> pango::Attribute {
    attribute.set_start_index(range.start as u32);
    attribute.set_end_index(range.end as u32);
    attribute
}

pub fn coloured(colour: &gdk::RGBA, range: Range<usize>) -> pango::Attribute {
    let [red, green, blue] =
        [colour.red(), colour.green(), colour.blue()].map(|part| (part * 65535.0) as u16);
    over(pango::AttrColor::new_foreground(red, green, blue).into(), range)
}

impl Listing {
    fn paint(&self) {
        let labels =
            Vec::from_iter(self.labels.iter().filter_map(|(label, range)| Some((label.upgrade()?, range))));
        let colours = if labels.is_empty() { Vec::new() } else { colours(&self.language, &self.text) };
        for (label, shown) in labels {
            let attributes = plain_attributes();
            for (span, colour) in within(&colours, shown) {
                attributes.insert(coloured(&colour, span));
            }
            label.set_attributes(Some(&attributes));
        }
    }
}

/// The spans that reach into `range`, counted from its start.
pub fn within(colours: &[Span], range: &Range<usize>) -> impl Iterator<Item = Span> {
    let first = colours.partition_point(|(span, _)| span.end <= range.start);
    let reaching = colours[first..].iter().take_while(|(span, _)| span.start < range.end);
    reaching.map(|(span, colour)| (span.start.saturating_sub(range.start)..span.end - range.start, *colour))
}

/// The spans are in the order of the text.
pub fn colours(language: &sourceview::Language, text: &str) -> Vec<Span> {
    let buffer = BUFFERS.with_borrow_mut(|buffers| {
        let new = || {
            sourceview::Buffer::builder()
                .language(language)
                .enable_undo(false)
                .highlight_matching_brackets(false)
                .build()
        };
        buffers.entry(language.id()).or_insert_with(new).clone()
    });
    buffer.set_style_scheme(scheme().as_ref());
    buffer.set_text(text);
    let (mut start, end) = buffer.bounds();
    buffer.ensure_highlight(&start, &end);
    let (mut colours, mut offset) = (Vec::new(), 0);
    while !start.is_end() {
        let mut next = start;
        next.forward_to_tag_toggle(gtk::TextTag::NONE);
        let length = start.slice(&next).len();
        let colour =
            start.tags().iter().rfind(|tag| tag.is_foreground_set()).and_then(|tag| tag.foreground_rgba());
        colours.extend(colour.map(|colour| (offset..offset + length, colour)));
        (start, offset) = (next, offset + length);
    }
    buffer.set_text("");
    colours
}
