//! The skills capability.
