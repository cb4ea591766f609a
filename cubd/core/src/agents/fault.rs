//! Sorts a harness's errors by what should happen next.

use cub_proto::time::local_zone;
use jiff::Timestamp;

use super::reset;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// The provider is at a limit, is down or cannot be reached. Waiting helps.
    Unavailable,
    Login,
    Billing,
    /// The harness stopped at the dollar limit that we gave it.
    Budget,
    /// Claude Code does not skip permissions for root.
    Root,
    Other,
}

/// An error that a harness reported.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// When a limit ends, if the harness said.
    pub resets_at: Option<Timestamp>,
}

const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "billing_error",
    "payment required",
    "insufficient credits",
    "out of credits",
    "spend cap",
    "spending cap",
    "spend limit",
    "with your chatgpt plan",
    // Google's quota for a model that the plan does not have.
    "limit: 0,",
];
const USAGE_LIMIT: &str = "usage limit";
const UNAVAILABLE: &[&str] = &[
    "too many requests",
    "rate limit",
    "rate_limit",
    "overloaded",
    "resource_exhausted",
    "quota increase",
    "high demand",
    "at capacity",
    "exhausted your",
    "internal server error",
    "service unavailable",
    "bad gateway",
    "request timed out",
    "connection failed",
    "connection error",
    "cannot connect",
    "unable to connect",
    "fetch failed",
    "stream disconnected",
    "reading the server response",
    "socket hang up",
    "econnreset",
    "api error: terminated",
    // A gateway's page, in place of an answer.
    "empty or malformed response",
    "api error: unexpected token '<'",
];
const LOGIN: &[&str] = &[
    "unauthorized",
    "not logged in",
    "authentication",
    "api key",
    "api_key",
    "auth method",
    "auth login",
    "providerautherror",
    "missing environment variable",
    "sign in again",
];

impl Fault {
    pub(super) fn new(kind: FaultKind, message: &str) -> Self {
        let message = message.trim();
        let message = message[..message.floor_char_boundary(2000)].to_owned();
        Self { kind, message, resets_at: None }
    }

    /// Judges an error by its HTTP status, and failing that by its words. Only give it what the
    /// harness said about itself: an agent may well write about rate limits.
    pub(super) fn classify(status: Option<u64>, message: &str) -> Self {
        let lower = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let resets_at =
            reset::time_in(&lower, &Timestamp::now().to_zoned_datetime(local_zone().clone()));
        let kind = match status {
            None if says(&["root/sudo privileges"]) => FaultKind::Root,
            // OpenAI answers 429 for an empty account too, and Anthropic 400 for a monthly cap.
            _ if says(OUT_OF_CREDIT) => FaultKind::Billing,
            _ if says(&[USAGE_LIMIT]) => FaultKind::Unavailable,
            Some(402) => FaultKind::Billing,
            Some(408 | 429 | 499..=599) => FaultKind::Unavailable,
            Some(401 | 403) => FaultKind::Login,
            // The refusal of a bad request may quote it.
            _ if says(UNAVAILABLE) && !matches!(status, Some(400..500)) => FaultKind::Unavailable,
            _ if says(&["billing"]) => FaultKind::Billing,
            _ if says(LOGIN) => FaultKind::Login,
            _ => FaultKind::Other,
        };
        let resets_at = resets_at.filter(|_| kind == FaultKind::Unavailable);
        Self { resets_at, ..Self::new(kind, message) }
    }
}
