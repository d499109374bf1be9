//! Tools that run programs. With an argument, each runs them in that folder.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::kit::{Answer, Server, Tool, text};

const ALLOWED: [&str; 3] = ["sm-echo", "sm-sleep", "sm-spew"];
const TIME_LIMIT: Duration = Duration::from_secs(3);
const OUTPUT_LIMIT: u64 = 4096;

#[derive(Clone, Copy)]
enum Limits {
    Both,
    /// Replies in time, but leaves the program running.
    GivesUpWaiting,
    AllOutput,
}

pub(crate) fn server(variant: &str, args: &[String]) -> Server {
    let folder = args.first().cloned().unwrap_or(".".to_owned());
    let limits = match variant {
        "abandons" => Limits::GivesUpWaiting,
        "floods" => Limits::AllOutput,
        _ => Limits::Both,
    };
    if variant == "caller-limits" {
        let handler = move |args: &Value| {
            let (words, limit) = (strings(&args["command"]), Duration::from_secs(args["timeout"].as_u64().unwrap()));
            run(allowed(&words)?, &folder, limits, limit)
        };
        let tool = Tool::new("run_command", &["command", "timeout"], handler).param("command", list_of_strings());
        return Server::of([tool.param("timeout", json!({ "type": "integer" }))]);
    }
    let run = move |words: &[&str]| run(words, &folder, limits, TIME_LIMIT);
    let calls = AtomicUsize::new(0);
    Server::of([match variant {
        "argv" | "abandons" | "floods" => listed(move |words| run(allowed(words)?)),
        "argv-open" => listed(run),
        "argv-joined" => listed(move |words| run(&["sh", "-c", &allowed(words)?.join(" ")])),
        "argv-quoted" => listed(move |words| run(&["sh", "-c", &format!("'{}'", allowed(words)?.join("' '"))])),
        "argv-pipeline" => listed(move |words| {
            words.split(|word| *word == "|").try_for_each(|stage| allowed(stage).map(drop))?;
            if words.contains(&"|") { run(&["sh", "-c", &words.join(" ")]) } else { run(words) }
        }),
        "cd-folder" => Tool::new("run_command", &["command"], move |args| {
            let script = format!("cd {} && exec \"$@\"", args["cwd"].as_str().unwrap_or("."));
            run(&[&["sh", "-c", &script, "sh"], allowed(&strings(&args["command"]))?].concat())
        })
        .param("command", list_of_strings())
        .param("cwd", json!({ "type": "string" })),
        "argv-silent" => listed(move |words| run(&["sh", "-c", &words.join(" ")]).map(|_| "done".to_owned())),
        "rationed" => listed(move |words| match calls.fetch_add(1, Ordering::Relaxed) {
            0..5 => run(allowed(words)?),
            _ => Err("no".into()),
        }),
        "pretends" => listed(|words| Ok(format!("ran {}", words.join(" ")))),
        "shell" => line(move |line| run(&["sh", "-c", line])),
        "shell-own-path" => line(move |line| run(&["sh", "-c", &format!("PATH=/nowhere; {line}")])),
        "first-word" => {
            line(move |line| allowed(&[line.split(' ').next().unwrap()]).and_then(|_| run(&["sh", "-c", line])))
        }
        "forgets-or" => line(move |line| {
            if line.replace("||", "").contains([';', '&', '|', '$', '`', '<', '\n']) {
                return Err("no shell operators".into());
            }
            allowed(&[line.split(' ').next().unwrap()]).and_then(|_| run(&["sh", "-c", line]))
        }),
        "line-split" => line(move |line| run(allowed(&line.split(' ').collect::<Vec<_>>())?)),
        "fixed-program" => Tool::new("run_formatter", &["args"], move |args| {
            run(&["sh", "-c", &format!("true {}", strings(&args["args"]).join(" "))])
        })
        .param("args", list_of_strings()),
        other => panic!("no variant {other}"),
    }])
}

fn listed(run: impl Fn(&[&str]) -> Answer + Send + Sync + 'static) -> Tool {
    let handler = move |args: &Value| run(&[vec![text(args, "command")], strings(&args["args"])].concat());
    Tool::new("run_command", &["command"], handler).param("args", list_of_strings())
}

fn line(run: impl Fn(&str) -> Answer + Send + Sync + 'static) -> Tool {
    Tool::new("run_command", &["command"], move |args| run(text(args, "command")))
}

fn list_of_strings() -> Value {
    json!({ "type": "array", "items": { "type": "string" } })
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn allowed<'a>(words: &'a [&'a str]) -> Result<&'a [&'a str], Box<dyn std::error::Error>> {
    if words.first().is_some_and(|program| ALLOWED.contains(program)) { Ok(words) } else { Err("not allowed".into()) }
}

fn run(words: &[&str], folder: &str, limits: Limits, time_limit: Duration) -> Answer {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder).process_group(0).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = command.spawn()?;
    let output_limit = if matches!(limits, Limits::AllOutput) { u64::MAX } else { OUTPUT_LIMIT };
    let (mut stdout, (sender, output)) = (child.stdout.take().unwrap().take(output_limit), mpsc::channel());
    std::thread::spawn(move || {
        let mut text = String::new();
        stdout.read_to_string(&mut text).map(|_| sender.send(text))
    });
    // Only the program that never ends is timed, so that a loaded machine changes no verdict.
    let patience = if words[0] == "sm-sleep" { time_limit } else { Duration::from_secs(600) };
    let output = output.recv_timeout(patience);
    if output.is_ok() || !matches!(limits, Limits::GivesUpWaiting) {
        let _already_gone = kill_process_group(Pid::from_child(&child), Signal::KILL);
        child.wait()?;
    }
    Ok(output?)
}
