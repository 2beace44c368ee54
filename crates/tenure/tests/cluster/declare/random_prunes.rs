//! Random sets, owners, adoptions and interruptions, against the real garbage collector. Whatever is declared, kept or
//! another deployer's must outlive every prune. `TENURE_SEEDS=100..200` tries other stories.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};
use tenure_lab::in_parallel;

use super::manifests::{config, with};
use super::project::Project;
use crate::cli::{Tenure, assert_no_faults};
use crate::dice::{Dice, seeds};
use crate::ownership::collector::settling::settled;
use crate::ownership::objects::{Manifest, owner, secret, volume_claim};

const OBJECTS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Declared,
    Dropped,
    /// Dropped, and annotated to stay.
    Kept,
    /// Dropped, and applied by Flux since.
    Adopted,
    OtherSet,
    /// In no set. It may go with its owners, unless it is a claim.
    ByHand,
}

struct Actor {
    role: Role,
    manifest: Value,
    owners: Vec<usize>,
}

impl Actor {
    fn must_stay(&self) -> bool {
        !matches!(self.role, Role::Dropped | Role::ByHand) || self.manifest["kind"] == "PersistentVolumeClaim"
    }
}

#[test]
fn no_prune_takes_what_is_declared_kept_or_foreign() {
    let outcomes = in_parallel(&seeds(0..16), |&seed| play(seed));
    assert_no_faults(&Vec::from_iter(outcomes.iter().flat_map(|(faults, ..)| faults.clone())));
    // Never pruning would pass the check above, and so would stories in which nothing is at risk.
    let (pruned, spared) =
        outcomes.iter().fold((0, 0), |(a, b), (_, pruned, spared)| (a + pruned, b + spared));
    assert!(pruned >= outcomes.len() && spared >= outcomes.len() / 2, "{pruned} pruned, {spared} spared");
}

fn cast(dice: &mut Dice) -> Vec<Actor> {
    use Role::*;
    let actor = |index: usize| {
        let roles = [
            Declared, Dropped, Dropped, Dropped, Dropped, Dropped, Dropped, Kept, Adopted, OtherSet, ByHand,
            ByHand,
        ];
        let role = if index == 0 { Declared } else { roles[dice.below(roles.len())] };
        let manifest =
            [config, config, config, secret, secret, volume_claim][dice.below(6)](&format!("o{index}"));
        let annotations = (role == Kept).then(|| json!({"helm.sh/resource-policy": "keep"}));
        let mut owners =
            Vec::from_iter((0..dice.below(3)).map(|_| dice.below(OBJECTS)).filter(|it| *it != index));
        owners.dedup();
        Actor { role, owners, manifest: with(manifest, json!({"metadata": {"annotations": annotations}})) }
    };
    (0..OBJECTS).map(actor).collect()
}

/// The faults, how many dropped objects went, and how many were spared for another's sake.
fn play(seed: usize) -> (Vec<String>, usize, usize) {
    let mut dice = Dice::new(seed, "prune");
    let actors = cast(&mut dice);
    let of = |roles: &[Role]| {
        Vec::from_iter(actors.iter().filter(|it| roles.contains(&it.role)).map(|it| it.manifest.clone()))
    };
    let project = Project::applied(&of(&[Role::Declared, Role::Dropped, Role::Kept, Role::Adopted]));
    let admin = &project.admin;
    admin.write(
        "other.json",
        json!({"kind": "List", "items": ([of(&[Role::OtherSet]), vec![config("theirs")]].concat())})
            .to_string(),
    );
    admin.tenure("apply -f other.json --set other --yes").exits(0);
    of(&[Role::ByHand]).iter().for_each(|object| drop(admin.create(object)));
    let references = Vec::from_iter(actors.iter().map(|actor| owner(&project.live(&actor.manifest))));
    let link_and_adopt = || {
        for actor in &actors {
            let owners = Vec::from_iter(actor.owners.iter().map(|index| &references[*index]));
            admin.patch(&actor.manifest, &json!({"metadata": {"ownerReferences": owners}}));
            if actor.role == Role::Adopted {
                let path = format!("{}?fieldManager=kustomize-controller", admin.path(&actor.manifest));
                admin.api().apply(&path, &actor.manifest.clone().claiming(&admin.namespace, "apps")).unwrap();
            }
        }
    };
    project.declare(&[of(&[Role::Declared]), vec![config("new")]].concat());
    match dice.below(3) {
        0 => drop(project.apply_answering("--prune", || (link_and_adopt(), "y\n").1).exits(0)),
        1 => link_and_adopt(),
        _ => {
            link_and_adopt();
            let mut apply = project.start_apply("--yes --prune");
            let lines = BufReader::new(apply.stdout.take().unwrap()).lines().map(Result::unwrap);
            lines.filter(|line| line.ends_with("created") || line.ends_with("  pruned")).nth(dice.below(3));
            apply.kill().unwrap();
            apply.wait().unwrap();
        }
    }
    project.apply("--prune").exits(0);

    let is_alive = |(actor, reference): (&Actor, &Value)| {
        let live = admin.api().get(&admin.path(&actor.manifest));
        live.is_ok_and(|live| {
            live["metadata"]["uid"] == reference["uid"] && live["metadata"]["deletionTimestamp"].is_null()
        })
    };
    let alive = settled(admin, || Vec::from_iter(actors.iter().zip(&references).map(is_alive)));
    let story = Vec::from_iter(
        actors.iter().map(|it| format!("{} {:?} under {:?}", it.manifest["kind"], it.role, it.owners)),
    );
    let lost = (0..OBJECTS).filter(|index| actors[*index].must_stay() && !alive[*index]);
    let dropped = |is_alive| {
        actors
            .iter()
            .zip(&alive)
            .filter(|(it, alive)| !it.must_stay() && it.role == Role::Dropped && **alive == is_alive)
            .count()
    };
    (
        lost.map(|index| format!("seed {seed}: o{index} is gone\n{story:#?}")).collect(),
        dropped(false),
        dropped(true),
    )
}
