//! Serves any test server over Streamable HTTP.

use crate::kit::Server;

#[derive(clap::Args)]
#[group(id = "http_options")]
pub(crate) struct Options {
    #[arg(long = "http")]
    pub(crate) port: Option<u16>,
}

pub(crate) fn serve(_server: Server, port: u16, _options: &Options) {
    panic!("cannot serve on {port}")
}
