//! The client against a scripted server on loopback.

mod certificates;
mod config;
mod mock;
mod reads;
mod schemas;
