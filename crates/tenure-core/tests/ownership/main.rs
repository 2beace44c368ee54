//! The ownership view as a library user meets it, and the questions that are built on it.

#![cfg(test)]

mod children;
mod claims;
mod cluster;
mod lists;
mod managers;
mod members;
mod objects;
mod policy;
mod privacy;
mod random;
mod references;
mod size;
mod view;
