//! The merge capability.
