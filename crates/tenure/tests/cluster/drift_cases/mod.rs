//! Runs the stories in `cases/`, each in a namespace of its own. Their expectations are model-labelled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tenure_lab::{Lab, Session, in_parallel};

use crate::case_files::{self, name, read};
use crate::cli::{Object, Run, Tenure, assert_no_faults};

/// One file. `$NS` anywhere in it stands for the namespace.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The rule that the case shows.
    about: String,
    /// The oldest minor version of Kubernetes on which the case is known to hold.
    #[serde(default)]
    since: u8,
    /// A script that runs first.
    #[serde(default)]
    setup: String,
    /// The case is staged once for each of these.
    #[serde(default = "both_applies")]
    apply: Vec<Way>,
    /// What is applied, if that is not `declared`.
    applied: Option<String>,
    /// A script that runs after that.
    #[serde(default)]
    then: String,
    /// What Tenure is given.
    declared: String,
    /// By `Kind/name`.
    expect: BTreeMap<String, Expected>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Way {
    Client,
    Server,
    Create,
    None,
}

fn both_applies() -> Vec<Way> {
    vec![Way::Client, Way::Server]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    verdict: String,
    #[serde(default)]
    fields: Vec<ExpectedField>,
    /// Paths that may be reported too. Any other is false drift.
    #[serde(default)]
    may: Vec<String>,
}

/// Something must be reported at or under `at`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedField {
    at: String,
    change: String,
    origin: ExpectedOrigin,
    by: Option<String>,
}

/// A client-side apply keeps a copy of what it sent, so it can tell which side moved where a server-side one cannot.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum ExpectedOrigin {
    Always(String),
    ByWay { client: String, server: String },
}

impl ExpectedOrigin {
    fn after(&self, way: Way) -> &str {
        match (self, way) {
            (Self::Always(origin), _) | (Self::ByWay { client: origin, .. }, Way::Client) => origin,
            (Self::ByWay { server, .. }, _) => server,
        }
    }
}

#[test]
fn every_case_gets_its_expected_answer_live_from_a_snapshot_and_from_watches() {
    let version: serde_json::Value =
        serde_json::from_str(&Lab::shared().admin().kubectl("get --raw /version")).unwrap();
    let minor: u8 = version["gitVersion"].as_str().unwrap().split('.').nth(1).unwrap().parse().unwrap();
    let mut files = case_files::chosen("drift_cases/cases");
    files.retain(|file| read::<Case>(file, "any").since <= minor);
    let ways = |file| read::<Case>(file, "any").apply.into_iter().map(move |way| (file, way));
    let plan: Vec<_> = files.iter().map(PathBuf::as_path).flat_map(ways).collect();
    let staged = in_parallel(&plan, |&(file, way)| Staged::new(file, way));

    let recorder = Lab::shared().namespace("recorder").reader();
    recorder.tenure("snapshot -A --include-secrets --out ../cases.snapshot").exits(0);
    let faults = in_parallel(&staged, |staged| {
        let sources = format!("-f declared.yaml -n {}", staged.reader.namespace);
        let diff =
            |from| staged.faults(from, staged.reader.tenure(&format!("diff {sources} -o json {from}")));
        let watched = staged.faults("served", staged.admin.served(&sources).get("/api/v1/scan").into());
        [diff(""), diff("--from ../cases.snapshot"), watched].concat()
    });
    assert_no_faults(&faults.concat());
}

struct Staged {
    title: String,
    case: Case,
    way: Way,
    admin: Session<'static>,
    reader: Session<'static>,
}

impl Staged {
    fn new(file: &Path, way: Way) -> Self {
        let admin = Lab::shared().namespace("case");
        let case: Case = read(file, &admin.namespace);
        let title = format!("{} [{way:?}]", name(file));
        admin.write("declared.yaml", &case.declared);
        admin.write("applied.yaml", case.applied.as_ref().unwrap_or(&case.declared));
        // Validating takes a third of kubectl's time, and a misspelt field shows as drift anyway.
        let apply = match way {
            Way::Client => "kubectl apply --validate=false -f applied.yaml",
            Way::Server => "kubectl apply --server-side --validate=false -f applied.yaml",
            Way::Create => "kubectl create --validate=false -f applied.yaml",
            Way::None => "",
        };
        if let Err(error) = admin.try_bash(&[&case.setup, apply, &case.then].join("\n")) {
            panic!("{title} could not be staged: {error}");
        }
        Self { title, case, way, reader: admin.reader(), admin }
    }

    fn faults(&self, source: &str, run: Run) -> Vec<String> {
        let faults = if run.code == 2 { vec![run.stderr] } else { self.case.faults(&run, self.way) };
        faults.iter().map(|fault| format!("{} {source}: {fault} ({})", self.title, self.case.about)).collect()
    }
}

impl Case {
    fn faults(&self, run: &Run, way: Way) -> Vec<String> {
        let mut reported: BTreeMap<_, _> =
            run.objects().into_iter().map(|object| (object.label(), object)).collect();
        let mut faults = Vec::new();
        for (label, expected) in &self.expect {
            let found = reported
                .remove(label)
                .map_or(vec!["left out".into()], |object| expected.faults(&object, way));
            faults.extend(found.iter().map(|fault| format!("{label}: {fault}")));
        }
        faults.extend(reported.keys().map(|label| format!("{label}: reported, but not expected")));
        if faults.is_empty() && run.code != self.exit_code() {
            faults.push(format!("exit {}, should be {}", run.code, self.exit_code()));
        }
        faults
    }

    fn exit_code(&self) -> i32 {
        let any = |verdict| self.expect.values().any(|expected| expected.verdict == verdict);
        match (any("drifted") || any("missing"), any("unobserved")) {
            (true, _) => 1,
            (false, true) => 3,
            (false, false) => 0,
        }
    }
}

impl Expected {
    fn faults(&self, object: &Object, way: Way) -> Vec<String> {
        let mut faults = Vec::new();
        if object.verdict != self.verdict {
            faults.push(format!("{}, should be {}", object.verdict, self.verdict));
        }
        faults.extend(self.fields.iter().filter_map(|expected| expected.fault(object, way)));
        let allowed = || self.fields.iter().map(|expected| &expected.at).chain(&self.may);
        let unexpected = object.fields.iter().filter(|field| !allowed().any(|path| field.is_under(path)));
        faults.extend(unexpected.map(|field| format!("false drift at {}", field.path)));
        faults
    }
}

impl ExpectedField {
    fn fault(&self, object: &Object, way: Way) -> Option<String> {
        let Self { at, change, origin, by } = self;
        let found: Vec<_> = object.fields.iter().filter(|field| field.is_under(at)).collect();
        let exact: Vec<_> =
            found.iter().filter(|field| field.path == *at).map(|field| &field.change).collect();
        if found.is_empty() {
            return Some(format!("missed {at}"));
        }
        if !exact.is_empty() && !exact.contains(&change) {
            return Some(format!("{at} is {}, should be {change}", exact[0]));
        }
        let origin = origin.after(way);
        if let Some(field) = found.iter().find(|field| field.origin != origin) {
            return Some(format!("{} has the origin {}, should be {origin}", field.path, field.origin));
        }
        let uncredited = by.as_ref().filter(|manager| !found.iter().any(|field| field.is_by(manager)));
        uncredited.map(|manager| format!("{at} should be by {manager}: {found:?}"))
    }
}
