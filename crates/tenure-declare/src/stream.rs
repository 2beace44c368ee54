//! Reads one file or pipe into manifests.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use tenure_core::manifest::{Manifest, parse_document, parse_stream};
use tenure_yaml::limits;

use crate::composites::document::expand;
use crate::{LoadError, parallel};

pub(crate) fn load_file(path: &Path) -> Result<Vec<Manifest>, LoadError> {
    parse(&path.to_string_lossy(), &read_file(path)?)
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, LoadError> {
    read(&path.to_string_lossy(), File::open(path).map_err(|cause| LoadError::unreadable(path, cause))?)
}

/// Whether at least one document of the file is a Kubernetes object.
pub(crate) fn has_manifests(path: &Path) -> bool {
    let text = crate::text_of_file(&path.to_string_lossy()).unwrap_or_default();
    parse_stream(&Arc::from(""), &text).any(|manifest| manifest.is_ok())
}

pub(crate) fn load(name: &str, reader: impl Read) -> Result<Vec<Manifest>, LoadError> {
    parse(name, &read(name, reader)?)
}

/// Stops at the limit, so that an endless pipe ends too.
pub(crate) fn read(name: &str, reader: impl Read) -> Result<Vec<u8>, LoadError> {
    // Most manifests fit, and so take one read.
    let mut bytes = Vec::with_capacity(16 << 10);
    match reader.take(limits::INPUT_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(length) if length > limits::INPUT_BYTES => Err(LoadError::TooLarge { input: name.to_owned() }),
        Ok(_) => Ok(bytes),
        Err(cause) => Err(LoadError::Unreadable { input: name.to_owned(), cause }),
    }
}

fn parse(name: &str, bytes: &[u8]) -> Result<Vec<Manifest>, LoadError> {
    let (file, text) = (Arc::from(name), tenure_yaml::decode(bytes));
    parallel::try_flat_map(&tenure_yaml::split(&text), |document| {
        expand(parse_document(&file, document).into_iter().collect::<Result<_, _>>()?, Some(document))
    })
}

/// As [`load`], but does not expand composites, so that the objects match those that kustomize sees.
pub(crate) fn load_unexpanded(name: &str, reader: impl Read) -> Result<Vec<Manifest>, LoadError> {
    let (file, bytes) = (Arc::from(name), read(name, reader)?);
    parallel::try_flat_map(&tenure_yaml::split(&tenure_yaml::decode(&bytes)), |document| {
        Ok(parse_document(&file, document).into_iter().collect::<Result<_, _>>()?)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_endless_pipe_is_refused() {
        let error = super::load("<stdin>", std::io::repeat(b' ')).unwrap_err();
        assert_eq!(error.to_string(), "<stdin>: the input is larger than 256 MiB");
    }
}
