//! Follows `docs/tutorial.md` and the README's story, and holds each command to the output that the page shows.

use std::sync::LazyLock;

use regex::Regex;
use tenure_lab::{Lab, Options, Session, eventually};

use crate::manual::blocks;

const PAGE: &str = include_str!("../../../../docs/tutorial.md");

/// These only read, and show what controllers make. So they are asked until the controllers have caught up.
const SETTLING: [&str; 3] = ["tenure status ", "tenure tree ", "tenure impact "];

/// Each command, with the output below it.
fn steps(page: &'static str) -> Vec<(&'static str, &'static str)> {
    static PROMPT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\$ ").unwrap());
    let steps = blocks(page, "console").into_iter().flat_map(|block| PROMPT.split(block).skip(1));
    steps.map(|step| step.split_once('\n').unwrap()).collect()
}

/// `…` stands for any text, also of several lines.
fn is_as_shown(printed: &str, shown: &str) -> bool {
    let pattern = Vec::from_iter(shown.split('…').map(regex::escape)).join(".*");
    Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(printed)
}

/// What the command prints, and its exit code.
fn run(admin: &Session, command: &str, last_code: i32) -> (String, i32) {
    let script = format!("PATH=$PWD/bin:$PATH; (exit {last_code}); {command} 2>&1");
    let output = admin.command("bash").args(["-c", &script]).output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap())
}

#[test]
fn each_step_prints_what_the_page_shows() {
    let admin = Lab::shared().namespace("tutorial");
    admin.write("web.yaml", blocks(PAGE, "yaml")[0]);
    follow(&admin, "kind-kind", PAGE, 11);
}

#[test]
fn the_readmes_story_happens_as_it_is_shown() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.admin();
    admin.kubectl("create namespace shop; kubectl config set-context --current --namespace=shop");
    admin.apply("web.yaml", include_str!("../../demo/deploy/web.yaml"));
    follow(&admin, "prod", include_str!("../../../../README.md"), 3);
}

fn follow(admin: &Session, context: &str, page: &'static str, fewest_steps: usize) {
    let tenure = env!("CARGO_BIN_EXE_tenure");
    admin.bash(&format!("mkdir bin; ln -s {tenure} bin/tenure; kubectl config rename-context lab {context}"));

    let (steps, mut code) = (steps(page), 0);
    assert!(steps.len() >= fewest_steps, "only {} steps were found", steps.len());
    for (command, shown) in steps {
        if SETTLING.iter().any(|start| command.starts_with(start)) {
            eventually(command, || is_as_shown(&run(admin, command, code).0, shown).then_some(()));
        } else {
            let (printed, own_code) = run(admin, command, code);
            assert!(is_as_shown(&printed, shown), "`{command}` printed\n{printed}\nand not\n{shown}");
            code = own_code;
        }
    }
}
