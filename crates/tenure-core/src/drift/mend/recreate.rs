//! Makes a missing object again, as its deployer would have.

use serde_json::{Value, json};

use super::MendedField;
use crate::apply::ProtectedKind;
use crate::declaration::{DeclaredObject, Declarer};
use crate::deployers::apply_set::Membership;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::deployers::{self, Method, helm};
use crate::drift::update::deployer::choose;
use crate::drift::{Deployments, ObjectDiff, Verdict, without_server_metadata};
use crate::patch;
use crate::path::Step;

/// The annotations of an object may have 256 KiB in all.
const LONGEST_LAST_APPLIED: usize = 250 << 10;

impl ObjectDiff {
    /// For an object that is missing or extra: what a revert does about it, with the object to create, if any.
    pub fn recreation(
        &self,
        declared: Option<&DeclaredObject<'_>>,
        may_create: bool,
        deployments: &dyn Deployments,
    ) -> (MendedField, Option<String>) {
        let declared = declared.filter(|it| it.declaration.has_values());
        let object = match declared {
            _ if self.verdict == Verdict::Extra => {
                Err("it is no longer declared, and a revert deletes nothing")
            }
            _ if helm::is_release(&self.object) => Err("the release is not installed"),
            None => Err("its manifest is on no record; give the sources, as with --repo"),
            Some(_) if self.note.is_some() => Err(self.note.unwrap_or_default()),
            Some(it) if it.declaration.random.is_some() => {
                Err("its chart would give it new random values; deploy it instead")
            }
            Some(_) if !may_create => Err("it is missing; --recreate makes it again"),
            Some(declared) => Ok(marked(declared, deployments)),
        };
        let warning = match (self.object.group.as_str(), self.object.kind.as_str()) {
            ("batch", "Job") => Some("it runs again"),
            (group, kind) => ProtectedKind::of(group, kind).map(|_| "what it held does not come back"),
        };
        let is_of_file = matches!(self.declared_by, Declarer::File(_))
            && declared.is_some_and(|it| it.declaration.installed_as.is_none());
        let is_guess = is_of_file && deployments.set().is_none() && deployments.field_manager().is_none();
        let warning =
            warning.or(is_guess.then_some("as from `kubectl apply`; --field-manager names another deployer"));
        match object {
            Ok(object) => {
                let field = MendedField { warning: warning.map(str::to_owned), ..MendedField::planned(None) };
                (field, Some(object))
            }
            Err(reason) => (MendedField::skipped(None, reason), None),
        }
    }
}

/// The manifest, with the labels and annotations by which its deployer knows it.
fn marked(declared: &DeclaredObject<'_>, deployments: &dyn Deployments) -> String {
    let (id, declaration) = (&declared.object, &declared.declaration);
    let Some(manifest) = declaration.manifest() else { return String::new() };
    let chosen = choose(deployments, id, declaration, &manifest.value(), None);
    if let (None, Some((set, _))) = (&chosen.deployment, deployments.set()) {
        return set.outgoing(manifest, &Membership::default());
    }
    let mut object: Value =
        serde_json::from_str(&without_server_metadata(manifest.value())).unwrap_or_default();
    let mark = |object: &mut Value, map, key, value: &str| {
        patch::set(
            object,
            &[Step::Field("metadata"), Step::Field(map), Step::Field(key)],
            Some(&json!(value)),
        )
    };
    if let Some((deployment, json)) = &chosen.deployment {
        let marks =
            deployers::of(deployment).map(|it| it.marks_for(deployment, json, id)).unwrap_or_default();
        marks.iter().for_each(|(map, key, value)| mark(&mut object, map, key, value));
    }
    for (map, key, value) in declaration.installed_as.iter().flat_map(|release| helm::required_marks(release))
    {
        mark(&mut object, map, key, value);
    }
    // A Secret may have been applied server-side just so that no annotation repeats its values.
    let sent = object.to_string();
    if chosen.applying.method == Method::ClientSide
        && !id.is("", "Secret")
        && sent.len() < LONGEST_LAST_APPLIED
    {
        mark(&mut object, "annotations", LAST_APPLIED, &sent);
    }
    object.to_string()
}
