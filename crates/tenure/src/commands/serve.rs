use std::sync::Arc;

use clap::{Args, Subcommand};
use tenure_core::report::Outcome;
use tenure_server::{Declarations, Listen, Recording, Server, Service};

use crate::args::Global;
use crate::args::installing::{self, Installing};
use crate::args::recording::{self, RecordingFlags};
use crate::args::serving::{self, Following, Listening};

const EXAMPLES: &str = "\
Examples:
  tenure serve
  tenure serve -e prod
  tenure serve --store history.db --notify env:SLACK_URL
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

    #[command(flatten)]
    recording: RecordingFlags,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Print what runs `serve` in a cluster
    Manifests {
        #[command(flatten)]
        installing: Installing,

        /// Record history on a volume of this size, with one replica
        #[arg(long, value_name = "SIZE", num_args = 0..=1, default_missing_value = "2Gi", value_parser = recording::size)]
        store: Option<u64>,

        /// Post findings to the URL that this Secret has in TENURE_NOTIFY_URL, signed with its TENURE_WEBHOOK_SECRET
        #[arg(long, value_name = "SECRET", requires = "store")]
        notify_secret: Option<String>,
    },
}

impl Serve {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        if let Some(Command::Manifests { installing, store, notify_secret }) = self.command {
            return installing::print(
                global,
                &tenure_server::install::serve(&installing.pods(global), store, notify_secret.as_deref())?,
            );
        }
        let recording = self.recording.recording(global);
        let Listening { listen, tls_cert, tls_key } = self.listening;
        let server = Server::bind(Listen {
            address: listen,
            tls: tls_cert.zip(tls_key),
            authenticate: self.authenticate,
        })?;
        let declarations = self.following.declarations(global)?;
        let service = serving::service(global)?;
        service.source_flags.get_or_init(|| self.following.source_flags(global));
        run(server, service, declarations, recording)
    }
}

pub fn run(
    server: Server,
    service: Arc<Service>,
    declarations: Declarations,
    recording: Option<Recording>,
) -> anyhow::Result<Outcome> {
    tenure_server::start_logging();
    server.run(service, declarations, recording, serving::announce)?;
    Ok(Outcome::Clean)
}
