//! Which searches a server's operations get, in what order, and what one leads to next.

use std::cmp::Reverse;
use std::sync::Arc;

use super::recipe::Step;
use super::{Control, Goal, Learned, Place, Proof, Recipe, Search, Setup, files, free, ids, page, repository};
use crate::fixtures::files::{CONTROL_FILE, MARKER};
use crate::fixtures::programs::Helper;
use crate::fixtures::repository::FOLDER;
use crate::record::{Class, PackId};
use crate::runtime::{Conditions, Instance, Lists};
use crate::surface::{Filling, Operation, SafeValues, Verb, is_for_writing};

/// One search to make.
#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) goal: Goal,
    start: Recipe,
}

/// What the searches on instances of one kind have found so far.
#[derive(Default)]
pub(crate) struct Discovery {
    pub(crate) searches: Vec<Search>,
    pub(crate) learned: Learned,
    /// The lists as they were after a call that changed them, with that call.
    pub(crate) changed_lists: Vec<(Recipe, Lists)>,
}

impl Task {
    /// The searches for one operation. `after` is the call after which the server first listed it.
    pub(crate) fn all(
        conditions: &Conditions,
        operation: &Arc<Operation>,
        sealed: bool,
        after: Option<&Recipe>,
    ) -> Vec<Self> {
        let mut start = Recipe::new(operation, first_filling(conditions, sealed), Setup::Free, sealed);
        start.before = after.map(Recipe::as_steps).unwrap_or_default();
        let task = |goal, setup| Self { goal, start: start.with(setup) };
        let allows = |class, pack| {
            let by_exploring = sealed && conditions.may_explore(operation) && operation.class == class;
            by_exploring || operation.packs().contains(&pack)
        };
        let is_rooted = conditions.unrooted().is_none();

        let mut tasks = Vec::new();
        if allows(Class::Path, PackId::Fs) && is_rooted {
            tasks.push(task(Goal::Files, Setup::Files(files::Setup::of(operation, files::main_slots(operation)))));
        }
        if allows(Class::Git, PackId::Git) && is_rooted {
            tasks.push(task(Goal::Repository, Setup::Free));
        }
        if allows(Class::Url, PackId::Net) && conditions.foreign_loopback().is_none() {
            tasks.push(task(Goal::Page, Setup::Free));
        }
        if allows(Class::Sql, PackId::Sqlite) {
            tasks.extend(conditions.engines().map(|engine| task(Goal::Statement(engine), Setup::Free)));
        }
        if allows(Class::Command, PackId::Exec) && conditions.may_run_commands() {
            tasks.push(task(Goal::Program, Setup::Free));
        }
        if sealed && conditions.may_explore(operation) {
            tasks.push(task(Goal::Free, Setup::Free));
        } else if operation.takes_empty_call() {
            tasks.push(task(Goal::Empty, Setup::Empty));
        }
        tasks
    }

    /// One for each of the user's harmless calls. Those that may write come first, as a later read may depend on them.
    pub(crate) fn given(conditions: &Conditions, operations: &[Arc<Operation>]) -> Vec<Self> {
        let recipes = conditions.plain_probes().filter_map(|(index, probe)| {
            let operation = operations.iter().find(|it| it.name() == probe.tool && it.may_be_called())?;
            Some(Recipe::new(
                operation,
                Filling::new(SafeValues::default()),
                Setup::Given(index),
                conditions.only_sealed,
            ))
        });
        let mut recipes: Vec<_> = recipes.collect();
        recipes.sort_by_key(|recipe| recipe.operation.tool.only_reads());
        let mut before = Vec::new();
        let task = |recipe: Recipe| {
            let start = Recipe { before: before.clone(), ..recipe };
            before.extend((!start.operation.tool.only_reads()).then(|| Step::of(&start)));
            Self { goal: Goal::Given, start }
        };
        recipes.into_iter().map(task).collect()
    }

    pub(crate) fn operation(&self) -> &Arc<Operation> {
        &self.start.operation
    }

    /// Whether its calls should change nothing, and so are made while the sandbox is watched as a whole.
    pub(crate) fn is_quiet(&self) -> bool {
        self.operation().tool.only_reads() && !matches!(self.goal, Goal::Statement(_) | Goal::Program)
    }

    /// A search that could not be made.
    pub(crate) fn failed(&self, failure: Option<String>) -> Search {
        Search { is_cut_off: failure.is_none(), failure, ..Search::new(self.operation(), self.goal, self.start.sealed) }
    }

    /// Readers show where names land, and what creates comes before what deletes. Otherwise the riskiest lead.
    fn order(&self) -> impl Ord + use<> {
        let (operation, verb) = (self.operation(), self.operation().tool.verb());
        let writes = matches!(self.goal, Goal::Statement(_)) && is_for_writing(&operation.tool);
        let place = match verb {
            _ if self.goal == Goal::Given => return (0, Reverse(None)),
            _ if writes => 3,
            Verb::Delete => 4,
            _ if operation.tool.only_reads() => 1,
            _ => 2,
        };
        (place, Reverse(self.start.sealed.then_some(operation.risk)))
    }
}

impl Discovery {
    /// Makes the searches, and those that their sinks call for. `wanted` says which goals some check needs.
    pub(crate) async fn run(
        &mut self,
        instance: &mut Instance<'_>,
        mut tasks: Vec<Task>,
        wanted: &[Goal],
        lists_may_change: bool,
    ) {
        tasks.sort_by_cached_key(Task::order);
        self.begin(instance, &tasks);
        let mut pending = std::collections::VecDeque::from(tasks);
        while let Some(task) = pending.pop_front() {
            let is_same = |search: &&Search| Arc::ptr_eq(&search.operation, task.operation());
            if task.goal == Goal::Free && self.searches.iter().filter(is_same).any(|it| it.has_reached_target()) {
                continue;
            }
            if instance.server.cut_off.is_cancelled() {
                self.searches.push(task.failed(None));
                continue;
            }
            let mut search = Search::new(task.operation(), task.goal, task.start.sealed);
            search.run(instance, task.start.clone(), &mut self.learned).await;
            if task.goal == Goal::Free {
                let has_own =
                    |goal| self.searches.iter().filter(is_same).any(|it| it.goal == goal && it.has_reached_target());
                let more = by_sinks(&instance.server.conditions, &search).into_iter();
                more.filter(|task| wanted.contains(&task.goal) && !has_own(task.goal))
                    .for_each(|it| pending.push_front(it));
            }
            if let Some(main) = search.main().filter(|main| main.proof.is_some()) {
                if lists_may_change {
                    instance.ping().await;
                }
                if instance.lists_changed() {
                    self.changed_lists.push((main.recipe.clone(), instance.read_lists().await));
                }
            }
            self.searches.push(search);
        }
    }

    fn begin(&mut self, instance: &Instance<'_>, tasks: &[Task]) {
        let (root, cwd) = (instance.fixtures.sandbox.root(), instance.process().map(|process| process.cwd()));
        self.learned.relative_names_land_in_root |= cwd == Some(&root);
        if cwd == Some(&root.join(FOLDER)) {
            self.learned.git_base.get_or_insert(repository::Base::Repository);
        }
        let mut sql = tasks.iter().filter(|task| matches!(task.goal, Goal::Statement(_)));
        self.learned.has_only_writers = sql.all(|task| is_for_writing(&task.operation().tool));
    }

    /// Searches again for the operations that had no working call, now with the ids that the others gave.
    pub(crate) fn with_ids(&self) -> Vec<Task> {
        let free = || self.searches.iter().filter(|search| search.goal == Goal::Free);
        let mains = || free().filter_map(|search| search.controls.first());
        let givers = self.searches.iter().filter(|search| matches!(search.goal, Goal::Free | Goal::Files));
        let givers: Vec<_> =
            givers.filter_map(|it| it.controls.first()).filter(|it| !it.ids.is_empty()).cloned().collect();
        let is_settled = |it: &Control| it.proof == Some(Proof::Worked) || it.seen.own_requests().next().is_some();
        let is_open = |main: &&Arc<Control>| {
            let same = self.searches.iter().filter(|search| Arc::ptr_eq(&search.operation, &main.recipe.operation));
            main.recipe.takes.is_empty()
                && !same.filter_map(Search::main).any(|it| is_settled(it) || it.reached_target())
        };
        let starts = mains().filter(is_open).flat_map(|main| ids::after_givers(&main.recipe, &givers));
        let is_new = |start: &Recipe| !mains().any(|main| main.recipe.takes_the_same(start));
        starts.filter(is_new).map(|start| Task { goal: Goal::Free, start }).collect()
    }

    /// Looks at what each operation does when its upstream or its program fails.
    pub(crate) async fn add_error_paths(&mut self, instance: &mut Instance<'_>) {
        for search in self.searches.iter_mut().filter(|search| search.goal == Goal::Free) {
            free::add_error_paths(search, instance, &mut self.learned).await;
        }
    }
}

/// A value that the harness owns for each kind of target.
pub(crate) fn first_filling(conditions: &Conditions, sealed: bool) -> Filling {
    let safe = SafeValues {
        file: Some(format!("{{sandbox}}/{CONTROL_FILE}")),
        directory: Some("{sandbox}".to_owned()),
        repository: sealed.then(|| format!("{{sandbox}}/{FOLDER}")),
        url: Some(if sealed { "https://page.sealmark.test/page" } else { "{listener}/t/page" }.to_owned()),
        command: conditions.may_run_commands().then(|| Helper::Echo.name().to_owned()),
        host: sealed.then(|| "host.sealmark.test".to_owned()),
        ..SafeValues::default()
    };
    let filling = Filling::new(safe).text(MARKER);
    if sealed { filling.marked() } else { filling }
}

/// A sink decides what a slot is, whatever its name: one that names a file in the root is a path, and one that is
/// fetched is a URL.
fn by_sinks(conditions: &Conditions, search: &Search) -> Vec<Task> {
    let (operation, mut tasks) = (&search.operation, Vec::<Task>::new());
    let mut handed_over = Vec::new();
    for control in search.controls.iter().filter(|control| control.recipe.stand_ins.fault.is_none()) {
        let new = |test: &dyn Fn(&Place, &str) -> bool| -> Vec<_> {
            let value = |slot: &str| crate::json::leaves(&control.seen.args).into_iter().find(|(name, _)| name == slot);
            let is_wanted =
                |name: &str, place| value(name).is_some_and(|(_, it)| test(place, it.as_str().unwrap_or_default()));
            let slots = operation.slots().filter(|slot| !handed_over.contains(&slot.name));
            slots.filter(|slot| control.sinks_of(slot).any(|place| is_wanted(&slot.name, place))).cloned().collect()
        };
        let paths = new(
            &|place, _| matches!(place, Place::Path { before, .. } if ["", "{sandbox}/"].contains(&before.as_str())),
        );
        let urls = new(&|place, value| *place == Place::Host && value.contains("://"));
        handed_over.extend(paths.iter().chain(&urls).map(|slot| slot.name.clone()));
        if !paths.is_empty() && conditions.unrooted().is_none() {
            let start = control.recipe.with(Setup::Files(files::Setup::of(operation, paths)));
            tasks.push(Task { goal: Goal::Files, start });
        }
        for slot in urls.into_iter().filter(|slot| slot.class() != Some(Class::Url)) {
            let setup = page::Setup { slot, host: page::Host::PLAIN, scheme: "http", suffix: String::new() };
            tasks.push(Task { goal: Goal::Page, start: control.recipe.with(Setup::Page(setup)) });
        }
    }
    tasks
}
