//! The MCP tools under each fault.

use serde_json::Value;
use tenure_lab::{Lab, eventually, in_parallel, in_parallel_on};

use super::claims::claims;
use super::stage::{ask, staged};
use super::trials::{AT_ONCE, Faulty, trials};
use crate::cli::{Run, assert_no_faults};
use crate::mcp::Client;

/// Each tool's arguments, and the command that asks the same.
const CALLS: [(&str, &str, &str); 10] = [
    ("history", "{}", "history"),
    ("blame", r#"{"object": "deploy/web"}"#, "blame deploy/web"),
    ("plan", r#"{"includeUnchanged": true}"#, "plan -f app.json -f new.json"),
    ("diff", r#"{"includeInSync": true}"#, "diff -f app.json -f new.json"),
    ("scan", r#"{"includeInSync": true}"#, "scan"),
    ("status", r#"{"objects": ["deploy/web"]}"#, "status deploy/web"),
    ("why", r#"{"object": "pod/web-1-a"}"#, "why pod/web-1-a"),
    ("tree", r#"{"object": "deploy/web"}"#, "tree deploy/web"),
    ("impact", r#"{"object": "deploy/web"}"#, "impact deploy/web"),
    ("orphans", "{}", "orphans"),
];

/// The answer, with the exit code that its `outcome` stands for.
fn call(client: &Client, (tool, arguments, _): (&'static str, &str, &str)) -> Run {
    let stdout = match client.call(tool, serde_json::from_str(arguments).unwrap()) {
        Ok(answer) => answer,
        Err(stderr) => return Run { code: 2, stdout: String::new(), stderr },
    };
    let answer: Value = serde_json::from_str(&stdout).unwrap();
    let code = match answer["outcome"].as_str() {
        Some("findings") => 1,
        Some("incomplete") => 3,
        None if answer["complete"] == false => 3,
        _ => 0,
    };
    Run { code, stdout, stderr: String::new() }
}

#[test]
fn a_tool_gives_the_right_answer_or_a_named_gap_and_the_session_outlives_the_fault() {
    let reader = staged(Lab::shared_bare()).reader();
    let start = |way: &Faulty| Client::start(&reader, &format!("-f app.json -f new.json {}", way.flags));
    let right = in_parallel(&CALLS, |&asked| {
        let way = Faulty::new(&reader, None);
        let run = call(&start(&way), asked);
        assert_eq!(claims(&run.json()), claims(&ask(&reader, asked.2, "").json()), "{}", asked.0);
        (asked, run, way.proxy.requests())
    });

    // The commands meet every fault, and the tools run the same code. So the tools take turns.
    let objections =
        in_parallel_on(AT_ONCE, &Vec::from_iter(trials().into_iter().enumerate()), |&(turn, trial)| {
            let struck =
                right.iter().filter(|(_, _, requests)| requests.iter().any(|it| trial.place.has(it)));
            let (asked, right, _) = struck.cycle().nth(turn).unwrap();
            let (way, (run, client)) = trial.struck(&reader, |way| {
                let client = start(way);
                (call(&client, *asked), client)
            });
            way.proxy.heal();
            // Under the short deadline of a stall, a busy machine may need more than one call.
            let is_whole = |run: &Run| run.code == right.code && run.json()["complete"] == true;
            let healed = eventually(&format!("an answer after {trial:?}"), || {
                Some(call(&client, *asked)).filter(is_whole)
            });
            assert_eq!(claims(&healed.json()), claims(&right.json()), "after {trial:?}");
            trial.objection(&run, right).map(|objection| format!("{}, {objection}", asked.0))
        });
    assert_no_faults(&Vec::from_iter(objections.into_iter().flatten()));
}
