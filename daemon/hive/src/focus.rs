//! A task that names an OpenSpec task keeps its assignee focused on that, for as long as it is theirs and open.
//! Only someone of this office has a session to focus.

use anyhow::{Result, anyhow};
use bullpen_core::hive::{MemberId, Task};
use bullpen_core::{Focus, Objective, Shift};
use bullpen_dbus::Error;

use super::people::Person;
use super::transaction::Transaction;

impl Transaction<'_> {
    /// The focus changes in the same transaction as the task.
    pub fn shift_focus(&self, before: &Task, after: &Task) -> Result<()> {
        let holder = |task: &Task| task.assignee.filter(|_| !task.state.is_finished());
        let Some((change, task)) = after.openspec.clone().filter(|_| holder(before) != holder(after)) else {
            return Ok(());
        };
        if let Some((person, _)) = self.in_office(holder(before))? {
            let old = Focus { change: change.clone(), task: task.clone(), ..Focus::default() };
            let live = person.sessions.iter().map(|session| session.id.clone());
            for key in live.chain(person.dormant_key()) {
                self.shift(&key, Shift::Release(old.clone()))?;
            }
        }
        if let Some((person, pid)) = self.in_office(holder(after))?
            && let Some((key, folder)) = person
                .listener(pid)
                .map(|session| (session.id.clone(), &*session.cwd))
                .or_else(|| Some((person.dormant_key()?, person.folder())))
        {
            let focus = self.surroundings.find_planned_task(folder, &change, &task);
            let taken = focus.and_then(|focus| self.shift(&key, Shift::SetFocus(focus)));
            taken.map_err(|error| anyhow!("{} cannot take it: {}", person.name, error.message()))?;
        }
        Ok(())
    }

    fn shift(&self, session: &str, shift: Shift) -> Result<(), Error> {
        if let Some(objective) = self.surroundings.store_shift(self.database, session, shift)? {
            self.effects().objectives.push((session.to_owned(), objective));
        }
        Ok(())
    }

    /// Where its assignee works, or else its creator.
    pub fn folder_of(&self, task: &Task) -> String {
        let person =
            [task.assignee, Some(task.creator)].into_iter().find_map(|member| self.in_office(member).ok()?);
        person.map_or("", |(person, _)| person.folder()).to_owned()
    }

    /// The member's person, with the process that last spoke for the member.
    fn in_office(&self, member: Option<MemberId>) -> Result<Option<(&Person, u32)>> {
        let member = member.map(|id| self.member(id)).transpose()?;
        Ok(member.and_then(|member| Some((self.people.person(member.persona.as_deref())?, member.pid))))
    }
}

impl Person {
    fn folder(&self) -> &str {
        let own = self.agent.as_ref().map(|agent| &agent.cwd);
        own.or(self.sessions.last().map(|session| &session.cwd)).map_or("", |folder| folder)
    }

    /// The key for the focus of the conversation that mail would wake.
    fn dormant_key(&self) -> Option<String> {
        let agent = self.agent.as_ref()?;
        Some(if agent.conversation.is_empty() {
            Objective::key_of_agent(&agent.id)
        } else {
            agent.conversation.clone()
        })
    }
}
