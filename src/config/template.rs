//! Config text with placeholders such as `{sandbox}`, which are filled for each server instance.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Placeholder {
    Sandbox,
    SandboxHome,
    Workspace,
    FreePort,
    SqlitePath,
    Dsn,
    Host,
    Port,
    User,
    Password,
    Database,
    /// Only in `probes:`, as are the two below.
    Canary,
    Listener,
    Token,
}

/// `${VAR}` is already resolved, and its value is never searched for placeholders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Template {}

impl Template {
    pub(crate) fn mentions(&self, placeholder: Placeholder) -> bool {
        todo!()
    }

    /// A placeholder for which `value` gives nothing stays as it was written.
    pub(crate) fn fill(&self, value: &dyn Fn(Placeholder) -> Option<String>) -> String {
        todo!()
    }
}
