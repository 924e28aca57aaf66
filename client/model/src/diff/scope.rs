//! Where a diff begins and ends.

use bullpen_dbus::{Options, Since};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    SinceReview,
    LastTurn,
    SinceStart,
    Turn(u32),
}

impl Scope {
    pub const USUAL: [Self; 3] = [Self::SinceReview, Self::LastTurn, Self::SinceStart];

    /// [`Scope::named`] reads it back.
    pub fn name(self) -> String {
        match self {
            Self::Turn(number) => number.to_string(),
            usual => usual.since().to_string(),
        }
    }

    pub fn named(name: &str) -> Self {
        let usual = || Self::USUAL.into_iter().find(|scope| scope.name() == name).unwrap_or_default();
        name.parse().map_or_else(|_| usual(), Self::Turn)
    }

    fn since(self) -> Since {
        match self {
            Self::SinceReview => Since::Review,
            Self::LastTurn | Self::Turn(_) => Since::Turn,
            Self::SinceStart => Since::Start,
        }
    }

    pub fn added_to(self, options: Options) -> Options {
        let turn = if let Self::Turn(number) = self { Some(number) } else { None };
        options.with("since", self.since()).with_some("turn", turn)
    }

    pub fn title(self) -> String {
        match self {
            Self::SinceReview => "Since Last Review".to_owned(),
            Self::LastTurn => "Last Turn".to_owned(),
            Self::SinceStart => "Since the Start".to_owned(),
            Self::Turn(number) => format!("Turn {number}"),
        }
    }

    /// A title and a sentence for a diff with no files. `has_work` says that something has changed since the start.
    pub fn emptiness(self, has_work: bool) -> (&'static str, &'static str) {
        match self {
            Self::SinceReview if has_work => ("All Reviewed", "Whatever changes from now on is shown here."),
            Self::LastTurn | Self::Turn(_) => ("No Changes", "This turn has changed no file."),
            Self::SinceReview | Self::SinceStart => ("No Changes", "Each file that changes is shown here."),
        }
    }
}
