//! Every reading command, when the server, the cache, the disk or the user interrupts it.

mod claims;
mod connection;
mod machine;
mod server;
mod stage;
