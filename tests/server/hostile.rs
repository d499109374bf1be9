//! Servers that misbehave in the ways that have broken real MCP clients. Each has a sound `echo` tool.

use std::io::Write;
use std::time::Duration;
use std::{process, thread};

use serde_json::{Value, json};

use crate::kit::{Server, Tool, text};

const MIB: usize = 1 << 20;

fn echo(name: &str) -> Tool {
    Tool::new(name, &["message"], |args| Ok(text(args, "message").to_owned()))
}

fn stall() -> ! {
    loop {
        thread::park();
    }
}

pub(crate) fn server(variant: &str, args: &[String]) -> Server {
    let number = args.first().and_then(|arg| arg.parse::<usize>().ok()).unwrap_or_default();
    let mut tools = vec![echo("echo")];
    match variant {
        "banner" => println!("Server ready!"),
        "glued-banner" => print!("Server ready!"),
        "loud" => (0..100).for_each(|_| std::io::stderr().write_all(&[b'x'; MIB]).unwrap()),
        "fails-to-start" => {
            eprintln!("no module named widgets\n::error::not a command \x1b[31m");
            process::exit(3);
        }
        "slow-start" => thread::sleep(Duration::from_secs(number as u64)),
        "silent" => stall(),
        "one-at-a-time" => {
            let lock = std::fs::File::open(&args[0]).unwrap();
            lock.try_lock().unwrap();
            std::mem::forget(lock);
            tools.push(Tool::new("status", &[], |_| Ok("fine".to_owned())).read_only());
        }
        "null-schema" => {
            let mut broken = echo("broken");
            broken.definition["inputSchema"] = Value::Null;
            tools.insert(0, broken);
        }
        "task-only" => {
            let mut task = echo("task");
            task.definition["execution"] = json!({ "taskSupport": "required" });
            tools.push(task);
        }
        "bad-refs" => tools.extend([
            echo("recursive").param("message", json!({ "$ref": "#" })),
            echo("circular").param("message", json!({ "$ref": "#/properties/message" })),
            echo("dangling").param("message", json!({ "$ref": "#/$defs/absent" })),
        ]),
        "deep" => {
            let nest = |inner, _| json!({ "type": "array", "items": inner });
            tools.push(echo("deep").param("message", (0..number).fold(json!({ "type": "string" }), nest)));
        }
        "many" => tools.extend((1..number).map(|index| echo(&format!("echo_{index}")))),
        "readers" => tools.extend(
            (0..number).map(|index| Tool::new(&format!("status_{index}"), &[], |_| Ok("fine".to_owned())).read_only()),
        ),
        "wordy" => tools.extend((0..number).map(|index| {
            let mut tool = echo(&format!("wordy_{index}"));
            tool.definition["_meta"] = json!({ "padding": " ".repeat(MIB - 512) });
            tool
        })),
        "big-reply" => tools.push(Tool::new("dump", &[], move |_| Ok("x".repeat(number))).read_only()),
        "tiny-values" => tools.push(Tool::new("dump", &[], |_| Ok(String::new())).read_only()),
        "listed-values" => tools[0].definition["_meta"] = json!({ "zeros": vec![0; number] }),
        "dies-on-paths" => {
            tools.push(Tool::new("read_first", &["path"], |_| process::exit(1)));
            tools.push(Tool::new("read_second", &["path"], |args| Ok(std::fs::read_to_string(text(args, "path"))?)));
        }
        "hangs" | "dies" | "endless-line" => {
            tools.insert(0, Tool::new("status", &[], |_| Ok(String::new())).read_only())
        }
        _ => {}
    }
    let variant = variant.to_owned();
    let mut server = Server::of(tools).hooked(move |request| misbehave(&variant, number, request));
    // The validator would not get out of a circular schema.
    server.lenient = server.tools.iter().any(|tool| tool.definition["name"] == "circular");
    server
}

fn misbehave(variant: &str, number: usize, request: &Value) -> Option<Value> {
    let calls_status = request["params"]["name"] == "status";
    let page = |name: &str, next: Value| Some(json!({ "tools": [echo(name).definition], "nextCursor": next }));
    match (variant, request["method"].as_str()?) {
        ("exits-on-discover", "server/discover") => process::exit(1),
        ("ignores-discover", "server/discover") => return Some(Value::Null),
        ("sticks-on-discover", "server/discover") => stall(),
        ("looping-cursor", "tools/list") => return page("echo", json!("again")),
        ("empty-cursor", "tools/list") => return page("echo", json!("")),
        ("paged", "tools/list") if request["params"]["cursor"] == "" => {
            return Some(json!({ "tools": [echo("second").definition] }));
        }
        ("paged", "tools/list") => return page("echo", json!("")),
        ("hangs", _) if calls_status => stall(),
        ("hangs-on-invalid", "tools/call") => stall(),
        ("dies", _) if calls_status => process::abort(),
        ("answers-notifications", "tools/list") => {
            println!(
                "{}",
                json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32601, "message": "no such method" } })
            );
        }
        ("leaks-in-meta", "tools/call") => {
            return Some(
                json!({ "content": [], "isError": true, "_meta": { "env": std::env::vars().collect::<Vec<_>>() } }),
            );
        }
        ("tiny-values", _) if request["params"]["name"] == "dump" => {
            return Some(json!({ "content": [], "structuredContent": { "zeros": vec![0; number] } }));
        }
        ("no-list", "tools/list") => return Some(json!({})),
        ("no-content", "tools/call") => return Some(json!({ "isError": true })),
        ("endless-line", _) if calls_status => while std::io::stdout().write_all(&[b'x'; MIB]).is_ok() {},
        ("floods", _) => {
            let notice = json!({ "jsonrpc": "2.0", "method": "notifications/message", "params": { "level": "info", "data": "x" } });
            print!("{}", format!("{notice}\n").repeat(20_000));
        }
        ("asks", "tools/call") => {
            for (id, method) in ["ping", "roots/list", "sampling/createMessage", "no/such"].iter().enumerate() {
                println!("{}", json!({ "jsonrpc": "2.0", "id": id, "method": method }));
            }
        }
        _ => {}
    }
    None
}
