//! A stand-in for GitHub's REST API on loopback. It keeps state, and rejects what GitHub documents that it rejects.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub(crate) const TOKEN: &str = "test-token-6f1d0c";
pub(crate) const REPOSITORY: &str = "acme/servers";
pub(crate) const BOT: &str = "github-actions[bot]";
/// As on GitHub Enterprise Server, the API's root has a path.
const ROOT: &str = "/api/v3";

pub(crate) struct GitHub {
    server: MockServer,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(crate) struct State {
    /// Which of `checks`, `pull-requests` and `security-events` the token may not write.
    pub(crate) read_only: Vec<&'static str>,
    pub(crate) code_scanning_off: bool,
    /// Who the token belongs to, if not to the job.
    pub(crate) login: Option<&'static str>,
    /// How processing an upload ends, if not well.
    pub(crate) processing_error: Option<&'static str>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) pulls: Vec<Value>,
    /// What is served outside the API, by path.
    pub(crate) downloads: HashMap<String, Vec<u8>>,

    pub(crate) comments: Vec<Value>,
    pub(crate) check_runs: Vec<Value>,
    pub(crate) uploads: Vec<Upload>,
    /// The results that stand as open alerts, by category.
    results: BTreeMap<String, Vec<Value>>,
    /// `METHOD path` of every request, and when it came.
    pub(crate) requests: Vec<(String, Instant)>,
    violations: Vec<String>,
}

pub(crate) struct Upload {
    pub(crate) git_ref: String,
    pub(crate) commit: String,
    pub(crate) log: Value,
    pub(crate) polls: usize,
}

/// Spoils the next `times` requests whose `METHOD path` matches the `request` pattern.
pub(crate) struct Fault {
    pub(crate) request: &'static str,
    pub(crate) times: usize,
    pub(crate) effect: Effect,
}

#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Outage,
    /// The request takes effect, but a gateway answers 502.
    ReplyLost,
    RateLimit {
        status: u16,
        retry_after: u64,
    },
    Hang,
}

/// The rule that a request broke.
type Reply = Result<ResponseTemplate, String>;

impl GitHub {
    pub(crate) fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let server = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let server = MockServer::builder().disable_request_recording().start().await;
            let respond = move |request: &Request| shared.lock().unwrap().respond(request);
            Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server).await;
            server
        });
        Self { server, state }
    }

    pub(crate) fn url(&self) -> String {
        self.server.uri()
    }

    pub(crate) fn api_url(&self) -> String {
        self.url() + ROOT
    }

    /// Fails the test if any request so far broke one of GitHub's rules.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        let state = self.state.lock().unwrap();
        assert_eq!(state.violations, [""; 0]);
        state
    }
}

impl State {
    pub(crate) fn add_comment(&mut self, pull: u64, login: Option<&str>, body: &str) -> Value {
        let user = login.map(|login| json!({ "login": login }));
        let comment = json!({ "id": self.comments.len(), "pull": pull, "user": user, "body": body });
        self.comments.push(comment.clone());
        comment
    }

    /// The open alerts' fingerprints, by category.
    pub(crate) fn alerts(&self) -> BTreeMap<String, BTreeSet<String>> {
        let fingerprint = |result: &Value| result["partialFingerprints"].to_string();
        self.results.iter().map(|(category, open)| (category.clone(), open.iter().map(fingerprint).collect())).collect()
    }

    /// As an earlier release would have left them.
    pub(crate) fn open_alerts(&mut self, category: &str, results: Vec<Value>) {
        self.results.insert(category.to_owned(), results);
    }

    /// When each request that matches the pattern came.
    pub(crate) fn times_of(&self, pattern: &str) -> Vec<Instant> {
        self.requests.iter().filter(|(line, _)| matches(pattern, line)).map(|(_, at)| *at).collect()
    }

    fn respond(&mut self, request: &Request) -> ResponseTemplate {
        let line = format!("{} {}", request.method, request.url.path());
        self.requests.push((line.clone(), Instant::now()));
        let fault = self.faults.iter_mut().find(|fault| fault.times > 0 && matches(fault.request, &line));
        let effect = fault.map(|fault| {
            fault.times -= 1;
            fault.effect
        });
        let reply = match effect {
            None => self.route(request),
            Some(Effect::Outage) => Ok(ResponseTemplate::new(503).set_body_string("<html>Unicorn!</html>")),
            Some(Effect::ReplyLost) => self.route(request).map(|_| ResponseTemplate::new(502)),
            Some(Effect::Hang) => Ok(ResponseTemplate::new(504).set_delay(Duration::from_secs(600))),
            Some(Effect::RateLimit { status, retry_after }) => {
                Ok(error(status, "You have exceeded a secondary rate limit").insert_header("retry-after", retry_after))
            }
        };
        reply.unwrap_or_else(|rule| {
            self.violations.push(format!("{line}: {rule}"));
            error(422, &rule)
        })
    }

    fn route(&mut self, request: &Request) -> Reply {
        let authorization = request.headers.get("authorization");
        let Some(path) = request.url.path().strip_prefix(ROOT) else {
            require(authorization.is_none(), "a download needs no token")?;
            let file = self.downloads.get(request.url.path());
            return Ok(
                file.map_or(error(404, "Not Found"), |bytes| ResponseTemplate::new(200).set_body_bytes(&**bytes))
            );
        };
        require(request.headers.contains_key("user-agent"), "a request needs a User-Agent")?;
        if authorization.is_none_or(|value| *value != format!("Bearer {TOKEN}")) {
            return Ok(error(401, "Bad credentials"));
        }
        let person = self.login.filter(|login| !login.ends_with("[bot]"));
        if path == "/user" {
            return Ok(person.map_or(forbidden(), |login| ok(200, json!({ "login": login }))));
        }
        let path = path.strip_prefix(&format!("/repos/{REPOSITORY}/")).ok_or("not this repository")?;
        let parts: Vec<&str> = path.split('/').collect();
        let permission = match parts[0] {
            "check-runs" => "checks",
            "code-scanning" => "security-events",
            _ => "pull-requests",
        };
        if request.method != "GET" && self.read_only.contains(&permission) {
            return Ok(forbidden());
        }
        let body: Value = request.body_json().unwrap_or_default();
        let query: HashMap<_, _> = request.url.query_pairs().into_owned().collect();
        let pulls = |wanted: &dyn Fn(&Value) -> bool| self.pulls.iter().filter(|pull| wanted(pull)).cloned().collect();
        match (request.method.as_str(), parts.as_slice()) {
            ("GET", ["pulls"]) => Ok(ok(200, pulls(&|pull| pull["head"]["label"] == query["head"]))),
            ("GET", ["commits", _, "pulls"]) => Ok(ok(200, pulls(&|_| true))),
            ("GET", ["pulls", pull]) => {
                let found = self.pulls.iter().find(|found| found["number"] == number(pull));
                Ok(found.map_or(error(404, "Not Found"), |pull| ok(200, pull.clone())))
            }
            ("GET", ["issues", pull, "comments"]) => Ok(self.list_comments(number(pull), &query)),
            ("POST", ["issues", pull, "comments"]) => {
                Ok(ok(201, self.add_comment(number(pull) as u64, self.login.or(Some(BOT)), comment_text(&body)?)))
            }
            ("PATCH", ["issues", "comments", id]) => {
                self.comments[number(id)]["body"] = comment_text(&body)?.into();
                Ok(ok(200, self.comments[number(id)].clone()))
            }
            ("POST", ["check-runs"]) if person.is_some() => Ok(error(403, "You must authenticate via a GitHub App.")),
            ("POST", ["check-runs"]) => self.create_check_run(body),
            ("PATCH", ["check-runs", id]) => {
                let more = annotations(&body["output"])?;
                self.check_runs[number(id)]["output"]["annotations"].as_array_mut().unwrap().extend(more);
                Ok(ok(200, json!({ "id": number(id) })))
            }
            ("GET", ["commits", _, "check-runs"]) => {
                let named: Vec<_> = self.check_runs.iter().filter(|run| run["name"] == query["check_name"]).collect();
                Ok(ok(200, json!({ "check_runs": named })))
            }
            ("GET", ["code-scanning", "alerts"]) => Ok(self.list_alerts(&query)),
            ("POST", ["code-scanning", "sarifs"]) => self.upload(&body),
            ("GET", ["code-scanning", "sarifs", id]) => Ok(self.poll(number(id))),
            _ => Err("no such endpoint".to_owned()),
        }
    }

    fn list_comments(&self, pull: usize, query: &HashMap<String, String>) -> ResponseTemplate {
        page_of(self.comments.iter().filter(|comment| comment["pull"] == pull).cloned().collect(), query)
    }

    fn list_alerts(&self, query: &HashMap<String, String>) -> ResponseTemplate {
        if self.results.is_empty() {
            return error(404, "no analysis found");
        }
        let results =
            self.results.iter().flat_map(|(category, open)| open.iter().map(move |result| (category, result)));
        let alerts = results.map(|(category, result)| {
            let place = &result["locations"][0]["physicalLocation"];
            let severity = if result["level"] == "error" { "high" } else { "medium" };
            json!({
                "state": "open",
                "rule": { "id": result["ruleId"], "security_severity_level": severity },
                "most_recent_instance": {
                    "category": category,
                    "message": result["message"],
                    "location": { "path": place["artifactLocation"]["uri"], "start_line": place["region"]["startLine"] },
                },
            })
        });
        page_of(alerts.collect(), query)
    }

    fn create_check_run(&mut self, mut run: Value) -> Reply {
        const CONCLUSIONS: [&str; 7] =
            ["success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"];
        text(&run, "name", 255)?;
        text(&run, "head_sha", 64)?;
        require(CONCLUSIONS.iter().any(|known| run["conclusion"] == *known), "unknown conclusion")?;
        annotations(&run["output"])?;
        run["id"] = self.check_runs.len().into();
        self.check_runs.push(run.clone());
        Ok(ok(201, run))
    }

    fn upload(&mut self, body: &Value) -> Reply {
        const FIELDS: [&str; 7] = ["commit_sha", "ref", "sarif", "checkout_uri", "started_at", "tool_name", "validate"];
        if self.code_scanning_off {
            return Ok(error(403, "Code Security must be enabled for this repository to use code scanning."));
        }
        require(body.as_object().unwrap().keys().all(|key| FIELDS.contains(&key.as_str())), "unknown field")?;
        let (git_ref, commit) = (text(body, "ref", 255)?.to_owned(), text(body, "commit_sha", 64)?.to_owned());
        require(git_ref.starts_with("refs/"), "the ref is not in full")?;
        let gzip = BASE64_STANDARD.decode(text(body, "sarif", usize::MAX)?).map_err(|error| error.to_string())?;
        require(gzip.len() <= 10_000_000, "more than 10 MB")?;
        let mut log = String::new();
        flate2::read::GzDecoder::new(&*gzip).read_to_string(&mut log).map_err(|error| error.to_string())?;
        let log: Value = serde_json::from_str(&log).map_err(|error| error.to_string())?;
        let runs = log["runs"].as_array().ok_or("no runs")?;
        require((1..=20).contains(&runs.len()), "a file holds 1 to 20 runs")?;
        let mut categories = HashSet::new();
        for run in runs {
            let (category, _run_id) =
                text(&run["automationDetails"], "id", 255)?.rsplit_once('/').ok_or("no category")?;
            require(categories.insert(category), "two runs have one category")?;
            let results = run["results"].as_array().ok_or("no results")?;
            for result in results {
                let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().ok_or("no rule")? as usize];
                require(rule["id"] == result["ruleId"], "a result has no rule")?;
                text(&result["locations"][0]["physicalLocation"]["artifactLocation"], "uri", 4096)?;
                text(&result["partialFingerprints"], "primaryLocationLineHash", 255)?;
            }
            self.open_alerts(category, results.clone());
        }
        self.uploads.push(Upload { git_ref, commit, log, polls: 0 });
        Ok(ok(202, json!({ "id": (self.uploads.len() - 1).to_string() })))
    }

    /// The first upload of all is slow, so that the caller has to ask twice.
    fn poll(&mut self, id: usize) -> ResponseTemplate {
        self.uploads[id].polls += 1;
        let (status, errors) = match self.processing_error {
            _ if id == 0 && self.uploads[id].polls == 1 => ("pending", None),
            Some(error) => ("failed", Some([error])),
            None => ("complete", None),
        };
        ok(200, json!({ "processing_status": status, "errors": errors }))
    }
}

fn page_of(all: Vec<Value>, query: &HashMap<String, String>) -> ResponseTemplate {
    let size = query.get("per_page").map_or(30, |size| number(size)).min(100);
    let page = query.get("page").map_or(1, |page| number(page));
    let reply = ok(200, json!(all.chunks(size).nth(page - 1).unwrap_or_default()));
    let next = format!(r#"<{ROOT}/repositories/1/listing?page={}>; rel="next""#, page + 1);
    if page * size < all.len() { reply.insert_header("link", next) } else { reply }
}

fn annotations(output: &Value) -> Result<Vec<Value>, String> {
    text(output, "title", 255)?;
    text(output, "summary", 65_535)?;
    let annotations = output["annotations"].as_array().cloned().unwrap_or_default();
    require(annotations.len() <= 50, "more than 50 annotations")?;
    for annotation in &annotations {
        text(annotation, "title", 255)?;
        text(annotation, "message", 65_536)?;
        require(!text(annotation, "path", 4096)?.starts_with('/'), "the path is absolute")?;
        require(["start_line", "end_line"].iter().all(|line| annotation[line].as_u64() >= Some(1)), "bad line")?;
        let level = text(annotation, "annotation_level", 7)?;
        require(["notice", "warning", "failure"].contains(&level), "unknown level")?;
    }
    Ok(annotations)
}

fn comment_text(body: &Value) -> Result<&str, String> {
    text(body, "body", 65_536)
}

fn text<'a>(object: &'a Value, field: &str, most_bytes: usize) -> Result<&'a str, String> {
    let text = object[field].as_str().filter(|text| (1..=most_bytes).contains(&text.len()));
    text.ok_or_else(|| format!("`{field}` must be 1 to {most_bytes} bytes of text"))
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn matches(pattern: &str, line: &str) -> bool {
    regex::Regex::new(pattern).unwrap().is_match(line)
}

fn number(text: &str) -> usize {
    text.parse().unwrap()
}

fn ok(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

fn error(status: u16, message: &str) -> ResponseTemplate {
    ok(status, json!({ "message": message }))
}

fn forbidden() -> ResponseTemplate {
    error(403, "Resource not accessible by integration")
}
