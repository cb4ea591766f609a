//! The one error type: what failed and what to type next, the same on both sides of the wire.

use std::{fmt, io};

use prost::Message;
use tonic::{Code, Status};

use crate::v1::{FailureDetails, FailureKind};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// A status travels in HTTP/2 headers, which peers cap at 16 KiB, and encoding triples its size.
const MAX_MESSAGE_BYTES: usize = 3000;
const MAX_HINT_BYTES: usize = 600;
const MAX_HINTS: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub hints: Vec<String>,
}

impl Failure {
    fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hints: Vec::new() }
    }

    /// The request makes no sense. The command line exits 2.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Usage, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(FailureKind::NotFound, message)
    }

    /// The request is sound, but the project's state rules it out.
    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Conflict, message)
    }

    /// A file or a value cannot be read, or is over a limit.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Invalid, message)
    }

    /// The daemon cannot be reached, or went away.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Unavailable, message)
    }

    pub fn other(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Other, message)
    }

    /// Adds what to type next.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub fn exit_code(&self) -> u8 {
        if self.kind == FailureKind::Usage { 2 } else { 1 }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let failure = Self::other(error.to_string());
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                failure.hint("Free some disk space, then run the command again")
            }
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => failure
                .hint("Check that you may read and write that path, then run the command again"),
            _ => failure,
        }
    }
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        let code = match failure.kind {
            FailureKind::Unspecified | FailureKind::Other => Code::Internal,
            FailureKind::Usage => Code::InvalidArgument,
            FailureKind::NotFound => Code::NotFound,
            FailureKind::Conflict | FailureKind::Invalid => Code::FailedPrecondition,
            FailureKind::Unavailable => Code::Unavailable,
        };
        let hints = failure.hints.into_iter().take(MAX_HINTS);
        let details = FailureDetails {
            kind: failure.kind.into(),
            hints: hints.map(|hint| shorten(hint, MAX_HINT_BYTES)).collect(),
        };
        let message = shorten(failure.message, MAX_MESSAGE_BYTES);
        Self::with_details(code, message, details.encode_to_vec().into())
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        // A status with no details was made up by the transport. It does that when it has lost its
        // peer, and when a message is too big or a call unknown.
        if status.details().is_empty()
            && !matches!(status.code(), Code::OutOfRange | Code::Unimplemented)
        {
            return Self::unavailable("the daemon went away before it answered")
                .hint("If the command changes something, check whether it did, then run it again");
        }
        let details = FailureDetails::decode(status.details()).unwrap_or_default();
        Self { kind: details.kind(), message: status.message().to_owned(), hints: details.hints }
    }
}

fn shorten(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kind_and_hints_survive_the_wire() {
        let failure = Failure::conflict("a is taken").hint("Pick another");
        assert_eq!(Failure::from(Status::from(failure.clone())), failure);
    }

    #[test]
    fn a_huge_message_still_fits_in_headers() {
        let status = Status::from(Failure::invalid("é".repeat(100_000)));
        assert!(status.message().len() <= MAX_MESSAGE_BYTES + 3);
    }
}
