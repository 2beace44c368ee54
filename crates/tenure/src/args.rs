//! The flags that several commands share.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueHint};
use tenure_cluster::Connection;
use tenure_core::helm::ReleaseName;
use tenure_core::naming::Named;
use tenure_core::selector::{Selector, SelectorError};
use tenure_declare::settings::Settings;
use tenure_declare::{Input, Inputs};
use tenure_engine::{Declared, Opening, Selection, Target};

use crate::output::Format;

/// Flags that may stand before or after the command.
#[derive(Args, Debug)]
#[command(next_help_heading = "Global options")]
pub struct Global {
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

    /// Where to keep compiled schemas [default: $XDG_CACHE_HOME/tenure or ~/.cache/tenure]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cache_dir: Option<PathBuf>,

    /// The tenure.toml to use, instead of the nearest one from here upwards
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,

    /// How to print the answer
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

impl Global {
    pub fn target(&self, stdin_is_taken: bool) -> anyhow::Result<Target> {
        anyhow::ensure!(self.context.len() < 2, "only `diff` and `scan` take several contexts");
        Ok(self.target_in(self.context.first(), stdin_is_taken))
    }

    /// Starts to connect to each context, once. Several plugins must not prompt at the same time.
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

    /// The parser keeps only the values on one side of the command, which would drop a cluster without a word.
    pub fn check_contexts(&self, arguments: impl Iterator<Item = OsString>) -> anyhow::Result<()> {
        let given = arguments
            .filter(|word| word.to_str().is_some_and(|word| word.split('=').next() == Some("--context")));
        anyhow::ensure!(
            given.count() <= self.context.len(),
            "put every --context on the same side of the command"
        );
        Ok(())
    }

    pub fn settings(&self) -> anyhow::Result<Settings> {
        Ok(match &self.config {
            Some(config) => Settings::open(config)?,
            None => Settings::find(&env::current_dir()?)?,
        })
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    fn target_in(&self, context: Option<&String>, stdin_is_taken: bool) -> Target {
        let namespace = self.namespace.clone();
        match &self.from {
            Some(path) => Target::Snapshot { path: path.clone(), namespace },
            None => Target::Live(Connection {
                kubeconfig: self.kubeconfig.clone(),
                context: context.cloned(),
                namespace,
                as_user: self.as_user.clone(),
                as_groups: self.as_group.clone(),
                as_uid: self.as_uid.clone(),
                request_timeout: self.request_timeout,
                cache_dir: self.cache_dir.clone().or_else(default_cache_dir),
                stdin_is_taken,
            }),
        }
    }

    pub fn selection(&self) -> Selection {
        Selection { all_namespaces: self.all_namespaces, labels: self.selector.clone().unwrap_or_default().0 }
    }

    /// For a command that would otherwise ignore `-l` and seem to have obeyed it.
    pub fn refuse_selector(&self, command: &str) -> anyhow::Result<()> {
        anyhow::ensure!(self.selector.is_none(), "`{command}` takes no label selector");
        Ok(())
    }
}

fn default_cache_dir() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(configured.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("tenure"))
}

/// Where declared objects come from.
#[derive(Args, Debug)]
pub struct Sources {
    /// Files or folders of YAML or JSON manifests; `-` is standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1.., group = "source")]
    files: Vec<PathBuf>,

    /// Read the folders given with -f recursively
    #[arg(short = 'R', long)]
    recursive: bool,

    /// A folder with a kustomization
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath, group = "source")]
    kustomize: Vec<PathBuf>,

    /// A Helm release, as the cluster has recorded it. A bare name is looked for in -n, or else everywhere
    #[arg(long, value_name = "[NAMESPACE/]NAME", group = "source", conflicts_with_all = ["files", "kustomize"])]
    release: Vec<ReleaseName>,
}

impl Sources {
    pub fn is_given(&self) -> bool {
        self.files.len() + self.kustomize.len() + self.release.len() > 0
    }

    pub fn load(&self, global: &Global) -> anyhow::Result<Declared> {
        if self.release.is_empty() {
            return Ok(Declared::Manifests(tenure_declare::load(&self.inputs(global))?));
        }
        global.refuse_selector("--release")?;
        let namespace = global.namespace().filter(|_| !global.all_namespaces).unwrap_or_default();
        Ok(Declared::Releases(self.release.iter().map(|name| name.clone().or_in(namespace)).collect()))
    }

    fn inputs(&self, global: &Global) -> Inputs {
        let file =
            |path: &PathBuf| if path.as_os_str() == "-" { Input::Stdin } else { Input::Path(path.clone()) };
        Inputs {
            inputs: self
                .files
                .iter()
                .map(file)
                .chain(self.kustomize.iter().cloned().map(Input::Kustomize))
                .collect(),
            recursive: self.recursive,
            selector: global.selector.clone().unwrap_or_default().1,
        }
    }

    pub fn takes_stdin(&self) -> bool {
        self.files.iter().any(|path| path.as_os_str() == "-")
    }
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
        match Named::parse(&self.words)?.as_slice() {
            [one] if one.name.is_some() => Ok(one.clone()),
            _ => anyhow::bail!("`{command}` takes one object, as TYPE/NAME or TYPE NAME"),
        }
    }
}

/// The text is what a server is sent.
fn selector(text: &str) -> Result<(String, Selector), SelectorError> {
    Ok((text.to_owned(), text.parse()?))
}

/// A name that no namespace can have would make every object look missing.
fn namespace(text: &str) -> Result<String, &'static str> {
    let valid = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if text.is_empty() || !text.chars().all(valid) {
        return Err("a namespace is named with lower-case letters, digits and `-`");
    }
    Ok(text.to_owned())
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
