//! The widgets. Text from a session goes only into labels that do not read markup, or through
//! [`crate::markdown`], which escapes it.

mod about;
mod agent_dialogs;
mod avatar;
mod banners;
mod board;
mod cards;
mod changes;
mod choice_button;
mod code;
mod conversation;
mod divider;
mod errands;
mod host_preferences;
mod line_list;
mod lists;
mod mark;
mod markdown_view;
mod name_tag;
mod new_agent;
mod new_session;
mod office_view;
mod parts;
mod preferences;
mod remedies;
mod responsive;
mod roomy;
mod setup;
mod studio;
mod suggestions;
mod switcher;
mod terminal;
mod undo;
mod usage;
mod window;
mod workspace;
mod wrapping;

pub use self::office_view::OfficeView;
pub use self::window::Window;
