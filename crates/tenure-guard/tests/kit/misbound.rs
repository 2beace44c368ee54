use std::time::Duration;

use tenure_guard::Install;
use tenure_guard::k8s_openapi::api::core::v1::{Node, Pod};
use tenure_guard::prelude::*;

fn refusal(module: Module) -> String {
    module.manifests(&Install::from_image("app:1")).unwrap_err().to_string()
}

#[test]
fn every_mistake_is_named_at_once_with_its_binding() {
    let mut shop = Capability::new("shop").in_namespaces(["shop", "cart"]);
    macro_rules! watch {
        ($($binding:expr),* $(,)?) => { $($binding.watch(async |_, _, _| Ok(()));)* };
    }
    watch![
        shop.on::<Pod>().created().in_namespace("other").alias("outside"),
        shop.on::<Pod>().created().namespace_matching(["^car"]).alias("ignored"),
        shop.on::<Pod>().created().namespace_matching(["^x"]).alias("nowhere"),
        shop.on::<Pod>().created().with_label("a b", "c").alias("label"),
        shop.on::<Pod>().created().named("a").named("b").alias("names"),
        shop.on::<Pod>().subresource::<Pod>("status").updated().alias("status"),
        shop.on::<Node>().created(),
        shop.on_kind(Kind::any()).created(),
        shop.on_kind(Kind::new("v1", "Namespace", "namespaces")).created().in_namespace("shop"),
    ];
    shop.on::<Pod>().created().finalize("plain", async |_, _| Ok(Cleanup::Done));
    shop.on::<Pod>()
        .subresource::<Pod>("eviction")
        .updated()
        .has_label("a")
        .validate(async |_, _| Ok(Verdict::allow()));
    shop.every(Duration::ZERO, "spin").run(async |_| Ok(()));
    let module = Module::new("a")
        .ignore_in_watches(["cart"])
        .webhook_timeout(Duration::from_secs(31))
        .capability(shop);
    let expected = [
        "a: webhook_timeout takes 1 to 30 whole seconds",
        "shop/spin: a period is 1 second to ten years",
        "shop/outside: the capability lacks the namespace other",
        "shop/ignored: its filter takes the namespace cart, which the module ignores",
        "shop/nowhere: ^x matches none of the capability's namespaces",
        "shop/label: no object can have such a label \"a b\"",
        "shop/names: no object has two names",
        "shop/status: a subresource cannot be watched",
        "shop/Node: Node is cluster-scoped, and the capability has namespaces",
        "shop/*: a kind with `*` cannot be watched",
        "shop/Namespace: Namespace is cluster-scoped, so filter it by name",
        "shop/Pod: the finalizer \"plain\" is not like example.com/cleanup",
        "shop/Pod: a request to `eviction` is a create",
        "shop/Pod: `eviction` carries only the name and namespace of its object",
    ];
    assert_eq!(Vec::from_iter(refusal(module).lines()), expected);
}

#[test]
fn a_bad_pattern_and_an_unreachable_namespace_are_refused() {
    let module = |pattern| {
        let mut pods = Capability::new("pods");
        pods.on::<Pod>()
            .created()
            .name_matching(pattern)
            .in_namespace("kube-system")
            .validate(async |_, _| Ok(Verdict::allow()));
        Module::new("a").capability(pods)
    };
    assert!(refusal(module("(")).starts_with("pods/Pod: regex parse error"));
    assert!(refusal(module("a")).starts_with("pods/Pod is bound to kube-system, but webhooks leave out"));
}
