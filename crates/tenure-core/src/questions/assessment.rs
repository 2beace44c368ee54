//! The health of some objects: by their own status, by what they refer to, by Events, and then by what lies below them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::profiles::Profiled;
use super::{Inquiry, endpoints, missing};
use crate::deployers::helm;
use crate::health::{Graph, Health, State};
use crate::ownership::Object;
use crate::{Gap, Lookup, ObjectRef, Reason};

#[derive(Default)]
pub(super) struct Assessment {
    pub healths: BTreeMap<ObjectRef, Health>,
    pub gaps: Vec<Gap>,
    /// Pairs of an object that was looked for, and one whose health depends on it. An empty name stands for all of a kind.
    pub dependencies: Vec<(ObjectRef, ObjectRef)>,
}

impl Inquiry<'_> {
    /// `graph` has the edges between the objects.
    pub(super) fn assess<'o>(
        &mut self,
        objects: impl IntoIterator<Item = &'o Arc<Object>>,
        mut graph: Graph,
        roots: &[ObjectRef],
    ) -> Assessment {
        let objects = Vec::from_iter(objects);
        let mut assessment = self.assess_each(objects.iter().copied());
        graph.set_healths(std::mem::take(&mut assessment.healths));
        self.explain_by_events(&objects, &mut graph, &mut assessment.gaps);
        assessment.healths = graph.propagated(roots);
        for release in objects.into_iter().filter(|object| helm::is_release(object.id())) {
            if let Some(health) = self.health_of_release(release, &assessment.healths) {
                assessment.healths.insert(release.id().clone(), health);
            }
        }
        assessment
    }

    /// Without regard to what lies below each. Kinds that cannot be unhealthy, such as Secrets, are not read.
    pub(super) fn assess_each<'o>(
        &mut self,
        objects: impl IntoIterator<Item = &'o Arc<Object>>,
    ) -> Assessment {
        let (discovery, rules, mut by_kind) = (self.discovery, self.rules, HashMap::new());
        let (worth_reading, others): (Vec<&Arc<Object>>, Vec<_>) = objects.into_iter().partition(|object| {
            *by_kind.entry((&object.id().group, &object.id().kind)).or_insert_with(|| {
                discovery
                    .preferred(&object.id().group_kind())
                    .present()
                    .is_some_and(|it| rules.can_be_unhealthy(it))
            })
        });
        let mut assessment = Assessment::default();
        for object in &others {
            let health = match object.terminating {
                true => Health::terminating(&Vec::from_iter(object.finalizers.iter().map(String::as_str))),
                false => Health::by_existing(),
            };
            assessment.healths.insert(object.id().clone(), health);
        }
        self.load(worth_reading.iter().map(|object| object.id()));
        let mut read = Vec::new();
        for object in worth_reading {
            let health = match self.profile(object.id()) {
                Lookup::Present(profile) => {
                    read.push(Profiled { object: Arc::clone(object), profile: Arc::clone(&profile) });
                    profile.health.clone()
                }
                Lookup::Absent => Health::absent(),
                Lookup::Unavailable(gap) => {
                    assessment.gaps.push(gap.clone());
                    Health::unobserved(&gap)
                }
            };
            assessment.healths.insert(object.id().clone(), health);
        }
        missing::check(self, &read, &mut assessment);
        endpoints::check(self, &read, &mut assessment);

        assessment
    }

    /// Without the right to read Events, the answer is only less specific.
    fn explain_by_events(&self, objects: &[&Arc<Object>], graph: &mut Graph, gaps: &mut Vec<Gap>) {
        let unexplained = graph.unexplained();
        let by_uid: HashMap<&str, &ObjectRef> =
            objects.iter().filter(|it| unexplained.contains(it.id())).map(|it| (it.uid(), it.id())).collect();
        // The Events of a cluster-scoped object are in the default namespace.
        let namespaces =
            BTreeSet::from_iter(by_uid.values().map(|id| id.in_namespace().unwrap_or("default")));
        if namespaces.is_empty() {
            return;
        }
        let (warnings, unread) =
            self.bodies.warnings(&Vec::from_iter(namespaces), &|uid| by_uid.contains_key(uid));
        gaps.extend(unread.into_iter().filter(|gap| gap.reason != Reason::Denied));
        let of_objects =
            warnings.into_iter().filter_map(|it| Some((ObjectRef::clone(by_uid.get(it.uid.as_str())?), it)));
        graph.explain(of_objects);
    }

    /// A release has no status of its own but Helm's, so it is as healthy as the worst of its objects.
    fn health_of_release(
        &mut self,
        release: &Object,
        healths: &BTreeMap<ObjectRef, Health>,
    ) -> Option<Health> {
        let members = self.view.members_of(release);
        let of_members = members.objects.iter().map(|it| (it.id(), healths.get(it.id())));
        let health = self.bodies.release_health(release.id())?.with_members(of_members);
        Some(match members.missing {
            missing if missing > 0 && health.state != State::Failing => {
                Health::new(State::Failing, "NotFound", format!("the cluster lacks {missing} of its objects"))
            }
            _ => health,
        })
    }
}
