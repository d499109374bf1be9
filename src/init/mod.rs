//! Writes a first config and workflow for a project.
