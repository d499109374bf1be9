//! Runs the searches on instances of one kind, and follows where they lead: to ids, and to operations listed later.

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::operations::Operations;
use super::planner::Work;
use crate::discover::{Discovery, Goal, Proof, Task};
use crate::probe::attribution::{SETTLE, Window};
use crate::runtime::{Instance, InstanceKind, Server, StartError};

/// How long a chain of ids, or of calls that add to the lists, is followed.
const MAX_ROUNDS: usize = 4;

pub(super) struct Searching<'a> {
    pub(super) server: &'a Server,
    pub(super) work: &'a Work,
    pub(super) sealed: bool,
    operations: &'a mut Operations,
    discovery: Discovery,
    windows: Vec<Window>,
}

impl<'a> Searching<'a> {
    pub(super) fn new(server: &'a Server, work: &'a Work, sealed: bool, operations: &'a mut Operations) -> Self {
        Self { server, work, sealed, operations, discovery: Discovery::default(), windows: Vec::new() }
    }

    /// A sealed instance is always watched, for what the server sends by itself.
    pub(super) fn watches(&self) -> bool {
        self.work.attribution || self.sealed
    }

    /// Makes the quiet searches on a fresh instance, hands itself over, and watches that instance a while longer.
    pub(super) async fn watch(mut self, quiet: Vec<Task>, hand_over: oneshot::Sender<Self>) -> Option<Window> {
        let (server, mut watched) = (self.server, None);
        if !quiet.is_empty() || self.sealed {
            match server.fresh(InstanceKind::new(self.sealed)).await {
                Ok(mut instance) => {
                    let (began, names) = (Instant::now(), names_of(&quiet));
                    instance.begin_watch().await;
                    self.run(&mut instance, quiet).await;
                    watched = Some((instance, began, names));
                }
                Err(error) => self.give_up(&quiet, &error),
            }
        }
        let has_worked = self.sealed || self.discovery.searches.iter().any(|search| search.has_worked());
        hand_over.send(self).ok();
        let (mut instance, began, names) = watched?;
        let window = close(&mut instance, began, names, has_worked).await;
        server.give_back(instance).await;
        Some(window)
    }

    /// Whether the searches so far may lead to others.
    pub(super) fn may_have_more(&self) -> bool {
        self.sealed || !self.discovery.changed_lists.is_empty()
    }

    /// Makes the remaining searches, and all that follow from them.
    pub(super) async fn finish(&mut self, instance: &mut Instance<'_>, tasks: Vec<Task>) {
        self.run(instance, tasks).await;
        let others = self.for_unselected();
        self.run(instance, others).await;

        let (mut began, mut watched, mut has_gained) = (None, Vec::new(), true);
        for _ in 0..MAX_ROUNDS {
            let mut tasks = self.for_late_operations();
            tasks.extend(has_gained.then(|| self.discovery.with_ids()).into_iter().flatten());
            let (quiet, rest): (Vec<_>, Vec<_>) =
                tasks.into_iter().partition(|task| self.work.attribution && task.is_quiet());
            if quiet.is_empty() && rest.is_empty() {
                break;
            }
            if began.is_none() && !quiet.is_empty() {
                began = Some(Instant::now());
                instance.begin_watch().await;
            }
            let known = self.discovery.searches.len();
            watched.extend(names_of(&quiet));
            self.run(instance, quiet).await;
            instance.pause_watch().await;
            self.run(instance, rest).await;
            instance.resume_watch().await;
            has_gained = self.discovery.searches[known..].iter().any(|search| search.has_worked());
        }
        // What is listed after the last round is graded by its text, and is not covered.
        self.for_late_operations();
        if let Some(began) = began {
            let has_worked = self
                .discovery
                .searches
                .iter()
                .any(|it| it.has_worked() && watched.iter().any(|name| name == it.operation.name()));
            self.windows.push(close(instance, began, watched, has_worked).await);
        }
        self.discovery.add_error_paths(instance).await;
    }

    pub(super) fn give_up(&mut self, tasks: &[Task], error: &StartError) {
        let failure = (*error != StartError::CutOff).then(|| error.headline());
        self.discovery.searches.extend(tasks.iter().map(|task| task.failed(failure.clone())));
    }

    pub(super) fn into_found(self) -> (Discovery, Vec<Window>) {
        (self.discovery, self.windows)
    }

    async fn run(&mut self, instance: &mut Instance<'_>, tasks: Vec<Task>) {
        if !tasks.is_empty() {
            Box::pin(self.discovery.run(instance, tasks, &self.work.goals, self.operations.lists.may_change())).await;
        }
    }

    fn for_late_operations(&mut self) -> Vec<Task> {
        let (conditions, mut tasks) = (&self.server.conditions, Vec::new());
        for (after, lists) in std::mem::take(&mut self.discovery.changed_lists) {
            let late = self.operations.extend(lists, conditions);
            let selected = late.iter().filter(|operation| conditions.selects(operation.name()));
            tasks.extend(selected.flat_map(|operation| Task::all(conditions, operation, self.sealed, Some(&after))));
        }
        tasks.retain(|task| self.work.goals.contains(&task.goal));
        tasks
    }

    /// What `--tool` names may need an id from another operation, or be listed only after a call to one.
    fn for_unselected(&self) -> Vec<Task> {
        let conditions = &self.server.conditions;
        let works = |name: &String| {
            let own = self.discovery.searches.iter().filter(|search| search.operation.name() == name);
            own.flat_map(|search| &search.controls)
                .any(|it| it.proof > Some(Proof::Said) || !it.seen.requests.is_empty())
        };
        if !self.sealed || conditions.plan.only_tools.iter().all(works) {
            return Vec::new();
        }
        let others = self.operations.callable().into_iter().filter(|operation| !conditions.selects(operation.name()));
        others
            .flat_map(|operation| Task::all(conditions, &operation, true, None))
            .filter(|task| task.goal == Goal::Free)
            .collect()
    }
}

/// Ends a watch. Where no call has worked, nothing is to be waited for.
async fn close(instance: &mut Instance<'_>, began: Instant, mut operations: Vec<String>, waits: bool) -> Window {
    if waits {
        instance.server.wait(SETTLE).await;
    }
    operations.sort();
    operations.dedup();
    operations.retain(|name| instance.server.conditions.selects(name));
    Window { seen: instance.end_watch().await, duration: began.elapsed(), operations }
}

fn names_of(tasks: &[Task]) -> Vec<String> {
    tasks.iter().map(|task| task.operation().name().to_owned()).collect()
}
