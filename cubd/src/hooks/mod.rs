//! The hooks capability.
