//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Gives a property test the same cases on every machine, and keeps it from writing files.
pub fn seeded(seed: u64) -> Config {
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}
