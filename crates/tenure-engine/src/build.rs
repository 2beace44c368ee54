//! The objects that some sources come to, without a cluster.

use serde_json::Value;
use tenure_core::ObjectRef;
use tenure_core::apply;
use tenure_core::discovery::Discovery;
use tenure_core::drift::{self, Declaration};

use crate::{Declared, Error};

/// Each object once and marked, in an order that can be applied and that does not depend on the input's.
pub fn build(declared: Declared) -> Result<Vec<(ObjectRef, Value)>, Error> {
    let (manifests, _) = declared.manifests(None)?;
    let no_cluster = Discovery::default();
    let subjects = drift::plan(manifests.into_iter().map(Declaration::from), &no_cluster, "")?;
    let mut built: Vec<_> =
        subjects.into_iter().map(|it| (it.object, apply::built(&it.declaration.manifest))).collect();
    built.sort_by_cached_key(|(object, _)| (apply::wave(object), object.clone()));
    Ok(built)
}
