//! A throwaway machine, with the real systemd as its first process. It shares only the network and
//! `/tmp` with this one. Booting takes a fifth of a second, and needs root.

use std::fs::{self, Permissions};
use std::net::Ipv4Addr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::{World, eventually, programs, until};

const SSH_PORT: &str = "2222";
const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin";
const PROGRAMS: [&str; 5] = ["bullpen", "bullpen-top", "bullpend", "bullpen-keeper", "bullpen-office"];

pub struct Machine {
    /// Its commands run in the machine, as root.
    pub root: World,
    cgroup: PathBuf,
    init: String,
    /// Each machine has a loopback address of its own, so its port stays free while sshd is down.
    address: Ipv4Addr,
}

impl Machine {
    /// With Bullpen's programs and Claude Code installed. A test that calls this is ignored unless
    /// `cfg(machine)` is set.
    pub fn boot() -> Self {
        let machine = Self::boot_bare();
        let links = PROGRAMS.map(|name| format!("/run/lent/0/{name}"));
        machine
            .root
            .run(&[&["ln", "-sf", "-t", "/usr/bin"], &links.each_ref().map(String::as_str)[..]].concat());
        machine.shell("cp /run/lent/2/data/systemd/bullpend@.* /run/units && systemctl daemon-reload");
        machine
    }

    /// With Claude Code alone. The checkout is at `/run/lent/2`.
    pub fn boot_bare() -> Self {
        let (mut root, claude) = (World::default(), programs::claude_code());
        let cgroup = new_cgroup(&root).expect("a machine needs root, and to make a cgroup");
        let mut boot = root.command("bash");
        boot.arg(programs::checkout().join("tests/src/machine.sh")).arg(&cgroup);
        let console =
            root.record(boot.args([programs::built(), claude.parent().unwrap(), programs::checkout()]));
        let init = eventually("systemd to start", || {
            let init = fs::read_to_string(cgroup.join("init.scope/cgroup.procs")).unwrap_or_default();
            init.lines().next().map(str::to_owned).ok_or_else(|| console.text())
        });
        root.set("PATH", PATH);
        root.enter(&init, 0);
        let address = Ipv4Addr::new(127, fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255));
        let machine = Self { root, cgroup, init, address };
        let state = || machine.root.output(&["systemctl", "is-system-running"], b"").stdout;
        until("the machine to boot", || String::from_utf8(state()).unwrap(), |state| state == "running\n");
        let claude = format!("/run/lent/1/{}", claude.file_name().unwrap().display());
        machine.root.run(&["ln", "-sf", &claude, "/usr/local/bin/claude"]);
        machine
    }

    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        self.root.run(&["sh", "-ec", line])
    }

    /// A new user, with no login session and so no bus.
    pub fn user(&self, name: &str) -> World {
        let mut world = World::without_bus();
        let home = world.path("").components().collect::<PathBuf>();
        self.root.run(&[
            "useradd",
            "--password=*",
            "--shell=/bin/bash",
            "--home-dir",
            home.to_str().unwrap(),
            name,
        ]);
        let uid = self.root.run(&["id", "-u", name]).trim().parse().unwrap();
        world.set("USER", name);
        world.set("PATH", PATH);
        world.enter(&self.init, uid);
        // A service does not have the world's variables.
        world.write(".config/bullpen/environment", "BULLPEN_PORT=0\n");
        fs::set_permissions(world.path(".config/bullpen/environment"), Permissions::from_mode(0o600))
            .unwrap();
        world
    }

    /// The same, with a user manager and its session bus.
    pub fn user_with_manager(&self, name: &str) -> World {
        let mut world = self.user(name);
        let runtime = world.path("run");
        world.set("XDG_RUNTIME_DIR", &runtime);
        world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/bus", runtime.display()));
        let (user, variable) =
            (format!("--uid={name}"), format!("--setenv=XDG_RUNTIME_DIR={}", runtime.display()));
        let unit = ["systemd-run", "--service-type=notify", "--property=Delegate=yes", &user, &variable];
        self.root.run(&[&unit[..], &["/lib/systemd/systemd", "--user"]].concat());
        world
    }

    /// Lets `client` log in as `user` with `ssh vm`.
    pub fn admit(&self, client: &mut World, user: &str) {
        let (key, host_key) = (client.path(".ssh/key"), self.root.path("host-key"));
        let settings = format!(
            "Host vm\nHostName {}\nPort {SSH_PORT}\nUser {user}\nIdentityFile {}\nIdentitiesOnly yes\n\
             StrictHostKeyChecking accept-new\nUserKnownHostsFile {}\nLogLevel ERROR\n",
            self.address,
            key.display(),
            client.path(".ssh/known_hosts").display(),
        );
        client.write(".ssh/config", settings);
        // ssh finds its files through the password database, and would read the real user's.
        client.write_program("bin/ssh", "#!/bin/sh\nexec /usr/bin/ssh -F \"$HOME/.ssh/config\" \"$@\"\n");
        client.set(
            "PATH",
            format!("{}:{}:/usr/bin:/bin", client.path("bin").display(), programs::built().display()),
        );
        for key in [&key, &host_key] {
            client.run(&[
                "ssh-keygen",
                "-q",
                "-t",
                "ed25519",
                "-N",
                "",
                "-C",
                "test",
                "-f",
                key.to_str().unwrap(),
            ]);
        }
        self.shell(&format!(
            "mkdir -p /run/sshd && install -m 644 {}.pub /run/keys-of-{user}",
            key.display()
        ));
        self.start_sshd();
    }

    pub fn start_sshd(&self) {
        let sshd = format!(
            "/usr/sbin/sshd -D -f /dev/null -h {} -o ListenAddress={}:{SSH_PORT} -o AuthorizedKeysFile=/run/keys-of-%u -o StrictModes=no",
            self.root.path("host-key").display(),
            self.address
        );
        self.shell(&format!("systemd-run --collect --unit=sshd --property=KillSignal=KILL {sshd}"));
        let port = SSH_PORT.parse::<u16>().unwrap();
        eventually("sshd to listen", || {
            std::net::TcpStream::connect((self.address, port)).map_err(|error| error.to_string())
        });
    }

    /// Kills sshd with every connection, until [`Machine::start_sshd`].
    pub fn cut_link(&self) {
        self.shell("systemctl stop sshd");
    }
}

fn new_cgroup(world: &World) -> std::io::Result<PathBuf> {
    let mounts = world
        .output(&["findmnt", "--noheadings", "--list", "--types=cgroup2", "--output=TARGET"], b"")
        .stdout;
    let mount =
        String::from_utf8_lossy(&mounts).lines().next().ok_or(std::io::ErrorKind::Unsupported)?.to_owned();
    let own = fs::read_to_string("/proc/self/cgroup")?;
    let own = own.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let cgroup = Path::new(&mount).join(own).join(format!("bullpen-test-{}", fastrand::u64(..)));
    fs::create_dir(&cgroup).map(|()| cgroup)
}

impl Drop for Machine {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let journal = self.root.output(&["journalctl", "--lines=60", "--output=cat"], b"").stdout;
            eprintln!("--- the machine's journal ---\n{}", String::from_utf8_lossy(&journal));
        }
        fs::write(self.cgroup.join("cgroup.kill"), "1").unwrap();
        eventually("the machine to go", || remove_cgroup(&self.cgroup).map_err(|error| error.to_string()));
    }
}

fn remove_cgroup(cgroup: &Path) -> std::io::Result<()> {
    let children = fs::read_dir(cgroup)?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
    children.collect::<Vec<_>>().iter().try_for_each(|child| remove_cgroup(child))?;
    fs::remove_dir(cgroup)
}
