//! What the window and `bullpen top` both know and decide: the links to the daemons, who is there, their order
//! and their groups, the words for a request, and the model of a diff. It knows no toolkit and no terminal.

pub mod diff;
pub mod everyone;
pub mod link;
pub mod remedy;
pub mod replies;
pub mod request;
pub mod section;
pub mod subject;
pub mod team;
pub mod unsent;
pub mod words;
