//! `bullpen peer server`.
//!
//! Each node has an account of its own, and lets each other account in only on the subjects that name
//! it as the sender. Permissions within one account would not do: whoever may make a stream can have
//! it read or republish any subject.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{node_name, node_subject};
use serde_json::{Map, Value, json};

use crate::arguments::Server;
use crate::output::{print, printable};

/// A message of 1 MiB is up to six times as long in JSON.
const MAX_PAYLOAD: u32 = 8 << 20;
const KINDS: [&str; 2] = ["queue", "call"];

pub fn write_configuration(Server { folder, nodes, address, cert, key, no_tls }: Server) -> Result<()> {
    let is_host = |host: &str| {
        !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c))
    };
    let split = address.rsplit_once(':').filter(|(host, port)| is_host(host) && port.parse::<u16>().is_ok());
    let (host, port) = split.context("write the address as HOST:PORT, such as hub.example.org:4222")?;
    let nodes =
        nodes.iter().map(|node| node_name(node).map_err(anyhow::Error::msg)).collect::<Result<Vec<_>>>()?;
    let whole = |file: &Path| file.canonicalize().with_context(|| format!("cannot find {}", file.display()));
    let tls = cert
        .zip(key)
        .map(|(cert, key)| anyhow::Ok(json!({"cert_file": whole(&cert)?, "key_file": whole(&key)?})))
        .transpose()?;
    let is_loopback = host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
    ensure!(
        tls.is_some() || is_loopback || no_tls,
        "passwords and messages would cross the network in the clear; give --cert and --key, \
         or --no-tls if the network is a VPN"
    );
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;

    let mut passwords = known_passwords(&folder)?;
    for node in nodes {
        passwords.entry(node).or_insert_with(|| uuid::Uuid::new_v4().simple().to_string());
    }
    let mut configuration = json!({
        "listen": format!("{}:{port}", if is_loopback { host } else { "0.0.0.0" }),
        "max_payload": MAX_PAYLOAD,
        "jetstream": {"store_dir": whole(&folder)?},
        "accounts": Map::from_iter(passwords.keys().map(|node| (account(node), describe(node, &passwords)))),
    });
    let scheme = if tls.is_some() { "tls" } else { "nats" };
    if let Some(tls) = tls {
        configuration["tls"] = tls;
    }
    for (node, password) in &passwords {
        write_private(
            &folder.join(format!("{node}.url")),
            &format!("{scheme}://{node}:{password}@{address}"),
        )?;
    }
    let file = folder.join("nats.conf");
    write_private(&file, &serde_json::to_string_pretty(&configuration)?)?;
    let names = Vec::from_iter(passwords.into_keys()).join(", ");
    print(printable(&format!(
        "Wrote {} for {names}. Run `nats-server -c` on it, or restart that.",
        file.display()
    )))?;
    Ok(print(
        "Give each node its own .url file, and there run `bullpen peer add OTHER_NODE FILE --expose AGENT`.",
    )?)
}

fn account(node: &str) -> String {
    format!("node-{node}")
}

fn describe(node: &str, passwords: &BTreeMap<String, String>) -> Value {
    let routes =
        || passwords.keys().filter(|other| *other != node).flat_map(|other| KINDS.map(|kind| (kind, other)));
    let exports = routes().map(
        |(kind, other)| json!({"service": node_subject(kind, node, other), "accounts": [account(other)]}),
    );
    let imports = routes().map(|(kind, other)| json!({"service": {"account": account(other), "subject": node_subject(kind, other, node)}}));
    json!({
        "jetstream": "enabled",
        "users": [{"user": node, "password": passwords[node]}],
        "exports": Value::from_iter(exports),
        "imports": Value::from_iter(imports),
    })
}

fn known_passwords(folder: &Path) -> Result<BTreeMap<String, String>> {
    let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let read = |file: std::path::PathBuf| {
        let url = fs::read_to_string(&file)?;
        let login = url.split_once("://").and_then(|(_, rest)| rest.split_once('@')?.0.split_once(':'));
        let login = login.filter(|(node, _)| file.file_stem().is_some_and(|stem| stem == *node));
        let login = login.map(|(node, password)| (node.to_owned(), password.to_owned()));
        login.with_context(|| {
            format!("{} is not a node's URL; remove it, or choose another folder", file.display())
        })
    };
    files.filter(|file| file.extension().is_some_and(|extension| extension == "url")).map(read).collect()
}

fn write_private(path: &Path, text: &str) -> Result<()> {
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| writeln!(file, "{text}"))
        .with_context(|| format!("cannot write {}", path.display()))
}
