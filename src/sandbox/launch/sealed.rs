//! The environment and home folder of a sealed instance: no credential, no proxy, and the scan's own authority.

use std::fs;
use std::io;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::Seal;
use super::environment::{Environment, is_credential};
use super::launchers::Toolchain;
use crate::config::{credentials_in, is_credential_name};
use crate::pattern::pattern;
use crate::sandbox::Sandbox;

/// Where runtimes and common libraries look for the authorities to trust.
const CA_VARIABLES: [&str; 14] = [
    "SSL_CERT_FILE",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "DENO_CERT",
    "REQUESTS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
    "WEBSOCKET_CLIENT_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
    "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "CARGO_HTTP_CAINFO",
    "PERL_LWP_SSL_CA_FILE",
];

/// The launchers' settings that a sealed home gets a cleaned copy of. A cache is only warm for the same registry.
const COPIED: [&str; 10] = [
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".bunfig.toml",
    ".config/pnpm/rc",
    ".config/pnpm/config.yaml",
    ".config/uv/uv.toml",
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    ".config/go/env",
];
/// Variables that name such a file.
const SETTINGS_VARIABLES: [&str; 3] = ["NPM_CONFIG_GLOBALCONFIG", "UV_CONFIG_FILE", "PIP_CONFIG_FILE"];

/// Takes the credentials out of what a server inherits.
pub(super) fn strip_credentials(env: &mut Environment) {
    env.rewrite(|name, value| {
        let value = without_user(value);
        let is_secret =
            is_credential(&name.to_uppercase()) || is_credential_name(name) || !credentials_in(&value).is_empty();
        (!is_secret).then_some(value)
    });
}

/// Replaces what an ordinary home links to. Safe to repeat, also in a home that an ordinary start has used.
pub(super) fn copy_settings(
    home: &Path,
    toolchains: &[&Toolchain],
    read: impl Fn(&str) -> Option<String>,
    env: &mut Environment,
) -> io::Result<()> {
    for linked in toolchains.iter().flat_map(|used| used.files) {
        if home.join(linked).is_symlink() {
            fs::remove_file(home.join(linked))?;
        }
        for name in COPIED.iter().filter(|name| Path::new(name).starts_with(linked)) {
            read(name).map_or(Ok(()), |text| write_anew(&home.join(name), cleaned(&text).as_bytes()))?;
        }
    }
    for name in SETTINGS_VARIABLES {
        if let Some(real) = env.get(name).map(Path::new) {
            // Some launchers go by the extension.
            let copy =
                home.join(".config").join(name.to_lowercase()).with_extension(real.extension().unwrap_or_default());
            write_anew(&copy, cleaned(&fs::read_to_string(real).unwrap_or_default()).as_bytes())?;
            env.replace(name, copy);
        }
    }
    Ok(())
}

/// Comes after the config's own variables, since nothing would reach the stand-ins without it.
pub(super) fn point_at_stand_ins(
    seal: &Seal,
    sandbox: &Sandbox,
    toolchains: &[&Toolchain],
    env: &mut Environment,
) -> io::Result<()> {
    env.rewrite(|name, value| (!names_proxy(name)).then(|| value.to_owned()));
    CA_VARIABLES.iter().for_each(|name| env.replace(name, &seal.ca_file));
    toolchains.iter().flat_map(|used| used.offline).for_each(|(name, value)| env.replace(name, value));

    let trust_store = sandbox.home().join(".sealmark-ca.jks");
    write_anew(&trust_store, &java_trust_store(&fs::read(&seal.ca_file)?))?;
    env.add_java_property("javax.net.ssl.trustStore", &trust_store);
    Ok(())
}

/// Go's `GOPROXY` is a registry, and a server may have a setting of its own with the word in its name.
fn names_proxy(name: &str) -> bool {
    pattern!(r"(?i)(^|_)(https?|all|ftp|no|grpc|socks)_?proxy$|^(npm_config|pnpm_config|pip|yarn|node_use_env)_proxy$")
        .is_match(name)
}

fn without_user(text: &str) -> String {
    pattern!(r#"://[^\s/"']*@"#).replace_all(text, "://").into_owned()
}

fn cleaned(settings: &str) -> String {
    let is_harmless = |line: &&str| {
        let name = line.split(['=', ' ']).find(|word| !word.is_empty()).unwrap_or_default();
        let is_proxy = name.to_lowercase().contains("proxy") && name != "GOPROXY";
        // npm scopes each of its credentials to a registry, as `//host/:name`.
        let is_secret =
            name.starts_with("//") || is_credential(&name.to_uppercase()) || !credentials_in(line).is_empty();
        !is_proxy && !is_secret
    };
    without_user(settings).lines().filter(is_harmless).map(|line| format!("{line}\n")).collect()
}

/// Never through a link, which an earlier start may have left there.
fn write_anew(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut file, content)?;
    Ok(file.persist(path).map(drop)?)
}

/// Java reads no PEM file by itself. Its own format ends with a digest that is only checked if a password is set.
fn java_trust_store(pem: &[u8]) -> Vec<u8> {
    const MAGIC_AND_VERSION: [u8; 8] = [0xFE, 0xED, 0xFE, 0xED, 0, 0, 0, 2];
    const TRUSTED_CERTIFICATE: u32 = 2;
    let text = |text: &str| [&(text.len() as u16).to_be_bytes()[..], text.as_bytes()].concat();
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    let mut store = [&MAGIC_AND_VERSION[..], &(certificates.len() as u32).to_be_bytes()].concat();
    for (index, certificate) in certificates.iter().enumerate() {
        let (alias, created) = (text(&format!("sealmark-{index}")), [0; 8]);
        store.extend([&TRUSTED_CERTIFICATE.to_be_bytes()[..], &alias, &created, &text("X.509")].concat());
        store.extend([&(certificate.len() as u32).to_be_bytes()[..], certificate].concat());
    }
    store.extend([0; 20]);
    store
}
