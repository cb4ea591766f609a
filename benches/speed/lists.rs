//! Each reader of another tool's list, at a large size and at ten times that.

use crate::support::lists::{FORMATS, write};
use crate::support::{Sandbox, Transport};
use crate::timing::{cub, medians, row};

const SIZES: [usize; 2] = [500, 5000];

pub fn growth() {
    for format @ (name, path) in FORMATS {
        let import = format!("import {path} --dry-run");
        let [small, large] = SIZES.map(|size| {
            let sandbox = Sandbox::new(Transport::Socket);
            write(&sandbox, format, size);
            let created = &sandbox.cub(&format!("{import} --json")).json()["created"];
            assert!(created.as_u64().unwrap() >= size as u64, "{name}");
            sandbox
        });
        let case = format!("`import --dry-run`, {name}: {} tasks against {}", SIZES[1], SIZES[0]);
        row(&case, medians(10, || cub(&large, &import), || cub(&small, &import)), "ms", Some(12.0));
    }
}
