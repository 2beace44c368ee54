//! The latest report as Prometheus gauges. To keep the number of series small, no label holds an object's name, and
//! each label has few values.

use std::collections::BTreeMap;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use serde::Serialize;
use tenure_cluster::Freshness;
use tenure_core::drift::Verdict;
use tenure_core::health::State;

use crate::latest_report::LatestReport;

const MOST_NAMESPACES: usize = 100;
/// The label value for all namespaces beyond `MOST_NAMESPACES`. No real namespace can have this name.
const OTHER_NAMESPACES: &str = "_other";
const VERDICTS: [Verdict; 5] =
    [Verdict::Drifted, Verdict::Missing, Verdict::Extra, Verdict::Unobserved, Verdict::InSync];
const STATES: [State; 6] = [
    State::Failing,
    State::Unknown,
    State::Terminating,
    State::Progressing,
    State::Suspended,
    State::Healthy,
];

struct Gauges(Registry);

pub(crate) fn text(latest: Option<&LatestReport>, freshness: Freshness) -> String {
    let mut gauges = Gauges(Registry::with_prefix("tenure"));
    gauges.single("ready", "1 once the first sync has ended", latest.is_some().into());
    gauges.single(
        "current",
        "1 while every watch is open and changes are judged as they come",
        freshness.current.into(),
    );
    gauges.single(
        "confirmed_timestamp_seconds",
        "Since when every watch has shown a sign of life",
        freshness.confirmed_at.as_second(),
    );
    if let Some(latest) = latest {
        gauges.add(latest);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &gauges.0).ok();
    text
}

impl Gauges {
    fn add(&mut self, latest: &LatestReport) {
        let (objects, coverage) = (&latest.report.objects, latest.coverage());
        let verdicts = VERDICTS
            .map(|verdict| (json_name(verdict), objects.iter().filter(|it| it.verdict == verdict).count()));
        self.labelled("objects", "Declared objects", "verdict", verdicts);
        let states = STATES
            .map(|state| (json_name(state), latest.healths.values().filter(|it| it.state == state).count()));
        self.labelled("health", "Declared objects of kinds that can be unhealthy", "state", states);

        let drifted =
            objects.iter().filter(|it| it.verdict < Verdict::Unobserved).map(|it| &it.object.namespace);
        self.labelled(
            "findings",
            "Objects that are drifted, missing or extra",
            "namespace",
            by_namespace(drifted),
        );
        let failing =
            latest.healths.iter().filter(|(_, it)| it.state == State::Failing).map(|(id, _)| &id.namespace);
        self.labelled("failing", "Declared objects that are failing", "namespace", by_namespace(failing));

        let unhealthy = latest.report.summary.unhealthy_releases as i64;
        self.single("unhealthy_releases", "Helm releases whose newest revision is not deployed", unhealthy);
        self.labelled(
            "gaps",
            "What could not be observed",
            "reason",
            tally(coverage.gaps.iter().map(|gap| json_name(gap.reason))),
        );
    }

    fn single(&mut self, name: &str, help: &str, value: i64) {
        let gauge = Gauge::<i64>::default();
        gauge.set(value);
        self.0.register(name, help, gauge);
    }

    fn labelled(
        &mut self,
        name: &str,
        help: &str,
        label: &'static str,
        counts: impl IntoIterator<Item = (String, usize)>,
    ) {
        let family = Family::<[(&str, String); 1], Gauge>::default();
        for (value, count) in counts {
            family.get_or_create(&[(label, value)]).inc_by(count as i64);
        }
        self.0.register(name, help, family);
    }
}

/// An enum variant as JSON reports spell it, such as `in-sync`.
fn json_name(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

fn tally(labels: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    counts
}

/// Counts by namespace. The namespaces with the highest counts keep their names, and the rest become `_other`.
fn by_namespace<'n>(namespaces: impl Iterator<Item = &'n String>) -> Vec<(String, usize)> {
    let mut counts = Vec::from_iter(tally(namespaces.cloned()));
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.iter_mut().skip(MOST_NAMESPACES).for_each(|(namespace, _)| *namespace = OTHER_NAMESPACES.into());
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namespaces_past_the_limit_are_counted_as_one() {
        let namespaces: Vec<String> = (0..300).chain([299]).map(|number| format!("team-{number}")).collect();
        let mut gauges = Gauges(Registry::default());
        gauges.labelled("findings", "", "namespace", by_namespace(namespaces.iter()));
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &gauges.0).unwrap();
        assert_eq!(text.matches("findings{").count(), MOST_NAMESPACES + 1);
        assert!(
            text.contains("{namespace=\"team-299\"} 2\n") && text.contains("{namespace=\"_other\"} 200\n")
        );
    }
}
