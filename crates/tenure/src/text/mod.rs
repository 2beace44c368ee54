//! Reports as text for a terminal. All text from a cluster or a file goes through [`style`], which keeps it
//! from being taken for control sequences.

pub mod drift;
mod field;
pub mod style;
mod values;
pub mod words;

use tenure_core::Gap;

use self::style::{CAUTION, paint, plain};

/// More would bury the answer.
const GAPS_SHOWN: usize = 8;

/// A line for each thing that could not be observed.
pub fn gaps(gaps: &[Gap]) -> String {
    let label = paint(CAUTION, "not observed:");
    let mut details: Vec<&str> = gaps.iter().map(|gap| gap.detail.as_str()).collect();
    details.sort_unstable();
    details.dedup();
    let mut text: String =
        details.iter().take(GAPS_SHOWN).map(|detail| format!("{label} {}\n", plain(detail))).collect();
    if details.len() > GAPS_SHOWN {
        text += &format!("{label} {} more, which -o json lists\n", details.len() - GAPS_SHOWN);
    }
    text
}
