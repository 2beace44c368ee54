//! The rules by which a deployer itself ignores differences, such as Argo CD's `ignoreDifferences`. Each deployer's
//! module reads its own syntax into an [`IgnoreRule`], and `drift/classify/deployer_rules.rs` applies them.

mod index;
mod place;

use regex::Regex;
use serde_json::Value;

pub use self::index::{IgnoreRules, rule_sources};
pub(crate) use self::place::Place;
use crate::pattern::Pattern;
use crate::selector::Selector;
use crate::{ApiVersion, ObjectRef};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IgnoreRule {
    /// Where the rule is written, in words.
    pub(crate) source: String,
    pub(crate) target: Target,
    pub(crate) places: Vec<Place>,
    /// Whatever one of these field managers wrote is ignored, in any place.
    pub(crate) field_managers: Vec<String>,
    /// The rule covers only values that no field manager owns.
    pub(crate) only_unowned: bool,
    /// The parts of the rule that Tenure cannot read, in words. They ignore nothing.
    pub(crate) unread: Vec<String>,
}

/// The objects that a rule is for. The default is every object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Target {
    pub group: Match,
    pub version: Match,
    pub kind: Match,
    pub namespace: Match,
    pub name: Match,
    pub labels: Selector,
    pub annotations: Selector,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Match {
    #[default]
    Any,
    Glob(Pattern),
    Regex(Regex),
}

impl Match {
    pub fn glob(text: &str) -> Self {
        Self::Glob(text.to_owned().into())
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Glob(pattern) => pattern.matches(text),
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

impl PartialEq for Match {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, Self::Any) => true,
            (Self::Glob(own), Self::Glob(other)) => own == other,
            (Self::Regex(own), Self::Regex(other)) => own.as_str() == other.as_str(),
            _ => false,
        }
    }
}

impl Target {
    /// Whether the object has the target's kind and name. Its labels are checked later, once it has been read.
    fn names(&self, object: &ObjectRef, api: &ApiVersion) -> bool {
        self.group.matches(&object.group)
            && self.version.matches(&api.version)
            && self.kind.matches(&object.kind)
            && self.namespace.matches(&object.namespace)
            && self.name.matches(&object.name)
    }

    pub fn selects(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        self.labels.matches(|key| metadata["labels"][key].as_str())
            && self.annotations.matches(|key| metadata["annotations"][key].as_str())
    }
}

impl IgnoreRule {
    pub(super) fn new(source: String, target: Target) -> Self {
        Self { source, target, ..Self::default() }
    }

    /// The places, as JSON Pointers, that a chart fills differently each time.
    pub(crate) fn of_random_values(pointers: &[String]) -> Self {
        let places = pointers.iter().filter_map(|pointer| Place::of_pointer(pointer)).collect();
        Self {
            places,
            ..Self::new("the chart, which makes this value at random".to_owned(), Target::default())
        }
    }

    /// A rule for every object that ignores nothing, and says why.
    pub(super) fn unreadable(source: &str, cause: &str) -> Self {
        Self { unread: vec![format!("{source}: {cause}")], ..Self::default() }
    }

    /// Adds the places that a JSON list of texts names, each read by `parse`.
    pub(super) fn add_places(&mut self, list: &Value, parse: fn(&str) -> Option<Place>) {
        for text in list.as_array().into_iter().flatten().filter_map(Value::as_str) {
            match parse(text) {
                Some(place) => self.places.push(place),
                None => self.unread.push(format!("{}: `{}` is not a plain path", self.source, text.trim())),
            }
        }
    }
}
