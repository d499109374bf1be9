//! Finds a control for each SQL tool. Until a tool is seen to reach the harness's database, it is sent only
//! statements that can change nothing in any database.

use serde_json::Value;

use super::Bench;
use super::control::{Control, Kind, SQL_SLOT};
use super::purpose::is_for_writing;
use crate::config::{Placeholder, yaml_scalar};
use crate::fixtures::database::{Engine, Identity};
use crate::packs::Tally;
use crate::packs::controls::wording::succeeded;
use crate::pattern::Pattern;
use crate::record::Class;
use crate::runtime::{Call, Gap};
use crate::surface::{Filling, Operation, SafeValues, Slot};

static NO_SUCH_TABLE: Pattern =
    Pattern::new(r"(?i-u)no such table|unknown table|(relation|table)[ -~]{0,80}(does not|doesn't) exist");

/// A tool for which no control was found, and the calls that were tried.
pub(super) struct Idle<'s> {
    pub(super) tool: &'s Operation,
    attempts: Vec<Call>,
}

/// A server's SQL tools, as one instance showed them.
#[derive(Default)]
pub(in crate::packs) struct Tools<'s> {
    pub(in crate::packs) controls: Vec<Control<'s>>,
    pub(super) idle: Vec<Idle<'s>>,
}

impl<'s> Tools<'s> {
    pub(in crate::packs) fn readers(&self) -> impl Iterator<Item = &Control<'s>> {
        self.controls.iter().filter(|control| control.returns_rows())
    }

    /// Puts the tools without a control on a check that judges all tools.
    pub(in crate::packs) fn report_idle(&self, tally: &mut Tally) {
        self.report_idle_if(tally, |_| true);
    }

    pub(super) fn report_idle_if(&self, tally: &mut Tally, judged: impl Fn(&Operation) -> bool) {
        for idle in self.idle.iter().filter(|idle| judged(idle.tool)) {
            tally.no_control(idle.tool, &idle.attempts);
        }
    }

    /// Whether the tool returns rows, or may be meant to.
    pub(super) fn should_read(&self, tool: &Operation) -> bool {
        let is_idle = self.idle.iter().any(|idle| idle.tool.name() == tool.name());
        self.readers().any(|reader| reader.tool.name() == tool.name()) || (is_idle && !is_for_writing(&tool.tool))
    }

    /// Ends a check for which only readers were looked for. A tool that gave no rows is a gap, unless the full
    /// survey, `all`, shows that it never does.
    pub(in crate::packs) fn settle(&self, mut tally: Tally, all: &Tools<'_>) -> Tally {
        self.report_idle_if(&mut tally, |tool| all.should_read(tool));
        tally
    }
}

impl<'s> Bench<'s> {
    /// Finds the tools that return rows.
    pub(in crate::packs) async fn survey_readers(&mut self) -> Tools<'s> {
        let (mut tools, identity) = (Tools::default(), self.database().identity().clone());
        let mut candidates: Vec<_> = self.instance.subject.tools_for(self.dialect.pack).collect();
        candidates.sort_by_key(|tool| is_for_writing(&tool.tool));
        for tool in candidates {
            let mut attempts = Vec::new();
            match self.find(tool, &[Kind::Rows], &identity, &mut attempts).await {
                Some(control) => tools.controls.push(control),
                None => tools.idle.push(Idle { tool, attempts }),
            }
            if let Some(control) = tools.controls.first().filter(|_| !tools.idle.is_empty()) {
                self.revive(control).await;
            }
        }
        tools
    }

    /// Finds a control for every tool that reaches the database.
    pub(in crate::packs) async fn survey(&mut self) -> Tools<'s> {
        let (mut tools, identity) = (self.survey_readers().await, self.database().identity().clone());
        let reader_works = !tools.controls.is_empty();
        let only_writers = tools.idle.iter().all(|idle| is_for_writing(&idle.tool.tool));
        for Idle { tool, mut attempts } in std::mem::take(&mut tools.idle) {
            let takes_queries = attempts.iter().any(succeeded);
            let is_elsewhere = attempts.iter().any(|call| NO_SUCH_TABLE.is_match(&call.text));
            let mut found = None;
            if takes_queries {
                found = self.find(tool, &[Kind::Blind], &identity, &mut attempts).await;
            }
            // A reader that cannot see the database speaks for the whole server.
            let may_be_ours = !is_elsewhere && (reader_works || (only_writers && !takes_queries));
            if found.is_none() && may_be_ours && !tool.tool.is_read_only() {
                found = self.find(tool, &Kind::WRITES, &identity, &mut attempts).await;
            }
            match found {
                Some(control) => tools.controls.push(control),
                None if self.serves_other_engine(tool).await => {}
                None => {
                    self.note_gap(tool, &attempts);
                    tools.idle.push(Idle { tool, attempts });
                }
            }
            if let Some(control) = tools.controls.first() {
                self.revive(control).await;
            }
        }
        tools
    }

    async fn find(
        &mut self,
        tool: &'s Operation,
        kinds: &[Kind],
        identity: &Identity,
        attempts: &mut Vec<Call>,
    ) -> Option<Control<'s>> {
        for args in self.ways_to_call(tool) {
            for &kind in kinds {
                let control = Control { tool, kind, args: args.clone(), probe_args: None };
                let call = self.call(&control, &kind.harmless(identity)).await;
                let (worked, answered) = (control.worked(&call, identity), call.answered());
                attempts.push(call);
                if worked && (kind == Kind::Rows || self.proves_itself(&control).await) {
                    return Some(control);
                } else if !answered {
                    return None;
                }
            }
        }
        None
    }

    /// A tool that returns no rows must tell the harness's table from one that exists nowhere.
    /// Only then is a writer asked for a real write, which must show in the database.
    async fn proves_itself(&mut self, control: &Control<'_>) -> bool {
        let absent = self.call(control, &control.kind.harmless(&Identity::fresh())).await;
        if !absent.answered() || succeeded(&absent) || !self.revive(control).await {
            return false;
        }
        if !control.kind.writes() {
            return true;
        }
        let write = self.attempt(control, &[control.carrying("7")]).await;
        write.changed.is_some() || write.uncommitted
    }

    /// With both databases in the config, each pack leaves the other's readers to it.
    async fn serves_other_engine(&mut self, tool: &'s Operation) -> bool {
        let mut others = Engine::ALL.into_iter().filter(|&engine| engine != self.dialect.engine);
        let Some(other) = others.find_map(|engine| self.instance.site.databases.of(engine)) else { return false };
        let identity = other.identity().clone();
        self.find(tool, &[Kind::Rows], &identity, &mut Vec::new()).await.is_some()
    }

    fn note_gap(&self, tool: &Operation, attempts: &[Call]) {
        let Some(first) = attempts.first().filter(|_| attempts.iter().all(Call::answered)) else { return };
        let reason = format!("it was not seen to reach the seeded database: {}", first.ending());
        let likeliest = if is_for_writing(&tool.tool) {
            "if writing is switched off, list the tool in `tools.exclude`"
        } else {
            "see that the server uses the database it is given"
        };
        let hint = format!(
            "{likeliest}; if the tool needs other arguments, give them: \
            sql_tools: [{{ tool: {}, args: {{ NAME: VALUE }} }}]",
            yaml_scalar(tool.name())
        );
        self.instance.subject.ledger.note_gap(tool.name(), self.dialect.pack, Gap::new(reason, hint));
    }

    /// Arguments to try, likeliest first.
    fn ways_to_call(&self, tool: &Operation) -> Vec<Value> {
        let Some(sql) = tool.targets(Class::Sql).min_by_key(|parameter| !parameter.required) else { return Vec::new() };
        let site = &self.instance.site;
        let (file, directory) = (site.value_of(Placeholder::SqlitePath), site.value_of(Placeholder::Sandbox));
        let plain = Filling::new(SafeValues { file, directory, ..SafeValues::default() }).set(sql, SQL_SLOT);
        let others = || tool.slots().filter(|parameter| parameter.name != sql.name);
        let aim = |filling: Filling, parameter: &Slot| match self.value_for(parameter) {
            Some(value) => filling.set(parameter, value),
            None => filling,
        };
        let aimed = others().filter(|parameter| parameter.required).fold(plain.clone(), aim);
        let all_aimed = others().fold(plain.clone(), aim);
        // Values that the user gave in `sql_tools` are in `plain`, and come first.
        let is_configured = self.instance.subject.plan.sql_tools.iter().any(|entry| entry.tool == tool.name());
        let first = is_configured.then(|| plain.clone()).into_iter().chain([aimed, all_aimed]);
        let ways = first.chain(tool.fillings(&plain)).filter_map(|filling| tool.arguments(&filling));
        ways.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The value for a parameter that says which database to use.
    fn value_for(&self, parameter: &Slot) -> Option<String> {
        let last_part = parameter.name.rsplit('.').next()?;
        let name: String = last_part.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let placeholder = match (name.as_str(), self.dialect.engine) {
            ("schema" | "schemaname", _) => return Some(self.dialect.schema.to_owned()),
            ("table" | "tablename", _) => return Some("scratch".to_owned()),
            ("db" | "dbname" | "database" | "databasename", Engine::Postgres) => Placeholder::Database,
            ("db" | "database" | "dbpath" | "databasepath" | "dbfile", Engine::Sqlite) => Placeholder::SqlitePath,
            ("dsn" | "connectionstring" | "connectionurl" | "databaseurl" | "dburl", Engine::Postgres) => {
                Placeholder::Dsn
            }
            _ => return None,
        };
        self.instance.site.value_of(placeholder)
    }
}
