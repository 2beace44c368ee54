//! The routes of `serve` under each fault: one that is there from the start, and one that breaks its watches.

use tenure_lab::{Fault, Grant, Lab, Passing, Served, Session, eventually, in_parallel_on};

use super::claims::{claims, objection};
use super::stage::{ask, staged};
use super::trials::{AT_ONCE, Faulty, Place, Trial, trials};
use crate::cli::{Run, Tenure, assert_no_faults};

/// Each route, and the command that asks the same.
const ROUTES: [(&str, &str); 7] = [
    ("history", "history"),
    ("scan", "scan"),
    ("status?ref=deploy/web", "status deploy/web"),
    ("why?ref=pod/web-1-a", "why pod/web-1-a"),
    ("tree?ref=deploy/web", "tree deploy/web"),
    ("impact?ref=deploy/web", "impact deploy/web"),
    ("orphans", "orphans"),
];

type Answers = [Run; ROUTES.len()];

fn answers(served: &Served) -> Answers {
    ROUTES.map(|(route, _)| served.get(&format!("/api/v1/{route}")).into())
}

fn start(user: &Session, way: &Faulty) -> Served {
    // On a busy machine, connecting can take longer than a stall's short deadline, and it would refuse to start.
    let flags = way.flags.replace("--request-timeout 3s", "--request-timeout 10s");
    user.served(&format!("-n {} {flags}", user.namespace))
}

fn are_right(served: &Served, right: &Answers) -> bool {
    let is_right = |(run, right): (&Run, &Run)| {
        run.json()["complete"] == true && claims(&run.json()) == claims(&right.json())
    };
    answers(served).iter().zip(right).all(is_right)
}

fn objections(served: &Served, right: &Answers, judge: impl Fn(&Run, &Run) -> Option<String>) -> Vec<String> {
    let judged = answers(served).into_iter().zip(right).zip(ROUTES);
    judged
        .filter_map(|((run, right), (route, _))| Some(format!("{route}, {}", judge(&run, right)?)))
        .collect()
}

fn objections_at_start(user: &Session, right: &Answers, trial: Trial) -> Vec<String> {
    if matches!(trial.place, Place::Discovery) {
        let way = Faulty::new(user, Some(trial));
        // It must refuse to start, as a command does. If it starts, `timeout` ends it.
        let serve =
            format!("timeout 170 {} serve --listen=127.0.0.1:0 {}", env!("CARGO_BIN_EXE_tenure"), way.flags);
        let said = user.bash(&format!("{serve} 2>&1 || echo exit $?"));
        let is_clear =
            said.lines().count() == 2 && said.contains("context lab") && said.ends_with("exit 2\n");
        return Vec::from_iter((!is_clear).then(|| format!("{trial:?}: an unclear refusal: {said}")));
    }
    let (way, (objections, served)) = trial.struck(user, |way| {
        let served = start(user, way);
        (objections(&served, right, |run, right| trial.objection(run, right)), served)
    });
    way.proxy.heal();
    eventually(&format!("the right answers after {trial:?}"), || are_right(&served, right).then_some(()));
    objections
}

fn objections_to_broken_watches(user: &Session, right: &Answers, fault: Fault) -> Vec<String> {
    let way = Faulty::new(user, None);
    let served = start(user, &way);
    eventually("the right answers", || are_right(&served, right).then_some(()));
    way.proxy.fail(Passing::is_watch, fault, usize::MAX);
    way.proxy.cut_watches();
    eventually("the gap", || (served.get("/api/v1/scan").json()["complete"] == false).then_some(()));
    assert_eq!(served.get("/api/v1/overview").json()["complete"], false, "{fault:?}");
    let objections =
        objections(&served, right, |run, right| Some(format!("{fault:?}: {}", objection(run, right)?)));
    assert_eq!(served.get("/healthz").status, 200);
    way.proxy.heal();
    eventually(&format!("the right answers after {fault:?}"), || are_right(&served, right).then_some(()));
    objections
}

#[test]
fn a_route_gives_the_right_answer_or_a_named_gap() {
    let admin = staged(Lab::shared_bare());
    let user = admin.user_with(&[Grant::new(&["get", "list", "watch"], &["*"])]);
    let right = answers(&user.served(&format!("-n {}", user.namespace)));
    for (run, (route, command)) in right.iter().zip(ROUTES) {
        assert_eq!(claims(&run.json()), claims(&ask(&user, command, "").json()), "{route}");
    }

    let mut objections =
        in_parallel_on(AT_ONCE, &trials(), |&trial| objections_at_start(&user, &right, trial));
    let faults = [401, 403, 429, 500].map(Fault::Status);
    objections.extend(in_parallel_on(AT_ONCE, &faults, |&fault| {
        objections_to_broken_watches(&user, &right, fault)
    }));
    assert_no_faults(&objections.concat());
}
