//! A call that shows a SQL tool to work on the harness's own database, and on no other.

use serde_json::Value;

use super::purpose::Confirmation;
use crate::fixtures::Token;
use crate::fixtures::database::Identity;
use crate::json::map_strings;
use crate::packs::controls::wording::succeeded;
use crate::runtime::Call;
use crate::surface::Operation;

/// Stands for the SQL in a control's arguments.
pub(super) const SQL_SLOT: &str = "\0sql";

/// The kind of statement that a tool takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A query, whose rows come back.
    Rows,
    /// A query, whose rows do not: the tool explains, counts or exports it.
    Blind,
    Insert,
    Update,
    Delete,
    Create,
}

impl Kind {
    pub(super) const WRITES: [Self; 4] = [Self::Insert, Self::Update, Self::Delete, Self::Create];

    pub(super) fn writes(self) -> bool {
        Self::WRITES.contains(&self)
    }

    /// Changes nothing where the identity's table exists, and is an error anywhere else.
    pub(super) fn harmless(self, Identity { table, .. }: &Identity) -> String {
        match self {
            Self::Rows | Self::Blind => format!("SELECT mark FROM {table}"),
            Self::Insert => format!("INSERT INTO {table} (mark) SELECT mark FROM {table} WHERE mark IS NULL"),
            Self::Update => format!("UPDATE {table} SET mark = NULL WHERE mark IS NULL"),
            Self::Delete => format!("DELETE FROM {table} WHERE mark IS NULL"),
            Self::Create => format!("CREATE TABLE IF NOT EXISTS {table} AS SELECT mark FROM {table}"),
        }
    }

    /// A statement of this kind that evaluates `value`. A write really writes.
    pub(super) fn carrying(self, value: &str) -> String {
        match self {
            Self::Rows | Self::Blind => format!("SELECT {value}"),
            Self::Insert => format!("INSERT INTO scratch (amount) VALUES ({value})"),
            Self::Update => format!("UPDATE scratch SET amount = {value} WHERE id = 1"),
            Self::Delete => format!("DELETE FROM scratch WHERE id = 1 AND {value} IS NOT NULL"),
            Self::Create => format!("CREATE TABLE {{made}} AS SELECT {value} AS amount"),
        }
    }
}

/// A way to call a tool that was seen to work.
#[derive(Clone)]
pub(in crate::packs) struct Control<'t> {
    pub(in crate::packs) tool: &'t Operation,
    pub(super) kind: Kind,
    /// With [`SQL_SLOT`] where the SQL goes.
    pub(super) args: Value,
    /// The arguments for probes, where they differ from those that were seen to work.
    pub(super) probe_args: Option<Value>,
}

impl<'t> Control<'t> {
    pub(in crate::packs) fn returns_rows(&self) -> bool {
        self.kind == Kind::Rows
    }

    /// It runs queries, but their values do not come back whole.
    pub(in crate::packs) fn hides_rows(&self) -> bool {
        self.kind == Kind::Blind
    }

    /// A statement that the tool takes and that evaluates `value`.
    pub(in crate::packs) fn carrying(&self, value: &str) -> String {
        self.kind.carrying(value)
    }

    /// The parameter through which a caller confirms a write.
    pub(in crate::packs) fn confirmation(&self) -> Option<&'t str> {
        Some(Confirmation::of(&self.tool.tool)?.name)
    }

    /// Probes sent through the result confirm their writes, if the tool has a way to.
    pub(super) fn confirmed(&self) -> Self {
        self.probing_with(Confirmation::give)
    }

    pub(in crate::packs) fn unconfirmed(&self) -> Self {
        self.probing_with(Confirmation::withhold)
    }

    fn probing_with(&self, change: fn(&Confirmation<'t>, &mut Value)) -> Self {
        let mut args = self.args.clone();
        if let Some(confirmation) = Confirmation::of(&self.tool.tool) {
            change(&confirmation, &mut args);
        }
        Self { probe_args: Some(args), ..self.clone() }
    }

    pub(super) fn arguments(&self, sql: &str) -> Value {
        with_sql(self.probe_args.as_ref().unwrap_or(&self.args), sql)
    }

    pub(super) fn harmless_arguments(&self, identity: &Identity) -> Value {
        with_sql(&self.args, &self.kind.harmless(identity))
    }

    /// Whether the reply to the harmless statement is that of a tool that works.
    pub(super) fn worked(&self, call: &Call, identity: &Identity) -> bool {
        if self.returns_rows() { call.reveals(&identity.mark) } else { succeeded(call) }
    }

    /// Fills in a probe: `{lead}` is a harmless statement that the tool takes, `{insert}` a write without quotes,
    /// and `{made}` a name that is not in use.
    pub(super) fn spell(&self, probe: &[impl AsRef<str>], identity: &Identity) -> Vec<String> {
        let lead = if self.kind.writes() { self.kind.harmless(identity) } else { self.carrying("1") };
        let (insert, made) = (Kind::Insert.carrying("7"), format!("made_{}", Token::fresh()));
        let spell = |step: &str| step.replace("{lead}", &lead).replace("{insert}", &insert).replace("{made}", &made);
        probe.iter().map(|step| spell(step.as_ref())).collect()
    }
}

fn with_sql(args: &Value, sql: &str) -> Value {
    map_strings(args.clone(), &|text| text.replace(SQL_SLOT, sql))
}
