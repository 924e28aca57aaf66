use crate::Reach;
use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn owner(name: &str, folder: &str, covers_subfolders: bool) -> Owner {
    Owner {
        id: name.to_lowercase(),
        name: name.into(),
        folder: folder.into(),
        reach: if covers_subfolders { Reach::Subfolders } else { Reach::Folder },
        conversation: None,
    }
}

#[test]
fn the_longest_match_wins_and_only_whole_names_match() {
    let roster = Roster(vec![
        owner("All", "/w", true),
        owner("App", "/w/app/", true),
        owner("Twin", "/w/app", true),
        owner("Exact", "/w/app/ui", false),
    ]);
    for (cwd, name) in [
        ("/w/app", Some("App")),
        ("/w/apple", Some("All")),
        ("/w/app/ui", Some("Exact")),
        ("/w/app/ui/deep", Some("App")),
        ("/code", None),
        ("", None),
    ] {
        assert_eq!(roster.owner(cwd).map(|owner| &*owner.name), name, "{cwd}");
    }
}

#[test]
fn the_first_figure_is_for_the_agents_conversation_and_nobody_else_moves() {
    let mut scene = Scene::default();
    let drawn =
        |scene: &Scene| Vec::from_iter(scene.views.values().map(|view| format!("{} {}", view.id, view.name)));
    scene.tracker.set_roster(Roster(vec![owner("Ada", "/code", true)]));
    for (pid, session, status) in
        [(1, "a", Status::Idle), (2, "b", Status::Busy), (1, "a", PROMPT), (2, "b", Status::Idle)]
    {
        scene.register(pid, session, status);
        assert_eq!(drawn(&scene), ["a Ada", "b Ada 2"][..scene.views.len()]);
    }
    scene
        .tracker
        .set_roster(Roster(vec![Owner { conversation: Some("c".into()), ..owner("Ada", "/code", true) }]));
    scene.collect();
    assert_eq!(drawn(&scene), ["a Ada 3", "b Ada 2"]);
    scene.register(3, "c", Status::Idle);
    assert_eq!(drawn(&scene), ["a Ada 3", "b Ada 2", "c Ada"]);
}

#[test]
fn a_freelancer_who_is_given_a_name_is_the_same_figure() {
    let mut scene = Scene::default();
    scene.register(1, "a", Status::Busy);
    let before = scene.view("a").clone();
    scene.tracker.set_roster(Roster(vec![owner("Ada", "/code/api", false)]));
    scene.collect();
    assert_eq!(*scene.view("a"), View { name: "Ada".into(), agent: Some("ada".into()), ..before.clone() });
    scene.tracker.set_roster(Roster::default());
    scene.collect();
    assert_eq!(*scene.view("a"), before);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_live_session_has_a_figure_of_its_own(
        steps in prop::collection::vec(
            (0..5u32, select(vec![None, Some(Status::Idle), Some(Status::Busy), Some(PROMPT)]), 0..6usize),
            0..30,
        ),
    ) {
        let owners = [owner("Ada", "/w", true), owner("Bo", "/w/b", false)];
        let (mut scene, mut roster) = (Scene::default(), Roster::default());
        for (pid, status, hired) in steps {
            if hired <= owners.len() {
                roster = Roster(owners[..hired].to_vec());
                scene.tracker.set_roster(roster.clone());
            }
            match status {
                Some(status) => scene.register_in(["/w/a", "/w/b"][pid as usize % 2], pid, &pid.to_string(), status),
                None => scene.exit(pid),
            }
            let live = || scene.views.values().filter(|view| view.state != State::Ended);
            let mut personas = HashSet::new();
            prop_assert!(live().all(|view| !view.persona.is_empty() && personas.insert(&view.persona)));
            prop_assert!(live().all(|view| view.agent.as_ref() == roster.owner(&view.folder).map(|one| &one.id)));
            for owner in &roster.0 {
                let has_any = live().any(|view| view.agent.as_ref() == Some(&owner.id));
                prop_assert!(!has_any || personas.contains(&owner.persona(1)));
            }
        }
    }
}
