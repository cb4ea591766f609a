//! End-to-end tests of the ledger capability.
