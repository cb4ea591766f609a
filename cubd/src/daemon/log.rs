//! Sends `tracing` events to standard error or to a bounded file.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use cub_proto::env;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

/// Past this size the log replaces its one predecessor and starts afresh.
const MAX_LOG_BYTES: u64 = 512 << 10;

pub fn to_file(path: PathBuf) {
    to(move || BoundedFile(path.clone()));
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic)));
}

pub fn to(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let level = env::text(env::LOG).and_then(|level| level.parse().ok()).unwrap_or(Level::INFO);
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false);
    let _ = tracing_subscriber::registry()
        .with(layer)
        .with(Targets::new().with_target("cubd", level))
        .try_init();
}

/// Opened for each event, since daemons of several builds may share it.
struct BoundedFile(PathBuf);

impl Write for BoundedFile {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        if self.0.metadata().is_ok_and(|file| file.len() > MAX_LOG_BYTES) {
            std::fs::rename(&self.0, self.0.with_extension("log.old"))?;
        }
        std::fs::File::options().create(true).append(true).mode(0o600).open(&self.0)?.write(event)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_never_grows_past_two_files_of_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = BoundedFile(folder.path().join("a.log"));
        for _ in 0..3000 {
            log.write_all(&[b'x'; 1000]).unwrap();
        }
        let files = std::fs::read_dir(folder.path()).unwrap();
        let total: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!((MAX_LOG_BYTES..=2 * (MAX_LOG_BYTES + 1000)).contains(&total), "{total}");
    }
}
