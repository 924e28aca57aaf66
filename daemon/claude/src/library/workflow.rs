//! A workflow's file. Claude Code itself does not read these.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Workflow {
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub agent_slug: String,
    #[serde(default)]
    pub label: String,
}

impl Workflow {
    pub fn parse(text: &str) -> Result<Self, String> {
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("it is not a workflow: {error}"))
    }

    pub fn new_text(name: &str) -> String {
        let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
        format!("{:#}\n", serde_json::json!({"name": name, "description": "", "createdAt": now, "steps": []}))
    }
}
