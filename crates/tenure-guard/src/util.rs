//! Small helpers for callbacks. For an owner reference, see kube's `Resource::controller_owner_ref`.

use std::hash::{BuildHasher, RandomState};

use k8s_openapi::api::core::v1::{Container, EphemeralContainer, Pod};
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Failure;

const LONGEST_NAME: usize = 63;

/// Labels, annotations and merging, for any object.
pub trait ObjectExt: Resource + Sized {
    /// The value of a label.
    fn label(&self, key: &str) -> Option<&str> {
        self.labels().get(key).map(String::as_str)
    }

    /// Adds or replaces a label.
    fn set_label(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.labels_mut().insert(key.into(), value.into());
    }

    /// Removes a label, and returns its value.
    fn remove_label(&mut self, key: &str) -> Option<String> {
        self.meta_mut().labels.as_mut()?.remove(key)
    }

    /// The value of an annotation.
    fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations().get(key).map(String::as_str)
    }

    /// Adds or replaces an annotation.
    fn set_annotation(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.annotations_mut().insert(key.into(), value.into());
    }

    /// Removes an annotation, and returns its value.
    fn remove_annotation(&mut self, key: &str) -> Option<String> {
        self.meta_mut().annotations.as_mut()?.remove(key)
    }

    /// Applies a JSON merge patch: maps are merged, lists are replaced, and null removes.
    fn merge(&mut self, patch: &Value) -> Result<(), Failure>
    where
        Self: Serialize + DeserializeOwned,
    {
        let mut merged = serde_json::to_value(&*self)?;
        json_patch::merge(&mut merged, patch);
        *self = crate::head::decode(&merged.to_string(), merged["kind"] == "Secret")?;
        Ok(())
    }
}

impl<K: Resource> ObjectExt for K {}

/// A Pod's containers of all three sorts. For one sort, use its field of `spec`.
pub trait PodExt: sealed::Sealed {
    /// `containers`, then `initContainers`, then `ephemeralContainers`.
    fn containers(&self) -> impl Iterator<Item = std::borrow::Cow<'_, Container>>;

    /// Calls `edit` on each container, in the same order.
    fn edit_containers(&mut self, edit: impl FnMut(&mut Container));
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Pod {}
}

impl PodExt for Pod {
    fn containers(&self) -> impl Iterator<Item = std::borrow::Cow<'_, Container>> {
        use std::borrow::Cow;
        self.spec.iter().flat_map(|spec| {
            let plain = spec.containers.iter().chain(spec.init_containers.iter().flatten());
            let ephemeral = spec.ephemeral_containers.iter().flatten().filter_map(recast);
            plain.map(Cow::Borrowed).chain(ephemeral.map(Cow::Owned))
        })
    }

    fn edit_containers(&mut self, mut edit: impl FnMut(&mut Container)) {
        let Some(spec) = &mut self.spec else { return };
        spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten()).for_each(&mut edit);
        for ephemeral in spec.ephemeral_containers.iter_mut().flatten() {
            let Some(mut container) = recast(&*ephemeral) else { continue };
            edit(&mut container);
            if let Some(edited) = recast(&container) {
                let target_container_name = ephemeral.target_container_name.take();
                *ephemeral = EphemeralContainer { target_container_name, ..edited };
            }
        }
    }
}

/// Converts between `Container` and `EphemeralContainer` through JSON. The two differ by one field, but the shared
/// fields depend on the Kubernetes version that the program chose, so they cannot be listed here.
fn recast<From: Serialize, To: DeserializeOwned>(container: &From) -> Option<To> {
    serde_json::to_value(container).and_then(serde_json::from_value).ok()
}

/// Makes any text a name that is valid as a DNS label, or `None` if it has no ASCII letter or digit.
///
/// ```
/// assert_eq!(tenure_guard::util::valid_name(" Team A/Q&A! ").as_deref(), Some("team-a-q-a"));
/// assert_eq!(tenure_guard::util::valid_name("…"), None);
/// ```
pub fn valid_name(text: &str) -> Option<String> {
    let words: Vec<_> =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut name = words.join("-").to_ascii_lowercase();
    name.truncate(LONGEST_NAME);
    Some(name.trim_end_matches('-').to_owned()).filter(|name| !name.is_empty())
}

/// A random number that is good enough for jitter and for names, but not for secrets.
pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(())
}

pub(crate) fn is_dns_label(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_allowed) && name.trim_matches('-') == name
}

/// Whether the text is valid as a label key or a finalizer: `name` or `dns.domain/name`.
pub(crate) fn is_qualified_name(text: &str) -> bool {
    match text.split_once('/') {
        Some((domain, name)) => {
            domain.len() <= 253 && domain.split('.').all(is_dns_label) && is_label_word(name)
        }
        None => is_label_word(text),
    }
}

pub(crate) fn is_label_word(word: &str) -> bool {
    let is_inner = |c: char| "-_.".contains(c);
    (1..=LONGEST_NAME).contains(&word.len())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || is_inner(c))
        && word.trim_matches(is_inner) == word
}
