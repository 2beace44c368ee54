//! Whether a run declares all of a set. Only then may a member that is not declared be called extra, or be pruned.

/// The ways in which the declared objects of a run can be only some of the set's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subset {
    /// `-l` selects some of the declared objects.
    pub has_selector: bool,
    /// The input is only some of the files that `tenure build` wrote.
    pub is_part_of_build: bool,
    /// The declared objects come from a Helm release.
    pub is_release: bool,
    /// `-f` or `-k` replaces the sources of an environment.
    pub replaces_environment: bool,
    /// `--set` names the set, so the environment's own set is not the one in use.
    pub names_own_set: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "--prune needs the whole set, and -l, some files of a build, or sources in place of the environment's give only part of it"
)]
pub struct PartialSet;

impl Subset {
    pub fn is_partial(self) -> bool {
        self.has_selector
            || self.is_part_of_build
            || self.is_release
            || (self.replaces_environment && !self.names_own_set)
    }

    pub fn allow_prune(self) -> Result<(), PartialSet> {
        if self.is_partial() { Err(PartialSet) } else { Ok(()) }
    }
}
