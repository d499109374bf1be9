use globset::{Glob, GlobSet};

use super::*;
use crate::config::{Origin, SqlTool, ToolOverride};
use crate::record::{Class, Confidence, PackId, Risk};

fn configured(signature: &str, settings: &ToolSettings, sql_tools: &[SqlTool]) -> Result<Operation, String> {
    Ok(classify(vec![Tool::read(definition(signature, ""))?], settings, sql_tools)?.remove(0))
}

fn overridden(signature: &str, class: Option<Class>, params: &[(Class, &str)]) -> Result<Operation, String> {
    let params = params.iter().map(|(class, name)| (*class, vec![(*name).to_owned()])).collect();
    let setting = ToolOverride { class, params, risk: Some(Risk::High), origin: Origin("sealmark.yaml:7".to_owned()) };
    configured(signature, &ToolSettings { overrides: [("frob".to_owned(), setting)].into(), ..<_>::default() }, &[])
}

#[test]
fn an_override_wins() {
    let tool = overridden("frob(where, path)", Some(Class::Url), &[(Class::Url, "where")]).unwrap();
    assert_eq!((tool.class, tool.confidence, tool.risk), (Class::Url, Confidence::Explicit, Risk::High));
    assert_eq!(tool.secondary, [Class::Path]);
    assert!(tool.row().reason.starts_with("override: tools.overrides"));
    assert_eq!(tool.arguments(&safe()), Some(json!({ "where": "data:,owned", "path": "/box/ok.txt" })));

    let silenced = overridden("frob(path, url)", Some(Class::Opaque), &[]).unwrap();
    assert_eq!(silenced.packs(), [PackId::Core]);
    assert_eq!(overridden("frob(path)", None, &[]).unwrap().confidence, Confidence::Medium);
}

#[test]
fn a_class_alone_is_enough_when_one_parameter_fits() {
    let tool = overridden("frob(where, note?)", Some(Class::Path), &[]).unwrap();
    assert_eq!(slot(&tool, "where").class(), Some(Class::Path));
    assert!(overridden("frob(a, b)", Some(Class::Path), &[]).unwrap_err().contains("name it with `params`"));
}

#[test]
fn a_missing_parameter_is_an_error_that_lists_the_real_ones() {
    assert_eq!(
        overridden("frob(a, b)", None, &[(Class::Url, "c")]).unwrap_err(),
        r#"sealmark.yaml:7: tools.overrides: tool "frob" has no parameter "c". Its parameters: a, b"#
    );
}

#[test]
fn sql_tools_names_the_argument_and_fixes_the_others() {
    let args = json!({ "host": "primary" }).as_object().unwrap().clone();
    let entry = [SqlTool { tool: "frob".to_owned(), arg: Some("q".to_owned()), args, ..<_>::default() }];
    let tool = configured("frob(q, host)", &<_>::default(), &entry).unwrap();
    assert_eq!((tool.class, tool.confidence), (Class::Sql, Confidence::Explicit));
    assert_eq!(tool.arguments(&safe()), Some(json!({ "q": "SELECT 1", "host": "primary" })));
    assert!(configured("frob(q)", &<_>::default(), &entry).unwrap_err().contains("no parameter \"host\""));
    assert_eq!(configured("other(sql)", &<_>::default(), &entry).unwrap().class, Class::Sql);
}

#[test]
fn no_pack_may_call_a_tool_that_is_left_out() {
    let globs = |pattern| GlobSet::builder().add(Glob::new(pattern).unwrap()).build().unwrap();
    let settings = ToolSettings { include: Some(globs("read_*")), exclude: globs("*_ke?"), ..<_>::default() };
    for (signature, excluded) in [("read_file(path)", false), ("read_key(path)", true), ("write_file(path)", true)] {
        let tool = configured(signature, &settings, &[]).unwrap();
        assert_eq!([tool.excluded, tool.packs().is_empty(), tool.not_covered().is_some()], [excluded; 3]);
    }
}
