//! What the user can do with somebody's work as a whole: answer it, take it back, land it or throw it away.

use adw::prelude::*;
use anyhow::{Result, bail, ensure};
use bullpen_dbus::{Act, Client, Error, Options, Review, listed};
use bullpen_model::diff::work::{discard_question, merge_question, repeatable};
use gtk::gio;

use crate::link::Link;
use crate::place_variant::PlaceVariant;
use crate::subject::{Place, Subject};
use crate::widgets::{agent_dialogs, parts, undo};
use crate::words;

/// The work as it was when an action was chosen. The pane may show somebody else's before that action ends.
pub struct Work {
    pub window: gtk::Window,
    pub link: Link,
    pub review: Review,
    /// The id of the tree that the user has been shown.
    pub seen: String,
}

impl Work {
    /// Each of these calls runs git or starts an agent, which may take long.
    async fn client(&self) -> Result<Client> {
        self.link.client_for_waiting().await
    }

    fn seen(&self) -> Options {
        Options::default().with("to", self.seen.clone())
    }

    pub async fn send_comments(&self) -> Result<()> {
        let count = self.client().await?.send_comments(&self.review.id, self.seen()).await?;
        parts::toast(&self.window, &format!("Sent {}", words::counted(count.into(), "comment")));
        Ok(())
    }

    pub async fn mark_reviewed(&self) -> Result<()> {
        Ok(self.link.client()?.mark_reviewed(&self.review.id, self.seen()).await?)
    }

    pub async fn revert(&self, options: Options) -> Result<()> {
        let act = self.client().await?.revert(&self.review.id, options).await?;
        undo::offer(&self.window, self.link.host(), &act);
        Ok(())
    }

    pub async fn tell_of_conflicts(&self) -> Result<()> {
        let told = self.client().await?.tell_of_conflicts(&self.review.id).await?;
        ensure!(!told.is_empty(), "there was nobody to tell");
        parts::toast(&self.window, &format!("Told {}", listed(&told)));
        Ok(())
    }

    pub async fn hand_back(&self) -> Result<()> {
        self.client().await?.hand_back(&self.review.id, Options::default()).await?;
        parts::toast(&self.window, &format!("Handed back to {}", self.review.name));
        Ok(())
    }

    pub async fn visit_pull_request(&self) -> Result<()> {
        let address = &self.review.pull_request_url;
        ensure!(
            address.starts_with("https://") || address.starts_with("http://"),
            "{address} is no web address"
        );
        Ok(gio::AppInfo::launch_default_for_uri_future(address, gio::AppLaunchContext::NONE).await?)
    }

    pub async fn open_pull_request(&self) -> Result<()> {
        parts::toast(&self.window, "Pushing the branch…");
        let review = self.client().await?.open_pull_request(&self.review.id, Options::default()).await?;
        parts::toast(&self.window, &words::pull_request(&review));
        Ok(())
    }

    pub async fn merge(&self) -> Result<()> {
        let Review { id, name, .. } = &self.review;
        let (heading, body) = merge_question(&self.review);
        let dialog = adw::MessageDialog::new(Some(&self.window), Some(&heading), Some(&body));
        let [squash, keep] = ["_Squash into one commit", "_Keep the worktree and the agent"]
            .map(gtk::CheckButton::with_mnemonic);
        dialog.set_extra_child(Some(&parts::column(4, &[squash.upcast_ref(), keep.upcast_ref()])));
        dialog.add_responses(&[("cancel", "_Cancel"), ("yes", "_Merge")]);
        dialog.set_response_appearance("yes", adw::ResponseAppearance::Suggested);
        dialog.set_default_response(Some("yes"));
        if !agent_dialogs::is_confirmed(&dialog).await {
            return Ok(());
        }
        let options = repeatable().with("squash", squash.is_active()).with("keep", keep.is_active());
        match self.link.waiting().call(async |client| client.merge(id, options.clone()).await).await {
            Ok(act) => self.tell_of(&act).await,
            Err(error) if self.has_banner_for(&error).await => bail!("the work of {name} was not merged"),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// The banner then has the reason, and buttons in place of the commands that the error suggests.
    async fn has_banner_for(&self, error: &Error) -> bool {
        let Ok(client) = self.link.client() else { return false };
        let reviews = client.reviews(Options::default()).await.unwrap_or_default();
        let own = reviews.iter().find(|review| review.id == self.review.id);
        own.is_some_and(|own| !own.failure.is_empty() && error.message().contains(&own.failure))
    }

    pub async fn discard(&self) -> Result<()> {
        let (heading, body) = discard_question(&self.review);
        if agent_dialogs::confirm(Some(&self.window), &heading, body, "_Discard").await {
            self.clean_up().await?;
        }
        Ok(())
    }

    pub async fn clean_up(&self) -> Result<()> {
        let (id, options) = (&self.review.id, repeatable());
        let act =
            self.link.waiting().call(async |client| client.discard_work(id, options.clone()).await).await?;
        self.tell_of(&act).await;
        Ok(())
    }

    /// The conversation of an agent who has gone with the worktree is closed.
    async fn tell_of(&self, act: &Act) {
        let agent = &self.review.agent;
        let has_gone = match self.link.client() {
            Ok(client) if !agent.is_empty() => {
                matches!(client.find_agent(agent).await, Err(Error::NoSuchAgent(_)))
            }
            _ => false,
        };
        if has_gone {
            let place = Place::on(self.link.host(), Subject::Agent(agent.clone()));
            let _ = self.window.activate_action("win.forget", Some(&place.to_variant()));
        }
        undo::offer(&self.window, self.link.host(), act);
    }
}
