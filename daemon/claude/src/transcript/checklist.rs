//! The agent's list of things to do. `TodoWrite` gives all of it each time. The `Task` tools change one item
//! by its number, so the list at such a call is made from the results before it.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use bullpen_agent::Skipped;

use super::line::{Item, Line};
use bullpen_agent::json::Object;
use bullpen_agent::transcript::lines::Lines;

/// An item that was made further back than this is named by its number.
const LOOK_BACK_BYTES: u64 = 16 << 20;
const MOST_ITEMS: usize = 200;
/// Only a line with one of these is parsed.
const SIGNS: [&str; 3] = [r#""task":{"#, r#""updatedFields""#, r#""tasks":["#];

struct Task {
    id: String,
    subject: String,
    status: String,
}

fn line(status: &str, text: &str) -> String {
    let mark = match status {
        "completed" => 'x',
        "in_progress" => '>',
        _ => ' ',
    };
    format!("[{mark}] {}\n", text.replace('\n', " "))
}

pub(super) fn of_items(items: &[Object<'_>]) -> String {
    items.iter().map(|item| line(&item.string("status"), &item.string("content"))).collect()
}

/// The whole list after each call whose result is in `span`, by the id of the call.
pub(super) fn after_each_call(path: &Path, span: Range<u64>) -> io::Result<HashMap<String, String>> {
    let mut lines = Lines::open(path)?;
    let from = lines.start_of_line(span.start.saturating_sub(LOOK_BACK_BYTES))?;
    let (mut tasks, mut lists) = (Vec::new(), HashMap::new());
    lines.forwards(from, span.end - from, |offset, bytes| {
        if !SIGNS.iter().any(|sign| bytes.contains_str(sign)) {
            return;
        }
        let text = bytes.to_str_lossy();
        for item in Line::parse(&text, &mut Skipped::default()).items {
            let Item::Result(result) = item else { continue };
            apply(&mut tasks, &result.details);
            if offset >= span.start {
                lists.insert(result.id, tasks.iter().map(|task| line(&task.status, &task.subject)).collect());
            }
        }
    })?;
    Ok(lists)
}

fn apply(tasks: &mut Vec<Task>, result: &Object<'_>) {
    let read = |task: &Object<'_>| Task {
        id: task.string("id"),
        subject: task.string("subject"),
        status: task.string("status"),
    };
    let change = result.object("statusChange");
    if result.has("tasks") {
        *tasks = result.objects("tasks").iter().map(read).collect();
    } else if let Some(status) = change.text("to") {
        let id = result.string("taskId");
        match tasks.iter_mut().find(|task| task.id == id) {
            Some(task) => task.status = status.into_owned(),
            None => tasks.push(Task { subject: format!("Task {id}"), id, status: status.into_owned() }),
        }
        tasks.retain(|task| task.status != "deleted");
    } else if result.object("task").has("subject") {
        // A list that is all done has nothing to say about the next piece of work.
        let new = read(&result.object("task"));
        if new.status.is_empty() && tasks.iter().all(|task| task.status == "completed") {
            tasks.clear();
        }
        if tasks.iter().all(|task| task.id != new.id) {
            tasks.push(new);
        }
    }
    tasks.drain(..tasks.len().saturating_sub(MOST_ITEMS));
}
