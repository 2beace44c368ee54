//! What to do about a write that would make new drift.

use jiff::Timestamp;

use super::{Grant, Mode};
use crate::Gap;

#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    Deny,
    /// Let the write through with a warning, and write an `EditRecord` once it is stored.
    Warn(Warning),
}

/// Why a write is let through although it makes drift.
#[derive(Debug, PartialEq, Eq)]
pub enum Warning {
    WarnMode,
    BreakGlass {
        until: Timestamp,
        reason: String,
    },
    /// The user may have a BreakGlass that the guard cannot see.
    BreakGlassesUnreadable,
    /// The write may agree with a version of the sources that the guard cannot read.
    SourcesOutdated,
}

impl Decision {
    /// `grant` is the user's unexpired BreakGlass, or the gap that hides whether there is one.
    pub fn of(mode: Mode, grant: Result<Option<Grant>, Gap>, are_sources_outdated: bool) -> Self {
        Self::Warn(match (grant, mode) {
            (Ok(Some(grant)), _) => Warning::BreakGlass { until: grant.expiry(), reason: grant.spec.reason },
            (_, Mode::Warn) => Warning::WarnMode,
            (Err(_), Mode::Deny) => Warning::BreakGlassesUnreadable,
            (Ok(None), Mode::Deny) if are_sources_outdated => Warning::SourcesOutdated,
            (Ok(None), Mode::Deny) => return Self::Deny,
        })
    }
}

/// Only the guard may write `EditRecord`s, or a user could erase an edit of their own. Until the guard has learnt its
/// own user name anybody may, since it would otherwise deny itself.
pub fn may_write_edit_records(user: &str, guards_user: Option<&str>) -> bool {
    guards_user.is_none_or(|own| own == user)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reason;
    use crate::guard::BreakGlass;

    #[test]
    fn a_write_is_denied_only_if_the_guard_knows_all_that_could_excuse_it() {
        let gap = || Err(Gap::new(&BreakGlass::kind(), "", Reason::Denied, "forbidden"));
        assert_eq!(Decision::of(Mode::Deny, Ok(None), false), Decision::Deny);
        for (mode, grant, is_outdated, warning) in [
            (Mode::Deny, gap(), false, Warning::BreakGlassesUnreadable),
            (Mode::Deny, Ok(None), true, Warning::SourcesOutdated),
            (Mode::Warn, Ok(None), false, Warning::WarnMode),
            (Mode::Warn, gap(), true, Warning::WarnMode),
        ] {
            assert_eq!(Decision::of(mode, grant, is_outdated), Decision::Warn(warning));
        }
    }

    #[test]
    fn a_break_glass_gives_its_reason_in_either_mode() {
        for mode in [Mode::Warn, Mode::Deny] {
            let spec = BreakGlass { user: "alice".into(), reason: "outage".into(), minutes: 1 };
            let grant = Grant { namespace: "shop".into(), created: Timestamp::UNIX_EPOCH, spec };
            let warning = Warning::BreakGlass { until: Timestamp::constant(60, 0), reason: "outage".into() };
            assert_eq!(Decision::of(mode, Ok(Some(grant)), true), Decision::Warn(warning));
        }
    }

    #[test]
    fn edit_records_are_protected_once_the_guard_knows_its_own_name() {
        let answers = [None, Some("alice"), Some("guard")].map(|own| may_write_edit_records("alice", own));
        assert_eq!(answers, [true, true, false]);
    }
}
