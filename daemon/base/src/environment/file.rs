//! The file `environment`, through which the daemon and its agents get secrets. The daemon reads it
//! itself, so that it works under any supervisor or none. No message quotes it.

use std::io::ErrorKind;
use std::path::Path;

use crate::small_file::read_small_file;

/// Each line is `NAME=value`, quoted as for a shell, with or without `export`.
pub fn read(path: &Path) -> Result<Vec<(String, String)>, String> {
    let text = match read_small_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        outcome => outcome.map_err(|error| format!("{}: {error}", path.display()))?,
    };
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let located = |number: u32, fault| format!("{}, line {number}: {fault}", path.display());
    lines.map(|(number, line)| variable(line).map_err(|fault| located(number, fault))).collect()
}

/// The system's own files, which PAM reads at each login. A line that only PAM understands is skipped.
pub fn read_system() -> Vec<(String, String)> {
    let texts = ["/etc/environment", "/etc/default/locale", "/etc/locale.conf"]
        .map(|path| read_small_file(path.as_ref()).unwrap_or_default());
    texts.iter().flat_map(|text| text.lines()).filter_map(|line| variable(line).ok()).collect()
}

fn variable(line: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        line.strip_prefix("export ").unwrap_or(line).split_once('=').ok_or("write NAME=value")?;
    let (name, value) = (name.trim(), value.trim());
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err("a name has only letters, digits and _");
    }
    if !value.starts_with('\'') && (value.contains(['$', '`']) || value.starts_with('~')) {
        return Err("nothing is expanded here; write the whole value, in single quotes if it has a $");
    }
    if value.contains(|c: char| c.is_control() && c != '\t' || "“”‘’".contains(c)) {
        return Err("the value has a control character or a curly quote");
    }
    match &shlex::split(value).ok_or("a quote is not closed")?[..] {
        [] => Ok((name.to_owned(), String::new())),
        [value] => Ok((name.to_owned(), value.clone())),
        _ => Err("put a value that has spaces in quotes"),
    }
}

/// A file with a mistake sets nothing, and `bullpen doctor` names the line.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn load(path: &Path) {
    let variables = read(path).inspect_err(|fault| tracing::warn!("{fault}")).unwrap_or_default();
    for (name, value) in variables {
        // SAFETY: the caller promises that nothing else reads the environment.
        unsafe { std::env::set_var(name, value) };
    }
}

#[cfg(test)]
mod tests {
    use super::variable;

    #[test]
    fn a_line_means_what_it_would_in_a_shell_or_is_refused() {
        for line in ["KEY=a=b", "export KEY=\"a=b\"", "KEY = 'a=b'  # for work"] {
            assert_eq!(variable(line), Ok(("KEY".to_owned(), "a=b".to_owned())), "{line}");
        }
        assert_eq!(variable("KEY='$a b'").unwrap().1, "$a b");
        for line in [
            "KEY",
            "=a",
            "KEY: a",
            "A B=c",
            "KEY=a b",
            "KEY=\"a",
            "KEY=$PATH:/a",
            "KEY=~/a",
            "KEY=“a”",
            "KEY=a\0",
        ] {
            assert!(variable(line).is_err(), "{line}");
        }
    }
}
