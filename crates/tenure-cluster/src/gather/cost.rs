//! Decides whether a list is cheaper than the narrower reads that it would replace.
//!
//! The unit of cost is one listed object. The length of a list is unknown until its first page arrives. So the first
//! page is limited to what the gets would cost, and the choice is made again after it.

use tenure_core::discovery::Resource;

use crate::{Form, List, ListSize};

/// A guess at how many objects a namespace holds for each one that is wanted from it.
const HELD_PER_WANTED: usize = 4;

/// Whether to avoid listing this kind whole. One Secret or CRD can be a megabyte, and Secrets that nobody asked about
/// are best left unread.
pub(crate) fn is_heavy(resource: &Resource) -> bool {
    matches!(
        (resource.api.group.as_str(), resource.kind.as_str()),
        ("", "Secret") | ("apiextensions.k8s.io", "CustomResourceDefinition")
    )
}

#[derive(Clone, Copy)]
pub(crate) struct Costs {
    /// What one request costs.
    request: usize,
    /// Up to this many objects of one namespace are always fetched one by one.
    handful: usize,
    /// Up to this many objects never start a list of all namespaces.
    handful_in_cluster: usize,
    /// The size of a first page.
    pub page: usize,
    pub longest_page: usize,
}

impl Costs {
    /// A get takes the API server about 2 ms, and a listed object about 0.1 ms.
    const ORDINARY: Self =
        Self { request: 20, handful: 5, handful_in_cluster: 5, page: 500, longest_page: 5000 };

    const HEAVY: Self =
        Self { request: 2, handful: 20, handful_in_cluster: 200, page: 100, longest_page: 200 };

    pub fn of(resource: &Resource) -> Self {
        if is_heavy(resource) { Self::HEAVY } else { Self::ORDINARY }
    }

    /// A list of metadata has the ordinary costs even for a heavy kind.
    pub fn of_list(list: &List<'_>) -> Self {
        if list.form == Form::Metadata { Self::ORDINARY } else { Self::of(list.resource) }
    }

    pub fn favour_cluster_list(self, wanted: usize, namespaces: usize) -> bool {
        wanted > self.handful_in_cluster && ListSize::Small.favours_cluster_list(namespaces)
    }

    pub fn favour_namespace_list(self, wanted: usize) -> bool {
        wanted > self.handful
    }

    pub fn first_page(self, wanted: usize) -> usize {
        self.gets(wanted).min(self.page)
    }

    pub fn gets(self, wanted: usize) -> usize {
        wanted * self.request
    }

    /// The cost of reading `wanted` objects of one namespace, by gets or by a list, whichever is cheaper.
    pub fn namespace(self, wanted: usize) -> usize {
        self.gets(wanted).min(self.request + wanted * HELD_PER_WANTED)
    }
}
