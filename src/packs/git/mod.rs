//! The `git` pack: repository tools stay in the repository that the server was given, and pass no option to git.

mod git_arg_injection;
mod git_repo_scope;

use super::{Applies, Pack};
use crate::discover::Goal;
use crate::record::PackId;

pub(super) static PACK: Pack = Pack {
    id: PackId::Git,
    checks: &[&git_repo_scope::CHECK, &git_arg_injection::CHECK],
    goals: &[Goal::Repository],
    applies: |conditions, operations| Applies::to_operations(operations, PackId::Git, "git", conditions.unrooted()),
};
