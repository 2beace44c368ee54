//! Says why kustomize failed. Its own message can quote a Secret's values, and ends up in CI logs, so
//! only a recognised cause and a plain path are passed on.

/// Phrases of kustomize's errors, each with Tenure's explanation. One message can hold several phrases, and the first
/// in this list wins.
const CAUSES: [(&str, &str); 12] = [
    ("must specify --enable-helm", "it needs --enable-helm, so pipe its output into `-f -`"),
    ("external plugins disabled", "it needs plugins, so pipe its output into `-f -`"),
    ("cycle detected", "a kustomization includes itself"),
    ("is not in or below", "a file is outside the folder of its kustomization"),
    ("already registered id", "an object is declared twice"),
    ("missing metadata.name", "an object has no name"),
    ("yaml: line", "a file is not valid YAML"),
    ("invalid Kustomization", "a kustomization has an unknown or mistyped field"),
    ("failed to find unique target for patch", "a patch matches no single object"),
    ("invalid literal source", "a generator's literal is not KEY=VALUE"),
    ("git fetch", "a remote resource could not be fetched"),
    ("no such file or directory", "a file is missing"),
];

pub fn explain(stderr: &str) -> String {
    let mut explanation = "kustomize failed".to_owned();
    if let Some(path) = failing_path(stderr) {
        explanation += &format!(" on {path}");
    }
    if let Some((_, cause)) = CAUSES.iter().find(|(phrase, _)| stderr.contains(phrase)) {
        explanation += &format!(": {cause}");
    }
    explanation
}

/// The file that kustomize's message blames. An inline patch or a URL with a token can appear in its place, so only a
/// plain path is returned.
fn failing_path(stderr: &str) -> Option<&str> {
    let (_, rest) = ["evalsymlink failure on '", "resources from '"]
        .iter()
        .find_map(|introduction| stderr.rsplit_once(introduction))?;
    let (path, _) = rest.split_once('\'')?;
    path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::explain;

    #[test]
    fn only_known_causes_and_plain_paths_are_passed_on() {
        for (stderr, explanation) in [
            (
                "Error: loading KV pairs: literal sources [hunter2]: invalid literal source hunter2",
                "kustomize failed: a generator's literal is not KEY=VALUE",
            ),
            (
                "Error: accumulating resources from 's.yaml': MalformedYAMLError: yaml: line 4: hunter2",
                "kustomize failed on s.yaml: a file is not valid YAML",
            ),
            ("Error: evalsymlink failure on '/app/password: hunter2' : hunter2", "kustomize failed"),
        ] {
            assert_eq!(explain(stderr), explanation);
        }
    }
}
