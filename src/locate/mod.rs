//! Finds the file and line where an operation is defined. When unsure it says nothing, and reports fall back on the
//! server's line in the config.

mod definitions;
mod dependencies;
mod repository;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use self::definitions::{Definition, Evidence, Kind};
use self::dependencies::Dependencies;
use self::repository::Repository;
use self::sources::Purpose;
use crate::config::{Placeholder, Plan, ServerPlan};
use crate::record::{Location, Record, Run};

/// Fills in the record's config file, each run's location and that of each tool, prompt and resource.
pub(crate) fn add_locations(record: &mut Record, plan: &Plan) {
    let repository = Repository::around(&plan.workspace);
    record.config_file = plan.file.as_deref().and_then(|file| repository.relative(file));
    let fallback = repository.workflow_or_manifest(&plan.workspace);
    let servers: HashMap<&str, &ServerPlan> = plan.servers.iter().map(|server| (&*server.name, server)).collect();

    let mut searches = Vec::new();
    for run in &mut record.runs {
        let Some(server) = servers.get(&*run.name) else { continue };
        let in_config = record.config_file.clone().map(|path| Location { path, line: server.line.unwrap_or(1) });
        run.location = in_config.or_else(|| fallback.clone());
        if let Some(source) = repository.inside(server.source.as_deref().unwrap_or(repository.root()))
            && operations(run).next().is_some()
        {
            let entry_points = entry_points(server, &plan.workspace, &repository);
            searches.push(Search { run, source, is_stated: server.source.is_some(), entry_points });
        }
    }
    let index = Index::of(&searches, &repository);
    for search in searches {
        search.locate(&index, &repository);
    }
}

/// The tools in the order of their classification, then the prompts and resources.
fn operations(run: &Run) -> impl Iterator<Item = &str> {
    let others = run.catalog.iter().flat_map(|catalog| catalog.others.iter().flatten());
    run.classification.iter().map(|row| row.tool.as_str()).chain(others.map(|entry| entry.name.as_str()))
}

/// The files and folders of the repository that a server's command line names.
fn entry_points(server: &ServerPlan, workspace: &Path, repository: &Repository) -> Vec<PathBuf> {
    let value = |placeholder| (placeholder == Placeholder::Workspace).then(|| workspace.display().to_string());
    let words = server.start.iter().flat_map(|start| start.args.iter().chain([&start.command]).chain(&start.cwd));
    words.filter_map(|word| repository.inside(&workspace.join(word.fill(&value)))).collect()
}

/// Every place that may define a wanted operation, by [`definitions::key`]. Each file is read once for all servers.
struct Index(HashMap<(Kind, String), Vec<(PathBuf, Definition)>>);

impl Index {
    fn of(searches: &[Search], repository: &Repository) -> Self {
        let mut wanted: HashMap<Kind, HashSet<String>> = HashMap::new();
        for (kind, name) in searches.iter().flat_map(|search| operations(search.run)).map(Kind::of) {
            wanted.entry(kind).or_default().extend(spellings(kind, name).map(definitions::key));
        }
        let trees: BTreeSet<&Path> = searches.iter().map(|search| search.source.as_path()).collect();
        let mut dependencies = Dependencies::under(repository.root());
        let files = trees.into_iter().flat_map(sources::files);
        let files: BTreeSet<PathBuf> = files.filter(|file| !dependencies.hold(file)).collect();
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for (file, text) in sources::texts(&files) {
            for (&kind, keys) in &wanted {
                for definition in definitions::find(kind, &text, keys) {
                    let key = (kind, definitions::key(&definition.name));
                    found.entry(key).or_default().push((file.to_owned(), definition));
                }
            }
        }
        Self(found)
    }
}

/// The name, then the name without the prefix that a server adds when it mounts a group of tools or prompts.
fn spellings(kind: Kind, name: &str) -> impl Iterator<Item = &str> {
    let unmounted = name.split_once(['_', '.', '-', '/']).filter(|_| kind != Kind::Resource);
    std::iter::once(name).chain(unmounted.map(|(_, rest)| rest))
}

/// One server's operations, to be found in its source.
struct Search<'a> {
    run: &'a mut Run,
    source: PathBuf,
    /// The config names the source.
    is_stated: bool,
    entry_points: Vec<PathBuf>,
}

struct Candidate<'a> {
    file: &'a Path,
    line: usize,
    purpose: Purpose,
    evidence: Evidence,
    /// The name is spelled exactly as the server lists it.
    exact: bool,
}

impl Search<'_> {
    fn locate(self, index: &Index, repository: &Repository) {
        let candidates: Vec<_> = operations(self.run).map(|name| self.candidates(name, index)).collect();
        // A stray match in a repository that does not hold this server is no definition. Resources are often
        // made at run time, so they count only where there is no tool.
        let tools = self.run.classification.len();
        let telling = if tools > 0 { &candidates[..tools] } else { &candidates[..] };
        let found = telling.iter().filter(|candidates| !candidates.is_empty()).count();
        if !self.is_stated && found * 4 < telling.len() {
            return;
        }
        let mut tools_under: HashMap<&Path, usize> = HashMap::new();
        for candidates in &candidates {
            let places: HashSet<&Path> = candidates.iter().flat_map(|candidate| candidate.file.ancestors()).collect();
            places.into_iter().for_each(|place| *tools_under.entry(place).or_default() += 1);
        }
        let locations: Vec<_> = candidates
            .iter()
            .map(|candidates| {
                let best = self.best(candidates, &tools_under)?;
                Some(Location { path: repository.relative(best.file)?, line: best.line })
            })
            .collect();
        let others = operations(self.run).zip(&locations).skip(tools);
        self.run.definitions = others.filter_map(|(name, place)| Some((name.to_owned(), place.clone()?))).collect();
        for (row, location) in self.run.classification.iter_mut().zip(locations) {
            row.location = location;
        }
    }

    fn candidates<'a>(&self, operation: &str, index: &'a Index) -> Vec<Candidate<'a>> {
        let (kind, listed) = Kind::of(operation);
        let spelled = |spelling: &str| -> Vec<Candidate<'a>> {
            let places = index.0.get(&(kind, definitions::key(spelling))).into_iter().flatten();
            let candidates = places.filter_map(|(file, Definition { name, line, evidence })| {
                let purpose = Purpose::of(file.strip_prefix(&self.source).ok()?);
                let exact = name == listed;
                // A test that mentions a tool, or a name that only resembles it, must plainly register it.
                let convincing = *evidence == Evidence::Registration || (exact && purpose != Purpose::Test);
                convincing.then_some(Candidate { file, line: *line, purpose, evidence: *evidence, exact })
            });
            candidates.collect()
        };
        spellings(kind, listed).map(spelled).find(|candidates| !candidates.is_empty()).unwrap_or_default()
    }

    /// The best candidate, unless one in another file is as good.
    fn best<'a>(&self, candidates: &'a [Candidate], tools_under: &HashMap<&Path, usize>) -> Option<&'a Candidate<'a>> {
        let rank = |candidate: &Candidate| {
            let shared = |entry: &PathBuf| entry.iter().zip(candidate.file).take_while(|(a, b)| a == b).count();
            let nearness = self.entry_points.iter().map(shared).max();
            let company: Vec<_> = candidate.file.ancestors().take(2).map(|place| tools_under.get(place)).collect();
            (candidate.purpose, nearness, candidate.evidence, candidate.exact, company)
        };
        let top = candidates.iter().map(rank).max()?;
        let mut best = candidates.iter().filter(|candidate| rank(candidate) == top);
        let first = best.next()?;
        best.all(|other| other.file == first.file).then_some(first)
    }
}
