//! Any bytes as the content of a release's record.

#![no_main]

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use serde_json::value::to_raw_value;
use tenure_core::deployers::helm::{self, Record, Release, Revision};
use tenure_core::{GroupKind, secrets};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    assert!(read(content).is_some());
});

fn read(content: &[u8]) -> Option<()> {
    let labels = json!({"owner": "helm", "name": "db", "version": "1", "status": "failed"});
    let metadata = json!({"namespace": "shop", "name": "sh.helm.release.v1.db.v1", "labels": labels});
    let stored = json!({"metadata": metadata, "data": {"release": BASE64_STANDARD.encode(content)}});
    let (kind, stored) = (GroupKind::new("", "ConfigMap"), to_raw_value(&stored).ok()?);
    let history = helm::histories(vec![Revision::from_metadata(&kind, &stored)?]).pop()?;
    let record = Record::decode(&kind.kind, &stored).map_err(|error| error.gap(&history.release));
    Release::new(&history, record, None);
    secrets::withhold(&kind, &stored).ok().map(drop)
}
