//! The checks that compare the servers of a report with one another.
