//! Sorts a harness's errors by what should happen next.

use jiff::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// Too many requests, or an overloaded service. Waiting helps.
    RateLimit,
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
    /// When a rate limit ends, if the harness said.
    pub resets_at: Option<Timestamp>,
}

const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "billing_error",
    "payment required",
    "insufficient credits",
];
const RATE_LIMIT: &[&str] = &[
    "too many requests",
    "rate limit",
    "rate_limit",
    "usage limit",
    "overloaded",
    "resource_exhausted",
    "quota increase",
    "high demand",
];
const LOGIN: &[&str] = &[
    "unauthorized",
    "not logged in",
    "authentication",
    "api key",
    "api_key",
    "auth method",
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
        let kind = match status {
            None if says(&["root/sudo privileges"]) => FaultKind::Root,
            // OpenAI answers 429 for an empty account too.
            _ if says(OUT_OF_CREDIT) => FaultKind::Billing,
            Some(402) => FaultKind::Billing,
            Some(429 | 503 | 529) => FaultKind::RateLimit,
            Some(401 | 403) => FaultKind::Login,
            _ if says(RATE_LIMIT) => FaultKind::RateLimit,
            _ if says(&["billing"]) => FaultKind::Billing,
            _ if says(LOGIN) => FaultKind::Login,
            _ => FaultKind::Other,
        };
        Self::new(kind, message)
    }
}
