//! What each kind of change looks like, with and without file events.
