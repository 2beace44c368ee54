//! The files that a manager may read, by their paths. Nothing is read except through a tree, so no link and no `..` can
//! lead out of it. Paths are relative, with `/`, and the root is `""`.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use tenure_yaml::limits::INPUT_BYTES;

use crate::git::Blobs;
use crate::{Result, failed};

const MOST_LINKS: usize = 40;
const MOST_FILES: usize = 100_000;

#[derive(Clone, Default)]
pub struct Tree(BTreeMap<String, Entry>);

#[derive(Clone)]
pub enum Entry {
    File(Content),
    /// A symbolic link, with its target.
    Link(Box<str>),
    /// A file or folder whose content is not at hand. The text says what it is.
    Unavailable(Arc<str>),
}

impl From<&[u8]> for Entry {
    fn from(bytes: &[u8]) -> Self {
        Self::File(Content::Bytes(bytes.into()))
    }
}

#[derive(Clone)]
pub enum Content {
    Disk(PathBuf),
    Blob(Arc<Blobs>, Box<str>),
    Bytes(Arc<[u8]>),
}

impl Content {
    /// `path` is what messages call the file.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let (mut bytes, limit) = (Vec::new(), INPUT_BYTES as u64 + 1);
        let read = match self {
            Self::Disk(file) => {
                bytes.reserve(4 << 10);
                File::open(file).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map(|_| bytes)
            }
            Self::Blob(blobs, id) => blobs.read(id, limit),
            Self::Bytes(bytes) => Ok(bytes.to_vec()),
        };
        match read.map_err(|cause| failed(format!("{path}: {cause}")))? {
            bytes if bytes.len() > INPUT_BYTES => {
                Err(failed(format!("{path} is larger than {} MiB", INPUT_BYTES >> 20)))
            }
            bytes => Ok(bytes),
        }
    }
}

impl Tree {
    pub fn insert(&mut self, path: String, entry: Entry) {
        self.0.insert(path, entry);
    }

    /// Everything below a folder, in order, each with its path from that folder. Links are not followed.
    pub fn below<'t>(&'t self, folder: &str) -> impl Iterator<Item = (&'t str, &'t Entry)> + use<'t> {
        let prefix = child(folder, "");
        self.0
            .range(prefix.clone()..)
            .map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
    }

    /// The path with every link in it followed. Nothing need be there.
    pub fn resolve(&self, path: &str) -> Result<String> {
        let outside = || failed(format!("{path} leads out of the repository"));
        let (mut resolved, mut rest, mut links) = (String::new(), VecDeque::from_iter(path.split('/')), 0);
        while let Some(name) = rest.pop_front() {
            let next = join(&resolved, name).map_err(|_| outside())?;
            match self.0.get(&next) {
                Some(Entry::Link(target)) if target.starts_with('/') => return Err(outside()),
                Some(Entry::Link(_)) if links == MOST_LINKS => {
                    return Err(failed(format!("{path} is a loop of links")));
                }
                Some(Entry::Link(target)) => {
                    links += 1;
                    target.rsplit('/').for_each(|name| rest.push_front(name));
                }
                Some(Entry::Unavailable(what)) => return Err(failed(format!("{next} is {what}"))),
                Some(Entry::File(_)) | None => resolved = next,
            }
        }
        Ok(resolved)
    }

    pub fn is_folder(&self, resolved: &str) -> bool {
        resolved.is_empty() || self.below(resolved).next().is_some()
    }

    /// The resolved path of a folder that must exist.
    pub fn folder(&self, path: &str) -> Result<String> {
        Some(self.resolve(path)?)
            .filter(|it| self.is_folder(it))
            .ok_or_else(|| failed(format!("there is no folder {path}")))
    }

    pub fn file(&self, path: &str) -> Result<Option<&Content>> {
        Ok(match self.0.get(&self.resolve(path)?) {
            Some(Entry::File(content)) => Some(content),
            _ => None,
        })
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.file(path)?.ok_or_else(|| failed(format!("there is no file {path}")))?.read(path)
    }

    /// Every file below a resolved folder, through links too, each with its path from that folder.
    pub fn files_below(&self, folder: &str) -> Result<Vec<(String, &Content)>> {
        let (mut files, mut folders, mut links) = (Vec::new(), vec![(String::new(), folder.to_owned())], 0);
        while let Some((prefix, folder)) = folders.pop() {
            for (name, _) in self.below(&folder) {
                let (path, target) = (child(&prefix, name), self.resolve(&child(&folder, name))?);
                match self.0.get(&target) {
                    Some(Entry::File(content)) => files.push((path, content)),
                    _ if self.is_folder(&target) => {
                        links += 1;
                        folders.push((path, target));
                    }
                    _ => {}
                }
            }
            if links > MOST_LINKS || files.len() > MOST_FILES {
                return Err(failed(format!("{folder} holds too many files, or a loop of links")));
            }
        }
        Ok(files)
    }
}

pub(crate) fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Follows a relative path from a folder, by its text alone.
pub(crate) fn join(folder: &str, relative: &str) -> Result<String> {
    let outside = || failed(format!("{relative} leads out of the repository"));
    if relative.starts_with('/') {
        return Err(outside());
    }
    let mut names = Vec::from_iter(folder.split('/').filter(|name| !name.is_empty()));
    for name in relative.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop().ok_or_else(outside)?,
            name => names.push(name),
        }
    }
    Ok(names.join("/"))
}

/// A path that a spec gives from the root of the repository, with or without a leading `/`.
pub(crate) fn from_root(path: &str) -> Result<String> {
    join("", path.trim_start_matches('/'))
}

#[cfg(test)]
impl Tree {
    /// Each file is a path and its text. Text that starts with `-> ` is the target of a link.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let entry = |text: &str| match text.strip_prefix("-> ") {
            Some(target) => Entry::Link(target.into()),
            None => text.as_bytes().into(),
        };
        Self(files.iter().map(|(path, text)| ((*path).to_owned(), entry(text))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_followed_inside_the_tree_and_nowhere_else() {
        let tree = Tree::of(&[
            ("base/a.yaml", "a"),
            ("app/base", "-> ../base"),
            ("bad/up", "-> ../../etc"),
            ("bad/root", "-> /etc"),
            ("bad/loop", "-> loop"),
            ("self/again", "-> ."),
        ]);
        assert_eq!(tree.read("app/base/a.yaml"), Ok(b"a".to_vec()));
        assert_eq!(
            Vec::from_iter(tree.files_below("app").unwrap().into_iter().map(|it| it.0)),
            ["base/a.yaml"]
        );
        for path in ["bad/up/passwd", "bad/root/passwd", "../passwd", "app/base/../../x"] {
            assert_eq!(tree.read(path), Err(failed(format!("{path} leads out of the repository"))));
        }
        assert_eq!(tree.read("bad/loop"), Err(failed("bad/loop is a loop of links")));
        assert!(tree.files_below("self").is_err());
    }
}
