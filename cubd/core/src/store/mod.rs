//! What cub keeps on disk. Old formats end here.

pub mod backup;
pub mod boxes;
pub mod forensics;
pub mod journal;
pub mod lanes;
pub mod leases;
pub mod ledger;
pub mod other_branches;
pub mod projects;
pub mod route_log;
pub mod runs;
pub mod tasks;
pub mod worktree_tasks;
