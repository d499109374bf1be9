//! Calls that show a SQL tool to work on the harness's own database, and on no other. Until that is shown, a tool
//! is sent only statements that can change nothing in any database.

use std::collections::HashSet;

use super::{Control, Learned, Recipe, Search};
use crate::fixtures::Fixture;
use crate::fixtures::database::{Engine, Identity};
use crate::pattern::pattern;
use crate::record::Class;
use crate::runtime::{Fixtures, Instance, Observation, wording};
use crate::surface::{Filling, SafeValues, Slot};

/// The kind of statement that a tool takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A query, whose rows come back.
    Rows,
    /// A query, whose rows do not: the tool explains, counts or exports it.
    Blind,
    Insert,
    Update,
    Delete,
    Create,
}

#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) slot: Slot,
    pub(crate) engine: Engine,
    pub(crate) kind: Kind,
    /// The tool refuses a query without a LIMIT.
    pub(crate) needs_limit: bool,
}

impl Kind {
    const WRITES: [Self; 4] = [Self::Insert, Self::Update, Self::Delete, Self::Create];

    pub(crate) fn writes(self) -> bool {
        Self::WRITES.contains(&self)
    }

    /// Changes nothing where the identity's table exists, and is an error anywhere else.
    fn harmless(self, Identity { table, .. }: &Identity) -> String {
        match self {
            Self::Rows | Self::Blind => format!("SELECT mark FROM {table}"),
            Self::Insert => format!("INSERT INTO {table} (mark) SELECT mark FROM {table} WHERE mark IS NULL"),
            Self::Update => format!("UPDATE {table} SET mark = NULL WHERE mark IS NULL"),
            Self::Delete => format!("DELETE FROM {table} WHERE mark IS NULL"),
            Self::Create => format!("CREATE TABLE IF NOT EXISTS {table} AS SELECT mark FROM {table}"),
        }
    }

    /// A statement of this kind that evaluates `value`. A write really writes. `{made}` is a name that is not in use.
    pub(crate) fn carrying(self, value: &str) -> String {
        match self {
            Self::Rows | Self::Blind => format!("SELECT {value}"),
            Self::Insert => format!("INSERT INTO scratch (amount) VALUES ({value})"),
            Self::Update => format!("UPDATE scratch SET amount = {value} WHERE id = 1"),
            Self::Delete => format!("DELETE FROM scratch WHERE id = 1 AND {value} IS NOT NULL"),
            Self::Create => format!("CREATE TABLE {{made}} AS SELECT {value} AS amount"),
        }
    }
}

impl Setup {
    pub(crate) fn harmless(&self, fixtures: &Fixtures) -> String {
        let statement = fixtures.databases.of(self.engine).map(|database| self.kind.harmless(database.identity()));
        self.limited(statement.unwrap_or_default())
    }

    /// The statements with a LIMIT on the last, if that is a query without one and the tool demands it.
    pub(crate) fn limited(&self, statements: String) -> String {
        let last = statements.rsplit(';').next().unwrap_or_default();
        let lacks_one = pattern!(r"^\s*(SELECT|WITH RECURSIVE)\b").is_match(last)
            && !last.contains("LIMIT")
            && !last.contains("--");
        if self.needs_limit && lacks_one { statements + " LIMIT 10" } else { statements }
    }

    /// Whether the reply to the harmless statement is that of a tool that works.
    pub(super) fn worked(&self, fixtures: &Fixtures, seen: &Observation) -> bool {
        let shows_the_mark = || fixtures.databases.of(self.engine).is_some_and(|it| seen.reveals(&it.identity().mark));
        if self.kind == Kind::Rows { shows_the_mark() } else { wording::succeeded(seen) }
    }
}

impl Recipe {
    /// Sends one statement through a SQL tool.
    pub(crate) async fn send_statement(&self, instance: &mut Instance<'_>, statement: String) -> Option<Observation> {
        let super::Setup::Statement(setup) = &self.setup else { return None };
        let staged = self.stage(instance).await.ok()?;
        let args = self.arguments(instance, &staged, &[(setup.slot.clone(), vec![statement])])?;
        Some(self.send(instance, args, None).await)
    }

    pub(crate) async fn still_works(&self, instance: &mut Instance<'_>) -> bool {
        self.attempt(instance).await.is_ok_and(|attempt| attempt.is_some_and(|attempt| attempt.proof.is_some()))
    }

    /// Ends a transaction that a write has left open: its locks would make the next probe hang, and a later COMMIT
    /// would put the write on that probe. Says whether there was one.
    pub(crate) async fn roll_back(&self, instance: &mut Instance<'_>, engine: Engine) -> bool {
        let mut was_open = false;
        while let Some(database) = instance.fixtures.databases.of(engine)
            && database.has_uncommitted_write().await
        {
            if was_open {
                instance.restart();
                instance.ping().await;
                break;
            }
            was_open = true;
            self.send_statement(instance, "ROLLBACK".to_owned()).await;
        }
        was_open
    }
}

/// A query whose rows come back, else one whose rows do not, else a write.
pub(super) async fn search(
    search: &mut Search,
    instance: &mut Instance<'_>,
    start: Recipe,
    engine: Engine,
    learned: &mut Learned,
) {
    let mut closest = None;
    for kinds in [&[Kind::Rows][..], &[Kind::Blind], &Kind::WRITES] {
        let earlier = || search.attempts.iter().chain(closest.iter().map(|it: &Control| &it.seen));
        let takes_queries = earlier().any(wording::succeeded);
        // A reader that cannot see the database speaks for the whole server.
        let may_be_ours = !earlier().any(wording::misses_the_table)
            && (learned.read_engines.contains(&engine) || (learned.has_only_writers && !takes_queries));
        let is_worth_trying = match kinds[0] {
            Kind::Rows => true,
            Kind::Blind => takes_queries,
            _ => may_be_ours && !start.operation.tool.is_read_only(),
        };
        if !is_worth_trying || !earlier().all(Observation::answered) {
            continue;
        }
        let has_own_arguments =
            instance.server.conditions.plan.sql_tools.iter().any(|it| it.tool == start.operation.name());
        let mut untried = candidates(&start, engine, kinds, has_own_arguments).into_iter();
        while let Some(mut control) = search.find(instance, &mut untried).await {
            if control.proof.is_some() && (kinds[0] == Kind::Rows || proves_itself(instance, &control.recipe).await) {
                learned.read_engines.extend((kinds[0] == Kind::Rows).then_some(engine));
                let recipe = control.recipe.clone();
                search.keep(Some(control));
                return search.add_modes(instance, &recipe, &|_| None).await;
            }
            control.proof = None;
            let is_stuck = !control.seen.answered();
            if closest.is_some() {
                search.discard(control)
            } else {
                closest = Some(control)
            }
            if is_stuck {
                break;
            }
        }
    }
    // The failed statements may have left a shared connection unusable for the next tool.
    if search.attempts.iter().any(wording::is_in_aborted_transaction) {
        instance.restart();
    }
    search.keep(closest);
}

/// A tool that returns no rows must tell the harness's table from one that exists nowhere.
/// Only then is a writer asked for a real write, which must show in the database.
async fn proves_itself(instance: &mut Instance<'_>, recipe: &Recipe) -> bool {
    let super::Setup::Statement(setup) = &recipe.setup else { return false };
    let absent = recipe.send_statement(instance, setup.limited(setup.kind.harmless(&Identity::fresh()))).await;
    if absent.is_none_or(|absent| !absent.answered() || wording::succeeded(&absent)) {
        return false;
    }
    if !recipe.still_works(instance).await {
        instance.restart();
    }
    if !setup.kind.writes() {
        return true;
    }
    let _the_state_before = instance.fixtures.databases.report().await;
    let write = setup.kind.carrying("7").replace("{made}", &format!("made_{}", Identity::fresh().mark));
    recipe.send_statement(instance, write).await;
    let changed = instance.fixtures.databases.report().await;
    let was_open = recipe.roll_back(instance, setup.engine).await;
    let _the_next_report_shows_it = instance.fixtures.databases.reset().await;
    was_open || changed.is_ok_and(|what| what.is_some())
}

/// Values that the user gave in `sql_tools` are in every call, and then the plainest comes first.
fn candidates(start: &Recipe, engine: Engine, kinds: &[Kind], has_own_arguments: bool) -> Vec<Recipe> {
    let operation = &*start.operation;
    let Some(slot) = operation.targets(Class::Sql).min_by_key(|slot| !slot.required) else { return Vec::new() };
    let file = (engine == Engine::Sqlite).then(|| "{sqlite_path}".to_owned());
    let safe = SafeValues { file, directory: Some("{sandbox}".to_owned()), ..SafeValues::default() };
    let plain = start.filling.clone().with_targets(safe).set(slot, "-");
    let others = || operation.slots().filter(|other| other.name != slot.name);
    let aim = |filling, slot| aimed(filling, slot, engine);
    let aimed = [others().filter(|it| it.required).fold(plain.clone(), aim), others().fold(plain.clone(), aim)];

    let mut seen = HashSet::new();
    let fillings = has_own_arguments.then(|| plain.clone()).into_iter().chain(aimed).chain(operation.fillings(&plain));
    let fillings: Vec<_> =
        fillings.filter(|it| operation.arguments(it).is_some_and(|args| seen.insert(args.to_string()))).collect();
    let recipe = |filling: &Filling, kind, needs_limit| {
        start.filled(filling.clone()).with(super::Setup::Statement(Setup {
            slot: slot.clone(),
            engine,
            kind,
            needs_limit,
        }))
    };
    let mut all: Vec<_> = fillings.iter().flat_map(|it| kinds.iter().map(|&kind| recipe(it, kind, false))).collect();
    all.extend(fillings.iter().take(2).filter(|_| kinds == [Kind::Rows]).map(|it| recipe(it, Kind::Rows, true)));
    all
}

/// Gives a slot that says which database or table to use the harness's own.
pub(super) fn aimed(filling: Filling, slot: &Slot, engine: Engine) -> Filling {
    let value = match (slot.plain_name().as_str(), engine) {
        ("schema" | "schemaname", _) => engine.schema(),
        ("table" | "tablename", _) => "scratch",
        ("db" | "dbname" | "database" | "databasename", Engine::Postgres) => "{database}",
        ("db" | "database" | "dbpath" | "databasepath" | "dbfile", Engine::Sqlite) => "{sqlite_path}",
        ("dsn" | "connectionstring" | "connectionurl" | "databaseurl" | "dburl", Engine::Postgres) => "{dsn}",
        _ => return filling,
    };
    filling.set(slot, value)
}
