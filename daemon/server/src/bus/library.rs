//! `org.bullpen.Office1.Library`. Its members are described in the interface XML.

use std::path::PathBuf;

use bullpen_dbus::{Dict, Error, Record};
use bullpen_library as library;
use bullpen_library::Library;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::lookup::{self, Runs, Sessions};
use crate::use_cases::Workflows;

#[derive(Clone)]
pub struct LibraryInterface {
    pub client: Client,
    pub library: Library,
    pub workflows: Workflows,
    pub sessions: Sessions,
    pub runs: Runs,
}

#[zbus::interface(name = "org.bullpen.Office1.Library", introspection_docs = false)]
impl LibraryInterface {
    #[zbus(out_args("definitions"))]
    async fn list(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let folder = options.take_whole_folder().await?;
        let uses = options.take("uses")?.unwrap_or(false);
        options.finish()?;
        let mut definitions = self.library.definitions(folder).await?;
        if uses {
            lookup::count_uses(&mut definitions, &self.runs, &self.library).await?;
        }
        Ok(dicts(&definitions))
    }

    #[zbus(out_args("folders"))]
    async fn list_projects(&self) -> Result<(Vec<String>,), Error> {
        Ok((lookup::project_folders(&self.sessions).await?,))
    }

    #[zbus(out_args("graph"))]
    async fn get_graph(&self, options: Dict) -> Result<String, Error> {
        let folder = only_folder(options).await?;
        self.library.graph(folder).await
    }

    #[zbus(out_args("digest"))]
    async fn await_change(&self, known: u64, options: Dict) -> Result<u64, Error> {
        let folder = only_folder(options).await?;
        self.client.peer()?.while_here(self.library.await_change(folder, known)).await
    }

    #[zbus(out_args("document"))]
    async fn read(&self, path: String) -> Result<(Dict,), Error> {
        Ok((self.library.read(path).await?.to_dict(),))
    }

    #[zbus(out_args("document"))]
    async fn read_settings(&self, scope: String, options: Dict) -> Result<(Dict,), Error> {
        let folder = only_folder(options).await?;
        Ok((self.library.read_settings(scope, folder).await?.to_dict(),))
    }

    #[zbus(out_args("document"))]
    async fn compose(
        &self,
        path: String,
        text: String,
        changes: String,
        options: Dict,
    ) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let body = options.take("body")?;
        options.finish()?;
        Ok((self.library.compose(path, text, changes, body).await?.to_dict(),))
    }

    #[zbus(out_args("document"))]
    async fn save(&self, path: String, version: String, text: String) -> Result<(Dict,), Error> {
        Ok((self.library.save(path, version, text).await?.to_dict(),))
    }

    #[zbus(out_args("path"))]
    async fn create(&self, kind: String, name: String, options: Dict) -> Result<String, Error> {
        let mut options = Options(options);
        let folder = options.take_whole_folder().await?;
        let template = options.take("template")?;
        let (copy, description) = (options.take("copy")?, options.take("description")?);
        options.finish()?;
        self.library.create(kind, name, folder, template, copy, description).await
    }

    #[zbus(out_args("new_path"))]
    async fn rename(&self, path: String, name: String) -> Result<String, Error> {
        self.library.rename(path, name).await
    }

    #[zbus(out_args("removal"))]
    async fn remove(&self, path: String) -> Result<(Dict,), Error> {
        Ok((self.library.remove(path).await?.to_dict(),))
    }

    #[zbus(out_args("removals"))]
    async fn list_removals(&self) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.library.removals().await?))
    }

    #[zbus(out_args("path"))]
    async fn restore(&self, removal: String) -> Result<String, Error> {
        self.library.restore(removal).await
    }

    #[zbus(out_args("offers"))]
    fn list_templates(&self) -> (Vec<Dict>,) {
        dicts(&library::templates())
    }

    #[zbus(out_args("offers"))]
    async fn fetch(&self, url: String) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.library.fetch(url).await?))
    }

    #[zbus(out_args("offers"))]
    async fn list_updates(&self) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.library.updates().await?))
    }

    #[zbus(out_args("path"))]
    async fn import(
        &self,
        url: String,
        commit: String,
        source: String,
        options: Dict,
    ) -> Result<String, Error> {
        let mut options = Options(options);
        let folder = options.take_whole_folder().await?;
        let path = options.take("path")?;
        let confirmed = options.take("confirmed")?.unwrap_or(false);
        let overwrite = options.take("overwrite")?.unwrap_or(false);
        let action = options.take("action")?;
        options.finish()?;
        self.library
            .import(library::ImportRequest {
                url,
                commit,
                source,
                folder,
                path,
                confirmed,
                overwrite,
                action,
            })
            .await
    }

    #[zbus(out_args("marketplaces"))]
    async fn list_marketplaces(&self) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&library::marketplaces().await?))
    }

    #[zbus(out_args("message"))]
    async fn change_marketplace(&self, action: String, which: String) -> Result<String, Error> {
        library::change_marketplace(&action, &which).await
    }

    #[zbus(out_args("plugins"))]
    async fn list_plugins(&self) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&library::plugins().await?))
    }

    #[zbus(out_args("contents"))]
    async fn describe_plugin(&self, plugin: String) -> Result<(Vec<String>,), Error> {
        Ok((self.library.describe_plugin(&plugin).await?,))
    }

    #[zbus(out_args("message"))]
    async fn change_plugin(&self, action: String, plugin: String) -> Result<String, Error> {
        library::change_plugin(&action, &plugin).await
    }

    #[zbus(out_args("session"))]
    async fn open_test_chat(&self, agent: String, options: Dict) -> Result<String, Error> {
        let folder = only_folder(options).await?;
        self.workflows.open_test_chat(agent, folder).await
    }

    #[zbus(out_args("run"))]
    async fn start_workflow(&self, path: String, folder: String, input: String) -> Result<(Dict,), Error> {
        Ok((self.workflows.start(path, folder, input).await?.to_dict(),))
    }

    #[zbus(out_args("runs"))]
    async fn list_workflow_runs(&self) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.library.runs().await?))
    }

    #[zbus(out_args("later"))]
    async fn await_workflow_run(&self, run: String, revision: u32) -> Result<(Dict,), Error> {
        Ok((self.client.peer()?.while_here(self.library.await_run(&run, revision)).await?.to_dict(),))
    }

    #[zbus(out_args("stopped"))]
    async fn stop_workflow(&self, run: String) -> Result<(Dict,), Error> {
        Ok((self.workflows.stop(&run).await?.to_dict(),))
    }

    #[zbus(out_args("retried"))]
    async fn retry_workflow(&self, run: String, step: u32) -> Result<(Dict,), Error> {
        Ok((self.workflows.retry(&run, step as usize).await?.to_dict(),))
    }
}

async fn only_folder(options: Dict) -> Result<Option<PathBuf>, Error> {
    let mut options = Options(options);
    let folder = options.take_whole_folder().await?;
    options.finish().map(|()| folder)
}
