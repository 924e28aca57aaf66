//! Opens a line in the user's editor. The path is only ever an argument, and no shell reads it.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gtk::prelude::*;
use gtk::{gio, glib};

/// The programs that a desktop may have for plain text, by how each is told of a line.
const KNOWN: [(&[&str], &str); 4] = [
    (&["gnome-text-editor", "gedit", "gvim", "emacs", "geany", "pluma", "xed"], "+{line} {file}"),
    (&["code", "code-oss", "codium", "cursor"], "--goto {file}:{line}"),
    (&["zed", "zeditor", "subl", "sublime_text"], "{file}:{line}"),
    (&["kate", "kwrite"], "--line {line} {file}"),
];

/// `command` is the user's setting. Without one, the file opens in the desktop's program for plain text, and never
/// in the one for its own type, which might run it.
pub fn open(command: Option<String>, file: &Path, line: u32) -> Result<()> {
    ensure!(file.is_absolute(), "the folder of {} is not known", file.display());
    let command = match command {
        Some(command) => command,
        None => {
            let editor = gio::AppInfo::default_for_type("text/plain", false)
                .context("no editor was found; name one under [Editor] in window.ini")?;
            let program = editor.executable();
            let is_it = |name: &&str| program.file_name() == Some(name.as_ref());
            match KNOWN.iter().find(|(names, _)| names.iter().any(is_it)) {
                Some((_, arguments)) => format!("{} {arguments}", glib::shell_quote(&program).display()),
                None => return Ok(editor.launch(&[gio::File::for_path(file)], gio::AppLaunchContext::NONE)?),
            }
        }
    };
    let words = arguments(&command, &file.to_string_lossy(), line)?;
    gio::Subprocess::newv(&Vec::from_iter(words.iter().map(OsStr::new)), gio::SubprocessFlags::NONE)?;
    Ok(())
}

/// A command that does not say where the file goes gets it at its end.
fn arguments(command: &str, file: &str, line: u32) -> Result<Vec<String>> {
    let mut words = glib::shell_parse_argv(command)?;
    if !command.contains("{file}") {
        words.push("{file}".into());
    }
    let filled =
        |word: &OsString| word.to_string_lossy().replace("{line}", &line.to_string()).replace("{file}", file);
    Ok(words.iter().map(filled).collect())
}
