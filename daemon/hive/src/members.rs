//! Who is in the hive, and whom a name or a role stands for.

use anyhow::{Context, Result, ensure};
use bullpen_base::database::Json;
use bullpen_core::hive::MemberId;
use bullpen_core::{choices, one_line};
use bullpen_dbus::hive::{self, MemberKind};
use rusqlite::{Params, params};
use unicode_normalization::UnicodeNormalization;

use super::transaction::Transaction;

/// The state of a member who has no session and no connection.
const OFFLINE: &str = "offline";
/// Stands for a member that is not exposed.
pub const HIDDEN: &str = "someone";

#[derive(Clone)]
pub struct Member {
    pub id: MemberId,
    pub name: String,
    pub kind: MemberKind,
    pub persona: Option<String>,
    pub pid: u32,
    pub has_chosen_name: bool,
    pub has_joined: bool,
    pub roles: Vec<String>,
    pub token: Option<String>,
    /// As of the last [enrolment](Transaction::enrol).
    pub given_name: String,
    pub process: u32,
}

impl Member {
    /// The node of a member who is on another one.
    pub fn node(&self) -> Option<&str> {
        self.name.split_once('@').map(|(_, node)| node)
    }
}

pub fn fold(name: &str) -> String {
    name.trim().nfkc().collect::<String>().to_lowercase()
}

pub fn checked_name(name: &str) -> Result<String> {
    let name = one_line(name);
    hive::check_name(&name.nfkc().collect::<String>()).map_err(anyhow::Error::msg)?;
    ensure!(fold(&name) != HIDDEN, "the name {HIDDEN} is reserved; choose another");
    Ok(name)
}

impl Transaction<'_> {
    pub fn members_where(&self, filter: &str, parameters: impl Params) -> Result<Vec<Member>> {
        let columns =
            "id, name, kind, persona, pid, has_chosen_name, has_joined, roles, token, given_name, process";
        self.rows(&format!("SELECT {columns} FROM members WHERE {filter}"), parameters, |row| {
            let Json(roles) = row.get("roles")?;
            Ok(Member {
                id: row.get("id")?,
                name: row.get("name")?,
                kind: MemberKind::from_name(row.get_ref("kind")?.as_str()?),
                persona: row.get("persona")?,
                pid: row.get("pid")?,
                has_chosen_name: row.get("has_chosen_name")?,
                has_joined: row.get("has_joined")?,
                roles,
                token: row.get("token")?,
                given_name: row.get("given_name")?,
                process: row.get("process")?,
            })
        })
    }

    pub fn member(&self, id: MemberId) -> Result<Member> {
        self.members_where("id = ?", [id])?.pop().context("there is no such member")
    }

    pub fn named(&self, name: &str) -> Result<Option<Member>> {
        Ok(self.members_where("folded = ?", [fold(name)])?.pop())
    }

    pub fn name(&self, id: MemberId) -> String {
        self.value("SELECT name FROM members WHERE id = ?", [id]).ok().flatten().unwrap_or(HIDDEN.to_owned())
    }

    pub fn names<'a>(&self, ids: impl IntoIterator<Item = &'a MemberId>) -> Vec<String> {
        ids.into_iter().map(|id| self.name(*id)).collect()
    }

    /// A freelancer who has left without ever using the hive is not listed.
    fn is_listed(&self, member: &Member) -> bool {
        member.has_joined || self.people.person(member.persona.as_deref()).is_some()
    }

    pub fn local_members(&self) -> Result<Vec<Member>> {
        let all = self.members_where("folded NOT NULL AND kind != 'remote' ORDER BY folded", [])?;
        Ok(all.into_iter().filter(|member| self.is_listed(member)).collect())
    }

    pub fn local_named(&self, name: &str) -> Result<Option<Member>> {
        Ok(self.named(name)?.filter(|member| member.node().is_none() && self.is_listed(member)))
    }

    pub fn describe(&self, member: &Member) -> Result<hive::Member> {
        let person = self.people.person(member.persona.as_deref());
        let state = match person {
            Some(person) => person.state().as_str(),
            None if member.kind == MemberKind::User => "",
            None if self.is_connected(member.id)? => "online",
            None => OFFLINE,
        };
        let mut roles = member.roles.clone();
        let desk_role = person.and_then(|person| Some(person.agent.as_ref()?.role.clone()));
        roles.extend(desk_role.filter(|role| !member.roles.contains(role)));
        Ok(hive::Member {
            name: member.name.clone(),
            kind: member.kind,
            state: state.to_owned(),
            roles,
            desk: person
                .map(|person| person.name.clone())
                .filter(|desk| *desk != member.name)
                .unwrap_or_default(),
            you: false,
        })
    }

    /// Takes `bob`, `role:backend` or `bob@node`.
    pub fn find(&self, sender: &Member, address: &str) -> Result<Member> {
        let address = fold(address);
        let address = address.trim_start_matches('@');
        let name = match (address.strip_prefix("role:"), address.split_once('@')) {
            (Some(role), _) => return self.with_role(sender, role.trim()),
            (_, Some((name, node))) if node != self.node()? => return self.find_remote(sender, name, node),
            (_, Some((name, _))) => name,
            _ => address,
        };
        if let Some(member) = self.local_named(name)? {
            return Ok(member);
        }
        if let Some(person) = self.people.0.iter().find(|person| fold(&person.name) == name)
            && let Some(member) = self.members_where("persona = ?", [&person.persona])?.pop()
        {
            return Ok(member);
        }
        let names = choices(self.local_members()?.into_iter().map(|member| member.name));
        anyhow::bail!("nobody here is called \"{}\"; the members are: {names}", one_line(name))
    }

    /// Prefers a member other than the sender, then one who is not offline, then the one with the fewest tasks.
    fn with_role(&self, sender: &Member, role: &str) -> Result<Member> {
        let (mut fitting, mut roles, tasks) =
            (Vec::new(), std::collections::BTreeSet::new(), self.open_tasks()?);
        for member in self.local_members()? {
            let described = self.describe(&member)?;
            if described.roles.iter().any(|own| own == role) {
                let load = tasks.iter().filter(|open| open.task.members().contains(&member.id)).count();
                fitting.push(((member.id == sender.id, described.state == OFFLINE, load), member));
            }
            roles.extend(described.roles);
        }
        let best = fitting.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, member)| member);
        best.with_context(|| {
            format!("nobody has the role \"{}\"; the roles are: {}", one_line(role), choices(roles))
        })
    }

    pub fn add_member(&self, name: &str, kind: MemberKind, persona: Option<&str>) -> Result<Member> {
        self.effects().has_changed_members = true;
        let sql = "INSERT INTO members (name, folded, kind, persona) VALUES (?,?,?,?)";
        self.member(self.insert(sql, params![name, fold(name), kind.as_str(), persona])?)
    }

    pub fn rename(&self, member: MemberId, name: &str) -> Result<()> {
        self.move_exposure(&self.member(member)?.name, Some(name))?;
        self.effects().has_changed_members = true;
        self.run("UPDATE members SET name = ?, folded = ? WHERE id = ?", params![name, fold(name), member])
            .map(drop)
    }

    /// Frees its name and its persona. The name stays on what it has said.
    pub fn retire(&self, member: MemberId) -> Result<()> {
        self.move_exposure(&self.member(member)?.name, None)?;
        for table in ["mail", "leases", "calls"] {
            self.run(&format!("DELETE FROM {table} WHERE member = ?"), [member])?;
        }
        self.run("DELETE FROM seats WHERE member = ? AND room NOT LIKE 'dm-%'", [member])?;
        self.run(
            "UPDATE members SET folded = NULL, persona = NULL, token = NULL, push = NULL WHERE id = ?",
            [member],
        )?;
        self.unbind(member)
    }

    /// The name, or that with a number if it is taken. Someone who has left the office, and had it
    /// only from there, gives it up.
    pub fn make_room_for(&self, wanted: &str, member: Option<MemberId>) -> Result<String> {
        let free = |keeper: Option<MemberId>| {
            let mut names = (2..).map(|number| format!("{wanted} {number}"));
            loop {
                let name = names.next().unwrap_or_default();
                if self.named(&name)?.is_none_or(|holder| Some(holder.id) == keeper) {
                    return anyhow::Ok(name);
                }
            }
        };
        match self.named(wanted)?.filter(|holder| Some(holder.id) != member) {
            None => {}
            Some(Member { id, persona: Some(persona), has_chosen_name: false, .. })
                if self.people.person(Some(&persona)).is_none() =>
            {
                self.rename(id, &free(None)?)?
            }
            Some(_) => return free(member),
        }
        Ok(wanted.to_owned())
    }
}
