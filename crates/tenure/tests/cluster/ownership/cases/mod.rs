//! Runs the files in `stories/`, each in a namespace of its own. Their expectations are model-labelled.

mod expectation;

use std::path::Path;

use serde::Deserialize;
use tenure_lab::{Lab, Options, Served, Session, in_parallel};

use self::expectation::Expectation;
use super::labs::lab_with_managers;
use crate::case_files;
use crate::cli::{Run, Tenure, assert_no_faults};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The rule that the case shows.
    about: String,
    /// A script, which may call the functions of `lib.sh`.
    setup: String,
    checks: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Check {
    /// A command, or `health` for `status`.
    ask: String,
    /// An object. A `$(…)` in it runs after the setup.
    of: String,
    #[serde(default, rename = "as")]
    caller: Caller,
    #[serde(deserialize_with = "expectation::one_for_each_key")]
    expect: Vec<Expectation>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Caller {
    #[default]
    Reader,
    /// She has only the rights that the setup grants.
    Alice,
}

#[test]
fn every_case_gets_its_expected_answer_live_from_a_snapshot_and_from_watches() {
    // The cases make Nodes, to which the DaemonSets of other tests would spread.
    let lab = lab_with_managers(Options::default());
    let files = case_files::chosen("ownership/cases/stories");
    let staged = in_parallel(&files, |file| Staged::new(&lab, file));
    lab.admin().reader().tenure("snapshot -A --include-secrets --out ../cases.snapshot").exits(0);
    let served = lab.admin().served("--authenticate");
    assert_no_faults(&in_parallel(&staged, |staged| staged.faults(&served)).concat());
}

struct Staged<'lab> {
    name: &'lab str,
    case: Case,
    reader: Session<'lab>,
    alice: Session<'lab>,
}

impl<'lab> Staged<'lab> {
    fn new(lab: &'lab Lab, file: &'lab Path) -> Self {
        let (name, admin) = (case_files::name(file), lab.namespace("case"));
        let mut case: Case = case_files::read(file, &admin.namespace);
        let alice = admin.user_with(&[]);
        let script = format!("ALICE={}\n{}\n{}", alice.user, include_str!("lib.sh"), case.setup);
        if let Err(error) = admin.try_bash(&script) {
            panic!("{name} could not be staged: {error}");
        }
        for check in &mut case.checks {
            check.of = admin.bash(&format!("echo -n \"{}\"", check.of));
        }
        Self { name, case, reader: admin.reader(), alice }
    }

    fn faults(&self, served: &Served) -> Vec<String> {
        let faults = self.case.checks.iter().flat_map(|check| {
            let (caller, snapshot) = match check.caller {
                Caller::Reader => (&self.reader, "../cases.snapshot"),
                Caller::Alice => {
                    self.alice.tenure("snapshot --include-secrets --out alice.snapshot").exits(3);
                    (&self.alice, "alice.snapshot")
                }
            };
            let command = if check.ask == "health" { "status" } else { &check.ask };
            let (of, namespace) = (&check.of, &caller.namespace);
            let run = |from: &str| caller.tenure(&format!("{command} {of} -n {namespace} -o json {from}"));
            let route = format!("/api/v1/{command}?ref={}&namespace={namespace}", of.replace(' ', "/"));
            let runs = [
                ("live", run("")),
                (snapshot, run(&format!("--from {snapshot}"))),
                ("served", served.get_as(caller, &route).into()),
            ];
            runs.into_iter().flat_map(move |(source, run)| {
                check
                    .faults(run)
                    .into_iter()
                    .map(move |fault| format!("{command} {of} as {}, {source}: {fault}", caller.user))
            })
        });
        faults.map(|fault| format!("{}: {fault} ({})", self.name, self.case.about)).collect()
    }
}

impl Check {
    fn faults(&self, run: Run) -> Vec<String> {
        match run.code {
            0 | 1 | 3 => self.expect.iter().filter_map(|expectation| expectation.fault(&run)).collect(),
            _ => vec![run.stderr],
        }
    }
}
