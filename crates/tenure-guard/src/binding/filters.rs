//! The filters of a binding, as users write them.

use regex::Regex;

use super::state::{LeavesObject, TakesFilters, TakesNamespaces};
use super::{Binding, Filter};
use crate::QueueBy;

impl<K, Event, Stage> Binding<'_, K, Event, Stage> {
    /// The name equals this.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self
    where
        Stage: TakesFilters,
    {
        self.filter(Filter::Name(name.into()))
    }

    /// The name matches an unanchored regular expression. While the server has yet to generate the name,
    /// `generateName` is tested.
    #[must_use]
    pub fn name_matching(mut self, pattern: &str) -> Self
    where
        Stage: TakesFilters,
    {
        let filter = self.compile(pattern).map(Filter::NameMatching);
        self.selector.filters.extend(filter);
        self
    }

    /// The object is in this namespace.
    #[must_use]
    pub fn in_namespace(self, namespace: impl Into<String>) -> Self
    where
        Stage: TakesNamespaces,
    {
        self.in_namespaces([namespace])
    }

    /// The object is in one of these namespaces.
    #[must_use]
    pub fn in_namespaces(self, namespaces: impl IntoIterator<Item: Into<String>>) -> Self
    where
        Stage: TakesNamespaces,
    {
        self.filter(Filter::Within(namespaces.into_iter().map(Into::into).collect()))
    }

    /// The namespace matches one of these unanchored regular expressions.
    #[must_use]
    pub fn namespace_matching(mut self, patterns: impl IntoIterator<Item: AsRef<str>>) -> Self
    where
        Stage: TakesNamespaces,
    {
        let patterns = patterns.into_iter().filter_map(|pattern| self.compile(pattern.as_ref())).collect();
        self.filter(Filter::NamespaceMatching(patterns))
    }

    /// The label has exactly this value, which may be empty.
    #[must_use]
    pub fn with_label(self, key: impl Into<String>, value: impl Into<String>) -> Self
    where
        Stage: TakesFilters,
    {
        self.filter(Filter::Label(key.into(), Some(value.into())))
    }

    /// The label is present, with any value.
    #[must_use]
    pub fn has_label(self, key: impl Into<String>) -> Self
    where
        Stage: TakesFilters,
    {
        self.filter(Filter::Label(key.into(), None))
    }

    /// The annotation has exactly this value, which may be empty.
    #[must_use]
    pub fn with_annotation(self, key: impl Into<String>, value: impl Into<String>) -> Self
    where
        Stage: TakesFilters,
    {
        self.filter(Filter::Annotation(key.into(), Some(value.into())))
    }

    /// The annotation is present, with any value.
    #[must_use]
    pub fn has_annotation(self, key: impl Into<String>) -> Self
    where
        Stage: TakesFilters,
    {
        self.filter(Filter::Annotation(key.into(), None))
    }

    /// `deletionTimestamp` is set.
    #[must_use]
    pub fn terminating(self) -> Self
    where
        Stage: TakesFilters,
        Event: LeavesObject,
    {
        self.filter(Filter::Terminating)
    }

    /// Names the actions that follow, in messages, metrics and every line that they log through `tracing`.
    #[must_use]
    pub fn alias(mut self, alias: impl Into<String>) -> Self {
        self.selector.alias = Some(alias.into());
        self
    }

    /// Chooses which calls of `reconcile` and `finalize` share a queue, and so never overlap. By default each object
    /// has its own queue.
    #[must_use]
    pub fn queue_by(mut self, key: QueueBy) -> Self
    where
        Stage: TakesFilters,
    {
        self.selector.queue_by = key;
        self
    }

    /// Also calls `reconcile` for every matching object at this interval, to correct changes that the watch cannot
    /// see, such as those in other objects.
    #[must_use]
    pub fn resync_every(mut self, period: std::time::Duration) -> Self
    where
        Stage: TakesFilters,
        Event: LeavesObject,
    {
        self.selector.resync_every = Some(period);
        self
    }

    fn filter(mut self, filter: Filter) -> Self {
        self.selector.filters.push(filter);
        self
    }

    fn compile(&mut self, pattern: &str) -> Option<Regex> {
        Regex::new(pattern).map_err(|error| self.selector.mistakes.push(error.to_string())).ok()
    }
}
