//! The widgets. Text from a session goes only into labels that do not read markup, or through
//! [`crate::markdown`], which escapes it.

mod about;
mod activity;
mod agent_dialogs;
mod avatar;
mod banners;
mod board;
mod cards;
mod conversation;
mod host_preferences;
mod inbox;
mod line_list;
mod markdown_view;
mod name_tag;
mod new_agent;
mod office_view;
mod parts;
mod preferences;
mod remedies;
mod restore_card;
mod sidebar;
mod studio;
mod switcher;
mod team_list;
mod team_row;
mod terminal;
mod usage;
mod welcome;
mod window;

pub use self::office_view::OfficeView;
pub use self::window::Window;
