//! `--release` finds a release, or says that it is absent or ambiguous.

use super::staging::{releases, staged, with_chart};
use crate::cli::Tenure;

#[test]
fn a_bare_name_is_found_anywhere_until_two_namespaces_have_it() {
    let first = staged("helm install $NS ./chart --set replicas=0; kubectl delete configmap notes");
    let (name, second) = (&first.namespace, with_chart());
    let found = second.tenure(&format!("diff --release {name} -o json")).exits(1);
    assert_eq!(releases(&found), [format!("{name} deployed 1 1 true")]);
    assert_eq!(found.findings(), ["ConfigMap/notes missing"]);
    let status = second.tenure(&format!("status --release {name} -o json")).exits(1);
    assert_eq!(status.rows("objects", &["kind", "read", "health/state"])[0], "Release present healthy");
    assert!(status.rows("objects", &["name", "read"]).contains(&"notes absent".into()), "{status:?}");

    second.helm(&format!("install {name} ./chart"));
    for command in ["diff", "status"] {
        let run = second.tenure(&format!("{command} --release {name} -o json")).exits(3);
        let advice = format!("in each of {}; write NAMESPACE/{name}", {
            let mut namespaces = [name.as_str(), &second.namespace];
            namespaces.sort_unstable();
            namespaces.join(", ")
        });
        assert_eq!(run.rows("gaps", &["reason"]), ["ambiguous"]);
        assert!(run.rows("gaps", &["detail"])[0].ends_with(&advice), "{run:?}");
    }
    for flags in [format!("{}/{name}", second.namespace), format!("{name} -n {}", second.namespace)] {
        let run = first.tenure(&format!("diff --release {flags} -o json")).exits(0);
        assert_eq!(run.rows("releases", &["namespace"]), [second.namespace.as_str()]);
    }
}

#[test]
fn a_release_is_absent_only_for_a_user_who_could_have_seen_it() {
    let admin = with_chart();
    let run = admin.tenure("diff --release nowhere -o json").exits(1);
    assert_eq!(run.verdicts(), ["Release/nowhere missing"]);
    assert!(run.json()["queried"][0].as_str().unwrap().contains("name=nowhere"), "{run:?}");
    let status = admin.tenure("status --release nowhere -o json").exits(1);
    assert_eq!(status.rows("objects", &["name", "read"]), ["nowhere absent"]);

    let run = admin.user_with(&[]).tenure("diff --release nowhere -o json").exits(3);
    assert_eq!(run.verdicts(), ["Release/nowhere unobserved denied"]);
}
