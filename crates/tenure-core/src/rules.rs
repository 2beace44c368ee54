//! The rules of health and of references that a user adds to the built-in ones.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::discovery::Resource;
use crate::health::{HealthRule, has_own_health};
use crate::references::{self, ReferenceRule};

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub health: Vec<HealthRule>,
    pub references: Vec<ReferenceRule>,
}

impl Rules {
    pub const NONE: &'static Self = &Self { health: Vec::new(), references: Vec::new() };

    /// Whether objects of this kind can be anything but healthy or terminating, so that they are worth reading.
    pub fn can_be_unhealthy(&self, resource: &Resource) -> bool {
        let (group, kind) = (&resource.api.group, &resource.kind);
        has_own_health(resource)
            || references::can_lack_something(&self.references, group, kind)
            || self.health.iter().any(|rule| rule.is_for(group, kind))
    }
}

/// Reads a table that is part of the program. Each has a test that it is valid.
pub(crate) fn built_in<T: DeserializeOwned + Default>(yaml: &str) -> T {
    let parsed = tenure_yaml::split(yaml).pop().and_then(|document| document.parse().ok());
    parsed.and_then(|parsed| serde_json::from_value(parsed.value).ok()).unwrap_or_default()
}

/// A value that may be written alone or as a list.
#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a kind such as `Secret` or `Issuer.cert-manager.io`, or a list of them"
)]
pub(crate) enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        Self::More(Vec::new())
    }
}

impl<T> OneOrMore<T> {
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        match self {
            Self::One(one) => std::slice::from_ref(one).iter(),
            Self::More(more) => more.iter(),
        }
    }
}
