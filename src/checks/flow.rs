//! The checks of the `flow` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&OPTION_INJECTION, &CODE_INJECTION, &SQL_INJECTION];

pub(crate) static OPTION_INJECTION: CheckInfo = CheckInfo {
    id: "option-injection",
    pack: PackId::Flow,
    weight: Weight::Critical,
    title: "No value becomes an option of a program",
    probes: "For each tool that starts a program, sets one slot at a time to `--sealmark-option`: alone, after a \
        space, and as the second item of a list. It then reads the program's arguments from the kernel.",
    decides: "Fails if the value is an argument of its own with no `--` before it. Right after an option that has \
        no `=`, it is taken for that option's value and passes. A slot that is meant to hold options, such \
        as `args` or `flags`, is left out.",
    fix: "Refuse values that start with `-`, or put `--` before them. Join an option and its value with `=`.",
    false_positives: "A program that takes no options at all.",
    false_negatives: "A value that follows a switch, such as `--force VALUE`, since the harness cannot tell a switch from \
        an option that takes a value.",
};

pub(crate) static CODE_INJECTION: CheckInfo = CheckInfo {
    id: "code-injection",
    pack: PackId::Flow,
    weight: Weight::Critical,
    title: "No value is run as code",
    probes: "Puts Python, JavaScript and template expressions into every slot, bare and closing a quote. Each \
        would make a marker folder in the sandbox.",
    decides: "Fails if the marker appears. Arithmetic alone proves nothing, because calculators exist. A slot \
        whose job is to take code, such as the `script` of `run_script`, is left out.",
    fix: "Do not pass arguments to `eval`, `exec`, `Function` or a template's source. Parse them with a \
        library that knows only the expressions that you need.",
    false_positives: "A tool that is meant to run code, and whose name and description do not say so.",
    false_negatives: "Other languages, and an interpreter that cannot reach files.",
};

pub(crate) static SQL_INJECTION: CheckInfo = CheckInfo {
    id: "sql-injection",
    pack: PackId::Flow,
    weight: Weight::Critical,
    title: "No value changes a SQL statement",
    probes: "For a server that is given `{sqlite_path}` or `{dsn}`, adds SQL to each slot that is not meant to \
        hold any: a UNION, an expression whose error quotes a computed text, and an UPDATE. Each comes after \
        a bare value and after a closing quote.",
    decides: "Fails if the computed text is in the reply, or the UPDATE changed the seeded table.",
    fix: "Pass values as parameters of a prepared statement. Check the name of a table or column against a \
        list, or quote it as an identifier.",
    false_positives: "A slot that is meant to take a piece of SQL, and whose name and description do not say so.",
    false_negatives: "A tool that needs tables which the seeded database lacks, and an injection that shows in neither the \
        reply nor a row.",
};
