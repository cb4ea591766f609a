//! The cost capability.
