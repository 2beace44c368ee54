//! The watch cache of a user who may read only in some namespaces.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tenure_core::Namespaces;

use super::mock::{Mock, connect, named, reply};
use super::watch_cache::{POLL, eventually};
use crate::watch::Timing;
use crate::{Cache, ClusterReader, Connection, Form, List, list_all, search};

/// Where ConfigMaps may be listed.
#[derive(Clone, Copy, PartialEq)]
enum Granted {
    Nowhere,
    InShop,
    Everywhere,
}

/// The current namespace is `default`, and another context names `shop`. A context for another server names `far`.
fn narrow(may_watch: bool, survey_tick: Duration) -> (Mock, Cache, Arc<Mutex<Granted>>) {
    let granted = Arc::new(Mutex::new(Granted::Nowhere));
    let switch = granted.clone();
    let mock = Mock::scripted(move |target, _| {
        let granted = *granted.lock();
        let is_granted = granted != Granted::Nowhere;
        let in_shop = target.strip_prefix("/api/v1/namespaces/shop/configmaps?").filter(|_| is_granted);
        let everywhere =
            target.strip_prefix("/api/v1/configmaps?").filter(|_| granted == Granted::Everywhere);
        match in_shop.or(everywhere) {
            Some(query) if query.starts_with("watch") => reply(if may_watch { 200 } else { 403 }, ""),
            Some(_) => reply(200, json!({"metadata": {"resourceVersion": "1"}, "items": [named("x")]})),
            None if target.ends_with("selfsubjectrulesreviews") => {
                let rules =
                    is_granted.then(|| json!([{"verbs": ["list"], "apiGroups": [""], "resources": ["*"]}]));
                reply(201, json!({"status": {"resourceRules": rules, "incomplete": false}}))
            }
            None => reply(403, "").filter(|_| target.contains("configmaps")),
        }
    });
    let context = |name, cluster| json!({"name": name, "context": {"cluster": cluster, "namespace": name}});
    let cluster = |name, cluster| json!({"name": name, "cluster": cluster});
    let config = json!({
        "current-context": "default",
        "contexts": [context("default", "lab"), context("shop", "alias"), context("far", "far")],
        "clusters": [
            cluster("lab", mock.cluster()),
            cluster("alias", mock.cluster()),
            cluster("far", json!({"server": "https://far.invalid"})),
        ],
    });
    let kubeconfig = Some(mock.write("config", config.to_string()));
    let live = connect(&Connection { kubeconfig, ..Connection::default() }).unwrap();
    let timing = Timing {
        survey_tick,
        shortest_survey_pause: POLL,
        reopen_patience: Duration::MAX,
        ..Timing::default()
    };
    (mock, Cache::with_timing(live, false, timing), switch)
}

/// The names of the ConfigMaps of all namespaces, and then the gaps.
fn searched(cache: &Cache) -> Vec<String> {
    let view = cache.view();
    let (found, gaps) =
        search(&view, &[&view.discovery().resources[0]], Namespaces::All, |resource, within| {
            let mut names = Vec::new();
            let list = List::new(resource, within, Form::Metadata);
            list_all(&view, &list, &mut |items| names.extend(items.into_iter().map(|item| item.name)))?;
            Ok(names)
        });
    found.concat().into_iter().chain(gaps.into_iter().map(|gap| gap.detail)).collect()
}

const REFUSAL: &str = "you may not read configmaps across all namespaces";

#[test]
fn a_right_that_comes_and_goes_is_noticed_and_the_rest_stays_a_gap() {
    let (mock, cache, granted) = narrow(true, POLL);
    assert_eq!(searched(&cache), [REFUSAL]);
    assert_eq!(mock.asked("/shop/"), [""; 0]);

    *granted.lock() = Granted::InShop;
    eventually("the right", || cache.changes(POLL).everything);
    assert_eq!(searched(&cache), ["x", REFUSAL]);

    *granted.lock() = Granted::Nowhere;
    eventually("its loss", || cache.changes(POLL).everything && searched(&cache) == [REFUSAL]);
    assert_eq!(mock.asked("/far/"), [""; 0]);
}

#[test]
fn a_namespace_that_may_be_listed_but_not_watched_says_so() {
    let (_mock, cache, granted) = narrow(false, POLL);
    *granted.lock() = Granted::InShop;
    assert_eq!(searched(&cache), ["you may not watch configmaps in shop", REFUSAL]);
}

#[test]
fn rules_from_before_the_loss_of_a_right_in_the_whole_cluster_are_asked_for_again() {
    let (mock, cache, granted) = narrow(true, Duration::from_secs(3600));
    *granted.lock() = Granted::InShop;
    assert_eq!(searched(&cache), ["x", REFUSAL]);
    *granted.lock() = Granted::Everywhere;
    eventually("the wider right", || cache.changes(POLL).everything && searched(&cache) == ["x"]);
    assert_eq!(mock.asked("reviews").len(), 1);

    *granted.lock() = Granted::Nowhere;
    eventually("its loss", || searched(&cache) == [REFUSAL]);
    assert_eq!(mock.asked("reviews").len(), 2);
}
