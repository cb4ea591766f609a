//! End-to-end tests of the doctor capability.
