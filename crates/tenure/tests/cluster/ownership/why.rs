//! How `why` weighs lists against claims.

use serde_json::{Value, json};
use tenure_lab::{Grant, Session};

use super::labs::still_namespace;
use super::objects::{Manifest, application, config_map, controller, kustomization, owner, remote, stale};
use super::reports::{items, label, line, lines};
use crate::cli::Tenure;

const FINDING: [&str; 2] = ["/evidence", "/check"];

fn why(caller: &Session, name: &str) -> Value {
    caller.tenure(&format!("why configmap/{name} -o json")).json()
}

fn manager(caller: &Session, name: &str) -> String {
    line(&why(caller, name)["manager"], &FINDING)
}

#[test]
fn a_mere_claim_comes_with_what_checking_it_found() {
    let admin = still_namespace();
    let namespace = &admin.namespace;
    admin.create(&kustomization("current", namespace, &[]));
    admin.create(&kustomization("behind", namespace, &["ConfigMap/of-behind"]).with(stale()));
    admin.create(&kustomization("edge", namespace, &["ConfigMap/of-edge"]).with(remote()));
    let checks =
        [("current", "omitted"), ("behind", "unreadable"), ("edge", "remote"), ("gone", "no-such-manager")];
    for (name, check) in checks {
        admin.create(&config_map(&format!("of-{name}")).claiming(namespace, name));
        let found = manager(&admin.reader(), &format!("of-{name}"));
        assert_eq!(found, format!("Kustomization/{name} claimed {check}"));
    }
}

#[test]
fn a_claimed_manager_that_may_not_be_read_is_withheld_whether_or_not_it_exists() {
    let admin = still_namespace();
    admin.create(&config_map("app").claiming(&admin.namespace, "apps"));
    let user = admin.user_with(&[Grant::read(&["configmaps"])]);
    let absent = user.tenure("why configmap/app -o json").exits(3).json();
    admin.create(&kustomization("apps", &admin.namespace, &["ConfigMap/app"]));
    let present = user.tenure("why configmap/app -o json").exits(3).json();

    assert_eq!(line(&present["manager"], &FINDING), "Kustomization/apps claimed withheld");
    for key in ["manager", "conflicts", "unreadableLists", "gaps"] {
        assert_eq!(present[key], absent[key], "{key}");
    }
}

#[test]
fn a_claim_without_a_namespace_is_unchecked_unless_every_namespace_can_be_searched() {
    let admin = still_namespace();
    let labels = json!({"argocd.argoproj.io/instance": "nowhere"});
    admin.create(&config_map("app").with(json!({"metadata": {"labels": labels}})));
    let user = admin.user_with(&[Grant::read(&["*"]).within(&admin.namespace)]);
    assert_eq!(manager(&user, "app"), "Application/nowhere claimed unchecked");
    assert_eq!(manager(&admin.reader(), "app"), "Application/nowhere claimed no-such-manager");
}

#[test]
fn a_claim_that_a_list_outweighs_is_a_conflict() {
    let admin = still_namespace();
    admin.create(&config_map("app").claiming(&admin.namespace, "before"));
    admin.create(&kustomization("before", &admin.namespace, &[]));
    admin.create(&application("after", &admin.namespace, "app"));

    let report = why(&admin.reader(), "app");
    assert_eq!(line(&report["manager"], &FINDING), "Application/after recorded");
    assert_eq!(lines(&report["conflicts"], &FINDING), ["Kustomization/before claimed omitted"]);
    let text = admin.reader().tenure("why configmap/app").exits(0).stdout;
    assert!(text.contains("after") && text.contains("before"), "{text}");
}

#[test]
fn between_two_lists_the_claim_picks_and_the_other_is_a_conflict() {
    let admin = still_namespace();
    for name in ["first", "second"] {
        admin.create(&kustomization(name, &admin.namespace, &["ConfigMap/of-first", "ConfigMap/of-second"]));
        admin.create(&config_map(&format!("of-{name}")).claiming(&admin.namespace, name));
    }
    for (picked, other) in [("first", "second"), ("second", "first")] {
        let report = why(&admin.reader(), &format!("of-{picked}"));
        assert_eq!(line(&report["manager"], &FINDING), format!("Kustomization/{picked} recorded"));
        assert_eq!(lines(&report["conflicts"], &FINDING), [format!("Kustomization/{other} recorded")]);
    }
}

#[test]
fn a_list_further_up_the_chain_outweighs_a_nearer_claim() {
    let admin = still_namespace();
    let top = admin.create(&config_map("top"));
    admin.create(&config_map("copy").under(controller(&top)).claiming(&admin.namespace, "copied"));
    admin.create(&kustomization("apps", &admin.namespace, &["ConfigMap/top"]));
    let found = line(&why(&admin.reader(), "copy")["manager"], &["/evidence", "/of"]);
    assert_eq!(found, "Kustomization/apps recorded ConfigMap/top");
}

#[test]
fn no_manager_comes_with_the_lists_that_could_hide_one() {
    let admin = still_namespace();
    admin.create(&config_map("app"));
    admin.create(&kustomization("behind", &admin.namespace, &[]).with(stale()));
    admin.create(&kustomization("current", &admin.namespace, &[]));

    let report = why(&admin.reader(), "app");
    assert_eq!(report["manager"], Value::Null);
    let ours = items(&report["unreadableLists"]).iter().filter(|list| list["namespace"] == admin.namespace);
    assert_eq!(Vec::from_iter(ours.map(label)), ["Kustomization/behind"]);
}

#[test]
fn a_chain_names_the_reference_at_which_it_stopped_and_the_owners_beside_it() {
    let admin = still_namespace();
    let [gone, beside] = ["gone", "beside"].map(|name| admin.create(&config_map(name)));
    admin.create(&config_map("app").under(owner(&beside)).under(controller(&gone)));
    admin.delete(&gone);

    let report = why(&admin.reader(), "app");
    assert_eq!(line(&report["stoppedAt"], &["/outcome", "/of"]), "ConfigMap/gone absent ConfigMap/app");
    assert_eq!(lines(&report["otherOwners"], &["/outcome"]), ["ConfigMap/beside found"]);
}

#[test]
fn an_object_that_no_deployer_lists_names_the_program_that_made_it() {
    let admin = tenure_lab::Lab::shared_bare().namespace("made");
    admin.kubectl("create configmap by-hand --from-literal=a=1; kubectl label configmap by-hand b=2");
    let text = admin.tenure("why configmap/by-hand").exits(0).stdout;
    assert!(
        text.contains("deployed by kubectl create, just now  not listed by Flux, Argo CD or Helm"),
        "{text}"
    );
}
