//! Decodes and encodes a release record. A record holds Secret values, so errors never quote it.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::manifest::{self, Manifest, Problem};
use crate::secrets::WITHHELD;
use crate::{Gap, ObjectRef, Reason};

/// How many bytes a record may inflate to.
const RECORD_LIMIT: u64 = 64 << 20;

/// The parts of a record that Tenure uses. The chart's files and default values are never parsed.
#[derive(Default, Deserialize, Serialize)]
pub struct Record {
    /// The namespace into which the release is installed. Flux stores the record in another.
    #[serde(default)]
    pub(super) namespace: String,
    #[serde(default)]
    pub(super) manifest: String,
    #[serde(default)]
    pub(super) hooks: Option<Vec<Hook>>,
    pub(super) info: Info,
    #[serde(default)]
    pub(super) chart: Option<Chart>,
    /// `ssa` for server-side apply or `csa` for client-side. Helm 3 leaves it out.
    #[serde(default)]
    pub(super) apply_method: String,
    /// The chart values that the user supplied. They are read only to scrub them from the description.
    #[serde(default, skip_serializing)]
    pub(super) config: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Info {
    pub description: String,
    #[serde(deserialize_with = "time")]
    pub last_deployed: Option<Timestamp>,
}

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Chart {
    pub metadata: Option<ChartMetadata>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ChartMetadata {
    pub name: String,
    pub version: String,
    pub app_version: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Hook {
    pub manifest: String,
    pub events: Vec<String>,
    pub weight: i64,
    pub delete_policies: Vec<String>,
    pub last_run: Run,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Run {
    pub phase: String,
    #[serde(deserialize_with = "time")]
    pub started_at: Option<Timestamp>,
}

/// Helm 3 writes an unset time as empty text.
fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.and_then(|text| text.parse().ok()))
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    #[error("does not decode")]
    Corrupt,
    #[error("inflates to more than {} MiB", RECORD_LIMIT >> 20)]
    TooLarge,
    #[error("has a manifest that does not parse, at line {0}")]
    Unparsable(usize),
    #[error("was left out of the snapshot, as it could not be cleared of Secret values")]
    Withheld,
}

impl RecordError {
    pub fn gap(&self, release: &ObjectRef) -> Gap {
        let reason = if *self == Self::Withheld { Reason::NotCollected } else { Reason::ReadFailed };
        Gap::new(&release.group_kind(), &release.namespace, reason, format!("the record of {release} {self}"))
    }
}

impl Record {
    /// `stored` is a whole object of the kind `storage`, which is Secret or ConfigMap.
    pub fn decode(storage: &str, stored: &RawValue) -> Result<Self, RecordError> {
        #[derive(Deserialize)]
        struct Stored<'j> {
            #[serde(borrow)]
            data: Data<'j>,
        }
        #[derive(Deserialize)]
        struct Data<'j> {
            #[serde(borrow)]
            release: Cow<'j, str>,
        }

        let text =
            serde_json::from_str::<Stored<'_>>(stored.get()).map_err(|_| RecordError::Corrupt)?.data.release;
        if text == WITHHELD {
            return Err(RecordError::Withheld);
        }
        let unwrap = |bytes: &[u8]| BASE64_STANDARD.decode(bytes).map_err(|_| RecordError::Corrupt);
        let mut bytes = unwrap(text.as_bytes())?;
        if storage == "Secret" {
            bytes = unwrap(&bytes)?;
        }
        // Early versions of Helm 3 did not compress.
        if bytes.starts_with(&[0x1f, 0x8b]) {
            bytes = inflate(&bytes)?;
        }
        serde_json::from_slice(&bytes).map_err(|_| RecordError::Corrupt)
    }

    /// Encodes the record as the value of `data.release`, for an object of the kind `storage`.
    pub(super) fn encode(&self, storage: &str) -> Option<String> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&serde_json::to_vec(self).ok()?).ok()?;
        let text = BASE64_STANDARD.encode(encoder.finish().ok()?);
        Some(if storage == "Secret" { BASE64_STANDARD.encode(text) } else { text })
    }

    /// The identity by which the release's objects name it, given the identity under which the record is stored.
    pub fn installed_as(&self, stored: &ObjectRef) -> ObjectRef {
        super::release_ref(
            if self.namespace.is_empty() { &stored.namespace } else { &self.namespace },
            &stored.name,
        )
    }

    pub(super) fn hooks(&self) -> &[Hook] {
        self.hooks.as_deref().unwrap_or_default()
    }
}

/// The objects of a manifest. As Helm does, it skips documents that are not objects.
pub(super) fn objects(manifest: &str) -> Result<Vec<Manifest>, RecordError> {
    let parsed = |document| match document {
        Ok(object) => Some(Ok(object)),
        Err(manifest::ManifestError { at, problem: Problem::Syntax(_), .. }) => {
            Some(Err(RecordError::Unparsable(at.line)))
        }
        Err(_) => None,
    };
    manifest::parse_stream(&Arc::from(""), manifest).filter_map(parsed).collect()
}

fn inflate(compressed: &[u8]) -> Result<Vec<u8>, RecordError> {
    let mut bytes = Vec::new();
    GzDecoder::new(compressed)
        .take(RECORD_LIMIT + 1)
        .read_to_end(&mut bytes)
        .map_err(|_| RecordError::Corrupt)?;
    if bytes.len() as u64 > RECORD_LIMIT { Err(RecordError::TooLarge) } else { Ok(bytes) }
}
