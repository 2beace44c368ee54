//! Tells from the managed fields whether a person made an object, when no deployer is among them.

use super::classes::Class;
use super::field_managers::FieldManager;
use crate::ObjectRef;
use crate::deployers::kubectl;
use crate::discovery::is_built_in;
use crate::drift::Writer;
use crate::metadata::Metadata;

/// The people's tools that wrote to the object, the earliest first. Empty unless one of them made it.
pub(super) fn made_by(id: &ObjectRef, metadata: &Metadata<'_>, managers: &[FieldManager]) -> Vec<Writer> {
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
    // Whoever made it, all that it now says is from people. Kubernetes itself makes the default account, with no field.
    let is_all_by_people = is_only_by_people(managers)
        && people().any(|person| person.entry.owns_content())
        && !(id.is("", "ServiceAccount") && id.name == "default");
    let is_by_hand = is_all_by_people || people().any(is_creator);
    let mut writers = Vec::from_iter(people().filter(|_| is_by_hand).map(FieldManager::writer));
    writers.sort_by_key(|writer| writer.time);
    writers
}

fn is_only_by_people(managers: &[FieldManager]) -> bool {
    managers.iter().all(|manager| manager.class == Class::Person || !manager.entry.subresource.is_empty())
}

/// Whether people have overwritten every value that somebody applied. The server then drops the applier's entry. What
/// is left is a kubectl command that cannot make an object, and that owns values in a map which it did not add.
pub(super) fn is_wholly_overwritten(id: &ObjectRef, managers: &[FieldManager]) -> bool {
    // The `spec` of a built-in kind is no map, so not even its creator is on record as adding it.
    if is_built_in(&id.group) && !id.is("", "ConfigMap") && !id.is("", "Secret") {
        return false;
    }
    let is_editor = |manager: &FieldManager| {
        manager.class == Class::Person
            && kubectl::is_kubectl(&manager.entry.manager)
            && !kubectl::only_creates(&manager.entry.manager)
    };
    managers.iter().all(|manager| is_editor(manager) || !manager.entry.subresource.is_empty())
        && managers.iter().any(|manager| is_editor(manager) && manager.entry.overwrote_content())
}
