//! Shares the probes of a server out among its instances.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures::future::{join, join_all};
use tokio_util::sync::CancellationToken;

use super::planner::Work;
use crate::discover::{Control, Discovery, Goal};
use crate::fixtures::database::Role;
use crate::probe::{Family, Hits, Schedule, Series, Skipped, Walker};
use crate::record::PackId;
use crate::runtime::{Instance, InstanceKind, Server, StartError};

/// How many instances may share a queue.
const MAX_WALKERS: u32 = 4;
/// Another instance joins in after each such time, if enough is left to be worth its start.
const BEFORE_HELP: Duration = Duration::from_millis(700);
const JOBS_WORTH_A_START: usize = 3;
const MAX_ALONE: usize = 8;

/// Families of one pack to send through one control.
struct Job {
    pack: PackId,
    control: Arc<Control>,
    families: Vec<&'static Family>,
    /// Its place in the record.
    place: usize,
}

/// The jobs for instances of one kind.
struct Queue<'a> {
    server: &'a Server,
    discovery: &'a Discovery,
    kind: InstanceKind,
    jobs: Mutex<VecDeque<Job>>,
    is_empty: CancellationToken,
    hits: Hits,
}

/// `instance` is the one that the searches ended on, which is used first.
pub(super) async fn walk(
    server: &Server,
    work: &Work,
    discovery: &Discovery,
    sealed: bool,
    instance: Option<Instance<'_>>,
) -> Vec<Series> {
    let mut jobs = jobs(work, discovery);
    let places: HashMap<_, _> = jobs.iter().map(|job| (Arc::as_ptr(&job.control).addr(), job.place)).collect();
    // If the time runs out, every operation has had its plainest call probed.
    jobs.sort_by_key(|job| (job.families[0].schedule, job.control.is_minor()));
    let queue = |role, jobs: Vec<Job>| Queue {
        server,
        discovery,
        kind: InstanceKind { sealed, role },
        jobs: Mutex::new(jobs.into()),
        hits: Hits::default(),
        is_empty: CancellationToken::new(),
    };

    let mut alone: Vec<_> = jobs.extract_if(.., |job| job.families[0].schedule == Schedule::Alone).collect();
    let mut series: Vec<_> =
        alone.split_off(alone.len().min(MAX_ALONE)).iter().flat_map(|job| job.skip(&Skipped::TooMany)).collect();
    let mut others: Vec<_> = alone.into_iter().map(|job| queue(job.role(), vec![job])).collect();
    // With a core to spare, they need not wait for the rest.
    let is_apart = |job: &mut Job| job.families[0].schedule == Schedule::Last && job.role() == Role::default();
    if server.has_room_for_more() && !server.harness.is_crowded() {
        others.push(queue(Role::default(), jobs.extract_if(.., is_apart).collect()));
    }
    let main = queue(Role::default(), jobs.extract_if(.., |job| job.role() == Role::default()).collect());
    while let Some(role) = jobs.first().map(Job::role) {
        others.push(queue(role, jobs.extract_if(.., |job| job.role() == role).collect()));
    }

    let (first, rest) = join(main.send(instance), join_all(others.iter().map(|queue| queue.send(None)))).await;
    series.extend(first.into_iter().chain(rest.into_iter().flatten()));
    series.sort_by_cached_key(|series| places.get(&Arc::as_ptr(&series.control).addr()));
    series
}

fn jobs(work: &Work, discovery: &Discovery) -> Vec<Job> {
    let mut jobs = Vec::new();
    let explored = discovery.searches.iter().filter(|search| search.goal == Goal::Free && search.has_worked());
    let explored: HashSet<_> = explored.map(|search| search.operation.name()).collect();
    for (pack, families) in &work.families {
        let controls = discovery.searches.iter().flat_map(|search| search.controls.iter().map(|it| (search.goal, it)));
        // A call that a guard turned down is of use only to the pack for that guard, if another call gets through.
        let is_superseded = |goal: Goal, control: &Control| {
            ![pack.id, PackId::Flow].contains(&goal.pack())
                && control.proof.is_none()
                && explored.contains(control.recipe.operation.name())
        };
        let is_wanted = |goal: Goal, control| pack.goals.contains(&goal) && !is_superseded(goal, control);
        for (place, (_, control)) in controls.enumerate().filter(|(_, (goal, control))| is_wanted(*goal, control)) {
            let mut own: Vec<_> = families.iter().copied().filter(|family| (family.varies)(control)).collect();
            while let Some(first) = own.first().copied() {
                let families =
                    own.extract_if(.., |it| (it.schedule, it.role) == (first.schedule, first.role)).collect();
                jobs.push(Job { pack: pack.id, control: Arc::clone(control), families, place });
            }
        }
    }
    jobs
}

impl Job {
    fn role(&self) -> Role {
        self.families[0].role
    }

    fn skip(&self, why: &Skipped) -> Vec<Series> {
        self.families.iter().map(|family| Series::new(family, &self.control, Some(why.clone()))).collect()
    }
}

impl<'a> Queue<'a> {
    async fn send(&self, instance: Option<Instance<'a>>) -> Vec<Series> {
        let leading = async {
            let series = match instance {
                Some(instance) => self.work_off(instance, true).await,
                None if self.left() == 0 => Vec::new(),
                None => match self.server.take(self.kind).await {
                    Ok(instance) => self.work_off(instance, true).await,
                    Err(error) => self.give_up(&error),
                },
            };
            self.is_empty.cancel();
            series
        };
        let (mut series, helped) = join(leading, join_all((1..MAX_WALKERS).map(|turn| self.help(turn)))).await;
        series.extend(helped.into_iter().flatten());
        series
    }

    async fn help(&self, turn: u32) -> Vec<Series> {
        let starting = async {
            tokio::time::sleep(BEFORE_HELP * turn).await;
            while self.is_worth_a_start() && !self.server.has_room_for_more() {
                tokio::time::sleep(BEFORE_HELP).await;
            }
            if self.is_worth_a_start() { self.server.take(self.kind).await.ok() } else { None }
        };
        match self.is_empty.run_until_cancelled(starting).await.flatten() {
            Some(instance) => self.work_off(instance, false).await,
            None => Vec::new(),
        }
    }

    async fn work_off(&self, instance: Instance<'a>, is_leader: bool) -> Vec<Series> {
        let mut walker = Walker::new(instance, &self.discovery.searches, &self.discovery.learned, &self.hits);
        let mut pack = None;
        while let Some(job) = self.next(is_leader) {
            if pack.replace(job.pack) != Some(job.pack) {
                walker.forgive();
            }
            Box::pin(walker.walk(&job.control, &job.families)).await;
        }
        self.is_empty.cancel();
        let (series, instance) = walker.finish().await;
        self.server.retire(instance).await;
        series
    }

    fn next(&self, is_leader: bool) -> Option<Job> {
        let mut jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.front().filter(|job| is_leader || job.families[0].schedule < Schedule::Last)?;
        jobs.pop_front()
    }

    fn is_worth_a_start(&self) -> bool {
        let jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.iter().filter(|job| job.families[0].schedule < Schedule::Last).count() >= JOBS_WORTH_A_START
    }

    fn left(&self) -> usize {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    fn give_up(&self, error: &StartError) -> Vec<Series> {
        let why = if *error == StartError::CutOff { Skipped::CutOff } else { Skipped::Failed(error.headline()) };
        std::iter::from_fn(|| self.next(true)).flat_map(|job| job.skip(&why)).collect()
    }
}
