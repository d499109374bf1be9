//! Pages through a list method, within limits, keeping whatever was readable.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::conformance::Violation;
use super::limits::{ENTRY_LIMIT, MIB, Size};
use super::reply::Reply;
use super::session::Session;

const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    /// Exactly as the server sent them.
    pub(crate) entries: Vec<Value>,
    /// Why the list is incomplete.
    pub(crate) fault: Option<String>,
    /// The session cannot be used any more.
    pub(crate) ended_session: bool,
}

impl Session {
    /// Lists `method`, whose results hold their entries under `key`. `timeout` is for all the pages.
    /// A server that does not declare the capability is not asked.
    pub(crate) async fn list(&mut self, method: &str, key: &str, timeout: Duration) -> Listing {
        let mut listing = Listing::default();
        let capability = method.split('/').next().unwrap_or_default();
        if self.greeting["capabilities"][capability].is_object() {
            listing.fault = self.read_pages(method, key, Instant::now() + timeout, &mut listing).await.err();
        }
        listing
    }

    async fn read_pages(
        &mut self,
        method: &str,
        key: &str,
        deadline: Instant,
        listing: &mut Listing,
    ) -> Result<(), String> {
        let mut cursors = HashSet::new();
        let mut params = json!({});
        let mut room = Size::LISTING;
        loop {
            let (reply, size) = self.request(method, params, room, sleep_until(deadline)).await;
            room = room.less(size);
            listing.ended_session = matches!(reply, Reply::Oversized(_) | Reply::TimedOut | Reply::Closed(_));
            let mut page = match reply {
                Reply::Result(page) => page,
                Reply::Error(error) if error["code"] == METHOD_NOT_FOUND && cursors.is_empty() => {
                    // Templates have no capability of their own.
                    if method != "resources/templates/list" {
                        self.tap.note(Violation::Unserved(method.to_owned()));
                    }
                    return Ok(());
                }
                Reply::Oversized(_) => {
                    let Size { bytes, values } = Size::LISTING;
                    return Err(format!("{method} is past the limit of {} MiB or {values} JSON values", bytes / MIB));
                }
                other => return Err(format!("{method} failed: {}", other.describe())),
            };
            let Some(Value::Array(entries)) = page.get_mut(key).map(Value::take) else {
                return Err(format!("the result of {method} has no `{key}` list"));
            };
            let cursor = page["nextCursor"].take();
            // Only an absent or null cursor ends the list: the empty string is a real one.
            if !cursor.is_null() && !cursors.insert(cursor.to_string()) {
                // The last page is usually one that was already read.
                let seen: HashSet<String> = listing.entries.iter().map(Value::to_string).collect();
                listing.entries.extend(entries.into_iter().filter(|entry| !seen.contains(&entry.to_string())));
                listing.entries.truncate(ENTRY_LIMIT);
                return Err(format!("{method} repeats the cursor {cursor}, so the list never ends"));
            }
            listing.entries.extend(entries);
            if listing.entries.len() > ENTRY_LIMIT || cursors.len() > ENTRY_LIMIT {
                listing.entries.truncate(ENTRY_LIMIT);
                return Err(format!("{method} is past the limit of {ENTRY_LIMIT} entries or pages"));
            }
            if cursor.is_null() {
                return Ok(());
            }
            params = json!({ "cursor": cursor });
        }
    }
}
