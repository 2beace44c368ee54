//! The findings that have been announced, and the messages that wait to be delivered.
//!
//! Both change in one transaction, so a restart neither loses a message nor makes it twice.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use tenure_core::history::{Announcement, Event, Finding};

use crate::{Batch, Cause, object_of, time_of};

pub struct Message {
    /// Stays the same in every attempt.
    pub id: String,
    pub route: String,
    pub body: String,
    pub created: Timestamp,
    pub attempts: u32,
}

impl Batch<'_> {
    /// Each with whether it was found with declared values.
    pub fn announced(&self) -> Result<Vec<(Finding, bool)>, Cause> {
        let mut query = self.0.prepare(
            "SELECT api_group, kind, namespace, name, path, has_values FROM announced JOIN objects ON id = object",
        )?;
        Ok(query
            .query_map([], |row| Ok(((object_of(row)?, row.get(4)?), row.get(5)?)))?
            .collect::<Result<_, _>>()?)
    }

    pub fn note_announced(
        &self,
        Announcement { event, object, path, has_values, .. }: &Announcement,
    ) -> Result<(), Cause> {
        let id = self.id(object)?;
        match event {
            Event::Opened => self.0.execute(
                "INSERT OR REPLACE INTO announced VALUES (?, ?, ?)",
                params![id, path, has_values],
            )?,
            Event::Closed => {
                self.0.execute("DELETE FROM announced WHERE object = ? AND path = ?", params![id, path])?
            }
        };
        Ok(())
    }

    pub fn enqueue(&self, Message { id, route, body, created, .. }: &Message) -> Result<(), Cause> {
        let statement =
            "INSERT INTO outbox (message_id, route, body, created, due) VALUES (?1, ?2, ?3, ?4, ?4)";
        Ok(self.0.execute(statement, params![id, route, body, created.as_millisecond()]).map(drop)?)
    }

    /// The route's oldest message, if it is due. So a finding is never closed before it is opened.
    pub fn due(&self, route: &str, now: Timestamp) -> Result<Option<Message>, Cause> {
        let mut query = self.0.prepare_cached(
            "SELECT message_id, route, body, created, attempts FROM outbox WHERE id = (SELECT min(id) FROM outbox WHERE route = ?) AND due <= ?",
        )?;
        let message = query.query_row(params![route, now.as_millisecond()], |row| {
            Ok(Message {
                id: row.get(0)?,
                route: row.get(1)?,
                body: row.get(2)?,
                created: time_of(row, 3)?,
                attempts: row.get(4)?,
            })
        });
        Ok(message.optional()?)
    }

    /// Returns the routes that lost messages.
    pub fn drop_other_routes(&self, routes: &[&str]) -> Result<BTreeSet<String>, Cause> {
        let mut statement = self.0.prepare(
            "DELETE FROM outbox WHERE route NOT IN (SELECT value FROM json_each(?)) RETURNING route",
        )?;
        Ok(statement
            .query_map([serde_json::json!(routes).to_string()], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    /// With no time for the next attempt, the message is done with.
    pub fn note_attempt(&self, id: &str, next: Option<Timestamp>) -> Result<(), Cause> {
        match next {
            Some(next) => self.0.execute(
                "UPDATE outbox SET attempts = attempts + 1, due = ? WHERE message_id = ?",
                params![next.as_millisecond(), id],
            )?,
            None => self.0.execute("DELETE FROM outbox WHERE message_id = ?", [id])?,
        };
        Ok(())
    }
}
