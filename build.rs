//! On Linux, links the programs so that they start sooner: an agent starts one at every step.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let setting = |name| env::var(name).unwrap_or_default();
    let linker = setting("RUSTC_LINKER");
    let is_native = setting("TARGET") == setting("HOST") && linker.is_empty();
    // Any other way to build gets the toolchain's defaults, which are sure to link.
    if !setting("TARGET").ends_with("-linux-gnu")
        || !setting("CARGO_ENCODED_RUSTFLAGS").is_empty()
        || !(is_native || linker.contains("zigcc"))
    {
        return;
    }
    // At a fixed address, the loader has no pointers to patch. `cubd` holds a parser in C, so its
    // address stays random.
    for program in ["cub", "cub-hook"] {
        println!("cargo:rustc-link-arg-bin={program}=-no-pie");
    }
    // With the unwinder inside, there is no libgcc_s to load. zig brings its own.
    if is_native && let Some(unwinder) = compiler_file("libgcc_eh.a") {
        for argument in
            ["-Wl,--whole-archive", &unwinder.to_string_lossy(), "-Wl,--no-whole-archive"]
        {
            println!("cargo:rustc-link-arg-bins={argument}");
        }
    }
}

fn compiler_file(name: &str) -> Option<PathBuf> {
    let output = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
    let path = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim_end());
    (path.is_absolute() && path.is_file()).then_some(path)
}
