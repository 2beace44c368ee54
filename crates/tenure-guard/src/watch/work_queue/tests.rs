use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::json;

use super::*;
use crate::context::Cluster;
use crate::module::Program;
use crate::{Capability, Kind, Module};

struct Story {
    queue: WorkQueue,
    rule: Arc<Rule<Reaction>>,
}

impl Story {
    fn new(bind: impl FnOnce(&mut Capability)) -> Self {
        let mut capability = Capability::new("a");
        bind(&mut capability);
        let program = Program::new(&Module::new("a").capability(capability), Cluster::None).unwrap();
        Self { queue: WorkQueue::default(), rule: program.reactions[0].clone() }
    }

    fn reconciling() -> Self {
        Self::new(|maps| drop(maps.on::<ConfigMap>().any_event().reconcile(async |_, _, _| Ok(()))))
    }

    fn offer(&mut self, phase: Phase, name: &str, version: u32) {
        let object = json!({"metadata": {"name": name, "uid": name, "resourceVersion": version.to_string()}});
        let object = WatchedObject::new(&Kind::of::<ConfigMap>(), serde_json::from_value(object).unwrap());
        let change = Change { phase, object, old: None };
        self.queue.offer(&self.rule, &change, effect(&self.rule, &change));
    }

    fn start(&mut self) -> String {
        match self.queue.next() {
            Next::Run(job) => {
                format!("{:?} {} {}", job.phase, job.object.head.name, job.object.head.resource_version)
            }
            Next::WaitUntil(_) => "waits".into(),
            Next::Empty => "empty".into(),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn waiting_changes_merge_and_a_new_object_stays_new() {
    let mut story = Story::reconciling();
    story.offer(Phase::Added, "a", 1);
    story.offer(Phase::Modified, "a", 2);
    assert_eq!(story.start(), "Added a 2");
    story.offer(Phase::Modified, "a", 3);
    story.queue.retry();
    tokio::time::advance(Duration::from_secs(1)).await;
    assert_eq!([story.start(), story.start()], ["Added a 3", "empty"]);
}

#[tokio::test(start_paused = true)]
async fn a_failing_object_holds_up_no_other_and_its_delete_replaces_it() {
    let mut story = Story::reconciling();
    story.offer(Phase::Added, "a", 1);
    story.start();
    story.queue.retry();
    story.offer(Phase::Added, "b", 2);
    assert_eq!([story.start(), story.start()], ["Added b 2", "waits"]);
    story.offer(Phase::Deleted, "a", 3);
    assert_eq!([story.start(), story.start()], ["Deleted a 3", "empty"]);
}

#[tokio::test(start_paused = true)]
async fn a_watch_keeps_order_and_gives_up_only_to_free_later_changes() {
    let mut story = Story::new(|maps| drop(maps.on::<ConfigMap>().any_event().watch(async |_, _, _| Ok(()))));
    story.offer(Phase::Added, "a", 1);
    story.offer(Phase::Modified, "a", 2);
    story.start();
    assert!(story.queue.retry().is_none());
    assert_eq!(story.start(), "waits");
    for failures in 2..=MOST_BLOCKING_FAILURES {
        tokio::time::advance(Duration::from_secs(3600)).await;
        assert_eq!(story.start(), "Added a 1");
        assert_eq!(story.queue.retry().is_some(), failures == MOST_BLOCKING_FAILURES);
    }
    assert_eq!(story.start(), "Modified a 2");
    assert!(story.queue.retry().is_none());
}
