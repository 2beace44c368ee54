//! The user's two files: `tenure.toml`, which they write, and `tenure-accepted.toml`, which `tenure accept` does.
//! Both are strict, because a misspelt key that was skipped would change what a run reports.

mod file;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::drift::{Acceptance, Accepted, Changes, Classes, Policy, Rule};
use tenure_core::health::HealthRule;
use tenure_core::history::Route;
use tenure_core::references::ReferenceRule;
use tenure_core::rules::Rules;
use toml::Spanned;

use self::file::{File, unknown};
use crate::{Environment, saving};

pub const CONFIG: &str = "tenure.toml";
const ACCEPTED: &str = "tenure-accepted.toml";
const CONFIG_VERSION: u32 = 1;
/// Version 2 adds `until`. A file with no such entry is written as version 1, which every release reads.
const ACCEPTED_VERSION: u32 = 2;
const SIZE_LIMIT: u64 = 16 << 20;
const USUAL_PLUGINS: [&str; 5] =
    ["aws", "aws-iam-authenticator", "gke-gcloud-auth-plugin", "kubelogin", "kubectl"];
const ACCEPTED_HEADER: &str =
    "# Drift that `tenure accept` recorded. Delete an entry to see its drift again.\n";

#[derive(Debug, Default)]
pub struct Settings {
    pub policy: Policy,
    /// The path of `tenure-accepted.toml`, which need not exist yet.
    pub accepted_file: PathBuf,
    /// The programs that a kubeconfig may run. `None` with no `tenure.toml`, which allows any.
    pub exec_plugins: Option<Vec<String>>,
    pub disabled_checks: Vec<String>,
    pub routes: Vec<Route>,
    environments: BTreeMap<String, Environment>,
    /// The path of `tenure.toml`, if there is one.
    pub config: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{}: {cause}", file.display())]
    Io { file: PathBuf, cause: io::Error },
    #[error("{}: the file is larger than {} MiB", .0.display(), SIZE_LIMIT >> 20)]
    TooLarge(PathBuf),
    #[error("{at}: {problem}")]
    Invalid { at: String, problem: String },
    #[error("{}: its version is {found}, and this Tenure reads up to {newest}; upgrade Tenure", file.display())]
    Newer { file: PathBuf, found: u32, newest: u32 },
    #[error("-e {0} needs a tenure.toml, and there is none here or above; `tenure init` writes one")]
    NoConfig(String),
    #[error("{} has no environment `{name}`; it has {}", file.display(), if known.is_empty() { "none".to_owned() } else { known.join(", ") })]
    NoEnvironment { file: PathBuf, name: String, known: Vec<String> },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    #[serde(rename = "version")]
    _version: u32,
    ignore: Vec<Spanned<Rule>>,
    health: Vec<Spanned<HealthRule>>,
    references: Vec<Spanned<ReferenceRule>>,
    managers: Classes,
    exec_plugins: Option<Vec<String>>,
    environments: BTreeMap<String, Environment>,
    check: Checks,
    notify: Vec<Spanned<Route>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Checks {
    disable: Vec<Spanned<String>>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct AcceptedFile {
    #[serde(default)]
    version: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    accepted: Vec<Acceptance>,
}

impl Settings {
    /// Reads the nearest `tenure.toml` from the working folder upwards, and the `tenure-accepted.toml` beside it. If
    /// there is no `tenure.toml`, reads the nearest `tenure-accepted.toml` alone.
    pub fn find(working_folder: &Path) -> Result<Self, SettingsError> {
        // Messages name a file as the user would type it.
        let nearest = |name: &str| {
            let levels = working_folder.ancestors().position(|folder| folder.join(name).exists())?;
            Some(std::iter::repeat_n("..", levels).collect::<PathBuf>().join(name))
        };
        match nearest(CONFIG) {
            Some(config) => Self::open(&config),
            None => Self::default().with_accepted(nearest(ACCEPTED).unwrap_or(ACCEPTED.into())),
        }
    }

    /// Reads this `tenure.toml`, and the accepted drift beside it.
    pub fn open(config: &Path) -> Result<Self, SettingsError> {
        let file = File::read(config)?;
        let Config {
            ignore,
            health,
            references,
            managers,
            exec_plugins,
            mut environments,
            check,
            notify,
            ..
        } = file.parse(CONFIG_VERSION)?;
        let invalid = |offset, problem: String| SettingsError::Invalid { at: file.at(offset), problem };
        if let Some(rule) = ignore.iter().find(|rule| rule.get_ref().is_unbounded()) {
            return Err(invalid(
                rule.span().start,
                "an ignore rule needs a kind, namespace, name, path or manager".to_owned(),
            ));
        }
        let of_health = health.iter().map(|rule| (rule.span().start, rule.get_ref().fault()));
        let mut faults =
            of_health.chain(references.iter().map(|rule| (rule.span().start, rule.get_ref().fault())));
        if let Some((offset, fault)) = faults.find_map(|(offset, fault)| Some((offset, fault?))) {
            return Err(invalid(offset, fault.to_owned()));
        }
        let mut names = std::collections::HashSet::new();
        if let Some(route) = notify.iter().find(|route| !names.insert(&route.get_ref().name)) {
            return Err(invalid(route.span().start, "an earlier route has this name too".to_owned()));
        }
        let rules = crate::check::rule_ids();
        if let Some(id) = check.disable.iter().find(|id| !rules.contains(&id.get_ref().as_str())) {
            return Err(invalid(id.span().start, unknown("check", id.get_ref(), &rules)));
        }
        environments
            .values_mut()
            .for_each(|environment| environment.set_folder(config.parent().unwrap_or(config)));
        let ignore = ignore.into_iter().map(|rule| (file.at(rule.span().start), rule.into_inner())).collect();
        let rules = Rules {
            health: health.into_iter().map(Spanned::into_inner).collect(),
            references: references.into_iter().map(Spanned::into_inner).collect(),
        };
        let settings = Self {
            policy: Policy { classes: managers, ignore, rules, ..Policy::default() },
            accepted_file: PathBuf::new(),
            exec_plugins: Some(exec_plugins.unwrap_or_else(|| USUAL_PLUGINS.map(str::to_owned).into())),
            disabled_checks: check.disable.into_iter().map(Spanned::into_inner).collect(),
            routes: notify.into_iter().map(Spanned::into_inner).collect(),
            environments,
            config: Some(config.to_owned()),
        };
        settings.with_accepted(config.with_file_name(ACCEPTED))
    }

    fn with_accepted(mut self, file: PathBuf) -> Result<Self, SettingsError> {
        self.policy.accepted = read_accepted(&file)?;
        Ok(Self { accepted_file: file, ..self })
    }

    pub fn environment(&self, name: &str) -> Result<&Environment, SettingsError> {
        let file = self.config.clone().ok_or_else(|| SettingsError::NoConfig(name.to_owned()))?;
        let known = self.environments.keys().cloned().collect();
        self.environments.get(name).ok_or(SettingsError::NoEnvironment { file, name: name.to_owned(), known })
    }
}

fn read_accepted(file: &Path) -> Result<Accepted, SettingsError> {
    if !file.exists() {
        return Ok(Accepted::default());
    }
    let mut accepted =
        Accepted::from_iter(File::read(file)?.parse::<AcceptedFile>(ACCEPTED_VERSION)?.accepted);
    accepted.clock = Some(jiff::Timestamp::now);
    Ok(accepted)
}

/// Locks and rereads the file of accepted drift, since another run may have added to it, and saves what `change` makes
/// of it.
pub fn change_accepted(
    file: &Path,
    change: impl FnOnce(&mut Accepted) -> Changes,
) -> Result<Changes, SettingsError> {
    let failed = |cause| SettingsError::Io { file: file.to_owned(), cause };
    let _lock = saving::lock_folder(file);
    let mut accepted = read_accepted(file)?;
    let changes = change(&mut accepted);
    if changes != Changes::default() {
        let version = if accepted.entries().any(|it| it.until.is_some()) { ACCEPTED_VERSION } else { 1 };
        let content = AcceptedFile { version, accepted: accepted.entries().cloned().collect() };
        let text = toml::to_string(&content).map_err(|error| failed(io::Error::other(error)))?;
        let text = ACCEPTED_HEADER.to_owned() + &text;
        if text.len() as u64 > SIZE_LIMIT {
            return Err(failed(io::Error::other(format!(
                "it would be larger than {} MiB",
                SIZE_LIMIT >> 20
            ))));
        }
        saving::replace(file, &text).map_err(failed)?;
    }
    Ok(changes)
}
