//! Writes one transcript, of a session or of a specialist's run, line for line as Claude Code does.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::AddAssign;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
    }
}

/// Where the conversation would have been compacted.
const FULL_CONTEXT: u64 = 160_000;

pub struct Thread {
    /// The session's, for a run too.
    pub id: String,
    pub transcript: PathBuf,
    pub cwd: String,
    pub model: &'static str,
    pub branch: &'static str,
    /// For a conversation in the past: the time of its last line.
    pub clock: Option<Timestamp>,
    /// What its replies have used so far, with those of the runs that it has collected.
    pub used: Tokens,
    /// A run's id, and the call that started it.
    run: Option<(String, String)>,
    runs_folder: PathBuf,
    last_line: Option<String>,
    last_call: String,
    context: u64,
}

impl Thread {
    /// A new conversation in `cwd`, among the files of the configuration folder `claude`.
    pub fn new(claude: &Path, cwd: &str) -> io::Result<Self> {
        let mut folder = cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        folder.truncate(200);
        let (id, project) = (uuid(), claude.join("projects").join(folder));
        fs::create_dir_all(&project)?;
        Ok(Self {
            transcript: project.join(format!("{id}.jsonl")),
            runs_folder: project.join(&id).join("subagents"),
            id,
            cwd: cwd.to_owned(),
            model: "claude-opus-5-6",
            branch: "main",
            clock: None,
            used: Tokens::default(),
            run: None,
            last_line: None,
            last_call: String::new(),
            context: 0,
        })
    }

    pub fn run_id(&self) -> Option<&str> {
        self.run.as_ref().map(|(id, _)| id.as_str())
    }

    pub fn title(&self, title: &str) -> io::Result<()> {
        let line = json!({"type": "ai-title", "aiTitle": title, "sessionId": self.id});
        self.append(format!("{line}\n").as_bytes())
    }

    pub fn prompt(&mut self, text: &str) -> io::Result<()> {
        self.log(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// A reply that ends the turn.
    pub fn say(&mut self, text: &str) -> io::Result<()> {
        self.reply(vec![json!({"type": "text", "text": text})], "end_turn")
    }

    /// Makes a call, which runs until [`Thread::finish_call`].
    pub fn call(&mut self, tool: &str, input: Value) -> io::Result<()> {
        self.explain_and_call("", "", tool, input)
    }

    /// The same, in a reply that begins with thinking and with text, unless those are empty.
    pub fn explain_and_call(
        &mut self,
        thinking: &str,
        text: &str,
        tool: &str,
        input: Value,
    ) -> io::Result<()> {
        self.last_call = format!("toolu_{}", hex(24));
        let blocks = [
            (!thinking.is_empty())
                .then(|| json!({"type": "thinking", "thinking": thinking, "signature": hex(64)})),
            (!text.is_empty()).then(|| json!({"type": "text", "text": text})),
            Some(json!({"type": "tool_use", "id": self.last_call, "name": tool, "input": input})),
        ];
        self.reply(blocks.into_iter().flatten().collect(), "tool_use")
    }

    pub fn finish_call(&mut self) -> io::Result<()> {
        self.finish_call_with("ok", json!({}))
    }

    /// `details` is what Claude Code keeps for itself, beside the `output` that the model reads.
    pub fn finish_call_with(&mut self, output: &str, details: Value) -> io::Result<()> {
        self.log_result(self.last_call.clone(), output, details)
    }

    /// Calls a specialist, and returns the run's own thread.
    pub fn delegate(&mut self, specialist: &str, description: &str, brief: &str) -> io::Result<Self> {
        self.call(
            "Agent",
            json!({"description": description, "subagent_type": specialist, "prompt": brief}),
        )?;
        let id = format!("a{}", hex(16));
        let meta = json!({
            "agentType": specialist,
            "description": description,
            "toolUseId": self.last_call,
            "parentAgentId": self.run_id(),
        });
        fs::create_dir_all(&self.runs_folder)?;
        fs::write(self.runs_folder.join(format!("agent-{id}.meta.json")), meta.to_string())?;
        let mut run = Self {
            id: self.id.clone(),
            transcript: self.runs_folder.join(format!("agent-{id}.jsonl")),
            cwd: self.cwd.clone(),
            model: "claude-haiku-4-5-20251001",
            used: Tokens::default(),
            run: Some((id, self.last_call.clone())),
            runs_folder: self.runs_folder.clone(),
            last_line: None,
            last_call: String::new(),
            context: 0,
            ..*self
        };
        run.prompt(brief)?;
        Ok(run)
    }

    /// Ends a run that this thread started, and takes its answer.
    pub fn collect(&mut self, mut run: Self, answer: &str) -> io::Result<()> {
        run.say(answer)?;
        self.clock = self.clock.max(run.clock);
        self.used += run.used;
        let (id, call) = run.run.unwrap_or_default();
        let usage = json!({"input_tokens": run.used.input, "output_tokens": run.used.output});
        self.log_result(call, answer, json!({"status": "completed", "agentId": id, "usage": usage}))
    }

    pub fn finish_turn(&mut self) -> io::Result<()> {
        self.log(json!({"type": "system", "subtype": "turn_duration"}))
    }

    pub fn fail(&mut self, message: &str) -> io::Result<()> {
        let reply = json!({"model": "<synthetic>", "content": [{"type": "text", "text": message}]});
        self.log(json!({"type": "assistant", "isApiErrorMessage": true, "message": reply}))
    }

    /// Adds a line, with the fields that every line has.
    pub fn log(&mut self, fields: Value) -> io::Result<()> {
        if let Some(clock) = &mut self.clock {
            *clock += SignedDuration::from_millis(fastrand::i64(200..6000));
        }
        let id = uuid();
        let mut line = Map::new();
        line.insert("parentUuid".into(), self.last_line.replace(id.clone()).into());
        line.insert("isSidechain".into(), self.run.is_some().into());
        let common = json!({
            "uuid": id,
            "timestamp": format!("{:.3}", self.clock.unwrap_or_else(Timestamp::now)),
            "userType": "external",
            "cwd": self.cwd,
            "sessionId": self.id,
            "version": "2.1.358",
            "gitBranch": self.branch,
        });
        let run = self.run_id().map(|run| json!({"agentId": run}));
        let entries = |part: Value| if let Value::Object(entries) = part { entries } else { Map::new() };
        line.extend(run.into_iter().chain([fields]).flat_map(entries));
        for (key, value) in entries(common) {
            line.entry(key).or_insert(value);
        }
        let line = Value::Object(line);
        self.append(format!("{line}\n").as_bytes())
    }

    /// Adds bytes as they are.
    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        File::options().create(true).append(true).open(&self.transcript)?.write_all(bytes)
    }

    /// Each block gets a line, and each of those repeats the reply's id and usage.
    fn reply(&mut self, blocks: Vec<Value>, stop_reason: &str) -> io::Result<()> {
        self.context %= FULL_CONTEXT;
        let tokens = Tokens {
            input: fastrand::u64(1..12),
            output: fastrand::u64(40..900),
            cache_read: self.context,
            cache_write: if self.context == 0 { 16_000 } else { fastrand::u64(200..3000) },
        };
        self.context += tokens.cache_write;
        self.used += tokens;
        let (id, request) = (format!("msg_{}", hex(24)), format!("req_{}", hex(24)));
        for block in blocks {
            let usage = json!({
                "input_tokens": tokens.input,
                "cache_creation_input_tokens": tokens.cache_write,
                "cache_read_input_tokens": tokens.cache_read,
                "output_tokens": tokens.output,
                "service_tier": "standard",
                "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": tokens.cache_write},
            });
            let message = json!({
                "model": self.model, "id": id, "type": "message", "role": "assistant", "content": [block],
                "stop_reason": stop_reason, "usage": usage,
            });
            self.log(json!({"message": message, "requestId": request, "type": "assistant"}))?;
        }
        Ok(())
    }

    fn log_result(&mut self, call: String, output: &str, details: Value) -> io::Result<()> {
        let result = json!({"tool_use_id": call, "type": "tool_result", "content": output});
        self.log(json!({"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": details}))
    }
}

fn hex(digits: usize) -> String {
    (0..digits).map(|_| fastrand::digit(16)).collect()
}

fn uuid() -> String {
    [8, 4, 4, 4, 12].map(hex).join("-")
}
