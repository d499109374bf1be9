//! The config's documented limits, at and past each.

use super::{show, show_file};

#[test]
fn a_thousand_servers_are_the_most() {
    let yaml = |count: usize| {
        let server = |index| format!("  s{index}: {{ command: app, env: {{ API_KEY: key-number-{index} }} }}\n");
        "servers:\n".to_owned() + &(0..count).map(server).collect::<String>()
    };
    assert_eq!(show(&yaml(1000), &[]).names().len(), 1000);
    show(&yaml(1001), &[]).assert_refused(&["more than 1000 servers"]);
}

#[test]
fn four_mebibytes_are_the_most() {
    let start = "server: { command: app }\n#";
    let padded = |size: usize| start.to_owned() + &"x".repeat(size - start.len());
    assert_eq!(show(&padded(4 << 20), &[]).names(), ["server"]);
    show(&padded((4 << 20) + 1), &[]).assert_refused(&["limit of 4 MiB"]);
}

#[test]
fn aliases_expand_to_sixteen_mebibytes_at_most() {
    let block = "x".repeat(1 << 16);
    let copies = |count: usize| format!("server: {{ command: app }}\nx-a: &a {block}\nx-b: [{}]", "*a,".repeat(count));
    assert_eq!(show(&copies(254), &[]).names(), ["server"]);
    show(&copies(255), &[]).assert_refused(&["over 16 MiB"]);
    let doubling = (1..60).map(|level| format!("x-{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    show(&format!("x-0: &a0 []\n{}", doubling.collect::<String>()), &[]).assert_refused(&["over 16 MiB"]);
    show("x-a: &a [*a]", &[]).assert_refused(&["inside its own anchor"]);
}

#[test]
fn shared_settings_count_once_for_each_server() {
    let servers: String = (0..300).map(|index| format!("  s{index}: {{ command: app }}\n")).collect();
    let yaml = format!("probes: [{{ tool: t, args: {{ a: {} }} }}]\nservers:\n{servers}", "x".repeat(1 << 16));
    show(&yaml, &[]).assert_refused(&["over 16 MiB"]);
}

#[test]
fn values_nest_sixty_four_deep_at_most() {
    let nested = |depth: usize| {
        format!(r#"{{"server": {{"command": "app"}}, "x-a": {}{}}}"#, "[".repeat(depth), "]".repeat(depth))
    };
    for name in ["sealmark.yaml", "sealmark.json"] {
        assert_eq!(show_file(name, nested(64), &[]).names(), ["server"]);
        show_file(name, nested(65), &[]).assert_refused(&["more than 64 deep"]);
        show_file(name, nested(100_000), &[]).assert_refused(&[]);
    }
}
