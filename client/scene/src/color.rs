/// An sRGB colour, written `0xRRGGBB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Color(pub u32);

impl Color {
    /// Means "needs an answer", and is used for nothing else.
    pub const AMBER: Self = Self(0xFFB020);
    /// Means an error or a conflict, and is used for nothing else.
    pub const RED: Self = Self(0xE5372E);
    /// Means "done, and not yet seen", and is used for nothing else.
    pub const BLUE: Self = Self(0x1C71D8);
    /// Means "cut off", and is used for nothing else.
    pub const VIOLET: Self = Self(0x9141AC);
    pub const WHITE: Self = Self(0xF7F4EE);
    pub const INK: Self = Self(0x2A2C35);

    // The room is warm and muted, so that strong colour is left to the people.
    pub(crate) const WALL: Self = Self(0xEFE6D8);
    pub(crate) const OAK: Self = Self(0xD2A974);
    pub(crate) const WALNUT: Self = Self(0x8C6544);
    pub(crate) const SLATE: Self = Self(0x6B7686);
    pub(crate) const CHARCOAL: Self = Self(0x434955);
    pub(crate) const STEEL: Self = Self(0xC4C8CE);
    pub(crate) const SAGE: Self = Self(0x7F9C80);
    pub(crate) const TERRACOTTA: Self = Self(0xC98A6B);
    pub(crate) const DUSK: Self = Self(0x7D9BB5);
    pub(crate) const LINEN: Self = Self(0xE4D8C2);
    pub(crate) const ROSE: Self = Self(0xD3A5A0);
    pub(crate) const BIRCH: Self = Self(0xE6CFA8);
    pub(crate) const BRASS: Self = Self(0xB59F6B);
    /// Too pale to be taken for amber.
    pub(crate) const LAMPLIGHT: Self = Self(0xFFDDB0);
    pub(crate) const SHADE: Self = Self(0x170D08);
    pub(crate) const ACCENTS: [Self; 6] =
        [Self::SAGE, Self::TERRACOTTA, Self::DUSK, Self::LINEN, Self::ROSE, Self::SLATE];

    /// Reads `#rrggbb`.
    pub fn parse(text: &str) -> Option<Self> {
        u32::from_str_radix(text.strip_prefix('#')?, 16).ok().map(Self)
    }

    pub fn bytes(self) -> [u8; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue]
    }

    /// The channels from 0 to 1, still in sRGB.
    pub fn floats(self) -> [f32; 3] {
        self.bytes().map(|channel| f32::from(channel) / 255.0)
    }

    pub fn mixed(self, other: Self, share: f32) -> Self {
        let channel = |index: usize| {
            let (from, to) = (f32::from(self.bytes()[index]), f32::from(other.bytes()[index]));
            (from + (to - from) * share).round() as u8
        };
        Self(u32::from_be_bytes([0, channel(0), channel(1), channel(2)]))
    }

    pub fn darker(self, share: f32) -> Self {
        self.mixed(Self(0), share)
    }
}
