//! Keeps each live session's project watched, and tells the projects of Bullpen's own jobs.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_dbus::project::Job;
use bullpen_dbus::{Object, Session, State};

use super::tracked::Tracked;
use super::{Care, Projects};
use crate::board::Update;
use crate::daemon::Daemon;

struct Attended {
    cwd: String,
    state: State,
    project: Option<(Arc<Tracked>, Care)>,
}

pub async fn attend(daemon: Daemon) {
    let Daemon { board, projects, library, .. } = &daemon;
    let ((objects, mut feed), mut runs) = (board.follow(), library.progress());
    let (mut sessions, mut update) = (HashMap::new(), Update::Snapshot(objects));
    loop {
        match update {
            Update::Object(object) => match &*object {
                Object::Session(session) => note(projects, &mut sessions, session).await,
                Object::Task(_) => projects.set_jobs(jobs(&daemon).await),
                _ => {}
            },
            Update::Snapshot(_) => {
                sessions.retain(|id, _| board.is_live(id));
                for session in board.snapshot().sessions {
                    note(projects, &mut sessions, &session).await;
                }
                projects.set_jobs(jobs(&daemon).await);
            }
            // The hive was cleared.
            Update::Gone(path) if path.contains("/task/") => projects.set_jobs(jobs(&daemon).await),
            Update::Stopping => return,
            _ => {}
        }
        update = loop {
            tokio::select! {
                update = feed.next() => break update,
                Ok(()) = runs.changed() => projects.set_jobs(jobs(&daemon).await),
            }
        };
    }
}

async fn note(projects: &Projects, all: &mut HashMap<String, Attended>, session: &Session) {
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
            let found = projects.find(cwd.clone()).await.ok();
            let root = found.as_ref().map(|project| project.root.display().to_string());
            projects.context.board.set_root(id, root);
            found.map(|project| (project.clone(), project.care()))
        }
    };
    // The working tree is not watched, so git is asked whenever a tool may have changed that.
    if let Some((project, _)) = project.as_ref().filter(|_| has_moved_on && *state != State::Working) {
        project.stir.notify_one();
    }
    all.insert(id.clone(), Attended { cwd: cwd.clone(), state: *state, project });
}

async fn jobs(daemon: &Daemon) -> Vec<(String, Job)> {
    let runs = daemon.library.running().await.unwrap_or_default().into_iter().map(|run| {
        let steps = run.parsed_steps();
        let step = steps.iter().position(|step| step.state == "running").map_or(0, |place| place as u32 + 1);
        let title = bullpen_core::one_line(&run.workflow);
        (run.folder, Job { kind: "workflow".to_owned(), id: run.id, title, step, steps: steps.len() as u32 })
    });
    let tasks = daemon.board.snapshot().tasks.into_iter().map(|task| {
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
