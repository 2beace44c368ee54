//! The files that Flux leaves out of a source. The patterns are those of `.gitignore`, but the last that matches wins,
//! even for a file in a folder that an earlier one excluded.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::tree::{Tree, child, file_name, parent};
use crate::{Result, failed};

const ALWAYS: &str = ".git/ .gitignore .gitmodules .gitattributes";
/// These apply only to a source that has no patterns of its own.
const BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml \
    .goreleaser.yml .sops.yaml .flux.yaml";

pub struct SourceIgnore {
    globs: GlobSet,
    /// For each glob: whether it excludes, as opposed to including again.
    excludes: Vec<bool>,
}

impl SourceIgnore {
    /// `of_spec` is the source's own `ignore`, which comes after the tree's `.sourceignore` files.
    pub fn new(tree: &Tree, of_spec: &str) -> Result<Self> {
        let mut files = Vec::from_iter(
            tree.below("").map(|(path, _)| path).filter(|path| file_name(path) == ".sourceignore"),
        );
        files.sort_by_key(|path| path.matches('/').count());
        let read = |path| Ok((parent(path), String::from_utf8_lossy(&tree.read(path)?).into_owned()));
        let lists =
            files.into_iter().map(read).chain([Ok(("", of_spec.to_owned()))]).collect::<Result<Vec<_>>>()?;
        let own =
            lists.iter().flat_map(|(folder, list)| list.lines().map(move |line| (*folder, line.trim_end())));
        let own = Vec::from_iter(own.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')));
        let defaults = [ALWAYS, if own.is_empty() { BY_DEFAULT } else { "" }];

        let (mut globs, mut excludes) = (GlobSetBuilder::new(), Vec::new());
        for (folder, line) in
            defaults.iter().flat_map(|list| list.split_whitespace()).map(|line| ("", line)).chain(own)
        {
            let pattern = line.strip_prefix('!').unwrap_or(line);
            let name = pattern.trim_end_matches('/');
            let anywhere = if name.contains('/') { "" } else { "**/" };
            let path = child(
                &globset::escape(folder),
                &format!("{anywhere}{}", without_alternatives(name.trim_start_matches('/'))),
            );
            let as_file = (!pattern.ends_with('/')).then(|| path.clone());
            // Flux skips a pattern that is not valid.
            for glob in as_file.into_iter().chain([path + "/**"]).filter_map(|path| glob(&path)) {
                globs.add(glob);
                excludes.push(!line.starts_with('!'));
            }
        }
        Ok(Self {
            globs: globs.build().map_err(|_| failed("its source has too many ignore patterns"))?,
            excludes,
        })
    }

    pub fn covers(&self, path: &str) -> bool {
        self.globs.matches(path).into_iter().max().is_some_and(|last| self.excludes.get(last) == Some(&true))
    }
}

/// A pattern for paths, in which `*` stays within one name.
pub(crate) fn glob(pattern: &str) -> Option<Glob> {
    GlobBuilder::new(pattern).literal_separator(true).backslash_escape(true).build().ok()
}

/// In Go's patterns, braces are plain characters.
pub(super) fn without_alternatives(pattern: &str) -> String {
    pattern.replace('{', "[{]").replace('}', "[}]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_pattern_wins_and_any_pattern_replaces_the_defaults() {
        let paths = [
            "apps/a.yaml",
            "apps/test/b.yaml",
            "apps/c.md",
            "docs/d.yaml",
            ".github/ci.yaml",
            "apps/.sops.yaml",
        ];
        let kept = |files: &[(&str, &str)], of_spec| {
            let ignore = SourceIgnore::new(&Tree::of(files), of_spec).unwrap();
            Vec::from_iter(paths.into_iter().filter(|path| !ignore.covers(path))).join(" ")
        };
        assert_eq!(kept(&[], ""), "apps/a.yaml apps/test/b.yaml apps/c.md docs/d.yaml");
        assert_eq!(kept(&[], "apps/\r\ndocs"), ".github/ci.yaml");
        let files = [(".sourceignore", "# all but\n*\n!/apps/\n"), ("apps/.sourceignore", "/test\n*.md\n")];
        assert_eq!(kept(&files, ""), "apps/a.yaml apps/.sops.yaml");
        assert_eq!(kept(&files, "!c.md\n.*"), "apps/a.yaml apps/c.md");
    }
}
