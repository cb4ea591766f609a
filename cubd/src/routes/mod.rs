//! The routes capability.
