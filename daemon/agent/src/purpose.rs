//! What a tool call is for, by its tool, its file or the words of its command.

use bullpen_core::Purpose;

/// In the name of an MCP tool.
const READING_VERBS: &[&str] = &["get", "list", "read", "search", "find", "fetch", "view", "show"];
#[rustfmt::skip]
const READING_PROGRAMS: &[&str] = &[
    "cat", "cd", "cut", "diff", "du", "echo", "fd", "file", "find", "grep", "head", "jq", "less", "ls", "pwd", "rg",
    "sed", "sort", "stat", "tail", "tree", "uniq", "wc", "which", "test", "true",
];
const READING_GIT: &[&str] = &["status", "log", "diff", "show", "blame", "grep", "ls-files", "rev-parse"];
#[rustfmt::skip]
const CHECKING_WORDS: &[&str] = &[
    "test", "tests", "check", "lint", "typecheck", "validate", "verify", "vet", "clippy", "nextest", "pytest", "unittest",
    "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "tox", "tsc", "eslint", "mypy", "pyright", "flake8",
    "pylint", "rubocop", "shellcheck",
];
/// They run what their first words name.
#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "bash", "bun", "bundle", "cargo", "deno", "dotnet", "env", "exec", "go", "gradle", "gradlew", "just", "make", "meson",
    "mix", "mvn", "ninja", "node", "npm", "npx", "openspec", "playwright", "pnpm", "poetry", "python", "python3", "ruff", "run", "sh",
    "swift", "time", "timeout", "uv", "uvx", "yarn",
];

pub fn of_mcp_tool(name: &str) -> Purpose {
    if has_word(name, READING_VERBS) { Purpose::Reads } else { Purpose::Other }
}

pub fn of_edit(file: &str) -> Purpose {
    let name = file.rsplit('/').next().unwrap_or(file);
    let is_claudes = |folder: &str| file.contains(".claude/") && file.contains(folder);
    let is_memory = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "MEMORY.md", "SKILL.md"].contains(&name);
    if is_memory
        || is_claudes("/memory/")
        || file.contains(".claude/skills/")
        || file.contains(".claude/rules/")
    {
        Purpose::Learns
    } else {
        Purpose::Changes
    }
}

/// A command checks if any of its parts does, and reads if all of them do.
pub fn of_command(command: &str) -> Purpose {
    let plain = command.replace("2>&1", "").replace("2>/dev/null", "");
    // What follows is the text of a file, and no command.
    let (plain, _) = plain.split_once("<<").unwrap_or((&plain, ""));
    let parts = plain.split(['\n', ';', '|', '&']).filter(|part| !part.trim().is_empty());
    let purposes = Vec::from_iter(parts.map(of_simple_command));
    match () {
        () if purposes.contains(&Purpose::Checks) => Purpose::Checks,
        () if purposes.iter().all(|purpose| *purpose == Purpose::Reads) => Purpose::Reads,
        () if purposes.contains(&Purpose::Changes) => Purpose::Changes,
        () => Purpose::Other,
    }
}

fn of_simple_command(command: &str) -> Purpose {
    let is_option =
        |word: &&str| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=');
    let mut words = command.split_whitespace().filter(|word| !is_option(word));
    let first = words.clone().next().unwrap_or_default();
    let writes =
        command.contains('>') || first == "sed" && command.contains(" -i") || command.contains(" -delete");
    match first {
        _ if READING_PROGRAMS.contains(&first) => {
            if writes {
                Purpose::Changes
            } else {
                Purpose::Reads
            }
        }
        "git" if words.clone().nth(1).is_some_and(|verb| READING_GIT.contains(&verb)) => Purpose::Reads,
        "git" | "cp" | "mv" | "rm" | "mkdir" | "touch" | "patch" | "ln" | "chmod" | "tee" => Purpose::Changes,
        _ => {
            let name = |word: &'_ str| word.rsplit('/').next().unwrap_or(word).to_owned();
            let run = words.find(|word| !RUNNERS.contains(&&*name(word))).map(name);
            if run.is_some_and(|run| has_word(&run, CHECKING_WORDS)) {
                Purpose::Checks
            } else {
                Purpose::Other
            }
        }
    }
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_known_by_what_it_runs_and_not_by_what_it_mentions() {
        let checks = [
            "npm test",
            "cd api && CI=1 npm run test:unit 2>&1 | tail -5",
            "timeout 60 cargo clippy --all-targets",
            "python3 -m pytest -q > out.txt",
            "./scripts/run-tests.sh",
        ];
        let reads = ["ls tests", "git status && git diff | head", "grep -r test . 2>/dev/null", "test -e a"];
        let changes =
            ["git commit -m 'test it'", "cat > a.sh <<EOF\nnpm test\nEOF", "sed -i s/a/b/ x", "rm -r tests"];
        let others = ["npm install jest", "cargo build", "curl localhost/test", "sh gate.sh"];
        for (purpose, commands) in [
            (Purpose::Checks, &checks[..]),
            (Purpose::Reads, &reads),
            (Purpose::Changes, &changes),
            (Purpose::Other, &others),
        ] {
            commands.iter().for_each(|command| assert_eq!(of_command(command), purpose, "{command}"));
        }
    }

    #[test]
    fn only_memory_and_skills_are_learning() {
        for file in ["/w/CLAUDE.md", "/h/.claude/projects/w/memory/a.md", "/w/.claude/skills/a/run.sh"] {
            assert_eq!(of_edit(file), Purpose::Learns, "{file}");
        }
        for file in ["/w/src/memory/a.rs", "/w/.claude/settings.json", "/w/skills/a.rs"] {
            assert_eq!(of_edit(file), Purpose::Changes, "{file}");
        }
    }
}
