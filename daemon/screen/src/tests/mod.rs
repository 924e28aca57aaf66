mod cases;
mod keys;
mod properties;
mod pulse;

use crate::*;

const COLORS: Colors = Colors { foreground: 0xddeeff, background: 0x102030 };

fn blank(columns: u16, rows: u16) -> Screen {
    Screen::new(Size { columns, rows }, COLORS)
}

fn feed(screen: &mut Screen, output: impl AsRef<[u8]>) -> Effects {
    let mut effects = Effects { shown: Some(Vec::new()), ..Effects::default() };
    screen.feed(output.as_ref(), &mut effects);
    effects
}

fn after(output: impl AsRef<[u8]>) -> Screen {
    let mut screen = blank(20, 4);
    feed(&mut screen, output);
    screen
}
