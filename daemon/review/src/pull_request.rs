//! A worktree's pull request, through the user's own `gh` or `glab`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use bullpen_base::command::{self, Bounds};
use bullpen_base::environment;
use bullpen_base::git::Git;
use bullpen_base::task::failed;
use bullpen_core::one_line;
use bullpen_dbus::{Checks, Error, PullState};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use crate::base;
use crate::checkout::Checkout;
use crate::repository::Repository;
use crate::store::Id;

const BOUNDS: Bounds = Bounds { patience: Duration::from_mins(1), mebibytes: 16 };
/// Checks that are pending are asked for this often, for this long after the last change of anything.
const POLL: Duration = Duration::from_mins(1);
const POLLED_FOR: Duration = Duration::from_hours(2);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PullRequest {
    /// It is zero if there is none.
    pub number: u32,
    pub url: String,
    pub state: PullState,
    pub checks: Checks,
    /// Of its last commit.
    pub tree: Id,
    /// The commit that was pushed when it was last asked for.
    pushed: Id,
}

/// The program for the site that a repository is on.
pub struct Forge {
    program: &'static str,
    top: PathBuf,
    pub remote: String,
}

impl Forge {
    /// Goes by the remote that the branch or else its base is pushed to.
    pub async fn of(git: &Git, branch: &str, base: &str) -> Result<Self, Error> {
        let mut remote = "origin".to_owned();
        for key in [
            format!("branch.{base}.remote"),
            "remote.pushDefault".to_owned(),
            format!("branch.{branch}.pushRemote"),
        ] {
            remote =
                git.text(&["config", "--get", &key]).await.ok().filter(|name| name != ".").unwrap_or(remote);
        }
        let url = git.text(&["config", "--get", &format!("remote.{remote}.url")]).await;
        let url = url.map_err(|_| {
            failed(format!("the repository has no remote {remote} to open a pull request on"))
        })?;
        let order = if url.contains("gitlab") { ["glab", "gh"] } else { ["gh", "glab"] };
        for program in
            order.into_iter().take(if url.contains("github") || url.contains("gitlab") { 1 } else { 2 })
        {
            let forge = Self { program, top: git.folder().to_owned(), remote: remote.clone() };
            if !matches!(forge.output(&["--version"]).await, Err(error) if error.kind() == ErrorKind::NotFound)
            {
                return Ok(forge);
            }
        }
        Err(failed(format!("a pull request needs `{}`, which is not installed", order[0])))
    }

    pub async fn create(&self, branch: &str, base: &str, message: Option<&str>) -> Result<(), Error> {
        let (mut arguments, [head, target, body]) = match self.program {
            "gh" => (vec!["pr", "create"], ["--head", "--base", "--body"]),
            _ => (vec!["mr", "create", "--yes"], ["--source-branch", "--target-branch", "--description"]),
        };
        arguments.extend([head, branch, target, base]);
        match message.map(|message| message.split_once('\n').unwrap_or((message, ""))) {
            Some((title, rest)) => arguments.extend(["--title", title, body, rest.trim()]),
            None => arguments.push("--fill"),
        }
        self.run(&arguments).await.map(drop)
    }

    pub async fn view(&self, git: &Git, branch: &str) -> Result<PullRequest, Error> {
        let arguments = match self.program {
            "gh" => [
                "pr",
                "view",
                "--json",
                "number,url,state,isDraft,headRefOid,statusCheckRollup",
                "--",
                branch,
            ],
            _ => ["mr", "view", "--output", "json", "--", branch],
        };
        let found: Value = serde_json::from_slice(&self.run(&arguments).await?).map_err(failed)?;
        let either = |github: &str, gitlab: &str| found.get(github).unwrap_or(&found[gitlab]).clone();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let state = match &*text(&found["state"]).to_lowercase() {
            "merged" => PullState::Merged,
            "closed" | "locked" => PullState::Closed,
            _ if either("isDraft", "draft") == true => PullState::Draft,
            _ => PullState::Open,
        };
        let runs =
            found["statusCheckRollup"].as_array().into_iter().flatten().chain(found.get("head_pipeline"));
        let outcome = |run: &Value| {
            ["conclusion", "state", "status"]
                .map(|key| text(&run[key]))
                .into_iter()
                .find(|word| !word.is_empty())
        };
        let head = text(&either("headRefOid", "sha"));
        Ok(PullRequest {
            number: either("number", "iid").as_u64().and_then(|number| number.try_into().ok()).unwrap_or(0),
            url: Some(text(&either("url", "web_url")))
                .filter(|url| url.starts_with("http"))
                .unwrap_or_default(),
            state,
            checks: runs.filter_map(outcome).map(|word| checks_of(&word)).max().unwrap_or_default(),
            tree: match crate::store::checked_id(&head) {
                Ok(head) => base::tree_of(git, head).await.unwrap_or_default(),
                Err(_) => Id::new(),
            },
            pushed: Id::new(),
        })
    }

    async fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let program = self.program;
        let output =
            self.output(arguments).await.map_err(|error| failed(format!("cannot run {program}: {error}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            // Glab gives advice first, and the reason under this heading.
            let reason = said.rsplit_once(" ERROR ").map_or(&*said, |(_, reason)| reason);
            return Err(failed(format!("{program} says: {}", one_line(reason))));
        }
        Ok(output.stdout)
    }

    async fn output(&self, arguments: &[&str]) -> std::io::Result<std::process::Output> {
        let mut command = environment::of_user().await.command(self.program);
        command.args(arguments).current_dir(&self.top).stderr(Stdio::piped());
        command.envs([("GH_PROMPT_DISABLED", "1"), ("GLAB_NO_PROMPT", "1"), ("NO_COLOR", "1")]);
        command.envs([("GH_NO_UPDATE_NOTIFIER", "1"), ("GLAB_CHECK_UPDATE", "false")]);
        command::run(command, b"", BOUNDS).await
    }
}

fn checks_of(word: &str) -> Checks {
    match &*word.to_lowercase() {
        "success" | "neutral" | "skipped" | "manual" => Checks::Passed,
        "failure" | "failed" | "error" | "cancelled" | "canceled" | "timed_out" | "action_required"
        | "startup_failure" => Checks::Failed,
        _ => Checks::Pending,
    }
}

impl Checkout {
    /// Its branch has been pushed since its pull request was last asked for, and no turn may push it again.
    pub fn has_new_push(&self) -> bool {
        !self.now.footing.pushed.is_empty()
            && self.now.footing.pushed != self.pull_request.pushed
            && self.is_shown()
            && self.works.iter().all(|work| !work.is_in_turn())
    }
}

impl Repository {
    /// Asks after each push, whoever has made it, and while checks are pending.
    pub async fn follow_pull_requests(self: Arc<Self>) {
        let (mut saves, mut last_change) = (self.saves.subscribe(), Instant::now());
        let is_pending = |pull: &PullRequest| {
            pull.checks == Checks::Pending && matches!(pull.state, PullState::Open | PullState::Draft)
        };
        loop {
            let polls = last_change.elapsed() < POLLED_FOR
                && self
                    .hold()
                    .await
                    .record
                    .checkouts
                    .iter()
                    .any(|one| one.is_shown() && is_pending(&one.pull_request));
            if timeout(if polls { POLL } else { Duration::MAX }, saves.changed()).await.is_ok() {
                last_change = Instant::now();
                self.refresh_pull_requests(|_| false).await;
            } else {
                self.refresh_pull_requests(is_pending).await;
            }
        }
    }

    /// For each branch that has been pushed since it was last asked for, or whose pull request is wanted.
    pub async fn refresh_pull_requests(&self, is_wanted: impl Fn(&PullRequest) -> bool) {
        let describe = |checkout: &Checkout| {
            let (pull, pushed) = (&checkout.pull_request, checkout.now.footing.pushed.clone());
            let is_due =
                checkout.has_new_push() || ((pull.number != 0 || !pushed.is_empty()) && is_wanted(pull));
            (is_due && checkout.is_shown()).then(|| {
                (checkout.top.clone(), checkout.now.snapshot.branch.clone(), checkout.base.clone(), pushed)
            })
        };
        let due = Vec::from_iter(self.hold().await.record.checkouts.iter().filter_map(describe));
        for (top, branch, base, pushed) in due {
            let git = Git::for_user(&top, BOUNDS.patience).await.harmless();
            let found = async { Forge::of(&git, &branch, &base).await?.view(&git, &branch).await };
            self.note_pull_request(&top, found.await.ok(), pushed).await;
        }
    }

    /// With no answer, the last one stands.
    pub async fn note_pull_request(&self, top: &Path, found: Option<PullRequest>, pushed: Id) {
        let mut held = self.hold().await;
        if let Some(place) = held.place_of(top) {
            let known = &mut held.record.checkouts[place].pull_request;
            *known = PullRequest { pushed, ..found.unwrap_or(known.clone()) };
            self.wake.notify_one();
        }
    }
}
