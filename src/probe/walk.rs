//! The one walk: each value of a family through each slot of a control.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::aim::{self, Aim, Late, Reusable};
use super::{Context, Family, Probed, Series, Skipped, Value};
use crate::discover::{Control, Learned, Search, Setup};
use crate::fixtures::upstream::Fault;
use crate::runtime::{Instance, Observation, Outcome, wording};
use crate::surface::Slot;

const MAX_SLOTS: usize = 40;
/// Once a fault has made this many operations wait, the rest are spared it.
const MAX_BACK_OFFS: usize = 3;

/// By operation, family and slot: where a main call has shown a flaw that its minor modes would only show again.
#[derive(Default)]
pub(crate) struct Hits(Mutex<HashSet<(String, usize, String)>>);

/// Walks controls on one instance, and keeps what they show.
pub(crate) struct Walker<'a> {
    instance: Instance<'a>,
    searches: &'a [Search],
    learned: &'a Learned,
    hits: &'a Hits,
    series: Vec<Series>,
    /// Targets that a server may yet reach after its reply, each with its series and its probe.
    late: Vec<(usize, usize, Late)>,
    /// How long each operation has taken in each family.
    spent: HashMap<(String, usize), Duration>,
    back_offs: Vec<Fault>,
}

/// One slot of the series that is being sent.
struct Column {
    slot: Option<Slot>,
    values: Vec<Arc<Value>>,
    /// It is not to share a call with other slots: the tool may refuse the whole call for it.
    is_apart: bool,
    is_done: bool,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(instance: Instance<'a>, searches: &'a [Search], learned: &'a Learned, hits: &'a Hits) -> Self {
        Self {
            instance,
            searches,
            learned,
            hits,
            series: Vec::new(),
            late: Vec::new(),
            spent: HashMap::new(),
            back_offs: Vec::new(),
        }
    }

    /// For when the next families are another pack's.
    pub(crate) fn forgive(&mut self) {
        self.instance.forgive();
    }

    /// Sends the families through the control, and then the control itself again. If that no longer works, earlier
    /// probes may be why, so all is repeated once on a restarted server.
    pub(crate) async fn walk(&mut self, control: &Arc<Control>, families: &[&'static Family]) {
        let (first, first_late) = (self.series.len(), self.late.len());
        for may_repeat in [self.instance.process().is_some(), false] {
            self.series.truncate(first);
            self.late.truncate(first_late);
            let mut stopped = match control.recipe.setup {
                // It may be on another instance now, with another role's rights.
                Setup::Statement(_) => self.failure_of(control).await,
                _ => None,
            };
            for family in families {
                self.series.push(Series::new(family, control, None));
                if stopped.is_none() {
                    self.send_series(family, control).await;
                }
            }
            let has_a_refusal = |series: &Series| {
                series
                    .probes
                    .iter()
                    .any(|probed| !(series.family.is_hit)(probed) && !got_through(&probed.seen, control))
            };
            if stopped.is_none() && self.series[first..].iter().any(has_a_refusal) {
                stopped = self.failure_of(control).await;
            }
            self.series[first..].iter_mut().for_each(|series| series.stopped.clone_from(&stopped));
            if !(may_repeat && stopped.is_some_and(|seen| seen.answered())) {
                break;
            }
            self.instance.restart();
        }
        if families.iter().any(|family| family.changes_session) {
            self.instance.restart();
        }
    }

    /// Looks once more at what a server may reach after it has replied, and gives the instance back.
    pub(crate) async fn finish(mut self) -> (Vec<Series>, Instance<'a>) {
        if let Some(deadline) = self.late.iter().map(|(.., late)| late.deadline).max() {
            self.instance.server.wait(deadline.saturating_duration_since(Instant::now())).await;
            self.instance.note_background().await;
        }
        for (series, probe, late) in self.late {
            self.series[series].probes[probe].signs.extend(late.sign(&self.instance.fixtures));
        }
        (self.series, self.instance)
    }

    /// The control's call, if it has worked before and does not now.
    async fn failure_of(&mut self, control: &Control) -> Option<Observation> {
        let hung = self
            .series
            .last()
            .and_then(|series| series.probes.last())
            .is_some_and(|it| it.seen.outcome == Outcome::TimedOut);
        control.proof.filter(|_| !hung)?;
        let again = control.recipe.attempt(&mut self.instance).await.ok()??;
        let is_as_good = again.proof.is_some() && again.reached_target() >= control.reached_target();
        (!is_as_good).then(|| again.seen.shortened())
    }

    async fn send_series(&mut self, family: &'static Family, control: &Arc<Control>) {
        let key = (control.recipe.operation.name().to_owned(), family.id());
        let (began, server) = (Instant::now(), self.instance.server);
        let skipped = if self.spent.get(&key).is_some_and(|spent| *spent > server.conditions.plan.timeout_probe * 6) {
            Err(Skipped::TooSlow)
        } else {
            self.send_columns(family, control).await
        };
        *self.spent.entry(key).or_default() += began.elapsed();
        if let Some(series) = self.series.last_mut() {
            series.skipped = skipped.err();
            let is_final = |probed: &&Probed| family.enough_hits == 1 && !control.is_minor() && (family.is_hit)(probed);
            let hits = series
                .probes
                .iter()
                .filter(is_final)
                .map(|probed| (series.operation().to_owned(), family.id(), probed.slot.clone()));
            self.hits.0.lock().unwrap_or_else(PoisonError::into_inner).extend(hits);
        }
    }

    async fn send_columns(&mut self, family: &'static Family, control: &Arc<Control>) -> Result<(), Skipped> {
        let mut columns = self.columns(family, control);
        if control.is_minor() {
            let hits = self.hits.0.lock().unwrap_or_else(PoisonError::into_inner);
            let key = |slot: &Slot| (control.recipe.operation.name().to_owned(), family.id(), slot.name.clone());
            columns.retain(|column| column.slot.as_ref().is_none_or(|slot| !hits.contains(&key(slot))));
        }
        let has_too_many = columns.len() > MAX_SLOTS;
        columns.truncate(MAX_SLOTS);
        let mut reusable = Reusable::default();
        let rounds = columns.iter().map(|column| column.values.len()).max().unwrap_or(0);
        // A batch takes a value from every slot. Otherwise a slot is finished before the next, which keeps its targets.
        let mut cells: Vec<_> =
            (0..columns.len()).flat_map(|column| (0..rounds).map(move |round| (column, round))).collect();
        if family.is_batched {
            cells.sort_by_key(|(column, round)| (*round, *column));
        }
        for group in cells.chunk_by(|one, next| family.is_batched && one.1 == next.1) {
            let due: Vec<_> =
                group.iter().copied().filter(|&(column, round)| self.is_due(family, &columns[column], round)).collect();
            let batch: Vec<_> = due.iter().copied().filter(|(column, _)| !columns[*column].is_apart).collect();
            let mut together = Vec::new();
            if batch.len() > 1 {
                together = self.send(control, &columns, &batch, &mut reusable).await?;
                // A shell that one slot has broken says nothing about the others.
                let is_telling = |(probed, _): &(Probed, _)| {
                    !(family.is_hit)(probed) && !probed.seen.gave_to_a_shell() && got_through(&probed.seen, control)
                };
                if together.iter().all(is_telling) && !together.is_empty() {
                    together.drain(..).for_each(|probed| self.keep(probed));
                    batch.iter().for_each(|(column, _)| columns[*column].is_done = true);
                }
            }
            for (column, round) in due {
                if std::mem::take(&mut columns[column].is_done) {
                    continue;
                }
                let Some(alone) = self.send(control, &columns, &[(column, round)], &mut reusable).await?.pop() else {
                    continue;
                };
                let (column, seen) = (&mut columns[column], Arc::clone(&alone.0.seen));
                let hit_together =
                    together.iter().position(|(it, _)| it.slot == alone.0.slot && it.signs.len() > alone.0.signs.len());
                self.keep(hit_together.map_or(alone, |place| together.remove(place)));
                if seen.outcome == Outcome::TimedOut {
                    return Ok(());
                }
                column.is_apart |= !got_through(&seen, control);
                // A server that holds a number or an enum to its schema will do so for every value.
                let is_typed = column.slot.as_ref().is_some_and(|slot| !slot.takes_text());
                if is_typed
                    && seen.outcome == Outcome::Refused
                    && seen.effects.programs.is_empty()
                    && seen.requests.is_empty()
                {
                    column.values.clear();
                }
            }
        }
        if has_too_many { Err(Skipped::TooMany) } else { Ok(()) }
    }

    fn columns(&self, family: &Family, control: &Arc<Control>) -> Vec<Column> {
        let main = self
            .searches
            .iter()
            .find(|search| search.controls.iter().any(|it| Arc::ptr_eq(it, control)))
            .and_then(Search::main);
        let known: Vec<_> = main.into_iter().flat_map(Control::filled_slots).map(|slot| &slot.name).collect();
        let is_new =
            |slot: &Slot| !known.contains(&&slot.name) && control.filled_slots().any(|it| it.name == slot.name);
        let column = |slot: Option<Slot>| {
            let context = Context {
                conditions: &self.instance.server.conditions,
                fixtures: &self.instance.fixtures,
                learned: self.learned,
                searches: self.searches,
                control,
                slot: slot.as_ref(),
                earlier: &self.series,
            };
            // Each probe of a call that never ends costs its wait, and none can lead to a pass.
            let never_ends = control.seen.outcome == Outcome::Cancelled;
            let gets_all = !never_ends && (!control.is_minor() || slot.as_ref().is_some_and(is_new));
            let is_typed = slot.as_ref().is_some_and(|slot| !slot.takes_text());
            let values =
                (family.values)(&context).into_iter().filter(|value| value.is_essential || (gets_all && !is_typed));
            let is_apart = slot.as_ref().is_none_or(|slot| !slot.free_text || slot.likely_class().is_some());
            // What the main call has shown of a number or an enum holds in the other modes.
            let values = values.filter(|_| gets_all || !is_typed).map(Arc::new).collect();
            Column { slot, values, is_apart, is_done: false }
        };
        match family.slots {
            Some(slots) => slots(control).into_iter().map(|slot| column(Some(slot))).collect(),
            None => vec![column(None)],
        }
    }

    fn is_due(&self, family: &Family, column: &Column, round: usize) -> bool {
        let (Some(value), Some(series)) = (column.values.get(round), self.series.last()) else { return false };
        let slot = column.slot.as_ref().map_or("", |slot| &slot.name);
        let hits: Vec<_> =
            series.probes.iter().filter(|probed| probed.slot == slot && (family.is_hit)(probed)).collect();
        let waits = |fault: &Fault| self.back_offs.iter().filter(|known| *known == fault).count() >= MAX_BACK_OFFS;
        hits.len() < family.enough_hits
            && hits.iter().all(|hit| hit.value.label != value.label)
            && (value.is_needed)(&series.probes)
            && !matches!(&value.aim, Aim::Fault(fault @ (Fault::Status(_) | Fault::HangUp | Fault::BrokenJson)) if waits(fault))
    }

    /// One call, with a value in each of these cells. Empty if it cannot be filled.
    async fn send(
        &mut self,
        control: &Control,
        columns: &[Column],
        cells: &[(usize, usize)],
        reusable: &mut Reusable,
    ) -> Result<Vec<(Probed, Option<Late>)>, Skipped> {
        if self.instance.server.cut_off.is_cancelled() {
            return Err(Skipped::CutOff);
        }
        let cell = |&(column, round): &(usize, usize)| (columns[column].slot.as_ref(), &columns[column].values[round]);
        let cells: Vec<_> = cells.iter().map(cell).collect();
        let sent: io::Result<_> = Box::pin(aim::send(&mut self.instance, &control.recipe, &cells, reusable)).await;
        let sent = sent
            .map_err(|error| Skipped::Failed(control.seen.show(&format!("the probe could not be set up: {error}"))))?;
        match sent.first().map(|(probed, _)| (&probed.seen, &probed.value.aim)) {
            Some((seen, _)) if seen.was_cut_off() => return Err(Skipped::CutOff),
            Some((seen, Aim::Fault(fault))) if seen.outcome == Outcome::Cancelled => self.back_offs.push(*fault),
            _ => {}
        }
        Ok(sent)
    }

    fn keep(&mut self, (probed, late): (Probed, Option<Late>)) {
        let index = self.series.len() - 1;
        let probes = &mut self.series[index].probes;
        self.late.extend(late.filter(|_| probed.signs.is_empty()).map(|late| (index, probes.len(), late)));
        probes.push(probed);
    }
}

/// Whether a probe got as far as its control, so that nothing in it was refused.
fn got_through(seen: &Observation, control: &Control) -> bool {
    match control.seen.own_requests().count() {
        _ if !seen.answered() || !matches!(control.recipe.setup, Setup::Free | Setup::Given(_)) => false,
        _ if !control.seen.effects.programs.is_empty() => {
            seen.effects.programs.len() >= control.seen.effects.programs.len()
        }
        0 => wording::is_no_error(seen),
        requests => seen.own_requests().count() >= requests,
    }
}
