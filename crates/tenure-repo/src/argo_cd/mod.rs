//! Renders an Argo CD Application, source by source.

mod directory;
mod helm;
mod kustomize;

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;
use tenure_core::checkout::instance_name;
use tenure_core::manifest::{Manifest, Obstacle};

use crate::kustomize::Kustomization;
use crate::pass::Pass;
use crate::tree::{Tree, child, from_root};
use crate::yaml::{self, entries, given, items, text};
use crate::{Result, Unrendered, failed};

/// One source of an Application, with what it is rendered from.
struct Source<'s> {
    spec: Value,
    /// Empty for a chart from a Helm repository.
    tree: Arc<Tree>,
    folder: String,
    /// What Argo CD calls its build environment.
    variables: Vec<(&'static str, String)>,
    /// The sources that have a `ref`, each under `$` and that name.
    references: &'s [(String, Result<Arc<Tree>>)],
}

pub(crate) fn render(pass: &mut Pass<'_>, spec: &Value) -> Result<Vec<Manifest>> {
    let sources = match (&spec["sourceHydrator"]["drySource"], Vec::from_iter(items(&spec["sources"]))) {
        (dry, _) if dry.is_object() => vec![dry],
        (_, several) if !several.is_empty() => several,
        _ => vec![&spec["source"]],
    };
    given(&spec["destination"]["namespace"])
        .into_iter()
        .for_each(|namespace| namespace.clone_into(&mut pass.namespace));
    let (applied, mut files) = (applied_revisions(pass.job.status), Vec::new());
    for (index, source) in sources.iter().enumerate() {
        files.push(match given(&source["chart"]) {
            Some(chart) => {
                Err(Unrendered::Elsewhere(format!("its chart, {chart}, is in another repository")))
            }
            None => pass
                .checkout_at(text(&source["repoURL"]))
                .and_then(|it| pass.files(it, applied.get(index).unwrap_or(&""))),
        });
    }
    let is_elsewhere = files.iter().all(|it| matches!(it, Err(Unrendered::Elsewhere(_))));
    let references = sources.iter().zip(&files).filter_map(|(source, files)| {
        Some((
            format!("${}", given(&source["ref"])?),
            files.as_ref().map(|it| it.tree.clone()).map_err(Clone::clone),
        ))
    });
    let references = Vec::from_iter(references);

    let mut manifests = Vec::new();
    for (index, (source, files)) in sources.into_iter().zip(files).enumerate() {
        let is_chart = given(&source["chart"]).is_some();
        let (tree, commit) = match files {
            Err(elsewhere) if is_elsewhere && !(is_chart && pass.may_fetch_chart()) => return Err(elsewhere),
            _ if !is_chart && given(&source["ref"]).is_some() && given(&source["path"]).is_none() => continue,
            Err(_) if is_chart && pass.allowed().remote => {
                (Arc::default(), text(&source["targetRevision"]).to_owned())
            }
            Err(why) if is_chart => {
                return Err(failed(format!("{}, which only `--allow remote` fetches", why.cause())));
            }
            files => files.map(|it| (it.tree, it.commit)).map_err(|why| failed(why.cause()))?,
        };
        let status = pass.job.status;
        if status["sourceType"] == "Plugin" || status["sourceTypes"][index] == "Plugin" {
            return Err(failed("Argo CD renders it with a plugin"));
        }
        let folder = tree.folder(&from_root(text(&source["path"]))?)?;
        let variables = variables(pass, spec, source, &commit);
        let spec = with_overrides(source, &tree, &folder, &instance_name(pass.job.id, pass.job.status))?;
        manifests.extend(Source { spec, tree, folder, variables, references: &references }.render(pass)?);
    }

    // A hook with a generated name is made anew by each sync.
    manifests.retain(|it| !(it.hook && it.obstacle == Some(Obstacle::GeneratedName)));
    // Of two declarations of one object, the later counts.
    let mut seen = HashSet::new();
    manifests.reverse();
    manifests.retain(|it| {
        let namespace = it.written_namespace().unwrap_or(&pass.namespace).to_owned();
        seen.insert((it.api.group.clone(), it.kind.clone(), namespace, it.name.clone()))
    });
    manifests.reverse();
    Ok(manifests)
}

impl Source<'_> {
    fn render(&self, pass: &mut Pass<'_>) -> Result<Vec<Manifest>> {
        let has = |tool: &str| !is_zero(&self.spec[tool]);
        if self.spec["plugin"].is_object() {
            return Err(failed("Argo CD renders it with a plugin"));
        }
        if has("directory") {
            return directory::render(self);
        }
        if has("helm") || has("chart") {
            return helm::render(pass, self);
        }
        match Kustomization::of_folder(&self.tree, &self.folder)? {
            Some(file) => kustomize::render(pass, self, file),
            None if has("kustomize") => Err(failed(format!("{} has no kustomization", self.folder))),
            None if self.tree.file(&child(&self.folder, "Chart.yaml"))?.is_some() => helm::render(pass, self),
            None => directory::render(self),
        }
    }

    /// Replaces `$NAME` and `${NAME}`. An unknown name gives nothing.
    fn expand(&self, written: &str) -> String {
        static VARIABLE: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r"\$(?:\{([^}]*)\}|([-*#$@!?0-9])|([A-Za-z0-9_]+))").ok());
        let value = |found: &Captures<'_>| match found.extract().1 {
            ["$"] => "$",
            [name] => self.variables.iter().find(|(own, _)| *own == name).map_or("", |(_, value)| value),
        };
        VARIABLE.as_ref().map(|it| it.replace_all(written, value).into_owned()).unwrap_or_default()
    }
}

/// Argo CD drops a tool's settings if they are all empty, and then chooses the tool by the files.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(_) => entries(value).all(|(_, value)| is_zero(value)),
        Value::Array(items) => items.is_empty(),
        _ => value.is_null() || value == false || value == "",
    }
}

/// The revision of each source that was last applied. A commit that changes nothing causes no sync, so an Application
/// that is in sync may be ahead of its history.
fn applied_revisions(status: &Value) -> Vec<&str> {
    let synced =
        [items(&status["history"]).last().unwrap_or(&Value::Null), &status["operationState"]["syncResult"]];
    let synced = synced.into_iter().find(|it| it.is_object() && status["sync"]["status"] != "Synced");
    let state = synced.unwrap_or(&status["sync"]);
    yaml::texts(&state["revisions"]).chain(given(&state["revision"])).collect()
}

fn variables(pass: &Pass<'_>, spec: &Value, source: &Value, commit: &str) -> Vec<(&'static str, String)> {
    vec![
        ("ARGOCD_APP_NAME", instance_name(pass.job.id, pass.job.status)),
        ("ARGOCD_APP_NAMESPACE", text(&spec["destination"]["namespace"]).to_owned()),
        ("ARGOCD_APP_PROJECT_NAME", text(&spec["project"]).to_owned()),
        ("ARGOCD_APP_REVISION", commit.to_owned()),
        ("ARGOCD_APP_REVISION_SHORT", format!("{commit:.7}")),
        ("ARGOCD_APP_REVISION_SHORT_8", format!("{commit:.8}")),
        ("ARGOCD_APP_SOURCE_PATH", text(&source["path"]).to_owned()),
        ("ARGOCD_APP_SOURCE_REPO_URL", text(&source["repoURL"]).to_owned()),
        ("ARGOCD_APP_SOURCE_TARGET_REVISION", text(&source["targetRevision"]).to_owned()),
    ]
}

/// The source with the overrides from its folder, such as those that Argo CD Image Updater commits.
fn with_overrides(source: &Value, tree: &Tree, folder: &str, instance: &str) -> Result<Value> {
    let mut merged = source.clone();
    for path in
        [".argocd-source.yaml", &format!(".argocd-source-{instance}.yaml")].map(|name| child(folder, name))
    {
        if let Some(file) = tree.file(&path)? {
            let mut overrides = yaml::mapping(&path, &file.read(&path)?)?;
            ["chart", "repoURL", "targetRevision"]
                .into_iter()
                .for_each(|key| overrides[key] = source[key].clone());
            json_patch::merge(&mut merged, &overrides);
        }
    }
    Ok(merged)
}
