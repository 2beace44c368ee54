//! A git checkout: which repository it is, and its files now or at a past commit.

use std::collections::HashSet;
use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::{fs, io, thread};

use tenure_declare::editing::Drafts;

use crate::git::{self, Blobs};
use crate::memo::Memo;
use crate::tree::{Content, Entry, Tree, child};
use crate::url::RepoUrl;
use crate::{Result, failed};

/// `DIR`, or `DIR=URL` for a checkout that the cluster knows by a URL that is none of its remotes. In place of the URL
/// can stand a Flux source, as `GitRepository/NAMESPACE/NAME`.
#[derive(Clone, Debug)]
pub struct CheckoutName {
    pub folder: PathBuf,
    pub url: Option<String>,
}

impl FromStr for CheckoutName {
    type Err = Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Infallible> {
        Ok(Self::within(Path::new(""), text))
    }
}

impl CheckoutName {
    /// Reads a name whose folder is relative to `base`.
    pub fn within(base: &Path, text: &str) -> Self {
        let (folder, url) = match text.split_once('=').filter(|_| !base.join(text).is_dir()) {
            Some((folder, url)) => (folder, Some(url.to_owned())),
            None => (text, None),
        };
        Self { folder: base.join(folder).components().collect(), url }
    }

    /// A hash that changes when the checkout's commit or one of its files does.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let root = root_of(&self.folder).unwrap_or_default();
        let status = git::status(&root).unwrap_or_default();
        for path in &status.changed {
            fs::metadata(root.join(path)).ok().map(|it| (it.len(), it.modified().ok())).hash(&mut hasher);
        }
        (status.head, status.changed).hash(&mut hasher);
        hasher.finish()
    }

    /// Whether the folder is in a checkout that declares an object of Flux or Argo CD.
    pub fn declares_managers(&self) -> bool {
        let api =
            r"^(apiVersion: *.?(kustomize|helm)\.toolkit\.fluxcd\.io/|kind: *.?Application(Set)?.?\s*$)";
        git::output(&self.folder, &["grep", "--quiet", "--untracked", "-E", api, "--", ":/"]).is_ok()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CheckoutError(pub(crate) String);

impl CheckoutError {
    pub(crate) fn of_revision(revision: &str, cause: String) -> Self {
        Self(format!("--base {revision}: {cause}"))
    }
}

pub struct Checkout {
    /// The folder as the user named it.
    pub(crate) name: String,
    pub(crate) root: PathBuf,
    pub(crate) urls: Vec<RepoUrl>,
    pub(crate) head: Option<String>,
    pub(crate) is_modified: bool,
    pub(crate) work_tree: Arc<Tree>,
    commits: Memo<Result<Arc<Tree>>>,
}

impl Checkout {
    pub fn open(name: &CheckoutName) -> std::result::Result<Self, CheckoutError> {
        let refuse =
            |cause| CheckoutError(format!("{}: --repo needs a git checkout: {cause}", name.folder.display()));
        let root = root_of(&name.folder).map_err(refuse)?;
        let (status, remotes) = thread::scope(|scope| {
            let remotes = scope.spawn(|| git::remotes(&root));
            (git::status(&root), remotes.join().unwrap_or_default())
        });
        let status = status.map_err(refuse)?;
        let mut work_tree = Tree::default();
        let ignored = HashSet::from_iter(status.ignored);
        list_files(&root, "", &ignored, &mut work_tree).map_err(|cause| refuse(cause.to_string()))?;
        mark_submodules(&root, &mut work_tree);
        Ok(Self {
            name: name.folder.display().to_string(),
            urls: remotes.iter().chain(&name.url).map(|url| RepoUrl::new(url)).collect(),
            head: status.head,
            is_modified: !status.changed.is_empty(),
            work_tree: Arc::new(work_tree),
            commits: Memo::default(),
            root,
        })
    }

    pub(crate) fn is_at(&self, url: &RepoUrl) -> bool {
        self.urls.iter().any(|own| own.is_same(url))
    }

    /// The commit that a controller's revision names, as in `main@sha1:ID`. The digest of an artifact names none.
    pub(crate) fn commit_in<'r>(&self, revision: &'r str) -> Option<&'r str> {
        let id = revision.rsplit([':', '/', '@']).next()?;
        (id.len() == self.head.as_ref()?.len() && id.bytes().all(|it| it.is_ascii_hexdigit())).then_some(id)
    }

    pub(crate) fn at_commit(&self, commit: &str) -> Result<Arc<Tree>> {
        if self.head.as_deref() == Some(commit) && !self.is_modified {
            return Ok(self.work_tree.clone());
        }
        self.commits.get(commit.to_owned(), || tree_of(&self.root, commit))
    }

    /// Makes this checkout look as if the drafts had been saved.
    pub fn add_drafts(&mut self, drafts: &Drafts) {
        let root = self.root.canonicalize().unwrap_or_else(|_| self.root.clone());
        for (file, changed) in drafts.iter() {
            let Ok(within) = file.strip_prefix(&root) else { continue };
            let path = Vec::from_iter(within.iter().map(|name| name.to_string_lossy())).join("/");
            Arc::make_mut(&mut self.work_tree)
                .insert(path, changed.encoded(&changed.after).as_slice().into());
            self.is_modified = true;
        }
    }

    /// Makes this checkout look as if a revision were checked out.
    pub fn rewind(&mut self, revision: &str) -> std::result::Result<(), CheckoutError> {
        let refuse = |cause| CheckoutError::of_revision(revision, cause);
        let commit = git::commit_of(&self.root, revision).map_err(refuse)?;
        self.work_tree = self.at_commit(&commit).map_err(|it| refuse(it.cause().to_owned()))?;
        (self.head, self.is_modified) = (Some(commit), false);
        Ok(())
    }
}

pub(crate) fn tree_of(root: &Path, commit: &str) -> Result<Arc<Tree>> {
    let listing = git::output(root, &["ls-tree", "-r", "-z", commit]).map_err(failed)?;
    let blobs = Arc::new(Blobs::open(root).map_err(|cause| failed(cause.to_string()))?);
    let mut tree = Tree::default();
    for (about, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
        let content = Content::Blob(blobs.clone(), about.rsplit(' ').next().unwrap_or_default().into());
        let entry = match about.split(' ').next() {
            Some("120000") => Entry::Link(String::from_utf8_lossy(&content.read(path)?).into()),
            Some("160000") => Entry::Unavailable("a submodule".into()),
            _ => Entry::File(content),
        };
        tree.insert(path.to_owned(), entry);
    }
    Ok(Arc::new(tree))
}

pub(crate) fn root_of(folder: &Path) -> std::result::Result<PathBuf, String> {
    Ok(git::output(folder, &["rev-parse", "--show-toplevel"])?.trim_end_matches(['\r', '\n']).into())
}

/// Lists what a commit of everything would hold. It follows no link, so it cannot leave the checkout.
pub(crate) fn list_files(
    folder: &Path,
    prefix: &str,
    ignored: &HashSet<String>,
    tree: &mut Tree,
) -> io::Result<()> {
    for found in fs::read_dir(folder)? {
        let found = found?;
        let (name, kind) = (found.file_name(), found.file_type()?);
        let path = child(prefix, &name.to_string_lossy());
        if name == ".git" || ignored.contains(&path) {
            continue;
        }
        if kind.is_dir() {
            if let Err(cause) = list_files(&found.path(), &path, ignored, tree) {
                tree.insert(path, Entry::Unavailable(format!("unreadable: {cause}").into()));
            }
        } else if kind.is_symlink() {
            tree.insert(path, Entry::Link(fs::read_link(found.path())?.to_string_lossy().into()));
        } else if kind.is_file() {
            tree.insert(path, Entry::File(Content::Disk(found.path())));
        }
    }
    Ok(())
}

/// A submodule that is not checked out is an empty folder, which must not pass for one that declares nothing.
fn mark_submodules(root: &Path, tree: &mut Tree) {
    for path in submodules(tree) {
        if !tree.is_folder(&path) && root.join(&path).is_dir() {
            tree.insert(path, Entry::Unavailable("a submodule that is not checked out".into()));
        }
    }
}

pub(crate) fn submodules(tree: &Tree) -> Vec<String> {
    let listing = tree.read(".gitmodules").unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let settings = listing.lines().filter_map(|line| line.split_once('='));
    settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim().to_owned()).collect()
}
