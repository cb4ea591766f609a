//! End-to-end tests of the branches capability.
