//! Turns what became of each manager into declared objects, gaps, extras, and a report of what was compared.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use tenure_cluster::{ClusterReader, Form, at_once};
use tenure_core::checkout::{ComparedWith, LiveManager, ManagerReport, Placement, not_rendered, with_status};
use tenure_core::declaration::{DeclaredObject, first_of_each};
use tenure_core::deployers::helm::Release;
use tenure_core::drift::{ObjectDiff, Verdict};
use tenure_core::{Gap, Lookup, ObjectRef};
use tenure_repo::{At, Rendering, Unrendered};

use super::Repos;
use super::hub::Hub;
use super::rounds::Manager;
use crate::baseline::Resolved;
use crate::reads::read_as;
use crate::{Error, releases};

/// What one manager declares.
struct Part<'r> {
    report: ManagerReport,
    objects: Vec<DeclaredObject<'r>>,
    gap: Option<Gap>,
    release: Option<Release>,
    /// Whether it has to do with the checkouts at all.
    is_related: bool,
    /// The values of the Secrets that it uses, in the checkout or in the cluster.
    secrets: Arc<[String]>,
}

/// What was read on the way.
pub(super) struct Read {
    /// The objects that may be extra.
    pub undeclared: HashSet<ObjectRef>,
    pub secrets: BTreeSet<String>,
}

/// `unlisted` are the gaps from listing the managers.
pub(super) fn add<'r>(
    repos: &Repos,
    hub: &Hub<'_>,
    reader: &'r dyn ClusterReader,
    managers: BTreeMap<ObjectRef, Manager>,
    mut unlisted: Vec<Gap>,
    resolved: &mut Resolved<'r>,
) -> Result<Read, Error> {
    let (sources, is_hub) = (&repos.sources, reader.about().context == hub.reader.about().context);
    let selected = Vec::from_iter(managers.into_iter().filter(|(_, it)| it.is_selected));
    match sources.unmatched(hub.reader.discovery(), selected.iter().map(|it| &it.0)) {
        _ if !is_hub => unlisted.clear(),
        None if !sources.only.is_empty() => unlisted.clear(),
        Some(named) if unlisted.is_empty() => {
            return Err(Error::NoManager(format!(
                "--only {named} names no Kustomization, HelmRelease or Application of the cluster or the checkout"
            )));
        }
        _ => {}
    }
    resolved.managers = Some(
        selected.iter().filter_map(|(id, it)| with_status(id, &it.input.json, hub.status(id))).collect(),
    );
    let mut parts = Vec::from_iter(
        tenure_cluster::consume_at_once(selected, |(id, manager)| Part::new(repos, hub, reader, id, manager))
            .into_iter()
            .flatten(),
    );
    let is_alone = is_hub && unlisted.is_empty() && repos.hub.is_none();
    if is_alone && !parts.iter().any(|part| part.is_related) {
        return Err(no_manager(repos, &parts));
    }

    let declared: HashSet<&ObjectRef> =
        parts.iter().flat_map(|part| &part.objects).chain(&resolved.objects).map(|it| &it.object).collect();
    let is_in_scope = |manager: &ObjectRef, object: &ObjectRef| {
        sources
            .namespace
            .as_ref()
            .is_none_or(|namespace| [&manager.namespace, &object.namespace].contains(&namespace))
    };
    let whole = parts
        .iter()
        .filter(|part| part.report.compared_with == ComparedWith::Checkout && sources.selector.is_empty());
    let members =
        at_once(&Vec::from_iter(whole.filter_map(|part| hub.live.get(&part.report.manager))), |live| {
            let undeclared = members_of(reader, live)
                .into_iter()
                .filter(|it| !declared.contains(it) && is_in_scope(live.object.id(), it));
            Vec::from_iter(undeclared.map(|member| (member, *live)))
        });
    let undeclared: BTreeMap<ObjectRef, &LiveManager> = members.into_iter().flatten().collect();
    resolved.findings.objects.extend(extras(reader, &undeclared));

    let secrets = parts.iter().flat_map(|part| &*part.secrets).cloned().collect();
    let (kinds, mut gaps, mut objects) = (reader.discovery().kinds(), BTreeMap::new(), Vec::new());
    for Part { report, objects: mut own, gap, release, .. } in parts.drain(..) {
        let (id, live) = (&report.manager, hub.live.get(&report.manager));
        own.retain(|it| {
            is_in_scope(id, &it.object)
                && it.declaration.manifest().is_none_or(|it| it.is_selected_by(&sources.selector))
        });
        let deploys_in_scope =
            || live.is_some_and(|live| live.members(&kinds).iter().any(|member| is_in_scope(id, member)));
        if is_in_scope(id, id) || !own.is_empty() || deploys_in_scope() {
            objects.extend(own.into_iter().map(|it| (!live.is_some_and(|live| live.lists(&it.object)), it)));
            gaps.extend(gap.map(|gap| (id.clone(), gap)));
            resolved.findings.releases.extend(release.map(|it| it.report));
            resolved.findings.managers.push(report);
        }
    }
    if let Some(namespace) = &sources.namespace
        && is_alone
        && !repos.is_confined
        && resolved.findings.managers.is_empty()
    {
        return Err(Error::NoManager(format!(
            "nothing in the namespace {namespace} is deployed from this checkout"
        )));
    }
    // If several managers declare an object, one that has deployed it counts.
    objects.sort_by_key(|(is_unlisted, _)| *is_unlisted);
    resolved.objects =
        first_of_each(resolved.objects.drain(..).chain(objects.into_iter().map(|it| it.1)).collect());

    resolved.findings.gaps.extend(unlisted.into_iter().chain(gaps.values().cloned()));
    for declared in resolved.objects.iter_mut().filter(|_| is_hub) {
        gaps.remove(&declared.object).into_iter().for_each(|gap| declared.mark_not_rendered(gap));
    }
    resolved
        .findings
        .objects
        .extend(gaps.into_iter().map(|(id, gap)| ObjectDiff::unobserved(id.clone(), (&id).into(), gap)));
    Ok(Read { undeclared: undeclared.into_keys().collect(), secrets })
}

impl<'r> Part<'r> {
    /// `None` for a manager that the report on another cluster covers.
    fn new(
        repos: &Repos,
        hub: &Hub<'_>,
        reader: &'r dyn ClusterReader,
        id: ObjectRef,
        manager: Manager,
    ) -> Option<Self> {
        let (live, here) = (hub.live.get(&id), &reader.about().context);
        let is_asked_for = manager.is_declared || !repos.sources.only.is_empty();
        let report = ManagerReport {
            manager: id.clone(),
            compared_with: ComparedWith::LeftOut,
            suspended: live.is_some_and(LiveManager::is_suspended),
            revisions: Vec::new(),
            notes: Vec::new(),
        };
        let mut part = Self {
            report,
            objects: Vec::new(),
            gap: None,
            release: None,
            is_related: true,
            secrets: Arc::default(),
        };
        let cause = match (&manager.cluster, manager.rendering) {
            (Ok(context), Some(rendering)) if context == here => {
                if let (Err(Unrendered::Elsewhere(cause)), false) = (&rendering.objects, is_asked_for) {
                    (part.report.notes, part.is_related) = (vec![FOREIGN.to_owned(), cause.clone()], false);
                    return Some(part);
                }
                let in_use = hub.with_live_job(&id, At::WorkTree, reader, |job| repos.renderer.secrets(job));
                let all = in_use.iter().flatten().flatten().chain(&*rendering.secrets);
                part.secrets = BTreeSet::from_iter(all).into_iter().cloned().collect();
                part.add_rendering(rendering, live, in_use == Some(None), reader);
                return Some(part);
            }
            (Ok(context), None) if context == here => return Some(part.failing("it is nested too deeply")),
            (cluster, _)
                if repos.hub.is_some() && (cluster.is_ok() || *here != hub.reader.about().context) =>
            {
                return None;
            }
            (Ok(context), _) => format!("it deploys to the context {context}, which only `diff` compares"),
            (Err(name), _) => {
                format!("it deploys to another cluster; `--destination {name}=CONTEXT` compares it there")
            }
        };
        if !repos.sources.only.is_empty() {
            return Some(part.failing(&cause));
        }
        part.is_related = is_asked_for
            || hub.with_live_job(&id, At::WorkTree, reader, |job| repos.renderer.may_concern(job))?;
        part.report.notes.push(if part.is_related { cause } else { FOREIGN.to_owned() });
        Some(part)
    }

    fn add_rendering(
        &mut self,
        rendering: Rendering,
        live: Option<&LiveManager>,
        lacks_secret: bool,
        reader: &'r dyn ClusterReader,
    ) {
        let Rendering { objects, namespace, revisions, notes, .. } = rendering;
        let (id, secrets, report) = (self.report.manager.clone(), self.secrets.clone(), &mut self.report);
        let placement = Placement { manager: &id, namespace: &namespace, secrets: &secrets, lacks_secret };
        match objects {
            Ok(objects) => {
                self.objects =
                    objects.into_iter().filter_map(|it| placement.place(it, reader.discovery())).collect();
                (report.compared_with, report.revisions, report.notes) =
                    (ComparedWith::Checkout, revisions, notes);
            }
            Err(why @ (Unrendered::Elsewhere(_) | Unrendered::OnlyOnRecord(_)))
                if id.kind == "HelmRelease" =>
            {
                let recorded =
                    recorded(reader, live).map_err(|cause| format!("{}, and {cause}", why.cause()));
                match recorded {
                    Ok((release, objects)) => {
                        (self.release, self.objects, report.compared_with) =
                            (Some(release), objects, ComparedWith::Record);
                        self.objects.iter_mut().for_each(|it| placement.adopt(it));
                        // A chart that is elsewhere is the usual case, and needs no remark.
                        report.notes.extend(
                            matches!(why, Unrendered::OnlyOnRecord(_)).then(|| why.cause().to_owned()),
                        );
                    }
                    Err(cause) => self.fail(&cause),
                }
            }
            Err(why) => {
                report.revisions = revisions;
                self.fail(why.cause());
            }
        }
    }

    fn fail(&mut self, cause: &str) {
        (self.gap, self.report.compared_with) =
            (Some(not_rendered(&self.report.manager, cause)), ComparedWith::NotRendered);
    }

    fn failing(mut self, cause: &str) -> Self {
        self.fail(cause);
        self
    }
}

const FOREIGN: &str = "the source is not this checkout";

/// A HelmRelease's release, with the objects on its record. The error is a phrase.
pub(super) fn recorded<'r>(
    reader: &'r dyn ClusterReader,
    live: Option<&LiveManager>,
) -> Result<(Release, Vec<DeclaredObject<'r>>), String> {
    match live
        .and_then(LiveManager::release)
        .map_or(Lookup::Absent, |release| releases::find_claimed(reader, release))
    {
        Lookup::Present(history) if !history.is_uninstalled() => {
            let mut release = releases::read(reader, &history);
            let objects = release.take_declared(reader.discovery()).map_err(|gap| gap.detail)?;
            Ok((release, objects))
        }
        Lookup::Present(_) | Lookup::Absent => Err("Helm has no record of it".to_owned()),
        Lookup::Unavailable(gap) => Err(format!("Helm's record cannot be read: {}", gap.detail)),
    }
}

/// Before version 1.5, helm-controller keeps no inventory.
fn members_of(reader: &dyn ClusterReader, live: &LiveManager) -> Vec<ObjectRef> {
    match live.has_inventory() || live.release().is_none() {
        true => live.members(&reader.discovery().kinds()),
        false => recorded(reader, Some(live)).into_iter().flat_map(|it| it.1).map(|it| it.object).collect(),
    }
}

fn extras(reader: &dyn ClusterReader, undeclared: &BTreeMap<ObjectRef, &LiveManager>) -> Vec<ObjectDiff> {
    let found = at_once(&Vec::from_iter(undeclared), |(member, manager)| {
        let (object, by) = (ObjectRef::clone(member), manager.object.id().into());
        match read_as(reader, member, Form::Metadata) {
            Lookup::Present(json) => {
                (!manager.tolerates(member, Some(&json))).then(|| ObjectDiff::new(object, Verdict::Extra, by))
            }
            Lookup::Unavailable(gap) => {
                (!manager.tolerates(member, None)).then(|| ObjectDiff::unobserved(object, by, gap))
            }
            Lookup::Absent => None,
        }
    });
    found.into_iter().flatten().collect()
}

fn no_manager(repos: &Repos, parts: &[Part<'_>]) -> Error {
    let urls = repos.renderer.urls();
    let own =
        if urls.is_empty() { "it has no remote".to_owned() } else { format!("it is {}", urls.join(", ")) };
    let needed = parts
        .iter()
        .flat_map(|part| &part.report.notes)
        .filter_map(|note| Some(note.split_once("another repository, ")?.1));
    let needed = Vec::from_iter(BTreeSet::from_iter(needed).into_iter().take(5));
    Error::NoManager(match (parts.is_empty(), needed.is_empty()) {
        (true, _) => {
            "--repo needs Flux or Argo CD, and the cluster has no Kustomization, HelmRelease or Application"
                .to_owned()
        }
        (_, true) => format!("nothing in the cluster deploys from this checkout: {own}"),
        _ => format!(
            "nothing in the cluster deploys from this checkout: {own}, and the cluster deploys from {}; if that is the same repository, give --repo DIR=URL",
            needed.join(", ")
        ),
    })
}
