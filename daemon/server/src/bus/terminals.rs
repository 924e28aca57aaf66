//! `org.bullpen.Office1.Terminals`. Its members are described in the interface XML.

use std::time::Duration;

use bullpen_agent::Programs;
use bullpen_base::clock::now;
use bullpen_dbus::{Ability, Dict, Error, Record, Terminal};
use bullpen_screen::{Key, Scroll};
use zbus::Connection;
use zbus::message::Header;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::presence::Presence;
use crate::terminal::{Caller, Handle, Terminals, Until, View, checked_size};
use crate::use_cases::{AgentTerminals, Attending, Conversation};

/// On the session bus nothing tells that a caller has gone, and most give up after 25 seconds.
const BUS_WAIT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct TerminalsInterface {
    pub client: Client,
    pub terminals: Terminals,
    pub agent_terminals: AgentTerminals,
    pub attending: Attending,
    pub presence: Presence,
    pub programs: Programs,
}

#[zbus::interface(name = "org.bullpen.Office1.Terminals", introspection_docs = false)]
impl TerminalsInterface {
    #[zbus(out_args("terminals"))]
    fn list(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let all = options.take("all")?.unwrap_or(false);
        options.finish()?;
        Ok(dicts(&self.terminals.list(all)))
    }

    #[zbus(out_args("terminal"))]
    fn find(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.terminals.find(&query)?.terminal().to_dict(),))
    }

    #[zbus(out_args("terminal"))]
    async fn start(
        &self,
        name: String,
        command: String,
        options: Dict,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let (cwd, worker) =
            (options.take("cwd")?.unwrap_or("~".to_owned()), options.take("worker")?.unwrap_or(false));
        let (wanted, setup) =
            (Terminal { name, command, cwd, worker, ..Terminal::default() }, options.into_setup().await?);
        // A session that has only just begun is known as the one that started the terminal.
        let caller = self.client.callers.identify_afresh(self.client.pid(bus, &call).await?).await;
        Ok((self.terminals.start_command(caller, wanted, setup).await?.to_dict(),))
    }

    #[zbus(out_args("terminal"))]
    async fn open(&self, program: String, folder: String, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let terminal = match self.programs.iter().find(|known| known.name == program) {
            Some(program) => {
                let specialist = options.take("specialist")?.unwrap_or_default();
                self.agent_terminals.open(program, folder, specialist, options.into_setup().await?).await?
            }
            None if program == "shell" => {
                self.terminals.open_shell(folder, options.into_setup().await?).await?
            }
            None => {
                let names = Vec::from_iter(
                    self.programs
                        .distinct()
                        .filter(|known| known.abilities.contains(&Ability::Terminal))
                        .map(|known| known.name),
                );
                return Err(not_one_of("the program", &format!("shell or {}", names.join(" or "))));
            }
        };
        Ok((terminal.to_dict(),))
    }

    #[zbus(out_args("terminal"))]
    async fn open_for(&self, who: String, conversation: String, options: Dict) -> Result<(Dict,), Error> {
        let conversation = match &*conversation {
            "continue" => Conversation::Continue,
            "pick" => Conversation::Pick,
            "new" => Conversation::New,
            _ => return Err(not_one_of("the conversation", "continue, pick or new")),
        };
        Ok((self
            .agent_terminals
            .open_for(&who, conversation, None, Options(options).into_setup().await?)
            .await?
            .to_dict(),))
    }

    async fn close(
        &self,
        terminal: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(), Error> {
        let handle = self.terminals.find(&terminal)?;
        self.terminals.may_close(&self.caller(bus, &call).await?, &handle)?;
        let since = now();
        self.terminals.close(&handle).await?;
        self.attending.note_closing(&handle.terminal().session, since).await;
        Ok(())
    }

    async fn close_commands(
        &self,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(), Error> {
        self.terminals.close_commands(&self.caller(bus, &call).await?).await
    }

    async fn write(
        &self,
        terminal: String,
        bytes: Vec<u8>,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(), Error> {
        self.to_act_on(&terminal, !is_report(&bytes), bus, &call).await?.write(bytes).await
    }

    async fn send_text(
        &self,
        terminal: String,
        text: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(), Error> {
        self.to_act_on(&terminal, true, bus, &call).await?.send_text(text).await
    }

    async fn send_key(
        &self,
        terminal: String,
        key: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(), Error> {
        self.to_act_on(&terminal, true, bus, &call).await?.send_key(&key).await
    }

    #[zbus(out_args("keys"))]
    fn list_keys(&self) -> (Vec<String>,) {
        (Key::names(),)
    }

    async fn resize(
        &self,
        terminal: String,
        columns: u32,
        rows: u32,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(), Error> {
        let (handle, size) =
            (self.to_act_on(&terminal, false, bus, &call).await?, checked_size(columns, rows)?);
        handle.check_running()?;
        handle.work(move |engine| engine.resize(size)).await
    }

    #[zbus(out_args("output"))]
    async fn read(&self, terminal: String, cursor: u64, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let with_scrollback = options.take("scrollback")?.unwrap_or(true);
        options.finish()?;
        let handle = self.terminals.find(&terminal)?;
        Ok((self.client.peer()?.while_here(handle.read(cursor, with_scrollback)).await?.to_dict(),))
    }

    #[zbus(out_args("screen", "terminal"))]
    async fn get_screen(&self, terminal: String, options: Dict) -> Result<(Dict, Dict), Error> {
        let mut options = Options(options);
        let (until, view) = (until(&mut options)?, view(&mut options)?);
        let limit = options.take("timeout_usec")?.map_or(Duration::MAX, Duration::from_micros);
        options.finish()?;
        let handle = self.terminals.find(&terminal)?;
        let screen = match self.client.peer() {
            Ok(peer) => peer.while_here(self.terminals.look(&handle, until, limit, view)).await?,
            Err(_) => self.terminals.look(&handle, until, limit.min(BUS_WAIT), view).await?,
        };
        Ok((screen.to_dict(), handle.terminal().to_dict()))
    }

    #[zbus(out_args("text"))]
    async fn get_reply(&self, terminal: String) -> Result<(String,), Error> {
        Ok((self
            .agent_terminals
            .last_reply(&self.terminals.find(&terminal)?)
            .await?
            .replace('\0', "\u{fffd}"),))
    }

    #[zbus(out_args("changes", "digest"))]
    async fn list_folder_changes(&self, terminal: String, known: u64) -> Result<(Vec<Dict>, u64), Error> {
        let handle = self.terminals.find(&terminal)?;
        let (changes, digest) = match known {
            0 => handle.folder_changes(0).await?,
            _ => self.client.peer()?.while_here(handle.folder_changes(known)).await?,
        };
        Ok((dicts(&changes).0, digest))
    }
}

impl TerminalsInterface {
    async fn caller(&self, bus: &Connection, call: &Header<'_>) -> Result<Caller, Error> {
        Ok(self.client.callers.identify(self.client.pid(bus, call).await?))
    }

    /// Whoever types in a session's terminal has seen its reply, unless that is an agent.
    async fn to_act_on(
        &self,
        terminal: &str,
        is_keys: bool,
        bus: &Connection,
        call: &Header<'_>,
    ) -> Result<Handle, Error> {
        let (handle, caller) = (self.terminals.find(terminal)?, self.caller(bus, call).await?);
        self.terminals.may_act(&caller, &handle)?;
        if is_keys && !caller.is_agent {
            self.attending.note_typing(&handle.terminal().session);
            self.client.peer().into_iter().for_each(|peer| self.presence.note_input(peer.number));
        }
        Ok(handle)
    }
}

/// A terminal sends these by itself, when it gains or loses the focus and when the pointer passes over it.
fn is_report(bytes: &[u8]) -> bool {
    [b"\x1b[I", b"\x1b[O", b"\x1b[<", b"\x1b[M"].iter().any(|start| bytes.starts_with(*start))
}

fn until(options: &mut Options) -> Result<Until, Error> {
    match (options.take::<String>("until")?.as_deref(), options.take::<String>("text")?) {
        (None, None) => Ok(Until::Now),
        (None, Some(pattern)) => Until::text(&pattern),
        (Some("stable"), None) => Ok(Until::Stable),
        (Some("exit"), None) => Ok(Until::Exit),
        (Some("rest"), None) => Ok(Until::Rest),
        _ => Err(not_one_of("\"until\"", "stable, exit or rest, and come without \"text\"")),
    }
}

fn view(options: &mut Options) -> Result<View, Error> {
    match (options.take::<String>("scroll")?.as_deref(), options.take("scrollback")?.unwrap_or(false)) {
        (None, true) => Ok(View::WithScrollback),
        (None | Some("bottom"), false) => Ok(View::Scrolled(Scroll::Bottom)),
        (Some("up"), false) => Ok(View::Scrolled(Scroll::Up)),
        (Some("down"), false) => Ok(View::Scrolled(Scroll::Down)),
        (Some("top"), false) => Ok(View::Scrolled(Scroll::Top)),
        _ => Err(not_one_of("\"scroll\"", "up, down, top or bottom, and come without \"scrollback\"")),
    }
}

fn not_one_of(what: &str, choices: &str) -> Error {
    Error::InvalidArgument(format!("{what} has to be {choices}"))
}
