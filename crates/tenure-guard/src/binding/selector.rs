//! Which objects and events a binding is for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use regex::Regex;

use crate::head::Head;
use crate::{Kind, Operation, Phase, QueueBy, Request};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Events {
    pub create: bool,
    pub update: bool,
    pub delete: bool,
}

impl Events {
    pub const WRITES: Self = Self { create: true, update: true, delete: false };

    pub fn has_operation(self, operation: Operation) -> bool {
        match operation {
            Operation::Create => self.create,
            Operation::Update => self.update,
            Operation::Delete => self.delete,
            Operation::Connect => false,
        }
    }

    pub fn has_phase(self, phase: Phase) -> bool {
        match phase {
            Phase::Added => self.create,
            Phase::Modified => self.update,
            Phase::Deleted => self.delete,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Filter {
    Name(String),
    NameMatching(Regex),
    Within(BTreeSet<String>),
    Outside(BTreeSet<String>),
    NamespaceMatching(Vec<Regex>),
    Label(String, Option<String>),
    Annotation(String, Option<String>),
    Terminating,
}

/// An object that filters can test: the object of an admission request, or an object from a watch.
pub(crate) trait Filterable {
    /// The namespace that filters test. For a Namespace this is its own name, and for other cluster-scoped objects it
    /// is empty.
    fn filter_namespace(&self) -> &str;
    fn head(&self) -> Option<&Head>;
}

impl Filter {
    fn holds(&self, object: &impl Filterable) -> bool {
        // If the metadata cannot be parsed, the filter holds. Malformed metadata must not be a way around a policy.
        let head = |test: &dyn Fn(&Head) -> bool| object.head().is_none_or(test);
        let has = |map: &Option<BTreeMap<String, String>>, key: &str, wanted: &Option<String>| {
            let value = map.as_ref().and_then(|map| map.get(key));
            value.is_some_and(|value| wanted.as_ref().is_none_or(|wanted| wanted == value))
        };
        match self {
            Self::Within(_) | Self::Outside(_) | Self::NamespaceMatching(_) => {
                self.admits_namespace(object.filter_namespace())
            }
            Self::Name(name) => head(&|head| head.name == *name),
            Self::NameMatching(pattern) => head(&|head| {
                pattern.is_match(if head.name.is_empty() { &head.generate_name } else { &head.name })
            }),
            Self::Label(key, value) => head(&|head| has(&head.labels, key, value)),
            Self::Annotation(key, value) => head(&|head| has(&head.annotations, key, value)),
            Self::Terminating => head(&Head::is_terminating),
        }
    }

    pub fn admits_namespace(&self, namespace: &str) -> bool {
        match self {
            Self::Within(namespaces) => namespaces.contains(namespace),
            Self::Outside(namespaces) => !namespaces.contains(namespace),
            Self::NamespaceMatching(patterns) => {
                !namespace.is_empty() && patterns.iter().any(|pattern| pattern.is_match(namespace))
            }
            _ => true,
        }
    }
}

/// Says why an object does not pass the filter, for the debug log.
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "its name is not {name}"),
            Self::NameMatching(pattern) => write!(f, "its name does not match {pattern}"),
            Self::Within(namespaces) => write!(f, "it lies outside {namespaces:?}"),
            Self::Outside(_) => f.write_str("its namespace is ignored"),
            Self::NamespaceMatching(patterns) => {
                write!(
                    f,
                    "its namespace matches none of {:?}",
                    Vec::from_iter(patterns.iter().map(Regex::as_str))
                )
            }
            Self::Label(key, None) | Self::Annotation(key, None) => write!(f, "it lacks {key}"),
            Self::Label(key, Some(value)) | Self::Annotation(key, Some(value)) => {
                write!(f, "its {key} is not {value:?}")
            }
            Self::Terminating => f.write_str("it is not terminating"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Selector {
    pub kind: Kind,
    pub subresource: Option<String>,
    pub events: Events,
    pub filters: Vec<Filter>,
    pub alias: Option<String>,
    pub queue_by: QueueBy,
    pub resync_every: Option<std::time::Duration>,
    /// Mistakes such as an invalid regular expression. They are collected while the binding is built, and reported
    /// when the module starts.
    pub mistakes: Vec<String>,
}

impl Selector {
    pub fn new(kind: Kind, subresource: Option<String>, events: Events) -> Self {
        let (filters, mistakes) = Default::default();
        Self {
            kind,
            subresource,
            events,
            filters,
            alias: None,
            queue_by: QueueBy::Object,
            resync_every: None,
            mistakes,
        }
    }

    /// The subresources whose writes the binding reviews, where `""` is the object itself. A binding for Pod updates
    /// also reviews `ephemeralcontainers`, since a container added through that subresource would otherwise bypass
    /// every rule about containers.
    pub fn subresources(&self) -> impl Iterator<Item = &str> {
        let follows_pods = self.subresource.is_none() && self.events.update && self.kind.is_core("pods");
        [self.subresource.as_deref().unwrap_or_default()]
            .into_iter()
            .chain(follows_pods.then_some("ephemeralcontainers"))
    }

    /// Whether the request has the binding's kind, subresource and event. Filters are not tested.
    pub fn concerns(&self, request: &Request) -> bool {
        self.events.has_operation(request.operation())
            && self.kind.covers(request.group(), request.version(), request.resource())
            && self.subresources().any(|subresource| subresource == request.subresource().unwrap_or_default())
    }

    /// The first filter that does not hold.
    pub fn failing_filter(&self, object: &impl Filterable) -> Option<&Filter> {
        self.filters.iter().find(|filter| !filter.holds(object))
    }

    /// The only namespaces that the binding can match, or `None` if no filter lists namespaces by name.
    pub fn namespaces(&self) -> Option<BTreeSet<String>> {
        let listed = self.filters.iter().find_map(|filter| match filter {
            Filter::Within(namespaces) => Some(namespaces),
            _ => None,
        })?;
        Some(listed.iter().filter(|namespace| self.admits_namespace(namespace)).cloned().collect())
    }

    pub fn admits_namespace(&self, namespace: &str) -> bool {
        self.filters.iter().all(|filter| filter.admits_namespace(namespace))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.filters.iter().filter_map(|filter| match filter {
            Filter::Name(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn wants_terminating(&self) -> bool {
        self.filters.iter().any(|filter| matches!(filter, Filter::Terminating))
    }
}
