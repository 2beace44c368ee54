//! Finds objects by parts of their names, for the search of `serve`.

use tenure_cluster::{ClusterReader, Form};
use tenure_core::deployers::helm;
use tenure_core::discovery::Discovery;
use tenure_core::naming::Named;
use tenure_core::{Gap, GroupKind, Namespaces, ObjectRef};

use crate::reads::{Search, chosen_namespaces};

/// The objects that match every word of `text`, sorted, and the gaps of the search. A word is a part of
/// `NAMESPACE/NAME`, a type as for kubectl, or `TYPE/PART`. Helm's release records are left out.
pub fn find(reader: &dyn ClusterReader, text: &str, all_namespaces: bool) -> (Vec<ObjectRef>, Vec<Gap>) {
    let (text, discovery) = (text.to_lowercase(), reader.discovery());
    let words = Vec::from_iter(text.split_whitespace().map(|word| Word::new(word, discovery)));
    let within = chosen_namespaces(reader, all_namespaces);
    let resources =
        discovery.collectable().filter(|resource| resource.namespaced || within == Namespaces::All);
    let search = Search { reader, within, labels: "", form: Form::Metadata };
    let (mut found, mut gaps) = search.run(&Vec::from_iter(resources), |kind, item| {
        let place = format!("{}/{}", item.namespace, item.name).to_lowercase();
        let object = ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name);
        let is_match = words.iter().all(|word| word.matches(kind, &object.name, &place));
        (is_match && !helm::is_record(&object)).then_some(object)
    });
    found.sort();
    gaps.extend(discovery.gaps());
    (found, gaps)
}

struct Word<'w> {
    text: &'w str,
    /// The kind that the word starts with, and what follows the slash.
    typed: Option<(GroupKind, &'w str)>,
}

impl<'w> Word<'w> {
    fn new(text: &'w str, discovery: &Discovery) -> Self {
        let (r#type, name) = text.split_once('/').unwrap_or((text, ""));
        let kind =
            Named::parse(&[r#type.to_owned()]).ok().and_then(|named| named.first()?.kind(discovery).ok());
        Self { text, typed: kind.map(|kind| (kind, name)) }
    }

    fn matches(&self, kind: &GroupKind, name: &str, place: &str) -> bool {
        place.contains(self.text)
            || self
                .typed
                .as_ref()
                .is_some_and(|(own, part)| own == kind && name.to_lowercase().contains(part))
    }
}
