//! Keeps each live session's project watched, and tells the projects of Bullpen's own jobs.

use std::collections::HashMap;

use bullpen_dbus::library::StepState;
use bullpen_dbus::project::Job;
use bullpen_dbus::{Object, Session, State};
use bullpen_library::Library;
use bullpen_project::{Projects, Subscription};

use crate::live_state::{LiveState, Update};

struct Attended {
    cwd: String,
    state: State,
    project: Option<Subscription>,
}

pub async fn attend(projects: Projects, library: Library, live_state: LiveState) {
    let ((objects, mut feed), mut runs) = (live_state.follow(), library.progress());
    let (mut sessions, mut update) = (HashMap::new(), Update::Snapshot(objects));
    loop {
        match update {
            Update::Object(object) => match &*object {
                Object::Session(session) => note(&projects, &live_state, &mut sessions, session).await,
                Object::Task(_) => projects.set_jobs(jobs(&library, &live_state).await),
                _ => {}
            },
            Update::Snapshot(_) => {
                sessions.retain(|id, _| live_state.is_live(id));
                for session in live_state.snapshot().sessions {
                    note(&projects, &live_state, &mut sessions, &session).await;
                }
                projects.set_jobs(jobs(&library, &live_state).await);
            }
            // The hive was cleared.
            Update::Gone(path) if path.contains("/task/") => {
                projects.set_jobs(jobs(&library, &live_state).await)
            }
            Update::Stopping => return,
            _ => {}
        }
        update = loop {
            tokio::select! {
                update = feed.next() => break update,
                Ok(()) = runs.changed() => projects.set_jobs(jobs(&library, &live_state).await),
            }
        };
    }
}

async fn note(
    projects: &Projects,
    live_state: &LiveState,
    all: &mut HashMap<String, Attended>,
    session: &Session,
) {
    let Session { id, cwd, state, .. } = session;
    let before = all.remove(id);
    if *state == State::Ended {
        return;
    }
    let has_moved_on = before.as_ref().is_some_and(|before| before.state != *state);
    let project = match before {
        // A turn may have made a repository around its folder.
        Some(before) if before.cwd == *cwd && !(has_moved_on && *state == State::Idle) => before.project,
        _ => {
            let found = projects.subscribe(cwd.clone()).await.ok();
            live_state.set_root(id, found.as_ref().map(|project| project.root().display().to_string()));
            found
        }
    };
    // The working tree is not watched, so git is asked whenever a tool may have changed that.
    if let Some(project) = &project
        && has_moved_on
        && *state != State::Working
    {
        project.refresh();
    }
    all.insert(id.clone(), Attended { cwd: cwd.clone(), state: *state, project });
}

async fn jobs(library: &Library, live_state: &LiveState) -> Vec<(String, Job)> {
    let runs = library.running().await.unwrap_or_default().into_iter().map(|run| {
        let steps = run.parsed_steps();
        let step = steps
            .iter()
            .position(|step| step.state == StepState::Running)
            .map_or(0, |place| place as u32 + 1);
        let title = bullpen_core::one_line(&run.workflow);
        (run.folder, Job { kind: "workflow".to_owned(), id: run.id, title, step, steps: steps.len() as u32 })
    });
    let tasks = live_state.snapshot().tasks.into_iter().map(|task| {
        (
            task.folder,
            Job {
                kind: "task".to_owned(),
                id: task.id,
                title: task.title,
                step: task.step,
                steps: task.steps,
            },
        )
    });
    runs.chain(tasks).collect()
}
