//! Environments, `check`, `apply` and sets.

mod adoption;
mod applying;
mod cascades;
mod charts;
mod checking;
mod conflicts;
mod contexts;
mod denials;
mod examples;
mod interrupted;
mod manifests;
mod omissions;
mod project;
mod prompt;
mod pruning;
mod random_prunes;
mod sets;
mod side_effects;
mod skills;
mod stale_plans;
