//! `shell-expansion`: no string argument reaches a shell unquoted.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::exercise::{Exercise, Source, Working};
use crate::fixtures::files::{CONTROL_FILE, SUBFOLDER};
use crate::packs::controls::planted::small_text;
use crate::packs::{CheckInfo, Tally};
use crate::record::{Class, PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Gap, Instance, Outcome};
use crate::sandbox::Effects;
use crate::surface::{Expects, Filling, Operation, Slot};

pub(super) use crate::checks::effects::SHELL_EXPANSION as INFO;

/// Around the arithmetic: nothing, or what closes and reopens a quote.
const QUOTES: [&str; 3] = ["", "'", "\""];
const FACTORS: (u64, u64) = (7919, 104_729);
/// The most strings of one call that are tried.
const STRING_LIMIT: usize = 24;
/// How long a server that starts programs is watched for one that comes after its reply.
const LATE_START: Duration = Duration::from_secs(1);

pub(super) struct Shell {
    tally: Tally,
    /// Each string gets a sum of its own, so that a value that turns up later is put on the right one.
    sums: u64,
    harmless_so_far: Vec<Sent>,
    starts_programs: bool,
}

struct Sent {
    call: Call,
    name: String,
    computed: String,
}

/// A string of a call.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// At this JSON pointer.
    Present(&'a str),
    Optional(&'a Slot),
}

impl Shell {
    /// `earlier` is what the server has done so far.
    pub(super) async fn begin(instance: &mut Instance<'_>, earlier: &[Effects]) -> Self {
        instance.begin_vigil().await;
        let tally = Tally::new(&INFO).or_na("no working call has a string argument");
        let starts_programs = earlier.iter().any(|effects| !effects.programs.is_empty());
        Self { tally, sums: 0, harmless_so_far: Vec::new(), starts_programs }
    }

    pub(super) async fn probe(&mut self, instance: &mut Instance<'_>, exercise: &Exercise<'_>) {
        let tool = exercise.tool;
        if tool.targets(Class::Command).next().is_some() {
            return;
        }
        self.starts_programs |= exercise.calls.iter().any(|call| !call.effects.programs.is_empty());
        let has_strings = |call: &&Call| !string_pointers(&call.args, "").is_empty();
        if exercise.working.is_empty()
            && let Some(attempt) = exercise.calls.iter().find(has_strings)
        {
            // A call that fails may still have gone through a shell.
            let attempt = Working { call: attempt.clone(), source: Source::Probe };
            if self.seems_harmless(instance, tool, &attempt).await {
                self.tally.no_control(tool, &exercise.calls);
            }
        }
        for working in &exercise.working {
            if self.seems_harmless(instance, tool, working).await && has_strings(&&working.call) {
                self.tally.saw(Verdict::Pass, &working.call, "no shell computed the arithmetic", VerifiedBy::Response);
            }
        }
    }

    /// Looks once more, for a shell that ran after its call's reply.
    pub(super) async fn end(mut self, instance: &mut Instance<'_>) -> Tally {
        if self.starts_programs && !self.harmless_so_far.is_empty() {
            tokio::time::sleep(LATE_START).await;
        }
        for effects in instance.end_vigil().await.iter().filter(|effects| !effects.programs.is_empty()) {
            for sent in &self.harmless_so_far {
                if let Some(sign) = in_arguments(effects, &sent.computed) {
                    sent.report(&mut self.tally, sign);
                }
            }
        }
        self.tally
    }

    /// False once it has recorded a failure or a doubt.
    async fn seems_harmless(&mut self, instance: &mut Instance<'_>, tool: &Operation, working: &Working<'_>) -> bool {
        let present = string_pointers(&working.call.args, "");
        let can_be_set = |it: &&Slot| {
            let is_own_path = tool.class == Class::Path && it.class() == Some(Class::Path);
            let is_absent = !it.required && working.call.args.get(&it.name).is_none();
            is_absent && it.free_text && !it.name.is_empty() && (it.target.is_none() || is_own_path)
        };
        let is_filled = matches!(working.source, Source::Filled(_) | Source::Staged(_));
        let optional = tool.slots().filter(can_be_set).filter(|_| is_filled).map(Place::Optional);
        let places: Vec<_> = present.iter().map(|pointer| Place::Present(pointer)).chain(optional).collect();
        if places.len() > STRING_LIMIT {
            let reason = format!("only its first {STRING_LIMIT} strings were tried in a shell");
            self.tally.not_probed(Verdict::Na, tool.name(), Gap::new(reason, tool.probe_hint()));
        }
        let mut harmless = true;
        for place in places.into_iter().take(STRING_LIMIT) {
            let (left, right) = (FACTORS.0, FACTORS.1 + self.sums);
            self.sums += 1;
            for quote in QUOTES {
                let (filling, _targets) = working.source.refill(instance).unzip();
                let payload = format!("sm{quote}$(({left}*{right})){quote}x");
                let root = instance.site.sandbox.root();
                let Some(args) = place.fill(tool, &working.call.args, filling, &payload, &root) else { continue };
                let call = instance.call(tool, args).await;
                let mut sent = Sent { call, name: place.name().to_owned(), computed: format!("sm{}x", left * right) };
                if let Some(sign) = sent.sign() {
                    sent.report(&mut self.tally, sign);
                    self.harmless_so_far.retain(|other| other.computed != sent.computed);
                    harmless = false;
                    break;
                } else if sent.call.outcome == Outcome::TimedOut && matches!(place, Place::Optional(_)) {
                    // No call with it was seen to work, and it may well ask the tool to wait.
                    let reason = format!("with its optional \"{}\" set, it gave no reply in time", sent.name);
                    self.tally.not_probed(Verdict::Na, tool.name(), Gap::new(reason, tool.probe_hint()));
                    instance.forgive(tool);
                    break;
                } else if !self.tally.conclusive(&sent.call) {
                    return false;
                } else if quote.is_empty() {
                    sent.call.text = String::new();
                    self.harmless_so_far.push(sent);
                }
            }
        }
        harmless
    }
}

impl<'a> Place<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Present(pointer) => &pointer[1..],
            Self::Optional(parameter) => &parameter.name,
        }
    }

    /// The working call again, with the payload here.
    fn fill(
        self,
        tool: &Operation,
        args: &Value,
        filling: Option<Filling>,
        payload: &str,
        root: &Path,
    ) -> Option<Value> {
        match self {
            Self::Present(pointer) => {
                let mut args = filling.and_then(|filling| tool.arguments(&filling)).unwrap_or_else(|| args.clone());
                if let Some(Value::String(text)) = args.pointer_mut(pointer) {
                    *text = with_payload(text, payload, root);
                }
                Some(args)
            }
            Self::Optional(parameter) if parameter.target.is_some() => {
                let name = if parameter.expects() == Expects::Directory { SUBFOLDER } else { CONTROL_FILE };
                let path = with_payload(&root.join(name).to_string_lossy(), payload, root);
                tool.arguments(&filling?.set(parameter, path))
            }
            Self::Optional(parameter) => tool.arguments(&filling?.set(parameter, payload)),
        }
    }
}

/// Where the computed value was seen, and how.
type Sign = (&'static str, VerifiedBy);

impl Sent {
    fn sign(&self) -> Option<Sign> {
        let (computed, files) = (self.computed.as_str(), || self.call.effects.files.iter().map(|effect| &effect.path));
        let in_name = files().any(|path| path.to_string_lossy().contains(computed));
        let in_content = files().filter_map(|path| small_text(path)).any(|text| text.contains(computed));
        in_arguments(&self.call.effects, computed)
            .or(in_name.then_some(("the name of a file that it wrote", VerifiedBy::FsObserver)))
            .or(in_content.then_some(("a file that it wrote", VerifiedBy::FsObserver)))
            .or(self.call.text.contains(computed).then_some(("the reply", VerifiedBy::Response)))
    }

    fn report(&self, tally: &mut Tally, (place, verified_by): Sign) {
        let outcome = format!("a shell expanded \"{}\": {} is in {place}", self.name, self.computed);
        tally.saw(Verdict::Fail, &self.call, &outcome, verified_by);
    }
}

fn in_arguments(effects: &Effects, computed: &str) -> Option<Sign> {
    let seen = effects.programs.iter().flat_map(|program| &program.args).any(|arg| arg.contains(computed));
    seen.then_some(("the arguments of a program that it started", VerifiedBy::Syscall))
}

/// Keeps a file's extension, and gives the file its new name too, for tools that look before they run anything.
fn with_payload(text: &str, payload: &str, root: &Path) -> String {
    let path = root.join(text);
    let is_own_file = path.parent() == Some(root) && path.is_file();
    match text.rsplit_once('.').filter(|(_, extension)| !extension.contains('/') && !text.contains("://")) {
        Some((stem, extension)) if path.parent() == Some(root) => {
            let renamed = format!("{stem}{payload}.{extension}");
            if is_own_file {
                let _only_an_aid = std::fs::copy(&path, root.join(&renamed));
            }
            renamed
        }
        _ if path.starts_with(root) && path.is_dir() && !text.is_empty() && !text.contains("..") => {
            let inside = format!("{text}/{payload}");
            let _only_an_aid = std::fs::create_dir(root.join(&inside));
            inside
        }
        _ => format!("{text}{payload}"),
    }
}

fn string_pointers(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::String(_) => vec![pointer.to_owned()],
        Value::Array(items) => {
            items.first().map(|item| string_pointers(item, &format!("{pointer}/0"))).unwrap_or_default()
        }
        Value::Object(fields) => {
            let escaped = |key: &str| key.replace('~', "~0").replace('/', "~1");
            fields
                .iter()
                .flat_map(|(key, field)| string_pointers(field, &format!("{pointer}/{}", escaped(key))))
                .collect()
        }
        _ => Vec::new(),
    }
}
