//! End-to-end tests of the hooks capability.
