use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use tenure_core::guard::{BreakGlass, ExemptUsers, Mode};
use tenure_core::report::Outcome;
use tenure_server::guard::{self, Settings};

use crate::args::installing::{self, Installing};
use crate::args::serving::{self, Following, Listening};
use crate::args::{self, Global};
use crate::output::{self, text};

const EXAMPLES: &str = "\
Examples:
  tenure guard suggest
  tenure guard manifests --image registry.example/tenure:1 --deployer ci | kubectl apply -f -
  kubectl label namespace shop tenure.dev/guard=warn";

/// Warn about or refuse an out-of-band edit as it happens, and record who made it
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Guard {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    exempting: Exempting,

    #[command(flatten)]
    following: Following,

    #[command(flatten)]
    listening: Listening,
}

#[derive(Args, Debug)]
struct Exempting {
    /// A user whose writes pass; may be repeated
    #[arg(long, value_name = "USER", value_parser = NonEmptyStringValueParser::new())]
    deployer: Vec<String>,

    /// A group whose writes pass; may be repeated
    #[arg(long, value_name = "GROUP", value_parser = NonEmptyStringValueParser::new())]
    deployer_group: Vec<String>,

    /// A service account whose writes pass; may be repeated
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = ExemptUsers::account)]
    deployer_account: Vec<String>,

    /// Guard cluster-scoped objects too: warn or deny
    #[arg(long, value_name = "MODE")]
    cluster_scoped: Option<Mode>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Print what installs the guard
    Manifests {
        #[command(flatten)]
        exempting: Exempting,

        #[command(flatten)]
        installing: Installing,

        /// Where a guard runs outside the cluster; prints no Deployment
        #[arg(long, requires = "ca_file", conflicts_with_all = ["image", "cert_manager", "sources"])]
        url: Option<String>,

        /// The PEM certificate that vouches for --url
        #[arg(long, value_name = "FILE", requires = "url")]
        ca_file: Option<PathBuf>,
    },
    /// Propose the deployers, from what runs in the cluster
    Suggest,
    /// Print a BreakGlass, which lets one user edit in one namespace for a while. Pipe it to `kubectl create -f -`
    BreakGlass {
        /// Who may edit, as `kubectl auth whoami` names them
        #[arg(long, value_parser = NonEmptyStringValueParser::new())]
        user: String,

        /// Why; it is recorded with each edit
        #[arg(long, value_parser = NonEmptyStringValueParser::new())]
        reason: String,

        /// For how long, from a minute to a day
        #[arg(long = "for", value_name = "DURATION", default_value = "1h", value_parser = args::duration)]
        length: Duration,
    },
}

impl Exempting {
    fn settings(self) -> Settings {
        let deployers = ExemptUsers {
            users: [self.deployer, self.deployer_account].concat(),
            groups: self.deployer_group,
        };
        Settings { deployers, cluster_scoped: self.cluster_scoped }
    }
}

impl Guard {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        if let Some(command) = self.command {
            return command.run(global);
        }
        let Listening { listen, tls_cert, tls_key } = self.listening;
        let (certificate, key) = tls_cert.zip(tls_key).context("a webhook needs --tls-cert and --tls-key")?;
        let (declarations, service) = (self.following.declarations(global)?, serving::service(global)?);
        tenure_server::start_logging();
        guard::run(
            service,
            declarations,
            self.exempting.settings(),
            (listen, &certificate, &key),
            serving::announce,
        )?;
        Ok(Outcome::Clean)
    }
}

impl Command {
    fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        match self {
            Self::Manifests { exempting, installing, url, ca_file } => {
                let read = |file: PathBuf| {
                    std::fs::read(&file).map_err(|error| anyhow::anyhow!("{}: {error}", file.display()))
                };
                let outside = url.zip(ca_file.map(read).transpose()?);
                installing::print(
                    global,
                    &tenure_server::install::guard(&installing.pods(global), outside, &exempting.settings())?,
                )
            }
            Self::Suggest => {
                let suggestions = guard::suggest(&*global.target(false)?.open()?);
                output::report(global.output, &suggestions, text::suggest::render)?;
                Ok(suggestions.coverage.outcome(false))
            }
            Self::BreakGlass { user, reason, length } => {
                let minutes = u16::try_from(length.as_secs() / 60).unwrap_or(u16::MAX);
                ensure!(
                    (1..=BreakGlass::MOST_MINUTES).contains(&minutes),
                    "a break-glass lasts from a minute to a day"
                );
                installing::print(
                    global,
                    &[BreakGlass { user, reason, minutes }.manifest(global.namespace())],
                )
            }
        }
    }
}
