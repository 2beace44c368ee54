//! What was compared for each manager. Its JSON form is a public interface.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::ObjectRef;

/// A remark names no more managers than this.
const MOST_NAMED: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ManagerReport {
    #[serde(flatten)]
    pub manager: ObjectRef,
    pub compared_with: ComparedWith,
    pub suspended: bool,
    /// One for each checkout that it reads.
    pub revisions: Vec<Revision>,
    /// Why it was left out, or what else a reader should know, each as a phrase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ComparedWith {
    Checkout,
    /// Helm's record of the release.
    Record,
    /// It could not be rendered, which is a gap.
    NotRendered,
    /// It belongs to another repository or cluster, which is no gap.
    LeftOut,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Revision {
    /// The folder, as the user named it.
    pub checkout: String,
    /// The checkout's commit.
    pub head: Option<String>,
    /// Whether the checkout has changes that are not committed.
    pub modified: bool,
    /// The commit that the manager last applied, if it says.
    pub applied: Option<String>,
}

/// What a reader must know before the findings, a sentence each.
pub fn remarks(managers: &[ManagerReport]) -> Vec<String> {
    let (mut modified, mut groups) = (BTreeSet::new(), BTreeMap::<_, Vec<&ObjectRef>>::new());
    for ManagerReport { manager, compared_with, suspended, revisions, notes } in managers {
        // The first part orders the remarks, and the others stand before and after the managers' names.
        let mut remark = |rank: u8, before: String, after: String| {
            groups.entry((rank, before, after)).or_default().push(manager)
        };
        let is_left_out = *compared_with == ComparedWith::LeftOut;
        for Revision { checkout, head, modified: is_modified, applied } in
            revisions.iter().filter(|_| !is_left_out)
        {
            let name =
                if checkout == "." { "The checkout".to_owned() } else { format!("The checkout {checkout}") };
            if let Some((head, applied)) =
                head.as_ref().zip(applied.as_ref()).filter(|(head, applied)| head != applied)
            {
                remark(0, format!("{name} is at {head:.7}, but "), format!(" last applied {applied:.7}."));
            }
            modified.extend(
                is_modified.then(|| format!("{name} has uncommitted changes, which were compared too.")),
            );
        }
        if *suspended && !is_left_out {
            remark(1, "Suspended: ".to_owned(), ".".to_owned());
        }
        // Further notes on a manager that is left out are details, which would keep it from sharing a remark.
        for note in notes.iter().take(if is_left_out { 1 } else { usize::MAX }) {
            match compared_with {
                ComparedWith::LeftOut => remark(4, "Left out: ".to_owned(), format!(": {note}.")),
                ComparedWith::Record => {
                    remark(3, "Compared with Helm's record: ".to_owned(), format!(": {note}."))
                }
                _ => remark(2, String::new(), format!(": {note}.")),
            }
        }
    }
    let sentence = |((_, before, after), managers): ((u8, String, String), Vec<&ObjectRef>)| {
        let named = Vec::from_iter(managers.iter().take(MOST_NAMED).map(ToString::to_string)).join(", ");
        match managers.len().saturating_sub(MOST_NAMED) {
            0 => format!("{before}{named}{after}"),
            more => format!("{before}{named} and {more} more{after}"),
        }
    };
    modified.into_iter().chain(groups.into_iter().map(sentence)).collect()
}
