//! Kubernetes quantities, on integers so that equal values are exactly equal.

const NANO: i32 = 9;

/// A quantity in billionths, which is the finest that the server keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

impl Quantity {
    /// `None` for text that is no quantity, or one far beyond what the server can hold.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        let (binary, decimal) = scale(suffix)?;
        let exponent = decimal.checked_add(NANO)?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
        let scaled = digits.checked_mul(1 << binary)?;
        let nanos = match 10i128.checked_pow(exponent.unsigned_abs()) {
            Some(power) if exponent >= 0 => scaled.checked_mul(power)?,
            Some(power) => divide_up(scaled, power),
            None if exponent < 0 || scaled == 0 => scaled.signum(),
            None => return None,
        };
        Some(Self(if text.starts_with('-') { -nanos } else { nanos }))
    }

    pub fn in_units(self) -> f64 {
        self.0 as f64 / 10f64.powi(NANO)
    }

    /// Rounded away from zero to a thousandth, as the server does in resource lists.
    pub(crate) fn to_thousandths(self) -> i128 {
        self.0.signum() * divide_up(self.0.abs(), 1_000_000)
    }
}

fn divide_up(dividend: i128, divisor: i128) -> i128 {
    dividend / divisor + i128::from(dividend % divisor != 0)
}

/// The powers of two and of ten that a suffix stands for.
fn scale(suffix: &str) -> Option<(u32, i32)> {
    Some(match suffix {
        "n" => (0, -9),
        "u" => (0, -6),
        "m" => (0, -3),
        "" => (0, 0),
        "k" => (0, 3),
        "M" => (0, 6),
        "G" => (0, 9),
        "T" => (0, 12),
        "P" => (0, 15),
        "E" => (0, 18),
        "Ki" => (10, 0),
        "Mi" => (20, 0),
        "Gi" => (30, 0),
        "Ti" => (40, 0),
        "Pi" => (50, 0),
        "Ei" => (60, 0),
        _ => (0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (a, b) in [
            ("0.5", "500m"),
            ("1.5Gi", "1536Mi"),
            ("1e3", "1k"),
            ("+2E", "2e18"),
            (".5Ki", "512"),
            ("-1.", "-1000m"),
            ("0.1n", "1n"),
            ("1e-99", "1n"),
            ("0e99", "0"),
        ] {
            assert_eq!(Quantity::parse(a).unwrap(), Quantity::parse(b).unwrap(), "{a} and {b}");
        }
        assert_ne!(Quantity::parse("1Gi"), Quantity::parse("1G"));
        assert_ne!(Quantity::parse("9007199254740993"), Quantity::parse("9007199254740992"));
    }

    #[test]
    fn nonsense_and_overflow_are_not_quantities() {
        for text in ["", "m", "1x", "1.2.3", "--1", "1e", "1e2147483647", "9e99", "1é", "1 Gi"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
