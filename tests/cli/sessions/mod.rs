//! End-to-end tests of the sessions capability.
