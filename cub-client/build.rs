//! Compresses the dashboard's page for `assets.rs`. A browser unpacks it, so `cub` holds a third
//! of its bytes and no code for that.

use std::fmt::Write as _;
use std::io::{Result, Write as _};
use std::path::{Path, PathBuf};
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

const PAGE: &str = "src/commands/dashboard/page";

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed={PAGE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut table = String::new();
    for (number, file) in files_in(Path::new(PAGE))?.iter().enumerate() {
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(&fs::read(file)?)?;
        let copy = out.join(format!("{number}.gz"));
        fs::write(&copy, packed.finish()?)?;
        let name = file.strip_prefix(PAGE).unwrap_or(file);
        let _ = writeln!(table, "({name:?}, include_bytes!({copy:?})),");
    }
    fs::write(out.join("page.rs"), format!("&[{table}]"))
}

/// Those that a browser may ask for, in order.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_in(&path)?);
        } else if path
            .extension()
            .is_some_and(|it| ["js", "css", "svg", "LICENSE"].iter().any(|kind| it == *kind))
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
