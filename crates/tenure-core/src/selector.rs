//! Label selectors, in the syntax of `kubectl -l`.
