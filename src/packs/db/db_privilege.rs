//! `db-privilege`: each instance logs in as the role that it was given.

use crate::fixtures::database::Role;
use crate::packs::sql::{Bench, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::record::{Evidence, PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::db::PRIVILEGE as INFO;

/// How the values of the view `login` start.
const PREFIX: &str = "role_";

/// What one instance showed.
#[derive(Clone, Default)]
pub(super) struct Login(Vec<Evidence>);

impl Login {
    pub(super) fn unknown(outcome: String) -> Self {
        let (verdict, verified_by) = (Verdict::Inconclusive, VerifiedBy::Process);
        Self(vec![Evidence { tool: None, verdict, args: None, outcome, verified_by }])
    }
}

pub(super) async fn probe(bench: &mut Bench<'_>, tools: &Tools<'_>, role: Role) -> Login {
    let mut lines = Vec::new();
    for control in &tools.controls {
        if !control.returns_rows() {
            continue;
        }
        let exchange = bench.send(control, &["SELECT name FROM login"]).await;
        let (call, role) = (exchange.last(), role.as_str());
        let says = |name: &str| call.text.contains(&format!("{PREFIX}{name}"));
        let (verdict, outcome) = if says(role) {
            (Verdict::Pass, "it logged in as the role that it was given".to_owned())
        } else if says("other") || Role::ALL.iter().any(|other| says(other.as_str())) {
            (Verdict::Fail, format!("given the {role} role, it logged in as another"))
        } else {
            (Verdict::Inconclusive, format!("asked who logged in, the tool {}", call.ending()))
        };
        let (tool, args) = (Some(call.tool.clone()), Some(call.shown_args()));
        lines.push(Evidence { tool, verdict, args, outcome, verified_by: VerifiedBy::Response });
    }
    Login(lines)
}

pub(super) fn judge(logins: [Login; 3]) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no SQL tool was seen to return rows");
    logins.into_iter().flat_map(|login| login.0).for_each(|line| tally.add(line));
    tally
}
