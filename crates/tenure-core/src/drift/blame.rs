//! Decides from the recorded writers which differences are drift, who wrote them, and where they began.

use serde_json::Value;

use super::managers::{self, Class};
use super::masking::is_secret;
use super::path::{self, Step};
use super::prepare::fold_string_data;
use super::report::{Actor, Change, Field, Origin, Writer};
use super::walk::{Difference, Finding, Sides};
use super::writers::Entry;
use crate::secrets::{LAST_APPLIED, WITHHELD};

const ANNOTATION: [Step<'_>; 3] =
    [Step::Field("metadata"), Step::Field("annotations"), Step::Field(LAST_APPLIED)];
const INSTANCE_LABEL: [&str; 3] = ["metadata", "labels", "app.kubernetes.io/instance"];

/// The differences of one object, sorted out.
#[derive(Default)]
pub(super) struct Blamed {
    pub drift: Vec<Field>,
    /// Additions by managers that could be people or controllers.
    pub unclassed: Vec<Field>,
    pub withheld: bool,
}

pub(super) struct Witnesses<'a> {
    whole: Sides<'a>,
    owners: Vec<Owner>,
    /// What the latest client-side apply sent.
    last_applied: Option<Value>,
}

struct Owner {
    entry: Entry,
    class: Class,
    /// Whether this manager is how the declaration gets into the cluster.
    is_applier: bool,
    wrote_annotation: bool,
}

impl<'a> Witnesses<'a> {
    pub(super) fn new(
        whole: Sides<'a>,
        mut entries: Vec<Entry>,
        last_applied: Option<&str>,
        differences: &[Difference<'_>],
    ) -> Self {
        let mut last_applied = last_applied.and_then(|text| serde_json::from_str::<Value>(text).ok());
        if whole.object.is("", "Secret") {
            entries.iter_mut().for_each(Entry::fold_string_data);
            last_applied.iter_mut().for_each(fold_string_data);
        }
        let owner = |entry: Entry| Owner {
            class: managers::classify(&entry.manager),
            is_applier: false,
            wrote_annotation: entry.owns(&ANNOTATION),
            entry,
        };
        let mut owners: Vec<Owner> = entries.into_iter().map(owner).collect();
        let appliers = appliers(&owners, whole.declared, differences);
        for (owner, is_applier) in owners.iter_mut().zip(appliers) {
            owner.is_applier = is_applier;
        }
        Self { whole, owners, last_applied }
    }

    pub(super) fn blame(&self, differences: Vec<Difference<'_>>, blamed: &mut Blamed) {
        for difference in differences {
            let owned_path = difference.owned_path().to_vec();
            let owners = self.owners_of(&owned_path);
            let path = difference.path.as_slice();
            if path::is(path, &INSTANCE_LABEL) && owners.iter().any(|owner| owner.is_argo_cd()) {
                continue;
            }
            let field = |change, origin, by: &[&Owner]| Field {
                by: by.iter().map(|owner| owner.writer()).collect(),
                masked: is_secret(self.whole, path),
                ..Field::new(path::spell(path), change, origin)
            };
            match difference.finding {
                Finding::Withheld => blamed.withheld = true,
                Finding::Changed { declared, live } => {
                    let origin = self.origin_of_change(path, declared, &owners);
                    blamed
                        .drift
                        .push(field(Change::Changed, origin, &owners).between(Some(declared), Some(live)));
                }
                Finding::Allocated { declared, live } => {
                    if owners.iter().any(|owner| owner.actor() == Actor::Person) {
                        let field = field(Change::Changed, Origin::Cluster, &owners);
                        blamed.drift.push(field.between(Some(declared), Some(live)));
                    }
                }
                Finding::Reordered { declared, live } => {
                    // Only an atomic list records who last wrote its order.
                    let by = if difference.tracked.is_some() { owners.as_slice() } else { &[] };
                    let field = field(Change::Changed, origin_by_owner(by), by).noting("the order differs");
                    blamed.drift.push(field.between(Some(&declared), Some(&live)));
                }
                Finding::Removed { declared } => {
                    let by = if difference.tracked.is_some() { owners.as_slice() } else { &[] };
                    let origin = self.origin_of_removal(path, by);
                    blamed.drift.push(field(Change::Removed, origin, by).between(Some(declared), None));
                }
                Finding::Pruned { declared } => {
                    let field =
                        field(Change::Removed, Origin::Source, &[]).noting("the kind has no such field");
                    blamed.drift.push(field.between(Some(declared), None));
                }
                Finding::Extra { live } => {
                    blamed.drift.push(
                        field(Change::Added, origin_by_owner(&owners), &owners).between(None, Some(live)),
                    );
                }
                Finding::Added { live, within } => {
                    let added = |by: &[&Owner]| {
                        field(Change::Added, origin_by_owner(by), by).between(None, Some(live))
                    };
                    if let Some(by) = self.answerable_for_addition(path, &owned_path, live, &owners) {
                        blamed.drift.push(added(&by));
                    } else if owners.iter().any(|owner| owner.is_unclassed()) {
                        blamed.unclassed.push(added(&owners));
                        self.blame_within(within, blamed);
                    } else {
                        self.blame(within, blamed);
                    }
                }
            }
        }
    }

    /// An item that is listed as unclassed stands for its own fields.
    fn blame_within(&self, within: Vec<Difference<'_>>, blamed: &mut Blamed) {
        let listed = blamed.unclassed.len();
        self.blame(within, blamed);
        blamed.unclassed.truncate(listed);
    }

    fn owners_of(&self, path: &[Step<'_>]) -> Vec<&Owner> {
        self.owners.iter().filter(|owner| owner.entry.owns(path)).collect()
    }

    /// The owners that make an undeclared value drift, or `None` if it is not.
    fn answerable_for_addition<'o>(
        &self,
        path: &[Step<'_>],
        owned_path: &[Step<'_>],
        live: &Value,
        owners: &[&'o Owner],
    ) -> Option<Vec<&'o Owner>> {
        let outlives_apply = self.outlives_apply(path, live);
        let answerable = |owner: &&Owner| {
            (owner.is_applier || owner.class == Class::Person)
                && (outlives_apply || self.sent(owner, owned_path))
        };
        let by: Vec<&Owner> = owners.iter().copied().filter(answerable).collect();
        let unowned = owners.is_empty() && !self.twin_is_a_controllers(path);
        (!by.is_empty() || (outlives_apply && unowned)).then_some(by)
    }

    /// Whether the owner asked for the value, as opposed to having been given it as a default.
    fn sent(&self, owner: &Owner, path: &[Step<'_>]) -> bool {
        match &self.last_applied {
            Some(sent) if owner.wrote_annotation && !owner.entry.is_apply() => {
                path::find(sent, path).is_some()
            }
            _ => true,
        }
    }

    /// Values that stay when an apply drops them, often with no owner left, and that no default gives.
    fn outlives_apply(&self, path: &[Step<'_>], live: &Value) -> bool {
        let object = self.whole.object;
        (object.is("", "Secret") && matches!(path, [Step::Field("data"), _]))
            || (object.is("", "Service") && path::is(path, &["spec", "clusterIP"]) && live == "None")
            || (matches!(object.group.as_str(), "" | "apps" | "batch")
                && path::ends_with(path, &["template", "spec", "serviceAccountName"]))
    }

    fn twin_is_a_controllers(&self, path: &[Step<'_>]) -> bool {
        let Some((Step::Field("serviceAccountName"), spec)) = path.split_last() else { return false };
        let twin = [spec, &[Step::Field("serviceAccount")]].concat();
        self.owners_of(&twin).iter().any(|owner| !owner.is_applier && owner.class != Class::Person)
    }

    /// What the applier last sent, if it keeps a copy.
    fn applied(&self) -> Option<&Value> {
        let kept_by_applier = self.owners.iter().any(|owner| owner.wrote_annotation && owner.is_applier);
        self.last_applied
            .as_ref()
            .filter(|_| kept_by_applier || !self.owners.iter().any(|owner| owner.is_applier))
    }

    fn origin_of_change(&self, path: &[Step<'_>], declared: &Value, owners: &[&Owner]) -> Origin {
        let sent = self.applied().map(|applied| path::find(applied, path));
        let was_sent =
            sent.filter(|sent| sent.is_none_or(|sent| *sent != WITHHELD)).map(|sent| sent == Some(declared));
        match (origin_by_owner(owners), was_sent) {
            // The applier sent the declared value and owns another, so admission has rewritten it.
            (Origin::Source, Some(true)) => Origin::Unknown,
            (Origin::Unknown, Some(true)) => Origin::Cluster,
            (Origin::Unknown, _) if owners.is_empty() && self.was_scaled(path) => Origin::Cluster,
            (Origin::Unknown, Some(false)) => Origin::Source,
            // A server-side apply would own the field had it ever sent it, and an edit would have an owner too.
            (Origin::Unknown, None) if owners.is_empty() && self.applies_server_side() => Origin::Source,
            (origin, _) => origin,
        }
    }

    /// Scaling records no owner when it scales to zero, nor for a count that had none. Left alone it is 1.
    fn was_scaled(&self, path: &[Step<'_>]) -> bool {
        path::is(path, &["spec", "replicas"]) && self.whole.live["spec"]["replicas"] != 1
    }

    fn applies_server_side(&self) -> bool {
        self.owners.iter().any(|owner| owner.is_applier && owner.entry.is_apply())
    }

    /// A removal leaves no record, so only a copy of what was applied can tell.
    fn origin_of_removal(&self, path: &[Step<'_>], list_owners: &[&Owner]) -> Origin {
        match self.applied().map(|applied| path::find(applied, path)) {
            Some(Some(_)) => Origin::Cluster,
            Some(None) => Origin::Source,
            None => origin_by_owner(list_owners),
        }
    }
}

fn origin_by_owner(owners: &[&Owner]) -> Origin {
    if owners.iter().any(|owner| owner.is_applier) {
        Origin::Source
    } else if owners.iter().any(|owner| owner.class != Class::Collective) {
        Origin::Cluster
    } else {
        Origin::Unknown
    }
}

/// For each owner, whether it applies the declaration. A manifest may declare only part of an object, so even
/// Helm is a mere controller to one of whose values it owns none.
fn appliers(owners: &[Owner], declared: &Value, differences: &[Difference<'_>]) -> Vec<bool> {
    let shares: Vec<usize> = owners.iter().map(|owner| owner.entry.share_of(declared)).collect();
    let with_share = || owners.iter().zip(shares.iter().copied());

    let deployers: Vec<bool> =
        with_share().map(|(owner, share)| owner.class == Class::Deployer && share > 0).collect();
    if deployers.contains(&true) {
        return deployers;
    }
    let kubectl: Vec<bool> = owners.iter().map(Owner::is_kubectl_apply).collect();
    if with_share().any(|(owner, share)| owner.is_kubectl_apply() && share > 0) {
        return kubectl;
    }
    // A manifest with no values at all, such as that of a bare ServiceAccount, gives nobody a share.
    let is_unmet = differences.iter().any(|difference| matches!(difference.finding, Finding::Removed { .. }));
    if shares.iter().all(|share| *share == 0) && !is_unmet && !kubectl.contains(&true) {
        return owners.iter().map(|owner| owner.class == Class::Deployer).collect();
    }
    // Whoever only overwrote declared values is an editor, however many they were.
    let overwritten = |owner: &Owner| {
        let changed =
            differences.iter().filter(|difference| matches!(difference.finding, Finding::Changed { .. }));
        changed.filter(|difference| owner.entry.owns(difference.owned_path())).count()
    };
    let leads = |(owner, share): (&Owner, usize)| {
        let rivals = with_share().filter(|(rival, _)| rival.entry.manager != owner.entry.manager);
        let rivals: Vec<_> = rivals.filter(|(rival, _)| rival.entry.subresource != "status").collect();
        let made_it = owner.entry.manager == "kubectl-create"
            || owner.wrote_annotation
            || (owner.entry.is_apply() && rivals.is_empty());
        owner.could_deploy()
            && share > if made_it { 0 } else { overwritten(owner) }
            && rivals.iter().all(|(_, theirs)| *theirs < share)
    };
    match with_share().find(|candidate| leads(*candidate)) {
        Some((leader, _)) => owners.iter().map(|owner| owner.entry.manager == leader.entry.manager).collect(),
        None => kubectl,
    }
}

impl Owner {
    fn is_kubectl_apply(&self) -> bool {
        match self.entry.manager.as_str() {
            "kubectl-client-side-apply" | "kubectl-last-applied" => true,
            // Before 1.18, a client-side apply had no name of its own.
            "kubectl" => self.entry.is_apply() || self.wrote_annotation,
            _ => false,
        }
    }

    fn could_deploy(&self) -> bool {
        self.entry.subresource.is_empty()
            && (self.class == Class::Unknown || self.entry.manager == "kubectl-create")
    }

    fn is_argo_cd(&self) -> bool {
        self.class == Class::Deployer && self.entry.manager.starts_with("argocd")
    }

    fn is_unclassed(&self) -> bool {
        self.class == Class::Unknown && self.actor() == Actor::Unknown && self.entry.subresource != "status"
    }

    fn actor(&self) -> Actor {
        match self.class {
            _ if self.is_applier => Actor::Deployer,
            Class::Person => Actor::Person,
            Class::Deployer => Actor::Deployer,
            Class::Controller => Actor::Controller,
            Class::Unknown if managers::sounds_like_a_controller(&self.entry.manager) => Actor::Controller,
            Class::Unknown | Class::Collective => Actor::Unknown,
        }
    }

    fn writer(&self) -> Writer {
        let Entry { manager, subresource, time, .. } = &self.entry;
        Writer {
            manager: manager.clone(),
            actor: self.actor(),
            time: *time,
            subresource: subresource.clone(),
        }
    }
}
