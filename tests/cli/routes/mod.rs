//! End-to-end tests of the routes capability.
