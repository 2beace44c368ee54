//! A source that is a Helm chart. Argo CD runs `helm template` too, so this only has to pass the same arguments.

use serde_json::Value;
use tenure_core::manifest::Manifest;
use tenure_declare::Capabilities;

use super::Source;
use crate::helm::{Chart, Template};
use crate::pass::Pass;
use crate::tree::{Tree, from_root, join};
use crate::yaml::{self, given, items, text, texts};
use crate::{Result, failed, flux};

pub(super) fn render(pass: &mut Pass<'_>, source: &Source<'_>) -> Result<Vec<Manifest>> {
    let (settings, mut template) = (&source.spec["helm"], Template::default());
    let chart = chart(pass, source, &mut template)?;
    template.option("namespace", given(&settings["namespace"]).unwrap_or(&pass.namespace));
    let (cluster, apis) =
        ((pass.job.capabilities)(), Vec::from_iter(texts(&settings["apiVersions"]).map(str::to_owned)));
    template.capabilities(&Capabilities {
        version: given(&settings["kubeVersion"])
            .map(str::to_owned)
            .or(cluster.version.as_deref().map(without_suffix)),
        apis: if apis.is_empty() { cluster.apis.clone() } else { apis.into_iter().collect() },
    });

    for (tree, path) in value_files(source)? {
        template.values(tree.read(&path)?)?;
    }
    match (&settings["valuesObject"], given(&settings["values"])) {
        (object @ Value::Object(_), _) => template.values(object.to_string().into_bytes())?,
        (_, Some(text)) => template.values(text.into())?,
        _ => {}
    }
    for parameter in items(&settings["parameters"]) {
        let flag = if parameter["forceString"] == true { "set-string" } else { "set" };
        let value = escape_commas(&source.expand(text(&parameter["value"])));
        template.option(flag, &format!("{}={value}", text(&parameter["name"])));
    }
    for parameter in items(&settings["fileParameters"]) {
        let ((tree, path), name) = (locate(source, text(&parameter["path"]))?, text(&parameter["name"]));
        // Helm would read the rest of such a name as the path of another file.
        if name.contains(['=', ',']) {
            return Err(failed(format!("`{name}` is not a valid name for a parameter")));
        }
        let copy = template.input(tree.read(&path)?)?;
        template.option("set-file", &format!("{name}={copy}"));
    }
    for (is_set, flag) in [
        (settings["skipCrds"] != true, "include-crds"),
        (settings["skipTests"] == true, "skip-tests"),
        (settings["skipSchemaValidation"] == true, "skip-schema-validation"),
    ] {
        if is_set {
            template.flag(flag);
        }
    }
    let release = given(&settings["releaseName"]).unwrap_or(&pass.job.id.name);
    let mut manifests = yaml::manifests("<helm's output>", &template.render(pass, release, &chart)?)?;
    manifests
        .iter_mut()
        .for_each(|it| it.place_at_template(source.spec["chart"].is_null().then_some(&source.folder)));
    Ok(manifests)
}

/// Adds the chart to the template, and gives its argument.
fn chart(
    pass: &Pass<'_>,
    Source { spec, tree, folder, .. }: &Source<'_>,
    template: &mut Template,
) -> Result<String> {
    if let Some(name) = given(&spec["chart"]) {
        let repository = text(&spec["repoURL"]);
        template.run.reaches_out = true;
        template.option("version", text(&spec["targetRevision"]));
        if !repository.starts_with("http") {
            return Ok(format!("oci://{}/{name}", repository.trim_start_matches("oci://")));
        }
        template.option("repo", repository);
        return Ok(name.to_owned());
    }
    let chart = Chart::add(tree, folder, &mut template.run)?;
    if let Some(name) = &chart.remote_dependency {
        if !pass.allowed().remote {
            return Err(failed(format!("its chart depends on {name}, which only `--allow remote` fetches")));
        }
        template.run.reaches_out = true;
        template.flag("dependency-update");
    }
    Ok(chart.argument())
}

/// In order, and each once. A pattern gives its matches, except those that are also named.
fn value_files<'s>(source: &'s Source<'_>) -> Result<Vec<(&'s Tree, String)>> {
    let settings = &source.spec["helm"];
    let written =
        texts(&settings["valueFiles"]).map(|path| locate(source, path)).collect::<Result<Vec<_>>>()?;
    let is_among = |files: &[(&Tree, String)], tree: &Tree, path: &str| {
        files.iter().any(|(own, named)| std::ptr::eq(*own, tree) && named == path)
    };
    let mut files = Vec::new();
    for &(tree, ref path) in &written {
        let found = match flux::glob(path)
            .filter(|_| path.contains(['*', '?', '[']))
            .map(|it| it.compile_matcher())
        {
            Some(pattern) => {
                Vec::from_iter(tree.below("").map(|(it, _)| it).filter(|it| pattern.is_match(it)))
            }
            None => Vec::from_iter(tree.file(path)?.map(|_| path.as_str())),
        };
        if found.is_empty() && settings["ignoreMissingValueFiles"] != true {
            return Err(failed(format!("there is no values file {path}")));
        }
        for file in found {
            if !is_among(&files, tree, file) && (file == path || !is_among(&written, tree, file)) {
                files.push((tree, file.to_owned()));
            }
        }
    }
    Ok(files)
}

/// A path starts from the chart, or from the repository if it has a leading `/`, or from another source with `$NAME/`.
fn locate<'s>(source: &'s Source<'_>, written: &str) -> Result<(&'s Tree, String)> {
    let (first, rest) = written.split_once('/').unwrap_or_default();
    if let Some((_, tree)) = source.references.iter().find(|(name, _)| name == first) {
        return Ok((tree.as_deref().map_err(|why| failed(why.cause()))?, from_root(&source.expand(rest))?));
    }
    match source.expand(written) {
        path if path.contains("://") => Err(failed("it takes values from a URL")),
        _ if given(&source.spec["chart"]).is_some() => {
            Err(failed(format!("{written} is inside a remote chart")))
        }
        path if path.starts_with('/') => Ok((&source.tree, from_root(&path)?)),
        path => Ok((&source.tree, join(&source.folder, &path)?)),
    }
}

/// A comma would start another parameter, except in a list.
fn escape_commas(value: &str) -> String {
    match value.starts_with('{') && value.ends_with('}') {
        true => value.to_owned(),
        false => value.replace(r"\,", ",").replace(',', r"\,"),
    }
}

/// Argo CD passes on `v1.33.2-eks-1` as `1.33.2`.
fn without_suffix(version: &str) -> String {
    version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default().to_owned()
}
