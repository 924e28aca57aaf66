//! The office on Mesa's software renderer. The `frames` example does the measuring, inside a window.

use bullpen_tests::{Desktop, example};

use crate::table::{Target, count, lone_row, megabytes, millis, row};

pub fn all() {
    let (mut desktop, program) = (Desktop::default(), example("frames"));
    let measure = |desktop: &Desktop, words: &[&str]| -> Vec<f64> {
        let output = desktop.world.command(&program).args(words).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout)
            .unwrap()
            .split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect()
    };
    for renderer in ["gl", "cairo"] {
        desktop.world.set("GSK_RENDERER", renderer);
        let [empty, some, crowd] = measure(&desktop, &["times", "30", "200"])[..] else {
            panic!("three times")
        };
        let what = format!("A frame of 30 people, `{renderer}` renderer");
        row(&what, millis(some), ("An empty `GtkGLArea`", millis(empty)), Target::Times(2.5));
        row("Of 200", millis(crowd), ("The row above", millis(some)), Target::Times(2.0));
    }

    let [at_work, hidden, quiet] = measure(&desktop, &["rest"])[..] else { panic!("three counts") };
    assert!(at_work > 0.0, "frames are not being counted");
    lone_row("Frames in 5 s while hidden", count(hidden as u64), Target::AtMost(0.0));
    lone_row("The same, a minute after all work stopped", count(quiet as u64), Target::AtMost(0.0));

    let memory = measure(&desktop, &["memory", "10"]);
    row(
        "Private memory after 10,000 frames",
        megabytes(memory[9]),
        ("After 1,000", megabytes(memory[0])),
        Target::Times(1.05),
    );
}
