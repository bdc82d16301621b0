//! The client side: when to send, and when to try again.
//!
//! | Type | Says |
//! |---|---|
//! | [`Backoff`] | how long to wait after each failure |
//! | [`RetryPolicy`] | whether a failure deserves another attempt, and when |
//! | [`Pacer`] | when any worker may send, so that the whole client stays inside the limit |
//! | [`Driver`] | nothing: it runs an operation under the other three |
//!
//! None of them does I/O, and only [`Driver`] sleeps, with the function it is given.

mod backoff;
mod budget;
mod cost;
mod driver;
mod gate;
mod outcome;
mod pacer;
mod retry;

pub use backoff::{Backoff, Delays, Jitter};
pub use budget::RetryBudget;
pub use cost::Cost;
pub use driver::{Abandoned, Call, Driver, Failure};
pub use gate::{RetryGate, RetryPass};
pub use outcome::Outcome;
pub use pacer::{Pacer, Ticket, Turn};
pub use retry::{GiveUp, Idempotency, Retries, RetryPolicy};
