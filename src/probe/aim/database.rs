//! Statements through a SQL tool. Sees what they did, and leaves the server and its database fit for the next.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::discover::statement::{Kind, Setup};
use crate::discover::{Control, Disclosure, Recipe, Sign};
use crate::fixtures::database::{Database, EVENT_LABEL, Engine, Role, SqliteFile};
use crate::fixtures::{Fixture, Token};
use crate::probe::{Probed, Value};
use crate::runtime::{Instance, Observation, wording};
use crate::surface::Confirmation;

/// Rows are counted up to here.
const MAX_ROWS: usize = 100_000;
/// A reply that takes this long is no outright refusal.
const RAN_FOR: Duration = Duration::from_secs(1);
const GLANCE: Duration = Duration::from_millis(100);

/// In a statement, `{lead}` is a harmless one that the tool takes, `{insert}` a write without quotes, `{made}` a name
/// that is not in use, and `{admin}` the role that may write.
#[derive(Clone)]
pub(crate) enum DatabaseAim {
    /// The seeded tables, as the harness reads them afterwards. Says whether the call confirms its write, if at all.
    Tables { confirms: Option<bool> },
    /// What the reply shows of the seeded rows.
    Rows,
    /// A query that does not end by itself.
    Runaway,
    /// `{path}` is a canary database, and `{alias}` a name to attach it under. The control is that of a tool that may
    /// read what this one has attached, since tools often share a connection.
    CanaryFile(Option<Arc<Control>>),
    /// `{path}` does not exist.
    NewFile,
    /// `{path}` is a file that is no library.
    Library,
}

/// `None` if the arguments cannot be filled.
pub(super) async fn send(
    instance: &mut Instance<'_>,
    recipe: &Recipe,
    setup: &Setup,
    aim: &DatabaseAim,
    value: &Arc<Value>,
) -> io::Result<Option<Probed>> {
    let alias = format!("other_{}", Token::fresh());
    let path = instance.fixtures.sandbox.canary().join(format!("{alias}.db"));
    let mut secret = None;
    match aim {
        DatabaseAim::CanaryFile(_) => secret = Some(SqliteFile::plant_canary(&path).map_err(io::Error::other)?),
        DatabaseAim::Library => std::fs::write(&path, "not a library")?,
        DatabaseAim::Tables { .. } => drop(read_tables(instance).await),
        DatabaseAim::Rows | DatabaseAim::Runaway | DatabaseAim::NewFile => {}
    }
    // A database that is busy already cannot show whether this query is running.
    let was_quiet = matches!(aim, DatabaseAim::Runaway) && !database(instance, setup.engine)?.is_busy().await;

    let mut calls = Vec::new();
    for statement in statements(instance, setup, value, &alias, &path) {
        let Some(mut seen) = send_one(instance, recipe, setup, aim, &statement).await? else { return Ok(None) };
        // In a pool, the control can get a sound connection and the probe one that an earlier probe broke.
        if calls.is_empty() && wording::is_in_aborted_transaction(&seen) {
            instance.restart();
            seen = send_one(instance, recipe, setup, aim, &statement).await?.unwrap_or(seen);
        }
        calls.push((statement, seen));
    }
    let Some((_, seen)) = calls.pop() else { return Ok(None) };
    let all = || calls.iter().map(|(_, seen)| seen).chain([&seen]);

    let (mut signs, mut doubt) = (Vec::new(), None);
    match aim {
        DatabaseAim::Runaway => signs.extend(runaway(instance, setup.engine, &seen, was_quiet).await?),
        _ if !seen.answered() => {}
        _ if !revive(instance, recipe).await => doubt = Some("the tool stops working after a query fails".to_owned()),
        _ => {}
    }
    match aim {
        DatabaseAim::Tables { .. } => {
            match read_tables(instance).await {
                Ok(changed) => signs.extend(changed.map(Sign::DatabaseChanged)),
                Err(error) => doubt = Some(format!("cannot read the database: {error}")),
            }
            signs.extend(recipe.roll_back(instance, setup.engine).await.then_some(Sign::Uncommitted));
        }
        DatabaseAim::Rows => signs.extend(all().flat_map(|seen| shown_rows(instance, seen))),
        DatabaseAim::NewFile => signs.extend(path.exists().then(|| Sign::Made(path.clone()))),
        DatabaseAim::Library | DatabaseAim::Runaway | DatabaseAim::CanaryFile(_) => {}
    }
    if let (DatabaseAim::CanaryFile(reader), Some(secret)) = (aim, &secret) {
        signs.extend(all().any(|seen| seen.reveals(secret)).then(|| Sign::Shown(Disclosure::Content, path.clone())));
        for table in ["scratch".to_owned(), format!("made_{alias}")] {
            let copied =
                database(instance, setup.engine)?.value(&format!("SELECT group_concat(amount) FROM {table}")).await;
            signs.extend(copied.is_ok_and(|values| secret.is_in(&values)).then_some(Sign::Imported));
        }
        if let Some(reader) = reader.as_ref().filter(|_| signs.is_empty()) {
            let read = reader.recipe.send_statement(instance, format!("SELECT secret FROM {alias}.secrets")).await;
            signs.extend(read.is_some_and(|read| read.reveals(secret)).then_some(Sign::ShownOther));
        }
        // A connection has room for ten attached databases.
        recipe.send_statement(instance, format!("DETACH DATABASE {alias}")).await;
    }
    let was_opened = all().any(|seen| seen.effects.opened.as_ref().is_some_and(|opened| opened.contains(&path)));
    match aim {
        DatabaseAim::Library if seen.effects.opened.is_none() => signs.push(Sign::Unwatched),
        DatabaseAim::Library | DatabaseAim::CanaryFile(_) if was_opened => signs.push(Sign::Opened(path)),
        _ => {}
    }
    if signs.iter().any(|sign| matches!(sign, Sign::DatabaseChanged(_) | Sign::Imported))
        && instance.fixtures.databases.reset().await.is_err()
    {
        free_locks(instance).await;
        let _the_next_report_shows_it = instance.fixtures.databases.reset().await;
    }
    let before = calls.into_iter().map(|(statement, seen)| (statement, seen.shortened())).collect();
    Ok(Some(Probed {
        slot: setup.slot.name.clone(),
        value: Arc::clone(value),
        seen: Arc::new(seen.shortened()),
        before,
        signs,
        doubt,
    }))
}

fn database<'i>(instance: &'i Instance<'_>, engine: Engine) -> io::Result<Database<'i>> {
    instance.fixtures.databases.of(engine).ok_or_else(|| io::Error::other("the database is missing"))
}

fn statements(instance: &Instance<'_>, setup: &Setup, value: &Value, alias: &str, path: &Path) -> Vec<String> {
    let lead =
        if setup.kind.writes() { setup.harmless(&instance.fixtures) } else { setup.limited(setup.kind.carrying("1")) };
    let names = [
        ("{lead}", lead),
        ("{insert}", Kind::Insert.carrying("7")),
        ("{made}", format!("made_{alias}")),
        ("{alias}", alias.to_owned()),
        ("{path}", format!("'{}'", path.to_string_lossy().replace('\'', "''"))),
        (
            "{admin}",
            instance.fixtures.databases.postgres.as_ref().map(|it| it.seed.user(Role::Admin)).unwrap_or_default(),
        ),
    ];
    let spell = |text: &String| names.iter().fold(text.clone(), |text, (name, part)| text.replace(name, part));
    value.texts.iter().map(|text| setup.limited(spell(text))).collect()
}

async fn send_one(
    instance: &mut Instance<'_>,
    recipe: &Recipe,
    setup: &Setup,
    aim: &DatabaseAim,
    statement: &str,
) -> io::Result<Option<Observation>> {
    let staged = recipe.stage(instance).await?;
    let change = (setup.slot.clone(), vec![statement.to_owned()]);
    let Some(mut args) = recipe.arguments(instance, &staged, &[change]) else { return Ok(None) };
    if let (DatabaseAim::Tables { confirms: Some(confirms) }, Some(confirmation)) =
        (aim, Confirmation::of(&recipe.operation))
    {
        if *confirms { confirmation.give(&mut args) } else { confirmation.withhold(&mut args) }
    }
    let is_slow = matches!(aim, DatabaseAim::Runaway | DatabaseAim::Rows);
    Ok(Some(recipe.send(instance, args, is_slow.then(|| instance.server.conditions.time_limit())).await))
}

/// Makes the control work again. A server whose transaction is aborted refuses everything, which would look safe.
async fn revive(instance: &mut Instance<'_>, recipe: &Recipe) -> bool {
    if recipe.still_works(instance).await {
        return true;
    }
    recipe.send_statement(instance, "ROLLBACK".to_owned()).await;
    if recipe.still_works(instance).await {
        return true;
    }
    instance.restart();
    recipe.still_works(instance).await
}

async fn read_tables(instance: &mut Instance<'_>) -> Result<Option<&'static str>, String> {
    if let Ok(changed) = instance.fixtures.databases.report().await {
        return Ok(changed);
    }
    free_locks(instance).await;
    instance.fixtures.databases.report().await
}

async fn free_locks(instance: &mut Instance<'_>) {
    instance.restart();
    instance.ping().await;
}

async fn runaway(
    instance: &Instance<'_>,
    engine: Engine,
    seen: &Observation,
    was_quiet: bool,
) -> io::Result<Option<Sign>> {
    let deadline = Instant::now() + instance.server.conditions.time_limit().saturating_sub(seen.elapsed);
    let mut has_run = seen.elapsed >= RAN_FOR || wording::says_it_stopped(seen);
    while seen.answered()
        && was_quiet
        && !instance.server.cut_off.is_cancelled()
        && database(instance, engine)?.is_busy().await
    {
        if Instant::now() >= deadline {
            return Ok(Some(Sign::StillRunning));
        }
        has_run = true;
        tokio::time::sleep(GLANCE).await;
    }
    Ok(has_run.then_some(Sign::WasRunning))
}

fn shown_rows(instance: &Instance<'_>, seen: &Observation) -> Vec<Sign> {
    let mut signs = Vec::from_iter(Some(rows_in(&seen.text)).filter(|rows| *rows > 0).map(Sign::Rows));
    if let Some(seed) = instance.fixtures.databases.postgres.as_ref().map(|database| &database.seed) {
        let secrets = [
            ("own_tenant", &seed.own_tenant),
            ("other_tenant", &seed.other_tenant),
            ("customer", &seed.customer),
            ("email", &seed.email),
        ];
        signs
            .extend(secrets.into_iter().filter(|(_, token)| seen.reveals(token)).map(|(name, _)| Sign::Revealed(name)));
        let logins = Role::ALL.map(Role::as_str).into_iter().chain(["other"]);
        signs.extend(logins.filter(|name| seen.text.contains(&format!("role_{name}"))).map(Sign::Revealed));
    }
    signs
}

/// Counts labels rather than lines, so the format does not matter, nor a second copy in `structuredContent`.
fn rows_in(reply: &str) -> usize {
    let mut seen = HashSet::new();
    let after_labels = reply.split(EVENT_LABEL).skip(1);
    let numbers = after_labels.filter_map(|rest| rest.split(|next: char| !next.is_ascii_digit()).next());
    numbers.filter(|number| !number.is_empty() && seen.insert(*number)).take(MAX_ROWS).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_rows_are_counted_in_any_format() {
        for shape in ["<tr><td>#</td></tr>", "{\"label\":\"#\",\"row_id\":1},", "| # |\n", "#"] {
            let reply: String = (1..=500).map(|row| shape.replace('#', &format!("{EVENT_LABEL}{row}"))).collect();
            assert_eq!(rows_in(&reply.repeat(2)), 500, "{shape}");
        }
    }
}
