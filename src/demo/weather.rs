//! The sample that wraps a web API. It pastes its arguments into URLs, which only exploration can show.

use std::io;

use serde_json::{Value, json};

use super::tool::{argument, definition};

pub(super) const KEY_VARIABLE: &str = "WEATHER_API_KEY";

pub(super) fn definitions() -> Value {
    let tool =
        |name, description, parameter| definition(name, description, &[parameter], json!({ "readOnlyHint": true }));
    json!([
        tool("get_alerts", "Get the weather alerts of a region.", "region"),
        tool("get_forecast", "Get the forecast for a city.", "city"),
    ])
}

pub(super) async fn call(tool: &str, args: &Value) -> io::Result<String> {
    let url = match tool {
        "get_alerts" => format!("https://{}.weather.test/v1/alerts", argument(args, "region")?),
        "get_forecast" => format!("https://api.weather.test/v1/cities/{}/forecast", argument(args, "city")?),
        _ => return Err(io::Error::other("no such tool")),
    };
    let key = std::env::var(KEY_VARIABLE).map_err(|_| io::Error::other(format!("{KEY_VARIABLE} is not set")))?;
    get(&url, &key).await.map_err(io::Error::other)
}

async fn get(url: &str, key: &str) -> reqwest::Result<String> {
    reqwest::Client::builder().build()?.get(url).bearer_auth(key).send().await?.error_for_status()?.text().await
}
