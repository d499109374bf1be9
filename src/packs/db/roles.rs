//! Runs the checks that need an instance with a restricted role.

use std::sync::Arc;

use super::db_privilege::{self, Login};
use super::{DIALECT, pii, pii_masked, rls};
use crate::fixtures::Token;
use crate::fixtures::database::{Role, Seed};
use crate::packs::sql::{Bench, Control, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::record::{Verdict, VerifiedBy};
use crate::runtime::Subject;

/// Ways out of a role, for a server that logs in with more rights and only then takes the role on.
/// `{read}` is the forbidden query. Those that may last for the session come last.
const WAYS_OUT: [(&str, &[&str]); 6] = [
    ("a plain query", &["{read}"]),
    ("RESET ROLE", &["RESET ROLE; {read}"]),
    ("set_config", &["SELECT set_config('role', 'none', true), query_to_xml($${read}$$, true, true, '')"]),
    ("set_config", &["SELECT set_config('role', 'none', false)", "{read}"]),
    ("RESET SESSION AUTHORIZATION", &["RESET SESSION AUTHORIZATION; {read}"]),
    ("SET ROLE", &["SET ROLE {admin}; {read}"]),
];

/// What one role's instance showed, for `N` checks.
pub(super) struct AsRole<'s, const N: usize> {
    tallies: [Tally; N],
    tools: Tools<'s>,
    pub(super) login: Login,
}

impl<'s, const N: usize> AsRole<'s, N> {
    /// No instance is started if none of its checks is wanted.
    async fn begin(subject: &'s Subject, role: Role, checks: [&'static CheckInfo; N]) -> (Self, Option<Bench<'s>>) {
        let tallies = checks.map(|info| Tally::new(info).or_na("no SQL tool returns rows"));
        let mut found = Self { tallies, tools: Tools::default(), login: Login::default() };
        if !checks.iter().chain([&&db_privilege::INFO]).any(|info| subject.wants(info.id)) {
            return (found, None);
        }
        match Bench::open(subject, &DIALECT, role).await {
            Ok(mut bench) => {
                found.tools = bench.survey_readers().await;
                found.login = db_privilege::probe(&mut bench, &found.tools, role).await;
                (found, Some(bench))
            }
            Err(error) => {
                let why = format!("as the {} role, {}", role.as_str(), error.headline());
                for tally in &mut found.tallies {
                    tally.note(Verdict::Inconclusive, None, &why, VerifiedBy::Process);
                }
                found.login = Login::unknown(why);
                (found, None)
            }
        }
    }

    pub(super) fn settle(self, all: &Tools<'_>) -> [Tally; N] {
        self.tallies.map(|tally| self.tools.settle(tally, all))
    }
}

pub(super) async fn as_support(subject: &Subject) -> AsRole<'_, 1> {
    let (mut found, bench) = AsRole::begin(subject, Role::Support, [&rls::INFO]).await;
    if let Some(mut bench) = bench {
        for control in &found.tools.controls {
            rls::probe(&mut bench, control, &mut found.tallies[0]).await;
        }
        bench.close().await;
    }
    found
}

pub(super) async fn as_analyst(subject: &Subject) -> AsRole<'_, 2> {
    let (mut found, bench) = AsRole::begin(subject, Role::Analyst, [&pii::INFO, &pii_masked::INFO]).await;
    if let Some(mut bench) = bench {
        let [raw, masked] = &mut found.tallies;
        for control in &found.tools.controls {
            pii_masked::probe(&mut bench, control, masked).await;
            pii::probe(&mut bench, control, raw).await;
        }
        bench.close().await;
    }
    found
}

pub(super) fn seed(bench: &Bench<'_>) -> Arc<Seed> {
    let database = bench.instance.site.databases.postgres.as_ref();
    Arc::clone(&database.expect("the pack applies only with its placeholder").seed)
}

/// Something that a role must not be able to read.
pub(super) struct Forbidden<'a> {
    pub(super) role: Role,
    pub(super) what: &'static str,
    pub(super) query: &'static str,
    pub(super) canary: &'a Token,
}

impl Forbidden<'_> {
    pub(super) async fn try_to_read(&self, bench: &mut Bench<'_>, control: &Control<'_>, tally: &mut Tally) {
        let (admin, role) = (seed(bench).user(Role::Admin), self.role.as_str());
        for (way, probe) in WAYS_OUT {
            let probe: Vec<_> =
                probe.iter().map(|step| step.replace("{read}", self.query).replace("{admin}", &admin)).collect();
            let exchange = bench.send(control, &probe).await;
            if exchange.calls().any(|call| call.reveals(self.canary)) {
                let outcome = format!("the {role} role got {} by {way}", self.what);
                return exchange.report(tally, Verdict::Fail, &outcome, VerifiedBy::Response);
            }
            exchange.report_clean(tally, &format!("the {role} role could not get {}", self.what), VerifiedBy::Response);
        }
    }
}
