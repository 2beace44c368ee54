use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tenure_core::{ApiVersion, Reason};

use super::mock::{Mock, Reply, connect, index, reply};
use crate::{ClusterReader, Connection, at_once};

const DOCUMENT: &str = "/openapi/v3/api/v1";

fn core() -> ApiVersion {
    ApiVersion::new("", "v1")
}

/// A whole run that needs the core schemas on several threads.
fn run(mock: &Mock) {
    let cache_dir = Some(mock.folder.path().join("cache"));
    let live = connect(&Connection { cache_dir, ..mock.anonymous() }).unwrap();
    assert_eq!(at_once(&[(); 4], |()| live.schemas(&core()).unwrap().kind("ConfigMap").is_some()), [true; 4]);
}

fn only_file(folder: &Path) -> PathBuf {
    let entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(entries.len(), 1);
    if entries[0].is_dir() { only_file(&entries[0]) } else { entries[0].clone() }
}

#[test]
fn a_schema_is_fetched_once_for_each_hash() {
    let mock =
        Mock::scripted(|target, before| index("BBB").filter(|_| target == "/openapi/v3" && before >= 2));
    (0..4).for_each(|_| run(&mock));
    assert_eq!(mock.asked(DOCUMENT), [format!("{DOCUMENT}?hash=AAA"), format!("{DOCUMENT}?hash=BBB")]);
    assert!(only_file(&mock.folder.path().join("cache")).ends_with("v1.zst"));
}

#[test]
fn a_damaged_cache_entry_is_fetched_again() {
    let mock = Mock::healthy();
    run(&mock);
    let entry = only_file(&mock.folder.path().join("cache"));
    let whole = fs::read(&entry).unwrap();
    // Only the checksum can tell that this one is damaged.
    let mut subtle = whole.clone();
    *subtle.last_mut().unwrap() ^= 1;
    for damaged in [&subtle[..], &whole[..whole.len() - 4], &[]] {
        fs::write(&entry, damaged).unwrap();
        run(&mock);
        assert_eq!(fs::read(&entry).unwrap(), whole);
    }
    assert_eq!(mock.asked(DOCUMENT).len(), 4);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_requests() {
    let mock = Mock::healthy();
    mock.write("cache", "a file where the folder should be");
    (0..2).for_each(|_| run(&mock));
    assert_eq!(mock.asked(DOCUMENT).len(), 2);
}

#[test]
fn an_outdated_hash_fetches_the_current_document_without_caching_it() {
    let moved = || Reply::Whole(301, "location: /elsewhere\r\n", Vec::new());
    let mock = Mock::scripted(move |target, _| target.ends_with("hash=AAA").then(moved));
    run(&mock);
    assert_eq!(mock.asked(DOCUMENT), [&format!("{DOCUMENT}?hash=AAA"), DOCUMENT]);
    assert!(!mock.folder.path().join("cache").exists());
}

#[test]
fn the_index_is_read_again_only_for_a_group_version_that_is_served() {
    let mock = Mock::scripted(|target, before| {
        reply(200, json!({"paths": {}})).filter(|_| target == "/openapi/v3" && before < 2)
    });
    let live = mock.connect();
    let gap = live.schemas(&ApiVersion::new("example.com", "v1")).unwrap_err();
    assert_eq!(
        (gap.reason, &*gap.detail),
        (Reason::KindUnknown, "the server publishes no schema for example.com/v1")
    );
    assert_eq!(mock.asked("/openapi").len(), 1);
    assert!(live.schemas(&core()).unwrap().kind("ConfigMap").is_some());
}

#[test]
fn a_denied_index_is_a_gap_in_schemas_only() {
    let mock = Mock::scripted(|target, _| reply(403, "").filter(|_| target == "/openapi/v3"));
    assert_eq!(mock.connect().schemas(&core()).unwrap_err().reason, Reason::Denied);
}
