#![cfg(test)]

use std::fs;

use tempfile::TempDir;
use tenure_declare::{Input, Inputs, load};

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Each file declares one object, named `a`.
    fn with(files: &[&str]) -> Self {
        files.iter().fold(Self::new(), |folder, file| folder.write(file, &object("a")))
    }

    fn write(self, file: &str, text: &str) -> Self {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    fn inputs(&self, paths: &[&str]) -> Inputs {
        let inputs = paths.iter().map(|path| Input::Path(self.0.path().join(path))).collect();
        Inputs { inputs, ..Inputs::default() }
    }

    /// The locations of the objects, or the error.
    fn outcome(&self, inputs: &Inputs) -> String {
        let outcome = match load(inputs) {
            Ok(all) => all.iter().map(|one| one.at.to_string()).collect::<Vec<_>>().join(" "),
            Err(error) => error.to_string(),
        };
        outcome.replace(&format!("{}/", self.0.path().display()), "")
    }

    fn read(&self, paths: &[&str]) -> String {
        self.outcome(&self.inputs(paths))
    }

    fn read_recursively(&self, path: &str) -> String {
        self.outcome(&Inputs { recursive: true, ..self.inputs(&[path]) })
    }
}

fn object(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, labels: {{app: {name}}}}}}}\n---\n")
}

#[test]
fn a_folder_gives_its_manifests_by_name() {
    let folder = Folder::with(&["d/c.json", "d/b/x.yaml", "d/a.yml", "d/.h.yaml", "d/n.txt", "d/u.YAML"]);
    assert_eq!(folder.read(&["d"]), "d/.h.yaml:1 d/a.yml:1 d/c.json:1");
    assert_eq!(folder.read_recursively("d"), "d/.h.yaml:1 d/a.yml:1 d/b/x.yaml:1 d/c.json:1");
    assert_eq!(folder.read(&["d/n.txt", "d/b"]), "d/n.txt:1 d/b/x.yaml:1");
}

#[test]
fn a_pattern_is_expanded_unless_a_file_has_its_name() {
    let folder = Folder::with(&["a.yaml", "b.yaml", "[a].yaml", "d/x.yaml", "d/e/y.yaml"]);
    assert_eq!(folder.read(&["?.yaml"]), "a.yaml:1 b.yaml:1");
    assert_eq!(folder.read(&["[^a].yaml"]), "b.yaml:1");
    assert_eq!(folder.read(&["[a].yaml"]), "[a].yaml:1");
    assert_eq!(folder.read(&["**/*.yaml"]), "d/x.yaml:1");
    assert_eq!(folder.read(&["*.json"]), "*.json: no file or folder matches this pattern");
}

#[cfg(unix)]
#[test]
fn links_to_files_are_read_and_links_to_folders_are_not_entered() {
    let folder = Folder::with(&["d/a.yaml"]);
    std::os::unix::fs::symlink(".", folder.0.path().join("d/loop")).unwrap();
    std::os::unix::fs::symlink("a.yaml", folder.0.path().join("d/b.yaml")).unwrap();
    assert_eq!(folder.read_recursively("d"), "d/a.yaml:1 d/b.yaml:1");
}

#[test]
fn objects_and_errors_keep_the_order_of_the_input() {
    let many = object("a").repeat(500);
    let folder =
        Folder::new().write("a", &many).write("b", &(many + &"1\n---\n".repeat(500))).write("c", "[");
    let lines: Vec<_> = (0..500).map(|index| format!("a:{}", 2 * index + 1)).collect();
    assert_eq!(folder.read(&["a"]), lines.join(" "));
    assert_eq!(
        folder.read(&["a", "b", "c", "d"]),
        "b:1001: expected a Kubernetes object, but found a number"
    );
}

#[test]
fn input_without_an_object_is_an_error() {
    let folder = Folder::with(&["d/e/a.yaml"]).write("empty.yaml", "# nothing\n---\n");
    assert_eq!(folder.read(&["empty.yaml"]), "no object is declared in empty.yaml");
    assert_eq!(
        folder.read(&["empty.yaml", "d"]),
        "no object is declared in empty.yaml, d; add -R to read the manifests in subfolders"
    );
    assert_eq!(folder.read(&["typo"]), "typo: no such file or folder");
}

#[test]
fn a_selector_must_select_something() {
    let folder = Folder::new().write("f", &(object("web") + &object("db")));
    let select =
        |text: &str| folder.outcome(&Inputs { selector: text.parse().unwrap(), ..folder.inputs(&["f"]) });
    assert_eq!(select("app=db"), "f:3");
    assert_eq!(select("app=cache"), "the selector matches no object in f (2 declared)");
}

#[test]
fn a_url_is_refused_without_being_repeated() {
    let inputs =
        Inputs { inputs: vec![Input::Path("https://token@localhost/a".into())], ..Inputs::default() };
    assert_eq!(
        load(&inputs).unwrap_err().to_string(),
        "-f does not fetch URLs; pipe the content in, as in `curl -fsSL URL | tenure diff -f -`"
    );
}

#[test]
fn kustomize_needs_a_kustomization() {
    let folder = Folder::with(&["d/a.yaml"]);
    let inputs = Inputs { inputs: vec![Input::Kustomize(folder.0.path().join("d"))], ..Inputs::default() };
    assert_eq!(folder.outcome(&inputs), "d: -k needs a folder that holds a kustomization.yaml");
}
