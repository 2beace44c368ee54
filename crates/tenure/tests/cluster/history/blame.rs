use serde_json::json;
use tenure_lab::{Grant, Lab};

use crate::cli::Tenure;
use crate::findings::items;
use crate::ownership::objects::{Manifest, config_map};

#[test]
fn each_field_has_its_writers_and_a_shared_or_unowned_one_says_so() {
    let admin = Lab::shared_bare().namespace("blame");
    for (manager, data) in [("first", json!({"own": "1", "shared": "x"})), ("second", json!({"shared": "x"}))]
    {
        admin.write("settings.json", config_map("settings").with(json!({"data": data})).to_string());
        admin.kubectl(&format!("apply --server-side --field-manager={manager} -f settings.json"));
    }
    admin.kubectl(r#"patch configmap settings -p '{"data": {"text": "one\ntwo\u001b[2J"}}'"#);
    let reader = admin.user_with(&[Grant::read(&["configmaps"]).within(&admin.namespace)]);
    let writers = |flags: &str| {
        let report = reader.tenure(&format!("blame configmap/settings -o json {flags}")).exits(0).json();
        let names = |it: &serde_json::Value| {
            let mut names = Vec::from_iter(items(&it["by"]).map(|by| by["manager"].as_str().unwrap()));
            names.sort_unstable();
            names.join("+")
        };
        Vec::from_iter(
            items(&report["fields"]).map(|it| format!("{} {}", it["path"].as_str().unwrap(), names(it))),
        )
    };
    assert_eq!(
        writers("--path data"),
        ["data.own first", "data.shared first+second", "data.text kubectl-patch"]
    );
    assert!(writers("").contains(&"metadata.uid ".to_owned()));

    let text = reader.tenure("blame configmap/settings").exits(0).stdout;
    let gutter = |field: &str| text.lines().find(|line| line.contains(field)).unwrap();
    assert!(gutter("uid:").starts_with("no owner") && gutter("own: \"").starts_with("first "), "{text}");
    assert!(
        text.contains("shared with ") && text.contains("last write") && !text.contains('\u{1b}'),
        "{text}"
    );
    reader.tenure("blame configmap/settings --path data.nothing").exits(2);
    reader.tenure("blame configmap/setings").exits(1);
    reader.tenure("blame secret/settings").exits(3);

    admin.tenure("snapshot --out then.snapshot").exits(0);
    assert!(
        admin
            .tenure("blame configmap/settings --from then.snapshot")
            .exits(0)
            .stdout
            .contains("shared with ")
    );
}
