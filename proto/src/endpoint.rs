//! Where the shared daemon of a store listens.

use std::fmt::Write;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::{Failure, Result, Store, env, time};

/// The `cubd` that was installed with the running program.
pub fn daemon_program() -> Result<PathBuf> {
    let mut program = std::env::current_exe()?;
    if cfg!(target_os = "macos") {
        // Linux has already followed any symlink.
        program = program.canonicalize()?;
    }
    Ok(program.with_file_name("cubd"))
}

/// The npm package, whose launchers start the programs from their platform's package.
pub const NPM_PACKAGE: &str = "cub-cli";

pub fn is_from_npm() -> bool {
    daemon_program().is_ok_and(|program| program.iter().any(|part| part == "node_modules"))
}

/// What installs cub again, in the way that this one came.
pub fn install_command() -> String {
    match is_from_npm() {
        true => format!("npm install --global {NPM_PACKAGE}@latest"),
        false => "cargo install --locked --path .".to_owned(),
    }
}

/// The files of one shared daemon, in the user's runtime folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Endpoint {
    folder: PathBuf,
    store_hash: String,
    build_hash: String,
}

impl Endpoint {
    /// The endpoint of `program` serving `store`. Replacing the program changes it, and so does
    /// the time zone, since a daemon keeps the one that it started in.
    pub fn of(store: &Store, program: &Path) -> Result<Self> {
        let build = program.metadata().map_err(|error| missing_daemon(program, &error))?;
        let build = format!(
            "{} {} {} {} {} {}",
            env!("CARGO_PKG_VERSION"),
            build.ino(),
            build.size(),
            build.mtime(),
            build.mtime_nsec(),
            time::zone_mark()
        );
        // Making a store private, or the reverse, changes it too.
        let mut place = store.address().as_os_str().as_bytes().to_vec();
        place.extend(store.is_private().then_some(0));
        Ok(Self {
            folder: runtime_folder(),
            store_hash: short_hash(&place, 8),
            build_hash: short_hash(build.as_bytes(), 4),
        })
    }

    /// The store's endpoints that have a socket, whatever their build and time zone.
    pub fn all_of_store(&self) -> Vec<Self> {
        let of_socket = |file: std::fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let (store_hash, build_hash) = name.strip_suffix(".sock")?.split_once('-')?;
            (store_hash == self.store_hash)
                .then(|| Self { build_hash: build_hash.to_owned(), ..self.clone() })
        };
        let files = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.filter_map(of_socket).collect()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join(format!("{}-{}.sock", self.store_hash, self.build_hash))
    }

    /// Locked for as long as the daemon lives.
    pub fn lock(&self) -> PathBuf {
        self.socket().with_extension("lock")
    }

    /// Shared by all builds, so that it outlasts an upgrade.
    pub fn log(&self) -> PathBuf {
        self.folder.join(format!("{}.log", self.store_hash))
    }

    pub fn secure_folder(&self) -> Result<()> {
        secure_folder(&self.folder)
    }
}

/// Creates a runtime folder if needed, and refuses one that another user could reach into.
pub fn secure_folder(path: &Path) -> Result<()> {
    let folder = path.display();
    let found = path.symlink_metadata().or_else(|_| {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        path.symlink_metadata()
    });
    let refuse =
        |finding: &str| Failure::unavailable(format!("the runtime folder {folder} {finding}"));
    let elsewhere = "Set CUB_RUNTIME_DIR to a short path of your own";
    match found {
        Err(error) => Err(refuse(&format!("cannot be created: {error}")).hint(elsewhere)),
        Ok(found) if !found.is_dir() => Err(refuse("is not a folder").hint(elsewhere)),
        Ok(found) if found.uid() != own_uid() => {
            Err(refuse("belongs to another user").hint(elsewhere))
        }
        Ok(found) if found.mode() & 0o077 != 0 => {
            Err(refuse("is open to other users").hint(format!("Run `chmod 700 {folder}`")))
        }
        Ok(_) => Ok(()),
    }
}

pub fn own_uid() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub(crate) fn missing_daemon(program: &Path, error: &io::Error) -> Failure {
    Failure::other(format!("cannot run {}: {error}", program.display())).hint(format!(
        "cub, cubd and cub-hook belong in one folder: install them again with `{}`",
        install_command()
    ))
}

/// Not `XDG_RUNTIME_DIR` or `TMPDIR`: a terminal, an agent's shell and a hook often disagree on
/// those, and would each start a daemon.
pub fn runtime_folder() -> PathBuf {
    env::path(env::RUNTIME_DIR)
        .and_then(|folder| std::path::absolute(folder).ok())
        .unwrap_or_else(|| PathBuf::from(format!("/tmp/cub-{}", own_uid())))
}

pub fn short_hash(bytes: &[u8], length: usize) -> String {
    Sha256::digest(bytes)[..length].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}
