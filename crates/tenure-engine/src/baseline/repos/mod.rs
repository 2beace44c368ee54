//! The baseline of `--repo`: what the cluster's Kustomizations, HelmReleases and Applications make of git checkouts.
//!
//! 1. `hub` lists those managers, and reads what they refer to.
//! 2. `rounds` renders them, and again where a checkout declares another version of a manager or of its inputs.
//! 3. `declarations` turns the results into declared objects, gaps and extras.
//! 4. After the comparison, `applied` settles origins by rendering what was last applied.

mod applied;
mod declarations;
mod hub;
mod rounds;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use tenure_cluster::ClusterReader;
use tenure_core::checkout::{ComparedWith, LiveManager};
use tenure_core::deployers::inventory_kinds;
use tenure_core::discovery::Discovery;
use tenure_core::naming::Named;
use tenure_core::secrets::SecretNames;
use tenure_core::selector::Selector;
use tenure_core::{Namespaces, ObjectRef};
use tenure_declare::editing::Drafts;
use tenure_repo::{At, Checkout, CheckoutName, Options, Renderer};

use self::hub::Hub;
pub(crate) use self::hub::list as list_live_managers;
use super::Resolved;
use crate::{Error, OpenCluster};

/// The checkouts that the user named, and how to compare them.
#[derive(Clone)]
pub struct RepoSources {
    pub checkouts: Vec<CheckoutName>,
    pub options: Options,
    /// The managers to compare. Empty for all.
    pub only: Vec<Named>,
    /// Narrows the comparison to the managers in this namespace, and to what the others deploy there.
    pub namespace: Option<String>,
    pub selector: Selector,
    /// The context for each other cluster that a manager may deploy to, by the manager's name for it.
    pub destinations: BTreeMap<String, String>,
}

impl RepoSources {
    pub fn open(&self, drafts: &Drafts) -> Result<Repos, Error> {
        self.open_at(None, drafts)
    }

    /// Of several checkouts, those that lack the revision stay as they are.
    pub(super) fn open_at(&self, revision: Option<&str>, drafts: &Drafts) -> Result<Repos, Error> {
        let mut checkouts = self.checkouts.iter().map(Checkout::open).collect::<Result<Vec<_>, _>>()?;
        let rewound =
            Vec::from_iter(checkouts.iter_mut().filter_map(|checkout| Some(checkout.rewind(revision?))));
        rewound.into_iter().reduce(Result::or).transpose()?;
        checkouts.iter_mut().for_each(|checkout| checkout.add_drafts(drafts));
        let renderer = Arc::new(Renderer::new(checkouts, &self.options));
        Ok(Repos { sources: Arc::new(self.clone()), renderer, hub: None, is_confined: false })
    }

    /// The first name in `only` that none of the managers has.
    fn unmatched<'m>(
        &self,
        discovery: &Discovery,
        managers: impl Iterator<Item = &'m ObjectRef> + Clone,
    ) -> Option<&Named> {
        self.only.iter().find(|named| {
            let chosen = Named::choose(std::slice::from_ref(named), discovery, None, managers.clone());
            chosen.unwrap_or_default().is_empty()
        })
    }
}

#[derive(Clone)]
pub struct Repos {
    pub sources: Arc<RepoSources>,
    pub(crate) renderer: Arc<Renderer>,
    /// The cluster that holds the managers, if each of the destinations is compared as well.
    pub hub: Option<Arc<OpenCluster>>,
    /// Whether the namespace is that of one caller of `serve`, who may well have nothing from the checkouts.
    is_confined: bool,
}

impl Repos {
    pub(crate) fn hub_or<'r>(&'r self, reader: &'r dyn ClusterReader) -> &'r dyn ClusterReader {
        self.hub.as_deref().map_or(reader, |hub| &**hub)
    }

    pub(super) fn confined_to(mut self, within: Namespaces<'_>) -> Self {
        if let Some(namespace) = within.only() {
            Arc::make_mut(&mut self.sources).namespace = Some(namespace.to_owned());
            self.is_confined = true;
        }
        self
    }

    pub fn has_remote(&self) -> bool {
        !self.renderer.urls().is_empty()
    }

    /// Whether any manager of the cluster deploys from the checkouts, or may do so. This renders nothing.
    pub fn are_deployed_from(&self, reader: &dyn ClusterReader) -> bool {
        let (live, _) = hub::list(reader);
        let hub = Hub::new(reader, &live);
        live.keys().any(|id| {
            hub.with_live_job(id, At::WorkTree, reader, |job| self.renderer.may_concern(job)) == Some(true)
        })
    }

    /// Adds the checkouts' objects to `resolved`, whose own declarations win.
    pub(super) fn resolve<'r>(
        self,
        reader: &'r dyn ClusterReader,
        mut resolved: Resolved<'r>,
    ) -> Result<Resolved<'r>, Error> {
        let (live, unlisted) = hub::list(self.hub_or(reader));
        let hub = Hub::new(self.hub_or(reader), &live);
        let rendered = rounds::Rounds::new(&self, &hub, reader)?.run();
        let declarations::Read { undeclared: mut inputs, secrets } =
            declarations::add(&self, &hub, reader, rendered, unlisted, &mut resolved)?;
        inputs.extend(hub.objects_read());

        let mut secret_names = SecretNames::of(&resolved.objects, secrets);
        let undeclared = resolved
            .findings
            .objects
            .iter()
            .filter(|diff| !inventory_kinds().contains(&diff.object.group_kind()));
        undeclared.for_each(|diff| secret_names.add_undeclared(&diff.object));
        // Nothing tells which names in the inventory of a manager that was not rendered come from a Secret.
        let failed =
            resolved.findings.managers.iter().filter(|it| it.compared_with == ComparedWith::NotRendered);
        let kinds = reader.discovery().kinds();
        let members = failed.filter_map(|it| live.get(&it.manager)).flat_map(|it| it.members(&kinds));
        members.for_each(|member| secret_names.add_undeclared(&member));
        let rendered =
            resolved.findings.managers.iter().filter(|it| it.compared_with == ComparedWith::Checkout);
        let rendered = rendered.map(|it| it.manager.clone()).collect();
        Ok(Resolved {
            checkouts: Some(Compared { repos: self, live, rendered, inputs, secret_names }),
            ..resolved
        })
    }
}

/// What must be kept of the checkouts once they are resolved.
pub(crate) struct Compared {
    pub repos: Repos,
    pub live: BTreeMap<ObjectRef, LiveManager>,
    /// The managers whose objects come from a checkout.
    rendered: HashSet<ObjectRef>,
    /// The objects that were read to resolve them, besides the managers.
    inputs: HashSet<ObjectRef>,
    pub secret_names: SecretNames,
}

impl Compared {
    /// Whether a change of this object can change what is declared or extra.
    pub fn depends_on(&self, object: &ObjectRef) -> bool {
        let kind = object.group_kind();
        self.inputs.contains(object)
            || inventory_kinds().contains(&kind)
            || kind == tenure_repo::generator_kind()
    }
}
