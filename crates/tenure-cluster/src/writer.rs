//! Writing to a cluster. Only a live cluster accepts writes, and only code that is given a [`ClusterWriter`] can send
//! one.

use serde_json::value::RawValue;
use tenure_core::ObjectRef;
use tenure_core::apply::Rejection;
use tenure_core::discovery::Resource;

use crate::ClusterReader;

pub trait ClusterWriter: ClusterReader + Send {
    /// Returns the object as the server then has it or, for a dry run, would have it.
    fn write(
        &self,
        resource: &Resource,
        object: &ObjectRef,
        write: Write<'_>,
    ) -> Result<Box<RawValue>, Rejection>;
}

#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    /// A server-side apply of JSON, under strict validation.
    Apply { object: &'a str, manager: &'a str, force: bool, dry_run: bool },
    /// Makes an object from JSON. It fails if the object exists.
    Create { object: &'a str, manager: &'a str },
    /// A JSON patch.
    Patch(&'a str),
    /// A JSON patch under a field manager, which then owns what it changes.
    Edit { patch: &'a str, manager: &'a str, dry_run: bool },
    /// A background delete. It fails if the object has another uid by now, or another version than the one given.
    Delete { uid: &'a str, resource_version: Option<&'a str> },
}
