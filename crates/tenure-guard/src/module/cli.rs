//! The command line that every module's binary gets.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use tracing::level_filters::LevelFilter;

use super::{Module, Options, Role};
use crate::error::describe;
use crate::internal::{log_as_json, termination};
use crate::{Certificates, Failure, Install};

#[derive(clap::Parser)]
#[command(subcommand_negates_reqs = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The address to listen on
    #[arg(long, env = "ADDR", default_value = "127.0.0.1:3000", value_name = "ADDR")]
    listen: SocketAddr,
    /// The server's certificate chain, as PEM
    #[arg(long, env = "TLS_CERT", required = true, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its key, as PEM
    #[arg(long, env = "TLS_KEY", required = true, value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Run the webhooks, the watches and schedules, or both
    #[arg(long, env = "ROLE", default_value = "all", value_parser = ["all", "admission", "watcher"])]
    role: String,
    /// The module's own namespace, for its Pods, Stores and Lease
    #[arg(long, short, env = "POD_NAMESPACE", global = true)]
    namespace: Option<String>,
    /// Serve reviews only under /mutate/TOKEN and /validate/TOKEN
    #[arg(long, env = "PATH_TOKEN", hide_env_values = true, global = true, value_name = "TOKEN")]
    path_token: Option<String>,
    /// More namespaces to ignore, with commas between
    #[arg(long, env = "IGNORED_NAMESPACES", value_delimiter = ',', global = true, value_name = "NAMES")]
    ignore_namespaces: Vec<String>,
    /// off, error, warn, info or debug
    #[arg(long, env = "LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    log_level: LevelFilter,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the objects that install this module
    Manifests {
        /// The image that holds this program as its entry point
        #[arg(long, required_unless_present = "url")]
        image: Option<String>,
        /// Have cert-manager issue the certificate, instead of making one now
        #[arg(long, conflicts_with = "url")]
        cert_manager: bool,
        /// Where the module runs outside the cluster; prints no Deployment
        #[arg(long, requires = "ca_file", conflicts_with = "image")]
        url: Option<String>,
        /// The PEM certificate that vouches for --url
        #[arg(long, requires = "url", value_name = "FILE")]
        ca_file: Option<PathBuf>,
    },
}

impl Module {
    /// The whole program: reads flags and the environment, logs JSON to standard error, and runs until SIGTERM or
    /// Ctrl-C. With the subcommand `manifests` it prints those instead. Exits with 2 if it cannot start.
    pub fn main(self) -> ExitCode {
        let capabilities =
            self.capabilities.iter().map(|own| format!("\n  {}  {}", own.name, own.description));
        let about = format!(
            "The Kubernetes module {}, with the capabilities:{}",
            self.id,
            String::from_iter(capabilities)
        );
        let matches = Arguments::command().about(about).get_matches();
        let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        self.run_command(arguments).map_or_else(
            |error| {
                writeln!(std::io::stderr(), "error: {}", describe(&*error)).ok();
                ExitCode::from(2)
            },
            |()| ExitCode::SUCCESS,
        )
    }

    fn run_command(self, arguments: Arguments) -> Result<(), Failure> {
        let ignored: Vec<_> = arguments
            .ignore_namespaces
            .iter()
            .map(|name| name.trim())
            .filter(|name| !name.is_empty())
            .collect();
        let module = self.ignore_namespaces(ignored.iter().copied());
        let path_token = arguments.path_token.filter(|token| !token.is_empty());
        if let Some(Command::Manifests { image, cert_manager, url, ca_file }) = arguments.command {
            let mut install = match url.zip(ca_file) {
                Some((url, file)) => {
                    let authority =
                        std::fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?;
                    Install::at_url(url, authority)
                }
                None => Install::from_image(image.unwrap_or_default()),
            };
            install.namespace = arguments.namespace;
            install.path_token = path_token;
            install.certificates =
                if cert_manager { Certificates::CertManager } else { Certificates::Generated };
            install.arguments =
                ignored.iter().map(|namespace| format!("--ignore-namespaces={namespace}")).collect();
            let documents: Vec<_> = module.manifests(&install)?.iter().map(tenure_yaml::to_yaml).collect();
            return Ok(std::io::stdout().write_all(documents.join("---\n").as_bytes())?);
        }

        let role = match arguments.role.as_str() {
            "admission" => Role::Admission,
            "watcher" => Role::Watcher,
            _ => Role::All,
        };
        let options =
            Options::new(arguments.tls_cert.unwrap_or_default(), arguments.tls_key.unwrap_or_default());
        let options = Options {
            address: arguments.listen,
            role,
            path_token,
            namespace: arguments.namespace,
            ..options
        };
        log_as_json(arguments.log_level);
        let runtime = tokio::runtime::Runtime::new()?;
        let outcome = runtime.block_on(async {
            let terminated = termination()?;
            let running = module.start(options).await?;
            terminated.await;
            running.stop().await;
            Ok(())
        });
        // A callback that blocks for ever must not keep the process alive.
        runtime.shutdown_background();
        outcome
    }
}
