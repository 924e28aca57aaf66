//! Random teams, which come, go, work and rest. These tests need to see where everyone is.

use std::collections::HashMap;

use glam::{Vec2, Vec3Swizzles, vec2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::building::desk::{KEYS, KEYS_SIZE};
use crate::camera::Camera;
use crate::labels::{self, Rank, Request};
use crate::people::Skeleton;
use crate::plan::Station;
use crate::{Building, Part};

/// Long enough for everyone to queue at the door and walk to the farthest desk.
const SETTLING: f64 = 70.0;

fn home(scene: &Scene) -> View {
    View::new(Camera::home(scene.occupied_bounds()), vec2(1120.0, 850.0).into())
}

fn team(most: usize) -> impl Strategy<Value = Vec<Member>> {
    let members = prop::collection::btree_map(0..most + 8, (0..5usize, any::<bool>()), 0..most);
    members.prop_map(|members| {
        let member = |(number, (mood, is_on_break)): (usize, (usize, bool))| Member {
            key: format!("person {number}"),
            look: Look::of(&number.to_string()),
            mood: if is_on_break { Mood::Idle } else { Mood::ALL[mood] },
            repository: String::new(),
            room: Room::WITH_DESKS[number % 6 % 4],
            is_on_break,
            caller: Some(format!("person {}", number / 2)).filter(|_| number % 5 == 4),
            rivals: Vec::from_iter((number % 7 == 3).then(|| format!("person {}", number + 1))),
            context: 0.5,
        };
        members.into_iter().map(member).collect()
    })
}

/// Each team with how long it lasts, which may be less than a walk.
fn story(most: usize) -> impl Strategy<Value = Vec<(Vec<Member>, f64)>> {
    prop::collection::vec((team(most), prop_oneof![0.1..9.0, Just(SETTLING)]), 2..5)
}

/// Calls `check` after each change of team, and at each step while anyone walks.
fn play(story: &[(Vec<Member>, f64)], step: f64, mut check: impl FnMut(&Scene, f64)) -> (Scene, f64) {
    let (mut scene, mut now) = (Scene::default(), 0.0);
    for (team, seconds) in story {
        scene.set_team(team, &home(&scene), now);
        check(&scene, now);
        let end = now + seconds;
        while now < end {
            now = if scene.is_anyone_walking() { now + step } else { end };
            scene.advance(now);
            check(&scene, now);
        }
    }
    (scene, now)
}

fn places(scene: &Scene, now: f64) -> impl Iterator<Item = (&String, &Occupant, Vec2)> {
    let seen = scene.occupants.iter().filter(move |(_, one)| one.size(now) > 0.0);
    seen.map(move |(key, one)| (key, one, scene.pose(one, 0.8, now).place.position))
}

fn is_walking(one: &Occupant, now: f64) -> bool {
    one.journey.as_ref().is_some_and(|journey| journey.spot(now).is_none())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, max_shrink_iters: 60, ..ProptestConfig::default() })]

    #[test]
    fn desks_stay_put_and_each_seat_has_one_person(story in story(45)) {
        let mut before: HashMap<String, usize> = HashMap::new();
        play(&story, 5.0, |scene, _| {
            let (mut desks, mut spots) = (HashSet::new(), HashSet::new());
            for (key, one) in &scene.occupants {
                assert!(desks.insert(one.desk) && before.get(key).is_none_or(|desk| *desk == one.desk));
                assert!(one.spot.is_in(scene.plan) && one.desk < scene.plan.desks());
                assert!(one.spot == Spot::Outside || spots.insert(one.spot));
            }
            before = scene.occupants.iter().map(|(key, one)| (key.clone(), one.desk)).collect();
        });
    }

    #[test]
    fn on_a_break_pairs_play_and_the_odd_one_has_the_sofa(story in story(16)) {
        play(&story, SETTLING, |scene, _| {
            let resting = scene.present().filter(|one| one.member.is_on_break).count();
            let count = |is: fn(Spot) -> bool| scene.present().filter(|one| is(one.spot)).count();
            let players = count(|spot| matches!(spot, Spot::Game { .. }));
            assert_eq!(players, 2 * (resting / 2).min(scene.plan.tables()));
            assert_eq!(players, 2 * scene.rallies.len());
            assert_eq!(count(|spot| matches!(spot, Spot::Sofa(_))), (resting - players).min(4 * scene.plan.sofa_corners()));
            assert!(scene.present().all(|one| one.member.is_on_break || one.spot == Spot::Desk(one.desk)));
        });
    }

    #[test]
    fn nobody_jumps_or_walks_through_furniture(story in story(26)) {
        let (mut furniture, mut before) = (None::<(Plan, Vec<Part>)>, HashMap::new());
        play(&story, 0.1, |scene, now| {
            if furniture.as_ref().is_none_or(|(plan, _)| *plan != scene.plan) {
                let Building { parts, .. } = Building::new(BuildingKey { plan: scene.plan, standing: Standing::ALL });
                let solid = parts.into_iter().filter(|part| part.is_obstacle() && part.is_opaque());
                furniture = Some((scene.plan, solid.collect()));
            }
            let solids = &furniture.as_ref().unwrap().1;
            for (key, one, place) in places(scene, now) {
                match before.get(key) {
                    Some((then, earlier)) => assert!(place.distance(*earlier) <= 2.5 * (now - then) as f32 + 1e-3, "{key} jumps"),
                    None => assert!(now == 0.0 || place.x < 0.0, "{key} appears at {place}"),
                }
                let gap = |solid: &Part| {
                    let level = place.extend(solid.transform.translation.y).xzy();
                    let nearest = solid.transform.inverse().transform_point3(level).clamp(-solid.half_size, solid.half_size);
                    solid.transform.transform_point3(nearest).xz().distance(place)
                };
                assert!(!is_walking(one, now) || solids.iter().all(|solid| gap(solid) > 0.17), "{key} at {place}");
            }
            let after: HashMap<_, _> = places(scene, now).map(|(key, _, place)| (key.clone(), (now, place))).collect();
            assert!(before.iter().all(|(key, (_, place))| after.contains_key(key) || place.x < 0.0), "someone vanishes");
            before = after;
        });
    }

    /// When more than these all come and go at once, the last would have to wait too long, and do not.
    #[test]
    fn two_who_walk_keep_out_of_each_others_way(first in team(8), second in team(8)) {
        play(&[(first, 1.0), (second, SETTLING)], 0.1, |scene, now| {
            let walkers = Vec::from_iter(places(scene, now).filter(|(_, one, _)| is_walking(one, now)));
            for (index, (key, _, place)) in walkers.iter().enumerate() {
                assert!(walkers[..index].iter().all(|(.., other)| other.distance(*place) > 0.45), "{key} at {place}");
            }
        });
    }

    #[test]
    fn once_settled_hands_are_on_the_keys_and_labels_are_clear_of_faces(story in story(45), later in 0.0..50.0) {
        let (mut scene, now) = play(&story, SETTLING, |_, _| {});
        let now = now + SETTLING + later;
        scene.advance(now);
        for one in scene.present().filter(|one| matches!(one.member.mood, Mood::Working | Mood::Thinking)) {
            let pose = scene.pose(one, 0.8, now);
            let to_desk = Station::of_desk(one.desk).frame().inverse() * pose.place.frame();
            for [.., hand] in Skeleton::new(&pose).arms {
                let off = to_desk.transform_point3(hand) - KEYS;
                assert!(off.xz().abs().cmplt(KEYS_SIZE.xz() / 2.0).all() && (0.0..0.13).contains(&off.y));
            }
        }
        let view = home(&scene);
        let requests = Vec::from_iter(scene.present().map(|one| Request {
            face: scene.face(&one.member.key, &view, now).unwrap(),
            gestures: scene.gestures(&one.member.key, &view, now),
            sizes: vec![vec2(170.0, 40.0), vec2(70.0, 22.0)],
            rank: if one.member.mood == Mood::Waiting { Rank::Urgent } else { Rank::Busy },
            was_at: None,
        }));
        let mut taken = Vec::from_iter(requests.iter().map(|request| request.face));
        for (request, placed) in requests.iter().zip(labels::place(&requests, view.open)) {
            assert!(placed.is_some() || request.rank != Rank::Urgent);
            assert!(placed.is_none_or(|placed| taken.iter().all(|other| !other.overlaps(placed.area))));
            taken.extend(placed.map(|placed| placed.area));
        }
    }
}

#[test]
fn a_plane_flies_from_one_head_to_the_other_and_then_the_office_rests() {
    let member = |key: &str, room| Member {
        key: key.into(),
        look: Look::of(key),
        mood: Mood::Idle,
        repository: String::new(),
        room,
        is_on_break: false,
        caller: None,
        rivals: Vec::new(),
        context: 0.0,
    };
    let mut scene = Scene::default();
    scene.set_team(&[member("a", Room::WITH_DESKS[0]), member("b", Room::WITH_DESKS[2])], &home(&scene), 0.0);
    let view = home(&scene);
    [("a", "b"), ("a", "b"), ("a", "a"), ("x", "y")]
        .into_iter()
        .for_each(|(from, to)| scene.throw_plane(from, to, 100.0));
    let planes = |now| {
        Vec::from_iter(
            scene.figures(&view, now).into_iter().filter(|figure| matches!(figure.id, FigureId::Plane(_))),
        )
    };
    for (now, key) in [(100.05, "a"), (102.35, "b")] {
        let [plane] = &planes(now)[..] else { panic!("there is not just one plane") };
        assert!(
            scene.is_moving(now)
                && plane.parts[0].bounds().0.distance(scene.head(key, &view, now).unwrap()) < 1.0
        );
    }
    assert!(planes(102.5).is_empty() && !scene.is_moving(102.5));
}
