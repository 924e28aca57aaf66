//! Who may call what.

use bullpen_dbus::{BUS_NAME, ROOT_PATH};
use bullpen_tests::{Interface, Member, interfaces};
use serde_json::json;

use crate::own::{ask, bash, read, with_ada};
use crate::real::allow_without_asking;

/// All that is not here changes something that is the user's to decide, and has to be refused.
const OPEN: &str = "
    Allowances.ListLimits Allowances.ListBudgets
    Channel.Open Channel.Relay
    Chat.GetChat Chat.Send Chat.GetDelivery Chat.ListCommands Chat.ListDetached Chat.Follow
    History.GetTranscript History.ListToolCalls History.ListChangedFiles History.Search History.GetUsage
    History.ListModels History.GetProgress History.FindLaterCursor
    Hive.Call Hive.AwaitMail Hive.GetStatus Hive.GetToken
    Inbox.ListRequests Inbox.ListDecisions
    Library.List Library.ListProjects Library.GetGraph Library.AwaitChange Library.Read Library.ReadSettings
    Library.Compose Library.ListRemovals Library.ListTemplates Library.ListMarketplaces Library.ListPlugins
    Library.DescribePlugin Library.ListWorkflowRuns Library.AwaitWorkflowRun
    Manager.GetStatus Manager.GetSnapshot Manager.ListSessions Manager.FindSession Manager.Explain Manager.ListEvents
    Manager.Diagnose Manager.GetNotifications Manager.ListPrograms
    Projects.Get Projects.AwaitChange Projects.Work Projects.Focus
    Queue.ListAttention Queue.ListRecaps Queue.ListTurns
    Reviews.List Reviews.ListConflicts Reviews.GetChanges Reviews.GetPatch Reviews.ListTurns Reviews.ListActs
    Team.ListAgents Team.FindAgent Team.AddAgent Team.ListProblems Team.ListSpecialists Team.ListRuns Team.FindRun
    Terminals.List Terminals.Find Terminals.Start Terminals.Close Terminals.CloseCommands Terminals.Write
    Terminals.SendText Terminals.SendKey Terminals.ListKeys Terminals.Resize Terminals.Read Terminals.GetScreen
    Terminals.GetReply Terminals.ListFolderChanges";

/// A line of shell that calls the method with empty arguments, and prints its name if that is refused.
fn call(place: &str, interface: &str, Member { name, inputs, .. }: &Member) -> String {
    let signature = String::from_iter(inputs.iter().map(|(_, kind)| kind.as_str()));
    let empty = |(_, kind): &(String, String)| if kind == "s" { " ''" } else { " 0" };
    let values = String::from_iter(inputs.iter().map(empty));
    let short = &interface[BUS_NAME.len() + 1..];
    format!(
        "busctl {place} call {BUS_NAME} {ROOT_PATH} {interface} {name} {signature}{values} 2>&1 |
         grep -q 'only the user may do this' && echo {short}.{name}\n"
    )
}

#[test]
fn an_agent_is_refused_every_method_that_the_table_does_not_open() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    let all = interfaces();
    let methods = || {
        all.iter().flat_map(|Interface { name, members, .. }| {
            members.iter().filter(|member| member.kind == "method").map(move |member| (name, member))
        })
    };
    let names = Vec::from_iter(
        methods().map(|(interface, one)| format!("{}.{}", &interface[BUS_NAME.len() + 1..], one.name)),
    );
    let open = Vec::from_iter(OPEN.split_whitespace());
    assert!(open.iter().all(|one| names.iter().any(|name| name == one)));
    let closed = Vec::from_iter(names.iter().map(String::as_str).filter(|name| !open.contains(name)));
    assert!(
        ["Manager.Stop", "Projects.SetStatusLine", "Manager.InstallHooks", "Channel.Install"]
            .iter()
            .all(|one| closed.contains(one))
    );

    let daemon = world.daemon_pid();
    for place in
        ["--user".to_owned(), format!("--address=unix:path={}", world.path("run/bullpen/bus.sock").display())]
    {
        world.write(
            "calls",
            String::from_iter(methods().map(|(interface, one)| call(&place, interface, one))),
        );
        ask(&world, "ada", json!([bash("sh ~/calls > ~/refused"), {"text": "Done"}]));
        assert_eq!(Vec::from_iter(read(&world, "refused").lines()), closed, "{place}");
    }
    assert_eq!(world.daemon_pid(), daemon);
}
