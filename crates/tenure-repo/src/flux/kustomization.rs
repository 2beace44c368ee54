//! A Flux Kustomization: its spec is merged into the folder's kustomization file, which is built, and then variables are
//! substituted.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use tenure_core::manifest::{Manifest, Obstacle, parse_document};
use tenure_core::secrets::decode_base64;

use super::envsubst::Substitution;
use super::{CIPHERTEXT, add_common_metadata, data_ref, source, source_ref};
use crate::kustomize::{self, Kustomization};
use crate::pass::Pass;
use crate::tree::{Tree, child, from_root};
use crate::yaml::{self, append, entries, entry, given, items, text};
use crate::{Job, Result, failed};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub(crate) fn render(pass: &mut Pass<'_>, spec: &Value) -> Result<Vec<Manifest>> {
    let (id, status) = (pass.job.id, pass.job.status);
    let applied = given(&status["lastAppliedOriginRevision"]).unwrap_or(text(&status["lastAppliedRevision"]));
    let tree = source::files(pass, &source_ref(&spec["sourceRef"], &id.namespace), applied, 0)?.tree;
    let folder = tree.folder(&from_root(text(&spec["path"]))?)?;
    let mut file = match Kustomization::of_folder(&tree, &folder)? {
        Some(mut own) => {
            // Flux sets this so that kustomize does not call the file empty, and the annotations are then applied.
            if items(&own.fields["resources"]).next().is_none() {
                own.fields["buildMetadata"] = json!(["originAnnotations"]);
            }
            own
        }
        None => Kustomization::new(
            &folder,
            json!({"namespace": "", "resources": resources_below(&tree, &folder)?}),
        ),
    };
    add_spec(&mut file, spec, &tree, pass.job);
    let decrypts = spec["decryption"].is_object();
    let built = file.build(pass, &tree, decrypts)?;

    let mut manifests = substitute(pass, &built, &spec["postBuild"])?;
    add_common_metadata(&mut manifests, &spec["commonMetadata"]);
    for manifest in &mut manifests {
        // To a Kustomization, a hook of Helm or Argo CD is an object like any other.
        manifest.hook = false;
        if decrypts && holds_encrypted_file(manifest) {
            manifest.obstacle = Some(Obstacle::Encrypted);
        }
    }
    Ok(manifests)
}

/// For a folder with no kustomization file: every YAML file below it, and every subfolder that has such a file.
fn resources_below(tree: &Tree, folder: &str) -> Result<Vec<String>> {
    let mut resources: Vec<String> = Vec::new();
    'files: for (path, _) in tree.below(folder) {
        for (end, _) in path.match_indices('/') {
            let subfolder = path.get(..end).unwrap_or_default();
            if kustomize::file_in(tree, &child(folder, subfolder))?.is_some() {
                resources.push(format!("./{subfolder}"));
                continue 'files;
            }
        }
        if tree.file(&child(folder, path))?.is_some() && (path.ends_with(".yaml") || path.ends_with(".yml")) {
            resources.push(format!("./{path}"));
        }
    }
    resources.dedup();
    Ok(resources)
}

fn add_spec(file: &mut Kustomization, spec: &Value, tree: &Tree, job: &Job<'_>) {
    let fields = &mut file.fields;
    for (from, to) in
        [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")]
    {
        given(&spec[from]).into_iter().for_each(|value| fields[to] = value.into());
    }
    append(fields, "patches", items(&spec["patches"]).cloned());
    append(fields, "components", kustomize::components(tree, &file.folder, spec));
    if items(&spec["buildMetadata"]).next().is_some() {
        fields["buildMetadata"] = spec["buildMetadata"].clone();
    }
    for image in items(&spec["images"]) {
        let own = fields.get_mut("images").and_then(Value::as_array_mut);
        let Some(own) = own.into_iter().flatten().find(|own| own["name"] == image["name"]) else {
            append(fields, "images", [image.clone()]);
            continue;
        };
        // Flux 2.9, which added `ignore`, also began to keep what the folder's own entry says and the spec does not.
        if !(job.has_spec_field)("ignore") {
            *own = image.clone();
        }
        given(&image["newName"]).into_iter().for_each(|name| *entry(own, "newName") = name.into());
        if given(&image["newTag"]).or(given(&image["digest"])).is_some() {
            ["newTag", "digest"].into_iter().for_each(|key| *entry(own, key) = text(&image[key]).into());
        }
    }
}

/// Substitutes in the text of each object, as Flux does. So a variable can become a number, or a whole mapping.
fn substitute(pass: &mut Pass<'_>, built: &str, post_build: &Value) -> Result<Vec<Manifest>> {
    const NAME: &str = "<kustomize's output>";
    let variables = variables(pass, post_build)?;
    if variables.is_empty() && post_build["substituteStrategy"] != "Always" {
        return yaml::manifests(NAME, built);
    }
    let (mut substitution, mut manifests) =
        (Substitution { variables, unset: Default::default() }, Vec::new());
    for document in tenure_yaml::split(built) {
        for written in parse_document(&Arc::from(NAME), &document) {
            let written = written.map_err(|error| failed(error.to_string()))?;
            if !document.text().contains('$') || opts_out(&written) {
                manifests.push(written);
                continue;
            }
            let fault = |what| failed(format!("{} {} {what}", written.kind, written.name));
            let text = substitution
                .apply(document.text())
                .ok_or_else(|| fault("has a `${` that is not a valid variable"))?;
            manifests.extend(
                yaml::manifests(NAME, &text).map_err(|_| fault("is not valid once its variables are set"))?,
            );
        }
    }
    if !substitution.unset.is_empty() {
        let unset = format!("no value is set for ${{{}}}", Vec::from_iter(substitution.unset).join("}, ${"));
        // Whether that is an error is a setting of the controller, which only its messages show.
        if items(&pass.job.status["conditions"]).any(|it| text(&it["message"]).contains("(strict mode)")) {
            return Err(failed(unset));
        }
        pass.notes.push(format!("{unset}, which counts as empty unless Flux is strict, as it is from 2.9"));
    }
    Ok(manifests)
}

fn opts_out(manifest: &Manifest) -> bool {
    let metadata = &yaml::value_of(manifest)["metadata"];
    ["labels", "annotations"].iter().any(|map| metadata[map][OPT_OUT] == "disabled")
}

/// Later ones win, and those in the spec come last.
fn variables(pass: &mut Pass<'_>, post_build: &Value) -> Result<BTreeMap<String, String>> {
    let mut variables = BTreeMap::new();
    for reference in items(&post_build["substituteFrom"]) {
        variables.extend(variables_from(pass, reference)?);
    }
    variables.extend(
        entries(&post_build["substitute"]).map(|(name, value)| (name.clone(), text(value).replace('\n', ""))),
    );
    let is_valid = |name: &str| {
        name.starts_with(|it: char| !it.is_ascii_digit())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    match variables.keys().find(|name| !is_valid(name)) {
        Some(name) => Err(failed(format!("`{name}` is not a valid name for a variable"))),
        None => Ok(variables),
    }
}

/// What one item of `substituteFrom` gives.
pub(super) fn variables_from(pass: &mut Pass<'_>, reference: &Value) -> Result<BTreeMap<String, String>> {
    let id = data_ref(reference, &pass.job.id.namespace)?;
    let data = pass.data(&id)?.or((reference["optional"] == true).then(BTreeMap::new));
    let mut data = data.ok_or_else(|| failed(format!("its variables are in {id}, which does not exist")))?;
    for written in data.values_mut() {
        let mut value = Value::from(written.replace('\n', ""));
        if id.kind == "Secret" {
            pass.guard(&mut value);
        }
        text(&value).clone_into(written);
    }
    Ok(data)
}

/// Whether a Secret has a whole SOPS file as a value, which Flux decrypts too.
fn holds_encrypted_file(manifest: &Manifest) -> bool {
    let is_encrypted = |value: &Value| {
        decode_base64(text(value)).is_some_and(|it| String::from_utf8_lossy(&it).contains(CIPHERTEXT))
    };
    manifest.kind == "Secret"
        && entries(&yaml::value_of(manifest)["data"]).any(|(_, value)| is_encrypted(value))
}
