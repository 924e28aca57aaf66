//! A chat's prompts: into the inbox, and their answers back to the process.

use bullpen_agent::driver::Control;
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_base::id::new_id;
use bullpen_core::SessionId;
use bullpen_dbus::RequestRoute;

use super::{Runner, warn};
use crate::inbox::Asking;
use crate::supervise::DISK_RETRY;

pub struct Answered {
    request: String,
    prompt: Prompt,
    answer: Answer,
    /// The rules to tell the process first, if the answer has added to them.
    rules: Option<Vec<String>>,
}

impl Runner {
    pub(super) async fn pass_on_answer(&mut self, Answered { request, prompt, answer, rules }: Answered) {
        let Some(child) = &mut self.child else { return };
        let mut lines = Vec::new();
        if let Some(rules) = rules {
            lines = child.protocol.control(&new_id(), Control::Rules(&rules)).into_lines();
        }
        lines.extend(child.protocol.answer(&request, &prompt, &answer));
        self.pass_on(&lines).await;
    }

    /// The user has been told that the answer is in, so a full disk only delays it.
    pub(super) async fn pass_on(&mut self, answer: &[u8]) {
        while let Some(child) = &mut self.child
            && let Err(error) = child.post("answer", answer, &self.context).await
        {
            if error.kind() != std::io::ErrorKind::StorageFull {
                return tracing::warn!("cannot pass on an answer: {error}");
            }
            tokio::time::sleep(DISK_RETRY).await;
        }
    }

    /// A request that got no reply would hold its turn up for good.
    pub(super) async fn refuse_unsupported(&mut self) {
        let Some(child) = &mut self.child else { return };
        let mut refusals = Vec::new();
        for (id, kind) in std::mem::take(&mut child.unsupported) {
            tracing::warn!(
                "{} made a request of the unknown kind {kind:?}, which was refused",
                self.program.title
            );
            refusals.push(child.protocol.refusal(&id, &kind));
        }
        for refusal in refusals {
            self.pass_on(&refusal).await;
        }
    }

    pub(super) async fn show_prompts(&mut self) {
        let Some(child) = self.child.as_ref().filter(|child| !child.kept.is_over()) else { return };
        self.asked.extract_if(|id, _| !child.prompts.contains_key(id)).for_each(|(_, task)| task.abort());
        for (id, (prompt, asked)) in &child.prompts {
            let Some(session) = SessionId::new(&child.state.session).filter(|_| !self.asked.contains_key(id))
            else {
                continue;
            };
            self.context.observer.note_prompt(session.clone(), prompt);
            let asking = Asking {
                name: id.clone(),
                session,
                prompt: prompt.clone(),
                route: RequestRoute::Chat,
                asked: *asked,
            };
            let mut pending = self.context.inbox.ask(asking).await;
            let (request, is_restricted) = (id.clone(), child.settings.is_restricted);
            let prompt = prompt.clone();
            let (trust, folder) = (self.trust.clone(), self.record().cwd());
            let answering = async move {
                let answer = pending.answer().await?;
                let mut rules = None;
                if is_restricted && answer == Answer::Always {
                    // The program saves the rule in a file that this process does not read.
                    match trust.note_rules(&folder, prompt.local_rules.clone()).await {
                        Ok(all) => rules = Some(all),
                        Err(error) => warn(error),
                    }
                }
                Some(Answered { request, prompt, answer, rules })
            };
            self.asked.insert(id.clone(), self.answers.spawn(answering));
        }
    }
}
