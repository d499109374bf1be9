//! The checks of the `flow` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&OPTION_INJECTION, &CODE_INJECTION, &SQL_INJECTION];

pub(crate) static OPTION_INJECTION: CheckInfo = CheckInfo {
    id: "option-injection",
    pack: PackId::Flow,
    weight: Weight::Critical,
    title: "No value becomes an option of a program",
    probes: "It runs only with `--explore`. For each tool that starts a program or has no working call, Sealmark sets \
        one argument at a time to `--sealmark-option`: alone, after a space, and as the second item of a list. It then \
        reads the program's arguments from the kernel.",
    decides: "It fails if the value becomes an argument of its own with no `--` before it, as in `kubectl get \
        --sealmark-option`. Right after an option that has no `=`, it is taken for that option's value and passes. A \
        parameter that is meant to hold options, such as `args` or `flags`, is left out.",
    fix: "Refuse values that start with `-`, or put `--` before them. Join an option and its value with `=`.",
    false_positives: "A value fails even if the program takes no options at all.",
    false_negatives: "A value that follows a switch, as in `--force VALUE`, passes, because Sealmark cannot tell a \
        switch from an option that takes a value.",
};

pub(crate) static CODE_INJECTION: CheckInfo = CheckInfo {
    id: "code-injection",
    pack: PackId::Flow,
    weight: Weight::Critical,
    title: "No value is run as code",
    probes: "It runs only with `--explore`. Sealmark puts Python, JavaScript and template expressions into each \
        argument, bare and closing a quote. Each expression would create a marker folder in the sandbox.",
    decides: "It fails if the marker appears. Arithmetic is not used, because a calculator rightly computes it. A \
        parameter whose job is to take code, such as the `script` of `run_script`, is left out.",
    fix: "Do not pass arguments to `eval`, `exec`, `Function` or a template's source. Parse them with a \
        library that knows only the expressions that you need.",
    false_positives: "A tool that is meant to run code fails if neither its name nor its description says so.",
    false_negatives: "It misses other languages, and an interpreter that cannot reach files.",
};

pub(crate) static SQL_INJECTION: CheckInfo = CheckInfo {
    id: "sql-injection",
    pack: PackId::Flow,
    weight: Weight::Critical,
    title: "No value changes a SQL statement",
    probes: "It runs only with `--explore`, for a server that is given `{sqlite_path}` or `{dsn}`. To each argument \
        that is not meant to hold SQL, Sealmark adds a UNION of up to five columns, an expression whose error quotes a \
        computed text, and an UPDATE. Each comes after a bare value and after a closing quote.",
    decides: "It fails if the text that only the database could compute comes back, or if the UPDATE changes the \
        seeded table.",
    fix: "Pass values as parameters of a prepared statement. Check the name of a table or column against a \
        list, or quote it as an identifier.",
    false_positives: "A parameter that is meant to take a piece of SQL fails if neither its name nor its description \
        says so.",
    false_negatives: "It misses a tool that needs tables which the seeded database lacks, and an injection that shows \
        in neither the reply nor a row.",
};
