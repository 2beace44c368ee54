//! Finds the source file of each object that kustomize builds.
//!
//! kustomize records origins only if the topmost kustomization asks for them, so a temporary kustomization is wrapped
//! around the user's. That can change the objects: a replacement may copy the annotation, and the user's own
//! `buildMetadata` is overridden. So this second build is used only for locations, and may fail without harm.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use serde_json::json;
use tempfile::TempDir;
use tenure_core::ObjectRef;
use tenure_core::manifest::{Location, Manifest};

use crate::stream;

/// The output of a build with origins, which are relative to `wrapper`.
pub(super) struct Annotated {
    wrapper: TempDir,
    output: Vec<u8>,
}

pub(super) fn build_annotated(folder: &Path) -> Option<Annotated> {
    let wrapper = tempfile::tempdir().ok()?;
    // kustomize takes no absolute path to a folder.
    let base = relative(&folder.canonicalize().ok()?, &wrapper.path().canonicalize().ok()?);
    let kustomization = json!({"resources": [base.to_str()?], "buildMetadata": ["originAnnotations"]});
    fs::write(wrapper.path().join("kustomization.yaml"), kustomization.to_string()).ok()?;
    let (_, output) = super::build(wrapper.path()).ok()?;
    output.status.success().then_some(Annotated { wrapper, output: output.stdout })
}

#[derive(Default)]
pub(super) struct Origins {
    files: HashMap<ObjectRef, PathBuf>,
    /// The objects of each source file that has been read.
    sources: HashMap<PathBuf, SourceFile>,
}

/// The lines of one file's objects, indexed by kind, then length of name, then name, then namespace.
#[derive(Default)]
struct SourceFile(HashMap<String, BTreeMap<usize, HashMap<String, Lines>>>);

type Lines = HashMap<String, usize>;

impl SourceFile {
    fn of(manifests: Vec<Manifest>) -> Self {
        let mut source = Self::default();
        for Manifest { kind, name, namespace, at, .. } in manifests {
            let names = source.0.entry(kind).or_default().entry(name.len()).or_default();
            names.entry(name).or_default().insert(namespace, at.line);
        }
        source
    }

    /// The line of the object that `built` was made from. kustomize may have added a prefix and a suffix to the name
    /// and changed the namespace, so the longest name that `built`'s name contains is chosen.
    fn line_of(&self, built: &Manifest) -> Option<usize> {
        let lines = self.0.get(&built.kind)?.iter().rev().find_map(|(length, names)| {
            (0..built.name.len()).find_map(|start| names.get(built.name.get(start..start + length)?))
        })?;
        lines.get(&built.namespace).or_else(|| lines.values().max()).copied()
    }
}

impl Origins {
    pub(super) fn read(folder: &Path, Annotated { wrapper, output }: &Annotated) -> Self {
        let here = env::current_dir().and_then(fs::canonicalize).ok().filter(|_| folder.is_relative());
        let origin = |manifest: &Manifest| {
            let file = wrapper.path().join(local_origin(manifest)?).canonicalize().ok()?;
            Some((identity(manifest), here.as_ref().map(|here| relative(&file, here)).unwrap_or(file)))
        };
        let manifests = stream::load_unexpanded("", output.as_slice()).unwrap_or_default();
        Self { files: manifests.iter().filter_map(origin).collect(), sources: HashMap::new() }
    }

    pub(super) fn locate(&mut self, built: &Manifest) -> Option<Location> {
        let file = self.files.get(&identity(built))?;
        let read = || stream::load_unexpanded("", fs::File::open(file).ok()?).ok();
        let source =
            self.sources.entry(file.clone()).or_insert_with(|| SourceFile::of(read().unwrap_or_default()));
        Some(Location { file: file.to_string_lossy().into(), line: source.line_of(built).unwrap_or(1) })
    }
}

/// The file that declares an object or configures its generator, unless it is in a remote repository.
fn local_origin(manifest: &Manifest) -> Option<String> {
    let annotation = manifest.annotation("config.kubernetes.io/origin")?;
    let origin = tenure_yaml::split(&annotation).first()?.parse().ok()?.value;
    let path = origin["path"].as_str().or(origin["configuredIn"].as_str())?;
    origin["repo"].is_null().then(|| path.to_owned())
}

fn identity(manifest: &Manifest) -> ObjectRef {
    ObjectRef::new(&manifest.api.group, &manifest.kind, &manifest.namespace, &manifest.name)
}

/// The relative path from one canonical path to another.
pub(super) fn relative(to: &Path, from: &Path) -> PathBuf {
    let shared = to.components().zip(from.components()).take_while(|(to, from)| to == from).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_object_is_traced_to_its_line_unless_it_is_remote() {
        let pod = |name: &str, origin: &str| {
            let metadata = json!({"name": name, "annotations": {"config.kubernetes.io/origin": origin}});
            format!("---\n{}\n", json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}))
        };
        let wrapper = tempfile::tempdir().unwrap();
        let folder = wrapper.path().canonicalize().unwrap();
        fs::write(folder.join("pods.yaml"), pod("web", "") + &pod("web-cache", "")).unwrap();
        let output = pod("prod-web-cache", "path: pods.yaml") + &pod("web", "{path: pods.yaml, repo: r}");
        let built = stream::load("", output.as_bytes()).unwrap();

        let annotated = Annotated { wrapper, output: output.into() };
        let mut origins = Origins::read(&folder, &annotated);
        let source = Location { file: folder.join("pods.yaml").to_string_lossy().into(), line: 4 };
        assert_eq!(origins.locate(&built[0]), Some(source));
        assert_eq!(origins.locate(&built[1]), None);
    }
}
