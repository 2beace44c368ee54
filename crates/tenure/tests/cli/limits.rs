//! Input past a limit of `docs/limits.md` is refused, within a cap on memory and on processor time.

use std::io::Write;

use crate::Home;
use crate::bad_input::assert_refused;

/// 2 GiB of address space, and a minute for an unoptimised build.
const CAPS: &str = "ulimit -v 2097152; ulimit -t 60; export RAYON_NUM_THREADS=2";
const MIB: usize = 1 << 20;

#[track_caller]
fn refuses(file: &str, content: impl AsRef<[u8]>, command: &str, words: &[&str]) {
    let home = Home::new();
    home.write(file, content);
    assert_refused(&home.run_after(CAPS, command), &[&[file], words].concat());
}

#[track_caller]
fn refuses_manifest(content: String, words: &str) {
    refuses("a.yaml", content, "diff --from shop.snapshot -f a.yaml", &[words]);
}

#[test]
fn an_endless_file() {
    let home = Home::new();
    assert_refused(&home.run_after(CAPS, "build -f /dev/zero"), &["larger than 256 MiB"]);
    assert_refused(&home.run_after(CAPS, "scan --config /dev/zero"), &["larger than 16 MiB"]);
    assert_refused(&home.run_after(CAPS, "scan --kubeconfig /dev/zero"), &["larger than 64 MiB"]);
    assert_refused(&home.run_after(CAPS, "scan --from /dev/zero"), &["not a", "snapshot"]);
}

#[test]
fn a_huge_document() {
    refuses_manifest(format!("a: {}", "x".repeat(64 * MIB)), "larger than 64 MiB");
}

#[test]
fn countless_documents() {
    refuses_manifest("#\n---\n".repeat(1_000_001), "more than 1000000 documents");
}

#[test]
fn countless_values() {
    let values = "{\"a\": 0},".repeat(6_000_000);
    for text in [
        format!("a: [{}{{}}]", "\n{a: 0},".repeat(6_000_000)),
        format!("{{\"a\": [{values}0]}}"),
        format!("{{\"items\": [{values}0]}}"),
    ] {
        refuses_manifest(text, "more than 1000000 values");
    }
}

#[test]
fn a_type_that_would_be_copied_into_every_item() {
    let items = "- metadata: {name: a}\n".repeat(10_000);
    refuses_manifest(
        format!("kind: PodList\napiVersion: {}\nitems:\n{items}", "v".repeat(MIB)),
        "`apiVersion` must be a version",
    );
}

#[test]
fn deep_nesting() {
    let json = format!("{}0{}", "{\"items\": [".repeat(100_000), "]}".repeat(100_000));
    for text in [format!("a: {}", "[".repeat(MIB)), format!("a:\n{}", "- ".repeat(MIB)), json] {
        refuses_manifest(text, "100 levels");
    }
    refuses("tenure.toml", format!("a = {}", "[".repeat(MIB)), "scan --from shop.snapshot", &["80 levels"]);
}

#[test]
fn aliases_that_multiply() {
    let bomb: String =
        (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    refuses_manifest(format!("a0: &a0 1\n{bomb}"), "values");
    refuses_manifest(format!("a0: &a0 {}\n{bomb}", "x".repeat(MIB)), "bytes");
}

#[test]
fn huge_accepted_drift() {
    refuses(
        "tenure-accepted.toml",
        "#".repeat(16 * MIB + 1),
        "scan --from shop.snapshot",
        &["larger than 16 MiB"],
    );
}

#[test]
fn a_long_name_of_a_set() {
    let diff = |length| Home::new().run(&format!("diff -f a.yaml --set {}", "a".repeat(length)));
    diff(121).refuses_for(&["a.yaml"]);
    diff(122).refuses_for(&["--set"]);
}

#[test]
fn a_snapshot_that_inflates() {
    let mut packed = zstd::Encoder::new(Vec::new(), 1).unwrap();
    (0..3072).for_each(|_| packed.write_all(&vec![b' '; MIB]).unwrap());
    refuses("big.snapshot", packed.finish().unwrap(), "scan --from big.snapshot", &["64 MiB"]);
}
