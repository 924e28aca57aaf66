//! Where the labels go: near their people, and never on a face or on each other.

use glam::{Vec2, vec2};

use crate::Rect;

/// The least room round a label, in pixels.
const GAP: f32 = 3.0;
/// A label keeps this much of itself straight above or below its person, for the stem to meet.
const STEM_INSET: f32 = 14.0;
/// With this many people in view, a label is a name alone, unless its person is urgent or chosen.
const LARGE_TEAM: usize = 10;
/// With more than these in view, and faces under this many pixels high, labels would hide the office. Past the
/// first number those who are idle have none, and past the second only the urgent and the chosen have any.
const CROWD: usize = 20;
const THRONG: usize = 40;
const SMALL_FACE: f32 = 30.0;
/// In a view this small, even a small team's labels are names alone.
const TINY_FACE: f32 = 20.0;
const STEP: f32 = 6.0;
const POINTER_RADIUS: f32 = 18.0;
const POINTER_INSET: f32 = POINTER_RADIUS + 8.0;
/// How far a label may stray: in heights of its face, in pixels if it is urgent, and in pixels if it is chosen.
const REACH_IN_FACES: f32 = 0.7;
const URGENT_REACH: f32 = 54.0;
const CHOSEN_REACH: f32 = 240.0;
const SIGN_REACH: f32 = 30.0;

// What each flaw of a place is worth, in pixels of distance from the face.
const OFF_CENTER_COST: f32 = 5.0;
const BESIDE_COST: f32 = 14.0;
/// Below the face, a label hides the pose.
const BELOW_COST: f32 = 56.0;
const SHORTENED_COST: f32 = 48.0;
const URGENT_SHORTENED_COST: f32 = 30.0;
/// So that the label of someone who walks does not flit.
const MOVED_COST: f32 = 20.0;
/// Just above somebody else's head, it would be read as theirs.
const MISLEADING_COST: f32 = 80.0;

pub struct Request {
    pub face: Rect,
    /// What else of this person must stay in sight.
    pub gestures: Vec<Rect>,
    /// Its forms, from the fullest to the shortest.
    pub sizes: Vec<Vec2>,
    pub rank: Rank,
    /// Its top left corner from its face's middle, a moment ago. It stays there if it can.
    pub was_at: Option<Vec2>,
}

/// Higher ones are placed first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Is left out in a crowd.
    Quiet,
    Busy,
    /// Of a pod, and no person's. Its face is where it stands.
    Sign,
    /// Stays whole if there is room near its face, and is the last to be left out.
    Urgent,
    /// Goes as far as it must to stay whole.
    Chosen,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placement {
    pub area: Rect,
    /// The line that ties it to its face.
    pub stem: Rect,
    /// Which of the request's sizes it has.
    pub form: usize,
}

/// Where the pointer to a face goes, if that is off screen: at the edge, on the way to it from the middle.
pub fn edge_pointer(face: Rect, viewport: Vec2) -> Option<Rect> {
    let (middle, away) = (viewport / 2.0, face.center() - viewport / 2.0);
    let share = ((middle - POINTER_INSET).max(Vec2::ONE) / away.abs()).min_element();
    let is_off_screen = away.abs().cmpgt(middle).any();
    is_off_screen.then(|| Rect::around((middle + away * share).round(), Vec2::splat(POINTER_RADIUS)))
}

/// One answer for each request. A label is left out if its person is off screen, or nothing fits.
pub fn place(requests: &[Request], viewport: Vec2) -> Vec<Option<Placement>> {
    let screen = Rect { min: Vec2::ZERO, max: viewport };
    let mut order: Vec<usize> =
        (0..requests.len()).filter(|index| requests[*index].face.overlaps(screen)).collect();
    let people = order.iter().map(|index| &requests[*index]).filter(|request| request.rank != Rank::Sign);
    let faces: Vec<Rect> = people.map(|request| request.face).collect();
    let mut taken: Vec<Rect> = order
        .iter()
        .flat_map(|index| requests[*index].gestures.iter().copied())
        .chain(faces.clone())
        .collect();
    // Those at the back go first: they have free air above them, and leave the gaps to the others.
    order.sort_by(|a, b| {
        let (a, b) = (&requests[*a], &requests[*b]);
        b.rank.cmp(&a.rank).then(a.face.min.y.total_cmp(&b.face.min.y))
    });

    let mut placements = vec![None; requests.len()];
    for index in order {
        let request = &requests[index];
        let (height, shortest) = (request.face.size().y, request.sizes.len() - 1);
        let first_form = match (request.rank, faces.len()) {
            (Rank::Sign | Rank::Urgent | Rank::Chosen, _) => 0,
            (_, ..LARGE_TEAM) if height >= TINY_FACE => 0,
            (_, ..=CROWD) | (Rank::Busy, ..=THRONG) => shortest,
            _ if height >= SMALL_FACE => shortest,
            _ => continue,
        };
        placements[index] = find_place(request, first_form, &taken, &faces, screen);
        taken.extend(placements[index].iter().flat_map(|placement| [placement.area, placement.stem]));
    }
    placements
}

/// The free place that costs least.
fn find_place(
    request: &Request,
    first_form: usize,
    taken: &[Rect],
    faces: &[Rect],
    screen: Rect,
) -> Option<Placement> {
    let (reach, shortening) = match request.rank {
        Rank::Chosen => (CHOSEN_REACH, 2.0 * CHOSEN_REACH),
        Rank::Sign => (SIGN_REACH, SHORTENED_COST),
        Rank::Urgent => (URGENT_REACH, URGENT_SHORTENED_COST),
        Rank::Busy | Rank::Quiet => (REACH_IN_FACES * request.face.size().y, SHORTENED_COST),
    };
    let largest = request.sizes.iter().copied().fold(Vec2::ZERO, Vec2::max).max_element();
    let around = request.face.grown(reach + largest + 2.0 * GAP);
    let near = |areas: &[Rect]| -> Vec<Rect> {
        areas.iter().copied().filter(|area| area.overlaps(around)).collect()
    };
    let taken = near(taken);
    let others = near(faces).into_iter().filter(|face| *face != request.face);
    let over_others: Vec<Rect> =
        others.map(|face| Rect::around(face.center().with_y(face.min.y), face.size() / 2.0)).collect();

    let mut best: Option<(f32, Placement)> = None;
    for (form, size) in request.sizes.iter().enumerate().skip(first_form) {
        for (area, cost) in candidates(request.face, *size, reach) {
            let beats = |cost: f32| best.is_none_or(|(least, _)| cost < least);
            let has_moved =
                request.was_at.is_some_and(|was| was.distance(area.min - request.face.center()) > 2.0);
            let cost = cost + form as f32 * shortening + if has_moved { MOVED_COST } else { 0.0 };
            if beats(cost)
                && screen.union(area) == screen
                && !taken.iter().any(|other| other.overlaps(area.grown(GAP)))
            {
                let misleads = over_others.iter().any(|spot| spot.overlaps(area));
                let cost = cost + if misleads { MISLEADING_COST } else { 0.0 };
                if beats(cost) {
                    best = Some((cost, Placement { area, stem: stem(request.face, area), form }));
                }
            }
        }
    }
    best.map(|(_, placement)| placement)
}

/// Places above, below and beside the face, each with its cost.
fn candidates(face: Rect, size: Vec2, reach: f32) -> impl Iterator<Item = (Rect, f32)> {
    let play = (size.x / 2.0 - STEM_INSET).max(0.0);
    (0..=(reach / STEP) as u32).flat_map(move |step| {
        let distance = GAP + 1.0 + step as f32 * STEP;
        let apart = (face.size() + size) / 2.0 + distance;
        let stacked = [0.0, -0.33, 0.33, -0.66, 0.66, -1.0, 1.0f32].into_iter().flat_map(move |shift| {
            let cost = shift.abs() * OFF_CENTER_COST;
            [(vec2(shift * play, -apart.y), cost), (vec2(shift * play, apart.y), cost + BELOW_COST)]
        });
        let beside = [1.0, -1.0].map(|side| (vec2(side * apart.x, 0.0), BESIDE_COST + distance));
        stacked.chain(beside).map(move |(offset, cost)| {
            let min = (face.center() + offset - size / 2.0).round();
            (Rect { min, max: min + size }, cost + distance)
        })
    })
}

fn stem(face: Rect, label: Rect) -> Rect {
    let (near, far) = (face.max.min(label.max), face.min.max(label.min));
    let middle = face.center().round();
    if near.y < far.y {
        Rect { min: vec2(middle.x - 1.0, near.y), max: vec2(middle.x + 1.0, far.y) }
    } else {
        Rect { min: vec2(near.x, middle.y - 1.0), max: vec2(far.x, middle.y + 1.0) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const VIEWPORT: Vec2 = vec2(900.0, 600.0);

    fn request(x: f32, y: f32, width: f32, urgent: bool) -> Request {
        let sizes = vec![vec2(width, 22.0), vec2(50.0, 22.0)];
        let rank = if urgent { Rank::Chosen } else { Rank::Busy };
        Request {
            face: Rect::around(vec2(x, y), Vec2::splat(20.0)),
            gestures: Vec::new(),
            sizes,
            rank,
            was_at: None,
        }
    }

    #[test]
    fn a_lone_label_sits_whole_and_centred_over_its_face() {
        let placement = place(&[request(300.0, 300.0, 100.0, false)], VIEWPORT)[0].unwrap();
        assert_eq!((placement.form, placement.area.center().x, placement.area.max.y), (0, 300.0, 276.0));
    }

    #[test]
    fn a_label_does_not_take_the_place_over_somebody_elses_head() {
        let neighbours = [request(300.0, 300.0, 200.0, true), request(380.0, 300.0, 60.0, false)];
        let [first, second] = place(&neighbours, VIEWPORT)[..] else { panic!() };
        assert!(first.unwrap().area.max.x < 380.0);
        assert_eq!(second.unwrap().area.max.y, 276.0);
    }

    #[test]
    fn in_a_crush_the_chosen_one_keeps_a_whole_label() {
        let crowd: Vec<_> = (0..25)
            .map(|n| request(300.0 + (n % 5) as f32 * 45.0, 250.0 + (n / 5) as f32 * 45.0, 180.0, n == 12))
            .collect();
        let placements = place(&crowd, VIEWPORT);
        assert_eq!(placements[12].unwrap().form, 0);
        assert!(placements.contains(&None));
    }

    #[test]
    fn the_larger_a_crowd_the_less_its_labels_say() {
        let forms = |people: usize| {
            let ranks = [Rank::Urgent, Rank::Busy, Rank::Quiet].into_iter().cycle();
            let crowd = (0..people).zip(ranks).map(|(n, rank)| {
                let face = Rect::around(
                    vec2(60.0 + (n % 9) as f32 * 95.0, 45.0 + (n / 9) as f32 * 55.0),
                    Vec2::splat(12.0),
                );
                Request { face, rank, ..request(0.0, 0.0, 80.0, false) }
            });
            Vec::from_iter(
                place(&Vec::from_iter(crowd), VIEWPORT)[..3]
                    .iter()
                    .map(|placed| placed.map(|placed| placed.form)),
            )
        };
        assert_eq!(forms(LARGE_TEAM - 1), [Some(0), Some(0), Some(0)]);
        assert_eq!(forms(LARGE_TEAM), [Some(0), Some(1), Some(1)]);
        assert_eq!(forms(THRONG), [Some(0), Some(1), None]);
        assert_eq!(forms(THRONG + 1), [Some(0), None, None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn whoever_waits_off_screen_has_a_pointer_at_the_edge_and_a_label_by_it(x in -3000.0..4000f32, y in -3000.0..4000f32) {
            let mut request = request(x, y, 180.0, true);
            let screen = Rect { min: Vec2::ZERO, max: VIEWPORT };
            let pointer = edge_pointer(request.face, VIEWPORT);
            prop_assert_eq!(pointer.is_none(), screen.contains(vec2(x, y)));
            if let Some(pointer) = pointer {
                prop_assert!(screen.union(pointer) == screen && !screen.grown(-30.0).contains(pointer.center()));
                prop_assert!((pointer.center() - screen.center()).angle_to(vec2(x, y) - screen.center()).abs() < 0.01);
                request.face = pointer;
                prop_assert!(place(&[request], VIEWPORT)[0].is_some());
            }
        }

        #[test]
        fn a_label_stays_by_its_owner(people in prop::collection::vec((0.0..900f32, 0.0..600f32), 0..80)) {
            let requests = Vec::from_iter(people.into_iter().map(|(x, y)| Request { rank: Rank::Urgent, ..request(x, y, 200.0, false) }));
            for (request, placed) in requests.iter().zip(place(&requests, VIEWPORT)) {
                prop_assert!(placed.is_none_or(|placed| placed.area.overlaps(request.face.grown(URGENT_REACH + 2.0 * GAP))));
            }
        }

        #[test]
        fn no_label_covers_a_face_or_another_label(
            people in prop::collection::vec((-50.0..950f32, -50.0..650f32, 60.0..260f32, any::<bool>()), 0..60),
        ) {
            let requests: Vec<_> = people.into_iter().map(|(x, y, width, urgent)| request(x, y, width, urgent)).collect();
            let areas: Vec<Rect> = place(&requests, VIEWPORT).into_iter().flatten().map(|placed| placed.area).collect();
            for (index, area) in areas.iter().enumerate() {
                prop_assert!(area.min.cmpge(Vec2::ZERO).all() && area.max.cmple(VIEWPORT).all());
                prop_assert!(requests.iter().all(|request| !request.face.overlaps(*area)));
                prop_assert!(areas[..index].iter().all(|other| !other.overlaps(*area)));
            }
        }
    }
}
