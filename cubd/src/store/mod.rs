//! What cub keeps on disk. Old formats end here.

pub mod forensics;
pub mod journal;
pub mod worktree_tasks;
