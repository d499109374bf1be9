//! Talks to GitHub: workflow commands, step files and the REST API. It never sees a server.
