//! A random graph of owners, which its seed decides.

use serde_json::{Value, json};
use tenure_lab::Session;

use crate::dice::Dice;
use crate::ownership::objects::{HOLD, Manifest, cluster_role, config_map, owner};
use crate::ownership::reports::label;

const OBJECTS: usize = 10;

pub struct Graph {
    pub seed: usize,
    /// As created. The first is the one to delete.
    pub objects: Vec<Value>,
}

impl Graph {
    /// Creates the objects, as yet without references.
    pub fn create(admin: &Session, seed: usize) -> Self {
        let mut dice = Dice::new(seed, "objects");
        // A cluster-scoped object is valid only under another, so those come first, bar a few.
        let cluster_scoped = [0, 0, 2, 4][dice.below(4)];
        let object = |index| {
            let name = format!("{}-seed{seed}-{index}", admin.namespace);
            let is_cluster_scoped = index < cluster_scoped || dice.one_in(12);
            let object = if is_cluster_scoped { cluster_role(&name) } else { config_map(&name) };
            let finalizers: Vec<_> = ["orphan", HOLD].into_iter().filter(|_| dice.one_in(6)).collect();
            admin.create(&object.finalized_by(&finalizers))
        };
        Self { seed, objects: (0..OBJECTS).map(object).collect() }
    }

    pub fn link(&self, admin: &Session) {
        for (index, object) in self.objects.iter().enumerate() {
            admin.patch(object, &json!({"metadata": {"ownerReferences": self.references(index)}}));
        }
    }

    /// Most lead to an earlier object, so that deletions go deep. The rest make cycles and self references.
    fn references(&self, index: usize) -> Vec<Value> {
        let mut dice = Dice::new(self.seed, &format!("references of {index}"));
        let count = if index == 0 { dice.below(2) } else { [1, 1, 1, 1, 2, 2, 2, 3][dice.below(8)] };
        let mut owners: Vec<usize> = (0..count)
            .map(|_| if index == 0 || dice.one_in(12) { dice.below(OBJECTS) } else { dice.below(index) })
            .collect();
        owners.sort_unstable();
        owners.dedup();
        let controller = dice.below(owners.len() + 1);
        let reference = |(position, &target): (usize, &usize)| {
            let flags = json!({"controller": position == controller, "blockOwnerDeletion": dice.one_in(2)});
            let reference = owner(&self.objects[target]).with(flags);
            let unserved = reference["apiVersion"].as_str().unwrap().replace("v1", "v1beta1");
            if dice.one_in(16) { reference.with(json!({"apiVersion": unserved})) } else { reference }
        };
        owners.iter().enumerate().map(reference).collect()
    }

    /// A line for each object, to make sense of a failure.
    pub fn describe(&self) -> String {
        let reference = |it: &Value| format!("{} {}", it["apiVersion"].as_str().unwrap(), label(it));
        let line = |(index, object): (usize, &Value)| {
            let owners: Vec<_> = self.references(index).iter().map(reference).collect();
            format!("  {} finalizers {} owners {owners:?}\n", label(object), object["metadata"]["finalizers"])
        };
        self.objects.iter().enumerate().map(line).collect()
    }
}
