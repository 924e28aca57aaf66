//! Which member each person of the office is, as people come and go.

use anyhow::Result;
use bullpen_core::hive::{Act, USER};
use bullpen_dbus::hive::{MOST_NAME_CHARS, MemberKind, RESERVED_CHARS};
use rusqlite::params;
use unicode_normalization::UnicodeNormalization;

use super::members::{Member, checked_name};
use super::people::{Person, folder_of};
use super::transaction::Transaction;

/// Stands in a persona for the figure's number while another has the figure. Its mail waits meanwhile.
const PARKED: &str = "#away-";

impl Transaction<'_> {
    /// Gives everyone in the office a member, which goes by their name there.
    pub fn enrol(&self) -> Result<()> {
        // The persona of an added agent is its folder's, which the next person there gets. One from
        // `agents.yaml` has a persona of its own, and may be back in a moment.
        for member in self.members_where("kind = 'agent' AND persona NOT LIKE 'agent:%'", [])? {
            if self.people.person(member.persona.as_deref()).is_none_or(|person| person.agent.is_none()) {
                self.dismiss(&member)?;
            }
        }
        for person in &self.people.0 {
            let kind = if person.agent.is_some() { MemberKind::Agent } else { MemberKind::Freelancer };
            let plain =
                person.name.nfkc().take(MOST_NAME_CHARS - 4).collect::<String>().replace(RESERVED_CHARS, "-");
            let wanted = checked_name(&plain).unwrap_or(kind.to_string());
            let member = match self.member_for(person)? {
                Some(member) => member,
                None => self.add_member(&self.make_room_for(&wanted, None)?, kind, Some(&person.persona))?,
            };
            self.run(
                "UPDATE members SET (kind, given_name, process) = (?1, ?2, ?3)
                 WHERE id = ?4 AND (kind, given_name, process) != (?1, ?2, ?3)",
                params![kind.as_str(), person.given_name(), person.process(), member.id],
            )?;
            if !member.has_chosen_name || person.agent.is_some() {
                let name = self.make_room_for(&wanted, Some(member.id))?;
                if name != member.name {
                    self.rename(member.id, &name)?;
                }
            }
        }
        self.announce_rosters()?;
        Ok(())
    }

    /// For an agent that was removed. The tasks that count on it are cancelled, which tells the others in them.
    fn dismiss(&self, member: &Member) -> Result<()> {
        self.retire(member.id)?;
        for record in self.open_tasks()?.into_iter().filter(|record| record.home().is_none()) {
            let task = &record.task;
            let has_step =
                task.steps.iter().any(|step| (&step.assignees - &step.done_by).contains(&member.id));
            if task.assignee == Some(member.id) || task.waits_for().contains(&member.id) || has_step {
                self.act(&self.member(USER)?, record, Act::Cancel, format!("{} was removed.", member.name))?;
            }
        }
        Ok(())
    }

    /// A folder's figures go to its sessions in the order of opening. A session that the user has named is
    /// somebody in particular, so it gets the member of that name back, and no other session does.
    fn member_for(&self, person: &Person) -> Result<Option<Member>> {
        let holder = self.members_where("persona = ?", [&person.persona])?.pop();
        let name = person.given_name();
        if holder.as_ref().is_some_and(|holder| holder.kind == MemberKind::Agent || holder.given_name == name)
        {
            return Ok(holder);
        }
        let folder = folder_of(&person.persona);
        let is_back = |member: &Member| {
            let persona = member.persona.as_deref();
            persona.is_some_and(|persona| {
                folder_of(persona) == folder && (!name.is_empty() || is_parked(persona))
            }) && self.people.person(persona).is_none_or(|other| other.given_name() != name)
        };
        let earlier =
            self.members_where("kind = 'freelancer' AND given_name = ?", [name])?.into_iter().find(is_back);
        // The same process with another name was renamed. Format 1 has no process on record.
        let was_renamed = |holder: &Member| [0, person.process()].contains(&holder.process);
        if earlier.is_none() && holder.as_ref().is_some_and(was_renamed) {
            return Ok(holder);
        }
        let parked = holder.map(|holder| (holder.id, format!("{folder}{PARKED}{}", holder.id)));
        for (member, persona) in
            parked.into_iter().chain(earlier.iter().map(|one| (one.id, person.persona.clone())))
        {
            self.run("UPDATE members SET persona = ?, pid = 0 WHERE id = ?", params![persona, member])?;
            self.effects().has_changed_members = true;
        }
        Ok(earlier)
    }
}

fn is_parked(persona: &str) -> bool {
    persona.strip_prefix(folder_of(persona)).is_some_and(|rest| rest.starts_with(PARKED))
}
