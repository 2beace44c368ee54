//! The files of a Flux source, as source-controller would pack them from a checkout.

use std::sync::Arc;

use serde_json::Value;
use tenure_core::ObjectRef;

use super::source_ignore::SourceIgnore;
use super::{SOURCES, artifact_generator};
use crate::checkout::submodules;
use crate::pass::{Files, Pass};
use crate::tree::{Entry, Tree, child, from_root};
use crate::yaml::{given, items, text, texts};
use crate::{Result, Unrendered, failed};

/// Sources can include one another.
const MOST_NESTING: usize = 4;

/// `applied` is the revision of the source that the manager last applied.
pub(super) fn files(pass: &mut Pass<'_>, id: &ObjectRef, applied: &str, depth: usize) -> Result<Files> {
    if depth > MOST_NESTING {
        return Err(failed(format!("{id} includes itself")));
    }
    if id.kind == "HelmRepository" {
        return Err(Unrendered::Elsewhere(format!("its chart is in {id}")));
    }
    let by_name = pass.checkout_at(&format!("{}/{}/{}", id.kind, id.namespace, id.name));
    let source = match pass.read(id) {
        Ok(Some(source)) => source,
        // Naming the source by hand is how a user who may not read it says which checkout it is.
        _ if by_name.is_ok() => Value::Null,
        Ok(None) => return Err(Unrendered::Elsewhere(format!("its source, {id}, does not exist"))),
        Err(unreadable) => return Err(unreadable),
    };
    let spec = &source["spec"];
    let checkout = match given(&spec["url"]) {
        _ if spec["artifacts"].is_array() => {
            return artifact_generator::files(pass, id, spec, applied, depth);
        }
        Some(url) => by_name.or_else(|_| pass.checkout_at(url))?,
        None => by_name.map_err(|_| Unrendered::Elsewhere(format!("its source is {id}")))?,
    };
    let Files { tree, commit, key } = pass.files(checkout, applied)?;
    let key = format!(
        "{key} {}",
        Value::from_iter(["ignore", "sparseCheckout", "recurseSubmodules"].map(|it| spec[it].clone()))
    );
    let own = pass.renderer.artifacts.get(key.clone(), || pack(&tree, spec).map(Arc::new))?;
    include(pass, id, spec, Files { tree: own, commit, key }, depth)
}

/// Flux packs no links.
fn pack(checkout: &Tree, spec: &Value) -> Result<Tree> {
    let ignore = SourceIgnore::new(checkout, text(&spec["ignore"]))?;
    let sparse = texts(&spec["sparseCheckout"])
        .map(|folder| Ok(child(&from_root(folder)?, "")))
        .collect::<Result<Vec<_>>>()?;
    let skipped = if spec["recurseSubmodules"] == true { Vec::new() } else { submodules(checkout) };
    let is_in = |path: &str, folder: &str| {
        path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut packed = Tree::default();
    for (path, entry) in checkout.below("") {
        let is_checked_out = (sparse.is_empty() || sparse.iter().any(|folder| path.starts_with(folder)))
            && !skipped.iter().any(|folder| is_in(path, folder));
        if is_checked_out && !matches!(entry, Entry::Link(_)) && !ignore.covers(path) {
            packed.insert(path.to_owned(), entry.clone());
        }
    }
    Ok(packed)
}

/// Adds the repositories that a GitRepository includes. One that is not at hand fails only the managers that read it.
fn include(pass: &mut Pass<'_>, id: &ObjectRef, spec: &Value, mut own: Files, depth: usize) -> Result<Files> {
    for include in items(&spec["include"]) {
        let other =
            ObjectRef::new(SOURCES, "GitRepository", &id.namespace, text(&include["repository"]["name"]));
        let (from, to) = (
            from_root(text(&include["fromPath"]))?,
            from_root(given(&include["toPath"]).unwrap_or(&other.name))?,
        );
        let included = files(pass, &other, "", depth + 1);
        own.key += &format!(" {from:?} {to:?} {:?}", included.as_ref().map(|it| &it.key));
        own.tree = pass.renderer.artifacts.get(own.key.clone(), || {
            let mut tree = Tree::clone(&own.tree);
            match &included {
                Ok(included) => {
                    included
                        .tree
                        .below(&from)
                        .for_each(|(path, entry)| tree.insert(child(&to, path), entry.clone()));
                    included
                        .tree
                        .file(&from)?
                        .into_iter()
                        .for_each(|file| tree.insert(to.clone(), Entry::File(file.clone())));
                }
                Err(why) => tree.insert(
                    to.clone(),
                    Entry::Unavailable(format!("from {other}, and {}", why.cause()).into()),
                ),
            }
            Ok(Arc::new(tree))
        })?;
    }
    Ok(own)
}
