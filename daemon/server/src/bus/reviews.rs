//! `org.bullpen.Office1.Reviews`. Its members are described in the interface XML.

use base64::prelude::{BASE64_STANDARD, Engine};
use bullpen_base::clock::now;
use bullpen_dbus::{Act, Dict, Error, Record, Since};
use bullpen_review::{
    Diff, MergeOptions, NewComment, PatchOptions, RevertOptions, Reviews, Sides, Span, Subject,
};

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::use_cases::{Attending, Reviewing};

#[derive(Clone)]
pub struct ReviewsInterface {
    pub client: Client,
    pub reviews: Reviews,
    pub reviewing: Reviewing,
    pub attending: Attending,
}

#[zbus::interface(name = "org.bullpen.Office1.Reviews", introspection_docs = false)]
impl ReviewsInterface {
    #[zbus(out_args("reviews"))]
    async fn list(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let asks_for_pull_requests = options.take("pull_requests")?.unwrap_or(false);
        options.finish()?;
        Ok(dicts(&self.reviews.list(asks_for_pull_requests).await?.0))
    }

    #[zbus(out_args("conflicts"))]
    async fn list_conflicts(&self) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.reviews.list(false).await?.1))
    }

    #[zbus(out_args("changes", "files", "comments"))]
    async fn get_changes(&self, who: String, options: Dict) -> Result<(Dict, Vec<Dict>, Vec<Dict>), Error> {
        let mut options = Options(options);
        let (span, run) = (take_span(&mut options)?, options.take("run")?);
        let known = options.take("known")?.unwrap_or(0);
        options.finish()?;
        let diff = self.reviewing.diff(&who, run, span, known);
        let Diff { changes, files, comments } =
            if known == 0 { diff.await? } else { self.client.peer()?.while_here(diff).await? };
        Ok((changes.to_dict(), dicts(&files).0, dicts(&comments).0))
    }

    #[zbus(out_args("patch"))]
    async fn get_patch(&self, who: String, options: Dict) -> Result<String, Error> {
        let mut options = Options(options);
        let (span, run) = (take_span(&mut options)?, options.take("run")?);
        let sides = match (options.take("from")?, options.take("to")?) {
            (Some(from), Some(to)) => Sides::Trees(from, to),
            (None, None) => Sides::Of(span),
            _ => return Err(Error::InvalidArgument("give both from and to, or neither".to_owned())),
        };
        let wanted = PatchOptions {
            paths: options.take("paths")?.unwrap_or_default(),
            has_binaries: options.take("binary")?.unwrap_or(false),
        };
        options.finish()?;
        Ok(BASE64_STANDARD.encode(self.reviewing.patch(&who, run, sides, wanted).await?))
    }

    #[zbus(out_args("text"))]
    async fn read_file(&self, who: String, id: String) -> Result<String, Error> {
        self.reviewing.subject(&who).await?.read_file(&id).await
    }

    #[zbus(out_args("turns"))]
    async fn list_turns(&self, who: String) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.reviewing.subject(&who).await?.turns().await?))
    }

    #[zbus(out_args("comment"))]
    async fn add_comment(
        &self,
        who: String,
        path: String,
        line: u32,
        text: String,
        options: Dict,
    ) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let new =
            NewComment { path, line, text, file: options.take("file")?, replaces: options.take("replaces")? };
        options.finish()?;
        Ok((self.reviewing.subject(&who).await?.add_comment(new).await?.to_dict(),))
    }

    async fn remove_comment(&self, who: String, id: String) -> Result<(), Error> {
        self.reviewing.subject(&who).await?.remove_comments(&[id]).await
    }

    #[zbus(out_args("count"))]
    async fn send_comments(&self, who: String, options: Dict) -> Result<u32, Error> {
        let mut options = Options(options);
        let (seen, login) = (options.take::<String>("to")?, options.take_login()?);
        options.finish()?;
        self.reviewing.send_comments(&who, seen.as_deref(), login).await
    }

    async fn mark_reviewed(&self, who: String, options: Dict) -> Result<(), Error> {
        let mut options = Options(options);
        let seen = options.take::<String>("to")?;
        options.finish()?;
        self.reviewing.subject(&who).await?.mark_reviewed(seen.as_deref()).await
    }

    async fn set_viewed(&self, who: String, path: String, id: String) -> Result<(), Error> {
        self.reviewing.subject(&who).await?.set_viewed(path, id).await
    }

    #[zbus(out_args("act"))]
    async fn revert(&self, who: String, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let wanted = RevertOptions {
            span: take_span(&mut options)?,
            path: options.take("path")?,
            line: options.take("line")?,
            file: options.take("file")?,
        };
        options.finish()?;
        Ok((self.reviewing.subject(&who).await?.revert(wanted).await?.to_dict(),))
    }

    #[zbus(out_args("act"))]
    async fn merge(&self, who: String, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let wanted = MergeOptions {
            squashes: options.take("squash")?.unwrap_or(false),
            keeps: options.take("keep")?.unwrap_or(false),
            skips_check: options.take("skip_check")?.unwrap_or(false),
            into: options.take("into")?,
            message: options.take("message")?,
            id: take_id(&mut options)?,
        };
        options.finish()?;
        let act = match self.finished(wanted.id.as_deref()).await? {
            Some(act) => act,
            None => self.settle(&who, async |work| work.merge(wanted).await).await?,
        };
        Ok((act.to_dict(),))
    }

    async fn cancel_merge(&self, who: String) -> Result<(), Error> {
        self.reviewing.subject(&who).await?.cancel_merge().await
    }

    #[zbus(out_args("review"))]
    async fn open_pull_request(&self, who: String, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let (into, message) = (options.take("into")?, options.take("message")?);
        options.finish()?;
        let wanted = MergeOptions { into, message, ..MergeOptions::default() };
        Ok((self.reviewing.subject(&who).await?.open_pull_request(wanted).await?.to_dict(),))
    }

    async fn hand_back(&self, who: String, options: Dict) -> Result<(), Error> {
        let mut options = Options(options);
        let login = options.take_login()?;
        options.finish()?;
        self.reviewing.hand_back(&who, login).await
    }

    #[zbus(out_args("told"))]
    async fn tell_of_conflicts(&self, who: String) -> Result<Vec<String>, Error> {
        self.reviewing.tell_of_conflicts(&who).await
    }

    #[zbus(out_args("act"))]
    async fn discard(&self, who: String, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let id = take_id(&mut options)?;
        options.finish()?;
        let act = match self.finished(id.as_deref()).await? {
            Some(act) => act,
            None => self.settle(&who, async |work| work.discard(id).await).await?,
        };
        Ok((act.to_dict(),))
    }

    #[zbus(out_args("acts"))]
    async fn list_acts(&self) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.reviews.acts().await?))
    }

    #[zbus(out_args("act"))]
    async fn undo(&self, id: String) -> Result<(Dict,), Error> {
        Ok((self.reviews.clone().undo(id).await?.to_dict(),))
    }
}

impl ReviewsInterface {
    /// Whoever merges or discards work has dealt with its last reply, whose agent may be gone afterwards.
    async fn settle(
        &self,
        who: &str,
        act: impl AsyncFnOnce(Subject) -> Result<Act, Error>,
    ) -> Result<Act, Error> {
        let (work, began) = (self.reviewing.subject(who).await?, now());
        let session = work.review().await.map(|review| review.session);
        let act = act(work).await?;
        if let Some(session) = session.filter(|session| !session.is_empty()) {
            // The act has happened, and must not be reported as failed for the sake of a mark.
            let _ = self.attending.look(&session, Some(began)).await;
        }
        Ok(act)
    }

    /// What a call with this id has done already.
    async fn finished(&self, id: Option<&str>) -> Result<Option<Act>, Error> {
        Ok(self.reviews.acts().await?.into_iter().find(|act| Some(&*act.id) == id))
    }
}

fn take_span(options: &mut Options) -> Result<Span, Error> {
    let since = match options.take::<Since>("since")? {
        Some(Since::Unknown) => {
            return Err(Error::InvalidArgument("since has to be review, turn or start".to_owned()));
        }
        since => since.unwrap_or(Since::Review),
    };
    Ok(Span { since, turn: options.take("turn")? })
}

fn take_id(options: &mut Options) -> Result<Option<String>, Error> {
    let id = options.take::<String>("id")?.as_deref().map(uuid::Uuid::try_parse).transpose();
    Ok(id.map_err(|_| Error::InvalidArgument("the id has to be a UUID".to_owned()))?.map(String::from))
}
