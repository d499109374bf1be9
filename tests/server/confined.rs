use crate::kit::Server;

pub(crate) fn server(variant: &str, _args: &[String]) -> Server {
    panic!("no variant {variant}")
}
