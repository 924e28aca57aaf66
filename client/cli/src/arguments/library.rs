use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Format;

#[derive(Args)]
pub struct Library {
    #[command(subcommand)]
    pub action: LibraryAction,
    /// The project's folder. By default this one is read, and what is new is your own
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
}

#[derive(Args)]
pub struct Which {
    /// agent, command, skill or workflow; or settings, to show, edit or set
    pub kind: String,
    /// Or its path. For settings: user, project or local
    pub name: String,
}

#[derive(Args)]
pub struct Consent {
    /// Also what can run commands, or act without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Also over your own text, of which `library restore` keeps a copy
    #[arg(long)]
    pub force: bool,
}

#[derive(Subcommand)]
pub enum LibraryAction {
    /// List the definitions, and whether Claude Code loads each
    List {
        /// Only those with all of these in their kind, name or description
        words: Vec<String>,
        /// Also count their uses, which waits for the index
        #[arg(long)]
        uses: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print one, with its warnings, uses and cost
    Show {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        format: Format,
    },
    /// Create one, and print its path
    New {
        kind: String,
        name: String,
        /// Start from this template
        #[arg(long, conflicts_with = "from")]
        template: Option<String>,
        /// Start as a copy of this one
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
    },
    /// Open one in $EDITOR, or replace its text with what is piped in
    Edit(Which),
    /// Change one field, and nothing else
    Set {
        #[command(flatten)]
        which: Which,
        /// In settings, dots lead through objects
        key: String,
        /// In settings and workflows it is JSON, or else a text
        #[arg(required_unless_present = "unset", allow_hyphen_values = true)]
        value: Option<String>,
        /// Add VALUE to a list in settings, such as one rule to permissions.allow
        #[arg(long, conflicts_with = "unset")]
        add: bool,
        /// Remove the field
        #[arg(long, conflicts_with = "value")]
        unset: bool,
    },
    /// Give one another name
    Rename {
        #[command(flatten)]
        which: Which,
        new_name: String,
    },
    /// Delete one; `restore` undoes it
    Remove(Which),
    /// Undo the last deletion or overwrite, or the one with this id or action
    Restore {
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        id: Option<String>,
        /// List what can be restored instead
        #[arg(long)]
        list: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print what uses what, as DOT or JSON
    Graph {
        /// The default
        #[arg(long, conflicts_with = "json")]
        dot: bool,
        #[command(flatten)]
        format: Format,
    },
    /// List the templates
    Templates(Format),
    /// List what a git repository has, or copy some of it
    Import {
        /// A git URL or a path, with any #folder; owner/name; or a link to a folder on GitHub
        url: String,
        names: Vec<String>,
        /// Copy all of it
        #[arg(long, conflicts_with = "names")]
        all: bool,
        /// Print these, and copy nothing
        #[arg(long)]
        preview: bool,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        format: Format,
    },
    /// Show how imports have changed at their source, or update some
    Update {
        names: Vec<String>,
        /// Update all of them
        #[arg(long, conflicts_with = "names")]
        all: bool,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        format: Format,
    },
    /// Start a test chat as an agent, or with the assistant, and print the session to send to
    Chat { agent: Option<String> },
    /// Run a workflow, and print each step's result
    Run {
        workflow: String,
        /// The task, which each step is told
        input: Vec<String>,
        #[command(flatten)]
        following: Following,
    },
    /// List the runs of workflows, or follow one
    Runs {
        id: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Stop a run
    Stop { id: String },
    /// Take up a run again
    Retry {
        id: String,
        /// By default, the first step that is not complete
        #[arg(long, value_name = "STEP")]
        from: Option<u32>,
        #[command(flatten)]
        following: Following,
    },
}

#[derive(Args)]
pub struct Following {
    /// Print its id, and do not wait
    #[arg(short, long)]
    pub detach: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Subcommand)]
pub enum Plugin {
    /// List those that are installed, and those that your marketplaces have
    List(Format),
    /// List what one brings
    Show {
        plugin: String,
        #[command(flatten)]
        format: Format,
    },
    /// Install one for all of your projects
    Install { plugin: String },
    /// Switch one on
    Enable { plugin: String },
    /// Switch one off
    Disable { plugin: String },
    /// Get its latest version
    Update { plugin: String },
    /// Remove one
    Uninstall { plugin: String },
    /// Manage the sources of plugins
    #[command(subcommand)]
    Marketplace(Marketplace),
}

#[derive(Subcommand)]
pub enum Marketplace {
    /// List them
    List(Format),
    /// Add a folder, a git URL or owner/name
    Add { source: String },
    /// Fetch its latest list
    Update { name: String },
    /// Remove it, and its plugins
    Remove { name: String },
}
