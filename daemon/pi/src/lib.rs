//! Everything that Bullpen knows about Pi, measured on the version that the tests pin. None of it is a promised
//! format, so whatever is not understood is skipped. `extension/bullpen.ts` is the part that runs inside Pi.

mod chat;
mod extension;
mod footer;
mod link;
mod program;
mod request;
mod sessions;
mod tool;
mod transcript;
mod usage;

pub use self::program::program;

const NAME: &str = "pi";
const TITLE: &str = "Pi";
