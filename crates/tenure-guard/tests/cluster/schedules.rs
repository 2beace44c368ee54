//! Schedules across failures and restarts.

use std::time::{Duration, SystemTime};

use tenure_guard::prelude::*;
use tenure_lab::{Lab, eventually};

use crate::stage::{Heard, Stage};

fn scheduling(stage: &Stage, heard: &Heard) -> Module {
    let mut work = stage.capability();
    let second = Duration::from_secs(1);
    let [thrice, clock, later] = [(); 3].map(|()| heard.clone());
    work.every(second, "thrice").times(3).run(async move |_| {
        thrice.push("tried");
        if thrice.count("tried") == 1 {
            return Err("no luck".into());
        }
        thrice.push("ran");
        Ok(())
    });
    work.every(second, "clock").run(async move |_| {
        clock.push("tick");
        Ok(())
    });
    work.every(second, "later").counting_from(SystemTime::now() + second * 3600).run(async move |_| {
        later.push("too early");
        Ok(())
    });
    stage.module(work)
}

#[test]
fn a_schedule_resumes_after_a_restart_and_stays_finished() {
    let (stage, heard) = (Stage::new(Lab::shared(), "schedule"), Heard::default());
    for runs in [1, 3, 3] {
        let (replica, ticks) = (stage.run(scheduling(&stage, &heard)), heard.count("tick"));
        eventually("the runs", || {
            (heard.count("ran") >= runs && heard.count("tick") > ticks + 1).then_some(())
        });
        replica.stop();
    }
    assert_eq!(["tried", "ran", "too early"].map(|line| heard.count(line)), [4, 3, 0]);
}
