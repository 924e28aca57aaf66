//! `org.bullpen.Office1.History`. Its members are described in the interface XML.

use crate::use_cases::Forgetting;
use bullpen_agent::Programs;
use bullpen_base::id::session_id;
use bullpen_dbus::{Dict, Error, Record};
use bullpen_index::{Grouping, Indexes, Scope, UsageQuery, search_query};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use zbus::object_server::SignalEmitter;

use super::dicts;
use super::options::Options;
use crate::config::Config;
use crate::live_state::LiveState;
use crate::lookup::{self, Conversations};
use crate::wire;

const MAX_SEARCH_BYTES: usize = 1000;

#[derive(Clone)]
pub struct HistoryInterface {
    pub conversations: Conversations,
    pub forgetting: Forgetting,
    pub indexes: Indexes,
    pub config: Config,
    pub programs: Programs,
    pub live_state: LiveState,
}

#[zbus::interface(name = "org.bullpen.Office1.History", introspection_docs = false)]
impl HistoryInterface {
    #[zbus(out_args("messages", "before"))]
    async fn get_transcript(&self, session: String, options: Dict) -> Result<(Vec<Dict>, u64), Error> {
        let mut options = Options(options);
        let (run, before, limit) = (options.take("run")?, options.take("before")?, options.limit(50, 1000)?);
        options.finish()?;
        let page = self.conversations.transcript(session_id(&session)?, run, before, limit).await?;
        Ok((dicts(&page.messages).0, page.before.unwrap_or_default()))
    }

    #[zbus(out_args("cursor"))]
    async fn find_later_cursor(
        &self,
        session: String,
        from: u64,
        count: u32,
        options: Dict,
    ) -> Result<(u64,), Error> {
        let mut options = Options(options);
        let run = options.take("run")?;
        options.finish()?;
        Ok((self
            .conversations
            .later_cursor(session_id(&session)?, run, from, count)
            .await?
            .unwrap_or_default(),))
    }

    #[zbus(out_args("calls"))]
    async fn list_tool_calls(&self, session: String, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let (run, limit) = (options.take("run")?, options.limit(200, 10_000)?);
        options.finish()?;
        Ok(dicts(&self.conversations.tool_calls(session_id(&session)?, run, limit).await?))
    }

    #[zbus(out_args("files"))]
    async fn list_changed_files(&self, session: String, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let run: Option<String> = options.take("run")?;
        options.finish()?;
        let scope = Scope::Session(session_id(&session)?);
        Ok(dicts(
            &self
                .indexes
                .catalog
                .ask(scope, move |catalog| catalog.changed_files(&session, run.as_deref()))
                .await?,
        ))
    }

    #[zbus(out_args("hits"))]
    async fn search(&self, words: String, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let limit = options.limit(20, 1000)?;
        options.finish()?;
        if words.len() > MAX_SEARCH_BYTES {
            return Err(Error::InvalidArgument(format!(
                "a search may be {MAX_SEARCH_BYTES} bytes long at most"
            )));
        }
        let query =
            search_query(&words).ok_or(Error::InvalidArgument("give a word to search for".to_owned()))?;
        Ok(dicts(&lookup::search(&self.indexes, words, query, limit).await?))
    }

    #[zbus(out_args("sessions", "transcripts"))]
    async fn forget(&self, queries: Vec<String>) -> Result<(Vec<String>, Vec<String>), Error> {
        self.forgetting.forget(&queries).await
    }

    #[zbus(out_args("totals", "rows"))]
    async fn get_usage(&self, by: Vec<String>, options: Dict) -> Result<(Dict, Vec<Dict>), Error> {
        let mut options = Options(options);
        let (first_day, first_moment) = bound(options.take("since")?, (Date::MIN, Timestamp::MIN))?;
        let (last_day, last_moment) = bound(options.take("until")?, (Date::MAX, Timestamp::MAX))?;
        let query = UsageQuery {
            by: grouping(&by)?,
            days: first_day..=last_day,
            moments: first_moment..=last_moment,
            zone: zone(options.take("time_zone")?)?,
            session: options.take("session")?,
            run: options.take("run")?,
        };
        options.finish()?;
        if query.days.is_empty() || query.moments.is_empty() {
            return Err(Error::InvalidArgument("the start comes after the end".to_owned()));
        }
        self.config.reload().await?;
        let (totals, rows) =
            lookup::usage(&self.indexes, self.live_state.models(), self.programs.clone(), query).await?;
        Ok((totals.to_dict(), dicts(&rows).0))
    }

    #[zbus(out_args("models"))]
    async fn list_models(&self) -> Result<(Vec<Dict>,), Error> {
        self.config.reload().await?;
        Ok(dicts(&self.live_state.models().all().iter().map(wire::model).collect::<Vec<_>>()))
    }

    #[zbus(out_args("progress"))]
    fn get_progress(&self, index: &str) -> Result<(Dict,), Error> {
        match index {
            "usage" => Ok((self.indexes.ledger.progress().to_dict(),)),
            "text" => Ok((self.indexes.catalog.progress().to_dict(),)),
            _ => Err(Error::InvalidArgument(format!("\"{index}\" is not an index: give usage or text"))),
        }
    }

    #[zbus(signal)]
    pub async fn transcript_changed(emitter: &SignalEmitter<'_>, session: &str) -> zbus::Result<()>;
}

fn grouping(by: &[String]) -> Result<Grouping, Error> {
    by.iter().try_fold(Grouping::default(), |grouping, key| match key.as_str() {
        "day" => Ok(Grouping { day: true, ..grouping }),
        "project" => Ok(Grouping { project: true, ..grouping }),
        "model" => Ok(Grouping { model: true, ..grouping }),
        "program" => Ok(Grouping { program: true, ..grouping }),
        "session" => Ok(Grouping { session: true, ..grouping }),
        _ => Err(Error::InvalidArgument(format!(
            "cannot sum by \"{key}\": give day, project, model, program or session"
        ))),
    })
}

/// The text is a day or a moment. The other of the two stays as it is in `open`.
fn bound(text: Option<String>, open: (Date, Timestamp)) -> Result<(Date, Timestamp), Error> {
    let Some(text) = text else { return Ok(open) };
    match (text.trim().parse(), text.trim().parse()) {
        (_, Ok(moment)) => Ok((open.0, moment)),
        (Ok(day), _) => Ok((day, open.1)),
        _ => Err(Error::InvalidArgument(format!("\"{text}\" is not a day: write one as 2026-09-01"))),
    }
}

fn zone(name: Option<String>) -> Result<TimeZone, Error> {
    let Some(name) = name else { return Ok(TimeZone::system()) };
    let zone = TimeZone::get(&name).or_else(|_| TimeZone::posix(&name));
    zone.map_err(|_| {
        Error::InvalidArgument(format!("\"{name}\" is not a time zone: write one as Europe/Lisbon"))
    })
}
