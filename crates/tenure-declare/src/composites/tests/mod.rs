mod mistakes;
mod objects;
mod selectors;

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use tenure_core::manifest::Manifest;

use crate::{Input, Inputs, load, stream};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn values(manifests: Vec<Manifest>) -> Vec<Value> {
    manifests.iter().map(|manifest| serde_json::from_str(manifest.json.get()).unwrap()).collect()
}

/// The objects of the examples that match a glob.
fn examples(names: &str) -> Vec<Value> {
    let inputs = vec![Input::Path(in_repository(&format!("examples/composites/{names}.yaml")))];
    values(load(&Inputs { inputs, ..Inputs::default() }).unwrap())
}

/// A composite named `a`, whose `spec` key is on line 4.
fn document(kind: &str, spec: &str) -> String {
    format!("apiVersion: tenure.dev/v1\nkind: {kind}\nmetadata: {{name: a, namespace: demo}}\nspec: {spec}\n")
}

fn read(text: &str) -> Result<Vec<Manifest>, String> {
    stream::load("app.yaml", text.as_bytes()).map_err(|error| error.to_string())
}

#[test]
fn the_schema_file_is_the_one_that_the_types_give() {
    let (file, derived) = (in_repository("schema/composites.json"), super::json_schema());
    if env::var_os("TENURE_REWRITE").is_some() {
        fs::write(&file, format!("{derived:#}\n")).unwrap();
    }
    let stored: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert!(stored == derived, "run `TENURE_REWRITE=1 cargo test -p tenure-declare schema_file`");
}
