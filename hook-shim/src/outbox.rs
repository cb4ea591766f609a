//! Keeps an event that no daemon acknowledged, for the next one to apply.

use std::io::{self, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use cub_proto::v1::HookEvent;
use cub_proto::{Result, Store, disk};
use fs_err::os::unix::fs::OpenOptionsExt;
use prost::Message;

/// Bounds the disk that is used where no daemon ever starts.
const MAX_EVENTS: usize = 20_000;

/// Each file is renamed into place: writers need no lock, which a frozen daemon might hold, and a
/// reader never sees half an event. Names sort by time.
pub(crate) fn keep(store: &Store, mut event: HookEvent) -> Result<()> {
    if let Some(tool) = &mut event.tool {
        tool.command = mask_assignments(&tool.command);
        // The worktree may be elsewhere by the time that this is read.
        for file in &mut tool.files {
            if let Ok(inside) = Path::new(file).strip_prefix(store.root()) {
                *file = inside.to_string_lossy().into_owned();
            }
        }
    }
    let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let (name, bytes) = (format!("{nanoseconds:020}-{}", event.id), event.encode_to_vec());
    if let Some((folder, worktree)) = store.spare_outbox() {
        // A sandbox may keep git's folder read-only.
        let _ = write(&folder, &format!("{name}.{worktree}.event"), &bytes);
    }
    write(&store.create_local()?.join("outbox"), &format!("{name}.event"), &bytes)
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let folder = disk::destination(folder)?;
    disk::create_dir_all(&folder)?;
    if fs_err::read_dir(&folder)?.nth(MAX_EVENTS).is_some() {
        return Err(io::Error::from(io::ErrorKind::StorageFull).into());
    }
    let path = folder.join(name);
    let draft = path.with_extension("draft");
    let mut file =
        fs_err::OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft)?;
    file.write_all(bytes)?;
    disk::rename(&draft, &path)
}

/// Hides the value of each `NAME=value`, where secrets are. The shim has no shell parser, so it
/// changes letters and digits only: a wrong guess cannot change how the line parses.
fn mask_assignments(line: &str) -> String {
    let mut masked = String::with_capacity(line.len());
    let mut rest = line;
    while let Some((before, after)) = rest.split_once('=') {
        masked.extend([before, "="]);
        let before_name = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let assigns = before_name.len() < before.len() && !before_name.ends_with('-');
        let (value, after) = after.split_at(if assigns { value_length(after) } else { 0 });
        masked.extend(value.chars().map(|c| if c.is_alphanumeric() { 'x' } else { c }));
        rest = after;
    }
    masked + rest
}

/// Up to the end of the word, or to a command substitution, which may run cub.
fn value_length(text: &str) -> usize {
    let mut open_quote: Option<(usize, char)> = None;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (open_quote, character) {
            (Some((_, quote)), _) if character == quote => open_quote = None,
            (Some((_, '\'')), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '`') => return at,
            (_, '$') if text[at..].starts_with("$(") => return at,
            (None, '\'' | '"') => open_quote = Some((at, character)),
            (None, _) if character.is_whitespace() || ";&|()<>".contains(character) => return at,
            _ => {}
        }
    }
    // A quote that never closes was the end of a string around the assignment.
    open_quote.map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn values_are_hidden_and_commands_are_not() {
        for (line, masked) in [
            ("KEY=sk-1 cub status", "KEY=xx-x cub status"),
            (
                "export A='b c' D=\"e \\\" f\"; cub status",
                "export A='x x' D=\"x \\\" x\"; cub status",
            ),
            (
                "ID=$(cub task ready) && cub run --task=cub-1",
                "ID=$(cub task ready) && cub run --task=cub-1",
            ),
            ("echo \"a=b\" && cub status", "echo \"a=x\" && cub status"),
        ] {
            assert_eq!(mask_assignments(line), masked);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn masking_keeps_all_punctuation(line in "[a=é'\"\\\\$(` ;]{0,30}") {
            let punctuation = |text: &str| text.replace(char::is_alphanumeric, "");
            prop_assert_eq!(punctuation(&mask_assignments(&line)), punctuation(&line));
        }
    }
}
