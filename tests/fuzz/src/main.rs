#![no_main]

use std::sync::LazyLock;

use bullpen_fuzz::{CHECKS, Check};

static CHECK: LazyLock<Check> = LazyLock::new(|| {
    let wanted = std::env::var("BULLPEN_FUZZ").expect("BULLPEN_FUZZ names the parser");
    CHECKS.into_iter().find(|(name, _)| *name == wanted).expect("no parser has that name").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECK(input));
