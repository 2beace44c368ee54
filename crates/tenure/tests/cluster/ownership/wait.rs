//! `status --wait`. The report says whether the time ran out, so nothing here is timed.

use std::thread;

use serde_json::json;
use tenure_lab::{Grant, Lab, Session, eventually};

use super::labs::still_namespace;
use super::objects::{Manifest, job, pod, waiting_pod};
use super::reports::lines;
use crate::cli::Tenure;

/// Returns once the user has begun two more reads of the Pod `web`, and so has seen it as it is now.
fn let_it_look(user: &Session) {
    let reads = || user.requests().iter().filter(|request| request.uri.contains("/pods/web")).count();
    let before = reads();
    eventually("another look at the Pod", || (reads() >= before + 2).then_some(()));
}

#[test]
fn a_wait_outlasts_absence_and_a_crash_loop_and_ends_when_all_is_healthy() {
    let admin = still_namespace();
    let user = admin.user_with(&[Grant::read(&["*"])]);
    let run = thread::scope(|scope| {
        let waiting = scope.spawn(|| user.tenure("status pod/web --wait --timeout 3m -o json"));
        let_it_look(&user);
        let web = admin.create(&waiting_pod("web", "CrashLoopBackOff"));
        let_it_look(&user);
        let ready = json!({"containerStatuses": null, "conditions": [{"type": "Ready", "status": "True"}]});
        admin.set_status(&web, &ready);
        waiting.join().unwrap()
    });
    let report = run.exits(0).json();
    assert_eq!(lines(&report["objects"], &["/health/state"]), ["Pod/web healthy"]);
    assert_eq!(report.get("timedOut"), None);
}

#[test]
fn what_is_still_progressing_is_a_finding_only_once_the_time_is_up() {
    let admin = still_namespace();
    admin.create(&pod("web"));
    admin.reader().tenure("status pod/web").exits(0);
    let report = admin.reader().tenure("status pod/web --wait --timeout 1s -o json").exits(1).json();
    assert_eq!(lines(&report["objects"], &["/health/state"]), ["Pod/web progressing"]);
    assert_eq!(report["timedOut"], true);
}

#[test]
fn a_failed_job_ends_the_wait_for_everything_else_too() {
    let admin = Lab::shared().namespace("wait");
    // A gate keeps the scheduler from judging it.
    admin.create(&pod("web").with(json!({"spec": {"schedulingGates": [{"name": "example.com/never"}]}})));
    admin.create(&job("migrate").with(json!({"spec": {"activeDeadlineSeconds": 1}})));

    let run = admin.reader().tenure("status job/migrate pod/web --wait --timeout 3m -o json");
    let report = run.exits(1).json();
    let verdicts = lines(&report["objects"], &["/health/state", "/health/reason"]);
    assert_eq!(
        verdicts[..2],
        ["Job/migrate failing DeadlineExceeded", "Pod/web progressing SchedulingGated"]
    );
    assert_eq!(report.get("timedOut"), None);
}
