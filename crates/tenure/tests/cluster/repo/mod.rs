//! `--repo`. No controller runs here: `flux build`, `kustomize edit` and Helm render what `staging` then applies.

mod argo_cd;
mod flux;
mod helm_releases;
mod revisions;
mod safety;
mod scope;
pub mod staging;
