//! Acts out a role: first the weeks that are past, at once, and then live.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use bullpen_demo::{Actor, Thread};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::cast::{self, PAST_TITLES, Role, SUMMARY, Step};
use crate::repository;

const PAST_DAYS: i64 = 40;
const MODELS: [&str; 4] = ["claude-opus-5-6", "claude-opus-5-6", "claude-sonnet-5-6", "claude-fable-5-2"];
const FILES_READ: [&str; 3] = ["src/app.ts", "src/prices.ts", "src/store.ts"];
const ANSWER: &str = "Three places matter: `src/app.ts`, `src/prices.ts` and `src/store.ts`.";

impl Role {
    pub fn cwd(&self, stage: &Path) -> String {
        match repository::branch_of(self.folder) {
            Some(branch) => repository::worktree(stage, branch).display().to_string(),
            None => format!("/demo/{}", self.folder),
        }
    }

    pub fn write_past(&self, claude: &Path, cwd: &str) -> io::Result<()> {
        for days_ago in (1..PAST_DAYS).filter(|_| fastrand::u8(..3) == 0) {
            let mut thread = Thread::new(claude, cwd)?;
            thread.clock = Some(Timestamp::now() - SignedDuration::from_hours(24 * days_ago));
            thread.model = MODELS[fastrand::usize(..MODELS.len())];
            let title = PAST_TITLES[fastrand::usize(..PAST_TITLES.len())];
            thread.title(title)?;
            for _ in 0..fastrand::u8(1..6) {
                self.write_turn(&mut thread, title)?;
            }
        }
        Ok(())
    }

    fn write_turn(&self, thread: &mut Thread, prompt: &str) -> io::Result<()> {
        thread.prompt(prompt)?;
        for step in self.steps {
            match *step {
                Step::Use(tool, target) | Step::Ask(tool, target) => {
                    call(thread, tool, target)?;
                    finish(thread, tool, target)?;
                }
                Step::Delegate(specialist, tasks) => {
                    let run = thread.delegate(specialist, tasks[0], tasks[0])?;
                    thread.collect(run, ANSWER)?;
                }
                Step::Think | Step::Fail(_) | Step::Rest => {}
            }
        }
        thread.say(SUMMARY)?;
        thread.finish_turn()
    }

    /// `hook` gives the command that forwards a hook to the demo's daemon.
    pub async fn play(&self, mut actor: Actor, hook: impl Fn() -> Command) -> io::Result<()> {
        actor.title(self.title)?;
        if self.steps.is_empty() {
            let earlier = Timestamp::now() - SignedDuration::from_mins(12);
            actor.clock = Some(earlier);
            self.write_turn(&mut actor, self.title)?;
            actor.idle_since(earlier)?;
            return std::future::pending().await;
        }
        self.write_turn(&mut actor, self.title)?;
        let mut is_mid_turn = false;
        for step in self.steps.iter().cycle() {
            if !is_mid_turn {
                actor.prompt("Go on with the next part, please.")?;
            }
            is_mid_turn = !matches!(step, Step::Fail(_) | Step::Rest);
            self.perform(&mut actor, *step, hook()).await?;
        }
        Ok(())
    }

    async fn perform(&self, actor: &mut Actor, step: Step, hook: Command) -> io::Result<()> {
        match step {
            Step::Think => pause(6, 12).await,
            Step::Use(tool, target) => {
                call(actor, tool, target)?;
                pause(6, 14).await;
                finish(actor, tool, target)?;
            }
            Step::Ask(tool, target) => {
                let input = input(&actor.cwd, tool, target);
                actor.ask(tool, input.clone())?;
                let payload =
                    json!({"session_id": actor.id, "cwd": actor.cwd, "tool_name": tool, "tool_input": input});
                tokio::select! {
                    answered = await_answer(hook, payload) => answered?,
                    () = pause(25, 40) => {}
                }
                actor.allow()?;
                finish(actor, tool, target)?;
            }
            Step::Delegate(specialist, tasks) => {
                let runs = tasks.iter().map(|task| actor.delegate(specialist, task, task));
                let mut runs = runs.collect::<io::Result<Vec<_>>>()?;
                for round in 0..FILES_READ.len() {
                    for (run, file) in runs.iter_mut().zip(FILES_READ.iter().cycle().skip(round)) {
                        run.call("Read", input(&actor.cwd, "Read", file))?;
                    }
                    pause(8, 12).await;
                    runs.iter_mut().try_for_each(Thread::finish_call)?;
                }
                runs.into_iter().try_for_each(|run| actor.collect(run, ANSWER))?;
            }
            Step::Fail(message) => {
                actor.fail(message)?;
                pause(14, 20).await;
            }
            Step::Rest => {
                // A turn that ends before the daemon first starts is history, and would not show as done.
                pause(3, 4).await;
                actor.say("The change is made, and the tests pass.\nShall I open a pull request?")?;
                actor.finish_turn()?;
                pause(16, 28).await;
            }
        }
        Ok(())
    }
}

fn call(thread: &mut Thread, tool: &str, target: &str) -> io::Result<()> {
    let thinking = if tool == "Edit" { "The smallest change keeps the callers as they are." } else { "" };
    thread.explain_and_call(thinking, "", tool, input(&thread.cwd, tool, target))
}

fn input(cwd: &str, tool: &str, target: &str) -> Value {
    match tool {
        "AskUserQuestion" => {
            json!({"questions": [{"question": target, "options": [{"label": "Yes"}, {"label": "No"}]}]})
        }
        "Bash" => json!({"command": target}),
        "Grep" => json!({"pattern": target}),
        "Skill" => json!({"skill": target}),
        _ => json!({"file_path": format!("{cwd}/{target}")}),
    }
}

async fn await_answer(mut hook: Command, payload: Value) -> io::Result<()> {
    // The daemon may not be up yet.
    pause(1, 2).await;
    let mut hook =
        hook.args(["hook", "PermissionRequest"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    hook.stdin.take().expect("it is piped").write_all(payload.to_string().as_bytes()).await?;
    if hook.wait_with_output().await?.stdout.is_empty() { std::future::pending().await } else { Ok(()) }
}

fn finish(thread: &mut Thread, tool: &str, target: &str) -> io::Result<()> {
    match (tool, target) {
        ("Edit" | "Write", file) => {
            let lines = Vec::from_iter(cast::patch(file).lines());
            let count = |without| lines.iter().filter(|line| !line.starts_with(without)).count();
            let [old_start, new_start] = if tool == "Write" { [0, 1] } else { [12, 12] };
            let hunk = json!({
                "oldStart": old_start, "oldLines": count('+'), "newStart": new_start, "newLines": count('-'), "lines": lines
            });
            thread.finish_call_with("The file is saved.", json!({"structuredPatch": [hunk]}))
        }
        ("Bash", "npm test") => thread.finish_call_with(cast::TEST_OUTPUT, json!({})),
        _ => thread.finish_call(),
    }
}

async fn pause(least_seconds: u64, most_seconds: u64) {
    tokio::time::sleep(Duration::from_millis(fastrand::u64(least_seconds * 1000..most_seconds * 1000))).await;
}
