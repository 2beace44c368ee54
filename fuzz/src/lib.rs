//! What several fuzz targets need.

use std::sync::LazyLock;

use tenure_cluster::Snapshot;

/// The demo's recording, for the kinds and schemas of a real server.
pub fn cluster() -> &'static Snapshot {
    static CLUSTER: LazyLock<Snapshot> = LazyLock::new(|| {
        let recording = include_bytes!("../../crates/tenure/demo/shop.snapshot");
        Snapshot::from_bytes("demo", recording, None).unwrap_or_else(|error| unreachable!("{error}"))
    });
    &CLUSTER
}
