//! Installing each part of the set-up for one account, and removing it.

use std::io;
use std::path::Path;

use bullpen_agent::{Programs, Settings, change_files};
use bullpen_base::database::Database;
use bullpen_core::choices;
use bullpen_dbus::{Error, SetupPart};

use crate::status_line;

#[derive(Clone)]
pub struct Installing {
    pub programs: Programs,
    pub database: Database,
}

impl Installing {
    /// `words` are the path of `bullpen` and the status line's arguments, and none remove the part. `whose` is the
    /// name of a program, the folder of an account, or empty for the default one. Returns the file or folder that has
    /// the part, and whether it changed.
    pub async fn set(
        &self,
        whose: &str,
        part: SetupPart,
        words: Vec<String>,
    ) -> Result<(String, bool), Error> {
        let program = self.programs.named(whose).or_else(|_| self.programs.with_account("", whose))?;
        let (setup, database, bullpen) =
            (program.setup.clone(), self.database.clone(), words.first().cloned());
        bullpen.as_deref().map(check_program).transpose()?;
        let (path, changed) = match setup.settings().map(Settings::path) {
            _ if setup.parts().contains(&part) => setup.set(part, bullpen.as_deref()).await?,
            Some(file) if part == SetupPart::StatusLine => {
                let set = move |settings: &dyn Settings| status_line::set(&database, settings, &words);
                let change = move |_: &Path| {
                    setup
                        .settings()
                        .map_or(Ok(false), set)
                        .map_err(|error| io::Error::other(format!("{error:#}")))
                };
                change_files(file, change).await?
            }
            file => {
                let parts =
                    setup.parts().iter().chain(file.map(|_| &SetupPart::StatusLine)).map(ToString::to_string);
                return Err(Error::InvalidArgument(format!(
                    "the parts of {} are: {}",
                    program.title,
                    choices(parts)
                )));
            }
        };
        Ok((path.display().to_string(), changed))
    }
}

fn check_program(program: &str) -> Result<(), Error> {
    if Path::new(program).is_absolute() && Path::new(program).is_file() {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!("{program} is not the absolute path of a program")))
}
