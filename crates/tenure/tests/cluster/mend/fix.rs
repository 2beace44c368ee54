//! `tenure fix`, on a terminal that `script` provides.

use tenure_lab::Session;

use super::{WEB, namespace, read};
use crate::cli::Tenure;

fn fix(admin: &Session, answers: &str) -> String {
    let command = format!("{} fix -f web.yaml", env!("CARGO_BIN_EXE_tenure"));
    admin.bash(&format!(
        "printf '%s\\n' {answers} | NO_COLOR=1 script --quiet --command '{command}' /dev/null"
    ))
}

#[test]
fn each_finding_gets_its_answer_once_the_summary_is_confirmed() {
    let admin = namespace();
    admin.apply("web.yaml", WEB);
    admin.bash("kubectl scale deploy/web --replicas=7; kubectl set env deploy/web A=1 B=2 C=3");
    let diff = admin.tenure("diff -f web.yaml --exact").exits(1).stdout;
    assert!(diff.ends_with("To revert, keep or accept: tenure fix -f web.yaml\n"), "{diff}");
    assert!(admin.tenure("fix -f web.yaml").exits(2).stderr.contains("`tenure revert` or `tenure keep`"));
    let findings = || admin.tenure("diff -f web.yaml -o json").findings();
    let before = findings();

    let said = fix(&admin, "k what r a s known n");
    assert!(
        said.contains("(2/4)") && said.contains("kubectl-set") && said.contains("nothing was changed"),
        "{said}"
    );
    assert_eq!((findings(), read(&admin, "web.yaml")), (before, WEB.to_owned()));

    fix(&admin, "k r a s known y");
    assert_eq!(
        findings(),
        ["Deployment/web spec.template.spec.containers[name=app].env[name=C] added by kubectl-set"]
    );
    assert_eq!(read(&admin, "web.yaml"), WEB.replace("replicas: 3", "replicas: 7"));
    assert_eq!(admin.kubectl("get deploy/web -o jsonpath={..env[*].name}"), "MODE B C");
}
