//! The MCP registry's `server.json`, which describes packages and remotes and holds no command line.

mod input;

use crate::config::document::Document;
use crate::config::keys::{Launch, Server};
use crate::config::problem::Problem;
use crate::config::tree::Node;
use input::{Input, Side};

/// Programs that fetch a package and run it: the registry, the program, and its words before the package.
/// The first of a registry is its default.
const RUNNERS: [(&str, &str, &[&str]); 5] = [
    ("npm", "npx", &["-y"]),
    ("npm", "bunx", &[]),
    ("npm", "pnpm", &["dlx"]),
    ("pypi", "uvx", &[]),
    ("pypi", "pipx", &["run"]),
];

/// Whether the file is the registry's.
pub(super) fn read(root: &Node, document: &mut Document) -> bool {
    // The registry's API puts the document under `server`.
    let root = root.get("server").unwrap_or(root);
    let (packages, remotes) = (list(root, "packages"), list(root, "remotes"));
    let is_package = |package: &Node| ["registryType", "registryName"].iter().any(|key| field(package, key).is_some());
    if !packages.iter().any(is_package) && remotes.iter().all(|remote| remote.get("url").is_none()) {
        return false;
    }
    let name = text(root, &["name"]).and_then(|name| name.rsplit('/').next()).unwrap_or("server");
    let registry = |package| text(package, &["registryType", "registryName"]).unwrap_or("package");
    let packages = packages.iter().map(|node| (node, registry(node), Side::Package));
    for (node, kind, side) in packages.chain(remotes.iter().map(|node| (node, "remote", Side::Remote))) {
        let name = node.with_text(if document.lists(name) { format!("{name}-{kind}") } else { name.to_owned() });
        let mut reader = Reader { side, server: &name.value, notes: Vec::new() };
        match reader.launch(node, kind) {
            Ok(launch) => {
                document
                    .warnings
                    .extend(reader.notes.iter().map(|note| name.problem(format!("`{}` {note}", name.value))));
                document.add((name, Server { launch, ..Server::default() }));
            }
            Err(why) => document.warnings.push(Problem::new(format!("{why}, so it is left out")).at(node.at)),
        }
    }
    true
}

struct Reader<'a> {
    side: Side,
    server: &'a str,
    notes: Vec<String>,
}

impl Reader<'_> {
    fn launch(&mut self, node: &Node, kind: &str) -> Result<Launch, String> {
        let (mut launch, transport) = match self.side {
            Side::Package => (self.package(node, kind)?, node.get("transport").unwrap_or(node)),
            Side::Remote => (Launch::default(), node),
        };
        match (text(transport, &["type", "transportType"]), transport.get("url")) {
            (Some("sse"), _) => return Err(format!("this {kind} entry uses the old HTTP+SSE transport")),
            (Some("stdio"), _) | (None, None) if self.side == Side::Package => {}
            (_, None) => return Err(format!("this {kind} entry has no URL")),
            (_, Some(url)) => {
                launch.url = Some(url.with_text(self.substitute(url.text(), transport)));
                launch.headers = self.named(list(transport, "headers")).into_iter().collect();
            }
        }
        Ok(launch)
    }

    fn package(&mut self, package: &Node, registry: &str) -> Result<Launch, String> {
        let runners = RUNNERS.iter().filter(|(known, ..)| *known == registry);
        let hint = text(package, &["runtimeHint"]);
        let Some((_, program, before)) = runners.min_by_key(|(_, program, _)| Some(*program) != hint) else {
            return Err(format!("only npm and PyPI packages can be started, and this one is `{registry}`"));
        };
        let identifier = text(package, &["identifier", "name"]).ok_or("this package has no `identifier`")?;
        let pinned = match text(package, &["version"]).filter(|version| *version != "latest") {
            Some(version) => format!("{identifier}{}{version}", if registry == "npm" { "@" } else { "==" }),
            None => identifier.to_owned(),
        };
        let port_is_ours = package.get("transport").and_then(|it| text(it, &["url"])).is_some_and(input::asks_for_port);
        let mut for_runner = self.arguments(list(package, "runtimeArguments"), port_is_ours);
        for_runner.retain(|word| !before.contains(&word.as_str()));
        let for_server = self.arguments(list(package, "packageArguments"), port_is_ours);
        let args = before.iter().map(|word| (*word).to_owned()).chain(for_runner).chain([pinned]).chain(for_server);
        let variables = list(package, "environmentVariables");
        let env = variables.iter().filter_map(|node| self.setting(&Input::new(node, port_is_ours)));
        Ok(Launch {
            command: Some(package.with_text(*program)),
            args: args.map(|word| package.with_text(word)).collect(),
            env: env.collect(),
            ..Launch::default()
        })
    }
}

/// A field under its name of today, or in snake case as the first files had it.
fn field<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    let is_named = |key: &Node| key.text().replace('_', "").eq_ignore_ascii_case(name);
    node.entries().ok()?.iter().find(|(key, value)| is_named(key) && !value.is_null()).map(|(_, value)| value)
}

/// The first of the fields that is not empty.
fn text<'a>(node: &'a Node, names: &[&str]) -> Option<&'a str> {
    names.iter().filter_map(|name| field(node, name)).map(Node::text).find(|text| !text.is_empty())
}

fn list<'a>(node: &'a Node, name: &str) -> &'a [Node] {
    field(node, name).and_then(|list| list.items().ok()).unwrap_or_default()
}
