//! A Flux HelmRelease whose chart is in a checkout.

use serde_json::{Value, json};
use tenure_core::checkout::release_of;
use tenure_core::manifest::Manifest;

use super::{add_common_metadata, data_ref, source, source_ref};
use crate::helm::{Chart, Template, values};
use crate::kustomize::Kustomization;
use crate::pass::Pass;
use crate::tree::{Tree, from_root, parent};
use crate::yaml::{self, append, given, items, text, texts};
use crate::{Result, Unrendered, failed};

pub(crate) fn render(pass: &mut Pass<'_>, manager: &Value) -> Result<Vec<Manifest>> {
    let (id, spec, last) = (pass.job.id, &manager["spec"], &pass.job.status["history"][0]);
    let mut template = Template::default();
    let chart = chart(pass, spec, &mut template)?;
    pass.namespace = given(&spec["targetNamespace"]).unwrap_or(&id.namespace).to_owned();
    template.option("namespace", &pass.namespace);
    add_values(pass, spec, &mut template)?;
    template.capabilities(&(pass.job.capabilities)());
    // Whether hooks pass through the post-renderers is a setting of the controller.
    template.flag("no-hooks");
    if last["version"].as_u64() > Some(1) {
        template.flag("is-upgrade");
    }
    let release = release_of(id, &json!({"spec": spec}));
    let mut output = template.render(pass, &release.name, &chart.argument())?;

    for renderer in items(&spec["postRenderers"]).map(|it| &it["kustomize"]).filter(|it| it.is_object()) {
        let mut fields = json!({"resources": ["helm.yaml"]});
        ["patches", "images"]
            .into_iter()
            .for_each(|key| append(&mut fields, key, items(&renderer[key]).cloned()));
        let mut tree = Tree::default();
        tree.insert("helm.yaml".to_owned(), output.as_bytes().into());
        output = Kustomization::new("", fields).build(pass, &tree, false)?;
    }
    let mut manifests = yaml::manifests("<helm's output>", &output)?;
    manifests.iter_mut().for_each(|it| it.place_at_template(chart.folder.as_deref()));
    add_common_metadata(&mut manifests, &spec["commonMetadata"]);
    Ok(manifests)
}

/// Adds the chart to the template, as source-controller would package it.
fn chart(pass: &mut Pass<'_>, release: &Value, template: &mut Template) -> Result<Chart> {
    let mut source = source_ref(&release["chartRef"], &pass.job.id.namespace);
    let spec = match source.kind.as_str() {
        "" => release["chart"]["spec"].clone(),
        "HelmChart" => pass.read(&source)?.unwrap_or_default()["spec"].clone(),
        _ => Value::Null,
    };
    if spec.is_object() {
        source = source_ref(&spec["sourceRef"], &source.namespace);
    } else if source.kind != "ExternalArtifact" {
        return Err(Unrendered::Elsewhere(format!("its chart is in {source}")));
    }
    // Helm's record tells what was applied, so no commit is needed.
    let tree = source::files(pass, &source, "", 0)?.tree;
    let topmost = tree
        .below("")
        .map(|(path, _)| path)
        .filter(|path| path.ends_with("Chart.yaml"))
        .min_by_key(|it| it.len());
    let path = given(&spec["chart"]).unwrap_or(topmost.map_or("", parent));
    let mut chart = Chart::add(&tree, &from_root(path)?, &mut template.run)?;
    if let Some(name) = &chart.remote_dependency {
        return Err(Unrendered::OnlyOnRecord(format!(
            "its chart depends on {name}, which is not in the checkout"
        )));
    }
    if Chart::asks_cluster(&template.run) {
        return Err(Unrendered::OnlyOnRecord("its chart uses `lookup` or `.Release.Revision`".to_owned()));
    }

    let files = Vec::from_iter(texts(&spec["valuesFiles"]));
    if !files.is_empty() {
        let mut defaults = json!({});
        for path in &files {
            let path = from_root(path)?;
            if spec["ignoreMissingValuesFiles"] != true || tree.file(&path)?.is_some() {
                values::merge(&mut defaults, &yaml::mapping(&path, &tree.read(&path)?)?);
            }
        }
        chart.rewrite(&mut template.run, "values.yaml", &defaults)?;
    }
    // In these cases Flux adds a commit or a counter to the chart's version, and charts put that in their labels.
    let has_build = !files.is_empty() || spec["reconcileStrategy"] == "Revision" || spec.is_null();
    let installed = text(&pass.job.status["history"][0]["chartVersion"]);
    if let Some((_, build)) = installed.split_once('+').filter(|_| has_build) {
        let version = text(&chart.metadata["version"]).split('+').next().map(|own| format!("{own}+{build}"));
        chart.metadata.get_mut("version").into_iter().for_each(|own| *own = version.clone().into());
        chart.rewrite(&mut template.run, "Chart.yaml", &chart.metadata)?;
    }
    Ok(chart)
}

/// Later ones win, and those in the spec come last.
fn add_values(pass: &mut Pass<'_>, spec: &Value, template: &mut Template) -> Result<()> {
    let (mut all, mut integers) = (json!({}), Vec::new());
    for reference in items(&spec["valuesFrom"]) {
        let Some(value) = value_from(pass, reference)? else { continue };
        let Some(path) = given(&reference["targetPath"]) else {
            values::merge(&mut all, &value);
            continue;
        };
        integers.extend(value.as_i64().map(|number| (path, number, reference["kind"] == "Secret")));
        values::merge(&mut all, &spec["values"]);
        values::set(&mut all, path, value)
            .ok_or_else(|| failed(format!("`{path}` is not a valid targetPath")))?;
    }
    values::merge(&mut all, &spec["values"]);
    template.values(all.to_string().into_bytes())?;

    // Flux keeps these as integers. Helm does so only for `--set`, and prints a large number from a file as `1e+06`.
    for (path, number, is_secret) in integers {
        let mut with_it = all.clone();
        values::set(&mut with_it, path, number.into());
        match is_secret {
            _ if with_it != all => {}
            false => template.option("set", &format!("{path}={number}")),
            true if number.unsigned_abs() < 1_000_000 => {}
            true => {
                let cause =
                    "it takes a large number from a Secret, which would have to go on Helm's command line";
                return Err(Unrendered::OnlyOnRecord(cause.to_owned()));
            }
        }
    }
    Ok(())
}

/// What one item of `valuesFrom` gives. `None` if it is optional and absent.
pub(super) fn value_from(pass: &mut Pass<'_>, reference: &Value) -> Result<Option<Value>> {
    let id = data_ref(reference, &pass.job.id.namespace)?;
    let key = given(&reference["valuesKey"]).unwrap_or("values.yaml");
    let written = match pass.data(&id)?.and_then(|mut data| data.remove(key)) {
        Some(written) => written,
        None if reference["optional"] == true => return Ok(None),
        None => return Err(failed(format!("its values are under {key} in {id}, which does not exist"))),
    };
    let invalid = || failed(format!("{key} in {id} does not hold valid values"));
    let is_quoted = ['\'', '"'].iter().any(|quote| written.starts_with(*quote) && written.ends_with(*quote));
    let mut value = match given(&reference["targetPath"]) {
        None => yaml::mapping(key, written.as_bytes()).map_err(|_| invalid())?,
        Some(_) if reference["literal"] == true => written.into(),
        Some(_) if is_quoted => values::parse(written.trim_matches(['\'', '"']), true).ok_or_else(invalid)?,
        Some(_) => values::parse(&written, false).ok_or_else(invalid)?,
    };
    if id.kind == "Secret" {
        pass.guard(&mut value);
    }
    Ok(Some(value))
}
