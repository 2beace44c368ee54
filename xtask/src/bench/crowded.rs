//! `cargo xtask bench crowded`

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tenure_lab::{Grant, Served, Session, eventually, in_parallel};

use super::measure::{measure, mebibytes, process_status, summarize};
use super::releases::Original;

const DEFINITIONS: usize = 300;
const RELEASES: usize = 60;

pub fn run(admin: &Session, tenure: &Path) -> Result<()> {
    let names = stage(admin)?;
    let scan = |flags: &[&str]| {
        let runs = (0..3).map(|_| measure(admin, tenure, &[&["scan", "-A", "-o", "json"], flags].concat()));
        let runs = runs.collect::<Result<Vec<_>>>()?;
        ensure!(
            runs[0].list("releases")?.len() == RELEASES && runs[0].list("gaps")?.is_empty(),
            "a wrong scan"
        );
        let (seconds, peak) = summarize(&runs);
        println!("scan -A {}: {seconds:.2} s, {peak:.0} MiB", flags.join(" "));
        Ok(())
    };
    scan(&[])?;
    measure(admin, tenure, &["snapshot", "-A", "--include-secrets", "--out", "all.snapshot"])?;
    scan(&["--from", "all.snapshot"])?;

    let account = admin.user_with(&[Grant::new(&["get", "list", "watch", "create"], &["*"])]);
    let served = account.serve(tenure, "serve --authenticate");
    report("serve", &served)?;
    served.get_as(admin, "/api/v1/orphans").json();
    report("serve, after orphans", &served)?;
    let own = Vec::from_iter(names[..3].iter().map(|name| {
        Grant::new(
            &["get", "list", "watch"],
            &["configmaps", "deployments", "pods", "replicasets", "secrets", "services"],
        )
        .within(name)
    }));
    let caller = admin.user_with(&own);
    let requests =
        || [&account, &caller].iter().flat_map(|it| it.requests()).filter(|it| it.verb != "watch").count();
    let before = requests();
    served.get_as(&caller, "/api/v1/overview").json();
    println!("the first overview of a caller with rights in 3 namespaces: {} requests", requests() - before);
    drop(served);
    report("serve with that caller's rights", &caller.serve(tenure, "serve"))?;

    admin.make_certificate();
    report("guard", &admin.serve(tenure, "guard --tls-cert tls.crt --tls-key tls.key"))
}

fn report(what: &str, served: &Served) -> Result<()> {
    let threads = process_status(served, "Threads")?;
    std::thread::sleep(Duration::from_secs(2));
    let [held, peak] = [mebibytes(served, "VmRSS")?, mebibytes(served, "VmHWM")?];
    println!("{what}: {held:.0} MiB, {peak:.0} at its peak, {threads} threads");
    Ok(())
}

/// Returns the names of the releases, which are those of their namespaces too.
fn stage(admin: &Session) -> Result<Vec<String>> {
    eprintln!("Staging {RELEASES} releases and {DEFINITIONS} definitions");
    let original = Original::install(admin)?.with_records(|record| {
        record["chart"]["files"] = json!([{"name": "dashboards.json", "data": ballast(0, 3_300_000)}]);
        record["config"] = json!({"rules": ballast(1, 500_000)});
    })?;
    let names = Vec::from_iter((0..RELEASES).map(|number| format!("app-{number}")));
    in_parallel(&names, |name| original.copy(admin, name)).into_iter().collect::<Result<()>>()?;
    let api = admin.api();
    for number in 0..DEFINITIONS {
        api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition(number))?;
    }
    let last = format!("/apis/group{}.example.com/v1/widget{}s", (DEFINITIONS - 1) / 10, DEFINITIONS - 1);
    eventually("the last definition", || api.get(&last).ok());
    Ok(names)
}

/// Text that compresses to a sixth, as a chart does. A record must fit in a Secret.
fn ballast(seed: u8, bytes: usize) -> String {
    let hash = |number| BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, number));
    (0..bytes / 64).map(|number| format!("{:016x}{}", hash(number), "template".repeat(6))).collect()
}

/// About 50 KB.
fn definition(number: usize) -> Value {
    let (group, plural) = (format!("group{}.example.com", number / 10), format!("widget{number}s"));
    let field = |index| {
        let description =
            format!("Setting {index} of widget {number}. {}", "It is explained at length. ".repeat(8));
        (format!("setting{index}"), json!({"type": "string", "description": description}))
    };
    let spec = json!({"type": "object", "properties": Value::from_iter((0..170).map(field))});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": format!("Widget{number}"), "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
