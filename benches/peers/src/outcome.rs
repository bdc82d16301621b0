//! What a case expects, so that a limiter that has silently run dry cannot look fast.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Allowed,
    Denied,
    /// Between a fifth and four fifths are allowed.
    Mixed,
}

impl Outcome {
    pub fn assert(self, name: &str, allowed: u64, calls: u64) {
        let expected = match self {
            Self::Allowed => calls..=calls,
            Self::Denied => 0..=0,
            Self::Mixed => calls / 5..=calls * 4 / 5,
        };
        assert!(
            expected.contains(&allowed),
            "{name} allowed {allowed} of {calls}, expected {self:?}"
        );
    }
}
