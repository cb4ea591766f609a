//! The checks capability.
