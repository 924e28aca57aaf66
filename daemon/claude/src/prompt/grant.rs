//! What "Always" grants.
//!
//! Claude Code's suggestions mix rules, folders and changes of mode, and `touch a` comes with all
//! three. A rule is enough by itself, and is the narrowest. With none, it takes the others together
//! to stop the asking. Nothing is granted that cannot be put into words.

use bullpen_agent::prompt::visible;
use serde_json::{Value, json};

use bullpen_agent::json::Object;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Grant {
    pub updates: Vec<Value>,
    pub words: String,
}

impl Grant {
    pub fn narrowest(suggestions: &[Object<'_>]) -> Option<Self> {
        let of_kind = |kind: &str, describe: fn(&Object<'_>) -> Option<String>| {
            let described = suggestions.iter().filter(|one| one.is("type", kind)).filter_map(|one| {
                let words = format!("{} {}", describe(one)?, reach(&one.text("destination")?)?);
                Some((serde_json::from_str::<Value>(&one.to_json()).ok()?, words))
            });
            let (updates, words): (Vec<Value>, Vec<String>) = described.unzip();
            (!updates.is_empty()).then(|| Self { updates, words: visible(&words.join("; ")) })
        };
        let edits = |one: &Object<'_>| one.is("type", "setMode") && one.is("mode", "acceptEdits");
        of_kind("addRules", rules).or_else(|| {
            let needed = of_kind("addDirectories", folders)
                .into_iter()
                .chain(suggestions.iter().any(edits).then(Self::auto_edit));
            needed.reduce(|a, b| Self {
                updates: [a.updates, b.updates].concat(),
                words: format!("{}. {}", a.words, b.words),
            })
        })
    }

    pub fn label(&self) -> String {
        let listed =
            |key: &'static str| self.updates.iter().filter_map(move |one| one[key].as_array()).flatten();
        let rules =
            listed("rules").filter_map(|rule| rule["ruleContent"].as_str().or(rule["toolName"].as_str()));
        let allowed = Vec::from_iter(rules.chain(listed("directories").filter_map(Value::as_str))).join(", ");
        let edits = self.updates.iter().any(|update| update["type"] == "setMode");
        visible(&match (&*allowed, edits) {
            ("", _) => "Always Allow Edits".to_owned(),
            (_, true) => format!("Always Allow Edits and {allowed}"),
            (_, false) => format!("Always Allow {allowed}"),
        })
    }

    pub fn local_rules(&self) -> impl Iterator<Item = String> {
        let local = self.updates.iter().filter(|update| update["destination"] == "localSettings");
        let rules = local.filter_map(|update| update["rules"].as_array()).flatten();
        rules.filter_map(|rule| {
            let tool = rule["toolName"].as_str()?;
            let escaped =
                |content: &str| content.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)");
            Some(
                rule["ruleContent"]
                    .as_str()
                    .map_or(tool.to_owned(), |content| format!("{tool}({})", escaped(content))),
            )
        })
    }

    pub fn auto_edit() -> Self {
        let words =
            "Switches to Auto-edit, in which files in the project are changed without asking".to_owned();
        Self { updates: vec![mode_change("acceptEdits")], words }
    }
}

pub(super) fn mode_change(mode: &str) -> Value {
    json!({"type": "setMode", "mode": mode, "destination": "session"})
}

fn rules(suggestion: &Object<'_>) -> Option<String> {
    let rule = |rule: &Object<'_>| match rule.text("ruleContent") {
        Some(content) => format!("{}({content})", rule.string("toolName")),
        None => format!("every use of {}", rule.string("toolName")),
    };
    let rules: Vec<String> = suggestion.objects("rules").iter().map(rule).collect();
    (suggestion.is("behavior", "allow") && !rules.is_empty())
        .then(|| format!("Allows {}", rules.join(" and ")))
}

fn folders(suggestion: &Object<'_>) -> Option<String> {
    let folders = suggestion.strings("directories");
    (!folders.is_empty()).then(|| format!("Gives access to {}", folders.join(" and ")))
}

fn reach(destination: &str) -> Option<&'static str> {
    Some(match destination {
        "session" => "until its process ends",
        "localSettings" => "in this project, by a rule in .claude/settings.local.json",
        "projectSettings" => "for everyone in this project, by a rule in .claude/settings.json",
        "userSettings" => "in all your projects, by a rule in your settings.json",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prompt::prompt;
    use bullpen_agent::prompt::Answer;

    #[test]
    fn only_what_is_described_is_granted() {
        let rule = json!({"type": "addRules", "behavior": "allow", "destination": "localSettings",
                          "rules": [{"toolName": "Bash", "ruleContent": "touch a *"}]});
        let folder = json!({"type": "addDirectories", "directories": ["/x"], "destination": "session"});
        let (edits, all) = (mode_change("acceptEdits"), mode_change("bypassPermissions"));
        for (suggestions, granted, words) in [
            (json!([edits, folder, rule]), json!([rule]), "Allows Bash(touch a *) in this project"),
            (
                json!([edits, folder]),
                json!([folder, edits]),
                "Gives access to /x until its process ends. Switches",
            ),
            (json!([all, edits]), json!([edits]), "Switches to Auto-edit"),
        ] {
            let prompt = prompt("Bash", json!({}), suggestions);
            assert_eq!(prompt.native.reply(&Answer::Always)["updatedPermissions"], granted);
            assert!(prompt.always.unwrap().starts_with(words));
        }
        let unknown = json!({"type": "addDirectories", "directories": ["/"], "destination": "later"});
        assert_eq!(prompt("Bash", json!({}), json!([all, unknown])).always, None);
    }
}
