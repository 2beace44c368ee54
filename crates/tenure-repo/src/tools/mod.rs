//! Runs kustomize and Helm on copies of files, as seldom as it can.

mod cache;
mod program;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fs, io, thread};

use parking_lot::{Condvar, Mutex};
use sha2::{Digest, Sha256};
use tenure_yaml::limits::INPUT_BYTES;

use self::cache::Cache;
use self::program::Program;
pub(crate) use self::program::Tool;
use crate::memo::Memo;
use crate::{Result, failed};

/// In an argument, this stands for the folder that holds the copies. No real argument can contain it.
pub(crate) const STAGE: char = '\0';

#[derive(Clone, Debug)]
pub struct Options {
    pub allowed: Allowed,
    /// How long one run of a program may take.
    pub timeout: Duration,
    pub cache_dir: Option<PathBuf>,
    /// Whether to find the file of each object that kustomize builds, which takes one more reading of the files.
    pub locates: bool,
}

/// What the user lets a checkout do beyond reading its own files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    /// Fetch remote bases, charts and chart dependencies.
    pub remote: bool,
    /// Run kustomize's plugins, exec functions and `helmCharts`.
    pub plugins: bool,
}

/// One run of a program, with all that its output depends on.
#[derive(Default)]
pub(crate) struct Run {
    pub arguments: Vec<String>,
    pub variables: Vec<(&'static str, &'static str)>,
    files: BTreeMap<String, Vec<u8>>,
    size: usize,
    /// The program fetches or runs something, so the files do not determine its output.
    pub reaches_out: bool,
    pub has_secrets: bool,
}

impl Run {
    pub fn add_file(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        // On Windows such a name would be a path of its own.
        if cfg!(windows) && path.contains(['\\', ':']) {
            return Err(failed(format!("{path} is not a valid file name")));
        }
        self.size += bytes.len();
        if self.size > INPUT_BYTES {
            return Err(failed(format!("its files are larger than {} MiB", INPUT_BYTES >> 20)));
        }
        self.files.insert(path.to_owned(), bytes);
        Ok(())
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    fn key(&self, program: &Program) -> String {
        let words = [&program.identity].into_iter().chain(&self.arguments).map(String::as_bytes);
        let variables = self.variables.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
        let files = self.files().flat_map(|(path, bytes)| [path.as_bytes(), bytes]);
        let mut hasher = Sha256::new();
        for part in words.chain(variables).chain(files) {
            hasher.update(part.len().to_le_bytes());
            hasher.update(part);
        }
        hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Writes the files into a new folder that only the user can read.
    fn stage(&self) -> io::Result<tempfile::TempDir> {
        let stage = private_folder()?;
        for (path, bytes) in self.files() {
            let path = stage.path().join(path);
            fs::create_dir_all(path.parent().unwrap_or(stage.path()))?;
            // Any file may be an exec function, if those are allowed.
            write_private(&path, bytes, self.reaches_out)?;
        }
        Ok(stage)
    }
}

/// A temporary folder that only the user can read.
pub(crate) fn private_folder() -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("tenure-").tempdir()
}

#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn write_private(path: &Path, bytes: &[u8], can_run: bool) -> io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if can_run { 0o700 } else { 0o600 });
    io::Write::write_all(&mut options.write(true).create(true).open(path)?, bytes)
}

pub(crate) struct Tools {
    pub allowed: Allowed,
    pub locates: bool,
    timeout: Duration,
    kustomize: OnceLock<Result<Program>>,
    helm: OnceLock<Result<Program>>,
    outputs: Memo<Result<Arc<str>>>,
    cache: Option<Cache>,
    /// How many more programs may run now. Callers have more threads than there are cores, since they also wait for the
    /// cluster.
    idle_cores: (Mutex<usize>, Condvar),
}

impl Tools {
    pub fn new(options: &Options) -> Self {
        Self {
            allowed: options.allowed,
            locates: options.locates,
            timeout: options.timeout,
            kustomize: OnceLock::new(),
            helm: OnceLock::new(),
            outputs: Memo::default(),
            cache: options.cache_dir.as_deref().map(Cache::new),
            idle_cores: (Mutex::new(thread::available_parallelism().map_or(1, usize::from)), Condvar::new()),
        }
    }

    /// What the program prints.
    pub fn output(&self, tool: Tool, run: &Run) -> Result<Arc<str>> {
        let program = if tool == Tool::Helm { &self.helm } else { &self.kustomize };
        let program =
            program.get_or_init(|| Program::find(tool, self.timeout)).as_ref().map_err(Clone::clone)?;
        let key = run.key(program);
        let cache = self.cache.as_ref().filter(|_| !run.reaches_out && !run.has_secrets);
        self.outputs.get(key.clone(), || {
            if let Some(output) = cache.and_then(|cache| cache.load(&key)) {
                return Ok(output.into());
            }
            let output = self.on_a_core(|| {
                let stage =
                    run.stage().map_err(|cause| failed(format!("its files cannot be copied: {cause}")))?;
                program.output(run, stage.path(), self.timeout)
            })?;
            _ = cache.map(|cache| cache.store(&key, &output));
            Ok(output.into())
        })
    }

    fn on_a_core<T>(&self, work: impl FnOnce() -> T) -> T {
        let (idle, freed) = &self.idle_cores;
        let mut count = idle.lock();
        freed.wait_while(&mut count, |count| *count == 0);
        *count -= 1;
        drop(count);
        let result = work();
        *idle.lock() += 1;
        freed.notify_one();
        result
    }
}

fn in_stage(argument: &str, stage: &Path) -> String {
    argument.replace(STAGE, &stage.to_string_lossy())
}
