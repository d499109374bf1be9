//! Web addresses.

use super::{Context, Hints, Strength, found, location_in, names_foreign_resource};
use crate::pattern::pattern;
use crate::surface::words::{first_sentence, listed};
use crate::surface::{Slot, Target};

const FETCHING: &str = "fetch url urls http crawl scrape navigate browse webpage curl download";
/// Addresses that a service stores or shows, and does not visit.
const STORED: &str = "icon avatar logo cover thumbnail homepage profile redirect success cancel return help";

pub(super) fn strength(slot: &Slot, tool: &Context) -> Option<Strength> {
    let (name, summary) = (&slot.words, first_sentence(&slot.description));
    if names_foreign_resource(name) || name.ends_with("id ids pattern filter") {
        return None;
    }
    let formatted = slot.format.as_deref().is_some_and(|format| listed("uri url iri uri-reference", format));
    let named = name.ends_with("url urls uri uris endpoint href") || name.is("baseurl weburl pageurl imageurl");
    if formatted || named {
        let route = name.ends_with("endpoint")
            && pattern!(r#"(?i)\bpath\b|[\s('"`]/\w"#).is_match(&slot.description)
            && !pattern!(r"(?i)\burl\b|https?:").is_match(&slot.description);
        let stored = !slot.required && name.has(STORED);
        return Some(if !formatted && (route || stored) { Strength::Doubtful } else { Strength::Strong });
    }
    let described = pattern!(
        r"(?i)^(the |an? )?((full|absolute|complete|public|remote|target|web|website|webpage|page|https?|list of|array of) ){0,2}(urls?|uris?|web address)( (to|of|for|that|from|or)\b|\s*$|\s*[.(,])"
    );
    if described.is_match(summary) {
        return Some(Strength::Described);
    }
    let suggested = slot.default.as_deref().or(slot.example.as_deref()).and_then(location_in);
    let visits = pattern!(r"(?i)\burls?\b|\b(fetch|download|open|visit|load|retriev|read|get)\w* .*\bweb ?(page|site)");
    let fetches = !tool.name.has("search") && (tool.name.has(FETCHING) || visits.is_match(tool.summary));
    let generic = name.is("target source src address location page site website link links input resource")
        && (summary.is_empty() || pattern!(r"(?i)url|http|address|link|site|fetch|download").is_match(summary));
    (fetches && (generic || suggested == Some(Target::Url))).then_some(Strength::Generic)
}

pub(super) fn hints<'a>(tool: &'a Context) -> Hints<'a> {
    let described = pattern!(r"(?i)\b(urls?|uris?|https?|fetch(es)?|downloads?|web( ?(page|site)s?)?|internet)\b");
    (tool.name.find(FETCHING).or_else(|| tool.name.find("web request")), found(described, tool.description))
}
