//! The scene as a renderer sees it, with no GL.

use std::collections::BTreeSet;

use bullpen_scene::camera::{Camera, Rig, View};
use bullpen_scene::damage::Shown;
use bullpen_scene::{Building, Color, FigureId, Look, Member, Mood, Part, Room, Scene};
use glam::{Vec2, Vec3, vec2};

/// What a 1440x900 window leaves beside its sidebar and under its header.
const VIEWPORT: Vec2 = vec2(1120.0, 850.0);

fn home(scene: &Scene) -> View {
    View::new(Camera::home(scene.bounds()), VIEWPORT.into())
}

fn member(number: usize, mood: Mood) -> Member {
    let key = format!("person {number}");
    Member {
        look: Look::of(&key),
        key,
        mood,
        repository: String::new(),
        room: Room::DevFloor,
        is_on_break: false,
        caller: None,
        rivals: Vec::new(),
        context: 0.0,
    }
}

fn seat(scene: &mut Scene, team: &[Member], now: f64) {
    scene.set_team(team, &home(scene), now);
}

fn scene_with(team: impl IntoIterator<Item = Member>) -> Scene {
    let mut scene = Scene::default();
    seat(&mut scene, &Vec::from_iter(team), 0.0);
    scene
}

fn scene_of(moods: impl IntoIterator<Item = Mood>) -> Scene {
    scene_with(moods.into_iter().enumerate().map(|(number, mood)| member(number, mood)))
}

fn resting(number: usize) -> Member {
    Member { is_on_break: true, ..member(number, Mood::Idle) }
}

fn parts(scene: &Scene, now: f64) -> Vec<Part> {
    scene.figures(&home(scene), now).into_iter().flat_map(|figure| figure.parts).collect()
}

fn parts_of(scene: &Scene, id: FigureId, now: f64) -> Vec<Part> {
    scene
        .figures(&home(scene), now)
        .into_iter()
        .filter(|figure| figure.id == id)
        .flat_map(|figure| figure.parts)
        .collect()
}

#[test]
fn amber_means_waiting_and_red_means_an_error() {
    for mood in Mood::ALL {
        let scene = scene_of([mood; 40]);
        let mut all = parts(&scene, 5.0);
        all.extend(Building::new(scene.building_key(&home(&scene))).parts);
        assert_eq!(all.iter().any(|part| part.color == Color::AMBER), mood == Mood::Waiting);
        assert_eq!(all.iter().any(|part| part.color == Color::RED), mood == Mood::Error);
        assert_eq!(all.iter().any(|part| part.color == Color::BLUE), mood == Mood::Done);
    }
}

#[test]
fn with_the_whole_building_in_view_each_of_a_dozen_people_stands_sixty_pixels_tall_and_can_be_clicked() {
    let scene = scene_with(
        (0..12)
            .map(|number| if number < 2 { resting(number) } else { member(number, Mood::ALL[number % 5]) }),
    );
    let view = home(&scene);
    let standing = parts_of(&scene, FigureId::Person(0), 0.0);
    let heights = standing.iter().filter(|part| part.is_opaque()).map(|part| view.project(part.bounds().0).y);
    let (top, bottom) = heights.fold((f32::MAX, f32::MIN), |(top, bottom), y| (top.min(y), bottom.max(y)));
    assert!(bottom - top >= 60.0, "{top} to {bottom}");
    for key in (0..12).map(|number| format!("person {number}")) {
        let head = scene.head(&key, &view, 0.0).unwrap();
        assert_eq!(scene.pick(view.project(head), &view, 0.0), Some(&*key));
        assert_eq!(scene.pick(view.project(head.with_y(0.7)), &view, 0.0), Some(&*key));
    }
    assert_eq!(scene.pick(Vec2::ZERO, &view, 0.0), None);
}

#[test]
fn a_full_room_spills_into_the_next_but_never_takes_the_desk_of_one_who_belongs_there() {
    let librarian = Member { room: Room::Library, ..member(99, Mood::Idle) };
    let scene = scene_with((0..22).map(|number| member(number, Mood::Idle)).chain([librarian]));
    let rooms =
        Vec::from_iter((0..22).chain([99]).map(|number| scene.room_of(&format!("person {number}")).unwrap()));
    let runs = Vec::from_iter(rooms.chunk_by(PartialEq::eq).map(|run| (run[0], run.len())));
    let expected = [
        (Room::DevFloor, 8),
        (Room::ServerRoom, 4),
        (Room::Library, 3),
        (Room::Studio, 4),
        (Room::DevFloor, 3),
        (Room::Library, 1),
    ];
    assert_eq!(runs, expected);
    assert!(scene.bounds().1.z > Scene::default().bounds().1.z);
}

#[test]
fn someone_who_is_given_another_room_walks_there() {
    let mut scene = scene_of([Mood::Idle]);
    seat(&mut scene, &[Member { room: Room::Studio, ..member(0, Mood::Idle) }], 1.0);
    assert!(scene.is_anyone_walking());
    assert_eq!(scene.room_of("person 0"), Some(Room::Studio));
}

#[test]
fn a_new_mood_is_blended_into_without_a_jump() {
    for (from, to) in Mood::ALL.into_iter().flat_map(|from| Mood::ALL.map(|to| (from, to))) {
        let mut scene = scene_of([from; 2]);
        let skin = Look::of("person 1").skin;
        let skin_at = |scene: &Scene, now| -> Vec<Vec3> {
            let parts = parts_of(scene, FigureId::Person(1), now);
            parts.iter().filter(|part| part.color == skin).map(|part| part.bounds().0).collect()
        };
        let mut before = skin_at(&scene, 5.0);
        seat(&mut scene, &[member(0, to), member(1, to)], 5.0);
        for frame in 0..60 {
            let after = skin_at(&scene, 5.0 + f64::from(frame) / 60.0);
            assert!(
                !after.is_empty() && before.iter().zip(&after).all(|(a, b)| a.distance(*b) < 0.1),
                "{from:?} to {to:?}"
            );
            before = after;
        }
    }
}

#[test]
fn a_quiet_office_comes_to_rest_and_a_busy_one_does_not() {
    let team = [member(0, Mood::Idle), member(1, Mood::Error), resting(2)];
    let mut quiet = scene_with(team.clone());
    seat(&mut quiet, &team, 30.0);
    assert!(quiet.is_moving(50.0) && !quiet.is_moving(60.0));
    assert_eq!(parts(&quiet, 61.0), parts(&quiet, 62.3));
    quiet.stir(100.0);
    assert!(quiet.is_moving(150.0) && !quiet.is_moving(160.0));

    for mut busy in [scene_of([Mood::Working]), scene_with([resting(0), resting(1)])] {
        assert!(busy.is_moving(1e6));
        assert_ne!(parts(&busy, 1e6), parts(&busy, 1e6 + 0.1));
        busy.set_animated(false);
        assert!(!busy.is_moving(0.0));
        assert_eq!(parts(&busy, 0.0), parts(&busy, 7.7));
    }
}

#[test]
fn with_animations_off_nobody_walks() {
    let mut scene = scene_of([Mood::Idle; 2]);
    scene.set_animated(false);
    seat(&mut scene, &[resting(1), member(2, Mood::Working)], 1.0);
    assert!(!scene.is_anyone_walking());
    assert_eq!(
        [0, 1, 2].map(|number| scene.room_of(&format!("person {number}"))),
        [None, Some(Room::Lounge), Some(Room::DevFloor)]
    );
}

#[test]
fn the_building_shrinks_when_most_have_left_but_not_after_a_short_visit() {
    for (crowd, shrinks) in [(25, false), (60, true)] {
        let mut scene = scene_of(vec![Mood::Idle; crowd]);
        seat(&mut scene, &[member(0, Mood::Idle)], 1.0);
        assert_ne!(scene.bounds(), Scene::default().bounds(), "they are still on their way out");
        scene.advance(100.0);
        assert_eq!(scene.bounds() == Scene::default().bounds(), shrinks);
    }
}

#[test]
fn the_building_is_not_redrawn_for_a_new_mood_or_a_newcomer() {
    let (working, waiting) = (scene_of([Mood::Working]), scene_of([Mood::Waiting; 20]));
    assert_eq!(working.building_key(&home(&working)), waiting.building_key(&home(&waiting)));
}

#[test]
fn one_red_line_joins_the_desks_of_two_rivals_until_their_conflict_is_resolved() {
    let rival =
        |own, other: usize| Member { rivals: vec![format!("person {other}")], ..member(own, Mood::Idle) };
    let lines = |scene: &Scene| {
        let figures = scene.figures(&home(scene), 1.0).into_iter();
        Vec::from_iter(figures.filter(|figure| matches!(figure.id, FigureId::Conflict(..))))
    };
    let mut scene = scene_with([rival(0, 1), rival(1, 0), rival(2, 99)]);
    let [line] = &lines(&scene)[..] else { panic!("there is not just one line") };
    assert!(line.parts.iter().all(|part| part.color == Color::RED));
    for key in ["person 0", "person 1"] {
        let head = scene.head(key, &home(&scene), 0.0).unwrap();
        assert!(line.parts.iter().any(|part| part.bounds().0.distance(head) < 1.2));
    }
    seat(&mut scene, &[0, 1, 2].map(|number| member(number, Mood::Idle)), 2.0);
    assert_eq!(lines(&scene), []);
}

#[test]
fn a_line_flows_from_a_specialist_to_the_caller_for_as_long_as_the_run_lasts() {
    let cyan = Color(0x22B8CF);
    let specialist = |mood| Member {
        repository: String::new(),
        room: Room::Library,
        caller: Some("person 0".to_owned()),
        look: Look::of("").wearing(cyan),
        ..member(1, mood)
    };
    let mut scene = scene_with([member(0, Mood::Working), specialist(Mood::Working)]);
    let [from, to] = ["person 1", "person 0"].map(|key| scene.head(key, &home(&scene), 0.0).unwrap());
    let dashes = parts_of(&scene, FigureId::Line(12), 1.0);
    assert!(dashes.iter().all(|dash| dash.color == cyan));
    assert!(
        dashes[0].bounds().0.distance(from) < 1.2 && dashes.last().unwrap().bounds().0.distance(to) < 1.2
    );
    assert_ne!(dashes, parts_of(&scene, FigureId::Line(12), 1.1));
    seat(&mut scene, &[member(0, Mood::Working), specialist(Mood::Idle)], 2.0);
    assert_eq!(parts_of(&scene, FigureId::Line(12), 2.0), []);
}

#[test]
fn the_paper_grows_by_a_ream_for_each_tenth_of_the_context() {
    let count = |context| {
        parts_of(&scene_with([Member { context, ..member(0, Mood::Idle) }]), FigureId::Desk(0), 0.0).len()
    };
    assert_eq!(
        [0.01, 0.45, 1.0, 7.0, f32::NAN].map(|context| count(context) - count(0.0)),
        [1, 5, 10, 10, 0]
    );
}

#[test]
fn from_any_side_nothing_in_the_building_hides_a_face() {
    let scene = scene_with(
        (0..40).map(|number| if number % 4 == 3 { resting(number) } else { member(number, Mood::Waiting) }),
    );
    let mut rig = Rig::new(scene.bounds());
    for _ in 0..24 {
        let view = View::new(rig.camera(0.0), VIEWPORT.into());
        let building = Building::new(scene.building_key(&view));
        let solids = building.parts.iter().filter(|part| part.is_opaque()).map(Part::bounds);
        // A rail or a post is too thin to hide anything.
        let is_broad = |half: Vec3| half.to_array().iter().filter(|side| **side > 0.1).count() > 1;
        let tall = Vec::from_iter(solids.filter(|(center, half)| center.y + half.y > 1.2 && is_broad(*half)));
        for number in 0..40 {
            let head = scene.head(&format!("person {number}"), &view, 0.0).unwrap();
            for point in (0..60).map(|step| head + view.toward_camera() * step as f32 * 0.05) {
                assert!(
                    tall.iter().all(|(center, half)| (point - center).abs().cmpgt(*half).any()),
                    "{head} by {point}"
                );
            }
        }
        rig.rotate(vec2(44.0, 0.0));
    }
}

#[test]
fn a_frame_damages_what_has_moved_and_in_a_crowd_everyone_gets_a_turn() {
    let (one, mut shown) = (scene_of([Mood::Working]), Shown::default());
    let view = home(&one);
    let mut share = |now| {
        let damage = shown.update(one.figures(&view, now), &view).picture;
        assert!(damage.areas().is_empty() || damage.touches(one.face("person 0", &view, now).unwrap()));
        damage.areas().iter().map(|area| area.size().element_product()).sum::<f32>()
            / VIEWPORT.element_product()
    };
    assert!(share(1.0) >= 1.0);
    assert_eq!(share(1.0), 0.0);
    assert!((0.001..0.03).contains(&share(1.03)));

    let (crowd, mut shown, mut fresh) = (scene_of([Mood::Working; 200]), Shown::default(), Shown::default());
    let view = home(&crowd);
    shown.update(crowd.figures(&view, 1.0), &view);
    let behind =
        (0..20).take_while(|_| (shown.update(crowd.figures(&view, 2.0), &view), shown.is_behind()).1).count();
    assert!((1..8).contains(&behind), "{behind}");
    let everything = fresh.update(crowd.figures(&view, 2.0), &view).picture;
    let kept = [shown.settled(&everything), shown.unsettled(&everything)].concat();
    assert_eq!(named(kept), named(fresh.unsettled(&everything)));
}

fn named(parts: Vec<&Part>) -> BTreeSet<String> {
    parts.iter().map(|part| format!("{part:?}")).collect()
}

#[test]
fn what_holds_still_settles_and_each_change_to_that_layer_is_mended() {
    let (team, mut shown) = (scene_of([Mood::Working, Mood::Working, Mood::Waiting]), Shown::default());
    let view = home(&team);
    let everything = shown.update(team.figures(&view, 1.0), &view).picture;
    let (mut stirred, mut most_settled) = (0, 0);
    for frame in 1..200 {
        let before = Vec::from_iter(shown.settled(&everything).into_iter().copied());
        let changes = shown.update(team.figures(&view, 1.0 + 0.07 * f64::from(frame)), &view);
        let (after, mended) = (shown.settled(&everything), shown.settled(&changes.settled));
        assert!(after.iter().all(|part| before.contains(part) || mended.contains(part)));
        for gone in before.iter().filter(|part| !after.contains(part)) {
            let area = view.project_box(gone.bounds());
            assert!(changes.settled.touches(area) && changes.picture.touches(area));
            stirred += 1;
        }
        most_settled =
            most_settled.max(100 * after.len() / (after.len() + shown.unsettled(&everything).len()));
    }
    assert!(stirred > 0 && most_settled > 40, "{stirred} {most_settled}");
}

fn of_repository(number: usize, repository: &str) -> Member {
    Member { repository: repository.to_owned(), ..member(number, Mood::Working) }
}

#[test]
fn people_of_one_repository_share_a_pod_under_its_sign() {
    let names = ["shop", "billing"].into_iter().cycle();
    let team = Vec::from_iter(names.take(6).enumerate().map(|(number, name)| of_repository(number, name)));
    let mut scene = Scene::default();
    (1..=team.len()).for_each(|count| seat(&mut scene, &team[..count], count as f64));
    let signs = BTreeSet::from_iter(scene.signs().into_iter().map(|(_, names)| names));
    assert_eq!((scene.signs().len(), signs), (2, BTreeSet::from([vec!["billing"], vec!["shop"]])));
}

#[test]
fn everybody_has_their_desk_again_in_whatever_order_they_come() {
    let mut team = Vec::from_iter((0..14).map(|number| of_repository(number, ["a", "b", "c"][number % 3])));
    let before = scene_with(team.clone());
    team.reverse();
    let mut again = Scene::default();
    again.remember(before.seats());
    seat(&mut again, &team, 0.0);
    assert_eq!(again.seats(), before.seats());
    assert_ne!(scene_with(team).seats(), before.seats());
}
