//! `org.bullpen.Office1.Team`. Its members are described in the interface XML.

use bullpen_core::Shift;
use bullpen_dbus::{Dict, Error, Record, Report, Run, State};
use zbus::Connection;
use zbus::message::Header;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::board::key_of_agent;
use crate::chat::checked_mode;
use crate::daemon::{Daemon, off_thread};
use crate::index::RunFilter;
use crate::team::{DEFAULT_MODE, NewAgent};

pub struct Team(pub Daemon, pub Client);

#[zbus::interface(name = "org.bullpen.Office1.Team", introspection_docs = false)]
impl Team {
    #[zbus(out_args("agents"))]
    async fn list_agents(&self) -> Result<(Vec<Dict>,), Error> {
        self.0.team.reload().await?;
        Ok(dicts(&self.0.board.snapshot().agents))
    }

    #[zbus(out_args("agent"))]
    async fn find_agent(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.0.find_agent(&query).await?.to_dict(),))
    }

    #[zbus(out_args("agent"))]
    async fn add_agent(
        &self,
        name: String,
        folder: String,
        options: Dict,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        let (daemon, mut options) = (&self.0, Options(options));
        let (role, room, worktree) =
            (options.take("role")?, options.take("room")?, options.take("worktree")?);
        let (mode, confirmed): (Option<String>, _) = (options.take("mode")?, options.take("confirmed")?);
        let (resumed, fresh): (Option<String>, _) = (options.take("resume")?, options.take("fresh")?);
        let trusts = options.take("trust")?.unwrap_or(false);
        options.finish()?;
        let mode = mode.map(|mode| checked_mode(&mode, confirmed == Some(true))).transpose()?;
        if trusts || mode.as_ref().is_some_and(|mode| mode != DEFAULT_MODE) {
            self.1.user(daemon, bus, &call).await?;
        }
        let resumed = match resumed {
            Some(session) => Some(daemon.find_session(&session).await?),
            None => None,
        };
        let id = self.add(NewAgent { name, folder, role, room, worktree: worktree == Some(true) }).await?;
        let agent = daemon.find_agent(&id).await?;
        let settling = async {
            if let Some(mode) = mode {
                daemon.set_mode(agent.clone(), mode).await?;
            }
            if resumed.is_some() || fresh == Some(true) {
                daemon.resume(agent.clone(), resumed).await?;
            } else {
                daemon.settle_in(agent.clone()).await?;
            }
            if trusts { daemon.chats.trust(&agent.cwd).await } else { Ok(()) }
        };
        if let Err(refusal) = settling.await {
            daemon.chats.disown(&id).await?;
            daemon.team.remove(id).await?;
            return Err(refusal);
        }
        self.find_agent(id).await
    }

    #[zbus(out_args("agent"))]
    async fn rename_agent(&self, who: String, name: String) -> Result<(Dict,), Error> {
        let daemon = &self.0;
        let id = match daemon.find_agent(&who).await {
            Err(Error::NoSuchAgent(_)) => match daemon.find_session(&who).await {
                Ok(session) if session.agent.is_empty() => {
                    let new = NewAgent { name, folder: session.folder.clone(), ..NewAgent::default() };
                    let agent = daemon.find_agent(&self.add(new).await?).await?;
                    if session.state != State::Ended || !session.title.is_empty() {
                        // It is the agent's either way, and only the next message depends on this.
                        let _ = daemon.resume(agent.clone(), Some(session)).await;
                    }
                    return self.find_agent(agent.id).await;
                }
                Err(Error::NoSuchSession(_)) => {
                    return Err(Error::NoSuchAgent(format!(
                        "no agent or session has the id or name \"{who}\""
                    )));
                }
                session => session?.agent,
            },
            agent => agent?.id,
        };
        daemon.team.rename(id.clone(), name).await?;
        self.find_agent(id).await
    }

    #[zbus(out_args("agent"))]
    async fn star_agent(&self, query: String, starred: bool) -> Result<(Dict,), Error> {
        let id = self.0.find_agent(&query).await?.id;
        self.0.team.star(id.clone(), starred).await?;
        self.find_agent(id).await
    }

    #[zbus(out_args("agent"))]
    async fn remove_agent(&self, query: String) -> Result<(Dict,), Error> {
        let agent = self.0.find_agent(&query).await?;
        if !agent.declared {
            self.0.dismiss(&agent).await?;
        }
        self.0.team.remove(agent.id.clone()).await?;
        // Hive mail may have woken it between those two steps.
        self.0.chats.let_go(&agent.id).await?;
        self.0.hive.enrol().await?;
        Ok((agent.to_dict(),))
    }

    #[zbus(out_args("problems"))]
    async fn list_problems(&self) -> Result<(Vec<Dict>,), Error> {
        self.0.team.reload().await?;
        Ok(dicts(&self.0.board.snapshot().problems))
    }

    #[zbus(out_args("specialists"))]
    async fn list_specialists(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let folder = match options.take("folder")? {
            Some(folder) => Some(crate::folder::find(folder).await?),
            None => None,
        };
        options.finish()?;
        Ok(dicts(&self.0.specialists(folder).await?))
    }

    #[zbus(out_args("runs"))]
    async fn list_runs(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let filter = RunFilter {
            session: options.take("session")?,
            specialist: options.take("specialist")?,
            id: None,
        };
        let (live, limit) = (options.take("live")?.unwrap_or(false), options.limit(100, 1000)?);
        options.finish()?;
        let runs =
            if live { self.0.live_runs(filter, limit).await } else { self.0.runs(filter, limit).await };
        Ok((runs?.iter().map(with_report).collect(),))
    }

    #[zbus(out_args("run"))]
    async fn find_run(&self, query: String) -> Result<(Dict,), Error> {
        Ok((with_report(&self.0.find_run(&query).await?),))
    }
}

impl Team {
    /// Returns the id of the new agent, who has nothing of an earlier one with that id or that folder.
    async fn add(&self, new: NewAgent) -> Result<String, Error> {
        self.0.hive.enrol().await?;
        let id = self.0.team.add(new).await?;
        self.0.chats.disown(&id).await?;
        let (aims, key) = (self.0.aims.clone(), key_of_agent(&id));
        off_thread(move || aims.shift(&key, Shift::ClearFocus)).await??;
        Ok(id)
    }
}

fn with_report((run, report): &(Run, Report)) -> Dict {
    run.to_dict().into_iter().chain(report.to_dict()).collect()
}
