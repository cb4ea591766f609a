//! The sessions capability.
