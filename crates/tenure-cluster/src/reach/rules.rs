//! What the API server says that the caller may do in one namespace: the status of a SelfSubjectRulesReview.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use tenure_core::discovery::Resource;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rules {
    rules: BTreeSet<Rule>,
    /// Whether these rules alone decide. A webhook authorizer cannot tell its own, and may allow more or less.
    pub are_complete: bool,
}

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    verbs: Vec<String>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
}

impl Rules {
    /// A status that cannot be read gives no rules, and is not complete.
    pub fn of_review(status: &Value) -> Self {
        let Ok(rules) = Option::<Vec<Rule>>::deserialize(&status["resourceRules"]) else {
            return Self::default();
        };
        // A rule for named objects allows no list of their kind.
        let rules = rules.into_iter().flatten().filter(|rule| rule.resource_names.is_empty());
        Self { rules: rules.collect(), are_complete: status["incomplete"] == false }
    }

    pub fn allow(&self, verb: &str, resource: &Resource) -> bool {
        let has = |words: &[String], wanted: &str| words.iter().any(|word| word == "*" || word == wanted);
        self.rules.iter().any(|rule| {
            has(&rule.verbs, verb)
                && has(&rule.api_groups, &resource.api.group)
                && has(&rule.resources, &resource.plural)
        })
    }
}
