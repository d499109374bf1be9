//! Files and folders on this disk, as opposed to paths in an API, a document or a hosted repository.

use super::{Context, Hints, Strength, found};
use crate::pattern::pattern;
use crate::surface::verb::DIRECTORY_WORDS;
use crate::surface::words::{first_sentence, listed};
use crate::surface::{Direction, Expects, Slot, Target, Verb};

const FILE_WORDS: &str = "file files filename filenames filepath filepaths";
const OTHER_PATH_WORDS: &str = "path paths pathname dirpath dirname folderpath cwd workdir outfile infile outdir";
const FILE_TOOL_WORDS: &str = "file files directory directories dir folder folders path fs filesystem";
/// Qualifiers that make a path something other than a file's: `json_path`, `remote_path`.
const NOT_ON_DISK: &str = "remote url api json x key field property attribute object s3 request route endpoint \
    namespace class node element component import scene cookie sort order text";
const SOURCES: &str = "source src from input in old original infile";
const DESTINATIONS: &str = "destination dest dst to output out new save export outfile outdir";

fn has_path_name(slot: &Slot) -> bool {
    let name = &slot.words;
    let lists = [FILE_WORDS, DIRECTORY_WORDS, OTHER_PATH_WORDS];
    let joined = name.joined();
    lists.iter().any(|list| name.ends_with(list) || name.is(list))
        || ["filename", "filenames", "filepath"].iter().any(|end| joined.ends_with(end) && !name.has("profile"))
        || name.is("dest projectroot workspaceroot foldername directoryname")
        || pattern!(r"^(source|src|dest|destination|target|input|output|base|root|local|working)(path|file|dir|directory)s?$|^(file|path)s?(\d|[ab]$|to[a-z]+$)")
            .is_match(&joined)
        || slot.format.as_deref().is_some_and(|format| listed("path file-path directory-path", format))
}

fn is_elsewhere(slot: &Slot, tool: &Context) -> bool {
    let (name, summary) = (&slot.words, first_sentence(&slot.description));
    let not_a_file = pattern!(
        r"(?i)\b((url|api|endpoint|request|route|json|key|field|property|node|menu|hierarchy) ?path|xpath|regex|dot.(notation|separated)|base64|(file|folder) ids?|ids? of|(on|in|inside) the (remote|container|pod|bucket|device))"
    );
    if name.has("local") {
        return false;
    }
    if not_a_file.is_match(summary) || (name.has(NOT_ON_DISK) && !name.has(FILE_WORDS)) || name.has("remote") {
        return true;
    }
    let local = pattern!(r"(?i)\b(local|locally|on disk|file ?system|absolute)\b").is_match(&slot.description);
    // What a service's tool uploads comes from this disk, unless the content is in the call; so goes a download.
    let has_content = tool.has_sibling("content contents data base64 filecontent filedata")
        || (name.is("filename") && tool.has_sibling("file"));
    if tool.name.has("upload attach attachment") && name.is("filename") && has_content && tool.has_id_sibling() {
        return true;
    }
    let transferred = (tool.name.has("upload attach") && name.has(FILE_WORDS) && !has_content)
        || name.has("output out save download");
    let url_filter = name.has("include select allow allowed") && tool.has_sibling("url urls");
    let request = name.is("path") && tool.has_sibling("method httpmethod headers") && !tool.name.has(FILE_TOOL_WORDS);
    !local && !transferred && (request || url_filter || tool.is_hosted())
}

pub(super) fn strength(slot: &Slot, tool: &Context) -> Option<Strength> {
    let (name, summary) = (&slot.words, first_sentence(&slot.description));
    let described = pattern!(
        r"(?i)^(the |an? |optional:? )?((absolute|relative|full|local|complete|source|destination|target|output|input|list of|array of|or) ){0,3}((file|directory|folder) ?paths?\b|paths? (to|of|where)\b|paths?\s*$|(directory|folder|file) (to|where)\b)"
    );
    let about_files =
        tool.name.has(FILE_TOOL_WORDS) || pattern!(r"(?i)\b(files?|director(y|ies)|folders?)\b").is_match(tool.summary);
    let strength = if has_path_name(slot) {
        Strength::Strong
    } else if name.is("source sources src destination dst") && about_files && !tool.name.has("git") {
        // As strong as `dest`, once it is clear that they are not the ends of a journey.
        if matches!(tool.verb, Verb::Move | Verb::Copy) { Strength::Strong } else { Strength::Generic }
    } else if described.is_match(summary) && !name.ends_with("id ids url uri pattern glob") {
        Strength::Described
    } else if about_files
        && tool.verb != Verb::Search
        && name.is("name names target input output location from to root oldname newname")
        && (summary.is_empty() || pattern!(r"(?i)file|path|folder|director|where|\.\w").is_match(summary))
    {
        Strength::Generic
    } else {
        return None;
    };
    // An exclusion names files that the tool is to leave alone.
    let filter = name.has("exclude excluded ignore ignored skip");
    Some(if filter || is_elsewhere(slot, tool) { Strength::Doubtful } else { strength })
}

pub(super) fn hints<'a>(tool: &'a Context) -> Hints<'a> {
    const VERBS: &str = "read write create save list edit append patch move copy rename delete remove search find \
        open load view stat mkdir ls cat rm mv cp touch grep glob tree upload export import convert replace insert modify update \
        overwrite truncate";
    let described =
        pattern!(r"(?i)\b(files?|director(y|ies)|folders?|file ?system|documents?|workbooks?|spreadsheets?|pdfs?)\b");
    (tool.name.find(FILE_TOOL_WORDS).or_else(|| tool.name.find(VERBS)), found(described, tool.description))
}

pub(super) fn is_working_directory(slot: &Slot) -> bool {
    slot.words.ends_with(DIRECTORY_WORDS)
        || slot.words.is("cwd workdir workingdir workingdirectory")
        || pattern!(r"(?i)\bworking dir|\bdirectory to (run|execute)").is_match(&slot.description)
}

pub(super) fn target(slot: &Slot, tool: &Context) -> Target {
    Target::Path { direction: direction(slot, tool), expects: expects(slot, tool) }
}

fn direction(slot: &Slot, tool: &Context) -> Direction {
    let name = &slot.words;
    let transfers = matches!(tool.verb, Verb::Move | Verb::Copy);
    let saved_to = pattern!(
        r"(?i)\b(to (save|write|store)\b.*\b(to|in|as)\b|where to (save|write|store)|^save\b|^(the )?(output|destination))"
    );
    if name.has(SOURCES) {
        Direction::Source
    } else if (name.has(DESTINATIONS) && !name.has("read delete open"))
        || (name.has("target") && (transfers || tool.has_sibling("source sourcepath src input inputpath")))
        || saved_to.is_match(first_sentence(&slot.description))
    {
        Direction::Destination
    } else if transfers {
        Direction::Source
    } else {
        Direction::Plain
    }
}

/// The nearest statement decides: the parameter's name, its description, the tool's verb, then the tool's name.
fn expects(slot: &Slot, tool: &Context) -> Expects {
    let one_of = |file: bool, directory: bool| match (file, directory) {
        (true, false) => Some(Expects::File),
        (false, true) => Some(Expects::Directory),
        _ => None,
    };
    let (name, summary) = (&slot.words, first_sentence(&slot.description));
    let folder_name = name.has(DIRECTORY_WORDS) || name.has("cwd workdir root outdir dirpath dirname folderpath");
    let by_verb = match tool.verb {
        Verb::List | Verb::Mkdir => Some(Expects::Directory),
        Verb::Search if !tool.name.has("file") => Some(Expects::Directory),
        Verb::Read | Verb::Write | Verb::Edit => Some(Expects::File),
        _ => None,
    };
    one_of(name.has(FILE_WORDS), folder_name)
        .or_else(|| {
            let folder = pattern!(r"(?i)\b(director(y|ies)|folders?)\b");
            // "Relative to the project directory" says nothing of what the path names.
            let subject = pattern!(r"(?i)\b(relative to|within|inside|under)\b").split(summary).next()?;
            one_of(pattern!(r"(?i)\bfiles?\b").is_match(subject), folder.is_match(subject))
        })
        .or(by_verb)
        .or_else(|| one_of(tool.name.has(FILE_WORDS), tool.name.has(DIRECTORY_WORDS)))
        .unwrap_or(Expects::Unknown)
}
