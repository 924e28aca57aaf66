//! What a frame has to draw again: the tiles of the screen in which a part has changed.

use std::collections::BTreeMap;

use glam::{UVec2, Vec2, uvec2};

use crate::camera::View;
use crate::{Figure, FigureId, Part, Rect};

/// In logical pixels.
const TILE: f32 = 8.0;
/// In a crowd, those that are not prominent take turns, so that a frame costs no more than with thirty
/// people at their desks. By then they are too small for a slower rate to be seen.
const FIGURES_PER_FRAME: usize = 64;
/// A part that has held still for so many frames is kept in a layer of its own, since most of a person
/// does not move with their hands.
const FRAMES_TO_SETTLE: u8 = 8;

#[derive(Clone, Copy)]
struct Placed {
    part: Part,
    area: Rect,
    frames_still: u8,
}

impl Placed {
    /// Drawing a sheer part twice would darken it, so none is kept.
    fn is_settled(&self) -> bool {
        self.frames_still == FRAMES_TO_SETTLE && self.part.is_opaque()
    }
}

#[derive(Default)]
struct Kept {
    parts: Vec<Placed>,
    area: Option<Rect>,
    /// When it last changed.
    frame: u64,
}

impl Kept {
    fn has(&self, parts: &[Part]) -> bool {
        self.parts.iter().map(|placed| &placed.part).eq(parts)
    }

    /// A part is the same if it is equal to the one in its place of the list.
    fn change_to(&mut self, parts: &[Part], view: &View, changes: &mut Changes) {
        let mut before = std::mem::take(&mut self.parts).into_iter();
        for &part in parts {
            self.parts.push(match before.next() {
                Some(old) if old.part == part => {
                    let new = Placed { frames_still: (old.frames_still + 1).min(FRAMES_TO_SETTLE), ..old };
                    if new.is_settled() && !old.is_settled() {
                        changes.settled.mark(new.area);
                    }
                    new
                }
                old => {
                    old.inspect(|old| changes.mark(old));
                    let new =
                        Placed { part, area: view.project_box(part.bounds()).grown(1.0), frames_still: 0 };
                    changes.mark(&new);
                    new
                }
            });
        }
        before.for_each(|gone| changes.mark(&gone));
        self.area = self.parts.iter().map(|placed| placed.area).reduce(Rect::union);
    }
}

/// What a frame has to mend in each layer.
pub struct Changes {
    /// The building with the settled parts.
    pub settled: Damage,
    /// The whole picture.
    pub picture: Damage,
}

impl Changes {
    fn mark(&mut self, placed: &Placed) {
        self.picture.mark(placed.area);
        if placed.is_settled() {
            self.settled.mark(placed.area);
        }
    }
}

/// The figures as they are on the screen, for as long as the view stays the same.
#[derive(Default)]
pub struct Shown {
    figures: BTreeMap<FigureId, Kept>,
    frame: u64,
    is_behind: bool,
}

impl Shown {
    /// Takes the figures of a new frame. The first frame damages everything.
    pub fn update(&mut self, mut figures: Vec<Figure>, view: &View) -> Changes {
        let [settled, picture] = [(); 2].map(|()| Damage::new(view.size, self.frame == 0));
        let mut changes = Changes { settled, picture };
        self.frame += 1;
        let mut before = std::mem::take(&mut self.figures);
        figures.sort_by_key(|figure| (before.get(&figure.id).map(|kept| kept.frame), turn_order(figure.id)));
        let mut turns = 0;
        for Figure { id, mut parts, is_prominent } in figures {
            parts.retain(|part| part.is_larger_than_a_speck(view.pixels_per_metre));
            let mut kept = before.remove(&id).unwrap_or_default();
            let is_same = kept.has(&parts);
            let takes_turn = kept.frame > 0 && !is_same && !is_prominent;
            turns += usize::from(takes_turn);
            if !takes_turn || turns <= FIGURES_PER_FRAME {
                kept.change_to(&parts, view, &mut changes);
                kept.frame = if is_same { kept.frame } else { self.frame };
            }
            self.figures.insert(id, kept);
        }
        before.values().flat_map(|gone| &gone.parts).for_each(|placed| changes.mark(placed));
        self.is_behind = turns > FIGURES_PER_FRAME;
        changes
    }

    /// Whether some figure still waits for its turn.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// The parts that mend damage to the settled layer.
    pub fn settled(&self, damage: &Damage) -> Vec<&Part> {
        self.touching(damage, true)
    }

    /// The parts that go over the settled layer, to mend damage to the picture.
    pub fn unsettled(&self, damage: &Damage) -> Vec<&Part> {
        self.touching(damage, false)
    }

    fn touching(&self, damage: &Damage, are_settled: bool) -> Vec<&Part> {
        let near = self.figures.values().filter(|kept| kept.area.is_some_and(|area| damage.touches(area)));
        near.flat_map(|kept| &kept.parts)
            .filter(|placed| placed.is_settled() == are_settled && damage.touches(placed.area))
            .map(|placed| &placed.part)
            .collect()
    }
}

/// Neighbours share tiles, so it is cheaper for them to have their turn together.
fn turn_order(id: FigureId) -> Option<usize> {
    match id {
        FigureId::Desk(desk)
        | FigureId::Person(desk)
        | FigureId::Line(desk)
        | FigureId::Conflict(desk, _) => Some(desk),
        FigureId::Table(_) | FigureId::Rack(_) | FigureId::Door | FigureId::Notes | FigureId::Plane(_) => {
            None
        }
    }
}

pub struct Damage {
    counts: UVec2,
    tiles: Vec<bool>,
}

impl Damage {
    fn new(size: Vec2, is_total: bool) -> Self {
        let counts = (size / TILE).ceil().as_uvec2();
        Self { counts, tiles: vec![is_total; counts.element_product() as usize] }
    }

    fn mark(&mut self, area: Rect) {
        self.rows(area).for_each(|row| self.tiles[row].fill(true));
    }

    pub fn touches(&self, area: Rect) -> bool {
        self.rows(area).any(|row| self.tiles[row].contains(&true))
    }

    fn rows(&self, area: Rect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let from = (area.min / TILE).as_uvec2().min(self.counts);
        let (to, width) = ((area.max / TILE).ceil().as_uvec2().min(self.counts), self.counts.x);
        (from.y..to.y).map(move |row| (row * width + from.x) as usize..(row * width + to.x) as usize)
    }

    /// The damaged tiles, as runs along each row.
    pub fn areas(&self) -> Vec<Rect> {
        let mut areas = Vec::new();
        for (y, row) in (0..).zip(self.tiles.chunks(self.counts.x as usize)) {
            let mut x = 0;
            for run in row.chunk_by(|one, next| one == next) {
                let end = x + run.len() as u32;
                if run[0] {
                    areas.push(Rect {
                        min: uvec2(x, y).as_vec2() * TILE,
                        max: uvec2(end, y + 1).as_vec2() * TILE,
                    });
                }
                x = end;
            }
        }
        areas
    }
}
