//! What the daemon holds between two rounds.

use std::fmt;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bullpen_tests::World;

struct Figure {
    name: &'static str,
    /// How far it may differ between stretches of rounds for no lasting reason.
    noise: u64,
    /// What a single round adds to that, and many average out.
    jitter: u64,
    outlives_daemons: bool,
}

const FIGURES: [Figure; 5] = [
    // It follows how many screens happen to be awake.
    Figure { name: "memory kB", noise: 12_000, jitter: 80_000, outlives_daemons: false },
    Figure { name: "descriptors", noise: 16, jitter: 0, outlives_daemons: false },
    Figure { name: "watches", noise: 16, jitter: 0, outlives_daemons: false },
    Figure { name: "processes", noise: 8, jitter: 0, outlives_daemons: true },
    // A flooded terminal's fills to 16 MiB between two saves of its screen.
    Figure { name: "spools kB", noise: 17_000, jitter: 0, outlives_daemons: true },
];

pub struct Census([u64; FIGURES.len()]);

impl Census {
    pub fn take(world: &World) -> Self {
        let daemon = PathBuf::from(format!("/proc/{}", world.daemon_pid()));
        let status = fs::read_to_string(daemon.join("status")).unwrap();
        let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
        let descriptors = entries(&daemon.join("fdinfo"));
        let watches_of = |info| fs::read_to_string(info).unwrap_or_default().matches("inotify wd:").count();
        // A closed terminal has no FIFO, and is history.
        let keepers =
            ["keepers", "terminals"].map(|kind| entries(&world.path(".local/state/bullpen").join(kind)));
        let spools = keepers.iter().flatten().filter(|folder| folder.join("bell").exists());
        let blocks =
            spools.flat_map(|folder| entries(folder)).flat_map(fs::metadata).map(|file| file.blocks());
        Self([
            memory.unwrap().trim().parse().unwrap(),
            descriptors.len() as u64,
            descriptors.iter().map(watches_of).sum::<usize>() as u64,
            world.processes().len() as u64,
            blocks.sum::<u64>() / 2,
        ])
    }
}

impl fmt::Display for Census {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        FIGURES
            .iter()
            .zip(self.0)
            .try_for_each(|(Figure { name, .. }, figure)| write!(formatter, "{name} {figure:6}  "))
    }
}

/// The first third of the calm rounds warms the daemon up, and the last is compared with the second. What
/// outlives a daemon is compared with the first stormy rounds too.
pub fn assert_flat(stormy: &[Census], calm: &[Census]) {
    let third = calm.len() / 3;
    let (first, second, last) =
        (&stormy[..stormy.len().div_ceil(3)], &calm[third..2 * third], &calm[2 * third..]);
    for (place, Figure { name, noise, jitter, outlives_daemons }) in FIGURES.into_iter().enumerate() {
        let figures = |rounds: &[Census]| Vec::from_iter(rounds.iter().map(|census| census.0[place]));
        let median = |rounds| *figures(rounds).select_nth_unstable(rounds.len() / 2).1;
        for earlier in [second].into_iter().chain(outlives_daemons.then_some(first)) {
            assert!(
                median(last) <= median(earlier) + noise + jitter / third as u64,
                "{name} grew: {:?}, then {:?}",
                figures(stormy),
                figures(calm)
            );
        }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
