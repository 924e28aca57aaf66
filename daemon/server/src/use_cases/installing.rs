//! Installing each part of the set-up for one account, and removing it.

use bullpen_agent::Programs;
use bullpen_base::database::Database;
use bullpen_base::task::off_thread;
use bullpen_dbus::{Error, SetupPart};
use std::path::Path;

use crate::status_line;

#[derive(Clone)]
pub struct Installing {
    pub programs: Programs,
    pub database: Database,
}

impl Installing {
    /// `words` are the path of `bullpen` and the status line's arguments, and none remove the part. An empty
    /// `account` is the default one. Returns the file or folder that has the part, and whether it changed.
    pub async fn set(
        &self,
        account: &str,
        part: SetupPart,
        words: Vec<String>,
    ) -> Result<(String, bool), Error> {
        let program = self.programs.with_account("", account)?;
        let (setup, database, bullpen) =
            (program.setup.clone(), self.database.clone(), words.first().cloned());
        bullpen.as_deref().map(check_program).transpose()?;
        let (path, outcome) = match part {
            SetupPart::Hooks => {
                (setup.hooks_path(), off_thread(move || Ok(setup.set_hooks(bullpen.as_deref())?)).await?)
            }
            SetupPart::StatusLine => (
                setup.settings_path(),
                off_thread(move || status_line::set(&database, &*setup, &words)).await?,
            ),
            SetupPart::Channel => {
                return Ok((program.account(), setup.set_mcp_server(bullpen.as_deref()).await?));
            }
            SetupPart::Unknown => {
                return Err(Error::InvalidArgument(
                    "the part has to be hooks, channel or statusline".to_owned(),
                ));
            }
        };
        let path = path.display().to_string();
        match outcome {
            Ok(changed) => Ok((path, changed)),
            Err(error) => Err(Error::Failed(format!("cannot change {path}: {error:#}"))),
        }
    }
}

fn check_program(program: &str) -> Result<(), Error> {
    if Path::new(program).is_absolute() && Path::new(program).is_file() {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!("{program} is not the absolute path of a program")))
}
