//! A throwaway user, and the programs that run as them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;

use bullpen_dbus::{BUS_NAME, Client, Host, Paths, ROOT_PATH, Start};
use bullpen_demo::{Actor, Thread};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::programs::{self, INSTALL_HINT};
use crate::{DEADLINE, eventually, fits, until};

/// It names no service folder, so nothing of the machine's is started on demand.
const BUS_CONFIG: &str = r#"<busconfig>
  <type>session</type>
  <listen>unix:runtime=yes</listen>
  <policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy>
</busconfig>"#;

pub struct World {
    home: TempDir,
    environment: BTreeMap<String, OsString>,
    children: Mutex<Vec<Child>>,
    /// For a user of a [`crate::Machine`]: its first process, and the user's id.
    inside: Option<(String, u32)>,
}

impl Default for World {
    fn default() -> Self {
        let mut world = Self::without_bus();
        world.set("XDG_RUNTIME_DIR", world.path("run"));
        fs::write(world.path("bus.conf"), BUS_CONFIG).unwrap();
        world.start_bus();
        world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", world.path("run/bus").display()));
        world
    }
}

impl World {
    pub(crate) fn without_bus() -> Self {
        // Under /tmp, since a socket's path may be only about a hundred bytes long.
        let home = tempfile::Builder::new().prefix("bullpen-").tempdir_in("/tmp").unwrap();
        let mut world = Self { home, environment: BTreeMap::new(), children: Mutex::default(), inside: None };
        for folder in ["run", "tmp", "project"] {
            fs::create_dir(world.path(folder)).unwrap();
        }
        world.set("HOME", world.home.path().to_owned());
        world.set("TMPDIR", world.path("tmp"));
        world.set("PATH", format!("{}:/usr/bin:/bin", programs::built().display()));
        world.set("LANG", "C.UTF-8");
        world.set("BULLPEN_PORT", "0");
        world
    }

    /// Again, for a test that has ended it.
    pub fn start_bus(&self) {
        let mut bus = self.command("dbus-daemon");
        bus.args(["--nofork", "--print-address", "--config-file"]).arg(self.path("bus.conf"));
        self.start_and_read_line(bus.stderr(Stdio::null()));
    }

    pub(crate) fn enter(&mut self, init: &str, uid: u32) {
        self.inside = Some((init.to_owned(), uid));
        ["run", "tmp", "project"].iter().for_each(|folder| self.hand_over(&self.path(folder)));
    }

    fn hand_over(&self, path: &Path) {
        let Some((_, uid)) = self.inside else { return };
        for path in path.ancestors().take_while(|path| path.starts_with(self.home.path())) {
            std::os::unix::fs::chown(path, Some(uid), None).unwrap();
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        self.hand_over(&path);
    }

    /// Copies the daemon's and the command's programs from one folder to another, as an upgrade does.
    pub fn install(&self, from: &Path, to: &str) {
        for name in ["bullpen", "bullpend", "bullpen-keeper"] {
            let [from, to] = [from.join(name), self.path(to).join(name)];
            self.run(&["install", "-D", from.to_str().unwrap(), to.to_str().unwrap()]);
        }
    }

    pub fn write_program(&self, relative: &str, script: &str) {
        // By another process, since one of ours that forks meanwhile would keep the file open and busy.
        self.write(&format!("{relative}.source"), script);
        let [source, program] =
            [format!("{relative}.source"), relative.to_owned()].map(|file| self.path(&file));
        self.run(&["install", source.to_str().unwrap(), program.to_str().unwrap()]);
    }

    /// Sets a variable for whatever is started from now on.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.to_owned(), value.into());
    }

    /// Sets a variable as a user does for good: in the shell's start-up too, where the daemon finds it.
    pub fn export(&mut self, name: &str, value: impl Into<OsString>) {
        let value = value.into();
        let line = format!("export {name}='{}'\n", value.display());
        self.write(".profile", fs::read_to_string(self.path(".profile")).unwrap_or_default() + &line);
        self.set(name, value);
    }

    pub fn environment(&self) -> &BTreeMap<String, OsString> {
        &self.environment
    }

    pub fn program(&self, name: &str) -> PathBuf {
        programs::built().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command =
            Command::new(if self.inside.is_some() { "nsenter".as_ref() } else { program.as_ref() });
        if let Some((init, uid)) = &self.inside {
            command.args(["--target", init, "--mount", "--pid", "--uts", "--ipc"]);
            command.args([format!("--setuid={uid}"), format!("--setgid={uid}")]);
            command.args(["env", "--chdir"]).arg(self.path("project")).arg(program);
        }
        command.env_clear().envs(&self.environment).current_dir(self.path("project")).stdin(Stdio::null());
        command
    }

    /// Runs a program to its end, or to the deadline, with `input` on its standard input.
    pub fn output(&self, words: &[&str], input: &[u8]) -> Output {
        // With a bare name, `Command` would fork this large process to search the world's PATH.
        let mut command = self.command("/usr/bin/timeout");
        command.arg(DEADLINE.as_secs().to_string()).args(words);
        let mut child = spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_ne!(output.status.code(), Some(127), "{} is missing; {INSTALL_HINT}", words[0]);
        output
    }

    /// Runs a program that must succeed, and returns what it printed.
    #[track_caller]
    pub fn run(&self, words: &[&str]) -> String {
        let output = self.output(words, b"");
        assert!(output.status.success(), "{words:?} failed: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs one of our commands that must fail in the promised way, and returns its message.
    #[track_caller]
    pub fn refused(&self, words: &[&str]) -> String {
        let output = self.output(words, b"");
        let message = String::from_utf8_lossy(&output.stderr);
        let is_one_error_line = message.starts_with("error: ") && message.lines().count() == 1;
        assert!(output.status.code() == Some(1) && is_one_error_line, "{words:?} gave {output:?}");
        message.into_owned()
    }

    /// What `bullpen WORDS --json` prints, from the first try that its daemon outlives.
    #[track_caller]
    pub fn json_at_last(&self, words: &[&str]) -> Value {
        eventually(&format!("{words:?} to succeed"), || {
            let output = self.output(&[&["bullpen"], words, &["--json"]].concat(), b"");
            serde_json::from_slice(&output.stdout).map_err(|_| format!("{output:?}"))
        })
    }

    /// Runs `bullpen WORDS --json`.
    #[track_caller]
    pub fn json(&self, words: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[&["bullpen"], words, &["--json"]].concat())).unwrap()
    }

    /// Waits until a session has each of these keys with these values, and returns it.
    #[track_caller]
    pub fn expect_session(&self, wanted: Value) -> Value {
        self.expect_among(&["sessions", "--all"], wanted)
    }

    /// Waits until an item of the list that `bullpen WORDS --json` prints [`fits`], and returns it.
    #[track_caller]
    pub fn expect_among(&self, words: &[&str], wanted: Value) -> Value {
        eventually(&format!("one of {words:?} with {wanted}"), || {
            let all = self.json(words);
            all.as_array().unwrap().iter().find(|one| fits(one, &wanted)).cloned().ok_or(format!("{all:#}"))
        })
    }

    /// Waits until all that `bullpen WORDS --json` prints [`fits`], and returns it.
    #[track_caller]
    pub fn expect(&self, words: &[&str], wanted: Value) -> Value {
        eventually(&format!("{words:?} to give {wanted}"), || {
            let found = self.json(words);
            if fits(&found, &wanted) { Ok(found) } else { Err(format!("{found:#}")) }
        })
    }

    /// Every object on the session bus with its properties, as `busctl` prints them.
    pub fn bus_objects(&self) -> String {
        self.expect_on_bus();
        let manager = "org.freedesktop.DBus.ObjectManager";
        self.run(&["busctl", "--user", "call", BUS_NAME, ROOT_PATH, manager, "GetManagedObjects"])
    }

    /// A daemon answers on its own socket before it has its name on the session bus.
    #[track_caller]
    pub fn expect_on_bus(&self) {
        self.run(&["gdbus", "wait", "--session", "--timeout", &DEADLINE.as_secs().to_string(), BUS_NAME]);
    }

    /// Sends a hook as Claude Code would. That must be silent, and succeed.
    #[track_caller]
    pub fn hook(&self, event: &str, payload: &Value) {
        let output = self.output(&["bullpen", "hook", event], payload.to_string().as_bytes());
        assert!(
            output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(),
            "{output:?}"
        );
    }

    /// A stand-in session, for tests that need many, or files that Claude Code would not write.
    pub fn actor(&self, cwd: &str) -> Actor {
        Actor::start(&self.path(".claude"), cwd).unwrap()
    }

    /// A stand-in conversation that no process has open.
    pub fn thread(&self, cwd: &str) -> Thread {
        Thread::new(&self.path(".claude"), cwd).unwrap()
    }

    /// Starts the daemon if it is not running.
    pub fn daemon_pid(&self) -> Pid {
        Pid::from_raw(self.json(&["status"])["daemon_pid"].as_i64().unwrap() as i32).unwrap()
    }

    /// Its TCP port, and the token for that.
    pub fn daemon_http(&self) -> (u16, String) {
        let port = self.json(&["status"])["http_port"].as_u64().unwrap() as u16;
        (port, fs::read_to_string(self.path(".local/state/bullpen/token")).unwrap().trim().to_owned())
    }

    pub fn kill_daemon(&self) {
        let pid = self.daemon_pid();
        kill_process(pid, Signal::KILL).unwrap();
        until("the daemon to die", || self.processes(), |running| !running.contains(&pid));
    }

    /// Ends every process of this world at one moment, as a power cut does.
    pub fn cut_power(&self) {
        let all = self.processes();
        for signal in [Signal::STOP, Signal::KILL] {
            for pid in &all {
                let _ = kill_process(*pid, signal);
            }
        }
        until(
            "everything to die",
            || self.processes(),
            |running| running.iter().all(|pid| !all.contains(pid)),
        );
    }

    /// A client of the running daemon, on its private socket.
    pub async fn client(&self) -> Client {
        let (state, runtime) = (self.path(".local/state/bullpen"), self.path("run/bullpen"));
        let paths = Paths { home: None, config: self.path(".config/bullpen"), state, runtime };
        Client(Host::Here(paths).connect(Start::Never).await.unwrap())
    }

    /// The processes of this world whose program has this name.
    pub fn named(&self, name: &str) -> Vec<Pid> {
        let has_name =
            |pid: &Pid| fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|own| own.trim() == name);
        self.processes().into_iter().filter(has_name).collect()
    }

    pub fn daemon_log(&self) -> String {
        fs::read_to_string(self.path(".local/state/bullpen/bullpend.log")).unwrap()
    }

    /// Starts a program that runs until the world ends, and keeps all that it prints.
    pub fn record(&self, command: &mut Command) -> Recording {
        let path = self.path(&format!("tmp/output-{}", fastrand::u64(..)));
        let file = File::create(&path).unwrap();
        let child = spawn(command.stdout(file.try_clone().unwrap()).stderr(file));
        let pid = Pid::from_child(&child);
        self.children.lock().unwrap().push(child);
        Recording { pid, path, ignored: None }
    }

    /// Records the session bus's messages that fit `rule`, as one JSON object a line.
    pub fn monitor(&self, rule: &str) -> Recording {
        let mut busctl = self.command("busctl");
        busctl.args([
            "--user",
            "--json=short",
            "monitor",
            "--match",
            rule,
            "--match",
            "interface=test.Probe",
        ]);
        let recording = self.record(&mut busctl);
        let probe = || {
            self.run(&["busctl", "--user", "emit", "/", "test.Probe", "Probe"]);
            recording.text()
        };
        until("the monitor to begin", probe, |seen| seen.contains("test.Probe"));
        recording
    }

    pub(crate) fn start_and_read_line(&self, command: &mut Command) -> String {
        let mut child = spawn(command.stdout(Stdio::piped()));
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "{command:?} did not start");
        self.children.lock().unwrap().push(child);
        line.trim().to_owned()
    }

    /// All that runs in this world, however it was started. Nothing else has its HOME.
    pub fn processes(&self) -> Vec<Pid> {
        let mark = [b"HOME=", self.home.path().as_os_str().as_bytes()].concat();
        let ours = |folder: &Path| {
            fs::read(folder.join("environ"))
                .is_ok_and(|all| all.split(|byte| *byte == 0).any(|one| one == mark))
        };
        let folders = fs::read_dir("/proc").unwrap().flatten().filter(|entry| ours(&entry.path()));
        folders.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).collect()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = fs::read_to_string(self.path(".local/state/bullpen/bullpend.log"));
            eprintln!("--- the daemon's log ---\n{}", log.unwrap_or_default());
        }
        // More than once, since a window restarts its daemon.
        while let running = self.processes()
            && !running.is_empty()
        {
            for pid in running {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        for child in self.children.get_mut().unwrap() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

pub struct Recording {
    pub pid: Pid,
    path: PathBuf,
    /// A line with these words is left out.
    pub(crate) ignored: Option<&'static str>,
}

impl Recording {
    pub fn text(&self) -> String {
        let text = String::from_utf8_lossy(&fs::read(&self.path).unwrap()).into_owned();
        let Some(words) = self.ignored else { return text };
        text.split_inclusive('\n').filter(|line| *line != "\n" && !line.contains(words)).collect()
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        until(&format!("{text:?} to be printed"), || self.text(), |printed| printed.contains(text));
    }

    /// The lines that are whole JSON values.
    pub fn json_lines(&self) -> Vec<Value> {
        self.text().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// For a monitor: the arguments of each call or signal with this name.
    pub fn messages(&self, member: &str) -> Vec<Value> {
        let named = self.json_lines().into_iter().filter(|message| message["member"] == member);
        named.map(|message| message["payload"]["data"].clone()).collect()
    }
}

fn spawn(command: &mut Command) -> Child {
    command
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {:?}: {error}; {INSTALL_HINT}", command.get_program()))
}
