use crate::harness::Bench;

pub fn run(_: &Bench) {}
