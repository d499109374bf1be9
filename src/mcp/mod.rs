//! A session with one server, over stdio or HTTP. It judges nothing.
