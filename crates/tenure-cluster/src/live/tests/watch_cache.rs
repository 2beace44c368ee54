//! The watch cache gives no stale object while it cannot watch, and recovers by itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::json;
use tenure_core::{ApiVersion, Lookup, Reason};

use super::mock::{Mock, Reply, named, reply};
use crate::fake::resource;
use crate::watch::Timing;
use crate::{Cache, ClusterReader, Form};

pub const POLL: Duration = Duration::from_millis(10);

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        // Shorter than the 30 s for which a request may stall or be retried.
        assert!(start.elapsed() < Duration::from_secs(20), "never saw {what}");
        std::thread::sleep(POLL);
    }
}

fn throttled(retry_after: &'static str) -> Option<Reply> {
    Some(Reply::Whole(429, retry_after, Vec::new()))
}

/// A list that holds the ConfigMap `shop/x`, or a watch that ends at once and so is soon opened again.
fn list_or_watch(target: &str) -> Option<Reply> {
    match target.strip_prefix("/api/v1/configmaps?")?.starts_with("watch") {
        true => reply(200, ""),
        false => reply(200, json!({"metadata": {"resourceVersion": "1"}, "items": [named("x")]})),
    }
}

fn read(cache: &Cache) -> String {
    match cache.view().get(&resource("v1", "ConfigMap"), "shop", "x", Form::Whole) {
        Lookup::Present(_) => "present".into(),
        Lookup::Absent => "absent".into(),
        Lookup::Unavailable(gap) => format!("{:?}: {}", gap.reason, gap.detail),
    }
}

/// A cache that is current, and a switch that leaves the lists and watches to `fault`. That is given the request's
/// target, and how many requests it was given before.
fn cache_with_fault(
    reopen_patience: Duration,
    fault: impl Fn(&str, usize) -> Option<Reply> + Send + Sync + 'static,
) -> (Cache, Arc<AtomicBool>) {
    let (is_faulty, count) = (Arc::new(AtomicBool::new(false)), AtomicUsize::new(0));
    let switch = is_faulty.clone();
    let mock = Mock::scripted(move |target, _| {
        let healthy = list_or_watch(target)?;
        if is_faulty.load(SeqCst) { fault(target, count.fetch_add(1, SeqCst)) } else { Some(healthy) }
    });
    let cache = Cache::with_timing(mock.connect(), false, Timing { reopen_patience, ..Timing::default() });
    eventually("the object", || read(&cache) == "present");
    (cache, switch)
}

#[test]
fn the_first_throttled_attempt_to_reopen_a_watch_opens_a_gap() {
    let (cache, is_faulty) = cache_with_fault(Duration::MAX, |_, before| match before {
        0 => throttled("retry-after: 3\r\n"),
        _ => Some(Reply::Silence),
    });
    is_faulty.store(true, SeqCst);
    eventually("a change", || cache.changes(POLL).everything);
    assert_eq!(
        read(&cache),
        "ReadFailed: cannot watch configmaps across all namespaces: the server answered 429 Too Many Requests"
    );
    assert!(!cache.freshness().current);
}

#[test]
fn an_expired_watch_is_a_gap_until_its_throttled_list_arrives() {
    let (cache, is_faulty) = cache_with_fault(Duration::MAX, |target, _| match target.contains("watch") {
        true => reply(410, ""),
        false => throttled("retry-after: 1\r\n"),
    });
    is_faulty.store(true, SeqCst);
    eventually("a change", || cache.changes(POLL).everything);
    assert_eq!(read(&cache), "NotSynced: configmaps are still being listed");

    is_faulty.store(false, SeqCst);
    eventually("the object", || read(&cache) == "present");
}

#[test]
fn a_stalled_attempt_to_reopen_a_watch_opens_a_gap_though_nobody_reads() {
    // Longer than the pause between two short watches.
    let (cache, is_faulty) = cache_with_fault(Duration::from_millis(500), |_, _| Some(Reply::Silence));
    is_faulty.store(true, SeqCst);
    eventually("the gap", || cache.changes(POLL).everything && read(&cache) != "present");
    assert_eq!(
        read(&cache),
        "Unreachable: cannot watch configmaps across all namespaces: no answer within 500ms"
    );
}

#[test]
fn a_watch_that_ends_normally_is_reopened_without_a_gap_or_a_list() {
    let mock = Mock::scripted(|target, _| list_or_watch(target));
    let cache = Cache::with_timing(
        mock.connect(),
        false,
        Timing { reopen_patience: Duration::MAX, ..Timing::default() },
    );
    eventually("a third watch", || {
        assert_eq!((read(&cache), cache.changes(POLL).everything), ("present".into(), false));
        mock.asked("watch=true").len() >= 3
    });
    assert_eq!(mock.asked("limit=").len(), 1);
}

#[test]
fn the_first_reader_waits_while_the_first_watch_is_throttled() {
    // An API server answers so while it fills its own cache, as for a new CRD.
    let mock = Mock::scripted(|target, before| match target.contains("watch") && before < 2 {
        true => throttled("retry-after: 0\r\n"),
        false => list_or_watch(target),
    });
    assert_eq!(read(&Cache::new(mock.connect(), false)), "present");
}

#[test]
fn a_denied_schema_is_retried_and_changes_nothing_until_it_is_allowed() {
    for denied in ["/openapi/v3", "/openapi/v3/api/v1?hash=AAA"] {
        let is_denied = Arc::new(AtomicBool::new(true));
        let switch = is_denied.clone();
        let mock = Mock::scripted(move |target, _| {
            reply(403, "").filter(|_| target == denied && is_denied.load(SeqCst))
        });
        let cache = Cache::with_timing(
            mock.connect(),
            false,
            Timing { denied_schema_retry: POLL, ..Timing::default() },
        );
        let schemas = || cache.view().schemas(&ApiVersion::new("", "v1")).map(drop).map_err(|gap| gap.reason);
        assert_eq!(schemas(), Err(Reason::Denied));

        eventually("three retries", || {
            assert!(!cache.changes(POLL).everything, "{denied}");
            mock.asked(denied).len() > 3
        });
        switch.store(false, SeqCst);
        eventually("a change", || cache.changes(POLL).everything);
        assert_eq!(schemas(), Ok(()), "{denied}");
    }
}

#[test]
fn a_denied_schema_is_not_retried_at_once() {
    let mock = Mock::scripted(|target, _| reply(403, "").filter(|_| target.contains("hash=")));
    let cache = Cache::new(mock.connect(), false);
    for _ in 0..3 {
        assert!(cache.view().schemas(&ApiVersion::new("", "v1")).is_err());
        assert!(!cache.changes(POLL).everything);
    }
    assert_eq!(mock.asked("/openapi").len(), 2);
}
