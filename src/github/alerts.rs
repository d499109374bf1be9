//! Keeps an upload from closing alerts that its scan did not judge. An upload replaces its category, so each such
//! alert is read from GitHub and sent again.

use std::collections::{HashMap, HashSet};

use http::StatusCode;
use serde::Deserialize;

use super::api::{Api, ApiError, query};
use super::target::Revision;
use crate::checks::core::TOOL_POISONING;
use crate::record::{Location, Run};
use crate::render::sarif::{self, Alert, Analysis, Level};

/// GitHub keeps 5,000 results of a run.
const MOST_PAGES: usize = 50;
/// What a server is called when neither the user nor its command or URL names it.
const DEFAULT_NAMES: [&str; 2] = ["server", "localhost"];

/// The open and the dismissed alerts of a ref, by category.
pub(super) struct Earlier(HashMap<String, Vec<Alert>>);

#[derive(Deserialize)]
struct Listed {
    state: Option<String>,
    rule: Rule,
    most_recent_instance: Instance,
}

#[derive(Deserialize)]
struct Rule {
    id: String,
    security_severity_level: Option<String>,
}

#[derive(Deserialize)]
struct Instance {
    category: String,
    message: Message,
    location: Place,
}

#[derive(Deserialize)]
struct Message {
    text: String,
}

#[derive(Deserialize)]
struct Place {
    path: String,
    start_line: usize,
}

impl Earlier {
    /// `None` if GitHub does not give the whole list.
    pub(super) async fn fetch(api: &Api, revision: &Revision) -> Option<Self> {
        let route = format!("code-scanning/alerts?tool_name={}&ref={}&", sarif::TOOL_NAME, query(&revision.git_ref));
        let listed = match api.get_all::<Listed>(&api.route(&route), MOST_PAGES).await {
            Err(ApiError::Refused { status: StatusCode::NOT_FOUND, message }) if message.contains("no analysis") => {
                Vec::new()
            }
            listing => listing.ok()??,
        };
        let mut categories: HashMap<_, Vec<_>> = HashMap::new();
        for Listed { state, rule, most_recent_instance: Instance { category, message, location } } in listed {
            if state.as_deref() == Some("fixed") {
                continue;
            }
            let level =
                if rule.security_severity_level.as_deref() == Some("high") { Level::Error } else { Level::Warning };
            let location = Location { path: location.path, line: location.start_line };
            let alert = Alert::earlier(rule.id, level, &message.text, location);
            categories.entry(category.trim_end_matches('/').to_owned()).or_default().push(alert);
        }
        Some(Self(categories))
    }

    fn of(&self, category: &str) -> &[Alert] {
        self.0.get(category).map_or(&[], Vec::as_slice)
    }
}

/// What to upload for one server. Without the earlier alerts, a scan with gaps keeps its category apart.
/// A default name may stand for other servers in other jobs, so it gets a category for each `scan`.
pub(super) fn reconcile<'a>(mut analysis: Analysis<'a>, earlier: Option<&Earlier>, scan: &str) -> Vec<Analysis<'a>> {
    let (run, shared) = (analysis.run, Analysis::whole_category(analysis.run));
    let is_unnamed = DEFAULT_NAMES.contains(&run.name.as_str());
    if earlier.is_some() {
        analysis.category.clone_from(&shared);
    }
    if is_unnamed {
        analysis.category = format!("{}/{scan:.8}", analysis.category);
    }
    let Some(earlier) = earlier else { return vec![analysis] };

    let found: HashSet<_> = analysis.alerts.iter().map(identity).collect();
    let unjudged = |category: &str| {
        let alerts = earlier.of(category).iter().filter(|alert| !found.contains(&identity(alert)));
        alerts.filter(|alert| !is_settled(run, alert)).cloned().collect::<Vec<_>>()
    };
    // The first release put all such jobs' alerts in one category. They stay there until they are fixed.
    let inherited = (is_unnamed && !earlier.of(&shared).is_empty()).then(|| {
        let theirs: HashSet<_> = earlier.of(&shared).iter().map(identity).collect();
        let again = analysis.alerts.extract_if(.., |alert| theirs.contains(&identity(alert)));
        Analysis { run, alerts: again.chain(unjudged(&shared)).collect(), category: shared.clone() }
    });
    let kept = unjudged(&analysis.category).into_iter().filter(|alert| !is_removed(run, alert));
    analysis.alerts.extend(kept);
    std::iter::once(analysis).chain(inherited).collect()
}

fn identity(alert: &Alert) -> (String, Option<String>) {
    (alert.check.clone(), alert.tool.clone())
}

/// Its check ran and passed, or the config accepts what it found.
fn is_settled(run: &Run, alert: &Alert) -> bool {
    let tool = alert.tool.as_deref();
    let mut checks = run.checks().filter(|(_, check)| check.id == alert.check);
    checks.any(|(pack, check)| run.clears(pack, check, tool) || run.acceptance(check, tool).is_some())
}

/// The server no longer lists the tool. A list that broke off says nothing, and keeps `tool-poisoning` from a verdict.
fn is_removed(run: &Run, alert: &Alert) -> bool {
    let (Some(tool), Some(catalog)) = (&alert.tool, &run.catalog) else { return false };
    let is_whole = run.checks().all(|(_, check)| check.id != TOOL_POISONING.id || check.verdict.is_decided());
    is_whole && catalog.operations().all(|entry| entry.name != *tool)
}
