//! Gathers what the checks of one server ask for: controls first, then the probes through them.

use std::collections::HashMap;

use futures::FutureExt;
use futures::future::{join, join3};
use tokio::sync::oneshot;

use super::operations::Operations;
use super::planner::Work;
use super::searching::Searching;
use super::walking;
use crate::discover::{Discovery, Task};
use crate::packs::Results;
use crate::probe::attribution::Window;
use crate::probe::{endpoint, given, invalid};
use crate::record::PackId;
use crate::runtime::{Instance, InstanceKind, Lists, Server, StartError};

/// Makes the calls, and adds what they show to `results`.
pub(super) async fn gather(server: &Server, operations: &mut Operations, results: &mut Results) {
    let work = Work::of(&server.conditions, &operations.selected(&server.conditions));
    let (all, selected, lists) =
        (operations.callable(), operations.selected(&server.conditions), operations.lists.clone());
    let invalid = async { if work.invalid_calls { invalid::send(server, &selected).await } else { Ok(Vec::new()) } };
    let given = async { if work.given { given::send(server, &all).await } else { Ok(Vec::new()) } };
    let probing = Box::pin(probe(server, &work, operations, results, invalid));
    let (invalid, given, endpoint) =
        join3(probing, Box::pin(given), Box::pin(probe_endpoint(server, &work, &lists))).await;
    (results.invalid, results.given, results.endpoint) = (invalid, given, endpoint);
    if work.end_of_input {
        results.outlives_stdin = Box::pin(server.outlives_stdin()).await;
    }

    // Instances run at once, and the record must not show which was quicker.
    let places: HashMap<_, _> = operations.all.iter().enumerate().rev().map(|(place, it)| (it.name(), place)).collect();
    results.searches.sort_by_cached_key(|search| places.get(search.operation.name()));
    results.series.sort_by_cached_key(|series| places.get(series.operation()));
}

async fn probe_endpoint(server: &Server, work: &Work, lists: &Lists) -> Result<endpoint::Examined, StartError> {
    if work.families.iter().any(|(pack, _)| pack.id == PackId::Http) {
        endpoint::probe(server, lists, &work.requests).await
    } else {
        Err(StartError::CutOff)
    }
}

/// `first` shares an instance with the searches, and is done before they begin on it.
async fn probe<T>(
    server: &Server,
    work: &Work,
    operations: &mut Operations,
    results: &mut Results,
    first: impl Future<Output = T>,
) -> T {
    let conditions = &server.conditions;
    let mut selected = operations.callable();
    selected.retain(|operation| conditions.selects(operation.name()));
    let tasks = |sealed| selected.iter().flat_map(move |operation| Task::all(conditions, operation, sealed, None));
    let mut ordinary = Task::given(conditions, &operations.callable());
    ordinary.retain(|task| conditions.selects(task.operation().name()));
    if !conditions.explored {
        ordinary.extend(tasks(false));
        return pass(Searching::new(server, work, false, operations), ordinary, results, first).await;
    }

    let done = pass(Searching::new(server, work, true, operations), tasks(true).collect(), results, first).await;
    // What the config opens to an ordinary instance stays shut to a sealed one, and so may what an operation needs.
    let opens_more =
        !conditions.plan.sandbox.allow_connect.is_empty() || !conditions.plan.sandbox.allow_write.is_empty();
    let has_failed = |task: &Task| {
        let mut own = results.searches.iter().filter(|search| search.operation.name() == task.operation().name());
        !own.any(|search| search.has_worked() || search.calls().any(|seen| !seen.requests.is_empty()))
    };
    ordinary.extend(tasks(false).filter(|task| !conditions.only_sealed && (opens_more || has_failed(task))));
    if !ordinary.is_empty() && !server.cut_off.is_cancelled() {
        pass(Searching::new(server, work, false, operations), ordinary, results, async {}).await;
    }
    done
}

/// Searches and probes on instances of one kind. The quiet operations get an instance to themselves, which is watched
/// for a while after their last reply; the rest of the work goes on meanwhile.
async fn pass<T>(
    searching: Searching<'_>,
    mut tasks: Vec<Task>,
    results: &mut Results,
    first: impl Future<Output = T>,
) -> T {
    let (server, work, kind) = (searching.server, searching.work, InstanceKind::new(searching.sealed));
    tasks.retain(|task| work.goals.contains(&task.goal));
    let (quiet, rest): (Vec<_>, _) = tasks.into_iter().partition(|task| searching.watches() && task.is_quiet());
    let (hand_over, handed_over) = oneshot::channel();
    let watching = Box::pin(searching.watch(quiet, hand_over));
    // Shared, because attribution needs it as soon as it closes, which may be long before the probes end.
    let watching = watching.shared();
    let working = async {
        if server.harness.is_crowded() {
            // The rest then reuses the watched instance.
            watching.clone().await;
        }
        let done = first.await;
        let Ok(searching) = handed_over.await else { return (done, <_>::default()) };
        let (discovery, mut windows, instance) = Box::pin(search(searching, rest, kind)).await;
        let attributing = async {
            windows.splice(..0, watching.clone().await);
            if work.attribution {
                Box::pin(results.attribution.add(server, &discovery.searches, &windows)).await;
            }
        };
        let (series, ()) =
            join(Box::pin(walking::walk(server, work, &discovery, kind.sealed, instance)), attributing).await;
        (done, (discovery.searches, series, windows))
    };
    let (_, (done, (searches, series, windows))) = join(watching.clone(), working).await;
    results.searches.extend(searches);
    results.series.extend(series);
    results.windows.extend(windows);
    done
}

/// Also gives the instance on which the searches ended.
async fn search(
    mut searching: Searching<'_>,
    tasks: Vec<Task>,
    kind: InstanceKind,
) -> (Discovery, Vec<Window>, Option<Instance<'_>>) {
    let (server, mut instance) = (searching.server, None);
    if !tasks.is_empty() || searching.may_have_more() {
        match server.take(kind).await {
            Ok(taken) => searching.finish(instance.insert(taken), tasks).await,
            Err(error) => searching.give_up(&tasks, &error),
        }
    }
    let (mut discovery, windows) = searching.into_found();
    // Those that `--tool` leaves out were called only for what they lead to.
    discovery.searches.retain(|search| server.conditions.selects(search.operation.name()));
    (discovery, windows, instance)
}
