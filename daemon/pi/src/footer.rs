//! The status line's widgets, as Pi's footer has them.

use bullpen_agent::liaison::Footer;
use bullpen_core::one_line;
use bullpen_dbus::project::Tone;
use serde_json::{Value, json};

/// Each place in the footer: its id, its label, the widgets of which it shows the first, and what it says with none.
const PLACES: [(&str, &str, &[&str], &str); 7] = [
    ("openspec", "OpenSpec", &["openspec"], "no OpenSpec"),
    ("focus", "Focus", &["focus"], "no focus"),
    ("work", "Work", &["goal", "work"], ""),
    ("diagnostics", "Diagnostics", &["health"], "clear"),
    ("orchestration", "Orchestration", &["orchestration"], ""),
    ("conflict", "Conflicts", &["conflict"], ""),
    ("waiting", "Who needs you", &["waiting"], ""),
];

/// `flow` is the Taskflow run of this very session, which goes before whatever else runs in the project.
pub fn message(Footer { title, widgets, has_plans }: &Footer, flow: Option<&str>) -> Value {
    let widget = |(id, label, sources, nothing): (&str, &str, &[&str], &str)| {
        let (text, tone) = match widgets.iter().find(|widget| sources.contains(&&*widget.id)) {
            _ if id == "orchestration"
                && let Some(flow) = flow =>
            {
                (format!("Taskflow › {flow}"), Tone::Plain)
            }
            Some(widget) => (one_line(&widget.text), widget.tone),
            // The totals give way to a goal or a line of work.
            None if id == "openspec" && *has_plans => return None,
            None => (nothing.to_owned(), Tone::Plain),
        };
        (!text.is_empty()).then(|| json!({"id": id, "label": label, "text": text, "tone": tone}))
    };
    json!({"type": "footer", "title": one_line(title), "widgets": Value::from_iter(PLACES.into_iter().filter_map(widget))})
}
