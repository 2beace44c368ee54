//! Judges a Service by the Pods that it selects.

use std::collections::BTreeSet;

use super::Inquiry;
use super::assessment::Assessment;
use super::profiles::{Activity, Profiled};
use super::selection::{Selectable, pod_kind};
use crate::health::{Health, State};
use crate::references::{Reference, Target};
use crate::{Gap, Namespaces, ObjectRef};

const NO_ENDPOINTS: &str = "NoEndpoints";

pub(super) fn check(inquiry: &mut Inquiry<'_>, objects: &[Profiled], assessment: &mut Assessment) {
    let services = objects.iter().filter(|it| it.id().is("", "Service") && !it.object.terminating);
    let services = Vec::from_iter(
        services.filter_map(|it| Some((it, it.profile.references.iter().find(|it| it.named().is_none())?))),
    );
    let (pods, unread) = inquiry.list(&[pod_kind()], &places(&services));
    let pods = Selectable::new(&pods, &pod_kind());

    let mut without_pods = Vec::new();
    for (service, reference) in services {
        let mut selected = pods.by(reference);
        selected.retain(|pod| pod.profile.activity != Activity::Spent && !pod.object.terminating);
        let ready = selected.iter().find(|pod| pod.profile.health.state == State::Healthy);
        // While one Pod is ready, no other can change the verdict.
        let decisive = ready
            .map_or_else(|| ObjectRef::new("", "Pod", &service.id().namespace, ""), |pod| pod.id().clone());
        assessment.dependencies.push((decisive, service.id().clone()));

        let health_of =
            |pod: &Profiled| assessment.healths.get(pod.id()).unwrap_or(&pod.profile.health).clone();
        let worst =
            || selected.iter().map(|pod| (pod.id(), health_of(pod))).min_by_key(|(_, health)| health.state);
        let verdict = match gap_in(&unread, service) {
            _ if ready.is_some() || service.profile.offer.takes_unready_pods && !selected.is_empty() => {
                continue;
            }
            Some(gap) => unobserved(gap, assessment),
            None => match worst() {
                Some((pod, health)) if health.state == State::Failing => Health {
                    from: Some(pod.clone()),
                    ..Health::new(State::Failing, health.reason, health.message)
                },
                Some(_) => Health::new(
                    State::Progressing,
                    "PodsNotReady",
                    "none of the Pods that it selects is ready",
                ),
                None => {
                    without_pods.push((service, reference));
                    continue;
                }
            },
        };
        worsen(service, verdict, assessment);
    }
    check_workloads(inquiry, &without_pods, assessment);
}

/// A Service with no Pod is at rest if its workload wants none.
fn check_workloads(
    inquiry: &mut Inquiry<'_>,
    services: &[(&Profiled, &Reference)],
    assessment: &mut Assessment,
) {
    let (workloads, unread) = inquiry.list(&inquiry.workload_kinds(), &places(services));
    let workloads = Selectable::new(&workloads, &pod_kind());
    for (service, reference) in services {
        let mut selected = workloads.by(reference);
        selected.retain(|it| it.profile.activity != Activity::Spent);
        let is_resting =
            |it: &&Profiled| it.profile.activity == Activity::ScaledToZero || it.id().group == "batch";
        let any_deployment = ObjectRef::new("apps", "Deployment", &service.id().namespace, "");
        let decisive = selected.iter().map(|it| it.id().clone()).chain([any_deployment]);
        assessment.dependencies.extend(decisive.map(|id| (id, service.id().clone())));

        let Target::Selected { selector, .. } = &reference.target else { continue };
        let labels =
            Vec::from_iter(selector.equalities().map(|(key, value)| format!("{key}={value}"))).join(",");
        let message = format!("no Pod in {} has the labels {labels}", service.id().namespace);
        let remark = match (selected.first(), gap_in(&unread, service)) {
            (Some(workload), _) if selected.iter().all(is_resting) => {
                format!("{} wants no Pods now", workload.id())
            }
            // An operator makes Services for roles that may be empty, such as the replicas of a single database.
            (None, _) if service.object.controller().is_some() => message,
            (None, Some(gap)) if gap.group == "apps" && gap.kind != "DaemonSet" => {
                let verdict =
                    Health { reason: NO_ENDPOINTS.to_owned(), message, ..unobserved(gap, assessment) };
                worsen(service, verdict, assessment);
                continue;
            }
            (workload, _) => {
                let mut verdict = Health::new(State::Failing, NO_ENDPOINTS, message);
                match workload {
                    Some(workload) => verdict.message += &format!(", as {} has made none", workload.id()),
                    None => verdict.path = Some(reference.path.clone()),
                }
                worsen(service, verdict, assessment);
                continue;
            }
        };
        assessment.healths.get_mut(service.id()).into_iter().for_each(|it| it.facts.push(remark.clone()));
    }
}

fn places<'s>(services: &[(&'s Profiled, &Reference)]) -> Vec<Namespaces<'s>> {
    Vec::from_iter(BTreeSet::from_iter(services.iter().map(|(service, _)| Namespaces::around(service.id()))))
}

fn gap_in<'g>(gaps: &'g [Gap], service: &Profiled) -> Option<&'g Gap> {
    gaps.iter().filter(|gap| gap.namespaces().holds(service.id())).min_by_key(|gap| gap.kind != "Deployment")
}

fn unobserved(gap: &Gap, assessment: &mut Assessment) -> Health {
    assessment.gaps.push(gap.clone());
    Health::unobserved(gap)
}

fn worsen(service: &Profiled, verdict: Health, assessment: &mut Assessment) {
    if let Some(health) = assessment.healths.get_mut(service.id()).filter(|own| verdict.state < own.state) {
        *health = Health { conditions: health.conditions.clone(), facts: health.facts.clone(), ..verdict };
    }
}
