//! Two lines of JSON as a manifest and its live object, through the whole comparison.

#![no_main]

use serde_json::value::RawValue;
use tenure_cluster::ClusterReader;
use tenure_core::declaration::Declaration;
use tenure_core::drift::{Classes, DeployedObject, JudgeInputs};
use tenure_core::guard::{Author, ProposedWrite};
use tenure_core::{Lookup, manifest, secrets};

libfuzzer_sys::fuzz_target!(|text: &str| {
    compare(text);
});

fn compare(text: &str) -> Option<()> {
    let (cluster, classes) = (tenure_fuzz::cluster(), &Classes::default());
    let (declared, live) = text.split_once('\n')?;
    let live: &RawValue = serde_json::from_str(live).ok()?;
    let declared = manifest::parse_stream(&"fuzz.json".into(), declared).next()?.ok()?;
    let subject = tenure_core::declaration::place_all([declared], cluster.discovery(), "shop").ok()?.pop()?;
    let (object, manifest) = (&subject.object, subject.declaration.manifest()?);

    let inputs = JudgeInputs {
        schemas: &|api| cluster.schemas(api),
        classes,
        dry_run: None,
        only_of_set: None,
        deployments: None,
    };
    subject.judge(Lookup::Present(live), inputs);
    DeployedObject::of(object, live, classes).ok();
    secrets::withhold(&object.group_kind(), live).ok();

    let (schemas, recorded) = (
        cluster.schemas(&manifest.api).ok()?,
        Declaration::on_record(object, &manifest.api, live, None, classes),
    );
    for declaration in recorded.iter().chain([&subject.declaration]) {
        for author in [Author::Person, Author::Controller] {
            ProposedWrite {
                author,
                field_manager: None,
                object,
                declaration,
                old: Some(live),
                new: Some(&manifest.json),
            }
            .judge(&schemas, classes);
        }
        tenure_core::declaration::DeclaredObject { declaration: declaration.clone(), ..subject.clone() }
            .judge(Lookup::Present(live), inputs);
    }
    Some(())
}
