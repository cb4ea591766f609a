//! End-to-end tests of the exchange capability.
