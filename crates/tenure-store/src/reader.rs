//! Reads history, even while it is being written.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, params_from_iter};
use tenure_core::ObjectRef;
use tenure_core::discovery::Discovery;
use tenure_core::history::{Cover, Entry, Scope, Source, Timeline};

use crate::{Body, Cause, StoreError, about, connect, decode, object_of, time_of};

pub struct StoreReader {
    file: PathBuf,
    connection: Connection,
}

impl StoreReader {
    pub fn open(file: &Path) -> Result<Self, StoreError> {
        // SQLite's own message does not say why a file cannot be opened.
        let opened = file
            .metadata()
            .map_err(Cause::from)
            .and_then(|_| connect(file, OpenFlags::SQLITE_OPEN_READ_ONLY));
        match opened.map_err(|cause| cause.of(file))? {
            (_, true) => Err(Cause::Foreign.of(file)),
            (connection, false) => Ok(Self { file: file.to_owned(), connection }),
        }
    }

    pub fn context(&self) -> String {
        about(&self.connection, "context").unwrap_or_default()
    }

    /// The kinds that the cluster served.
    pub fn discovery(&self) -> Discovery {
        about(&self.connection, "discovery").unwrap_or_default()
    }

    /// The newest entries of the objects that the caller `may_see`, and one more if there are more than the limit.
    pub fn history(
        &self,
        scope: Scope<'_>,
        may_see: &dyn Fn(&ObjectRef) -> bool,
    ) -> Result<Timeline, StoreError> {
        let read = || {
            Ok(Timeline {
                entries: self.entries(scope, may_see)?,
                covers: self.covers(scope)?,
                ..Timeline::default()
            })
        };
        read().map_err(|cause: Cause| cause.of(&self.file))
    }

    fn entries(&self, scope: Scope<'_>, may_see: &dyn Fn(&ObjectRef) -> bool) -> Result<Vec<Entry>, Cause> {
        let (condition, values) = match (scope.object, scope.within.only()) {
            (Some(it), _) => (
                "object = (SELECT id FROM objects WHERE namespace = ? AND name = ? AND kind = ? AND api_group = ?) AND",
                vec![it.namespace.as_str(), &it.name, &it.kind, &it.group],
            ),
            (None, Some(namespace)) => ("entries.namespace = ? AND", vec![namespace]),
            (None, None) => ("", Vec::new()),
        };
        let since = scope.since.map_or(0, |since| since.as_millisecond());
        let mut query = self.connection.prepare(&format!(
            "SELECT api_group, kind, objects.namespace, name, time, body FROM entries CROSS JOIN objects ON objects.id = object
             WHERE {condition} time >= {since} ORDER BY time DESC, entries.id DESC"
        ))?;
        let (mut rows, mut entries) = (query.query(params_from_iter(values))?, Vec::new());
        while let Some(row) = rows.next()?.filter(|_| entries.len() <= scope.limit) {
            let object = object_of(row)?;
            if may_see(&object) {
                let Body { source, summary, since, by, fields } = decode(&row.get::<_, Vec<u8>>(5)?)?;
                entries.push(Entry {
                    since,
                    by,
                    fields,
                    ..Entry::new(&object, time_of(row, 4)?, source, summary)
                });
            }
        }
        entries.reverse();
        Ok(entries)
    }

    /// None, if the question is about an object or a namespace of which nothing was followed.
    fn covers(&self, scope: Scope<'_>) -> Result<Vec<Cover>, Cause> {
        let is_followed = match (scope.object, scope.within.only()) {
            (Some(it), _) => self
                .connection
                .prepare(
                    "SELECT 1 FROM objects WHERE namespace = ? AND name = ? AND kind = ? AND api_group = ?",
                )?
                .exists([&it.namespace, &it.name, &it.kind, &it.group])?,
            (None, Some(namespace)) => {
                self.connection.prepare("SELECT 1 FROM objects WHERE namespace = ?")?.exists([namespace])?
            }
            (None, None) => true,
        };
        let mut query = self.connection.prepare("SELECT start, end FROM spans WHERE ? ORDER BY id")?;
        let detail = "every change to what the server followed";
        let covers = query.query_map([is_followed], |row| {
            Ok(Cover { source: Source::Store, from: time_of(row, 0)?, to: time_of(row, 1)?, detail })
        })?;
        Ok(covers.collect::<Result<_, _>>()?)
    }
}
