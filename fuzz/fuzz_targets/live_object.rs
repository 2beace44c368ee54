//! YAML as a live object, for the small languages in its fields: inventories, ignore rules, selectors, the words of a
//! status, Secrets in text and a CRD's schema.

#![no_main]

use serde_json::value::to_raw_value;
use tenure_cluster::ClusterReader;
use tenure_core::deployers::ignore_rules::{IgnoreRules, rule_sources};
use tenure_core::ownership::Object;
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, GroupKind, Lookup, health, references, secrets};

libfuzzer_sys::fuzz_target!(|text: &str| {
    read(text);
});

fn read(text: &str) -> Option<()> {
    let discovery = tenure_fuzz::cluster().discovery();
    let value = tenure_yaml::split(text).first()?.parse().ok()?.value;
    let api = ApiVersion::parse(value["apiVersion"].as_str()?)?;
    let (kind, json) = (GroupKind::new(&api.group, value["kind"].as_str()?), to_raw_value(&value).ok()?);
    secrets::withhold(&kind, &json).ok();
    Schemas::of_custom_resource(&kind.kind, &value["spec"]).ok();

    let managers = [Object::from_json(&kind, json.get()).ok()?];
    let settings = rule_sources(&managers).into_iter().map(|id| (id, Lookup::Present(value.clone())));
    IgnoreRules::new(&managers, &Vec::from_iter(settings), &discovery.kinds());

    let id = managers[0].id();
    // The rules of health ask a resource only whether it has a status, so any such stands in for a kind not served.
    let resource = [kind, GroupKind::new("apps", "Deployment")].map(|it| discovery.preferred(&it).present());
    health::assess(&[], resource.into_iter().flatten().next()?, id, &value);
    references::of(&[], id, &value);
    Some(())
}
