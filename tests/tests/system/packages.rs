//! Installed outside the checkout.

use std::process::Command;

use bullpen_tests::{Claude, Machine, Model, World, checkout};
use serde_json::json;

use crate::sess::Sess;

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn the_debs_install_validate_show_a_live_session_and_go_again() {
    let machine = Machine::boot_bare();
    let (root, programs) = (&machine.root, "--programs=/run/lent/0");
    root.run(&["env", "DPKG_DEB_COMPRESSOR_TYPE=none", "/run/lent/2/packaging/deb", programs, "--output=."]);
    let needs = machine.shell("dpkg-deb --field bullpen_*.deb Depends");
    assert!(needs.contains("libc6") && !needs.contains("gtk"), "{needs}");
    machine.shell("dpkg --force-unsafe-io --no-triggers --path-include='*' --install ./*.deb");

    for check in [
        "desktop-file-validate /usr/share/applications/org.bullpen.Office.desktop",
        "appstreamcli validate --no-net /usr/share/metainfo/org.bullpen.Office.metainfo.xml",
        "test -z \"$(systemd-analyze --man=no verify /lib/systemd/system/bullpend@.service 2>&1)\"",
        "test -s /usr/share/icons/hicolor/scalable/apps/org.bullpen.Office.svg",
        "zcat /usr/share/man/man1/bullpen-agent-add.1.gz | grep worktree",
        "cd /usr/share/man/man1 && test -s bullpend.1.gz -a -s bullpen-office.1.gz",
        "bash -c '. /usr/share/bash-completion/completions/bullpen; COMP_WORDS=(bullpen doc) COMP_CWORD=1; _clap_complete_bullpen bullpen doc bullpen 2>/dev/null; echo $COMPREPLY' | grep -x doctor",
        "test \"$(stat -c %U:%a ~bullpen)\" = bullpen:700",
        "install -D -o bullpen /dev/stdin ~bullpen/.config/bullpen/environment <<E\nBULLPEN_PORT=0\nE\nchown -R bullpen ~bullpen",
        "cp /lib/systemd/system/bullpend@.* /run/units && systemctl daemon-reload && systemctl start bullpend@bullpen.socket",
        "setpriv --reuid bullpen --regid bullpen --init-groups --reset-env bullpen status | grep 'under systemd-system'",
    ] {
        machine.shell(check);
    }

    // The packaged user units work with no `setup`.
    let world = &machine.user_with_manager("ada");
    let _model = Model::for_service(world);
    world.run(&["systemctl", "--user", "start", "bullpend.socket"]);
    world.expect(&["status"], json!({"supervisor": "systemd-user"}));
    let terminal = Sess::start(world, "live", "set -a; . ~/.config/bullpen/environment; exec claude");
    terminal.wait("❯");
    world.expect(&["sessions"], json!([{"state": "idle", "cwd": world.path("project")}]));
    assert!(world.run(&["bullpen-office", "--version"]).starts_with("bullpen-office 0."));

    machine.shell("dpkg --no-triggers --purge bullpen-office bullpen");
    assert_eq!(machine.shell("systemctl list-units --no-legend --state=active 'bullpend@*.s*'; find /usr/bin /lib/systemd -name 'bullpen*'"), "");
}

#[test]
#[ignore = "it builds everything again, which takes five minutes; run it with `packaging/test git_url -- --ignored`"]
fn installed_from_a_git_url_it_shows_a_live_session() {
    let mut world = World::default();
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["install", "--quiet", "--locked", "--debug", "--git"])
        .arg(format!("file://{}", checkout().display()));
    cargo.args(["bullpen", "bullpend", "bullpen-office", "--root"]).arg(world.path(".cargo"));
    assert!(cargo.arg("--target-dir").arg(checkout().join("target/install")).status().unwrap().success());

    world.set("PATH", format!("{}:/usr/bin:/bin", world.path(".cargo/bin").display()));
    let _model = Model::for_agents(&mut world);
    assert!(world.run(&["bullpen", "setup"]).contains("org.bullpen.Office.desktop"));
    let _claude = Claude::start(&world);
    world.expect(&["sessions"], json!([{"state": "idle"}]));
    Sess::start(&world, "kept", "echo by a keeper; cat").wait("by a keeper");
    world.run(&["bullpen", "doctor"]);
}
