//! Random clusters and policies. There are few places, so that references, lists and claims often meet.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};
use tenure_core::ownership::Decision;
use tenure_core::{Gap, Reason};

use crate::objects::*;
use crate::policy::Policy;

const NAMESPACES: [&str; 2] = ["a", "b"];
const MANAGERS: [Kind; 3] = [APPLICATION, HELM_RELEASE, KUSTOMIZATION];
const KINDS: [Kind; 8] = [APPLICATION, HELM_RELEASE, KUSTOMIZATION, CONFIG_MAP, POD, WIDGET, NAMESPACE, NODE];

fn places_of(kinds: &[Kind]) -> Vec<Draft> {
    let place = |kind: Kind, name| kind.at(if kind.namespaced { name } else { "" }, name);
    let twin = |kind: Kind| kind.namespaced.then(|| kind.at("b", "a"));
    kinds
        .iter()
        .flat_map(|&kind| NAMESPACES.map(|name| place(kind, name)).into_iter().chain(twin(kind)))
        .collect()
}

/// Some of the objects share a name and a uid across namespaces.
pub fn every_place() -> Vec<Draft> {
    places_of(&KINDS)
}

fn reference() -> impl Strategy<Value = Value> {
    let corruption = select(vec![
        ("uid", "other"),
        ("uid", ""),
        ("name", "../a"),
        ("kind", "configmap"),
        ("kind", "POD"),
        ("kind", "PodList"),
        ("kind", "Event"),
        ("apiVersion", "example.com/v0"),
        ("apiVersion", "dead.example.com/v1"),
        ("apiVersion", "a/b/c"),
    ]);
    (select(every_place()), any::<bool>(), option::weighted(0.2, corruption)).prop_map(
        |(owner, controls, corruption)| {
            let mut reference = owner.reference_with("controller", controls);
            if let Some((key, value)) = corruption {
                reference[key] = value.into();
            }
            reference
        },
    )
}

#[derive(Clone, Copy, Debug)]
enum Quirk {
    Failing,
    Held,
    HelmClaim,
    Orphaning,
    Remote,
    Replaced,
    StaleList,
}

impl Quirk {
    fn apply(self, draft: Draft) -> Draft {
        match self {
            Self::Failing => draft
                .with(&["status", "phase"], "Failed")
                .with(&["status", "conditions"], json!([{"type": "Stalled", "status": "True"}])),
            Self::Held => draft
                .with(&["metadata", "finalizers"], json!(["foregroundDeletion", "example.com/hold"]))
                .with(&["metadata", "deletionTimestamp"], "2025-01-01T00:00:00Z"),
            Self::HelmClaim => draft.with(
                &["metadata", "annotations"],
                json!({"meta.helm.sh/release-name": "a", "meta.helm.sh/release-namespace": "a"}),
            ),
            Self::Orphaning => draft.with(&["metadata", "finalizers"], json!(["orphan"])),
            Self::Remote => draft.remote(),
            Self::Replaced => draft.with_uid("other"),
            Self::StaleList => draft.with(&["metadata", "generation"], 3),
        }
    }
}

fn object_at(place: Draft) -> impl Strategy<Value = Draft> {
    use Quirk::*;
    let quirk = select(vec![Failing, Held, HelmClaim, Orphaning, Remote, Replaced, StaleList]);
    let (members, claim) = (vec(select(every_place()), 0..5), option::of(select(places_of(&MANAGERS))));
    (vec(reference(), 0..3), members, claim, option::of(quirk)).prop_map(
        move |(references, members, claim, quirk)| {
            let mut draft = place.clone().with_references(references);
            if MANAGERS.contains(&draft.kind) {
                draft = draft.listing(&members);
            }
            draft = claim.iter().fold(draft, Draft::claiming);
            quirk.into_iter().fold(draft, |draft, quirk| quirk.apply(draft))
        },
    )
}

pub fn objects() -> impl Strategy<Value = Vec<Draft>> {
    let places = every_place().into_iter().map(|place| option::weighted(0.7, object_at(place)));
    places.collect::<Vec<_>>().prop_map(|drafts| drafts.into_iter().flatten().collect())
}

pub fn gaps() -> impl Strategy<Value = Vec<Gap>> {
    let kind = select([&KINDS[..], &[ANY_KIND]].concat());
    let reason = select(vec![Reason::Denied, Reason::NotCollected, Reason::NotSynced, Reason::ReadFailed]);
    let gap = (kind, select(vec!["", "a", "b"]), reason);
    vec(gap.prop_map(|(kind, namespace, reason)| kind.gap(namespace, reason)), 0..3)
}

/// What is decided for a namespace holds for the cluster-wide check too, an undecided one first.
pub fn policy() -> impl Strategy<Value = Policy> {
    let decision = select(vec![Decision::Denied, Decision::Denied, Decision::Undecided]);
    let rules = vec((select(KINDS.to_vec()), select(NAMESPACES.to_vec()), decision), 1..8);
    let namespaces = option::weighted(0.3, subsequence(NAMESPACES.to_vec(), 0..=2));
    (rules, namespaces).prop_map(|(mut rules, namespaces)| {
        rules.sort_by_key(|&(_, _, decision)| decision != Decision::Undecided);
        rules.extend(rules.clone().into_iter().map(|(kind, _, decision)| (kind, "", decision)));
        namespaces.iter().fold(Policy::of(&rules), |policy, namespaces| policy.within(namespaces))
    })
}
