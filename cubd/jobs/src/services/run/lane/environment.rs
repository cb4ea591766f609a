//! Keeps the commands in a lane from finding their code in the user's checkout.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Lane;
use crate::base::process::Variables;

/// Those that say where programs, modules and build results are.
const SEARCH_PATHS: [&str; 8] = [
    "CARGO_TARGET_DIR",
    "CLASSPATH",
    "NODE_PATH",
    "PATH",
    "PERL5LIB",
    "PYTHONPATH",
    "RUBYLIB",
    "UV_PROJECT_ENVIRONMENT",
];

impl Lane<'_> {
    pub fn variables(&self) -> Variables {
        let (checkout, lane) = (self.run.checkout.git.folder(), self.git.folder());
        let venv = Some(self.folder().join(".venv")).filter(|venv| venv.join("bin").is_dir());
        let mut variables = Variables::new();
        for name in SEARCH_PATHS {
            let Some(value) = std::env::var_os(name) else { continue };
            let first = venv.iter().filter(|_| name == "PATH").map(|venv| venv.join("bin"));
            // With the checkout's own environment active, the lane's is among those already.
            let joined = std::env::join_paths(first.chain(moved(&value, checkout, lane)).unique());
            let joined = joined.ok().filter(|joined| *joined != value);
            variables.extend(joined.map(|joined| (name.to_owned(), Some(joined))));
        }
        variables.push(("VIRTUAL_ENV".to_owned(), venv.map(Into::into)));
        variables
    }
}

/// The folders in `list`, with each that is in the checkout moved to the lane.
fn moved(list: &OsStr, checkout: &Path, lane: &Path) -> Vec<PathBuf> {
    let move_one = |folder: PathBuf| {
        let real = folder.canonicalize().ok().filter(|_| folder.is_absolute());
        match real.as_ref().unwrap_or(&folder).strip_prefix(checkout) {
            Ok(inside) => lane.join(inside),
            Err(_) => folder,
        }
    };
    std::env::split_paths(list).map(move_one).collect()
}
