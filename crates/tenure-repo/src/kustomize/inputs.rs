//! Finds every file that a kustomization reads. This is also where a path out of the repository, a remote base and a
//! plugin are refused, since kustomize has no flag against the first two.

use std::collections::HashSet;

use serde_json::Value;

use super::Kustomization;
use crate::tools::{Allowed, Run};
use crate::tree::{Tree, child, join};
use crate::yaml::{self, text};
use crate::{Result, failed};

/// The fields that name a file of objects, or a folder with a kustomization.
const RESOURCES: [&str; 3] = ["resources", "bases", "components"];
/// The same, where the objects are the settings of plugins. An item may also be such settings, as text.
const PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];
/// The fields of a kustomization that name a file.
const FILES: [&str; 13] = [
    "configMapGenerator.env",
    "configMapGenerator.envs",
    "configMapGenerator.files",
    "configurations",
    "crds",
    "openapi.path",
    "patches.path",
    "patchesJson6902.path",
    "patchesStrategicMerge",
    "replacements.path",
    "secretGenerator.env",
    "secretGenerator.envs",
    "secretGenerator.files",
];
/// The fields of a built-in plugin's settings that name a file.
const FILES_OF_PLUGINS: [&str; 7] =
    ["env", "envs", "files", "path", "paths", "replacements.path", "targetFilePath"];
/// The fields whose items may be a patch as text.
const INLINE_PATCHES: [&str; 2] = ["patchesStrategicMerge", "paths"];
const MOST_NESTING: usize = 64;

#[derive(Default)]
pub(super) struct Inputs {
    pub run: Run,
    pub reads_beyond_folder: bool,
    pub runs_plugins: bool,
    /// A generator's or patch's file that SOPS has encrypted.
    pub encrypted: Option<String>,
}

impl Inputs {
    pub fn of(tree: &Tree, root: Kustomization, allowed: Allowed) -> Result<Self> {
        let mut walk = Walk { tree, allowed, inputs: Self::default(), seen: HashSet::new() };
        walk.kustomization(root, None, 0)?;
        let mut inputs = walk.inputs;
        // Only the plugin knows which files it reads.
        if inputs.runs_plugins {
            let staged: HashSet<String> = inputs.run.files().map(|(path, _)| path.to_owned()).collect();
            for (path, _) in tree.below("").filter(|(path, _)| !staged.contains(*path)) {
                if let Ok(Some(content)) = tree.file(path) {
                    inputs.run.add_file(path, content.read(path)?)?;
                }
            }
        }
        Ok(inputs)
    }
}

struct Walk<'w> {
    tree: &'w Tree,
    allowed: Allowed,
    inputs: Inputs,
    /// The kustomizations that were entered, each with its `plugin_home`.
    seen: HashSet<(String, Option<String>)>,
}

impl Walk<'_> {
    /// `plugin_home` is set if the objects are the settings of plugins. Their paths start from that folder.
    fn kustomization(&mut self, file: Kustomization, plugin_home: Option<&str>, depth: usize) -> Result<()> {
        let Kustomization { folder, path, mut fields } = file;
        if !self.seen.insert((folder.clone(), plugin_home.map(str::to_owned))) {
            return Ok(());
        }
        if depth > MOST_NESTING {
            return Err(failed(format!("{path} is nested too deeply")));
        }
        // A patch could change the settings' paths after they have been checked here.
        let is_plain = |key: &String| ["apiVersion", "kind", "resources"].contains(&key.as_str());
        let computes_settings =
            plugin_home.is_some() && !yaml::entries(&fields).all(|(key, _)| is_plain(key));
        if computes_settings || !at(&mut fields, "helmCharts").is_empty() {
            self.plugin(&path)?;
        }
        if !at(&mut fields, "helmCharts.repo").is_empty() {
            self.remote(&path)?;
        }
        for field in RESOURCES {
            for item in at(&mut fields, field) {
                self.resource(item, (&folder, &path), plugin_home, depth)?;
            }
        }
        for field in PLUGINS {
            for item in at(&mut fields, field) {
                match text(item) {
                    settings if is_inline(settings) => {
                        inside(settings, (&folder, &path))?;
                        self.plugin_settings(settings.as_bytes(), (&folder, &path))?
                    }
                    _ => self.resource(item, (&folder, &path), Some(&folder), depth)?,
                }
            }
        }
        self.files(&mut fields, &FILES, (&folder, &path))?;
        // Written anew, so that kustomize reads exactly what was checked here.
        self.inputs.run.add_file(&path, tenure_yaml::to_yaml(&fields).into_bytes())
    }

    /// `from` is the folder from which the path starts, and the file that names it.
    fn resource(
        &mut self,
        item: &mut Value,
        from: (&str, &str),
        plugin_home: Option<&str>,
        depth: usize,
    ) -> Result<()> {
        if is_url(text(item)) || is_git_address(text(item)) {
            return self.remote(from.1);
        }
        let path = inside(text(item), from)?;
        let resolved = self.tree.resolve(&path)?;
        if !self.tree.is_folder(&resolved) {
            let bytes = self.file(&path, from)?;
            return plugin_home.map_or(Ok(()), |home| self.plugin_settings(&bytes, (home, &path)));
        }
        // No link is copied, so name the folder that it leads to.
        if resolved != path {
            *item = format!("./{}{resolved}", "../".repeat(from.0.split_terminator('/').count())).into();
        }
        let base = Kustomization::of_folder(self.tree, &resolved)?;
        let base =
            base.ok_or_else(|| failed(format!("{} names {path}, which has no kustomization", from.1)))?;
        self.kustomization(base, plugin_home, depth + 1)
    }

    fn plugin_settings(&mut self, bytes: &[u8], from: (&str, &str)) -> Result<()> {
        for document in tenure_yaml::split(&tenure_yaml::decode(bytes)) {
            let parsed = document.parse().map_err(|_| failed(format!("{} is not valid YAML", from.1)));
            match parsed?.value {
                Value::Null => {}
                mut settings
                    if settings["apiVersion"] == "builtin" && is_harmless_kind(text(&settings["kind"])) =>
                {
                    self.files(&mut settings, &FILES_OF_PLUGINS, from)?;
                }
                _ => self.plugin(from.1)?,
            }
        }
        Ok(())
    }

    fn files(&mut self, holder: &mut Value, fields: &[&str], from: (&str, &str)) -> Result<()> {
        for field in fields {
            for item in at(holder, field) {
                let written = match text(item) {
                    named if field.ends_with("files") => {
                        named.split_once('=').map_or(named, |(_, path)| path)
                    }
                    written => written,
                };
                if is_url(written) {
                    self.remote(from.1)?;
                    continue;
                }
                // kustomize takes an inline patch that it cannot parse for a path.
                let path = inside(written, from)?;
                if written.is_empty() || INLINE_PATCHES.contains(field) && is_inline(written) {
                    continue;
                }
                if String::from_utf8_lossy(&self.file(&path, from)?).contains(crate::flux::CIPHERTEXT) {
                    self.inputs.encrypted = Some(path);
                }
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &str, (folder, by): (&str, &str)) -> Result<Vec<u8>> {
        let content =
            self.tree.file(path)?.ok_or_else(|| failed(format!("{by} names {path}, which is missing")))?;
        let bytes = content.read(path)?;
        self.inputs.reads_beyond_folder |= !path.starts_with(&child(folder, ""));
        self.inputs.run.add_file(path, bytes.clone())?;
        Ok(bytes)
    }

    fn remote(&mut self, by: &str) -> Result<()> {
        self.inputs.run.reaches_out = true;
        let refusal =
            || failed(format!("{by} names a remote base or chart, which only `--allow remote` fetches"));
        self.allowed.remote.then_some(()).ok_or_else(refusal)
    }

    fn plugin(&mut self, by: &str) -> Result<()> {
        (self.inputs.run.reaches_out, self.inputs.runs_plugins) = (true, true);
        let refusal = || failed(format!("{by} needs a plugin or Helm, which only `--allow plugins` runs"));
        self.allowed.plugins.then_some(()).ok_or_else(refusal)
    }
}

/// The path in the tree.
fn inside(written: &str, (folder, by): (&str, &str)) -> Result<String> {
    join(folder, written).map_err(|_| failed(format!("{by} names a path outside the repository")))
}

/// A list of settings would hide its items from the checks here.
fn is_harmless_kind(kind: &str) -> bool {
    !kind.ends_with("List") && !kind.starts_with("Helm")
}

fn is_inline(item: &str) -> bool {
    item.contains('\n') || item.contains(": ") || item.starts_with('{')
}

fn is_url(item: &str) -> bool {
    item.split_once('/').is_some_and(|(start, _)| start.contains(':') && !start.contains(['\n', ' ']))
}

/// As `github.com/acme/base` and `git@host:base`. Only a resource can be one.
fn is_git_address(item: &str) -> bool {
    let (start, rest) = item.split_once(['/', ':']).unwrap_or((item, ""));
    start.to_lowercase().starts_with("github.com") || start.contains('@') && !rest.is_empty()
}

/// The values at a dotted path, through any lists. Like Go, this ignores the case of keys.
fn at<'v>(value: &'v mut Value, path: &str) -> Vec<&'v mut Value> {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    let is_first = |key: &String| key.to_lowercase().to_uppercase() == first.to_uppercase();
    match value {
        Value::Array(items) => items.iter_mut().flat_map(|item| at(item, path)).collect(),
        Value::Null => Vec::new(),
        _ if path.is_empty() => vec![value],
        Value::Object(entries) => entries
            .iter_mut()
            .filter(|(key, _)| is_first(key))
            .flat_map(|(_, value)| at(value, rest))
            .collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inputs(kustomization: &str, allowed: Allowed) -> Result<Vec<String>> {
        let tree = Tree::of(&[
            ("app/kustomization.yaml", kustomization),
            ("app/unused.yaml", ""),
            ("app/getty@.service", ""),
            ("app/secret.yaml", "-> ../../secret.yaml"),
            ("app/exec.yaml", "{apiVersion: example.com/v1, kind: Exec}"),
            ("app/patcher.yaml", "{apiVersion: builtin, kind: PatchTransformer, path: /etc/passwd}"),
            ("base/kustomization.yaml", "resources: [a.yaml]"),
            ("base/a.yaml", ""),
            ("shared/config.ini", ""),
        ]);
        let inputs = Inputs::of(&tree, Kustomization::of_folder(&tree, "app")?.unwrap(), allowed)?;
        Ok(inputs.run.files().map(|(path, _)| path.to_owned()).collect())
    }

    #[test]
    fn only_the_files_that_are_named_are_inputs() {
        let kustomization = "{resources: [../base], configMapGenerator: [{files: [key=../shared/config.ini, a=getty@.service]}]}";
        assert_eq!(
            inputs(kustomization, Allowed::default()).unwrap(),
            [
                "app/getty@.service",
                "app/kustomization.yaml",
                "base/a.yaml",
                "base/kustomization.yaml",
                "shared/config.ini"
            ]
        );
    }

    #[test]
    fn what_lies_outside_the_repository_is_refused() {
        for (kustomization, cause) in [
            ("resources: [../../other]", "outside the repository"),
            ("RESOURCES: [/etc/passwd]", "outside the repository"),
            ("resources: [secret.yaml]", "leads out of the repository"),
            ("secretGenerator: [{envs: [/etc/passwd]}]", "outside the repository"),
            ("configMapGenerator: [{envs: ['x: /../../../etc/passwd']}]", "outside the repository"),
            ("patchesStrategicMerge: ['x: /../../../etc/passwd']", "outside the repository"),
            ("generators: ['x: /../../../etc/passwd']", "outside the repository"),
            ("transformers: [patcher.yaml]", "outside the repository"),
            (
                "transformers: ['{apiVersion: builtin, kind: PatchTransformer, path: /etc/passwd}']",
                "outside the repository",
            ),
            ("resources: ['https://example.invalid/a.yaml']", "--allow remote"),
            ("patches: [{path: 'http://example.invalid/a.yaml'}]", "--allow remote"),
            ("components: [github.com/acme/base]", "--allow remote"),
            ("bases: ['git@example.invalid:base']", "--allow remote"),
            ("generators: [exec.yaml]", "--allow plugins"),
            ("helmCharts: [{name: a}]", "--allow plugins"),
        ] {
            let refusal = inputs(kustomization, Allowed::default()).unwrap_err();
            assert!(refusal.cause().contains(cause), "{kustomization}: {refusal:?}");
            let when_allowed = inputs(kustomization, Allowed { remote: true, plugins: true });
            assert_eq!(when_allowed.is_ok(), cause.starts_with("--allow"), "{kustomization}");
        }
    }
}
