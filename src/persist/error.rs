use core::fmt;

/// The buffer is too short for the state. Save again into a longer one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveError {
    /// The bytes that the state took at that moment.
    pub needed: usize,
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the state needs a buffer of {} bytes", self.needed)
    }
}

impl core::error::Error for SaveError {}

/// Why bytes could not be restored. The limiter is unchanged, so going on with a new
/// one hands out fresh quota: refuse to start, or [`charge`](crate::Limit::charge) it first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RestoreError {
    /// The bytes end early, as after a write that lost power. Use the copy before them.
    Truncated,
    /// The bytes are damaged, or are not saved state.
    Corrupt,
    /// The bytes are in a later format. Restore them with the release that wrote them.
    UnknownVersion,
    /// The state was saved under another algorithm, quota or kind of limiter.
    /// Restore it under that rule, then call `set_rule`.
    OtherRule,
    /// The table was saved under another secret, or by a build that hashes keys differently.
    OtherSecret,
    /// The key has no slot to restore into. Build a larger table.
    TableFull,
}

impl fmt::Display for RestoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Truncated => "the saved state is cut off",
            Self::Corrupt => "the saved state is corrupt",
            Self::UnknownVersion => "the saved state is in a later format",
            Self::OtherRule => "the state was saved under another algorithm or quota",
            Self::OtherSecret => "the table was saved under another secret",
            Self::TableFull => "the table has no room for the key",
        })
    }
}

impl core::error::Error for RestoreError {}
