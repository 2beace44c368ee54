//! Releases that real Helm 3 (`helm3`) and Helm 4 (`helm`) made.

mod drift;
mod health;
mod naming;
mod next_upgrade;
mod put_back;
mod real_upgrades;
mod secrecy;
pub mod staging;
mod unreadable;
