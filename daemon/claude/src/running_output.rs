//! Claude Code starts a shell for each command, and sends what that prints to a file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use bullpen_base::process;

const MOST_BYTES: u64 = 16 << 10;

/// The last whole lines that fit.
pub fn read(pid: u32, command: &str) -> Option<String> {
    // The shell's arguments have the command with quotes of their own.
    let unquoted = |text: &str| text.replace(['\'', '"', '\\'], "");
    let wanted = format!("eval {}", unquoted(command));
    let runs_it = |child: &u32| unquoted(&process::arguments(*child).join(" ")).contains(&wanted);
    let path =
        process::children(pid).into_iter().filter(runs_it).filter_map(process::output_file).next_back()?;
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    let start = file.metadata().ok()?.len().saturating_sub(MOST_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.split_once('\n').filter(|_| start > 0).map_or(&*text, |(_, whole)| whole).to_owned())
}
