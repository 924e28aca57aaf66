//! Reading and replacing a file that is held in memory whole.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

pub const SMALL_FILE_BYTES: u64 = 4 << 20;

/// The text of a configuration, definition or status file.
pub fn read_small_file(path: &Path) -> io::Result<String> {
    String::from_utf8(read_small_bytes(path)?)
        .map_err(|_| io::Error::new(ErrorKind::InvalidData, "it is not UTF-8"))
}

pub fn read_small_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    // Opening a FIFO would block.
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a file"));
    }
    if metadata.len() > SMALL_FILE_BYTES {
        return Err(io::Error::new(ErrorKind::FileTooLarge, "it is over the limit of 4 MiB"));
    }
    fs::read(path)
}

/// Atomically, through any link, and with the mode and the owner that it has.
pub fn replace_file(path: &Path, bytes: &[u8], new_mode: u32) -> io::Result<()> {
    let target = if path.is_symlink() {
        path.canonicalize().map_err(|_| io::Error::other("it is a link that leads nowhere"))?
    } else {
        path.to_owned()
    };
    let folder = target.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(new_mode)).tempfile_in(folder)?;
    if let Ok(old) = target.metadata() {
        // Only root can give a file away.
        let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(|error| error.error)
}

/// The text has no byte order mark.
pub fn text_of(bytes: &[u8]) -> Result<&str, String> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map(|text| text.trim_start_matches('\u{feff}')).ok_or_else(|| "it is not saved as UTF-8".to_owned())
}
