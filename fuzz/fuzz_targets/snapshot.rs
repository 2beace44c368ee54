//! Any bytes as the lines of a snapshot, which is then asked.

#![no_main]

use tenure_cluster::Snapshot;
use tenure_core::drift::Policy;

libfuzzer_sys::fuzz_target!(|lines: &[u8]| {
    Snapshot::from_bytes("raw", lines, None).ok();
    // No mutation would get past the checksum.
    let packed = zstd::bulk::compress(lines, 1).unwrap_or_default();
    if let Ok(snapshot) = Snapshot::from_bytes("packed", &packed, None) {
        _ = tenure_engine::drift_report(
            &snapshot,
            tenure_engine::Baseline::Records { all_namespaces: true },
            &Policy::default(),
            &|_, _| {},
        );
        tenure_engine::orphans(&snapshot, &Policy::default().rules, true, true);
    }
});
