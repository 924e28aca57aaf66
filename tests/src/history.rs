//! A long made-up history, with the proportions of a real one.

use std::io;
use std::path::Path;

use bullpen_demo::{Thread, Tokens};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

const PROJECTS: usize = 25;
const DAYS: i64 = 90;
const DAY_SECONDS: i64 = 24 * 60 * 60;
const MODELS: [&str; 3] =
    ["claude-opus-4-5-20251101", "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001"];
const SPECIALISTS: [&str; 3] = ["Explore", "general-purpose", "Plan"];
const BRANCHES: [&str; 3] = ["main", "fix/timeouts", "feature/export"];
const COMMON_WORDS: &str = "the to and a of in it that is for with this test file add fix error should when \
    function type build return check update value config request user cache query migration naïve café 設定";
const SYLLABLES: &str =
    "ba ce di fo gu ha ji ko lu me ni po qua re si tu ve wo xa yo zen str ing tion al er on ex un com";
const VOCABULARY: usize = 30_000;
const SOURCE_BYTES: usize = 1 << 20;

/// Fills the configuration folder `claude` with about that many megabytes of transcripts from the
/// last 90 days, and returns the tokens in them. On one day, one size always gives the same files.
pub fn write_history(claude: &Path, megabytes: u64) -> Tokens {
    // `Thread` draws from this thread's generator, whose other users must not repeat themselves.
    let own_seed = fastrand::get_seed();
    fastrand::seed(1);
    let mut writer = Writer::new();
    let mut used = Tokens::default();
    while writer.bytes < megabytes * 1_000_000 {
        used += writer.conversation(claude).expect("the history can be written");
    }
    fastrand::seed(own_seed);
    used
}

struct Writer {
    words: Vec<String>,
    /// Tool output is cut from this.
    source: String,
    bytes: u64,
}

impl Writer {
    fn new() -> Self {
        let syllables: Vec<&str> = SYLLABLES.split(' ').collect();
        let coined = || (0..fastrand::usize(2..5)).map(|_| pick(&syllables)).collect::<String>();
        let words = COMMON_WORDS.split(' ').map(str::to_owned).chain(std::iter::repeat_with(coined));
        let mut writer = Self { words: words.take(VOCABULARY).collect(), source: String::new(), bytes: 0 };
        while writer.source.len() < SOURCE_BYTES {
            let (a, b, c) = (writer.word(), writer.word(), writer.word());
            let line = match fastrand::u8(..12) {
                0 => format!("\tlog(\"{a} \\\"{b}\\\"\\n\", {{\"usage\": {c}}});\n"),
                1 => format!("\u{1b}[32m✓\u{1b}[0m {a} › {b} — 完了 🎉\n"),
                2..5 => format!("    // {}\n", writer.sentence()),
                _ => format!("{:6}→    const {a} = await {b}.{c}(options);\n", fastrand::u16(..2000)),
            };
            writer.source += &line;
        }
        writer
    }

    fn conversation(&mut self, claude: &Path) -> io::Result<Tokens> {
        let project = &self.words[100 + fastrand::usize(..PROJECTS).min(fastrand::usize(..2 * PROJECTS))];
        let mut thread = Thread::new(claude, &format!("/home/user/code/{project}"))?;
        let yesterday = (Timestamp::now().as_second() / DAY_SECONDS - 1) * DAY_SECONDS;
        thread.clock = Timestamp::from_second(yesterday - fastrand::i64(0..(DAYS - 1) * DAY_SECONDS)).ok();
        (thread.model, thread.branch) = (pick(&MODELS), pick(&BRANCHES));
        for turn in 0..uneven(1, 44) {
            thread.prompt(&self.prose(uneven(1, 6)))?;
            if turn == 0 {
                thread.title(self.sentence().trim_end_matches('.'))?;
            }
            if fastrand::u8(..20) == 0 {
                self.run(&mut thread)?;
            }
            self.work(&mut thread, uneven(1, 24))?;
            thread.say(&self.prose(uneven(4, 60)))?;
            thread.finish_turn()?;
            let pause = SignedDuration::from_secs(fastrand::i64(10..600));
            thread.clock = thread.clock.map(|clock| clock + pause);
        }
        self.bytes += thread.transcript.metadata()?.len();
        Ok(thread.used)
    }

    fn run(&mut self, caller: &mut Thread) -> io::Result<()> {
        let mut run = caller.delegate(pick(&SPECIALISTS), &self.sentence(), &self.prose(4))?;
        self.work(&mut run, uneven(3, 60))?;
        let transcript = run.transcript.clone();
        caller.collect(run, &self.prose(uneven(4, 24)))?;
        self.bytes += transcript.metadata()?.len();
        Ok(())
    }

    fn work(&self, thread: &mut Thread, calls: usize) -> io::Result<()> {
        for _ in 0..calls {
            let sometimes =
                |sentences| if fastrand::u8(..4) == 0 { self.prose(sentences) } else { String::new() };
            let (file, output) = (format!("{}/src/{}.ts", thread.cwd, self.word()), self.output());
            let (tool, input, shown, details) = match fastrand::u8(..10) {
                ..4 => ("Read", json!({"file_path": file}), output, json!({"file": {"content": output}})),
                4..7 => {
                    let input = json!({"command": format!("npm test -- {}", self.word())});
                    ("Bash", input, output, json!({"stdout": output, "stderr": ""}))
                }
                7 => ("Grep", json!({"pattern": self.word()}), output, json!({"content": output})),
                _ => {
                    let (old, new) = (self.sentence(), self.sentence());
                    let patch = json!([{"lines": [format!("-{old}"), format!("+{new}")]}]);
                    let input = json!({"file_path": file, "old_string": old, "new_string": new});
                    ("Edit", input, "Updated.", json!({"originalFile": output, "structuredPatch": patch}))
                }
            };
            thread.explain_and_call(&sometimes(16), &sometimes(2), tool, input)?;
            thread.finish_call_with(shown, details)?;
        }
        Ok(())
    }

    /// Mostly a few lines, and now and then hundreds of kilobytes.
    fn output(&self) -> &str {
        let length = if fastrand::u8(..100) == 0 { uneven(30_000, 400_000) } else { uneven(60, 35_000) };
        let start = fastrand::usize(..SOURCE_BYTES - length);
        &self.source[self.source.floor_char_boundary(start)..self.source.floor_char_boundary(start + length)]
    }

    fn prose(&self, sentences: usize) -> String {
        (0..sentences).map(|_| self.sentence()).collect::<Vec<_>>().join(" ")
    }

    fn sentence(&self) -> String {
        (0..fastrand::usize(4..14)).map(|_| self.word()).collect::<Vec<_>>().join(" ") + "."
    }

    /// As in any language, a word's frequency falls with its rank.
    fn word(&self) -> &str {
        &self.words[uneven(1, VOCABULARY) - 1]
    }
}

/// From `least` up to `most`, with each order of magnitude as likely as the next.
fn uneven(least: usize, most: usize) -> usize {
    (least as f64 * (most as f64 / least as f64).powf(fastrand::f64())) as usize
}

fn pick<T: Copy>(choices: &[T]) -> T {
    choices[fastrand::usize(..choices.len())]
}
