//! Delays between attempts.

use core::iter::FusedIterator;
use core::time::Duration;

use fastrand::Rng;

use crate::math::mul_high;
use crate::time::saturating_nanos;

/// How a delay is randomised, so that clients that failed together do not retry together.
///
/// Below, `d` is the delay without jitter, already capped. Every range ends at or below the cap,
/// so delays that have reached it stay spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Jitter {
    /// Exactly `d`.
    None,
    /// From zero to `d`.
    Full,
    /// From half of `d` to `d`.
    Equal,
    /// From the first delay to three times the previous one, or to the cap if that is less.
    Decorrelated,
}

/// A schedule of delays: constant, or doubling up to a hard cap.
///
/// ```
/// use core::time::Duration;
/// use ratecore::client::{Backoff, Jitter};
///
/// const BACKOFF: Backoff = Backoff::exponential(Duration::from_secs(1), Duration::from_secs(5));
///
/// let plain = BACKOFF.jitter(Jitter::None).delays_with_seed(0);
/// assert!(plain.map(|delay| delay.as_secs()).take(5).eq([1, 2, 4, 5, 5]));
/// assert!(BACKOFF.delay(u32::MAX, 7) <= Duration::from_secs(5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Backoff {
    /// Nanoseconds, at most `cap`.
    first: u64,
    cap: u64,
    /// How often `first` can double before it passes `cap`.
    doublings: u32,
    jitter: Jitter,
}

impl Backoff {
    /// Starts at `first` and doubles, never passing `cap`, with [`Jitter::Full`].
    ///
    /// Durations beyond 584 years count as 584 years.
    pub const fn exponential(first: Duration, cap: Duration) -> Self {
        let (first, cap) = (saturating_nanos(first), saturating_nanos(cap));
        let cap = if first == 0 { 0 } else { cap };
        let first = if first < cap { first } else { cap };
        let gap = first.leading_zeros() - cap.leading_zeros();
        let doublings = if first << gap > cap { gap - 1 } else { gap };
        Self { first, cap, doublings, jitter: Jitter::Full }
    }

    /// The same delay every time, with [`Jitter::None`].
    pub const fn constant(delay: Duration) -> Self {
        Self::exponential(delay, delay).jitter(Jitter::None)
    }

    /// Replaces the jitter.
    #[must_use]
    pub const fn jitter(self, jitter: Jitter) -> Self {
        Self { jitter, ..self }
    }

    /// The delay after failed attempt number `attempt`, counting from zero, in constant time.
    ///
    /// The same arguments give the same delay, so give each client its own `seed`. Having no
    /// previous delay to go by, [`Jitter::Decorrelated`] takes the one without jitter.
    #[inline]
    pub fn delay(&self, attempt: u32, seed: u64) -> Duration {
        // Apart from the low bits, where consecutive seeds differ.
        let mut rng = Rng::with_seed(seed ^ (u64::from(attempt) << 32));
        let range = self.range(attempt, self.plain(attempt.saturating_sub(1)));
        Duration::from_nanos(range.pick(&mut rng))
    }

    /// The endless sequence of delays, seeded by the operating system.
    #[cfg(feature = "std")]
    pub fn delays(&self) -> Delays {
        self.delays_with_seed(crate::entropy())
    }

    /// The endless sequence of delays that `seed` gives.
    pub const fn delays_with_seed(&self, seed: u64) -> Delays {
        Delays { backoff: *self, attempt: 0, previous: self.first, rng: Rng::with_seed(seed) }
    }

    #[inline]
    fn plain(&self, attempt: u32) -> u64 {
        if attempt <= self.doublings { self.first.wrapping_shl(attempt) } else { self.cap }
    }

    #[inline]
    fn range(&self, attempt: u32, previous: u64) -> Range {
        let plain = self.plain(attempt);
        let (least, most) = match self.jitter {
            Jitter::None => (plain, plain),
            Jitter::Full => (0, plain),
            Jitter::Equal => (plain - plain / 2, plain),
            Jitter::Decorrelated => (self.first, previous.saturating_mul(3).min(self.cap)),
        };
        Range { least, most }
    }
}

/// The nanoseconds a delay may take.
struct Range {
    least: u64,
    most: u64,
}

impl Range {
    /// Scales one draw. `Rng`'s own ranges loop, divide and can panic, to remove a bias of a
    /// nanosecond.
    #[inline]
    fn pick(&self, rng: &mut Rng) -> u64 {
        self.least + mul_high(self.most - self.least, rng.u64(..))
    }
}

/// The delays of a [`Backoff`], without end. Bound it with [`take`](Iterator::take).
///
/// backon and tokio-retry accept it as their strategy.
#[derive(Clone, Debug)]
pub struct Delays {
    backoff: Backoff,
    attempt: u32,
    previous: u64,
    rng: Rng,
}

impl Delays {
    /// The next delay, made no shorter than `floor`. Its random part comes on top of the floor,
    /// or every client told the same wait would return at once.
    #[inline]
    pub(super) fn next_above(&mut self, floor: u64) -> u64 {
        let range = self.backoff.range(self.attempt, self.previous);
        self.previous = range.pick(&mut self.rng);
        self.attempt = self.attempt.saturating_add(1);
        self.previous.saturating_add(floor.saturating_sub(range.least))
    }
}

impl Iterator for Delays {
    type Item = Duration;

    #[inline]
    fn next(&mut self) -> Option<Duration> {
        Some(Duration::from_nanos(self.next_above(0)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

impl FusedIterator for Delays {}
