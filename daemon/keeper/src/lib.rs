//! A keeper holds one child's pipes or terminal, so that the daemon may die and come back at any moment.
//!
//! The two share only a [`Folder`]. A keeper may be older than the daemon that adopts it, so the
//! folder's files keep their names and meanings for good.
//!
//! - An input file arrives by a rename, so the child gets all of it once, or none of it.
//! - Output is on disk before the daemon hears of it. With the disk full, the child waits.
//! - The exit is written last, once the output is whole and all that ends with the child has gone.

pub mod family;
mod folder;
mod input;
mod keep;
mod pipes;
mod pty;

pub use folder::{Exit, Folder, InputFile, RING_FOR_INPUT, RING_FOR_ROOM, RING_TO_END, RING_TO_RESIZE};
pub use input::{input_frames, reply_frame};
pub use keep::{SCOPE_OPTION, run};
pub use pty::{MOST_SEGMENTS, Pty, SEGMENT_BYTES};
