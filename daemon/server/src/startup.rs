//! Makes each part of the daemon, gives it the parts that it needs, and serves until the daemon stops.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use bullpen_agent::Programs;
use bullpen_base::database::{self, Database};
use bullpen_base::watch::Watch;
use bullpen_dbus::Paths;
use bullpen_hive::Hive;
use bullpen_index::Indexes;
use bullpen_library::Library;
use bullpen_project::Projects;
use bullpen_review::Reviews;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::budgets::Budgets;
use crate::bus::{self, Client, Interfaces};
use crate::config::{Config, MakeProgram};
use crate::history::History;
use crate::inbox::Inbox;
use crate::limits::Limits;
use crate::live_state::{LiveState, Update};
use crate::lookup::{Conversations, Recaps, Runs, Sessions, Specialists, TurnCosts};
use crate::objectives::Objectives;
use crate::observe::Observer;
use crate::presence::Presence;
use crate::queue::Queue;
use crate::roster::Agents;
use crate::service::systemd;
use crate::sockets::Sockets;
use crate::switches::NotificationSwitches;
use crate::terminal::Terminals;
use crate::use_cases::links::Links;
use crate::use_cases::{
    self, AgentTerminals, Answering, Attending, Callers, Doctor, Focusing, Forgetting, Forwarding,
    Installing, Liaising, Messaging, Notifications, Restoring, Retries, ReviewCrew, Reviewing, Staffing,
    Starting, Stopping, Teammates, Workflows, courier,
};
use crate::{chat, http, instance, settings_file, supervise};

/// How long clients get to take the last signals, and notifications to be withdrawn.
pub const FAREWELL: Duration = Duration::from_secs(1);

/// Makes a struct whose every field is a clone of the variable with its name.
macro_rules! of_parts {
    ($($name:ident)::+ { $($part:ident),* $(; $($field:ident: $value:expr),*)? }) => {
        $($name)::+ { $($part: $part.clone(),)* $($($field: $value,)*)? }
    };
}

pub async fn serve(
    paths: &Paths,
    programs: Programs,
    make_program: MakeProgram,
    library_for: impl FnOnce(Database) -> Library,
) -> Result<()> {
    // The folder that we were started in may be on a disk that the user wants to eject.
    std::env::set_current_dir("/")?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let database = Database::open(&paths.user_data())?;
    let history = History::open(&paths.user_data(), database.clone())?;
    let token = http::load_token(&paths.token())?;
    // The sockets are bound before the first look round, so that hooks sent meanwhile queue up and are not lost.
    let (sockets, _socket_files) = Sockets::open(paths).await?;
    let http_port = sockets.tcp_port();
    let eviction = instance::eviction(paths);

    // The parts. Each is given only those before it.
    let live_state = LiveState::new();
    let presence = Presence::default();
    let switches = NotificationSwitches::open(database.clone(), live_state.clone())?;
    let config =
        Config::open(&paths.config, database.clone(), live_state.clone(), programs.clone(), make_program)?;
    let agents = Agents::open(&paths.config, database.clone(), programs.clone(), live_state.clone()).await?;
    let shown_in = live_state.clone();
    let show_project = move |project: &_, is_shown| shown_in.set_project(project, is_shown);
    let trusting = programs.clone();
    let is_trusted = move |folder: &Path| trusting.any_trusts(folder);
    let projects = Projects::new(config.project_settings(), Box::new(show_project), Arc::new(is_trusted));
    let objectives = Objectives::open(database.clone(), live_state.clone(), projects.clone())?;
    let links = Arc::new(Links { live_state: live_state.clone(), objectives: objectives.clone() });
    let indexes = Indexes::start(paths, &programs, links.clone())?;
    let queue = Queue::open(live_state.clone(), history.clone(), presence.clone(), programs.clone())?;
    let limits = Limits::open(live_state.clone(), history.clone())?;
    let budgets =
        Budgets::open(database.clone(), indexes.clone(), live_state.clone(), config.daily_budget())?;
    let stored = chat::Stored::load(paths, database.clone(), programs.clone(), indexes.clone()).await?;
    let (observer, observer_gone) = Observer::start(
        programs.clone(),
        live_state.clone(),
        history.clone(),
        queue.clone(),
        indexes.clone(),
        stored.shown(),
    )?;
    let settings_watch = Watch::default();
    agents.follow_file(settings_watch.sibling(), observer.clone());
    for settings in programs.with_own_transcripts().filter_map(|program| program.setup.settings()) {
        // These settings say how long a transcript is to be kept.
        let archive = indexes.archive.clone();
        tokio::spawn(settings_file::follow_changes(settings.path(), settings_watch.sibling(), move || {
            archive.sweep()
        }));
    }
    config.follow_file(settings_watch.sibling());
    tokio::spawn(agents.clone().follow_programs(config.timing()));
    let inbox = Inbox::new(database.clone(), live_state.clone());
    let neighbours = of_parts!(chat::Neighbours { live_state, agents, observer, inbox, queue, limits, budgets; timing: config.timing() });
    let chats = stored.start(paths, neighbours).await?;
    let terminals = Terminals::open(paths, live_state.clone(), observer.clone()).await?;
    let hive = Hive::open(database.clone(), links).await?;
    let library = library_for(database.clone());
    let stop = Arc::new(Notify::new());

    // What spans several parts.
    let sessions = of_parts!(Sessions { live_state, history, indexes, observer, programs });
    let runs = of_parts!(Runs { live_state, indexes });
    let conversations = of_parts!(Conversations { live_state, indexes, programs, runs });
    let specialists = of_parts!(Specialists { library, agents, live_state, indexes });
    let messaging = of_parts!(Messaging { chats, terminals, agents, sessions, live_state, queue });
    let staffing = of_parts!(Staffing { agents, chats, messaging, sessions, hive, objectives, budgets });
    let crew = of_parts!(ReviewCrew {
        staffing,
        messaging,
        terminals,
        conversations,
        inbox,
        projects,
        queue,
        programs,
        live_state
    });
    let reviews = Reviews::open(paths, database.clone(), Arc::new(crew)).await?;
    let reviewing = of_parts!(Reviewing {
        reviews,
        agents,
        sessions,
        terminals,
        conversations,
        messaging,
        hive,
        queue,
        live_state
    });
    let starting =
        of_parts!(Starting { staffing, messaging, reviews, projects, inbox, database, live_state });
    let answering = of_parts!(Answering { inbox, chats, hive, live_state });
    let callers = of_parts!(Callers { terminals, chats, observer, live_state });
    let focusing = of_parts!(Focusing { objectives, sessions, live_state });
    let workflows = of_parts!(Workflows { library, chats, messaging });
    let agent_terminals =
        of_parts!(AgentTerminals { terminals, messaging, specialists, conversations, live_state });
    let forgetting = of_parts!(Forgetting { sessions, indexes, history, queue, chats, inbox, terminals, objectives, library, reviews, live_state, programs; own_transcripts: paths.programs(), erasing: Arc::default() });
    let turn_costs = TurnCosts::default();
    let recaps = of_parts!(Recaps { sessions, queue, live_state, programs, turn_costs });
    let attending = of_parts!(Attending { queue, messaging, terminals, observer, live_state });
    let restoring = of_parts!(Restoring { queue, attending, messaging, agent_terminals, live_state; last_start: Arc::default() });
    let forwarding = of_parts!(Forwarding {
        live_state, presence, history, switches;
        timing: config.timing(), command: config.notify_command()
    });
    let installing = of_parts!(Installing { programs, database });
    let doctor = of_parts!(Doctor { paths, programs, live_state, observer, indexes, http_port });
    let stopping =
        of_parts!(Stopping { chats, terminals, queue; stop_mark: paths.stop_mark(), signal: stop.clone() });
    let notifications = of_parts!(Notifications {
        answering, live_state, presence, history, switches;
        timing: config.timing(), bullpen_home: paths.home.clone()
    });

    tokio::spawn(courier::dispatch(hive.clone(), messaging.clone()));
    for program in programs.iter() {
        of_parts!(Liaising { program, observer, inbox, focusing, hive, live_state }).start(&settings_watch);
    }
    workflows.resume_all().await?;
    tokio::spawn(reviewing.clone().attend());
    starting.resume_all().await?;
    tokio::spawn(use_cases::projects::attend(projects.clone(), library.clone(), live_state.clone()));
    tokio::spawn(of_parts!(Retries { terminals, observer, live_state, programs }).attend());
    tokio::spawn(
        of_parts!(Teammates { terminals, observer, inbox, presence, live_state, programs }).attend(),
    );
    tokio::spawn(forgetting.clone().attend());
    tokio::spawn(messaging.clone().attend());
    tokio::spawn(forwarding.attend());
    tokio::spawn(use_cases::overspending::attend(budgets.clone(), live_state.clone()));
    tokio::spawn(objectives.hand_over());
    tokio::spawn(chat::follow_terminals(live_state.clone(), chats.clone()));

    // HTTP and the bus.
    let discovery = programs.default().discovery.clone().context("the default program has no hooks")?;
    let hooks = of_parts!(http::Hooks {
        observer, inbox, presence, limits, focusing, live_state, discovery;
        program: programs.default().clone(), hung_mark: paths.hung_mark()
    });
    http::serve(sockets.http, sockets.tcp, token, hooks, of_parts!(http::Tools { hive, focusing, callers }));
    let client = Client::on_session_bus(callers);
    let interfaces = Arc::new(Interfaces {
        allowances: of_parts!(bus::AllowancesInterface { limits, budgets, agents, sessions, config }),
        channel: of_parts!(bus::ChannelInterface {
            client,
            chats,
            observer,
            inbox,
            presence,
            programs,
            installing
        }),
        chat: of_parts!(bus::ChatInterface {
            client,
            messaging,
            attending,
            chats,
            agents,
            sessions,
            programs
        }),
        history: of_parts!(bus::HistoryInterface {
            conversations,
            forgetting,
            indexes,
            config,
            live_state,
            programs
        }),
        hive: of_parts!(bus::HiveInterface { client, hive, focusing, http_port }),
        inbox: of_parts!(bus::InboxInterface { client, answering, inbox, conversations }),
        library: of_parts!(bus::LibraryInterface { client, library, workflows, sessions, runs }),
        manager: of_parts!(bus::ManagerInterface {
            client,
            sessions,
            history,
            indexes,
            live_state,
            programs,
            config,
            switches,
            presence,
            queue,
            doctor,
            installing,
            stopping,
            paths,
            http_port
        }),
        projects: of_parts!(bus::ProjectsInterface {
            client,
            projects,
            focusing,
            sessions,
            live_state,
            config,
            installing
        }),
        queue: of_parts!(bus::QueueInterface { attending, restoring, recaps }),
        reviews: of_parts!(bus::ReviewsInterface { client, reviews, reviewing, attending }),
        team: of_parts!(bus::TeamInterface {
            client,
            staffing,
            starting,
            agents,
            config,
            specialists,
            runs,
            live_state,
            programs
        }),
        terminals: of_parts!(bus::TerminalsInterface {
            client,
            terminals,
            agent_terminals,
            attending,
            presence,
            programs
        }),
    });
    let mut services = JoinSet::new();
    services.spawn(bus::serve_peers(sockets.bus, interfaces.clone()));
    match bus::join_session_bus(interfaces.clone()).await {
        Ok(publisher) => drop(services.spawn(bus::stay_on_session_bus(publisher, interfaces, notifications))),
        Err(error) => tracing::warn!("no session bus, so no notifications either: {error}"),
    }
    systemd::report_ready(observer, live_state.clone());
    for program in programs.iter().filter(|program| program.is_observed()) {
        tracing::info!("observing {}", program.setup.home().display());
    }

    tokio::select! {
        () = stop.notified() => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        lost = eviction => {
            supervise::end_homeless(chats.keepers().into_iter().chain(terminals.keepers()));
            anyhow::bail!("{} was deleted or moved", lost.display());
        }
        // Serving on would show states that are no longer true.
        _ = observer_gone => anyhow::bail!("the observer thread crashed"),
    }
    systemd::report_stopping();
    live_state.post(Update::Stopping);
    let _ = tokio::time::timeout(FAREWELL, services.join_all()).await;
    // The history answers once it has written all that it was given before.
    history.ask(|_| Ok(())).await?;
    database::settle(&paths.user_data());
    database::settle(&paths.usage());
    tracing::info!("stopped");
    Ok(())
}
