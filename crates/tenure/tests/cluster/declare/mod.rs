//! Environments, `check`, `apply` and sets.

mod applying;
mod charts;
mod checking;
mod conflicts;
mod contexts;
mod examples;
mod interrupted;
mod manifests;
mod project;
mod prompt;
mod pruning;
mod sets;
mod side_effects;
mod skills;
