//! A source that is a kustomization. Argo CD applies its overrides with `kustomize edit`, whose effects are made here.

use serde_json::{Map, Value, json};
use tenure_core::manifest::Manifest;

use super::Source;
use crate::Result;
use crate::kustomize::{self, Kustomization};
use crate::pass::Pass;
use crate::yaml::{self, append, entries, entry, given, items, text, texts};

pub(super) fn render(
    pass: &mut Pass<'_>,
    source: &Source<'_>,
    mut file: Kustomization,
) -> Result<Vec<Manifest>> {
    let (overrides, fields) = (&source.spec["kustomize"], &mut file.fields);
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        given(&overrides[key]).into_iter().for_each(|value| fields[key] = value.into());
    }
    for image in texts(&overrides["images"]) {
        let image = image_override(&source.expand(image), &fields["images"]);
        replace_by_name(fields, "images", image);
    }
    for replicas in items(&overrides["replicas"]) {
        let count =
            text(&replicas["count"]).parse::<i64>().map_or_else(|_| replicas["count"].clone(), Value::from);
        replace_by_name(fields, "replicas", json!({"name": replicas["name"], "count": count}));
    }

    let pairs = |key: &str, expands: bool| -> Map<String, Value> {
        let value = |value: &Value| if expands { source.expand(text(value)).into() } else { value.clone() };
        entries(&overrides[key]).map(|(key, it)| (key.clone(), value(it))).collect()
    };
    let mut labels = pairs("commonLabels", true);
    if overrides["labelWithoutSelector"] == true && !labels.is_empty() {
        let pairs = std::mem::take(&mut labels);
        append(
            fields,
            "labels",
            [json!({"pairs": pairs, "includeTemplates": overrides["labelIncludeTemplates"] == true})],
        );
    }
    let annotations = pairs("commonAnnotations", overrides["commonAnnotationsEnvsubst"] == true);
    for (map, pairs) in [("commonLabels", labels), ("commonAnnotations", annotations)] {
        pairs.into_iter().for_each(|(key, value)| *entry(entry(fields, map), &key) = value);
    }

    append(fields, "patches", items(&overrides["patches"]).cloned());
    let mut components = kustomize::components(&source.tree, &source.folder, overrides);
    components.retain(|component| !items(&fields["components"]).any(|own| own == component));
    append(fields, "components", components);
    yaml::manifests("<kustomize's output>", &file.build(pass, &source.tree, false)?)
}

/// Replaces the list's item of the same name, and sorts the list by name as `kustomize edit` does.
fn replace_by_name(fields: &mut Value, list: &str, item: Value) {
    let mut all = Vec::from_iter(items(&fields[list]).filter(|own| own["name"] != item["name"]).cloned());
    all.push(item);
    all.sort_by(|a, b| text(&a["name"]).cmp(text(&b["name"])));
    fields[list] = all.into();
}

/// Reads `[OLD=]NAME[:TAG][@DIGEST]`. A part that is `*` keeps what the kustomization's own `images` say.
fn image_override(written: &str, own: &Value) -> Value {
    let (old, new) = written.split_once('=').map_or((None, written), |(old, new)| (Some(old), new));
    let (named, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((named, ""));
    let mut image = json!({"name": old.unwrap_or(name)});
    let own = items(own).find(|it| it["name"] == image["name"]).unwrap_or(&Value::Null);
    for (key, part) in [("newName", old.map_or("", |_| name)), ("newTag", tag), ("digest", digest)] {
        image[key] = if part == "*" { text(&own[key]) } else { part }.into();
    }
    image
}
