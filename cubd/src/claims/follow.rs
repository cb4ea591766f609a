//! Makes claims follow the sessions that hold them.
