//! Reads from the watch cache.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::value::RawValue;
use tenure_core::deployers::helm;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, Lookup, ObjectRef, Reason};

use super::{Cache, journal};
use crate::gather::is_heavy;
use crate::pages::selection;
use crate::reader::scope_of;
use crate::{About, ClusterReader, Form, List, Live, Page, PageError, list_namespaces};

pub struct CacheView {
    cache: Cache,
    live: Arc<Live>,
    pins: bool,
}

impl CacheView {
    pub(super) fn new(cache: Cache, pins: bool) -> Self {
        Self { live: cache.live(), cache, pins }
    }

    fn retry_after(&self, gap: &Gap) {
        if gap.reason != Reason::Denied {
            self.cache.0.journal.retry_soon();
        }
    }
}

/// The form in which the cache holds a kind. Secrets and CRDs are held as metadata and fetched when read, since most
/// Secrets are old Helm release records or otherwise unwanted.
fn cached_form(resource: &Resource, wanted: Form) -> Form {
    // Workloads are held whole. Their health is read soon after a scan has read their metadata, which would otherwise
    // list them twice.
    let is_workload = matches!(resource.api.group.as_str(), "apps" | "batch") && resource.has_status()
        || resource.group_kind().is("", "Pod");
    match () {
        () if is_heavy(resource) => Form::Metadata,
        () if is_workload => Form::Whole,
        () => wanted,
    }
}

impl ClusterReader for CacheView {
    fn about(&self) -> &About {
        self.live.about()
    }

    fn discovery(&self) -> &Discovery {
        self.live.discovery()
    }

    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap> {
        let shared = &self.cache.0;
        self.live.schemas(api).inspect_err(|gap| match gap.reason {
            Reason::KindUnknown => {}
            Reason::Denied => shared.journal.rediscover_within(shared.timing.denied_schema_retry),
            _ => shared.journal.rediscover_within(journal::RETRY),
        })
    }

    fn get(&self, resource: &Resource, namespace: &str, name: &str, form: Form) -> Lookup<Box<RawValue>> {
        let namespace = resource.scope(namespace);
        let watched = match self.cache.watched_list_for(
            resource,
            scope_of(resource, namespace),
            cached_form(resource, form),
            self.pins,
        ) {
            Ok(watched) => watched,
            Err(gap) => return Lookup::Unavailable(gap),
        };
        match watched.get(namespace, name) {
            Lookup::Present(cached)
                if form == Form::Whole && watched.form == Form::Metadata && !cached.is_whole =>
            {
                let id = ObjectRef::new(&resource.api.group, &resource.kind, namespace, name);
                let fetched =
                    self.live.get(resource, namespace, name, form).map(|it| helm::without_chart(&id, it));
                match &fetched {
                    Lookup::Present(whole) => watched.fill(namespace, name, whole),
                    Lookup::Unavailable(gap) => self.retry_after(gap),
                    Lookup::Absent => {}
                }
                fetched
            }
            read => read.map(|cached| cached.packed.json()),
        }
    }

    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError> {
        if !list.fields.is_empty() {
            return self.live.page(list, resume);
        }
        let form = cached_form(list.resource, list.form);
        let watched = self
            .cache
            .watched_list_for(list.resource, list.within, form, self.pins)
            .map_err(PageError::Unavailable)?;
        if form == Form::Metadata && list.form == Form::Whole {
            // This list goes to the server, but fails while the watch has a gap, because then nothing would report that
            // its answer is outdated.
            watched.page(list.within, 1, None).map_err(PageError::Unavailable)?;
            return self.live.page(list, resume).inspect_err(|error| {
                if let PageError::Unavailable(gap) = error {
                    self.retry_after(gap);
                }
            });
        }
        let is_selected = selection(list)?;
        let mut page = watched.page(list.within, list.limit, resume).map_err(PageError::Unavailable)?;
        page.items.retain(is_selected);
        Ok(page)
    }

    fn all_namespaces(&self) -> Option<BTreeSet<String>> {
        list_namespaces(self).ok()
    }

    fn namespaces_to_try(&self, resource: &Resource) -> BTreeSet<String> {
        self.cache.namespaces_to_watch(resource)
    }

    fn version(&self) -> Option<String> {
        self.live.version()
    }
}
