use std::sync::Arc;

use clap::{Args, Subcommand};
use tenure_core::report::Outcome;
use tenure_server::{Declarations, Listen, Server, Service};

use crate::args::Global;
use crate::args::installing::{self, Installing};
use crate::args::serving::{self, Following, Listening};

const EXAMPLES: &str = "\
Examples:
  tenure serve
  tenure serve -e prod
  tenure serve --listen 0.0.0.0:8443 --tls-cert tls.crt --tls-key tls.key";

/// Keep drift, ownership and health current, as a page, an HTTP API and metrics
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Serve {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    following: Following,

    #[command(flatten)]
    listening: Listening,

    /// Ask for a Kubernetes token on loopback too, as any other address does, and answer within its rights
    #[arg(long, conflicts_with = "from")]
    authenticate: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Print what runs `serve` in a cluster
    Manifests(Installing),
}

impl Serve {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        if let Some(Command::Manifests(installing)) = self.command {
            return installing::print(global, &tenure_server::install::serve(&installing.pods(global))?);
        }
        let Listening { listen, tls_cert, tls_key } = self.listening;
        let server = Server::bind(Listen {
            address: listen,
            tls: tls_cert.zip(tls_key),
            authenticate: self.authenticate,
        })?;
        let declarations = self.following.declarations(global)?;
        let service = serving::service(global)?;
        service.source_flags.get_or_init(|| self.following.source_flags(global));
        run(server, service, declarations)
    }
}

pub fn run(server: Server, service: Arc<Service>, declarations: Declarations) -> anyhow::Result<Outcome> {
    tenure_server::start_logging();
    server.run(service, declarations, serving::announce)?;
    Ok(Outcome::Clean)
}
