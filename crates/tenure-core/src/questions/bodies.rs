//! Reads whole objects, for the few answers that need a spec or a status. The ownership view has only
//! metadata.

use std::collections::BTreeMap;
use std::sync::mpsc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::Inquiry;
use crate::health::{Health, Warning};
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

/// A reader of whole objects. It checks no rights, and is asked only for objects that the view has shown to
/// the caller.
pub trait Bodies {
    /// Calls `found` once with the index of each object, in any order and from any thread.
    fn read(&self, objects: &[&ObjectRef], found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync));

    /// Announces searches for these kinds, whose objects will then be read whole.
    fn expect_lists(&self, _kinds: &[GroupKind], _places: &[Namespaces<'_>]) {}

    /// The warnings in these namespaces about the objects whose uid is wanted.
    fn warnings(
        &self,
        _namespaces: &[&str],
        _is_wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> (Vec<Warning>, Vec<Gap>) {
        Default::default()
    }

    /// What Helm says of a release.
    fn release_health(&self, _release: &ObjectRef) -> Option<Health> {
        None
    }
}

impl Inquiry<'_> {
    /// Reads each object and returns what `extract` takes from it, in the order of `objects`. The objects
    /// themselves are not kept.
    pub(super) fn extract<T: Send>(
        &self,
        objects: &[&ObjectRef],
        extract: impl Fn(&ObjectRef, &Value) -> T + Sync,
    ) -> Vec<Lookup<T>> {
        let (sender, receiver) = mpsc::channel();
        self.bodies.read(objects, &|index, read| {
            let Some(object) = objects.get(index) else { return };
            let parsed = match read.map(without_managed_fields) {
                Lookup::Present(Ok(body)) => Lookup::Present(extract(object, &body)),
                Lookup::Present(Err(_)) => Lookup::Unavailable(Gap::malformed(object)),
                Lookup::Absent => Lookup::Absent,
                Lookup::Unavailable(gap) => Lookup::Unavailable(gap),
            };
            // The receiver outlives the read, so sending cannot fail.
            _ = sender.send((index, parsed));
        });
        let mut extracted = Vec::from_iter(receiver.try_iter());
        extracted.sort_by_key(|(index, _)| *index);
        extracted.into_iter().map(|(_, parsed)| parsed).collect()
    }
}

/// No question here needs them, and they can be half of an object.
fn without_managed_fields(json: &RawValue) -> serde_json::Result<Value> {
    let parts = |json| serde_json::from_str::<BTreeMap<String, &RawValue>>(RawValue::get(json));
    let parse = |(key, part): (String, &RawValue)| Ok((key, serde_json::from_str::<Value>(part.get())?));
    let mut body = parts(json)?;
    let mut metadata = body.remove("metadata").map(parts).transpose()?.unwrap_or_default();
    metadata.remove("managedFields");
    let metadata = metadata.into_iter().map(parse).collect::<serde_json::Result<Value>>();
    body.into_iter().map(parse).chain([metadata.map(|it| ("metadata".to_owned(), it))]).collect()
}
