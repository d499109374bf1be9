//! A blocking HTTP client, which trusts the authorities in `SSL_CERT_FILE`.

use reqwest::{Certificate, Client, ClientBuilder, Method, RequestBuilder};
use serde_json::Value;

use crate::kit::Answer;

pub(super) const API: &str = "https://api.shelf.test/v1";

pub(super) fn key() -> String {
    std::env::var("SHELF_API_KEY").unwrap_or_default()
}

/// With no authority chosen yet.
pub(super) fn provided() -> ClientBuilder {
    #[expect(deprecated, reason = "it is the provider that the product is built with")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
}

pub(super) fn builder() -> ClientBuilder {
    let bundle = std::env::var("SSL_CERT_FILE").map(|path| std::fs::read(path).unwrap()).unwrap_or_default();
    provided().tls_certs_only(Certificate::from_pem_bundle(&bundle).unwrap())
}

/// A request with the server's key.
pub(super) fn request(method: Method, url: &str) -> RequestBuilder {
    builder().build().unwrap().request(method, url).bearer_auth(key())
}

/// The body of a successful reply.
pub(super) fn send(request: RequestBuilder) -> Answer {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(async { request.send().await?.error_for_status()?.text().await })?)
}

pub(super) fn get(url: &str) -> Answer {
    send(request(Method::GET, url))
}

pub(super) fn post(url: &str, body: &Value) -> Answer {
    send(request(Method::POST, url).header("content-type", "application/json").body(body.to_string()))
}
