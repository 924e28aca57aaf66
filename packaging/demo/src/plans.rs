//! The plans of the demo's repository, the report of its health, and what each works towards.

use std::path::Path;

use anyhow::Result;
use bullpen_dbus::Client;

use crate::write;

const CHANGES: [(&str, &str, &str); 3] = [
    (
        "rebuild-basket",
        "Rebuild the basket page",
        "- [x] 1.1 Read the basket from one store\n- [x] 1.2 Show each discount on its line\n\
         - [ ] 2.1 Keep the basket across devices\n- [ ] 2.2 Test it with an empty basket\n\
         - [ ] 3.1 Document the price rules\n",
    ),
    ("gift-cards", "Take gift cards", "- [x] 1.1 Store a card's balance\n- [ ] 1.2 Split a payment\n"),
    ("faster-images", "Load images sooner", "- [x] 1.1 Serve three sizes\n- [x] 1.2 Test on a slow line\n"),
];
const HEALTH: &str = r#"{"errors": 0, "warnings": 2, "tests": "passed", "typecheck": "passed"}"#;
const WORK: [(&str, &str); 2] = [("Billing", "Ship yearly plans"), ("Infra", "Drain the old nodes")];

pub fn write_files(project: &Path) -> Result<()> {
    for (name, title, tasks) in CHANGES {
        let change = project.join("openspec/changes").join(name);
        write(&change, "proposal.md", &format!("# {title}\n"))?;
        write(&change, "tasks.md", tasks)?;
    }
    write(&project.join(".bullpen"), "diagnostics.json", HEALTH)
}

pub async fn take_aim(client: &Client) -> Result<()> {
    client.focus("Storefront", "set", CHANGES[0].0, "2.1").await?;
    for (who, intent) in WORK {
        client.work(who, "set", intent).await?;
    }
    Ok(())
}
