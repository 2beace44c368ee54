//! A caller's rights, as a table.

use tenure_core::GroupKind;
use tenure_core::ownership::{Access, Decision};

use crate::objects::Kind;

/// Allows whatever no rule matches.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The first rule that matches the kind and the namespace decides.
    pub rules: Vec<(Kind, &'static str, Decision)>,
    pub namespaces: Option<Vec<String>>,
}

impl Policy {
    pub fn of(rules: &[(Kind, &'static str, Decision)]) -> Self {
        Self { rules: rules.to_vec(), namespaces: None }
    }

    pub fn within(self, namespaces: &[&str]) -> Self {
        Self { namespaces: Some(namespaces.iter().map(|&namespace| namespace.to_owned()).collect()), ..self }
    }
}

impl Access for Policy {
    fn decide(&self, kind: &GroupKind, namespace: &str) -> Decision {
        let rule = self.rules.iter().find(|rule| kind.is(rule.0.group, rule.0.kind) && rule.1 == namespace);
        rule.map_or(Decision::Allowed, |rule| rule.2)
    }

    fn namespaces(&self) -> Option<&[String]> {
        self.namespaces.as_deref()
    }
}
