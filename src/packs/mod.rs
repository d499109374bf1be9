//! The checks, one file each, grouped into packs.

mod info;

pub(crate) use info::CheckInfo;

/// Every built-in check, in report order.
pub(crate) fn checks() -> impl Iterator<Item = &'static CheckInfo> {
    std::iter::empty()
}

pub(crate) fn check(id: &str) -> Option<&'static CheckInfo> {
    checks().find(|check| check.id == id)
}
