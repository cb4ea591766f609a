//! End-to-end tests of the agents capability.
