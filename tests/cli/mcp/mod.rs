//! End-to-end tests of the mcp capability.
