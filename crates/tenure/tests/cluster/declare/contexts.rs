//! An environment's context is used, whichever is current.

use std::fs;
use std::net::TcpListener;

use super::manifests::config;
use super::project::Project;

#[test]
fn the_current_context_is_neither_contacted_nor_changed() {
    let project = Project::new();
    let wrong = TcpListener::bind("127.0.0.1:0").unwrap();
    wrong.set_nonblocking(true).unwrap();
    project.user.bash(&format!(
        "kubectl config set-cluster wrong --server=https://{}
         kubectl config set-context wrong --cluster=wrong --namespace=elsewhere
         kubectl config use-context wrong",
        wrong.local_addr().unwrap()
    ));
    let kubeconfig = fs::read(project.user.kubeconfig()).unwrap();
    project.declare(&[config("a")]);

    for command in ["apply --yes", "diff", "status"] {
        assert_eq!(project.run(command).exits(0).json()["context"], "lab", "{command}");
    }
    project.run("check --server").exits(0);
    assert!(project.admin.has(&config("a")));
    assert!(wrong.accept().is_err(), "the current context was contacted");
    assert_eq!(fs::read(project.user.kubeconfig()).unwrap(), kubeconfig);
}
