//! End-to-end tests of the shell capability.
