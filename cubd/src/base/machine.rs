//! This machine, as a team knows it.

use cub_proto::env;

/// `CUB_MACHINE`, or else the host's name without its domain.
pub fn name() -> String {
    env::text(env::MACHINE).unwrap_or_else(|| {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        host.split('.').next().unwrap_or_default().to_owned()
    })
}
