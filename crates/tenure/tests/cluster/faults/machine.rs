//! Faults of the user's own machine: the cache, another run, Ctrl-C.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use tenure_lab::{Fault, Lab, Session, eventually, in_parallel};

use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, config_map, workload};

/// A drifted Deployment, whose comparison needs a schema.
fn drifted() -> Session<'static> {
    let admin = Lab::shared().namespace("machine");
    admin
        .apply("web.json", &workload("Deployment", "web").with(json!({"spec": {"replicas": 0}})).to_string());
    admin.kubectl("set env deployment/web DEBUG=1");
    admin
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn a_damaged_or_unwritable_cache_changes_no_answer() {
    let admin = drifted();
    let diff = |cache: &str| admin.tenure(&format!("diff -f web.json -o json --cache-dir {cache}")).exits(1);
    let right = diff("cache").stdout;
    let [entry] = &files_under(&admin.folder().join("cache"))[..] else { panic!("one schema is cached") };
    let whole = fs::read(entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[][..], b"text", &whole[..whole.len() / 2], &flipped] {
        fs::write(entry, damaged).unwrap();
        assert_eq!(diff("cache").stdout, right);
        assert!(zstd::decode_all(&fs::read(entry).unwrap()[..]).is_ok(), "the entry is mended");
    }

    // Modes do not stop root, but nobody can replace a folder with a file, or make a folder under a file.
    fs::remove_file(entry).unwrap();
    fs::create_dir(entry).unwrap();
    admin.bash("mkdir -m 555 read-only");
    for cache in ["cache", "read-only", "web.json"] {
        let run = diff(cache);
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (right.as_str(), ""), "{cache}");
    }
}

#[test]
fn runs_at_once_share_a_cache_and_a_snapshots_name() {
    let admin = drifted();
    let runs =
        in_parallel(&[(); 6], |()| admin.tenure("diff -f web.json -o json --cache-dir cache").exits(1));
    assert!(runs.iter().all(|run| run.stdout == runs[0].stdout));
    assert_eq!(files_under(&admin.folder().join("cache")).len(), 1);

    in_parallel(&[(); 2], |()| admin.tenure("snapshot --out both.snapshot").exits(0));
    assert_eq!(admin.tenure("diff -f web.json -o json --from both.snapshot").findings(), runs[0].findings());
}

#[test]
fn runs_that_accept_at_once_lose_no_entry() {
    let admin = Lab::shared().namespace("machine");
    let files = Vec::from_iter((0..6).map(|number| format!("missing/{number}.json")));
    for (number, file) in files.iter().enumerate() {
        admin.write(file, config_map(&format!("missing-{number}")).to_string());
    }
    in_parallel(&files, |file| admin.tenure(&format!("accept -f {file} --reason later")).exits(0));
    admin.tenure("diff -f missing").exits(0);
}

#[test]
fn ctrl_c_ends_a_waiting_run_and_leaves_the_files_as_they_were() {
    let admin = drifted();
    admin.write("out/old.snapshot", "old");
    admin.write("out/tenure.toml", "");
    for command in
        ["snapshot --out out/old.snapshot", "accept --reason x --config out/tenure.toml", "tree deploy/web"]
    {
        let proxy = admin.proxy();
        proxy.fail(|request| request.uri.contains("/deployments"), Fault::Stall, usize::MAX);
        // A shell's background job, as this test may be, starts with the signal ignored.
        let mut run = admin.command("env");
        run.args(["--default-signal=INT", env!("CARGO_BIN_EXE_tenure"), "--request-timeout=0"]);
        let mut run = run.env("KUBECONFIG", proxy.kubeconfig()).args(command.split(' ')).spawn().unwrap();
        eventually("the stall", || proxy.requests().into_iter().find(|it| it.uri.contains("/deployments")));
        admin.bash(&format!("kill -INT {}", run.id()));
        assert_eq!(run.wait().unwrap().signal(), Some(2), "{command}");
    }
    assert_eq!(admin.bash("ls -A out; cat out/old.snapshot"), "old.snapshot\ntenure.toml\nold");
}
