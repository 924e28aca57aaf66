//! `org.bullpen.Office1.Queue`. Its members are described in the interface XML.

use std::time::Duration;

use bullpen_core::Time;
use bullpen_dbus::{Dict, Error, Record};

use super::dicts;
use super::options::Options;
use crate::lookup::Recaps;
use crate::use_cases::{Attending, Restoring};

#[derive(Clone)]
pub struct QueueInterface {
    pub attending: Attending,
    pub restoring: Restoring,
    pub recaps: Recaps,
}

#[zbus::interface(name = "org.bullpen.Office1.Queue", introspection_docs = false)]
impl QueueInterface {
    #[zbus(out_args("queue"))]
    async fn list_attention(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let with_snoozed = options.take("snoozed")?.unwrap_or(false);
        let with_restorable = options.take("restorable")?.unwrap_or(false);
        options.finish()?;
        let mut listed = self.attending.list(with_snoozed).await;
        if with_restorable {
            listed.extend(self.attending.only_restorable());
        }
        Ok(dicts(&listed))
    }

    #[zbus(out_args("changed"))]
    async fn mark_seen(&self, who: Vec<String>, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let (all, undoes) = (options.take("all")?.unwrap_or(false), options.take("undo")?.unwrap_or(false));
        options.finish()?;
        Ok(dicts(&self.attending.mark((!all).then_some(&who), !undoes).await?))
    }

    async fn look(&self, session: String, time_usec: u64) -> Result<(), Error> {
        self.attending.look(&session, (time_usec > 0).then(|| Time::from_usec(time_usec))).await
    }

    #[zbus(out_args("attention"))]
    async fn snooze(&self, who: String, duration_usec: u64) -> Result<(Dict,), Error> {
        Ok((self.attending.snooze(&who, Duration::from_micros(duration_usec)).await?.to_dict(),))
    }

    #[zbus(out_args("recaps"))]
    async fn list_recaps(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let since = options.take("since_usec")?.map(Time::from_usec);
        options.finish()?;
        Ok(dicts(&self.recaps.list(since).await?))
    }

    #[zbus(out_args("turns"))]
    async fn list_turns(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let limit = options.limit(100, 1000)?;
        options.finish()?;
        Ok(dicts(&self.recaps.turns(limit as usize).await?))
    }

    #[zbus(out_args("restored"))]
    async fn restore(&self, who: String, options: Dict) -> Result<(Dict,), Error> {
        Ok((self.restoring.restore(&who, Options(options).into_setup().await?).await?.to_dict(),))
    }

    async fn give_up_restoring(&self, who: Vec<String>) -> Result<(), Error> {
        self.restoring.give_up(&who).await
    }

    #[zbus(out_args("whereabouts"))]
    async fn go(&self, who: String, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let switches = options.take("switch")?.unwrap_or(false);
        options.finish()?;
        Ok((self.attending.go(&who, switches).await?.to_dict(),))
    }
}
