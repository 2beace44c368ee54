//! The cluster as one caller of `tenure serve` sees it: with their default namespace, and limited to their rights.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::value::RawValue;
use tenure_core::deployers::helm;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, GroupKind, Lookup, Namespaces, ObjectRef, Reason};

use crate::reader::scope_of;
use crate::{About, ClusterReader, Form, List, Page, PageError};

/// The kinds that a caller may list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rights {
    cluster_wide: HashSet<GroupKind>,
    by_namespace: BTreeMap<String, HashSet<GroupKind>>,
}

impl Rights {
    pub fn grant(&mut self, kind: GroupKind, within: Namespaces<'_>) {
        match within {
            Namespaces::All => self.cluster_wide.insert(kind),
            Namespaces::Only(namespace) => {
                self.by_namespace.entry(namespace.into()).or_default().insert(kind)
            }
        };
    }

    pub fn may_list(&self, kind: &GroupKind, within: Namespaces<'_>) -> bool {
        let own = within.only().and_then(|namespace| self.by_namespace.get(namespace));
        self.cluster_wide.contains(kind) || own.is_some_and(|kinds| kinds.contains(kind))
    }

    /// Whether the caller has a right in this namespace that they lack in the whole cluster.
    pub fn has_any_in(&self, namespace: &str) -> bool {
        self.by_namespace.contains_key(namespace)
    }

    fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.by_namespace.keys().map(String::as_str)
    }
}

/// A reader that refuses whatever the API server would refuse this caller. An answer made through it is therefore the
/// one that the caller would get with their own credentials, gaps included.
pub struct CallerView {
    reader: Arc<dyn ClusterReader + Send>,
    about: About,
    /// `None` for a caller who may read everything.
    rights: Option<Arc<Rights>>,
}

impl CallerView {
    pub fn new(
        reader: Arc<dyn ClusterReader + Send>,
        namespace: Option<&str>,
        rights: Option<Arc<Rights>>,
    ) -> Self {
        let mut about = reader.about().clone();
        about.namespace = namespace.map_or(about.namespace, str::to_owned);
        Self { reader, about, rights }
    }

    /// Rewrites a denial across the cluster, for a caller who has rights in only some namespaces. Every kind is denied
    /// to them across the cluster, which would hide the few rights that they lack where they work.
    pub fn restate(&self, gap: Gap) -> Gap {
        match self.denials_at_home(&gap).as_deref() {
            Some([]) => self.left_out(),
            Some([only]) => only.clone(),
            _ => gap,
        }
    }

    /// Whether the caller may list the object's kind where the object is. For a release, that is the kind of its records.
    pub fn may_see(&self, object: &ObjectRef) -> bool {
        let kind = if helm::is_release(object) { GroupKind::new("", "Secret") } else { object.group_kind() };
        self.rights.as_ref().is_none_or(|rights| rights.may_list(&kind, Namespaces::around(object)))
    }

    /// One gap for all that the caller may not list.
    pub fn left_out(&self) -> Gap {
        let detail = match self.only_namespaces().as_slice() {
            [] => "what you may not list is left out".to_owned(),
            [only] => format!("your rights are limited to the namespace {only}"),
            own => format!("your rights are limited to {} namespaces", own.len()),
        };
        Gap::general(Reason::Denied, detail)
    }

    /// For a namespaced kind that is denied across the cluster, its denials in the caller's own namespaces. `None` for
    /// any other gap, and for a caller who is not confined to namespaces.
    fn denials_at_home(&self, gap: &Gap) -> Option<Vec<Gap>> {
        let resource = self.discovery().preferred(&GroupKind::new(&gap.group, &gap.kind)).present()?;
        let own = self.only_namespaces();
        let applies =
            gap.reason == Reason::Denied && gap.namespaces() == Namespaces::All && resource.namespaced;
        (applies && !own.is_empty())
            .then(|| own.iter().filter_map(|it| self.denial(resource, Namespaces::Only(it))).collect())
    }

    /// The caller's namespaces. Empty if they may list some namespaced kind everywhere.
    fn only_namespaces(&self) -> Vec<&str> {
        let is_namespaced =
            |kind| self.discovery().preferred(kind).present().is_some_and(|resource| resource.namespaced);
        let confined = self.rights.iter().filter(|rights| !rights.cluster_wide.iter().any(is_namespaced));
        confined.flat_map(|rights| rights.namespaces()).collect()
    }

    fn denial(&self, resource: &Resource, within: Namespaces<'_>) -> Option<Gap> {
        let (kind, namespace) = (resource.group_kind(), within.to_api());
        let is_denied = self.rights.as_ref().is_some_and(|rights| !rights.may_list(&kind, within));
        is_denied.then(|| {
            Gap::new(
                &kind,
                namespace,
                Reason::Denied,
                format!("you may not read {}", resource.collection_in(namespace)),
            )
        })
    }
}

impl ClusterReader for CallerView {
    fn about(&self) -> &About {
        &self.about
    }

    fn discovery(&self) -> &Discovery {
        self.reader.discovery()
    }

    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap> {
        self.reader.schemas(api)
    }

    fn get(&self, resource: &Resource, namespace: &str, name: &str, form: Form) -> Lookup<Box<RawValue>> {
        self.denial(resource, scope_of(resource, namespace))
            .map_or_else(|| self.reader.get(resource, namespace, name, form), Lookup::Unavailable)
    }

    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError> {
        match self.denial(list.resource, list.within) {
            Some(gap) => Err(PageError::Unavailable(gap)),
            None => self.reader.page(list, resume),
        }
    }

    fn version(&self) -> Option<String> {
        self.reader.version()
    }

    fn all_namespaces(&self) -> Option<BTreeSet<String>> {
        crate::list_namespaces(self).ok()
    }

    fn namespaces_to_try(&self, resource: &Resource) -> BTreeSet<String> {
        let mut namespaces = match &self.rights {
            Some(rights) if self.denial(resource, Namespaces::All).is_some() => {
                rights.namespaces().map(str::to_owned).collect()
            }
            _ => self.reader.namespaces_to_try(resource),
        };
        let named = Some(&self.about.namespace).filter(|own| **own != self.reader.about().namespace);
        namespaces.extend(named.cloned());
        namespaces
    }
}
