//! `tenure build`: the objects that the sources declare, worked out without a cluster.

use serde_json::Value;
use tenure_core::declaration;
use tenure_core::discovery::Discovery;
use tenure_core::{ObjectRef, apply};
use tenure_declare::Omission;

use crate::{Declared, Error};

/// Returns each object once, marked as built. They are sorted so that they can be applied in order, whatever the order
/// of the input. Adds to `omissions` each place where two objects were read as one.
pub fn build(declared: Declared, omissions: &mut Vec<Omission>) -> Result<Vec<(ObjectRef, Value)>, Error> {
    let (manifests, _) = declared.manifests(None)?;
    omissions.extend(Omission::in_manifests(&manifests));
    let no_cluster = Discovery::default();
    let objects = declaration::place_all(manifests, &no_cluster, "")?;
    let mut built: Vec<_> = objects
        .into_iter()
        .filter_map(|it| Some((it.object, apply::built(it.declaration.manifest()?))))
        .collect();
    built.sort_by_cached_key(|(object, _)| (apply::wave(object), object.clone()));
    Ok(built)
}
