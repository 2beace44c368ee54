//! Each command under each fault.

use serde_json::json;
use tenure_lab::{Lab, Session, in_parallel_on};

use super::claims::{claims, objection};
use super::stage::{COMMANDS, ask, staged};
use super::trials::{AT_ONCE, Faulty, Trial, trials};
use crate::cli::{Run, assert_no_faults};
use crate::undiscoverable::lab_with_dead_api;

/// The right answer of each command, and what is wrong with its answers under each fault.
pub fn objections(reader: &Session, commands: &[&str]) -> (Vec<Run>, Vec<String>) {
    let right = Vec::from_iter(commands.iter().map(|command| {
        let way = Faulty::new(reader, None);
        (ask(reader, command, &way.flags), way.proxy.requests())
    }));
    let mut runs = Vec::new();
    for (command, (right, requests)) in commands.iter().zip(&right) {
        assert!(
            right.json()["complete"] == true && !claims(&right.json()).is_empty(),
            "{command}: {right:?}"
        );
        let strikes = |trial: &Trial| requests.iter().any(|request| trial.place.has(request));
        runs.extend(trials().into_iter().filter(strikes).map(|trial| (command, right, trial)));
    }
    let objections = in_parallel_on(AT_ONCE, &runs, |&(command, right, trial)| {
        let (_, run) = trial.struck(reader, |way| ask(reader, command, &way.flags));
        trial.objection(&run, right).map(|objection| format!("{command}, {objection}"))
    });
    (right.into_iter().map(|(run, _)| run).collect(), objections.into_iter().flatten().collect())
}

#[test]
fn each_run_gives_the_right_answer_or_a_named_gap() {
    let (right, faults) = objections(&staged(Lab::shared_bare()).reader(), &COMMANDS);
    assert_no_faults(&faults);

    let reader = staged(lab_with_dead_api()).reader();
    for (command, right) in COMMANDS.iter().zip(&right) {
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
