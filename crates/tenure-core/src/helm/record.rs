//! One revision's record. Errors never quote it.

use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::History;
use crate::manifest::{self, Manifest, Problem};
use crate::ownership::Object;
use crate::ownership::inventory::Inventory;
use crate::secrets::WITHHELD;
use crate::{Gap, ObjectRef, Reason};

/// How many bytes a record may inflate to.
pub const RECORD_LIMIT: u64 = 64 << 20;

/// The parts of a record that Tenure uses. The chart's files and values are never parsed.
#[derive(Deserialize)]
pub struct Record {
    #[serde(default)]
    manifest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    #[error("does not decode")]
    Corrupt,
    #[error("inflates to more than {} MiB", RECORD_LIMIT >> 20)]
    TooLarge,
    #[error("has a manifest that does not parse, at line {0}")]
    Unparsable(usize),
    #[error("was left out of the snapshot")]
    Withheld,
}

impl RecordError {
    pub fn gap(&self, release: &ObjectRef) -> Gap {
        let reason = if *self == Self::Withheld { Reason::NotCollected } else { Reason::ReadFailed };
        Gap::new(&release.group_kind(), &release.namespace, reason, format!("the record of {release} {self}"))
    }
}

impl Record {
    /// `stored` is the whole Secret or ConfigMap that `record` names.
    pub fn decode(record: &ObjectRef, stored: &RawValue) -> Result<Self, RecordError> {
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
        if record.kind == "Secret" {
            bytes = unwrap(&bytes)?;
        }
        // Early versions of Helm 3 did not compress.
        if bytes.starts_with(&[0x1f, 0x8b]) {
            bytes = inflate(&bytes)?;
        }
        serde_json::from_slice(&bytes).map_err(|_| RecordError::Corrupt)
    }

    /// The objects of the manifest, hooks apart. As Helm does, it skips documents that are not objects.
    fn objects(&self) -> Result<Vec<Manifest>, RecordError> {
        let parsed = |document| match document {
            Ok(object) => Some(Ok(object)),
            Err(manifest::ManifestError { at, problem: Problem::Syntax(_), .. }) => {
                Some(Err(RecordError::Unparsable(at.line)))
            }
            Err(_) => None,
        };
        manifest::parse_stream(&Arc::from(""), &self.manifest).filter_map(parsed).collect()
    }
}

fn inflate(compressed: &[u8]) -> Result<Vec<u8>, RecordError> {
    let mut bytes = Vec::new();
    GzDecoder::new(compressed)
        .take(RECORD_LIMIT + 1)
        .read_to_end(&mut bytes)
        .map_err(|_| RecordError::Corrupt)?;
    if bytes.len() as u64 > RECORD_LIMIT { Err(RecordError::TooLarge) } else { Ok(bytes) }
}

impl History {
    /// The release as a manager for the ownership view, given the record of its deployed revision, if any.
    /// Only identities are taken from it.
    pub fn as_manager(&self, deployed: Option<&Record>) -> Result<Object, RecordError> {
        let id =
            |object: Manifest| ObjectRef::new(object.api.group, object.kind, object.namespace, object.name);
        let entries = deployed.map(Record::objects).transpose()?.into_iter().flatten().map(id).collect();
        let mut inventory = Inventory::new(entries, &self.release.namespace);
        // An unfinished upgrade may have made objects that no deployed revision lists.
        inventory.is_whole = self.newest.is_deployed();
        Ok(Object::manager(self.release.clone(), inventory))
    }
}
