//! The `a{sv}` that ends most calls. An option that nobody takes is refused.

use std::path::PathBuf;

use bullpen_base::environment::Login;
use bullpen_base::folder;
use bullpen_dbus::{DAEMON_IS_OLDER, Dict, Error};
use zbus::zvariant::{OwnedValue, Type};

use crate::terminal::{DEFAULT_SIZE, Environment, Setup, checked_size};

pub struct Options(pub Dict);

impl Options {
    pub fn take<T: TryFrom<OwnedValue> + Type>(&mut self, key: &str) -> Result<Option<T>, Error> {
        let mistyped =
            |_| Error::InvalidArgument(format!("the option \"{key}\" must have the type {}", T::SIGNATURE));
        self.0.remove(key).map(|value| T::try_from(value).map_err(mistyped)).transpose()
    }

    /// It may start with `~`, since a caller on another machine does not know this home.
    pub async fn take_folder(&mut self) -> Result<Option<String>, Error> {
        let Some(given) = self.take::<String>("folder")? else { return Ok(None) };
        Ok(Some(folder::resolve(given.clone()).await.unwrap_or(given)))
    }

    pub async fn take_whole_folder(&mut self) -> Result<Option<PathBuf>, Error> {
        let Some(given) = self.take("folder")? else { return Ok(None) };
        Ok(Some(folder::resolve(given).await?.into()))
    }

    pub fn take_login(&mut self) -> Result<Login, Error> {
        Login::new(&self.take::<Vec<String>>("login")?.unwrap_or_default())
    }

    pub fn limit(&mut self, default: u32, most: u32) -> Result<u32, Error> {
        match self.take("limit")?.unwrap_or(default) {
            limit if limit <= most => Ok(limit),
            _ => Err(Error::InvalidArgument(format!("the limit may be {most} at most"))),
        }
    }

    /// Takes the options of a new terminal, which have to be the last.
    pub async fn into_setup(mut self) -> Result<Setup, Error> {
        let size = checked_size(
            self.take("columns")?.unwrap_or(DEFAULT_SIZE.columns.into()),
            self.take("rows")?.unwrap_or(DEFAULT_SIZE.rows.into()),
        )?;
        let environment = Environment::new(self.take("environment")?).await?;
        self.finish().map(|()| Setup { size, environment })
    }

    pub fn finish(self) -> Result<(), Error> {
        self.0.keys().next().map_or(Ok(()), |key| {
            Err(Error::InvalidArgument(format!("unknown option \"{key}\"; {DAEMON_IS_OLDER}")))
        })
    }
}
