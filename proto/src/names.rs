//! The words for the API's enums, as files, flags and JSON spell them.

use crate::v1::{
    BacklogFormat, FileAction, TaskChangeKind, TaskState, TaskStatus, TaskType, WaitingFor,
};

macro_rules! names {
    ($kind:ident { $($variant:ident => $name:literal),+ }) => {
        impl $kind {
            /// Every name, in order.
            pub const NAMES: &[&str] = &[$($name),+];

            /// Empty for the unspecified value.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Unspecified => "",
                    $(Self::$variant => $name),+
                }
            }

            /// Takes any letter case, and a hyphen or a space for an underscore.
            pub fn from_name(name: &str) -> Option<Self> {
                $(if spelled(name, $name) { return Some(Self::$variant); })+
                None
            }
        }
    };
}

names!(TaskStatus { Open => "open", InProgress => "in_progress", Retry => "retry", Closed => "closed" });
names!(TaskState {
    Ready => "ready", Blocked => "blocked", InProgress => "in_progress", OnHold => "on_hold",
    Closed => "closed"
});
names!(TaskType {
    Task => "task", Feature => "feature", Bug => "bug", Bugfix => "bugfix", Epic => "epic",
    Gate => "gate"
});
names!(WaitingFor { Review => "review", Answer => "answer", Approval => "approval", Help => "help" });
names!(TaskChangeKind {
    Created => "created", Updated => "updated", Claimed => "claimed", Released => "released",
    Closed => "closed", Reopened => "reopened", Deleted => "deleted"
});
names!(BacklogFormat {
    Beads => "beads", Cub => "cub", TasksJson => "tasks.json", Prd => "prd.json",
    SpecKit => "spec-kit", OpenSpec => "OpenSpec", Kiro => "Kiro", TaskMaster => "Task Master",
    BacklogMd => "Backlog.md", Todo => "checklist", Steps => "step plan", Github => "GitHub"
});
names!(FileAction {
    Created => "created", Updated => "updated", Unchanged => "unchanged", Kept => "kept",
    Removed => "removed"
});

fn spelled(typed: &str, name: &str) -> bool {
    let plain = |byte: u8| match byte {
        b'-' | b' ' => b'_',
        other => other.to_ascii_lowercase(),
    };
    typed == name || typed.trim().bytes().map(plain).eq(name.bytes())
}
