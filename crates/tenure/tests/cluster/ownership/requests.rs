//! What `why` and `tree` ask of the server, by the server's own log.

use std::collections::BTreeSet;

use tenure_lab::{Grant, Session};

use super::labs::still_namespace;
use super::objects::{Manifest, controller, pod, secret, workload};
use crate::cli::Tenure;

/// The Deployment `web`, with a ReplicaSet, a Pod and a Secret below it, among Pods that are not its own.
fn web_among_strangers() -> Session<'static> {
    let admin = still_namespace();
    let deployment = admin.create(&workload("Deployment", "web"));
    let replica_set = admin.create(&workload("ReplicaSet", "web-1").under(controller(&deployment)));
    admin.create(&pod("web-1-a").under(controller(&replica_set)));
    admin.create(&secret("web-login").under(controller(&deployment)));
    for number in 0..20 {
        admin.create(&pod(&format!("stranger-{number}")));
    }
    admin.user_with(&[Grant::new(&["*"], &["*"])])
}

/// Every command asks for these, all at once.
const CONNECTING: [&str; 3] = ["/api", "/apis", "/openapi/v3"];

/// The sorted paths of the user's other requests with one verb.
fn paths(user: &Session, verb: &str) -> Vec<String> {
    let requests = user.requests().into_iter().filter(|request| request.verb == verb);
    let paths = requests.map(|request| request.uri.split('?').next().unwrap().replace(&user.namespace, "NS"));
    let mut paths: Vec<_> = paths.filter(|path| !CONNECTING.contains(&path.as_str())).collect();
    paths.sort();
    paths
}

const CHAIN: [&str; 3] = [
    "/api/v1/namespaces/NS/pods/web-1-a",
    "/apis/apps/v1/namespaces/NS/deployments/web",
    "/apis/apps/v1/namespaces/NS/replicasets/web-1",
];

#[test]
fn why_reads_each_step_and_lists_each_kind_of_manager() {
    let user = web_among_strangers();
    user.tenure("why pod/web-1-a").exits(0);
    assert_eq!(paths(&user, "get"), CHAIN);
    let managers = [
        "/apis/argoproj.io/v1alpha1/applications",
        "/apis/helm.toolkit.fluxcd.io/v2/helmreleases",
        "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations",
    ];
    assert_eq!(paths(&user, "list"), managers);
}

#[test]
fn tree_lists_each_kind_once_in_one_namespace_and_reads_only_what_it_shows_the_status_of() {
    let user = web_among_strangers();
    user.tenure("tree deploy/web").exits(0);
    assert_eq!(paths(&user, "get"), CHAIN);
    let lists = paths(&user, "list");
    assert!(lists.contains(&"/api/v1/namespaces/NS/secrets".to_owned()), "{lists:#?}");
    assert!(lists.windows(2).all(|pair| pair[0] != pair[1]), "{lists:#?}");
    assert!(lists.iter().all(|path| path.contains("/NS/")), "{lists:#?}");
    let mut of_events = user.requests().into_iter().filter(|request| request.uri.contains("/events"));
    assert!(of_events.all(|request| request.uri.contains("fieldSelector=type")));
}

#[test]
fn no_question_writes_even_for_a_user_who_may() {
    let user = web_among_strangers();
    for question in
        ["why pod/web-1-a", "tree deploy/web", "impact deploy/web", "orphans", "status deploy/web"]
    {
        user.tenure(question).exits(0);
    }
    let verbs: BTreeSet<_> = user.requests().into_iter().map(|request| request.verb).collect();
    assert_eq!(Vec::from_iter(verbs), ["get", "list"]);
}
