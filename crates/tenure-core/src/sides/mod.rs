//! `tenure compare`: what differs between two clusters, namespaces or snapshots, called A and B.
//!
//! It is the one comparison, with A in the place of the declaration. `nature` knows what must differ between any two
//! places, and is left out.

mod nature;
mod report;

use std::collections::{BTreeMap, HashMap};

use serde_json::value::RawValue;

use self::nature::OwnNames;
pub use self::nature::{Listing, is_generated, listing};
pub use self::report::{CompareReport, ComparedField, ComparedObject, Parity, Side, Summary};
use crate::drift::attribute::{field_managers, is_secret};
use crate::drift::compare::{self, Difference, Mismatch, Sides, live, normalize::normalize};
use crate::drift::{Actor, Change, Classes, Field, Origin};
use crate::metadata::Metadata;
use crate::path::{self, FieldPath};
use crate::schema::Type;
use crate::secrets::{WITHHELD, is_confidential};
use crate::selector::Selector;
use crate::{Gap, ObjectRef, Reason, references};

/// What one side has of one kind.
#[derive(Default)]
pub struct Listed {
    pub objects: BTreeMap<ObjectRef, Box<RawValue>>,
    pub gaps: Vec<Gap>,
}

/// One object on A and its counterpart on B. At least one of them exists.
pub struct Pair<'l>([Option<(&'l ObjectRef, &'l RawValue)>; 2]);

pub struct Comparer<'c> {
    /// The namespace of each side, unless all are compared.
    pub namespaces: Option<[&'c str; 2]>,
    pub classes: &'c Classes,
    pub selector: &'c Selector,
}

impl Comparer<'_> {
    fn own_names(&self) -> OwnNames<'_> {
        OwnNames(self.namespaces.filter(|[a, b]| a != b))
    }

    /// Pairs objects by name or, failing that, by a name that holds each side's namespace.
    pub fn pairs<'l>(&self, [a, b]: &'l [Listed; 2]) -> Vec<Pair<'l>> {
        let key =
            |id: &'l ObjectRef| (id.in_namespace().filter(|_| self.namespaces.is_none()), id.name.as_str());
        let mut of_b: HashMap<_, _> = b.objects.iter().map(|(id, json)| (key(id), (id, &**json))).collect();
        let mut pairs = Vec::from_iter(
            a.objects.iter().map(|(id, json)| Pair([Some((id, json)), of_b.remove(&key(id))])),
        );
        for Pair([a, b]) in pairs.iter_mut().filter(|pair| pair.0[1].is_none()) {
            let is_its = |name: &str| a.is_some_and(|(id, _)| self.own_names().pair(&id.name, name));
            let found = self.namespaces.and_then(|_| of_b.keys().copied().filter(|key| is_its(key.1)).min());
            *b = found.and_then(|key| of_b.remove(&key));
        }
        pairs.extend(of_b.into_values().map(|b| Pair([None, Some(b)])));
        pairs
    }

    /// `None` for a pair that is left out. `root` gives the kind's schema, or why there is none.
    pub fn compare(
        &self,
        Pair(pair): &Pair<'_>,
        listed: &[Listed; 2],
        root: Result<Type<'_>, &Gap>,
    ) -> Option<ComparedObject> {
        let present = Vec::from_iter(
            pair.iter().flatten().map(|(id, json)| (*id, Metadata::of(json.get()).unwrap_or_default())),
        );
        let is_selected = |metadata: &Metadata<'_>| {
            let labels = metadata.labels();
            self.selector.matches(|key| labels.get(key).map(AsRef::as_ref))
        };
        if present.iter().all(|(id, it)| is_generated(id, it, self.classes))
            || !present.iter().any(|it| is_selected(&it.1))
        {
            return None;
        }
        let id = present.first()?.0;
        let compared = match pair {
            [Some((_, a)), Some((on_b, b))] => {
                let compared = root.map_err(Gap::clone).and_then(|root| self.fields(id, [a, b], root));
                let compared = compared.unwrap_or_else(|gap| ComparedObject::unobserved(id, gap));
                ComparedObject { b: (*on_b != id).then(|| ObjectRef::clone(on_b)), ..compared }
            }
            [a, _] => {
                let (other, verdict) = if a.is_some() { (1, Parity::OnlyA) } else { (0, Parity::OnlyB) };
                let gap = listed[other]
                    .gaps
                    .iter()
                    .find(|gap| self.namespaces.is_some() || gap.namespaces().holds(id));
                gap.map_or_else(
                    || ComparedObject::new(id, verdict),
                    |gap| ComparedObject::unobserved(id, gap.clone()),
                )
            }
        };
        // Every namespace gets a ServiceAccount `default`, which matters only once somebody has changed it.
        (compared.verdict == Parity::Differs || !references::is_implicit(id)).then_some(compared)
    }

    fn fields(&self, id: &ObjectRef, json: [&RawValue; 2], root: Type<'_>) -> Result<ComparedObject, Gap> {
        let [Ok(mut a), Ok(mut b)] = json.map(live::parse) else { return Err(Gap::malformed(id)) };
        let kind = id.group_kind();
        // Some of the rules are for the live side alone, and here both are live.
        normalize(&kind, &mut a, &mut b);
        normalize(&kind, &mut b, &mut a);
        [&mut a, &mut b].into_iter().for_each(|side| nature::remove_assigned(id, side));
        if a == b && !json.iter().any(|it| it.get().contains(WITHHELD)) {
            return Ok(ComparedObject::new(id, Parity::Same));
        }
        let sides = Sides { object: id, declared: &a, live: &b };
        let mut differences = compare::differences(sides, root, false);
        // A default on one side alone, as a newer server has, shows only in one direction.
        let reverse = compare::differences(Sides { declared: &b, live: &a, ..sides }, root, false);
        let is_mutual = |it: &Difference<'_>| {
            reverse.iter().any(|other| other.path.iter().zip(&it.path).all(|(a, b)| a == b))
        };
        let is_withheld = differences.iter().any(|it| matches!(it.mismatch, Mismatch::Withheld));
        differences.retain(|it| {
            (is_mutual(it) || !matches!(it.mismatch, Mismatch::Removed { .. }))
                && !matches!(it.mismatch, Mismatch::Withheld)
        });

        let managers = json.map(|json| {
            let entries = Metadata::of(json.get()).and_then(|it| it.managed_fields()).unwrap_or_default();
            field_managers::classify(entries, self.classes)
        });
        let mut fields = Vec::new();
        for difference in &differences {
            let path = &difference.path;
            let values = match &difference.mismatch {
                Mismatch::Reordered { declared, live } => [Some(declared), Some(live)],
                Mismatch::Removed { declared } | Mismatch::Pruned { declared } => [Some(*declared), None],
                Mismatch::Added { live, .. } | Mismatch::Extra { live } => [None, Some(*live)],
                Mismatch::Changed { declared, live } | Mismatch::Allocated { declared, live } => {
                    [Some(*declared), Some(*live)]
                }
                _ => [&a, &b].map(|side| path::find(side, path)),
            };
            let writers = Vec::from_iter(
                managers
                    .iter()
                    .flatten()
                    .filter(|it| it.entry.owns(difference.owned_path()))
                    .map(|it| it.actor()),
            );
            let is_by_controllers = writers.iter().all(|actor| *actor == Actor::Controller);
            if !nature::differs_by_nature(path, !writers.is_empty(), is_by_controllers)
                && !self.own_names().explain(path, values)
            {
                let field = Field {
                    masked: is_secret(sides, path),
                    ..Field::new(FieldPath::new(path), Change::Changed, Origin::Unknown)
                };
                fields.push(ComparedField::from(field.between(values[0], values[1])));
            }
        }
        if fields.is_empty() && is_withheld {
            return Err(Gap::new(
                &kind,
                &id.namespace,
                Reason::NotCollected,
                "the snapshot holds no Secret values",
            ));
        }
        let verdict = if fields.is_empty() { Parity::Same } else { Parity::Differs };
        fields.retain(|_| ![&a, &b].iter().any(|side| is_confidential(&kind, side)));
        fields.sort_by_key(|field| !field.is_image());
        Ok(ComparedObject { fields, ..ComparedObject::new(id, verdict) })
    }
}
