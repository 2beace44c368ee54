//! The GitHub Action's script, with the real `tenure` and a stand-in for `gh` that keeps comments in a file.

use serde_json::{Value, json};
use tenure_lab::Lab;

use crate::ownership::objects::{Manifest, config_map};
use crate::repo::staging::commit;

const GH: &str = r#"#!/bin/bash
set -eu
[[ $GH_TOKEN == given ]]
change() { jq --rawfile body "${2#body=@}" "$1" ../comments.json > ../next.json; mv ../next.json ../comments.json; }
case "$*" in
  "api --paginate repos/o/r/issues/7/comments --jq "*) jq "$5" ../comments.json ;;
  "api --silent --method POST repos/o/r/issues/7/comments "*) change '. + [{id: length, user: {login: "bot"}, body: $body}]' "$7" ;;
  "api --silent --method PATCH repos/o/r/issues/comments/"*) change ".[${5##*/}].body = \$body" "$7" ;;
  *) exit 1 ;;
esac
"#;

#[test]
fn the_action_keeps_one_comment_of_its_own_and_exits_as_the_plan_does() {
    let admin = Lab::shared_bare().namespace("plan");
    let frozen =
        |value| config_map("frozen").with(json!({"immutable": true, "data": {"a": value}})).to_string();
    admin.apply("repo/app.json", &frozen("1"));
    admin.write("bin/gh", GH);
    admin.bash(&format!(
        "git init --quiet repo; echo [] > comments.json; chmod +x bin/gh; ln -s {} bin",
        env!("CARGO_BIN_EXE_tenure")
    ));
    let base = commit(&admin);
    let run = |token: &str| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.github/plan/comment.sh");
        let github =
            "GITHUB_REPOSITORY=o/r GITHUB_OUTPUT=../output GITHUB_STEP_SUMMARY=../summary PULL_REQUEST=7";
        let inputs =
            format!("ARGUMENTS='-f app.json' FAIL_ON=rejected BASE={base} GH_TOKEN={token} AUTHOR=bot");
        let said =
            admin.bash(&format!("PATH=$PWD/bin:$PATH; cd repo; {github} {inputs} {script} || echo exit $?"));
        let comments: Vec<Value> = serde_json::from_str(&admin.bash("cat comments.json")).unwrap();
        (
            said,
            Vec::from_iter(
                comments.iter().map(|it| it["body"].as_str().unwrap().lines().nth(1).unwrap().to_owned()),
            ),
        )
    };
    let unchanged = "### Plan for `lab`: deploying changes nothing";
    assert_eq!(run("given"), (String::new(), vec![unchanged.to_owned()]));

    // Somebody else posts a copy of the comment, above it.
    admin.bash("jq '[.[0] | .user.login = \"other\"] + [.[0] | .id = 1]' comments.json > next.json; mv next.json comments.json");
    admin.write("repo/app.json", frozen("2"));
    let (said, comments) = run("given");
    assert!(
        said == "exit 1\n"
            && matches!(&comments[..], [copy, own] if copy == unchanged && own.contains("is refused")),
        "{said} {comments:?}"
    );

    admin.write("repo/app.json", "{");
    assert!(run("refused").0.starts_with("::warning::"));
    assert!(run("given").1[1].starts_with("### No plan could be made"));
    assert_eq!(admin.bash("cat output"), "exit-code=0\nexit-code=1\nexit-code=2\nexit-code=2\n");
}
