//! The lines that Claude Code takes.

use bullpen_agent::driver::{Control, Handling, Image};
use bullpen_agent::json::line;
use bullpen_agent::prompt::{Answer, Prompt};
use serde_json::{Value, json};

/// The id of the hook that stops a process before a call to the model.
pub(super) const GATE: &str = "bullpen-gate";
/// One of these comes before each call: the first of a turn, the first of a subagent, and any after a tool.
const BEFORE_THE_MODEL: [&str; 3] = ["UserPromptSubmit", "SubagentStart", "PostToolBatch"];
/// Claude Code goes on when a hook times out. This is 23 days, nearly the longest that its timers take.
const GATE_SECONDS: u32 = 2_000_000;

/// Claude Code ignores a message whose `id` it has had before.
pub fn message(id: &str, text: &str, images: &[Image]) -> Vec<u8> {
    let image = |Image { media_type, base64 }: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}});
    // The API refuses an empty text block.
    let words = (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
    let content: Value =
        if images.is_empty() { text.into() } else { images.iter().map(image).chain(words).collect() };
    line(&json!({"type": "user", "uuid": id, "message": {"role": "user", "content": content}}))
}

pub fn control(id: &str, control: Control<'_>) -> Handling {
    let request = match control {
        Control::Open(_) => return Handling::done(),
        Control::Greet => json!({"subtype": "initialize"}),
        Control::Interrupt => json!({"subtype": "interrupt", "cancel_queued": true}),
        Control::Withdraw(id) => json!({"subtype": "cancel_async_message", "message_uuid": id}),
        Control::Mode(mode) => json!({"subtype": "set_permission_mode", "mode": mode}),
        Control::Model(model) => json!({"subtype": "set_model", "model": model}),
        Control::Gate(is_up) => {
            let callback = json!([{"hookCallbackIds": [GATE], "timeout": GATE_SECONDS}]);
            let hooks = BEFORE_THE_MODEL.iter().filter(|_| is_up).map(|event| (*event, callback.clone()));
            json!({"subtype": "initialize", "hooks": Value::from_iter(hooks)})
        }
        Control::Rules(rules) => {
            json!({"subtype": "apply_flag_settings", "settings": {"permissions": {"allow": rules}}})
        }
    };
    Handling::Ask(line(&json!({"type": "control_request", "request_id": id, "request": request})))
}

/// A second answer to one request is ignored.
pub fn answer(request: &str, prompt: &Prompt, answer: &Answer) -> Vec<u8> {
    success(request, &prompt.native.reply(answer))
}

pub fn pass(request: &str) -> Vec<u8> {
    success(request, &json!({}))
}

fn success(request: &str, response: &Value) -> Vec<u8> {
    let response = json!({"subtype": "success", "request_id": request, "response": response});
    line(&json!({"type": "control_response", "response": response}))
}

/// The reply to an [`bullpen_agent::driver::Event::Unsupported`].
pub fn refusal(request: &str, kind: &str) -> Vec<u8> {
    let error = format!("Bullpen does not support the request {kind}");
    line(
        &json!({"type": "control_response", "response": {"subtype": "error", "request_id": request, "error": error}}),
    )
}
