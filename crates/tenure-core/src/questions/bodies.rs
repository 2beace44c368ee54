//! Reads whole objects, for the few answers that need a spec or a status. The ownership view has only
//! metadata.

use std::sync::{Arc, mpsc};

use serde_json::Value;
use serde_json::value::RawValue;

use super::Inquiry;
use crate::health::{self, Graph, Health};
use crate::ownership::Object;
use crate::{Gap, Lookup, ObjectRef};

/// A reader of whole objects. It checks no rights, and is asked only for objects that the view has shown to
/// the caller.
pub trait Bodies {
    /// Calls `found` once with the index of each object, in any order and from any thread.
    fn read(&self, objects: &[&ObjectRef], found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync));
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
            let parsed = match read.map(|json| serde_json::from_str(json.get())) {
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

    /// Adds each object's own health to the graph. Kinds that have no status, such as Secrets, are not read.
    pub(super) fn assess<'o>(
        &self,
        objects: impl IntoIterator<Item = &'o Arc<Object>>,
        graph: &mut Graph,
        gaps: &mut Vec<Gap>,
    ) {
        let discovery = self.discovery;
        let resource = |id: &ObjectRef| discovery.preferred(&id.group_kind()).present();
        let mut to_read = Vec::new();
        for object in objects {
            if resource(object.id()).is_some_and(health::can_be_unhealthy) {
                to_read.push(object.id());
            } else if object.terminating {
                let finalizers: Vec<&str> = object.finalizers.iter().map(String::as_str).collect();
                graph.insert(object.id().clone(), Health::terminating(&finalizers));
            } else {
                graph.insert(object.id().clone(), Health::by_existing());
            }
        }
        let verdicts = self
            .extract(&to_read, |id, body| resource(id).map(|resource| health::assess(resource, id, body)));
        for (id, verdict) in to_read.into_iter().zip(verdicts) {
            let health = match verdict {
                Lookup::Present(Some(health)) => health,
                Lookup::Present(None) | Lookup::Absent => Health::absent(),
                Lookup::Unavailable(gap) => {
                    let health = Health::unobserved(&gap);
                    gaps.push(gap);
                    health
                }
            };
            graph.insert(id.clone(), health);
        }
    }
}
