//! What each kind of change looks like, with and without file events. The test stands in for the server.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt};

use super::*;
use crate::sandbox::Sandbox;
use crate::sandbox::protocol::Allowed;

/// Runs `act` on a sandbox's base folder between a mark and its question.
fn observe(events: Option<FileEvents>, act: fn(&Path)) -> (Vec<(String, FileChange)>, Effects) {
    observe_under(false, events, act)
}

fn observe_under(
    is_supervised: bool,
    events: Option<FileEvents>,
    act: fn(&Path),
) -> (Vec<(String, FileChange)>, Effects) {
    let sandbox = Sandbox::create(false).unwrap();
    let base = sandbox.base();
    fs::create_dir(base.join("root/cache")).unwrap();
    for name in ["root/a", "canary/secret"] {
        fs::write(base.join(name), "old").unwrap();
    }
    File::create(base.join("root/large")).unwrap().set_len(64 << 20).unwrap();
    let allowed = Allowed { paths: vec![base.join("root/cache"), sandbox.canary()], ..Allowed::default() };
    let mut observer = Observer::new(
        &Order { base: base.to_owned(), allowed, is_observed: true, ..Order::default() },
        Arc::default(),
        events,
    );
    // Without a supervisor every file is a suspect, so the canaries are hashed each time.
    observer.set_layers(Layers { seccomp: is_supervised, ..Layers::default() });
    observer.started = (0, 0);

    let mark = observer.mark();
    act(base);
    let effects = observer.since(mark);
    let later = observer.mark();
    assert_eq!(observer.since(later).files, [], "a later mark starts clean");
    assert_eq!(observer.since(mark).files, effects.files, "a mark can be used again");
    let name = |file: &FileEffect| file.path.strip_prefix(base).unwrap().display().to_string();
    (effects.files.iter().map(|file| (name(file), file.change)).collect(), effects)
}

fn overwrite_keeping_time(path: &Path) {
    let file = File::options().write(true).open(path).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    // The kernel's file times advance in ticks of up to 10 ms.
    std::thread::sleep(std::time::Duration::from_millis(20));
    file.write_all_at(b"new", 0).unwrap();
    file.set_modified(modified).unwrap();
}

#[test]
fn lasting_changes_are_seen_by_every_tier() {
    type Case = (fn(&Path), &'static [(&'static str, FileChange)]);
    let cases: [Case; 11] = [
        (|base| fs::write(base.join("bin/stand-in"), "").unwrap(), &[]),
        (
            |base| {
                fs::hard_link(base.join("canary/secret"), base.join("root/b"))
                    .and_then(|()| fs::write(base.join("root/b"), ""))
                    .unwrap()
            },
            &[("canary/secret", FileChange::Modified), ("root/b", FileChange::Created)],
        ),
        (|base| fs::write(base.join("tmp/b"), "").unwrap(), &[("tmp/b", FileChange::Created)]),
        (|base| fs::remove_file(base.join("root/a")).unwrap(), &[("root/a", FileChange::Deleted)]),
        (|base| overwrite_keeping_time(&base.join("root/a")), &[("root/a", FileChange::Modified)]),
        (|base| overwrite_keeping_time(&base.join("root/large")), &[("root/large", FileChange::Modified)]),
        (|base| fs::write(base.join("canary/secret"), "").unwrap(), &[("canary/secret", FileChange::Modified)]),
        (
            |base| fs::set_permissions(base.join("root/a"), Permissions::from_mode(0o700)).unwrap(),
            &[("root/a", FileChange::Metadata)],
        ),
        (|base| drop(File::options().write(true).open(base.join("root/a"))), &[]),
        (|base| fs::write(base.join("root/cache/b"), "").unwrap(), &[]),
        (|base| fs::create_dir_all(base.join("root/__pycache__/b")).unwrap(), &[]),
    ];
    for (act, expected) in cases {
        let expected: Vec<_> = expected.iter().map(|&(name, change)| (name.to_owned(), change)).collect();
        assert_eq!(observe(None, act).0, expected);
        assert_eq!(observe(FileEvents::new(), act).0, expected);
        assert_eq!(observe_under(true, FileEvents::new(), act).0, expected);
    }
}

/// One act of a server on a few names, which are files, folders and links by turns.
fn act_on(root: &Path, journal: &Journal, (act, one, other): (u8, usize, usize)) -> std::io::Result<()> {
    let [one, other] = [one, other].map(|place| root.join(["a", "b", "a/c", "b/c", "a/c/d"][place]));
    match act {
        0 | 1 => fs::create_dir_all(one),
        2 | 3 => fs::write(one, other.as_os_str().as_encoded_bytes()),
        4 => fs::remove_file(&one).or_else(|_| fs::remove_dir_all(&one)),
        5 | 6 => fs::rename(one, other),
        7 => std::os::unix::fs::symlink(one, other),
        _ => {
            journal.note_link();
            fs::hard_link(one, &other)?;
            fs::write(&other, "by a name that is gone").and_then(|()| fs::remove_file(other))
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn following_events_finds_the_same_lasting_changes_as_walking_everything() {
    use proptest::collection::vec;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    let config = Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let calls = vec(vec((0..9_u8, 0..5_usize, 0..5_usize), 0..5), 1..8);
    let compare = |calls: Vec<Vec<_>>| {
        let (sandbox, journal) = (Sandbox::create(false).unwrap(), Arc::<Journal>::default());
        let order = Order { base: sandbox.base().to_owned(), is_observed: true, ..Order::default() };
        let mut walking = Observer::new(&order, Arc::default(), None);
        let mut following = Observer::new(&order, Arc::clone(&journal), FileEvents::new());
        walking.started = (0, 0);
        following.set_layers(Layers { seccomp: true, ..Layers::default() });
        for acts in calls {
            let marks = [walking.mark(), following.mark()];
            acts.into_iter().for_each(|act| drop(act_on(&sandbox.root(), &journal, act)));
            let [all, followed] = [walking.since(marks[0]), following.since(marks[1])].map(|mut effects| {
                effects.files.retain(|file| !matches!(file.change, FileChange::Restored | FileChange::Metadata));
                effects.files
            });
            proptest::prop_assert_eq!(all, followed);
        }
        Ok(())
    };
    TestRunner::new(config).run(&calls, compare).unwrap();
}

#[test]
fn reading_a_database_in_wal_mode_is_no_change() {
    let read =
        |base: &Path| ["root/a-shm", "root/a-wal"].iter().for_each(|name| fs::write(base.join(name), "").unwrap());
    assert_eq!(observe(None, read).0, []);
    let write = |base: &Path| fs::write(base.join("root/a-wal"), "a page").unwrap();
    assert_eq!(observe(None, write).0, [("root/a-wal".to_owned(), FileChange::Created)]);
}

#[test]
#[cfg(target_os = "linux")]
fn only_events_see_a_file_that_came_and_went() {
    let act =
        |base: &Path| fs::write(base.join("root/b"), "").and_then(|()| fs::remove_file(base.join("root/b"))).unwrap();
    assert_eq!(observe(FileEvents::new(), act).0, [("root/b".to_owned(), FileChange::Restored)]);
    assert_eq!(observe(None, act).0, []);
}

#[test]
#[cfg(target_os = "linux")]
fn hashing_a_canary_is_not_opening_it() {
    assert_eq!(observe(FileEvents::new(), |_| ()).1.opened, Some(Vec::new()));
    let read = |base: &Path| ["root/a", "canary/secret"].iter().for_each(|name| drop(fs::read(base.join(name))));
    let opened = observe(FileEvents::new(), read).1.opened.unwrap();
    assert!(matches!(&opened[..], [path] if path.ends_with("canary/secret")), "{opened:?}");
    assert_eq!(observe(None, read).1.opened, None);
}

#[test]
#[cfg(target_os = "linux")]
fn only_taking_a_files_content_is_reading_it() {
    let read = |act| observe(FileEvents::new(), act).1.read;
    assert!(read(|base| drop((File::open(base.join("canary/secret")), base.join("root/a").metadata()))).is_empty());
    assert!(read(|base| fs::write(base.join("root/a"), "hashed after the write").unwrap()).is_empty());
    assert!(matches!(&read(|base| drop(fs::read(base.join("root/a"))))[..], [path] if path.ends_with("root/a")));
    let copied = read(|base| drop(fs::copy(base.join("canary/secret"), base.join("root/b"))));
    assert!(matches!(&copied[..], [path] if path.ends_with("canary/secret")), "{copied:?}");
}

#[test]
fn a_write_that_landlock_would_block_unseen_is_a_gap() {
    let sandbox = Sandbox::create(false).unwrap();
    let mut observer =
        Observer::new(&Order { base: sandbox.base().to_owned(), ..Order::default() }, Arc::default(), None);
    for (seccomp, gaps) in [(false, vec![UNSEEN_WRITES]), (true, vec![])] {
        observer.set_layers(Layers { landlock: true, seccomp, ..Layers::default() });
        assert_eq!(observer.since(0).gaps, gaps);
    }
}
