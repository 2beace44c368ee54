use std::fs;
use std::path::Path;
use std::sync::Mutex;

use serde_json::json;
use tenure_core::discovery::Resource;
use tenure_core::{ApiVersion, Lookup, Reason};

use super::*;
use crate::fake::{Fake, gathered, outcome, places, resource};
use crate::{ClusterReader, Form, List, list_all};

const OWN_NAMESPACE: Recording = Recording { all_namespaces: false, include_secrets: false };
const ALL: Recording = Recording { all_namespaces: true, include_secrets: false };

fn core(kind: &str) -> Resource {
    resource("v1", kind)
}

fn cluster() -> Fake {
    let [maps, secrets, namespaces, events] = ["ConfigMap", "Secret", "Namespace", "Event"].map(core);
    let widgets = ["example.com/v2", "example.com/v1"].map(|api| resource(api, "Widget"));
    Fake::serving(&[&maps, &secrets, &namespaces, &events, &widgets[0], &widgets[1]])
        .with(&namespaces, "", "shop", json!({}))
        .with(&namespaces, "", "bank", json!({}))
        .with(&maps, "shop", "flags", json!({"metadata": {"labels": {"app": "web"}}, "data": {"a": "1\n2"}}))
        .with(&maps, "shop", "plain", json!({}))
        .with(&maps, "bank", "rates", json!({"metadata": {"labels": {"app": "web"}}}))
        .with(&secrets, "shop", "db", json!({"data": {"password": "aHVudGVyMg=="}}))
        .with(&events, "shop", "started", json!({}))
        .with(&widgets[0], "shop", "knob", json!({}))
}

fn bytes_of(reader: &dyn ClusterReader, what: &Recording) -> (Vec<u8>, Recorded) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let recorded = record(reader, what, &path, &|_, _| {}).unwrap();
    (fs::read(path).unwrap(), recorded)
}

fn snapshot_of(reader: &dyn ClusterReader, what: &Recording) -> Snapshot {
    Snapshot::from_bytes("out", &bytes_of(reader, what).0, None).unwrap()
}

fn text_of(reader: &dyn ClusterReader, what: &Recording) -> String {
    String::from_utf8(zstd::decode_all(&*bytes_of(reader, what).0).unwrap()).unwrap()
}

fn get(reader: &dyn ClusterReader, kind: &str, namespace: &str, name: &str) -> String {
    outcome(&reader.get(&core(kind), namespace, name, Form::Whole))
}

fn list_maps(reader: &dyn ClusterReader, namespace: &str, labels: &str) -> Result<Vec<String>, Reason> {
    let resource = core("ConfigMap");
    let list = List::new(&resource, tenure_core::Namespaces::from_api(namespace), Form::Whole)
        .with_labels(labels)
        .with_limit(1);
    let mut names = Vec::new();
    let listed = list_all(reader, &list, &mut |items| names.extend(items.into_iter().map(|item| item.name)));
    listed.map(|()| names).map_err(|gap| gap.reason)
}

fn refusal(bytes: &[u8]) -> String {
    Snapshot::from_bytes("x", bytes, None).err().unwrap().to_string()
}

fn compressed(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn a_snapshot_answers_as_the_cluster_did() {
    let cluster = cluster();
    let (bytes, recorded) = bytes_of(&cluster, &ALL);
    assert_eq!((recorded.objects, recorded.kinds, recorded.gaps), (7, 4, vec![]));
    assert_eq!(recorded.bytes, bytes.len() as u64);

    let snapshot = Snapshot::from_bytes("out", &bytes, Some("bank")).unwrap();
    assert_eq!((&*snapshot.about().context, &*snapshot.about().namespace), ("fake", "bank"));
    assert_eq!(snapshot.discovery(), cluster.discovery());
    for resource in cluster.discovery.resources.iter().filter(|resource| resource.kind != "Event") {
        assert_eq!(snapshot.schemas(&resource.api), cluster.schemas(&resource.api));
        for (namespace, name) in [("shop", "flags"), ("bank", "flags"), ("shop", "knob"), ("void", "shop")] {
            let read = |reader: &dyn ClusterReader| {
                reader
                    .get(resource, resource.scope(namespace), name, Form::Whole)
                    .map(|json| json.to_string())
            };
            assert_eq!(read(&snapshot), read(&cluster));
        }
    }
}

#[test]
fn lists_are_narrowed_by_namespace_and_label() {
    let snapshot = snapshot_of(&cluster(), &ALL);
    assert_eq!(list_maps(&snapshot, "", "app=web").unwrap(), ["rates", "flags"]);
    assert_eq!(list_maps(&snapshot, "shop", "").unwrap(), ["flags", "plain"]);
    assert_eq!(list_maps(&snapshot, "shop", "!app").unwrap(), ["plain"]);
    assert_eq!(list_maps(&snapshot, "shop", "app in"), Err(Reason::ReadFailed));
}

#[test]
fn what_was_not_recorded_is_never_absent() {
    let snapshot = snapshot_of(&cluster(), &OWN_NAMESPACE);
    assert_eq!(get(&snapshot, "ConfigMap", "shop", "gone"), "Absent");
    assert_eq!(get(&snapshot, "Namespace", "", "bank"), "Present");
    assert_eq!(get(&snapshot, "ConfigMap", "bank", "rates"), "NotCollected");
    assert_eq!(get(&snapshot, "Event", "shop", "started"), "NotCollected");
    assert_eq!(list_maps(&snapshot, "", ""), Err(Reason::NotCollected));
    assert_eq!(snapshot.schemas(&ApiVersion::new("apps", "v1")).unwrap_err().reason, Reason::NotCollected);

    let mut wanted = places(3, 10);
    wanted.push(("shop".into(), "flags".into()));
    assert_eq!(gathered(&snapshot, &core("ConfigMap"), &wanted), "30 NotCollected, 1 Present");
}

#[test]
fn a_denied_cluster_list_falls_back_to_each_namespace() {
    let denied = ["list configmaps *", "list configmaps shop"];
    let cluster = cluster().failing(move |request| denied.contains(&request).then_some(Reason::Denied));
    let (bytes, recorded) = bytes_of(&cluster, &ALL);
    assert_eq!(recorded.gaps.iter().map(|gap| &gap.detail).collect::<Vec<_>>(), ["list configmaps *"]);
    let snapshot = Snapshot::from_bytes("out", &bytes, None).unwrap();
    assert_eq!(get(&snapshot, "ConfigMap", "bank", "rates"), "Present");
    assert_eq!(get(&snapshot, "ConfigMap", "shop", "flags"), "Denied");
    assert_eq!(list_maps(&snapshot, "", ""), Err(Reason::Denied));
    assert!(!cluster.requests().contains(&"list configmaps shop".into()));
}

#[test]
fn a_user_who_may_not_list_namespaces_records_those_of_their_contexts() {
    let is_denied = |request: &str| request.ends_with('*') || request == "list secrets bank";
    let mut cluster = cluster().failing(move |request| is_denied(request).then_some(Reason::Denied));
    cluster.context_namespaces = &["bank"];
    let snapshot = snapshot_of(&cluster, &ALL);
    assert_eq!(get(&snapshot, "ConfigMap", "shop", "flags"), "Present");
    assert_eq!(get(&snapshot, "ConfigMap", "bank", "rates"), "Present");
    assert_eq!(get(&snapshot, "Secret", "bank", "db"), "Denied");
    assert_eq!(get(&snapshot, "ConfigMap", "void", "flags"), "NotCollected");
    assert_eq!(get(&snapshot, "Namespace", "", "shop"), "Denied");
}

#[test]
fn a_mistyped_namespace_is_a_gap() {
    let gaps = bytes_of(&cluster().in_namespace("shpo"), &OWN_NAMESPACE).1.gaps;
    assert_eq!(Vec::from_iter(gaps.iter().map(|gap| &gap.detail)), ["there is no namespace shpo"]);
}

#[test]
fn recorded_gaps_come_back_with_their_reason() {
    let maps = core("ConfigMap");
    let mut cluster = Fake::serving(&[&maps]).with_all(&maps, &places(1, 600)).failing(|request| {
        (request.contains("from") || request == "schemas v1").then_some(Reason::Unreachable)
    });
    cluster.discovery.unanswered.push(ApiVersion::new("metrics.k8s.io", "v1beta1"));
    let (bytes, recorded) = bytes_of(&cluster, &ALL);
    let reasons: Vec<_> = recorded.gaps.iter().map(|gap| gap.reason).collect();
    assert_eq!(reasons, [Reason::Unreachable, Reason::Unreachable, Reason::KindUnknown]);

    let snapshot = Snapshot::from_bytes("out", &bytes, None).unwrap();
    assert_eq!(gathered(&snapshot, &maps, &places(1, 600)), "500 Present, 100 Unreachable");
    assert_eq!(get(&snapshot, "ConfigMap", "team-00", "app-00599"), "Unreachable");
    assert_eq!(snapshot.schemas(&maps.api), cluster.schemas(&maps.api));
}

#[test]
fn secret_values_are_recorded_only_on_request() {
    let copy =
        json!({"apiVersion": "v1", "kind": "Secret", "data": {"password": "aHVudGVyMg=="}}).to_string();
    let annotated =
        json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": copy}}});
    let cluster = cluster().with(&resource("example.com/v1", "Widget"), "shop", "copy", annotated);
    assert_eq!(text_of(&cluster, &ALL).matches("aHVudGVyMg").count(), 0);
    assert_eq!(
        text_of(&cluster, &Recording { include_secrets: true, ..ALL }).matches("aHVudGVyMg").count(),
        3
    );
}

#[test]
fn the_file_is_private_and_replaces_the_old_one_only_when_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    let steps = Mutex::new(Vec::new());
    let progress = |done, of| steps.lock().unwrap().push((done, of, fs::read(&path).unwrap() == b"old"));
    record(&cluster(), &ALL, &path, &progress).unwrap();
    assert_eq!(steps.into_inner().unwrap(), [1, 2, 3, 4, 5].map(|done| (done, 5, true)));
    assert_eq!(get(&Snapshot::open(&path, None).unwrap(), "Namespace", "", "shop"), "Present");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn an_unwritable_destination_fails_before_any_request() {
    let (cluster, folder) = (cluster(), tempfile::tempdir().unwrap());
    for (path, cause) in
        [(folder.path().join("no/out"), "no such folder"), (folder.path().into(), "it is not a regular file")]
    {
        let error = record(&cluster, &ALL, &path, &|_, _| {}).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot write the snapshot {}: {cause}", path.display()));
    }
    assert_eq!(cluster.requests(), [""; 0]);
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    let (bytes, _) = bytes_of(&cluster(), &ALL);
    for length in 0..bytes.len() {
        assert_eq!(refusal(&bytes[..length]), "the snapshot x is truncated", "at {length}");
    }
}

#[test]
fn no_flipped_bit_changes_an_answer() {
    let (bytes, _) = bytes_of(&cluster(), &ALL);
    let text = zstd::decode_all(&*bytes).unwrap();
    for index in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[index] ^= 1 << (index % 8);
        if Snapshot::from_bytes("x", &damaged, None).is_ok() {
            assert_eq!(zstd::decode_all(&*damaged).unwrap(), text, "at {index}");
        }
    }
}

#[test]
fn other_files_are_refused_with_the_cause() {
    let text = text_of(&cluster(), &ALL);
    let without = |word| {
        text.lines().filter(|line| !line.contains(word)).flat_map(|line| [line, "\n"]).collect::<String>()
    };
    assert_eq!(refusal(b"kind: ConfigMap\n"), "x is not a Tenure snapshot");
    assert_eq!(refusal(&compressed("{\"kind\": \"List\"}\n")), "x is not a Tenure snapshot");
    assert_eq!(
        refusal(&compressed("{\"tenureSnapshot\": 2}\n")),
        "the snapshot x is from a newer Tenure: its format is version 2, and this one reads 1"
    );
    assert_eq!(refusal(&compressed(&without("\"end\""))), "the snapshot x is truncated");
    assert_eq!(
        refusal(&compressed(&without("rates"))),
        "the snapshot x is damaged: it holds 8 of its 9 objects"
    );
    assert_eq!(
        refusal(&compressed(&text.replace("\"discovery\":", "\"hunter2\":"))),
        "the snapshot x is damaged: line 2 is unreadable"
    );
    assert_eq!(
        refusal(&compressed(&" ".repeat(65 << 20))),
        "the snapshot x is too large: one line inflates to more than 64 MiB"
    );
}

/// Never regenerate the fixture: it stands for the old files that users keep.
#[test]
fn a_version_1_file_still_opens() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/v1.snapshot");
    let snapshot = Snapshot::open(&path, None).unwrap();
    assert_eq!((&*snapshot.about().context, &*snapshot.about().namespace), ("fake", "shop"));
    assert_eq!(snapshot.about().taken.unwrap().to_string(), "2026-01-02T03:04:05Z");
    let as_recorded = |resource| Resource { verbs: vec!["get".into(), "list".into()], ..resource };
    assert_eq!(
        snapshot.discovery().resources,
        Vec::from_iter(cluster().discovery.resources.into_iter().map(as_recorded))
    );
    assert_eq!(snapshot.discovery().unanswered, [ApiVersion::new("metrics.k8s.io", "v1beta1")]);
    assert_eq!(
        snapshot.get(&core("ConfigMap"), "shop", "flags", Form::Whole).map(|json| json.to_string()),
        Lookup::Present(r#"{"data":{"a":"1\n2"},"metadata":{"labels":{"app":"web"},"name":"flags"}}"#.into())
    );
    assert_eq!(list_maps(&snapshot, "", "").unwrap(), ["rates", "flags", "plain"]);
    assert_eq!(get(&snapshot, "Secret", "shop", "db"), "Present");
    assert_eq!(get(&snapshot, "Secret", "bank", "db"), "Denied");

    let schemas = snapshot.schemas(&ApiVersion::new("", "v1")).unwrap();
    let config_map = schemas.kind("ConfigMap").unwrap();
    assert!(config_map.field("data").unwrap().is_atomic());
    assert_eq!(
        config_map.field("ports").unwrap().item().field("protocol").unwrap().default(),
        Some(&json!("TCP"))
    );
    assert_eq!(
        snapshot.schemas(&ApiVersion::new("example.com", "v1")).unwrap_err().reason,
        Reason::ReadFailed
    );
}
