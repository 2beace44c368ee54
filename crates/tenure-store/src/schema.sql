-- Version 1. Times are milliseconds since 1970. A blob is JSON, compressed with zstd if it is long.

-- `context` and `discovery`, so that the file can be read with no cluster.
CREATE TABLE about (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- `state` is the object as it was last seen, and null once it is deleted.
CREATE TABLE objects (
  id INTEGER PRIMARY KEY,
  namespace TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, api_group TEXT NOT NULL,
  verdict TEXT, health TEXT, state BLOB,
  UNIQUE (namespace, name, kind, api_group)
);

CREATE TABLE entries (
  id INTEGER PRIMARY KEY, object INTEGER NOT NULL, namespace TEXT NOT NULL, time INTEGER NOT NULL, body BLOB NOT NULL
);
CREATE INDEX entries_by_object ON entries (object, time);
CREATE INDEX entries_by_namespace ON entries (namespace, time);
CREATE INDEX entries_by_time ON entries (time);

-- When every watch was open, and every change was recorded.
CREATE TABLE spans (id INTEGER PRIMARY KEY, start INTEGER NOT NULL, end INTEGER NOT NULL);

-- The findings whose opening has been announced. `has_values` is 1 if the object was compared with declared values.
CREATE TABLE announced (
  object INTEGER NOT NULL, path TEXT NOT NULL, has_values INTEGER NOT NULL, PRIMARY KEY (object, path)
) WITHOUT ROWID;

-- The messages that are not delivered yet.
CREATE TABLE outbox (
  id INTEGER PRIMARY KEY, message_id TEXT NOT NULL, route TEXT NOT NULL, body TEXT NOT NULL,
  created INTEGER NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, due INTEGER NOT NULL
);
