//! The welcome capability.
