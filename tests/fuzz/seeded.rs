//! The same damage on every run, to every seed.

use std::path::Path;

use crate::parsers;

const ROUNDS: usize = 200;

#[test]
fn every_parser_survives_damage_to_its_seeds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz");
    let dictionary = std::fs::read_to_string(folder.join("dictionary")).unwrap();
    let words: Vec<String> =
        dictionary.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (name, parser) in parsers::ALL {
        for seed in std::fs::read_dir(folder.join("seeds").join(name)).unwrap() {
            let seed = std::fs::read(seed.unwrap().path()).unwrap();
            let mut random = fastrand::Rng::with_seed(8);
            parser(&seed);
            for _ in 0..ROUNDS {
                let input = damaged(&seed, &words, &mut random);
                let survived = std::panic::catch_unwind(|| parser(&input)).is_ok();
                assert!(survived, "{name} failed on:\n{}", String::from_utf8_lossy(&input));
            }
        }
    }
}

fn damaged(seed: &[u8], words: &[String], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let until = |from: usize, stops: &[u8]| {
            bytes[from..]
                .iter()
                .position(|byte| stops.contains(byte))
                .map_or(bytes.len(), |at| from + at)
        };
        let word = words[random.usize(..words.len())].as_bytes().to_vec();
        let (range, replacement) = match random.u8(..4) {
            0 => (start..start, word),
            1 => (start..until(start, b" \n"), vec![random.u8(..)]),
            2 => (start..start, bytes[start..until(start, b"\n")].to_vec()),
            // A whole value, so that JSON stays JSON.
            _ => {
                let value = bytes.len().min(until(start, b":") + 1);
                (value..until(value, b",}\n"), word)
            }
        };
        bytes.splice(range, replacement);
    }
    bytes
}
