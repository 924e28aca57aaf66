use crate::Color;
use crate::building::{pick, seeded};

const SKINS: [u32; 6] = [0xFAD9BE, 0xF2C29E, 0xE0A87E, 0xC48A5E, 0x9A6642, 0x764B32];
const HAIR_COLORS: [u32; 8] =
    [0x2B2426, 0x3F2C22, 0x684027, 0xA0522D, 0xE0CC9E, 0xC9C6C4, 0x262B3D, 0x7B5336];
/// Strong colours, but nothing near amber or red, which have their meanings.
const SHIRTS: [u32; 15] = [
    0x2F7DE1, 0x14A89A, 0x8455D9, 0xE0559C, 0x3DA84F, 0x6B2E6E, 0x5FCBEF, 0xB24BC8, 0x84B82E, 0xF2F0EA,
    0x24408E, 0x7FE0B8, 0xBBA5F5, 0x1B6E4C, 0xF7A8C8,
];
const TROUSERS: [u32; 4] = [0x35405C, 0x4A4F5A, 0x50658C, 0x6E5F50];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hair {
    Short,
    Quiff,
    Bob,
    Bun,
    Curls,
    Ponytail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Accessory {
    None,
    Glasses,
    Headphones,
    Beanie,
    Scarf,
}

/// Follows from a key alone, so that a person is always the same, in the room and in the sidebar.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Look {
    pub skin: Color,
    pub hair: Hair,
    pub hair_color: Color,
    pub shirt: Color,
    pub accessory: Accessory,
    pub accessory_color: Color,
    pub(crate) trousers: Color,
    /// Seconds added to this person's clock, so that no two blink or type in step.
    pub(crate) rhythm: f32,
}

impl Look {
    pub fn of(key: &str) -> Self {
        let rng = &mut seeded(key, 0);
        let shirt = rng.u32(..SHIRTS.len() as u32) as usize;
        let hair = pick(rng, &[Hair::Short, Hair::Quiff, Hair::Bob, Hair::Bun, Hair::Curls, Hair::Ponytail]);
        let accessories =
            [Accessory::None, Accessory::Glasses, Accessory::Scarf, Accessory::Headphones, Accessory::Beanie];
        // Nothing fits on top of big hair.
        let fitting = if matches!(hair, Hair::Bun | Hair::Curls | Hair::Quiff) { 3 } else { 5 };
        let (skin, hair_color) = (Color(pick(rng, &SKINS)), Color(pick(rng, &HAIR_COLORS)));
        // Hair in the skin's own tone would look like none.
        let alike = skin.bytes().iter().zip(hair_color.bytes()).all(|(skin, hair)| skin.abs_diff(hair) < 40);
        Self {
            skin,
            hair,
            hair_color: if alike { hair_color.darker(0.55) } else { hair_color },
            shirt: Color(SHIRTS[shirt]),
            accessory: pick(rng, &accessories[..fitting]),
            accessory_color: Color(SHIRTS[(shirt + 3) % SHIRTS.len()]).mixed(Color::WHITE, 0.25),
            trousers: Color(pick(rng, &TROUSERS)),
            rhythm: rng.f32() * 60.0,
        }
    }

    pub fn wearing(self, shirt: Color) -> Self {
        Self { shirt, ..self }
    }
}
