//! Tells from the managed fields whether a person made an object, when no deployer is among them.

use super::classes::Class;
use super::field_managers::FieldManager;
use crate::deployers::kubectl;
use crate::drift::Writer;
use crate::metadata::Metadata;

/// The people's tools that wrote to the object, the earliest first. Empty unless one of them made it.
pub(super) fn made_by(metadata: &Metadata<'_>, managers: &[FieldManager]) -> Vec<Writer> {
    let people = || managers.iter().filter(|manager| manager.class == Class::Person);
    // A console or curl has one name for all its writes, and only the time of the latest is kept.
    let is_creator = |person: &FieldManager| match kubectl::is_kubectl(&person.entry.manager) {
        true => kubectl::only_creates(&person.entry.manager),
        false => {
            let others =
                || managers.iter().filter(|it| it.class != Class::Person && it.entry.subresource.is_empty());
            others().all(|other| other.entry.time > metadata.created() && !other.entry.owns_content())
                && (person.entry.owns_content() || person.entry.time == metadata.created())
        }
    };
    let mut writers = Vec::from_iter(people().filter(|_| people().any(is_creator)).map(FieldManager::writer));
    writers.sort_by_key(|writer| writer.time);
    writers
}

/// Whether people have overwritten every value that somebody applied. The server then drops the applier's entry. What
/// is left is a kubectl command that cannot make an object, and that owns values in a map which it did not add.
pub(super) fn is_wholly_overwritten(managers: &[FieldManager]) -> bool {
    let is_editor = |manager: &FieldManager| {
        manager.class == Class::Person
            && kubectl::is_kubectl(&manager.entry.manager)
            && !kubectl::only_creates(&manager.entry.manager)
    };
    managers.iter().all(|manager| is_editor(manager) || !manager.entry.subresource.is_empty())
        && managers.iter().any(|manager| is_editor(manager) && manager.entry.overwrote_content())
}
