//! The SQLite file in which `tenure serve` records history, and keeps the notifications that it has yet to deliver.
//!
//! One process writes it, and any number may read meanwhile. `schema.sql` is the format.
//!
//! This crate is internal to Tenure and may change in any release.

mod outbox;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tenure_core::ObjectRef;
use tenure_core::drift::Writer;
use tenure_core::history::{ChangedField, Source};

pub use self::outbox::Message;
pub use self::reader::StoreReader;
pub use self::writer::{Batch, Limits, Store};

const VERSION: i64 = 1;
/// Marks the file as Tenure's: `Tenu` in ASCII.
const APPLICATION_ID: i64 = 0x5465_6e75;
const SHORTEST_COMPRESSED: usize = 256;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct StoreError {
    file: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("another `tenure serve` is writing to it")]
    InUse,
    #[error("it is not a store of `tenure serve`")]
    Foreign,
    #[error("its version is {0}, and this Tenure reads up to {VERSION}; upgrade Tenure")]
    Newer(i64),
    #[error("it holds the history of the context {0}")]
    OtherContext(String),
    #[error("an entry is damaged")]
    Damaged,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

impl Cause {
    fn of(self, file: &Path) -> StoreError {
        StoreError { file: file.to_owned(), cause: self }
    }
}

/// An entry, less its object and time.
#[derive(Serialize, Deserialize)]
struct Body {
    source: Source,
    summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    by: Vec<Writer>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fields: Vec<ChangedField>,
}

/// With whether the file is still empty.
fn connect(file: &Path, flags: OpenFlags) -> Result<(Connection, bool), Cause> {
    let connection = Connection::open_with_flags(file, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    let number = |pragma| connection.pragma_query_value(None, pragma, |row| row.get::<_, i64>(0));
    match (number("application_id")?, number("user_version")?) {
        (APPLICATION_ID, VERSION) => Ok((connection, false)),
        (APPLICATION_ID, newer) => Err(Cause::Newer(newer)),
        (0, 0) if number("schema_version")? == 0 => Ok((connection, true)),
        _ => Err(Cause::Foreign),
    }
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>, Cause> {
    let json = serde_json::to_vec(value).map_err(|_| Cause::Damaged)?;
    Ok(if json.len() < SHORTEST_COMPRESSED { json } else { zstd::bulk::compress(&json, 1)? })
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Cause> {
    let is_compressed = bytes.starts_with(&zstd::zstd_safe::MAGICNUMBER.to_le_bytes());
    let decoded = if is_compressed {
        serde_json::from_slice(&zstd::decode_all(bytes)?)
    } else {
        serde_json::from_slice(bytes)
    };
    decoded.map_err(|_| Cause::Damaged)
}

/// From the columns `api_group, kind, namespace, name`, which come first.
fn object_of(row: &Row<'_>) -> rusqlite::Result<ObjectRef> {
    Ok(ObjectRef { group: row.get(0)?, kind: row.get(1)?, namespace: row.get(2)?, name: row.get(3)? })
}

fn time_of(row: &Row<'_>, column: usize) -> rusqlite::Result<Timestamp> {
    Ok(Timestamp::from_millisecond(row.get(column)?).unwrap_or_default())
}

fn about<T: DeserializeOwned>(connection: &Connection, key: &str) -> Option<T> {
    decode(
        &connection
            .query_row("SELECT value FROM about WHERE key = ?", [key], |row| row.get::<_, Vec<u8>>(0))
            .ok()?,
    )
    .ok()
}
