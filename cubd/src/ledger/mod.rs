//! The ledger capability.
