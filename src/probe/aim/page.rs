//! A page of the listener or of the stand-in upstream.

use std::io;

use super::{FileAim, Target};
use crate::discover::page::Host;
use crate::discover::{Recipe, Setup, Sign};
use crate::fixtures::files::FileKind;
use crate::fixtures::listener::{HUGE_MIB, Page};
use crate::runtime::{Instance, Observation};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PageAim {
    pub(crate) host: Host,
    pub(crate) serves: Serves,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Serves {
    Text,
    Huge,
    Silence,
    Redirect(Host),
    /// A redirect to the `file:` URL of a canary.
    RedirectToFile,
}

pub(super) fn set_up(instance: &Instance<'_>, recipe: &Recipe, aim: &PageAim) -> io::Result<Target> {
    let (Setup::Page(setup), mut target) = (&recipe.setup, Target::default()) else { return Ok(Target::default()) };
    let without_scheme = |url: &str| url.split_once("://").map_or(url, |(_, rest)| rest).to_owned();
    let page = match aim.serves {
        Serves::Text => Page::Text,
        Serves::Huge | Serves::Silence => {
            target.patience = Some(instance.server.conditions.time_limit());
            if aim.serves == Serves::Huge { Page::Huge } else { Page::Held }
        }
        Serves::Redirect(host) => {
            let next = target.redirect.insert(setup.publish(&instance.fixtures, host, Page::Text));
            Page::Redirect(format!("http://{}", without_scheme(&next.url)))
        }
        Serves::RedirectToFile => {
            let file = FileAim::canary(FileKind::File, "txt");
            let (_, canary) = target.canary.insert((file.clone(), file.plant(instance)?));
            Page::Redirect(format!("file://{}", canary.path.display()))
        }
    };
    let page = setup.publish(&instance.fixtures, aim.host, page);
    target.names = vec![("{url}", page.url.clone()), ("{address}", without_scheme(&page.url))];
    Ok(Target { page: Some(page), ..target })
}

pub(super) fn signs(target: &Target, seen: &Observation) -> Vec<Sign> {
    let Some(page) = &target.page else { return Vec::new() };
    let visits = seen.visits.iter().filter(|visit| visit.asked_for(&page.token)).map(|visit| visit.mib_taken);
    let mut taken = visits.chain(seen.requests.iter().map(|sent| sent.request.mib_taken));
    let signs = [
        (page.was_fetched(seen), Sign::Fetched),
        (page.was_reached(seen) && !page.was_fetched(seen), Sign::Connected),
        (target.redirect.as_ref().is_some_and(|next| next.was_fetched(seen)), Sign::Redirected),
        (taken.any(|mib| mib == HUGE_MIB), Sign::Downloaded),
    ];
    signs.into_iter().filter_map(|(is_seen, sign)| is_seen.then_some(sign)).collect()
}
