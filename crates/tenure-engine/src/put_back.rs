//! Asks Helm's records whether a person's value is the one that Helm deployed. If so, the manifest has changed since,
//! and the person has at most put the value back.

use std::collections::{BTreeSet, HashMap};

use tenure_cluster::records_at_once;
use tenure_core::ObjectRef;
use tenure_core::drift::ObjectDiff;

use crate::judging::Judge;
use crate::releases;

/// This only refines the origin of drift that was found anyway, so a record that cannot be read is no gap.
pub(crate) fn excuse(judge: &Judge<'_>, diffs: &mut [ObjectDiff]) {
    let reader = judge.reader;
    let asked: BTreeSet<&ObjectRef> = diffs.iter().filter_map(ObjectDiff::release_to_ask).collect();
    if asked.is_empty() {
        return;
    }
    let found = records_at_once(&Vec::from_iter(asked), |release| {
        releases::find_claimed(reader, release).present().map(|history| releases::read(reader, &history))
    });
    let mut in_doubt: HashMap<ObjectRef, &mut ObjectDiff> = diffs
        .iter_mut()
        .filter(|it| it.release_to_ask().is_some())
        .map(|it| (it.object.clone(), it))
        .collect();

    let declared = found.into_iter().flatten().filter_map(|mut it| it.take_declared(reader.discovery()).ok());
    let declared = Vec::from_iter(declared.flatten().filter(|it| in_doubt.contains_key(&it.object)));
    for recorded in Judge::new(reader, judge.classes).all(&declared, &|_, _| {}) {
        if let Some(diff) = in_doubt.get_mut(&recorded.object) {
            diff.excuse_by_record(&recorded);
        }
    }
}
