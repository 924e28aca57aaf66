//! All requests travel in one D-Bus array, and no client could connect while that was over 64 MiB.

use bullpen_dbus::Request;

const ROOM_BYTES: usize = 32 << 20;
/// So that a command is whole even in a full inbox.
const LEAST_BYTES: usize = 8 << 10;

/// Cuts what the others leave no room for, and says so.
pub fn make_fit<'a>(request: &mut Request, others: impl Iterator<Item = &'a Request>) {
    let size = |request: &Request| request.detail.len() + request.notes.len();
    let (room, whole) = (ROOM_BYTES.saturating_sub(others.map(size).sum()).max(LEAST_BYTES), size(request));
    if whole <= room {
        return;
    }
    request.notes.truncate(request.notes.floor_char_boundary(room / 2));
    request.detail.truncate(request.detail.floor_char_boundary(room - request.notes.len()));
    let warning = format!(
        "NOT SHOWN: {} more bytes, since the inbox holds {} MiB at most.",
        whole - size(request),
        ROOM_BYTES >> 20
    );
    request.notes = format!("{warning}\n{}", request.notes).trim_end().to_owned();
}
