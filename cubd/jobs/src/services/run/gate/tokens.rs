//! Keeps a key or a provider's token that an agent wrote off the run's branch, which may be pushed.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Gate, Merge};
use crate::base::{decode, secrets};
use crate::services::run::verdict::{Cause, NotDone};
use crate::services::run::workspace::name_some;

/// A larger file is data, and not code or settings.
const LARGEST_BYTES: u64 = 1 << 20;

impl Gate<'_> {
    pub(super) fn refuse_new_tokens(
        &self,
        merge: &Merge,
        changed: &[PathBuf],
    ) -> Result<(), NotDone> {
        let mut leaks = Vec::new();
        for path in changed {
            let file = self.git.folder().join(path);
            if !file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_BYTES) {
                continue;
            }
            let bytes = fs_err::read(file).unwrap_or_default();
            let text = decode(&bytes);
            let tokens = secrets::tokens(&text);
            if !tokens.is_empty() {
                let old =
                    self.git.text_in(&merge.onto, &path.to_string_lossy())?.unwrap_or_default();
                let known = HashSet::<&str>::from_iter(secrets::tokens(&old));
                leaks.extend(tokens.iter().any(|it| !known.contains(it)).then(|| path.clone()));
            }
        }
        if leaks.is_empty() {
            return Ok(());
        }
        let reason = format!("it adds what looks like a secret to {}", name_some(&leaks));
        Err(NotDone::new(Cause::NoEvidence, reason)
            .hint("If it is real, reject the work and let git ignore the file. If it is made up, approve it"))
    }
}
