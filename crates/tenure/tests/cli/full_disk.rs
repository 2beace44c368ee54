//! A write that fails says so, and loses nothing.

use std::fs::{self, File};

use crate::{Home, finish};

const MISSING: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: missing}\n";

/// No file may grow, as on a full disk.
const FULL: &str = "trap '' XFSZ; ulimit -f 0";

fn contents(home: &Home, folder: &str) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(home.path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut files =
        Vec::from_iter(entries.map(|path| (path.display().to_string(), fs::read(path).unwrap_or_default())));
    files.sort();
    files
}

#[test]
fn every_command_that_writes_keeps_what_was_there_and_works_once_there_is_room() {
    let home = Home::new();
    home.write("a.yaml", MISSING);
    home.write("b.yaml", MISSING.replace("missing", "lost"));
    home.write("copy.snapshot", "old");
    home.run("accept --from shop.snapshot -f a.yaml --reason first").succeeds();
    home.run("build -f a.yaml --out built").succeeds();
    home.run("skills install tenure-ray").succeeds();
    for (command, folder, file) in [
        ("accept --from shop.snapshot -f b.yaml --reason second", ".", "tenure-accepted.toml"),
        ("snapshot --from shop.snapshot --out copy.snapshot", ".", "copy.snapshot"),
        ("build -f b.yaml --out built", "built", "built"),
        ("skills install tenure-ray", "skills/tenure-ray", "SKILL.md"),
        ("init", ".", "tenure.toml"),
    ] {
        let before = contents(&home, folder);
        home.run_after(FULL, command).refuses_for(&[file, "File too large"]);
        assert_eq!(contents(&home, folder), before, "{command}");
        assert_ne!(home.run(command).code, 2, "{command}");
    }
}

#[test]
fn a_build_that_fills_the_disk_midway_leaves_the_earlier_one() {
    let home = Home::new();
    home.write("a.yaml", MISSING);
    home.run("build -f a.yaml --out built").succeeds();
    let before = contents(&home, "built");
    home.write("a.yaml", format!("{MISSING}data: {{text: {}}}", "x".repeat(10_000)));
    home.run_after("trap '' XFSZ; ulimit -f 4", "build -f a.yaml --out built")
        .refuses_for(&["File too large"]);
    assert_eq!(contents(&home, "built"), before);
}

#[test]
fn a_folder_that_somebody_keeps_locked_is_written_all_the_same() {
    let (home, command) = (Home::new(), "accept --from shop.snapshot -f a.yaml --reason later");
    home.write("a.yaml", MISSING);
    let folder = File::open(home.path(".")).unwrap();
    folder.lock().unwrap();
    assert!(home.run(command).succeeds().contains("Accepted 1"));
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let home = Home::new();
    home.write("a.yaml", MISSING);
    for command in
        ["diff --from shop.snapshot -f a.yaml", "scan --from shop.snapshot -o json", "build -f a.yaml"]
    {
        let full = File::create("/dev/full").unwrap();
        finish(home.command(command).stdout(full), "")
            .refuses_for(&["cannot write the output", "No space left"]);
    }
}
