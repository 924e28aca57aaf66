//! Copying and moving a file, or a folder with all that is in it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::Path;

use walkdir::WalkDir;

/// Modes and times of writing are kept. If `from` is a link, its target is copied. Links inside it stay links.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let from = from.canonicalize()?;
    // A folder comes after its contents, since its own mode may allow no writing.
    for entry in WalkDir::new(&from).contents_first(true) {
        let entry = entry?;
        let target = match entry.path().strip_prefix(&from) {
            Ok(inside) if entry.depth() > 0 => to.join(inside),
            _ => to.to_owned(),
        };
        fs::create_dir_all(target.parent().unwrap_or(to))?;
        let metadata = entry.metadata()?;
        if metadata.is_symlink() {
            symlink(entry.path().read_link()?, &target)?;
        } else if metadata.is_dir() {
            fs::create_dir_all(&target)?;
            fs::set_permissions(&target, metadata.permissions())?;
        } else if metadata.is_file() {
            fs::copy(entry.path(), &target)?;
            let file = File::open(&target)?;
            file.set_modified(metadata.modified()?)?;
            // The caller goes on to replace or remove the original.
            file.sync_all()?;
        }
    }
    Ok(())
}

/// The move may cross to another disk. Of a link, only the link moves.
pub fn move_to(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_and_remove(from, to),
        outcome => outcome,
    }
}

fn copy_and_remove(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        symlink(from.read_link()?, to)?;
    } else {
        copy(from, to)?;
    }
    if metadata.is_dir() { fs::remove_dir_all(from) } else { fs::remove_file(from) }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_move_between_disks_keeps_modes_times_and_links() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::create_dir_all(path("skill/empty")).unwrap();
        fs::write(path("skill/run"), "echo").unwrap();
        fs::set_permissions(path("skill/run"), fs::Permissions::from_mode(0o555)).unwrap();
        symlink("../nowhere", path("skill/link")).unwrap();
        symlink("skill", path("alias")).unwrap();
        let written = path("skill/run").metadata().unwrap().modified().unwrap();

        copy(&path("alias"), &path("copied")).unwrap();
        copy_and_remove(&path("alias"), &path("moved-alias")).unwrap();
        copy_and_remove(&path("skill"), &path("moved")).unwrap();

        assert_eq!(path("moved-alias").read_link().unwrap(), Path::new("skill"));
        assert!(!path("skill").exists() && !path("alias").is_symlink() && !path("copied").is_symlink());
        for whole in [path("copied"), path("moved")] {
            let script = whole.join("run").metadata().unwrap();
            assert_eq!((script.permissions().mode() & 0o777, script.modified().unwrap()), (0o555, written));
            assert_eq!(whole.join("link").read_link().unwrap(), Path::new("../nowhere"));
            assert!(whole.join("empty").is_dir());
        }
    }
}
