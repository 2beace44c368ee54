//! Runs the image's file system under bubblewrap, as a kubelet would run the printed Pods.

use serde_json::Value;
use tenure_lab::{Lab, Options, Served, Session};

use super::RELEASE;
use crate::cli::Tenure;
use crate::findings::items;

const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const SANDBOX: &str = "bwrap --unshare-user --uid 65532 --gid 65532 --die-with-parent --clearenv --bind bundle/rootfs / --dev /dev";

/// Unpacks the image into `bundle`, and returns the flags that set its variables.
fn unpack(admin: &Session, programs: &str) -> String {
    admin.bash(&format!("{RELEASE}/image.sh {} oci:test {programs}", env!("CARGO_BIN_EXE_tenure")));
    admin.bash("umoci unpack --rootless --image oci:test bundle");
    assert_eq!(admin.bash("find bundle/rootfs ! -perm -o=r"), "");
    admin.bash(r#"jq -j '.process.env[] | "--setenv \(sub("="; " ")) "' bundle/config.json"#)
}

/// Installs what `COMMAND manifests` prints, and starts its container on loopback.
fn start_pod(admin: &Session, image_variables: &str, command: &str, flags: &str) -> Served {
    let printed = admin.tenure(&format!("{command} manifests {flags} -o json")).exits(0);
    admin.apply(&format!("{command}.json"), &printed.stdout);
    let list = printed.json();
    let deployment = items(&list["items"]).find(|it| it["kind"] == "Deployment").unwrap();
    let (pod, text) =
        (&deployment["spec"]["template"]["spec"], |value: &Value| value.as_str().unwrap().to_owned());
    let (container, namespace) = (&pod["containers"][0], text(&deployment["metadata"]["namespace"]));

    let (server, authority) = admin.server();
    admin.write(
        &format!("{command}/account/token"),
        admin.service_account(&namespace, &text(&pod["serviceAccountName"])).token(),
    );
    admin.write(&format!("{command}/account/namespace"), &namespace);
    admin.bash(&format!(
        "cp {} {command}/account/ca.crt; mkdir {command}/{{tls,store}}; cp tls.* {command}/tls",
        authority.display()
    ));
    let port = server.rsplit(':').next().unwrap();
    let mut flags =
        format!("--setenv KUBERNETES_SERVICE_HOST 127.0.0.1 --setenv KUBERNETES_SERVICE_PORT {port}");
    let mut arguments = Vec::from_iter(items(&container["args"]).map(text)).join(" ");
    for variable in items(&container["env"]) {
        let (name, value) = (text(&variable["name"]), variable["value"].as_str().unwrap_or(&namespace));
        let value = if name == "ADDR" { "127.0.0.1:0" } else { value };
        arguments = arguments.replace(&format!("$({name})"), value);
        flags += &format!(" --setenv {name} {value}");
    }
    for mount in items(&container["volumeMounts"]) {
        let how = if mount["readOnly"] == true { "--ro-bind" } else { "--bind" };
        flags += &format!(" {how} {command}/{} {}", text(&mount["name"]), text(&mount["mountPath"]));
    }
    // Any address but loopback implies this.
    arguments += if command == "serve" { " --authenticate" } else { "" };
    let mounts = format!("--ro-bind {command}/account {ACCOUNT} --remount-ro /");
    let script = format!("{command}.sh");
    admin.write(&script, format!("exec {SANDBOX} {image_variables} {flags} {mounts} tenure {arguments}"));
    admin.serve("bash", &script)
}

#[test]
fn serve_and_the_guard_sign_in_as_their_accounts_and_the_tools_render_a_chart() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.namespace("image");
    let variables = unpack(&admin, "git helm kustomize");
    admin.make_certificate();
    admin.apply("web.yaml", crate::serve::WEB);
    admin.kubectl("scale deploy/web --replicas=9");

    let served = start_pod(&admin, &variables, "serve", "--store");
    let report = served.get_as(&admin, "/api/v1/scan").json();
    assert_eq!([&report["complete"], &report["summary"]["drifted"]], [&Value::from(true), &Value::from(1)]);
    assert_eq!(served.get("/api/v1/scan").status, 401);
    assert!(admin.folder().join("serve/store/history.db").exists());

    // It is ready only once it has read the cluster.
    let guard = start_pod(&admin, &variables, "guard", "");
    assert!(!guard.log().contains("WARN"), "{}", guard.log());

    admin.write("repo/chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    admin.write("repo/chart/templates/web.yaml", crate::serve::WEB);
    admin.write("repo/base/kustomization.yaml", "configMapGenerator: [{name: made, literals: [a=b]}]");
    admin.write("repo/tenure.toml", "[environments.prod]\ncontext = 'prod'\nkustomize = ['base']\n[[environments.prod.charts]]\nchart = 'chart'");
    admin.bash("git init --quiet repo");
    let inside =
        format!("{SANDBOX} {variables} --tmpfs /tmp --ro-bind repo /repo --chdir /repo --remount-ro /");
    let built = admin.bash(&format!("{inside} tenure build -e prod"));
    assert!(built.contains("name: made-") && built.contains("kind: Deployment"), "{built}");
    assert_eq!(admin.bash(&format!("{inside} git rev-parse --show-toplevel")), "/repo\n");
}
