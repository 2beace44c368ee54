//! Each command under each fault, through a proxy whose lists come in pages of four.

use serde_json::json;
use tenure_lab::{Fault, Lab, Options, Passing, Session, in_parallel_on};

use super::claims::{claims, objection};
use super::stage::{COMMANDS, ask, staged};
use crate::cli::{Run, assert_no_faults};
use crate::undiscoverable::add_dead_api;

const FAULTS: [Fault; 6] = [
    Fault::Status(401),
    Fault::Status(403),
    Fault::Status(429),
    Fault::Status(500),
    Fault::Cut,
    Fault::Stall,
];

/// The runs mostly wait, for a retry or a deadline.
const AT_ONCE: usize = 12;

/// Which requests fail.
#[derive(Clone, Copy, Debug)]
enum Place {
    Discovery,
    Schemas,
    Objects,
    /// Where the subjects are not, but their dependents and records are.
    PodsAndSecrets,
    LaterPages,
}

impl Place {
    fn has(self, Passing { uri, .. }: &Passing) -> bool {
        match self {
            Self::Discovery => uri == "/apis",
            Self::Schemas => uri.starts_with("/openapi/v3/"),
            Self::Objects => uri.contains("/namespaces/") || uri.contains("limit="),
            Self::PodsAndSecrets => uri.contains("/pods") || uri.contains("/secrets"),
            Self::LaterPages => uri.contains("continue="),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Trial {
    place: Place,
    fault: Fault,
    /// It strikes once, which must not change the answer at all.
    passes: bool,
}

fn trials() -> Vec<Trial> {
    let lasting = |place| FAULTS.map(|fault| Trial { place, fault, passes: false });
    let places = [Place::Discovery, Place::Schemas, Place::Objects, Place::PodsAndSecrets, Place::LaterPages];
    let passing = [Fault::Status(429), Fault::Status(500), Fault::Cut];
    let mut trials = places.map(lasting).concat();
    trials.extend(passing.map(|fault| Trial { place: Place::Objects, fault, passes: true }));
    trials.extend([true, false].map(|passes| Trial {
        place: Place::LaterPages,
        fault: Fault::Status(410),
        passes,
    }));
    trials
}

/// The run, and the requests that it sent.
fn through_proxy(user: &Session, command: &str, trial: Option<Trial>) -> (Run, Vec<Passing>) {
    let proxy = user.proxy();
    proxy.shorten_pages(4);

    let cache = tempfile::tempdir().unwrap();
    let mut flags =
        format!("--kubeconfig {} --cache-dir {}", proxy.kubeconfig().display(), cache.path().display());
    if let Some(Trial { place, fault, passes }) = trial {
        proxy.fail(move |request| place.has(request), fault, if passes { 1 } else { usize::MAX });
        flags += if fault == Fault::Stall { " --request-timeout 3s" } else { "" };
    }
    (ask(user, command, &flags), proxy.requests())
}

#[test]
fn each_run_gives_the_right_answer_or_a_named_gap() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let reader = staged(&lab).reader();
    let right = COMMANDS.map(|command| through_proxy(&reader, command, None));
    for (command, (run, _)) in COMMANDS.iter().zip(&right) {
        assert!(run.json()["complete"] == true && !claims(&run.json()).is_empty(), "{command}: {run:?}");
    }

    let mut runs = Vec::new();
    for (command, (right, requests)) in COMMANDS.iter().zip(&right) {
        let strikes = |trial: &Trial| requests.iter().any(|request| trial.place.has(request));
        runs.extend(trials().into_iter().filter(strikes).map(|trial| (command, right, trial)));
    }
    let objections = in_parallel_on(AT_ONCE, &runs, |&(command, right, trial)| {
        let (run, requests) = through_proxy(&reader, command, Some(trial));
        // On a busy machine the short deadline can pass before the stall is reached.
        let has_struck =
            trial.fault == Fault::Stall || requests.iter().any(|request| trial.place.has(request));
        assert!(has_struck, "{command}, {trial:?}: no request failed");
        let has_changed = || run.code != right.code || run.json()["complete"] != true;
        let changed = (trial.passes && has_changed()).then(|| format!("another answer: {run:?}"));
        objection(&run, right).or(changed).map(|objection| format!("{command}, {trial:?}: {objection}"))
    });
    assert_no_faults(&Vec::from_iter(objections.into_iter().flatten()));

    add_dead_api(&lab);
    for (command, (right, _)) in COMMANDS.iter().zip(&right) {
        let run = ask(&reader, command, "");
        assert_eq!(objection(&run, right), None, "{command}");
        assert_eq!(claims(&run.json()), claims(&right.json()), "{command}");
    }
}

#[test]
fn the_judge_objects_to_a_false_verdict_and_to_a_silent_loss() {
    let run = |verdict: &str, gaps: &[&str]| {
        let gaps = Vec::from_iter(gaps.iter().map(|detail| json!({"detail": detail})));
        let objects = [json!({"kind": "Secret", "name": "db", "verdict": verdict})];
        let report = json!({"complete": gaps.is_empty(), "gaps": gaps, "objects": objects});
        Run { code: 1, stdout: report.to_string(), stderr: String::new() }
    };
    let right = run("drifted", &[]);
    assert_eq!(objection(&run("unobserved", &["denied"]), &right), None);
    for wrong in [run("missing", &["denied"]), run("in-sync", &["denied"]), run("unobserved", &[])] {
        assert!(objection(&wrong, &right).is_some(), "{wrong:?}");
    }
}
