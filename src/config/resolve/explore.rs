//! What a sealed instance gets: stand-in programs, real backends, real credentials and pinned replies.

use globset::{Glob, GlobMatcher};
use serde_json::json;

use super::Resolver;
use crate::config::keys;
use crate::config::located::Text;
use crate::config::problem::Problem;
use crate::config::{Explore, PinnedResponse};
use crate::pattern::pattern;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

impl Resolver<'_> {
    /// The options are checked even while exploration is off.
    pub(super) fn explore(&mut self, settings: &keys::Settings) -> Result<Option<Explore>, Problem> {
        let Some(explore) = &settings.explore else { return Ok(None) };
        let keys::Explore { programs, allow_connect, keep_secrets, responses } = &explore.options;
        let resolved = Explore {
            programs: programs.0.iter().map(program).collect::<Result<_, _>>()?,
            allow_connect: allow_connect.0.iter().map(|entry| self.address(entry)).collect::<Result<_, _>>()?,
            keep_secrets: keep_secrets.0.iter().map(credential_name).collect::<Result<_, _>>()?,
            responses: responses.iter().map(response).collect::<Result<_, _>>()?,
        };
        Ok(explore.on.then_some(resolved))
    }
}

fn program(name: &Text) -> Result<String, Problem> {
    if pattern!(r"^[\w][\w.+-]*$").is_match(&name.value) {
        return Ok(name.value.clone());
    }
    Err(name.problem("`programs` takes the names of programs").help("write `kubectl`, with no folder or arguments"))
}

fn credential_name(name: &Text) -> Result<String, Problem> {
    if pattern!(r"^[\w.-]+$").is_match(&name.value) {
        return Ok(name.value.clone());
    }
    Err(name
        .problem("`keep_secrets` takes the names of credentials")
        .help("write the variable, header or option that carries it, such as `API_KEY`"))
}

fn response(response: &keys::Response) -> Result<PinnedResponse, Problem> {
    let method = response.method.as_ref().filter(|method| method.value != "*").map(|method| {
        let known = METHODS.into_iter().find(|known| known.eq_ignore_ascii_case(&method.value));
        known.map(str::to_owned).ok_or_else(|| Problem::unknown("method", &method.value, METHODS).at(method.at))
    });
    let status = match &response.status {
        None => 200,
        Some(status) if (200..600).contains(&status.value) => status.value,
        Some(status) => return Err(status.problem("this is not an HTTP status").help("give 200 to 599")),
    };
    Ok(PinnedResponse {
        method: method.transpose()?,
        url: url_pattern(&response.url)?,
        status,
        body: response.body.clone().unwrap_or_else(|| json!({})),
    })
}

/// A pattern may leave out the scheme, or the scheme and the host.
fn url_pattern(url: &Text) -> Result<GlobMatcher, Problem> {
    let help = "write it as `https://api.example.com/books/*`, where `*` stands for any text";
    // In a pattern, `{id}` would match only the letters `id`.
    if url.value.trim().is_empty() || pattern!(r"\{[^,}]*\}").is_match(&url.value) {
        return Err(url.problem("this is not a URL pattern").help(help));
    }
    let start = match &url.value {
        whole if whole.starts_with('*') || whole.contains("://") => "",
        path if path.starts_with('/') => "*://*",
        _ => "*://",
    };
    let glob = Glob::new(&format!("{start}{}", url.value));
    let glob = glob.map_err(|error| url.problem(format!("not a URL pattern: {}", error.kind())).help(help))?;
    Ok(glob.compile_matcher())
}
