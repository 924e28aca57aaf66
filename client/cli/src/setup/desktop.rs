//! The window's entry in the desktop's list of applications, and its icon.

use std::path::PathBuf;

use anyhow::Result;
use bullpen_dbus::{APP_ID, Paths, data_home, sibling_program};

use super::files;

const ENTRY: &str = include_str!("../../../../data/org.bullpen.Office.desktop");
const ICON: &str = include_str!("../../../office/icons/org.bullpen.Office.svg");
const PROGRAM: &str = "bullpen-office";

pub fn has_window() -> bool {
    sibling_program(PROGRAM).is_absolute()
}

fn places() -> Result<[PathBuf; 2]> {
    let data = data_home()?;
    Ok([format!("applications/{APP_ID}.desktop"), format!("icons/hicolor/scalable/apps/{APP_ID}.svg")]
        .map(|file| data.join(file)))
}

pub fn install(paths: &Paths) -> Result<Vec<String>> {
    if !has_window() || cfg!(target_os = "macos") {
        return Ok(Vec::new());
    }
    let mut words = vec![files::program(PROGRAM)?];
    // A launcher looks for the first word as it is written, and `env` takes any with a = for a variable.
    if words[0].contains(['%', '=']) {
        words.splice(..0, ["sh", "-c", r#"exec "$0""#].map(String::from));
    }
    if let Some(home) = &paths.home {
        words.splice(..0, ["env".to_owned(), format!("BULLPEN_HOME={}", files::one_line(home)?)]);
    }
    let line = Vec::from_iter(words.iter().map(|word| quoted(word))).join(" ");
    let [entry, icon] = places()?;
    files::write(&[
        (entry, ENTRY.replace(&format!("Exec={PROGRAM}"), &format!("Exec={line}"))),
        (icon, ICON.to_owned()),
    ])
}

pub fn uninstall() -> Result<Vec<String>> {
    files::remove(places()?)
}

/// Once for the command line, and again for the file that holds it.
fn quoted(word: &str) -> String {
    let escaped =
        ['\\', '"', '`', '$'].iter().fold(word.to_owned(), |word, c| word.replace(*c, &format!("\\{c}")));
    format!("\"{}\"", escaped.replace('\\', "\\\\").replace('%', "%%"))
}
