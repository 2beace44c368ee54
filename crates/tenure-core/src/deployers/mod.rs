//! What Tenure knows of each tool that puts objects into a cluster: Flux, Argo CD, Helm, Tenure's own ApplySets,
//! kubectl, Terraform, Pulumi, and the tools in `other_tools`.
//!
//! The comparison, the ownership view, `scan`, `apply` and the guard all ask through the functions here. Where several
//! deployers could have deployed one object, [`precedence`] decides.
//!
//! # Adding a deployer
//!
//! 1. Write a module that implements [`Deployer`], and add it to [`ALL`]. `terraform.rs` is the smallest example, and
//!    `flux/` one with labels and an inventory.
//! 2. [`Facts::labels`] and [`Facts::annotations`] cover only an object's own metadata. If the tool also writes into
//!    selectors or Pod templates, add its marks to `other_tools.rs`.
//! 3. If `why` can name its deployments, add the tool to the two sentences that list those tools, in the CLI's
//!    `output/text/why.rs` and `orphans.rs`.
//!
//! `tenure guard suggest` recognises controllers by their images, also of tools that have no module here. That table is
//! in the server's `guard/suggest.rs`.

pub mod apply_set;
mod applying;
pub(crate) mod argo_cd;
mod claim;
pub(crate) mod flux;
pub mod helm;
pub mod ignore_rules;
mod inventory;
pub(crate) mod kubectl;
mod mark;
pub(crate) mod other_tools;
mod precedence;
mod pulumi;
mod terraform;

use std::sync::LazyLock;

use serde_json::Value;

pub(crate) use self::applying::{Applying, Dropped, Ignored, Method, TakesOver};
pub(crate) use self::claim::Claim;
pub(crate) use self::inventory::{Inventory, Namesake, Whereabouts, is_no_current_list, no_current_list};
pub(crate) use self::mark::Mark;
pub(crate) use self::precedence::{has_left_helm, precedence};
use crate::declaration::Declarer;
use crate::metadata::Metadata;
use crate::ownership::Object;
use crate::{GroupKind, ObjectRef};

/// The label in which a tool leaves its name.
pub(crate) const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// Every deployer. If an object has the labels of several, the earlier one counts. HelmRelease comes before
/// Helm, since its objects have Helm's annotations too.
const ALL: [&dyn Deployer; 10] = [
    &flux::HelmRelease,
    &flux::Kustomization,
    &argo_cd::ArgoCd,
    &helm::Helm,
    &apply_set::ApplySets,
    &kubectl::Kubectl,
    &terraform::Terraform,
    &terraform::HelmProvider,
    &pulumi::Pulumi,
    &other_tools::OtherTools,
];

/// A tool that deploys. Every method but the first has a default that means "it does no such thing".
pub(crate) trait Deployer: Sync {
    /// The deployer's constant properties, such as its kind and the labels that it adds.
    fn facts(&self) -> &'static Facts;

    /// Whether it deploys under this field manager name.
    fn is_field_manager(&self, _name: &str) -> bool {
        false
    }

    /// Implement this instead if the tool also uses the name to patch objects that others deployed. The name
    /// then proves no deployment, and the comparison goes by how many declared values it owns.
    fn may_deploy_as(&self, name: &str) -> bool {
        self.is_field_manager(name)
    }

    /// The deployment that the object's labels or annotations say it belongs to.
    fn claim(&self, _object: &ObjectRef, _metadata: &Metadata<'_>) -> Option<Claim> {
        None
    }

    /// Reads the inventory from one of the deployer's API objects, such as a Kustomization.
    fn inventory(&self, _id: &ObjectRef, _deployment: &Value) -> Inventory {
        Inventory::default()
    }

    /// Whether the deployer labels such an object without ever listing it, so that it is no orphan for being unlisted.
    fn labels_without_listing(&self, _object: &ObjectRef) -> bool {
        false
    }

    /// What happens when one of the deployer's API objects is deleted. If the deployer then deletes what it
    /// deployed, this is a sentence that says so, in which `members` names those objects. Otherwise it is
    /// `None`.
    fn on_delete(&self, _finalizers: &[String], _spec: &Value, _members: &str) -> Option<String> {
        None
    }

    /// Whether the object asks this deployer never to delete it.
    fn spares(&self, _metadata: &Metadata<'_>) -> bool {
        false
    }

    /// Whether a member outlives the deletion of its deployment, whose spec this is.
    fn outlives(&self, deployment: &ObjectRef, _spec: &Value, member: &Object) -> bool {
        member.spared_by.includes(deployment)
    }

    /// What the deployment does once a member has been deleted, as a phrase that follows "it lists the member". Both are
    /// whole objects, or null for a deployer without an API object.
    fn on_missing(&self, _deployment: &Value, _member: &Value) -> String {
        format!("and makes it again at its next {}", self.facts().redeploy)
    }

    /// How it writes the `declared` object. `deployment` is its own API object, or null. For a deployer that runs Helm,
    /// `was_server_side` says how the release was last applied.
    fn applying(&self, _deployment: &Value, _declared: &Value, _was_server_side: bool) -> Option<Applying> {
        None
    }

    /// The labels and annotations by which the deployment knows `member` as its own. Each is the map in `metadata`, the
    /// key and the value. `json` is the deployment's own API object, or null.
    fn marks_for(&self, _deployment: &ObjectRef, _json: &Value, _member: &ObjectRef) -> Vec<OwnMark> {
        Vec::new()
    }

    /// What it does with a live object that has left its source. `deployment` is as for [`Self::applying`].
    fn on_drop(&self, _deployment: &Value, _member: &Metadata<'_>) -> Dropped {
        Dropped::Kept("its deployer does not prune")
    }

    /// Whether the deployer itself set the `live` value of the [`MANAGED_BY`] label, so that a difference
    /// from the `declared` value is no drift.
    fn sets_managed_by(&self, _declared: &Value, _live: &Value) -> bool {
        false
    }
}

pub(crate) type OwnMark = (&'static str, &'static str, String);

/// The constant properties of a [`Deployer`].
pub(crate) struct Facts {
    /// The group and kind by which reports name one deployment, such as a Kustomization or a Helm release.
    pub kind: Option<(&'static str, &'static str)>,
    /// Whether that kind is served by the API, and its objects list what they deployed.
    pub has_inventory: bool,
    /// The labels that the deployer adds for its own use. They are never drift.
    pub labels: &'static [&'static str],
    /// The annotations that the deployer adds for its own use. They are never drift.
    pub annotations: &'static [&'static str],
    /// The labels and annotations that name the deployment. A field manager that wrote one has adopted the
    /// object.
    pub naming_keys: &'static [&'static str],
    /// The deployer's annotations that hold only names, and never a copy of the object. A snapshot keeps them on a
    /// Secret, whose other annotations may be blanked.
    pub non_secret_annotations: &'static [&'static str],
    /// The annotation that makes an object a hook.
    pub hook_annotation: Option<&'static str>,
    /// A label that the deployer overwrites, whatever is declared. It is no drift while the deployer's field
    /// manager owns it.
    pub overwritten_label: Option<&'static str>,
    /// The marks by which a manifest asks the deployer to leave the object alone.
    pub marks: &'static [Mark],
    /// The note for an absent member, if the inventory does not tell one that was never to be applied.
    pub absence_note: Option<&'static str>,
    /// The top-level field in which the deployer's API object holds a request, until the request has been carried out.
    pub request_field: Option<&'static str>,
    /// The deployer's own word for deploying again, such as `sync` or `upgrade`.
    pub redeploy: &'static str,
    /// The field manager of its writes, where they are no server-side apply.
    pub field_manager: &'static str,
    /// Whether it deploys through Helm, so that a release holds its manifests.
    pub runs_helm: bool,
    /// Whether its server-side apply takes fields from other managers, instead of failing.
    pub forces_conflicts: bool,
}

impl Facts {
    const NONE: Self = Self {
        kind: None,
        has_inventory: false,
        labels: &[],
        annotations: &[],
        naming_keys: &[],
        non_secret_annotations: &[],
        hook_annotation: None,
        overwritten_label: None,
        marks: &[],
        absence_note: None,
        request_field: None,
        redeploy: "sync",
        field_manager: kubectl::CLIENT_SIDE_APPLY,
        runs_helm: false,
        forces_conflicts: false,
    };
}

fn position(group: &str, kind: &str) -> Option<usize> {
    ALL.iter().position(|deployer| deployer.facts().kind == Some((group, kind)))
}

/// The tool behind a deployment, such as Flux for a Kustomization.
pub(crate) fn of(deployment: &ObjectRef) -> Option<&'static dyn Deployer> {
    ALL.get(position(&deployment.group, &deployment.kind)?).copied()
}

/// Whether the field manager belongs to any tool that deploys, and so not to an operator.
pub(crate) fn is_tool(name: &str) -> bool {
    ALL.iter().any(|deployer| deployer.may_deploy_as(name))
}

pub(crate) fn by_field_manager(name: &str) -> Option<&'static dyn Deployer> {
    ALL.into_iter().find(|deployer| deployer.is_field_manager(name))
}

/// The kinds whose objects list what they deployed, sorted.
pub fn inventory_kinds() -> &'static [GroupKind] {
    static KINDS: LazyLock<Vec<GroupKind>> = LazyLock::new(|| {
        let kinds = ALL.iter().map(|it| it.facts()).filter(|it| it.has_inventory).filter_map(|it| it.kind);
        let mut kinds = Vec::from_iter(kinds.map(|(group, kind)| GroupKind::new(group, kind)));
        kinds.sort();
        kinds
    });
    &KINDS
}

/// What this object lists as deployed. `None` for a kind that keeps no inventory.
pub(crate) fn inventory(object: &ObjectRef, json: &str) -> Option<Inventory> {
    let deployer = of(object).filter(|deployer| deployer.facts().has_inventory)?;
    Some(deployer.inventory(object, &serde_json::from_str(json).unwrap_or_default()))
}

/// Every deployment that the object says it belongs to, the strongest first.
pub(crate) fn claims(object: &ObjectRef, metadata: &Metadata<'_>) -> Vec<Claim> {
    let mut claims = Vec::from_iter(ALL.iter().filter_map(|deployer| deployer.claim(object, metadata)));
    // Nobody removes Helm's annotations when another tool takes over.
    claims.retain(|claim| !(claim.is_plain_helm() && has_left_helm(metadata)));
    claims
}

/// The marks that count in a declaration from this source. A file may be meant for any deployer.
pub(crate) fn marks(declarer: &Declarer) -> impl Iterator<Item = &'static Mark> {
    let deploys = move |facts: &&Facts| match declarer {
        Declarer::File(_) => true,
        Declarer::Object(deployment) if helm::is_release(deployment) => facts.runs_helm,
        Declarer::Object(deployment) => facts.kind.is_some_and(|(group, kind)| deployment.is(group, kind)),
        Declarer::FieldManager(_) => false,
    };
    ALL.into_iter().map(|deployer| deployer.facts()).filter(deploys).flat_map(|facts| facts.marks)
}

/// See [`Facts::request_field`].
pub(crate) fn request_field(kind: &GroupKind) -> Option<&'static str> {
    ALL.get(position(&kind.group, &kind.kind)?)?.facts().request_field
}

pub(crate) fn runs_helm(deployment: &ObjectRef) -> bool {
    of(deployment).is_some_and(|deployer| deployer.facts().runs_helm)
}

/// Whether an object has the hook annotation of any deployer.
pub(crate) fn is_hook(has_annotation: impl Fn(&str) -> bool) -> bool {
    ALL.iter().filter_map(|deployer| deployer.facts().hook_annotation).any(has_annotation)
}

/// Whether any deployer set the `live` value of the [`MANAGED_BY`] label. See [`Deployer::sets_managed_by`].
pub(crate) fn set_managed_by(declared: &Value, live: &Value) -> bool {
    !live.is_null() && ALL.iter().any(|deployer| deployer.sets_managed_by(declared, live))
}

/// The label or annotation keys that `select` picks from the facts of each deployer.
pub(crate) fn keys(select: fn(&Facts) -> &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    ALL.into_iter().flat_map(move |deployer| select(deployer.facts())).copied()
}

/// The deployers that an object asks never to delete it, as one bit for each of [`ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SparedBy(u16);

impl SparedBy {
    pub fn of(metadata: &Metadata<'_>) -> Self {
        Self(ALL.iter().enumerate().map(|(index, it)| u16::from(it.spares(metadata)) << index).sum())
    }

    pub fn includes(self, deployment: &ObjectRef) -> bool {
        position(&deployment.group, &deployment.kind).is_some_and(|index| self.0 & (1 << index) != 0)
    }
}
