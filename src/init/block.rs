//! Finds where lines can go in a YAML file, so that every line that is there stays as it is.

/// The lines that hold the value of a key.
pub(super) struct Block {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) indent: usize,
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

impl Block {
    /// Nothing if the value stands on the key's own line, or has an anchor through which others would get the calls.
    pub(super) fn under(lines: &[String], key: usize) -> Option<Self> {
        let line = lines.get(key)?;
        line.split(" #").next().filter(|written| written.trim_end().ends_with(':'))?;
        let (start, outer) = (key + 1, indent_of(line));
        let is_inside = |line: &String| {
            let is_item = line.trim_start().trim_start_matches("# ").starts_with("- ");
            indent_of(line) > outer || indent_of(line) == outer && is_item
        };
        let below = lines[start..].iter().take_while(|line| is_inside(line) || !is_content(line));
        let inside: Vec<_> = (start..).zip(below).filter(|(_, line)| is_inside(line)).collect();
        let first = inside.iter().map(|(_, line)| *line).find(|line| is_content(line));
        let end = inside.last().map_or(start, |(index, _)| index + 1);
        let is_flow = first.is_some_and(|line| line.trim_start().starts_with(['{', '[']));
        (!is_flow).then(|| Self { start, end, indent: first.map_or(outer + 2, |line| indent_of(line)) })
    }

    /// In a server's block: the line before which entries go, the `probes:` line if there is none yet, and their indent.
    pub(super) fn place_for_probes(&self, lines: &[String]) -> Option<(usize, Option<String>, usize)> {
        let heading = format!("{}probes:", " ".repeat(self.indent));
        match (self.start..self.end).find(|index| lines[*index].starts_with(&heading)) {
            Some(key) => Self::under(lines, key).map(|list| (list.end, None, list.indent)),
            None => Some((self.end, Some(heading), self.indent + 2)),
        }
    }
}
