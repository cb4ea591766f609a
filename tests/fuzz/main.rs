//! Feeds damaged input to every parser. `tests/fuzz/run` does it under libFuzzer, guided by
//! coverage; `cargo test` does it with a fixed seed.

#![cfg_attr(fuzzing, no_main)]

mod parsers;
#[cfg(not(fuzzing))]
mod seeded;

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static NAME: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::env::var("CUB_FUZZ_PARSER").unwrap());
    parsers::ALL.iter().find(|(name, _)| *name == *NAME).expect("no such parser").1(bytes);
});
