//! Every reading command, `serve` and `mcp`, when the server, the cache, the disk or the user interrupts it.

mod claims;
mod connection;
mod machine;
mod mcp;
mod repo;
mod serve;
mod server;
mod stage;
mod trials;
