//! A JSON pair as an object's `spec` before and after a mutation, from which the SDK makes a patch.

#![no_main]

use std::sync::LazyLock;

use serde_json::{Value, json};
use tenure_guard::testing::{Harness, Submission};
use tenure_guard::{Capability, Kind, Module, Operation};

static HARNESS: LazyLock<Harness> = LazyLock::new(|| {
    let mut capability = Capability::new("copy");
    capability.on_kind(kind()).created().mutate(async |object, _| {
        object.data["spec"] = object.data["wanted"].clone();
        Ok(())
    });
    Harness::new(Module::new("fuzz").capability(capability))
});

fn kind() -> Kind {
    Kind::new("example.com/v1", "Widget", "widgets")
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The review wraps the object in further levels, and serde_json reads only 128.
    let is_shallow = text.matches(['[', '{']).count() < 100;
    let Some([spec, wanted]) = serde_json::from_str::<[Value; 2]>(text).ok().filter(|_| is_shallow) else {
        return;
    };
    let object = json!({"metadata": {"name": "a", "namespace": "shop"}, "spec": spec, "wanted": wanted});
    let admitted = HARNESS.admit(Submission::new(&kind(), Operation::Create, None, Some(object)));
    assert_eq!(admitted.object::<Value>()["spec"], wanted);
});
