use std::io::Write;
use std::sync::Arc;

use clap::Args;
use tenure_core::report::Outcome;
use tenure_server::{Declarations, Listen, Server, Service};
use tracing::level_filters::LevelFilter;

use crate::args::Global;
use crate::args::serving::{self, Following, Listening};

const EXAMPLES: &str = "\
Examples:
  tenure serve
  tenure serve -e prod
  tenure serve --listen 0.0.0.0:8443 --tls-cert tls.crt --tls-key tls.key";

/// Keep drift, ownership and health current, as a page, an HTTP API and metrics
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    #[command(flatten)]
    following: Following,

    #[command(flatten)]
    listening: Listening,

    /// Ask for a Kubernetes token on loopback too, and answer within its rights
    #[arg(long, conflicts_with = "from")]
    authenticate: bool,
}

impl Serve {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let Listening { listen, tls_cert, tls_key } = self.listening;
        let server = Server::bind(Listen {
            address: listen,
            tls: tls_cert.zip(tls_key),
            authenticate: self.authenticate,
        })?;
        let declarations = self.following.declarations(global)?;
        run(server, serving::service(global)?, declarations)
    }
}

pub fn run(server: Server, service: Arc<Service>, declarations: Declarations) -> anyhow::Result<Outcome> {
    tenure_guard::log_as_json(LevelFilter::INFO);
    server.run(service, declarations, |url| _ = writeln!(std::io::stderr(), "Serving at {url}"))?;
    Ok(Outcome::Clean)
}
