//! `org.bullpen.Office1.Library`. What runs git or Claude Code needs a connection for waiting.

use super::{Client, Options, Result, record, records};
use crate::LIBRARY_INTERFACE;
use crate::library::{Definition, Document, Marketplace, Offer, Plugin, Removal, WorkflowRun};

impl Client {
    pub async fn definitions(&self, options: Options) -> Result<Vec<Definition>> {
        self.call(LIBRARY_INTERFACE, "List", &(options,)).await.map(records)
    }

    pub async fn projects(&self) -> Result<Vec<String>> {
        self.call(LIBRARY_INTERFACE, "ListProjects", &()).await
    }

    pub async fn graph(&self, options: Options) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "GetGraph", &(options,)).await
    }

    pub async fn await_library(&self, known: u64, options: Options) -> Result<u64> {
        self.call(LIBRARY_INTERFACE, "AwaitChange", &(known, options)).await
    }

    pub async fn read_document(&self, path: &str) -> Result<Document> {
        self.call(LIBRARY_INTERFACE, "Read", &path).await.map(record)
    }

    pub async fn read_settings(&self, scope: &str, options: Options) -> Result<Document> {
        self.call(LIBRARY_INTERFACE, "ReadSettings", &(scope, options)).await.map(record)
    }

    pub async fn compose(&self, path: &str, text: &str, changes: &str, options: Options) -> Result<Document> {
        self.call(LIBRARY_INTERFACE, "Compose", &(path, text, changes, options)).await.map(record)
    }

    pub async fn save_document(&self, path: &str, version: &str, text: &str) -> Result<Document> {
        self.call(LIBRARY_INTERFACE, "Save", &(path, version, text)).await.map(record)
    }

    pub async fn create_definition(&self, kind: &str, name: &str, options: Options) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "Create", &(kind, name, options)).await
    }

    pub async fn rename_definition(&self, path: &str, name: &str) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "Rename", &(path, name)).await
    }

    pub async fn remove_definition(&self, path: &str) -> Result<Removal> {
        self.call(LIBRARY_INTERFACE, "Remove", &path).await.map(record)
    }

    pub async fn removals(&self) -> Result<Vec<Removal>> {
        self.call(LIBRARY_INTERFACE, "ListRemovals", &()).await.map(records)
    }

    pub async fn restore_definition(&self, removal: &str) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "Restore", &removal).await
    }

    pub async fn templates(&self) -> Result<Vec<Offer>> {
        self.call(LIBRARY_INTERFACE, "ListTemplates", &()).await.map(records)
    }

    pub async fn fetch_offers(&self, url: &str) -> Result<Vec<Offer>> {
        self.call(LIBRARY_INTERFACE, "Fetch", &url).await.map(records)
    }

    pub async fn updates(&self) -> Result<Vec<Offer>> {
        self.call(LIBRARY_INTERFACE, "ListUpdates", &()).await.map(records)
    }

    pub async fn import(&self, url: &str, commit: &str, source: &str, options: Options) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "Import", &(url, commit, source, options)).await
    }

    pub async fn marketplaces(&self) -> Result<Vec<Marketplace>> {
        self.call(LIBRARY_INTERFACE, "ListMarketplaces", &()).await.map(records)
    }

    pub async fn change_marketplace(&self, action: &str, which: &str) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "ChangeMarketplace", &(action, which)).await
    }

    pub async fn plugins(&self) -> Result<Vec<Plugin>> {
        self.call(LIBRARY_INTERFACE, "ListPlugins", &()).await.map(records)
    }

    pub async fn describe_plugin(&self, plugin: &str) -> Result<Vec<String>> {
        self.call(LIBRARY_INTERFACE, "DescribePlugin", &plugin).await
    }

    pub async fn change_plugin(&self, action: &str, plugin: &str) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "ChangePlugin", &(action, plugin)).await
    }

    pub async fn open_test_chat(&self, agent: &str, options: Options) -> Result<String> {
        self.call(LIBRARY_INTERFACE, "OpenTestChat", &(agent, options)).await
    }

    pub async fn start_workflow(&self, path: &str, folder: &str, input: &str) -> Result<WorkflowRun> {
        self.call(LIBRARY_INTERFACE, "StartWorkflow", &(path, folder, input)).await.map(record)
    }

    pub async fn workflow_runs(&self) -> Result<Vec<WorkflowRun>> {
        self.call(LIBRARY_INTERFACE, "ListWorkflowRuns", &()).await.map(records)
    }

    pub async fn await_workflow_run(&self, run: &str, revision: u32) -> Result<WorkflowRun> {
        self.call(LIBRARY_INTERFACE, "AwaitWorkflowRun", &(run, revision)).await.map(record)
    }

    pub async fn stop_workflow(&self, run: &str) -> Result<WorkflowRun> {
        self.call(LIBRARY_INTERFACE, "StopWorkflow", &run).await.map(record)
    }

    pub async fn retry_workflow(&self, run: &str, step: u32) -> Result<WorkflowRun> {
        self.call(LIBRARY_INTERFACE, "RetryWorkflow", &(run, step)).await.map(record)
    }
}
