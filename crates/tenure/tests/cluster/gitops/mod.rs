//! Tenure beside Flux and Argo CD. No controller runs here: `staging` writes what they write.

mod ignore_rules;
mod inventories;
mod pruning;
mod releases;
pub mod staging;
