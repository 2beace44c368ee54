//! What the order of a list's named items means, by the name of the list.

use crate::path::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// The items run one after another.
    Matters,
    /// It decides only whether a `$(NAME)` expands.
    OfVariables,
    Free,
}

/// The lists of a Pod, which custom resources copy, often with a prefix as in `extraVolumes`. The first match counts.
const LISTS: [(&str, Order); 11] = [
    ("initContainers", Order::Matters),
    ("containers", Order::Free),
    ("sidecars", Order::Free),
    ("env", Order::OfVariables),
    ("envs", Order::OfVariables),
    ("envVars", Order::OfVariables),
    ("environmentVariables", Order::OfVariables),
    ("volumes", Order::Free),
    ("volumeMounts", Order::Free),
    ("ports", Order::Free),
    ("imagePullSecrets", Order::Free),
];

impl Order {
    /// `None` for a list that is none of a Pod's, such as routes or steps.
    pub(super) fn of(path: &[Step<'_>]) -> Option<Self> {
        let Some(Step::Field(field)) = path.last() else { return None };
        LISTS.into_iter().find(|(name, _)| ends_with_words(field, name)).map(|(_, order)| order)
    }
}

/// Whether a name in camel case ends with these whole words.
fn ends_with_words(name: &str, words: &str) -> bool {
    let tail = name.len().checked_sub(words.len()).and_then(|start| name.get(start..));
    name == words
        || tail.is_some_and(|tail| tail.eq_ignore_ascii_case(words) && tail.starts_with(char::is_uppercase))
}
