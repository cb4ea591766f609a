//! The branches capability.
