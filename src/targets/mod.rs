//! What probes aim at. Everything here belongs to the harness, and nothing here knows a check.
