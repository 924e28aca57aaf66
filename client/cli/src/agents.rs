//! `bullpen agent`.

use std::path::Path;

use anyhow::Result;
use bullpen_dbus::Program;
use bullpen_dbus::accounts::Account;
use bullpen_dbus::{ALLOW_ALL, Ability, Agent, ChatRoute, Client, Error, Mode, Options, Request, access};

use crate::arguments::{Agent as Action, Format, Hiring, New, NewAgent, OneAgent};
use crate::host::{self, Patient, program};
use crate::output::{PLAIN, RED, absolute, print, printable, printable_lines, short_id, short_path};
use crate::status::warn_of_problems;
use crate::table::Column::Text;
use crate::table::{self, Cell};
use crate::{json, limits, review, send, terminals};

pub async fn run(client: &Client, action: Action) -> Result<()> {
    const TEXT: Format = Format { json: false };
    let in_folder =
        |agent: Agent, report: &str| (format!("{} {report} {}.", agent.name, short_path(&agent.cwd)), agent);

    let (format, (report, agent)) = match action {
        Action::List(format) => return list(client, format).await,
        Action::Status(options) => return status(client, options).await,
        Action::Commands(options) => return commands(client, options).await,
        Action::Budget { agent, usd, format } => return limits::budget(client, &agent, usd, format).await,
        Action::Interrupt { agent: None, .. } => return interrupt_all(client).await,
        Action::Interrupt { agent: Some(agent), .. } => {
            let was_busy = client.find_session(&agent).await.is_ok_and(|session| session.is_in_turn());
            client.interrupt(&agent).await?;
            return Ok(print(if was_busy {
                "Its turn is over."
            } else {
                "It was not at work, so there was nothing to interrupt."
            })?);
        }
        Action::Stop { agent } => {
            let had_process = matches!(
                client.chat(&agent).await.map(|chat| chat.route),
                Ok(ChatRoute::Own | ChatRoute::Terminal) | Err(_)
            );
            return Ok(print(match stop(client, &agent).await? || had_process {
                true => "Stopped. The next message resumes its conversation.",
                false => "It has no process, so there was nothing to stop.",
            })?);
        }
        Action::Terminal(options) => return terminals::open_for(client, options).await,
        Action::Chat { agent, force } => return terminals::back_to_chat(client, &agent, force).await,
        Action::Add(new) => {
            let NewAgent { name, folder, resume, hiring } = new;
            let trust = if hiring.trust { " You trust that folder, and all of its repository." } else { "" };
            let (format, options) = (hiring.format, Options::default().with_some("resume", resume));
            let (report, agent) = in_folder(add(&name, &folder, hiring, options).await?, "now works in");
            let account = match &*agent.account {
                "" => String::new(),
                folder => format!(" It has the account {}.", short_path(folder)),
            };
            (format, (report + &account + trust, agent))
        }
        Action::Rename { agent, name, format } => {
            (format, in_folder(client.rename_agent(&agent, &name).await?, "is now the name of the agent in"))
        }
        Action::Star { agent } => return star(client, &agent, true).await,
        Action::Unstar { agent } => return star(client, &agent, false).await,
        Action::Remove { agent, force } => {
            let removed = match client.remove_agent(&agent).await {
                Err(Error::Busy(_)) if force => {
                    stop(client, &agent).await?;
                    client.remove_agent(&agent).await?
                }
                outcome => outcome?,
            };
            (TEXT, in_folder(removed, "is removed. The conversations stay in the history of"))
        }
        Action::Reset { agent } => {
            client.reset(&agent).await?;
            (TEXT, in_folder(client.find_agent(&agent).await?, "has a new conversation in"))
        }
        Action::Resume { agent, session } => {
            let before = client.agents().await?;
            let session = client.resume(&agent, &session).await?.session;
            let agent = client.find_agent(&agent).await?;
            for other in before.iter().filter(|other| other.conversation == session && other.id != agent.id) {
                print(printable(&format!(
                    "{} gives that conversation up, and begins a new one.",
                    other.name
                )))?;
            }
            (TEXT, in_folder(agent, &format!("goes on with {} in", short_id(&session))))
        }
        Action::Mode { agent, mode, yes, format } => {
            // This comes first, so that a command which fails here has changed nothing.
            let programs = client.programs().await?;
            let agent = match mode {
                Some(mode) => {
                    client.set_mode(&agent, &mode, Options::default().with("confirmed", yes)).await?
                }
                None => client.find_agent(&agent).await?,
            };
            let program = programs.iter().find(|program| program.name == agent.program);
            let modes = program.map(Program::parsed_modes).unwrap_or_default();
            let effect = Mode::named(&modes, &agent.permission_mode).map_or("", |mode| &mode.effect);
            (format, (format!("{}: {}. {effect}.", agent.name, agent.mode_name), agent))
        }
        Action::Model { agent, model, format } => {
            let known = client.models().await?;
            let is_unknown = |model: &String| {
                known.iter().all(|one| !model.contains(&one.id) && !one.aliases.contains(model))
            };
            let agent = match model {
                Some(model) => {
                    let agent = client.set_model(&agent, &model).await?;
                    if is_unknown(&model) {
                        eprintln!(
                            "warning: {} is not in `bullpen models`, so the next message may fail",
                            printable(&model)
                        );
                    }
                    agent
                }
                None => client.find_agent(&agent).await?,
            };
            (
                format,
                (
                    format!(
                        "{}: {}",
                        agent.name,
                        if agent.model.is_empty() { "default" } else { &agent.model }
                    ),
                    agent,
                ),
            )
        }
    };
    if format.json { json::print(&json::record(&agent)) } else { Ok(print(printable(&report))?) }
}

async fn star(client: &Client, query: &str, is_wanted: bool) -> Result<()> {
    let had_star = client.find_agent(query).await.is_ok_and(|agent| agent.starred);
    let Agent { name, .. } = client.star_agent(query, is_wanted).await?;
    let news = match (had_star, is_wanted) {
        (false, true) => "now has a star",
        (true, true) => "has a star already",
        (true, false) => "no longer has a star",
        (false, false) => "had no star",
    };
    Ok(print(printable(&format!("{name} {news}.")))?)
}

async fn interrupt_all(client: &Client) -> Result<()> {
    let (interrupted, others) = client.interrupt_all().await?;
    if !interrupted.is_empty() {
        print(printable(&format!("Interrupted {}.", interrupted.join(", "))))?;
    }
    if !others.is_empty() {
        print(printable(&format!("Still at work, where Bullpen cannot interrupt: {}.", others.join(", "))))?;
    } else if interrupted.is_empty() {
        print("Nobody is at work.")?;
    }
    Ok(())
}

/// Returns whether that has ended any detached process.
async fn stop(client: &Client, who: &str) -> Result<bool> {
    let detached = client.detached(who).await?;
    client.stop_chat(who).await?;
    name_ended(&detached)?;
    Ok(!detached.is_empty())
}

/// Tells which detached processes a stop has ended.
pub fn name_ended(detached: &[String]) -> Result<()> {
    Ok(detached.iter().try_for_each(|process| print(printable(&format!("Ended {process}."))))?)
}

/// `bullpen new`.
pub async fn new(New { words, folder, name, model, hiring }: New) -> Result<()> {
    access::check_is_user()?;
    let (prompt, format) = (send::text_of(&words)?, hiring.format);
    let options = send::with_login().with("prompt", prompt.clone()).with_some("model", model);
    let added = add(&name.unwrap_or_default(), &folder, hiring, options).await;
    let agent = added.map_err(|error| send::keeping(&prompt, error))?;
    let snapshot = host::start().await?.mirror().await?.snapshot();
    for Request { id, summary, .. } in
        snapshot.requests.iter().filter(|one| one.session == agent.conversation)
    {
        let (summary, id) = (printable(summary), short_id(id));
        eprintln!("warning: it waits for you: {summary}; see `{} inbox {id}`", program());
    }
    if let Some(line) =
        snapshot.review_of("", &agent.id).and_then(|own| review::acts::hindrance(&snapshot, &own.id))
    {
        eprintln!("{} Its first turn follows.", printable(&line));
    }
    if format.json {
        return json::print(&json::record(&agent));
    }
    let Agent { name, id, cwd, .. } = agent;
    let hint = format!("`{} transcript -f {id}` shows how it goes", program());
    Ok(print(printable(&format!("{name} has the task, in {}. {hint}.", short_path(&cwd))))?)
}

/// The checkout of a worktree may take minutes.
async fn add(name: &str, folder: &Path, hiring: Hiring, options: Options) -> Result<Agent> {
    let Hiring { program, role, room, mode, yes, account, worktree, trust, .. } = hiring;
    if trust || mode.is_some() {
        access::check_is_user()?;
    }
    let options = options.with_some("role", role).with_some("room", room).with_some("mode", mode);
    let options = options.with("confirmed", yes).with("worktree", worktree);
    let client = Patient::default().client().await?;
    let has_accounts = match &program {
        Some(name) => {
            client.programs().await?.iter().any(|one| one.name == *name && one.can(Ability::Accounts))
        }
        None => true,
    };
    let options = options.with_some("program", program);
    let account = match account {
        None if has_accounts && host::remote().is_none() => {
            Account::of_shell(&client.status().await?.accounts)
        }
        given => given,
    };
    let options = options.with_some("account", account.as_deref().map(absolute).transpose()?);
    let options = options.with_some("trust", trust.then_some(true));
    Ok(client.add_agent(name, &absolute(folder)?, options).await?)
}

async fn status(client: &Client, OneAgent { agent, format }: OneAgent) -> Result<()> {
    let chat = client.chat(&agent).await?;
    if format.json {
        return json::print(&json::record(&chat));
    }
    print(match chat.route {
        ChatRoute::Own => format!("Its process runs, with the conversation {}.", chat.session),
        ChatRoute::Terminal => format!("A message goes to the terminal that has {}.", chat.session),
        ChatRoute::Resume => format!("The next message resumes {}.", chat.session),
        _ => "The next message begins a conversation.".to_owned(),
    })?;
    if !chat.exit.is_empty() {
        print(format_args!("Its last process ended with {}.", chat.exit))?;
    }
    Ok(printable_lines(&chat.last_words).lines().try_for_each(|line| print(format_args!("  {line}")))?)
}

async fn commands(client: &Client, OneAgent { agent, format }: OneAgent) -> Result<()> {
    let commands = client.commands(&agent).await?;
    if format.json {
        return json::print(&json::list(&commands));
    }
    let rows =
        commands.into_iter().map(|one| [format!("/{}", one.name), one.hint, one.description].map(Into::into));
    Ok(table::print(&[Text("COMMAND", 32), Text("ARGUMENTS", 28), Text("DESCRIPTION", 70)], rows)?)
}

async fn list(client: &Client, format: Format) -> Result<()> {
    let agents = client.agents().await?;
    warn_of_problems(client).await?;
    if format.json {
        return json::print(&json::list(&agents));
    }
    if agents.is_empty() {
        let file = short_path(&format!("{}/agents.yaml", client.status().await?.config_dir));
        return Ok(print(format_args!(
            "No agents. Run `{} agent add NAME DIR`, or edit {}.",
            program(),
            printable(&file)
        ))?);
    }
    let columns = [
        Text("ID", 24),
        Text("NAME", 26),
        table::PROGRAM,
        Text("STATE", 8),
        Text("SESSION", 8),
        Text("MODE", 10),
        Text("ROLE", 8),
        Text("ROOM", 12),
        Text("FOLDER", usize::MAX),
    ];
    let rows = agents.into_iter().map(
        |Agent {
             id,
             name,
             starred,
             state,
             session,
             role,
             room,
             cwd,
             program,
             permission_mode,
             mode_name,
             ..
         }| {
            let name = if starred { format!("{name} ★") } else { name };
            [
                id.into(),
                name.into(),
                program.into(),
                Cell::state(state),
                short_id(&session).into(),
                Cell(mode_name, if permission_mode == ALLOW_ALL { RED } else { PLAIN }),
                role.into(),
                room.into(),
                short_path(&cwd).into(),
            ]
        },
    );
    Ok(table::print(&columns, rows)?)
}
