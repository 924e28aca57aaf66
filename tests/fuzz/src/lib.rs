//! What must hold of each of our parsers, whatever its input. None may panic.

use std::fs;

use bullpen_agent::transcript::page::Place;
use bullpen_agent::transcript::{Bookmark, Transcript};
use bullpen_agent::{Skipped, Transcripts};
use bullpen_claude::frontmatter::{self, Document};
use bullpen_claude::stream;
use bullpen_claude::transcript::Projects;
use bullpen_core::{Hearing, SessionId, SessionTracker, Time};
use bullpen_screen::{Colors, Effects, Screen, Size};

pub type Check = fn(&[u8]);

/// Each has a folder of that name in `seeds`.
pub const CHECKS: [(&str, Check); 4] =
    [("transcript", transcript), ("stream", stream), ("frontmatter", frontmatter), ("screen", screen)];

const NOW: Time = Time(2_000_000_000_000);

/// Every reader takes it, what is shown of it is one clean line, and its pages are in order.
fn transcript(input: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let session = SessionId::new("s").unwrap();
    let transcript = Transcript { path: file.path().to_owned(), session: Some(session.clone()), run: None };

    let mut tracker = SessionTracker::default();
    tracker
        .hear(Hearing { session: session.clone(), cwd: "/".to_owned(), facts: Vec::new(), claim: None }, NOW);
    let reader = Projects::original("/".into());
    let mut observe = |at, fact| tracker.observe(&session, at, fact);
    reader.follow(transcript.clone()).read(NOW, &mut Skipped::default(), &mut observe).unwrap();
    for view in tracker.take_changes(NOW).sessions {
        let mut shown =
            [view.activity, view.title, view.model, view.branch, view.skill].into_iter().flatten();
        assert!(shown.all(|text| !text.contains(char::is_control)));
    }

    reader.digest(&transcript, Bookmark::default(), Vec::new(), u64::MAX).unwrap();
    reader.scan_usage(&transcript, Bookmark::default(), "", u64::MAX).unwrap();
    reader.fate(file.path(), 0, "m").unwrap();
    let (messages, _) = reader.page(&Place::Session(transcript.path), u64::MAX, 1000).unwrap();
    assert!(messages.is_sorted_by_key(|message| message.offset));
}

fn stream(input: &[u8]) {
    input.split(|byte| *byte == b'\n').for_each(|line| drop(stream::read(line, "/")));
}

/// The first line is a value, and the rest a file. A field that is set reads back, and nothing else is lost.
fn frontmatter(input: &[u8]) {
    let Some((value, file)) = str::from_utf8(input).ok().and_then(|text| text.split_once('\n')) else {
        return;
    };
    let before = Document::parse(file);
    before.surprises();
    for key in ["description", "tools"] {
        let Ok(edited) = frontmatter::set_field(file, key, Some(value)) else { continue };
        let after = Document::parse(&edited);
        for other in before.fields().keys().filter(|other| *other != key) {
            assert!(after.has(other));
        }
        assert_eq!(before.body, after.body);
        assert!(key == "tools" || after.shown(key).unwrap_or_default() == value.trim());
    }
}

/// What passes the filter, and a replay, ask a viewer's terminal nothing, and hold no raw C1 control.
fn screen(input: &[u8]) {
    let blank = || Screen::new(Size { columns: 20, rows: 5 }, Colors { foreground: 0, background: 0 });
    let (mut ours, mut effects) = (blank(), Effects { shown: Some(Vec::new()), ..Effects::default() });
    assert!(ours.feed(input, &mut effects) <= input.len());
    ours.resize(Size { columns: 11, rows: 3 });
    for shown in [String::from_utf8(effects.shown.unwrap()).unwrap(), ours.replay(true).text] {
        assert!(!shown.contains(|character| matches!(character, '\0' | '\u{80}'..='\u{9f}')));
        assert!(!shown.contains("\x1b]52;"), "it would set the clipboard");
        let mut viewers = Effects::default();
        blank().feed(shown.as_bytes(), &mut viewers);
        assert!(viewers.replies.is_empty());
    }
}

/// What fuzzing has found is kept among the seeds.
#[test]
fn every_seed_passes_whole_and_cut_short() {
    for (name, check) in CHECKS {
        for seed in fs::read_dir(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let seed = fs::read(seed.unwrap().path()).unwrap();
            (0..=50).for_each(|part| check(&seed[..seed.len() * part / 50]));
        }
    }
}
