//! Explains which daemon a command gets, and why.

use cub_proto::Store;
use cub_proto::connect::{self, Mode, Probe};
use cub_proto::endpoint::{Endpoint, daemon_program};
use cub_proto::v1::Severity::{Error, Info};

use super::finding::Finding;

const NAME: &str = "daemon";

/// It starts no daemon.
pub async fn check(store: &Store) -> Finding {
    let mode = match Mode::from_environment() {
        Ok(Mode::Off) => {
            return Finding::ok(NAME, "CUB_DAEMON is off, so each command starts a private daemon");
        }
        Ok(mode) => mode,
        Err(failure) => return Finding::new(Error, NAME, failure.message, "unset CUB_DAEMON"),
    };
    let probed = async { connect::probe(&Endpoint::of(store, &daemon_program()?)?).await };
    match probed.await {
        Ok(Probe::Serving(_)) => Finding::ok(NAME, "the shared daemon is running"),
        Ok(Probe::Absent) => {
            Finding::ok(NAME, "the shared daemon is not running; the next command starts it")
        }
        Ok(Probe::Frozen) => {
            let message = "the shared daemon does not answer. Its log has its process id, and `kill -9` loses nothing";
            Finding::new(Error, NAME, message, "cub daemon logs")
        }
        Err(failure) if mode == Mode::Require => {
            Finding::new(Error, NAME, failure.message, "unset CUB_DAEMON")
        }
        // This is how an agent's sandbox looks from inside.
        Err(failure) => {
            let message =
                format!("{failure}, so each command starts a private daemon, which is slower");
            let repair = failure.hints.iter().find_map(|hint| hint.split('`').nth(1));
            Finding::new(Info, NAME, message, repair.unwrap_or("export CUB_DAEMON=off"))
        }
    }
}
