//! A prompt as a person has to see it: every part of the input, with nothing in it that hides.

use std::io;
use std::path::Path;

use bullpen_agent::prompt::{View, visible};
use bullpen_core::WaitKind;
use bullpen_dbus::DetailFormat;
use serde_json::{Map, Value};

use super::Request;
use bullpen_agent::tool::{arguments, diff, replaced_text};

impl Request {
    /// A diff needs the file that is to be changed, which it gets from `read`.
    pub(super) fn shown(&self, read: impl Fn(&Path) -> io::Result<String>) -> View {
        let mut rest = self.input.clone();
        let (format, detail) = match (self.call.asks(), &*self.tool) {
            _ if let Some(form) = &self.form => (DetailFormat::Text, form.text.clone()),
            (WaitKind::Question, _) if !self.questions.is_empty() => {
                rest.clear();
                let asked: Vec<&str> = self.questions.iter().map(|question| &*question.text).collect();
                (DetailFormat::Text, asked.join("\n"))
            }
            (WaitKind::Plan, _) => {
                rest.shift_remove("planFilePath");
                (DetailFormat::Markdown, take(&mut rest, "plan").unwrap_or_default())
            }
            (_, "Bash") if let Some(command) = take(&mut rest, "command") => (DetailFormat::Command, command),
            (_, "Edit" | "Write") if let Some(diff) = self.diff(&mut rest, &read) => {
                (DetailFormat::Diff, diff)
            }
            _ => (DetailFormat::Text, arguments(&std::mem::take(&mut rest))),
        };
        rest.retain(|_, value| *value != false);
        View { format, detail: visible(&detail), notes: visible(&arguments(&rest)) }
    }

    /// Against the file where the edit fits it, and else of the edit's own texts.
    fn diff(
        &self,
        input: &mut Map<String, Value>,
        read: impl Fn(&Path) -> io::Result<String>,
    ) -> Option<String> {
        let file = Path::new(&self.cwd).join(input.get("file_path")?.as_str()?);
        let present = read(&file);
        let (before, after) = match (take(input, "content"), present) {
            (Some(content), present) => {
                let before = replaced_text(present).unwrap_or_else(|| {
                    input.insert("replaces".into(), "a file that cannot be shown".into());
                    String::new()
                });
                (before, content)
            }
            (None, present) => {
                let (old, new) = (take(input, "old_string")?, take(input, "new_string").unwrap_or_default());
                let times = if input.get("replace_all") == Some(&true.into()) { usize::MAX } else { 1 };
                match present.ok().filter(|present| !old.is_empty() && present.contains(&old)) {
                    Some(present) => (present.clone(), present.replacen(&old, &new, times)),
                    None => (old, new),
                }
            }
        };
        Some(diff(&before, &after))
    }
}

fn take(input: &mut Map<String, Value>, key: &str) -> Option<String> {
    let text = input.get(key)?.as_str()?.to_owned();
    input.shift_remove(key);
    Some(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::prompt::prompt;

    fn view(tool: &str, input: Value) -> (DetailFormat, String, String) {
        let View { format, detail, notes } =
            prompt(tool, input, json!([])).native.view(&bullpen_base::small_file::read_small_file);
        (format, detail, notes)
    }

    #[test]
    fn nothing_of_a_command_is_hidden() {
        let input = json!({"command": "ls\rrm\u{202e} x\n\u{1b}[2J", "dangerouslyDisableSandbox": true, "quiet": false});
        let shown =
            ("ls\\u{d}rm\\u{202e} x\n\\u{1b}[2J".to_owned(), "dangerouslyDisableSandbox: true".to_owned());
        assert_eq!(view("Bash", input), (DetailFormat::Command, shown.0, shown.1));
        assert_eq!(view("Bash", json!({"command": ["ls"]})).1, r#"command: ["ls"]"#);
    }

    #[test]
    fn an_edit_is_shown_against_its_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "a\nb\na\n").unwrap();
        let edit =
            json!({"file_path": file.path(), "old_string": "a", "new_string": "c", "replace_all": true});
        assert_eq!(view("Edit", edit).1, "@@ -1,3 +1,3 @@\n-a\n+c\n b\n-a\n+c");
        assert_eq!(
            view("Write", json!({"file_path": file.path(), "content": "a\n"})).1,
            "@@ -1,3 +1 @@\n a\n-b\n-a"
        );
        let elsewhere = json!({"file_path": "/none", "old_string": "x", "new_string": "y"});
        assert_eq!(
            view("Edit", elsewhere),
            (DetailFormat::Diff, "@@ -1 +1 @@\n-x\n+y".into(), "file_path: /none".into())
        );
    }
}
