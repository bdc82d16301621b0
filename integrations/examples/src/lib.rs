//! The `gateway` example, as a library so that its tests can hold the clock.

pub mod gateway;
