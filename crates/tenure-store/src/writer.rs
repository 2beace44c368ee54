//! Writes history. A transaction that has ended outlives a killed process.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Transaction, params};
use serde_json::Value;
use tenure_core::ObjectRef;
use tenure_core::discovery::Discovery;
use tenure_core::history::Entry;

use crate::{
    APPLICATION_ID, Body, Cause, StoreError, VERSION, about, connect, decode, encode, object_of, time_of,
};

/// How many entries one round of pruning removes. It is small, since recording waits meanwhile.
const PRUNED_AT_ONCE: i64 = 500;
const MOST_ROUNDS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub age: Duration,
    pub bytes: u64,
}

pub struct Store {
    file: PathBuf,
    connection: Connection,
    /// Held for as long as this process may write.
    _lock: File,
}

/// One transaction.
pub struct Batch<'s>(pub(crate) Transaction<'s>);

fn create_privately(file: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true).open(file)
}

impl Store {
    /// Makes the file if there is none. It must be of this context.
    pub fn open(file: &Path, context: &str) -> Result<Self, StoreError> {
        let open = || {
            // SQLite locks the file itself in ways that a second handle would disturb.
            let lock = create_privately(&file.with_added_extension("lock"))?;
            lock.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => Cause::InUse,
                TryLockError::Error(cause) => cause.into(),
            })?;
            create_privately(file)?;
            let (connection, is_new) = connect(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            if is_new {
                let marks =
                    format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}");
                connection.execute_batch(&format!(
                    "PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {}; {marks}; COMMIT",
                    include_str!("schema.sql")
                ))?;
            }
            connection.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608",
            )?;
            match about::<String>(&connection, "context") {
                Some(own) if own != context => return Err(Cause::OtherContext(own)),
                Some(_) => {}
                None => {
                    _ = connection
                        .execute("INSERT OR REPLACE INTO about VALUES ('context', ?)", [encode(&context)?])?
                }
            }
            Ok(Self { file: file.to_owned(), connection, _lock: lock })
        };
        open().map_err(|cause| cause.of(file))
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// All of `work` is stored, or none of it.
    pub fn write<T>(&mut self, work: impl FnOnce(&Batch<'_>) -> Result<T, Cause>) -> Result<T, StoreError> {
        let write = || {
            let batch = Batch(self.connection.transaction()?);
            let result = work(&batch)?;
            batch.0.commit()?;
            Ok(result)
        };
        write().map_err(|cause: Cause| cause.of(&self.file))
    }
}

impl Batch<'_> {
    /// The objects that have a state or a verdict.
    pub fn known(&self) -> Result<Vec<ObjectRef>, Cause> {
        let mut query = self.0.prepare("SELECT api_group, kind, namespace, name FROM objects WHERE state IS NOT NULL OR verdict IS NOT NULL")?;
        Ok(query.query_map([], object_of)?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn id(&self, object: &ObjectRef) -> Result<i64, Cause> {
        let key = [&object.namespace, &object.name, &object.kind, &object.group];
        let mut find = self.0.prepare_cached(
            "SELECT id FROM objects WHERE namespace = ? AND name = ? AND kind = ? AND api_group = ?",
        )?;
        Ok(match find.query_row(key, |row| row.get(0)).optional()? {
            Some(id) => id,
            None => self
                .0
                .prepare_cached("INSERT INTO objects (namespace, name, kind, api_group) VALUES (?, ?, ?, ?)")?
                .insert(key)?,
        })
    }

    pub fn state(&self, object: &ObjectRef) -> Result<Option<Value>, Cause> {
        let mut query = self.0.prepare_cached("SELECT state FROM objects WHERE id = ?")?;
        query
            .query_row([self.id(object)?], |row| row.get::<_, Option<Vec<u8>>>(0))?
            .map(|it| decode(&it))
            .transpose()
    }

    pub fn set_state(&self, object: &ObjectRef, state: Option<&Value>) -> Result<(), Cause> {
        let values = params![state.map(encode).transpose()?, self.id(object)?];
        Ok(self.0.prepare_cached("UPDATE objects SET state = ? WHERE id = ?")?.execute(values).map(drop)?)
    }

    /// Sets the object's verdict and health, and returns those that it had.
    pub fn replace_standing(
        &self,
        object: &ObjectRef,
        [verdict, health]: &[Option<String>; 2],
    ) -> Result<[Option<String>; 2], Cause> {
        let id = self.id(object)?;
        let mut query = self.0.prepare_cached("SELECT verdict, health FROM objects WHERE id = ?")?;
        let before = query.query_row([id], |row| Ok([row.get(0)?, row.get(1)?]))?;
        self.0
            .prepare_cached("UPDATE objects SET verdict = ?, health = ? WHERE id = ?")?
            .execute(params![verdict, health, id])?;
        Ok(before)
    }

    pub fn add(
        &self,
        Entry { object, time, since, source, summary, by, fields, .. }: Entry,
    ) -> Result<(), Cause> {
        let values = params![
            self.id(&object)?,
            object.namespace,
            time.as_millisecond(),
            encode(&Body { source, summary, since, by, fields })?
        ];
        Ok(self
            .0
            .prepare_cached("INSERT INTO entries (object, namespace, time, body) VALUES (?, ?, ?, ?)")?
            .execute(values)
            .map(drop)?)
    }

    /// The kinds that are no longer served stay, so that their objects can still be named.
    pub fn add_kinds(&self, served: &Discovery) -> Result<(), Cause> {
        let mut known: Discovery = about(&self.0, "discovery").unwrap_or_default();
        known.resources.retain(|it| served.preferred(&it.group_kind()).present().is_none());
        let discovery = &Discovery { resources: [&served.resources[..], &known.resources].concat(), ..known };
        Ok(self
            .0
            .execute("INSERT OR REPLACE INTO about VALUES ('discovery', ?)", [encode(discovery)?])
            .map(drop)?)
    }

    /// Until when the record is whole. `None` for a new store.
    pub fn covered_until(&self) -> Result<Option<Timestamp>, Cause> {
        Ok(self
            .0
            .query_row("SELECT end FROM spans ORDER BY id DESC LIMIT 1", [], |row| time_of(row, 0))
            .optional()?)
    }

    /// Extends the last span to `time`, or starts a new one there.
    pub fn cover(&self, time: Timestamp, is_new: bool) -> Result<(), Cause> {
        let statement = match is_new {
            true => "INSERT INTO spans (start, end) VALUES (?1, ?1)",
            false => "UPDATE spans SET end = max(end, ?1) WHERE id = (SELECT max(id) FROM spans)",
        };
        Ok(self.0.prepare_cached(statement)?.execute([time.as_millisecond()]).map(drop)?)
    }

    /// Has the last span end no later than `time`.
    pub fn uncover_after(&self, time: Timestamp) -> Result<(), Cause> {
        let statement =
            "UPDATE spans SET end = max(start, min(end, ?)) WHERE id = (SELECT max(id) FROM spans)";
        Ok(self.0.execute(statement, [time.as_millisecond()]).map(drop)?)
    }

    /// Removes the oldest entries until the limits hold, and shortens the spans to match. Returns whether more must go.
    pub fn prune(&self, limits: Limits, now: Timestamp) -> Result<bool, Cause> {
        let pages = |pragma| self.0.pragma_query_value(None, pragma, |row| row.get::<_, i64>(0));
        let oldest = now.checked_sub(limits.age).map_or(0, |it| it.as_millisecond());
        let (mut start, mut has_pruned, mut is_done) = (oldest, false, false);
        for _ in 0..MOST_ROUNDS {
            let is_too_large = ((pages("page_count")? - pages("freelist_count")?) * pages("page_size")?)
                .unsigned_abs()
                > limits.bytes;
            let mut prune = self.0.prepare_cached(
                "DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE time < ? ORDER BY time LIMIT ?) RETURNING time",
            )?;
            let times = prune
                .query_map([if is_too_large { i64::MAX } else { oldest }, PRUNED_AT_ONCE], |row| {
                    row.get::<_, i64>(0)
                })?;
            let Some(last) = times.collect::<Result<Vec<_>, _>>()?.into_iter().max() else {
                is_done = true;
                break;
            };
            (start, has_pruned) = (start.max(last + 1), true);
        }
        self.0.execute("DELETE FROM spans WHERE end < ? AND id < (SELECT max(id) FROM spans)", [start])?;
        self.0.execute("UPDATE spans SET start = min(end, ?1) WHERE start < ?1", [start])?;
        if has_pruned {
            self.0.execute(
                "DELETE FROM objects WHERE state IS NULL AND verdict IS NULL AND id NOT IN (SELECT object FROM announced)
                 AND NOT EXISTS (SELECT 1 FROM entries WHERE object = objects.id)",
                [],
            )?;
            // It frees one page for each step.
            self.0
                .prepare("PRAGMA incremental_vacuum")?
                .query_map([], |_| Ok(()))?
                .try_for_each(|step| step)?;
        }
        Ok(!is_done)
    }
}
