use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Format;

#[derive(Subcommand)]
pub enum Hive {
    /// Add the hive to a project's .mcp.json
    Init(Init),
    /// Show this node, and count its members, teams and tasks
    Status(Format),
    /// List the members, and the agents that other nodes expose
    Agents(Format),
    /// Remove a member, with its token and its unread mail
    Remove { name: String },
    /// Send a message to a member, or to a #room
    Send {
        to: String,
        /// `-` reads it from standard input
        #[arg(required = true, value_name = "TEXT")]
        words: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Print your unread messages
    Inbox {
        /// Read again from this cursor
        #[arg(long, value_name = "CURSOR")]
        after: Option<u64>,
        /// If there are none, wait this long for one
        #[arg(long, value_name = "SECONDS", value_parser = short_wait)]
        wait: Option<u64>,
        #[command(flatten)]
        format: Format,
    },
    /// List the rooms, or print the latest of one
    Rooms {
        room: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// List the tasks, or show one with its steps and history
    Tasks {
        id: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Create a task
    Task {
        #[arg(required = true)]
        title: Vec<String>,
        /// A name, role:NAME or name@node
        #[arg(long)]
        to: Option<String>,
        /// Focus its assignee on a task of this OpenSpec change
        #[arg(long, requires = "task")]
        change: Option<String>,
        /// The id of that task
        #[arg(long, requires = "change")]
        task: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Cancel a task
    Cancel { id: String },
    /// End the pause of a room or a task
    Resume { room: String },
    /// Call any of the hive's tools, and print its result
    Call {
        tool: String,
        /// A JSON object
        #[arg(default_value = "{}")]
        arguments: String,
    },
    /// Print the token with which an HTTP client is this member
    Token {
        /// A Claude Code session needs none
        name: Option<String>,
        /// As the JSON that Claude Code's headersHelper takes
        #[arg(long)]
        headers: bool,
    },
    /// Show or change this node's name
    Name { name: Option<String> },
    /// Delete every message, team, task and lease
    Clear {
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
    },
}

#[derive(Args)]
pub struct Init {
    /// The name that clients of this project start under
    pub name: Option<String>,
    /// Over HTTP, and not through `bullpen mcp`
    #[arg(long)]
    pub http: bool,
    /// The project's folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub project: PathBuf,
}

#[derive(Subcommand)]
pub enum Peer {
    /// Meet another node on a NATS server
    Add {
        /// The other node's
        name: String,
        /// With this node's credentials, or the file that has that URL
        url: String,
        /// The members that it may see and reach
        #[arg(long, value_name = "AGENT", value_delimiter = ',')]
        expose: Vec<String>,
        /// Trust these certificates for TLS, in place of the system's
        #[arg(long, value_name = "FILE")]
        ca: Option<PathBuf>,
    },
    /// List the other nodes
    List(Format),
    /// Forget a node, and whatever has yet to be sent to it
    Remove { name: String },
    /// Show or change whom a node may see and reach
    Expose {
        name: String,
        #[arg(long, value_name = "AGENT", value_delimiter = ',')]
        add: Vec<String>,
        #[arg(long, value_name = "AGENT", value_delimiter = ',')]
        remove: Vec<String>,
    },
    /// Write a configuration for nats-server, and each node's credentials
    Server(Server),
}

#[derive(Args)]
pub struct Server {
    /// The nodes that are in it already keep their credentials
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    #[arg(required = true, value_name = "NODE", value_delimiter = ',')]
    pub nodes: Vec<String>,
    /// Where the nodes reach it
    #[arg(long, value_name = "HOST:PORT")]
    pub address: String,
    /// The server's certificate, for TLS
    #[arg(long, value_name = "FILE", requires = "key")]
    pub cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    pub key: Option<PathBuf>,
    /// Go without TLS, on a network that encrypts by itself, such as a VPN
    #[arg(long, conflicts_with = "cert")]
    pub no_tls: bool,
}

fn short_wait(text: &str) -> Result<u64, &'static str> {
    let seconds = super::seconds(text)?.as_secs_f64().ceil() as u64;
    if seconds <= 55 { Ok(seconds) } else { Err("the hive waits 55 seconds at most") }
}
