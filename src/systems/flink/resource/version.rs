//! Releases of Flink itself, as opposed to its operator.

use std::fmt;

/// Major and minor: patch releases do not change what we rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlinkVersion(pub u32, pub u32);

impl FlinkVersion {
    /// Reads the operator's `v1_20` and Flink's own `1.20.5` or `2.1-SNAPSHOT`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let mut parts = text
            .strip_prefix('v')
            .unwrap_or(text)
            .split(['_', '.', '-']);
        Some(Self(
            parts.next()?.parse().ok()?,
            parts.next()?.parse().ok()?,
        ))
    }
}

impl fmt::Display for FlinkVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::FlinkVersion;

    #[test]
    fn reads_both_spellings_and_orders_by_number() {
        for text in ["v1_20", "1.20", "1.20.5", "1.20-SNAPSHOT"] {
            assert_eq!(
                FlinkVersion::parse(text),
                Some(FlinkVersion(1, 20)),
                "{text}"
            );
        }
        for text in ["", "v1", "latest", "1.x", "99999999999.1"] {
            assert_eq!(FlinkVersion::parse(text), None, "{text}");
        }
        assert!(
            FlinkVersion(1, 9) < FlinkVersion(1, 20) && FlinkVersion(1, 20) < FlinkVersion(2, 0)
        );
        assert_eq!(FlinkVersion(1, 20).to_string(), "1.20");
    }
}
