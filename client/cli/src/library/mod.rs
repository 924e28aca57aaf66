//! `bullpen library`.

mod editing;
mod imports;
pub mod plugins;
mod workflows;

use bullpen_dbus::accounts::{ACCOUNT_VARIABLE, Account};
use std::fmt::Write;
use std::io::{self, IsTerminal, Write as _};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::library::{Definition, DefinitionKind, Document, Graph, Link, Removal, Scope, TrashChange};
use bullpen_dbus::{Client, Options};

use crate::arguments::{Format, Library, LibraryAction as Action, Which};
use crate::host::{self, Patient, program};
use crate::json;
use crate::output::{
    DIM, PLAIN, RED, absolute, day_and_time, paint, print, printable, printable_lines, short_path,
};
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};

/// The library as it is seen from one folder.
struct LibraryView {
    client: Client,
    /// From where it is read.
    folder: String,
    /// What is new goes there, and not to the user's own.
    is_chosen: bool,
}

pub async fn run(Library { action, project }: Library) -> Result<()> {
    let (is_chosen, folder) = (project.is_some(), absolute(&project.unwrap_or(".".into()))?);
    ensure!(host::remote().is_some() || Path::new(&folder).is_dir(), "{folder} is not a folder");
    let library = LibraryView { client: connect().await?, folder, is_chosen };
    let (client, say) = (&library.client, |text: String| Ok(print(printable(&text))?));
    match action {
        Action::List { words, uses, format } => library.list(&words, uses, format).await,
        Action::Show { which, format } => library.show(&which, format).await,
        Action::New { kind, name, template, from } => {
            let copy = match from {
                Some(name) => Some(library.find(&Which { kind: kind.clone(), name }, false).await?.path),
                None => None,
            };
            say(client
                .create_definition(
                    &kind,
                    &name,
                    library.target().with_some("template", template).with_some("copy", copy),
                )
                .await?)
        }
        Action::Edit(which) => editing::edit(&library, &which).await,
        Action::Set { which, key, value, add, .. } => editing::set(&library, &which, key, value, add).await,
        Action::Rename { which, new_name } => {
            say(client.rename_definition(&library.find(&which, false).await?.path, &new_name).await?)
        }
        Action::Remove(which) => {
            let removal = client.remove_definition(&library.find(&which, false).await?.path).await?;
            say(format!(
                "Removed {}. `{} library restore` brings it back.",
                short_path(&removal.path),
                program()
            ))
        }
        Action::Restore { list: true, format, .. } if format.json => {
            json::print(&json::list(&client.removals().await?))
        }
        Action::Restore { list: true, .. } => {
            let row = |one: Removal| {
                [
                    one.id,
                    day_and_time(one.time_usec),
                    one.change.to_string(),
                    one.action,
                    short_path(&one.path),
                ]
                .map(Cell::from)
            };
            let columns =
                [Text("ID", 20), Text("WHEN", 16), Text("CHANGE", 11), Text("ACTION", 20), Text("PATH", 200)];
            Ok(table::print(&columns, client.removals().await?.into_iter().map(row))?)
        }
        Action::Restore { id, .. } => {
            let (id, all) = (id.unwrap_or_default(), client.removals().await?);
            client.restore_definition(&id).await?;
            Removal::chosen(&all, &id)?.into_iter().try_for_each(|one| {
                let verb = if one.change == TrashChange::Created { "Removed" } else { "Restored" };
                say(format!("{verb} {}.", short_path(&one.path)))
            })?;
            match client.removals().await?.into_iter().find(|new| all.iter().all(|old| old.id != new.id)) {
                Some(Removal { action, .. }) => say(format!(
                    "What was there, with any later edits, is kept: `{} library restore {action}` brings it back.",
                    crate::host::program()
                )),
                None => Ok(()),
            }
        }
        Action::Graph { format, .. } => {
            let graph: Graph = serde_json::from_str(&client.graph(library.here()).await?)?;
            if format.json { json::print(&serde_json::to_value(graph)?) } else { Ok(print(dot(&graph)?)?) }
        }
        Action::Templates(format) => imports::list(&client.templates().await?, format),
        Action::Import { url, names, all, preview, consent, format } => {
            imports::import(&library, &url, (&names, all), preview, consent, format).await
        }
        Action::Update { names, all, consent, format } => {
            imports::update(&library, (&names, all), consent, format).await
        }
        Action::Chat { agent } => {
            say(client.open_test_chat(&agent.unwrap_or_default(), library.here()).await?)
        }
        Action::Run { workflow, input, following } => {
            let path =
                library.find(&Which { kind: "workflow".to_owned(), name: workflow }, false).await?.path;
            workflows::follow(
                client.start_workflow(&path, &library.folder, &input.join(" ")).await?,
                following,
            )
            .await
        }
        Action::Runs { id, format } => workflows::runs(client, id, format).await,
        Action::Stop { id } => say(format!("It is {}.", client.stop_workflow(&id).await?.state)),
        Action::Retry { id, from, following } => {
            workflows::follow(client.retry_workflow(&id, from.unwrap_or(0)).await?, following).await
        }
    }
}

/// The daemon's library is that of its default account, which a shell with another would change by mistake.
async fn connect() -> Result<Client> {
    let (client, own) = (Patient::default().client().await?, Account::from_env());
    if own.0.is_some() && host::remote().is_none() {
        let default = client.status().await?.claude_dir;
        ensure!(
            own.has_folder(default.as_ref()),
            "the library is that of the default account, {}, and {ACCOUNT_VARIABLE} names another",
            short_path(&default)
        );
    }
    Ok(client)
}

impl LibraryView {
    fn here(&self) -> Options {
        Options::default().with("folder", self.folder.clone())
    }

    fn target(&self) -> Options {
        if self.is_chosen { self.here() } else { Options::default() }
    }

    /// Of several with one name, the one that loads; or with `--project`, the project's.
    async fn find(&self, Which { kind, name }: &Which, uses: bool) -> Result<Definition> {
        let kind = DefinitionKind::from_name(kind.to_lowercase().trim_end_matches('s'));
        ensure!(kind != DefinitionKind::Unknown, "the kind has to be agent, command, skill or workflow");
        let (all, path) = (
            self.client.definitions(self.here().with("uses", uses)).await?,
            std::path::absolute(name).unwrap_or_default(),
        );
        let fitting = all.into_iter().filter(|one| {
            one.kind == kind && (one.name == name.trim_start_matches('/') || path == *one.path)
        });
        let best = fitting.min_by_key(|one| (self.is_chosen && one.scope != Scope::Project, !one.loads));
        best.with_context(|| format!("there is no {kind} \"{name}\"; see `bullpen library list`"))
    }

    async fn document(&self, which: &Which) -> Result<Document> {
        Ok(match &*which.kind {
            "settings" => self.client.read_settings(&which.name, self.here()).await?,
            _ => self.client.read_document(&self.find(which, false).await?.path).await?,
        })
    }

    async fn list(&self, words: &[String], uses: bool, format: Format) -> Result<()> {
        let mut all = self.client.definitions(self.here().with("uses", uses)).await?;
        all.retain(|one| words.iter().all(|word| one.fits(word)));
        if format.json {
            return json::print(&all.iter().map(|one| to_json(one, uses)).collect());
        } else if all.is_empty() {
            return Ok(print(format_args!(
                "There are no such definitions. `{} library templates` has some to start from.",
                program()
            ))?);
        }
        let columns = [
            Text("KIND", 8),
            Text("NAME", 36),
            Text("SCOPE", 7),
            Text("LOADS", 5),
            Number("USES"),
            Text("ABOUT", 90),
        ];
        let row = |one: Definition| {
            let (loads, style) = if one.loads { ("yes", PLAIN) } else { ("no", RED) };
            let about = one
                .warnings
                .first()
                .map_or(Cell(one.description, DIM), |warning| Cell(format!("! {warning}"), style));
            let count = if uses { one.uses.to_string() } else { "-".to_owned() };
            [
                one.kind.into(),
                one.name.into(),
                one.scope.into(),
                Cell(loads.into(), style),
                count.into(),
                about,
            ]
        };
        Ok(table::print(&columns, all.into_iter().map(row))?)
    }

    /// What is not its text goes to standard error, so that the text can be piped.
    async fn show(&self, which: &Which, format: Format) -> Result<()> {
        let definition = if which.kind == "settings" { None } else { Some(self.find(which, true).await?) };
        let document = self.document(which).await?;
        if format.json {
            let fields = json::joined(
                json::record(&document),
                serde_json::json!({"fields": document.parsed_fields()}),
            );
            return json::print(&json::joined(
                fields,
                definition.map(|one| to_json(&one, true)).unwrap_or_default(),
            ));
        }
        let about = definition
            .iter()
            .map(|one| one.summary())
            .chain(definition.iter().flat_map(|one| one.warnings.clone()));
        let fault = Some(document.fault).filter(|fault| !fault.is_empty() && definition.is_none());
        [short_path(&document.path)]
            .into_iter()
            .chain(about)
            .chain(fault)
            .for_each(|line| eprintln!("{}", paint(&printable(&line), DIM)));
        if !io::stdout().is_terminal() {
            // It may be on its way back into `library edit`.
            return Ok(io::stdout().write_all(document.text.as_bytes())?);
        }
        Ok(print(printable_lines(&document.text).trim_end_matches('\n'))?)
    }
}

fn to_json(definition: &Definition, has_uses: bool) -> serde_json::Value {
    let unknown = (!has_uses).then(|| serde_json::json!({"uses": null, "cost_usd": null}));
    json::joined(json::record(definition), unknown.unwrap_or_default())
}

fn dot(Graph { nodes, edges }: &Graph) -> Result<String> {
    let mut text = "digraph library {\n  rankdir=LR;\n".to_owned();
    for (place, node) in nodes.iter().enumerate() {
        let shape = match node.kind {
            DefinitionKind::Agent => "ellipse",
            DefinitionKind::Command => "box",
            DefinitionKind::Skill => "hexagon",
            _ => "cds",
        };
        let label = printable(&node.name).replace('\\', "\\\\").replace('"', "\\\"");
        writeln!(
            text,
            "  {place} [label=\"{label}\", shape={shape}{}];",
            if node.loads { "" } else { ", style=dashed" }
        )?;
    }
    for edge in edges {
        writeln!(
            text,
            "  {} -> {}{};",
            edge.from,
            edge.to,
            if edge.how == Link::Mention { " [style=dotted]" } else { "" }
        )?;
    }
    Ok(text + "}")
}
