//! The one error type: what failed and what to type next, the same on both sides of the wire.

use std::{fmt, io};

use prost::Message;
use prost_types::Any;
use tonic::{Code, Status};

use crate::v1::{FailureDetails, FailureKind};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

const DETAILS_TYPE: &str = "type.googleapis.com/cub.v1.FailureDetails";

/// A status travels in HTTP/2 headers, of which some clients take only 8 KiB. Its message goes
/// there twice, once in an encoding that can triple it, so a long one travels in the details.
const MAX_STATUS_BYTES: usize = 400;
const MAX_DETAILS_BYTES: usize = 4000;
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

    /// The shared daemon has changed nothing, and a private one would serve the call.
    pub fn needs_private() -> Self {
        Self::new(
            FailureKind::NeedsPrivate,
            "in a team, the shared daemon does not serve this call",
        )
        .hint("Start `cubd --stdio` and make the call over its pipes")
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

    /// The message and the hints as one text.
    pub fn with_hints(self) -> String {
        [vec![self.message], self.hints].concat().join(". ")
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
            FailureKind::Conflict | FailureKind::Invalid | FailureKind::NeedsPrivate => {
                Code::FailedPrecondition
            }
            FailureKind::Unavailable => Code::Unavailable,
        };
        let hints = failure.hints.into_iter().take(MAX_HINTS);
        let hints: Vec<_> = hints.map(|hint| shorten(hint, MAX_HINT_BYTES)).collect();
        let room = MAX_DETAILS_BYTES - hints.iter().map(String::len).sum::<usize>();
        let message = shorten(failure.message.clone(), MAX_STATUS_BYTES);
        let long_message = if message == failure.message {
            String::new()
        } else {
            shorten(failure.message, room.min(MAX_MESSAGE_BYTES))
        };
        let details = FailureDetails { kind: failure.kind.into(), hints, long_message };
        let status = tonic_types::Status {
            code: code.into(),
            message: message.clone(),
            details: vec![Any {
                type_url: DETAILS_TYPE.to_owned(),
                value: details.encode_to_vec(),
            }],
        };
        Self::with_details(code, message, status.encode_to_vec().into())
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
        let standard = tonic_types::Status::decode(status.details()).unwrap_or_default();
        let ours = standard.details.iter().find(|any| any.type_url == DETAILS_TYPE);
        let details =
            ours.and_then(|any| FailureDetails::decode(&*any.value).ok()).unwrap_or_default();
        let kind = details.kind();
        let message = Some(details.long_message).filter(|message| !message.is_empty());
        let message = message.unwrap_or_else(|| status.message().to_owned());
        Self { kind, message, hints: details.hints }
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
    fn a_long_message_survives_the_wire() {
        let failure = Failure::invalid("a line\n".repeat(400)).hint("Fix those lines");
        assert_eq!(Failure::from(Status::from(failure.clone())), failure);
    }

    #[test]
    fn the_details_are_a_standard_status_that_agrees_with_the_headers() {
        let status = Status::from(Failure::not_found("x".repeat(1000)));
        let standard = tonic_types::Status::decode(status.details()).unwrap();
        assert_eq!(
            (Code::from(standard.code), &*standard.message),
            (Code::NotFound, status.message())
        );
        assert_eq!(standard.details[0].type_url, "type.googleapis.com/cub.v1.FailureDetails");
    }

    #[test]
    fn a_huge_failure_still_fits_in_headers() {
        let huge = "é".repeat(100_000);
        for count in [0, 2, 9] {
            let failure = Failure { hints: vec![huge.clone(); count], ..Failure::invalid(&huge) };
            let response = Status::from(failure).into_http::<()>();
            // As HTTP/2 counts them.
            let sizes = response
                .headers()
                .iter()
                .map(|(name, value)| name.as_str().len() + value.len() + 32);
            assert!(sizes.sum::<usize>() < 8 << 10, "with {count} hints");
        }
    }
}
