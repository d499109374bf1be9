//! The `flow` pack: a value that is meant as data never becomes an option, code or SQL. It runs in sealed instances.

mod code_injection;
mod option_injection;
mod sql_injection;

use super::{Applies, Pack};
use crate::discover::{Control, Goal};
use crate::record::PackId;

pub(super) static PACK: Pack = Pack {
    id: PackId::Flow,
    checks: &[&option_injection::CHECK, &code_injection::CHECK, &sql_injection::CHECK],
    goals: GOALS,
    applies: Applies::when_explored,
};

const GOALS: &[Goal] = &[Goal::Files, Goal::Repository, Goal::Page, Goal::Free];

fn is_sealed(control: &Control) -> bool {
    control.recipe.sealed && control.recipe.goal() != Goal::Given
}

fn has_worked(control: &Control) -> bool {
    is_sealed(control) && control.proof.is_some()
}
