//! The one source that declares an object: how to render it alone, and where it could be edited.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tenure_core::ObjectRef;
use tenure_core::declaration::{Basis, DeclaredObject, Declarer};
use tenure_core::drift::mend::Edit;
use tenure_core::manifest::Manifest;
use tenure_core::naming::Named;
use tenure_core::path::Step;
use tenure_declare::editing::{self, Drafts, Guesses, Wish};
use tenure_declare::{Chart, Input};

use super::Found;
use crate::{Error, ManifestSources, RepoSources};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    File(PathBuf),
    Kustomization(PathBuf),
    /// An index into the charts.
    Chart(usize),
    /// A Kustomization, HelmRelease or Application.
    Manager(ObjectRef),
    /// All of them together.
    All,
}

pub(super) type Rendering<'r> = HashMap<ObjectRef, DeclaredObject<'r>>;

pub(super) struct Sources<'f> {
    found: &'f Found<'f>,
    /// Those that can be read again, with no selector: what is not selected must not move either.
    all: ManifestSources,
    /// What each renders with no drafts.
    originals: HashMap<Source, Rendering<'f>>,
    chart_defaults: HashMap<usize, Value>,
}

impl<'f> Sources<'f> {
    pub fn new(found: &'f Found<'f>, given: &ManifestSources) -> Self {
        let mut all = given.clone();
        all.inputs.inputs.retain(|input| !input.is_stream() && !matches!(input, Input::Command { .. }));
        (all.inputs.selector, all.charts.selector) = Default::default();
        all.repos = all.repos.map(|repos| RepoSources {
            only: Vec::new(),
            namespace: None,
            selector: Default::default(),
            ..repos
        });
        Self { found, all, originals: HashMap::new(), chart_defaults: HashMap::new() }
    }

    pub fn render(&self, source: &Source, drafts: &Drafts) -> Result<Rendering<'f>, Error> {
        let mut alone = ManifestSources::default();
        match source {
            Source::File(file) => alone.inputs.inputs.push(Input::Path(file.clone())),
            Source::Kustomization(folder) => alone.inputs.inputs.push(Input::Kustomize(folder.clone())),
            Source::Chart(index) => {
                alone.charts = self.all.charts.clone();
                alone.charts.charts = Vec::from_iter(alone.charts.charts.get(*index).cloned());
            }
            Source::Manager(ObjectRef { group, kind, namespace, name }) => {
                let (only, namespace) =
                    (Named::parse(&[format!("{kind}.{group}/{name}")])?, Some(namespace.clone()));
                alone.repos = self.all.repos.clone().map(|repos| RepoSources { only, namespace, ..repos });
            }
            Source::All => alone = self.all.clone(),
        }
        let objects = alone.load_drafted(drafts)?.resolve(self.found.reader)?.objects;
        Ok(objects.into_iter().map(|it| (it.object.clone(), it)).collect())
    }

    pub fn original(&mut self, source: &Source) -> Result<&Rendering<'f>, Error> {
        if !self.originals.contains_key(source) {
            self.originals.insert(source.clone(), self.render(source, &Drafts::default())?);
        }
        Ok(&self.originals[source])
    }

    /// The error says why the object's source cannot be edited.
    pub fn of(&mut self, declared: &DeclaredObject<'_>) -> Result<Source, String> {
        let at = match &declared.declaration.by {
            _ if declared.declaration.basis != Basis::Manifest => {
                return Err(
                    "its chart is not in the checkout, so no edit can be proved by rendering it".to_owned()
                );
            }
            Declarer::Object(manager) => return Ok(Source::Manager(ObjectRef::clone(manager))),
            Declarer::File(at) => at,
            Declarer::FieldManager(_) => return Err("no file declares it".to_owned()),
        };
        let folders = self
            .all
            .inputs
            .inputs
            .iter()
            .filter(|it| matches!(it, Input::Kustomize(_)))
            .filter_map(Input::path);
        let folders = Vec::from_iter(folders.map(|folder| Source::Kustomization(folder.to_owned())));
        for source in folders.into_iter().chain((0..self.all.charts.charts.len()).map(Source::Chart)) {
            if self.original(&source).map_err(|error| error.to_string())?.contains_key(&declared.object) {
                return Ok(source);
            }
        }
        let file = Some(PathBuf::from(&*at.file)).filter(|file| file.is_file());
        let template = declared.declaration.manifest().and_then(|it| it.template.as_ref());
        match (file, template) {
            (Some(file), _) => Ok(Source::File(file)),
            (None, Some(template)) => {
                Err(format!("it is piped in from {template}; declare the chart in tenure.toml"))
            }
            (None, None) => Err(format!("it comes from {}, which is not a file", at.file)),
        }
    }

    /// The last guess is an error that says what was looked for.
    pub fn guesses(&mut self, source: &Source, drafts: &Drafts, wish: Wish<'_>) -> Guesses {
        let file = Path::new(&*wish.manifest.at.file);
        let no_value = || Err(format!("no value of the chart sets this field alone; see {}", file.display()));
        let mut guesses = match source {
            Source::File(file) => editing::in_file(drafts, file, wish),
            Source::Kustomization(folder) => editing::in_kustomization(drafts, folder, file, wish),
            Source::Chart(index) => {
                let Some(chart) = self.all.charts.charts.get(*index) else { return Vec::new() };
                let (files, mut values) = (
                    chart.values_files(),
                    self.chart_defaults.entry(*index).or_insert_with(|| chart.defaults()).clone(),
                );
                files.iter().for_each(|file| editing::merge_values(&mut values, &drafts.value(file)));
                let Some(last) = files.last() else {
                    return vec![Err(
                        "the chart has no values file to edit; add one to its `values`".to_owned()
                    )];
                };
                editing::in_values_file(drafts, last, &values, wish)
            }
            Source::Manager(manager) => {
                self.in_checkout(manager, drafts, wish).unwrap_or_else(|reason| vec![Err(reason)])
            }
            Source::All => Vec::new(),
        };
        let is_of_chart =
            wish.manifest.template.is_some() && matches!(source, Source::Chart(_) | Source::Manager(_));
        guesses.extend(is_of_chart.then(no_value));
        guesses
    }

    fn in_checkout(&mut self, id: &ObjectRef, drafts: &Drafts, wish: Wish<'_>) -> Result<Guesses, String> {
        let checkouts = self.found.resolved.checkouts.as_ref().ok_or("no checkout declares it")?;
        let roots = Vec::from_iter(checkouts.repos.renderer.roots());
        let root = roots
            .iter()
            .find(|root| root.join(&*wish.manifest.at.file).is_file())
            .or(roots.first())
            .ok_or("no checkout declares it")?;
        let root = std::env::current_dir().ok().and_then(|here| root.strip_prefix(here).ok()).unwrap_or(root);
        let in_root =
            |path: &Value| root.join(".").join(path.as_str().unwrap_or_default().trim_start_matches('/'));

        let declared = self.original(&Source::All).map_err(|error| error.to_string())?.get(id).cloned();
        let parent = declared.as_ref().map(|it| self.of(it)).transpose()?;
        let drafted = parent
            .as_ref()
            .and_then(|parent| self.render(parent, drafts).ok()?.remove(id)?.declaration.into_manifest());
        let manager = drafted
            .as_ref()
            .map(Manifest::value)
            .or_else(|| Some(checkouts.live.get(id)?.json.clone()))
            .unwrap_or_default();
        let (spec, mut guesses) = (&manager["spec"], Vec::new());
        let parts = spec["sources"]
            .as_array()
            .map_or_else(|| vec![spec.get("source").unwrap_or(spec)], Vec::from_iter);
        for (index, part) in parts.into_iter().enumerate() {
            let folder = in_root(part.get("path").unwrap_or(&part["chart"]["spec"]["chart"]));
            if id.kind != "HelmRelease" && (id.kind != "Application" || wish.manifest.template.is_none()) {
                guesses.extend(editing::in_kustomization(
                    drafts,
                    &folder,
                    &root.join(&*wish.manifest.at.file),
                    wish,
                ));
                continue;
            }
            let (parent, manifest) = parent
                .as_ref()
                .zip(declared.as_ref().and_then(|it| it.declaration.manifest()))
                .ok_or(format!("its values are in {id}, which the checkout does not declare"))?;
            let mut values = Chart::defaults_in(&folder);
            let files = part["helm"]["valueFiles"].as_array().into_iter().flatten().filter_map(Value::as_str);
            files.for_each(|file| editing::merge_values(&mut values, &drafts.value(&folder.join(file))));
            editing::merge_values(&mut values, &own_values(part));
            for edits in editing::value_edits(&values, wish) {
                let edits = of_manager(&manager, index, &edits)?;
                guesses.extend(
                    self.guesses(parent, drafts, Wish { manifest, current: &manager, edits: &edits })
                        .into_iter()
                        .take(2),
                );
            }
        }
        Ok(guesses)
    }
}

/// The values in a HelmRelease's spec, or in one source of an Application.
fn own_values(part: &Value) -> Value {
    let written = part["helm"]["values"]
        .as_str()
        .and_then(|text| Some(tenure_yaml::split(text).first()?.parse().ok()?.value));
    part.get("values").or(part["helm"].get("valuesObject")).cloned().or(written).unwrap_or_default()
}

/// Edits of a chart's values as edits of the manager that holds them. `index` is that of an Application's source.
fn of_manager(manager: &Value, index: usize, edits: &[Edit]) -> Result<Vec<Edit>, String> {
    let below = |prefix: &[&str]| {
        let prefix = Vec::from_iter(prefix.iter().map(|name| Step::Field(name)));
        Vec::from_iter(
            edits
                .iter()
                .map(|edit| Edit::new(&[&prefix[..], &edit.path.steps()].concat(), edit.value.clone())),
        )
    };
    if manager["kind"] == "HelmRelease" {
        return Ok(below(&["spec", "values"]));
    }
    let (key, pointer) = if manager["spec"]["sources"].is_array() {
        ("sources", format!("/{index}"))
    } else {
        ("source", String::new())
    };
    let mut whole = manager["spec"][key].clone();
    let source = whole.pointer_mut(&pointer).ok_or("the Application has no source")?;
    match source["helm"]["values"].as_str().filter(|_| source["helm"]["valuesObject"].is_null()) {
        Some(text) => {
            source["helm"]["values"] =
                editing::rewrite_mapping(text, |values| editing::apply_all(edits, values))?.into()
        }
        None if key == "source" => return Ok(below(&["spec", "source", "helm", "valuesObject"])),
        None => editing::apply_all(&below(&["helm", "valuesObject"]), source),
    }
    Ok(vec![Edit::new(&[Step::Field("spec"), Step::Field(key)], Some(whole))])
}
