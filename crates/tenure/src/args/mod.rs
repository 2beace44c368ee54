//! The flags that several commands share.

mod drift_filter;
mod findings;
pub mod installing;
pub mod recording;
mod repos;
pub mod serving;
mod sides;
mod sources;

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueHint};
use tenure_cluster::Connection;
use tenure_core::naming::{Named, NamespaceName};
use tenure_core::selector::{Selector, SelectorError};
use tenure_declare::Environment;
use tenure_declare::settings::Settings;
use tenure_engine::{Opening, Selection, Target};

pub use self::drift_filter::DriftFilter;
pub use self::findings::ChosenFindings;
pub use self::repos::RepoFlags;
pub use self::sources::{AllowEmpty, InSet, Manifests, Sources};
use crate::output::Format;

/// Flags that may stand before or after the command.
#[derive(Args, Debug)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// An environment of tenure.toml, which gives the context, namespace, set and sources
    #[arg(short, long = "env", global = true, value_name = "NAME")]
    environment_name: Option<String>,

    /// The kubeconfig to use, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig context to use, instead of the current one. `diff` and `scan` take several
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    context: Vec<String>,

    /// The namespace to look in, and that of manifests which name none
    #[arg(short, long, global = true, value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,

    /// Look in every namespace
    #[arg(short = 'A', long, global = true)]
    pub all_namespaces: bool,

    /// Only objects with these labels, such as `app=web,tier!=db`
    #[arg(short = 'l', long, global = true, value_name = "SELECTOR", value_parser = selector)]
    selector: Option<(String, Selector)>,

    /// Answer from a file made by `tenure snapshot`, instead of a cluster
    #[arg(long, global = true, value_name = "FILE", conflicts_with_all = ["context", "as_user"])]
    from: Option<PathBuf>,

    /// Impersonate this user or service account
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,

    /// Impersonate this group; may be repeated
    #[arg(long, global = true, value_name = "GROUP")]
    as_group: Vec<String>,

    /// Impersonate this UID
    #[arg(long, global = true, value_name = "UID")]
    as_uid: Option<String>,

    /// How long to wait for one request, such as `10s`; 0 waits without end
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    request_timeout: Option<Duration>,

    /// Where to keep compiled schemas and rendered checkouts [default: $XDG_CACHE_HOME/tenure or ~/.cache/tenure]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cache_dir: Option<PathBuf>,

    /// The tenure.toml to use, instead of the nearest one from here upwards
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,

    /// How to print the answer
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "text")]
    pub output: Format,

    #[arg(skip)]
    pub settings: Settings,
    /// Whether the answer names the file of each object.
    #[arg(skip)]
    pub needs_files: bool,
    #[arg(skip)]
    environment: Option<Environment>,
}

impl Global {
    pub fn target(&self, stdin_is_taken: bool) -> anyhow::Result<Target> {
        anyhow::ensure!(self.context.len() < 2, "only `diff` and `scan` take several contexts");
        Ok(self.target_in(self.context.first(), stdin_is_taken))
    }

    /// Starts to connect to each distinct context. With several contexts, credential plugins get no standard input,
    /// since they would prompt at the same time.
    pub fn open_all(&self, stdin_is_taken: bool) -> Vec<Opening> {
        let mut seen = HashSet::new();
        let mut contexts: Vec<Option<&String>> =
            self.context.iter().filter(|context| seen.insert(*context)).map(Some).collect();
        contexts.extend(contexts.is_empty().then_some(None));
        let open = |context: &Option<&String>| {
            self.target_in(*context, stdin_is_taken || contexts.len() > 1).open_in_background()
        };
        contexts.iter().map(open).collect()
    }

    /// Starts to connect to the contexts of `--destination`.
    pub fn open_destinations<'c>(
        &self,
        contexts: impl Iterator<Item = &'c String>,
    ) -> anyhow::Result<Vec<Opening>> {
        anyhow::ensure!(
            self.context.len() < 2 && self.from.is_none(),
            "--destination needs one live cluster that holds the Applications"
        );
        Ok(contexts.map(|context| self.target_in(Some(context), true).open_in_background()).collect())
    }

    /// Refuses `--context` on both sides of the command, and a second `-e`. clap keeps only the values on one side,
    /// which would silently drop or swap a cluster.
    pub fn check_repeats(&self, arguments: &[OsString]) -> anyhow::Result<()> {
        let times = |flags: &[&str]| {
            arguments
                .iter()
                .filter_map(|word| word.to_str()?.split('=').next())
                .filter(|word| flags.contains(word))
                .count()
        };
        anyhow::ensure!(
            times(&["--context"]) <= self.context.len(),
            "put every --context on the same side of the command"
        );
        anyhow::ensure!(times(&["-e", "--env"]) <= 1, "-e is given twice");
        Ok(())
    }

    /// Reads `tenure.toml`, and the environment that was asked for.
    pub fn configured(mut self) -> anyhow::Result<Self> {
        self.settings = match &self.config {
            Some(config) => Settings::open(config)?,
            None => Settings::find(&env::current_dir()?)?,
        };
        self.environment = self
            .environment_name
            .as_ref()
            .map(|name| self.settings.environment(name).cloned())
            .transpose()?;
        Ok(self)
    }

    /// The namespace from `-n` or the environment. If this is `None`, the context's namespace applies.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref().or_else(|| Some(&self.environment.as_ref()?.namespace.as_ref()?.0))
    }

    pub fn first_context(&self) -> Option<&str> {
        self.context.first().map(String::as_str)
    }

    /// The flags by which another command reaches the same cluster as the same user, besides `--context`.
    pub fn access_flags(&self) -> Vec<String> {
        let kubeconfig = self.kubeconfig.iter().map(|file| format!("--kubeconfig={}", file.display()));
        let groups = self.as_group.iter().map(|group| format!("--as-group={group}"));
        kubeconfig.chain(self.as_user.iter().map(|user| format!("--as={user}"))).chain(groups).collect()
    }

    pub fn has_selector(&self) -> bool {
        self.selector.is_some()
    }

    fn target_in(&self, context: Option<&String>, stdin_is_taken: bool) -> Target {
        let namespace = self.namespace().map(str::to_owned);
        let bound = self.environment.as_ref().map(|environment| &environment.context.0);
        match &self.from {
            Some(path) => Target::Snapshot { path: path.clone(), namespace },
            None => Target::Live(Connection {
                context: context.or(bound).cloned(),
                bound_by: self.environment_name.clone().filter(|_| context.is_none()),
                namespace,
                ..self.connection(stdin_is_taken)
            }),
        }
    }

    /// To the current context.
    fn connection(&self, stdin_is_taken: bool) -> Connection {
        Connection {
            kubeconfig: self.kubeconfig.clone(),
            context: None,
            bound_by: None,
            allowed_plugins: self.settings.exec_plugins.clone(),
            namespace: None,
            as_user: self.as_user.clone(),
            as_groups: self.as_group.clone(),
            as_uid: self.as_uid.clone(),
            request_timeout: self.request_timeout,
            cache_dir: self.cache_dir(),
            stdin_is_taken,
        }
    }

    pub fn parsed_selector(&self) -> Selector {
        self.selector.clone().unwrap_or_default().1
    }

    fn cache_dir(&self) -> Option<PathBuf> {
        self.cache_dir.clone().or_else(default_cache_dir)
    }

    pub fn selection(&self) -> Selection {
        Selection { all_namespaces: self.all_namespaces, labels: self.selector.clone().unwrap_or_default().0 }
    }

    /// Fails if `-l` was given. A command that does not support it calls this, so that it does not seem to have obeyed.
    pub fn refuse_selector(&self, command: &str) -> anyhow::Result<()> {
        anyhow::ensure!(self.selector.is_none(), "`{command}` takes no label selector");
        Ok(())
    }
}

fn default_cache_dir() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(configured.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("tenure"))
}

/// The object that a question is about.
#[derive(Args, Debug)]
pub struct OneObject {
    /// TYPE/NAME or TYPE NAME, such as `deploy/web`
    #[arg(value_name = "OBJECT", required = true, num_args = 1..=2)]
    words: Vec<String>,
}

impl OneObject {
    pub fn named(&self, global: &Global, command: &str) -> anyhow::Result<Named> {
        global.refuse_selector(command)?;
        anyhow::ensure!(!global.all_namespaces, "an object cannot be named across all namespaces; use -n");
        Ok(Named::parse_one(&self.words)?)
    }
}

/// Keeps the text, which is sent to the server, beside the parsed selector, which filters manifests.
fn selector(text: &str) -> Result<(String, Selector), SelectorError> {
    Ok((text.to_owned(), text.parse()?))
}

fn namespace(text: &str) -> Result<String, &'static str> {
    Ok(NamespaceName::try_from(text.to_owned())?.0)
}

/// As for kubectl, a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || {
        let span = text.parse::<jiff::Span>().ok()?;
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    let seconds = text.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into()));
    seconds.or_else(with_unit).ok_or("write a length of time, such as 30s, 5m or 2h")
}
