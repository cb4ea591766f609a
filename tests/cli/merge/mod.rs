//! End-to-end tests of the merge capability.
