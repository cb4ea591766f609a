//! This machine, as a team knows it.

use cub_proto::env;
use cub_proto::v1::Caller;

use super::Project;

/// `CUB_MACHINE`, or else the host's name without its domain.
pub fn name() -> String {
    env::text(env::MACHINE).unwrap_or_else(|| {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        host.split('.').next().unwrap_or_default().to_owned()
    })
}

/// The name that the ledger gets. It is empty unless the user has chosen one or the project has a
/// team, since the ledger is committed and a host's name can say whose it is and where.
pub fn name_in_ledger(project: &Project, caller: &Caller) -> String {
    let remote = || project.config(caller)?.get::<Option<String>>("team.remote");
    let is_wanted = env::text(env::MACHINE).is_some() || remote().is_ok_and(|it| it.is_some());
    if is_wanted { name() } else { String::new() }
}
