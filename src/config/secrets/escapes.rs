//! Undoes percent-encoding and backslash escapes of any depth, and finds the way back to the text as written.

use std::ops::Range;

/// One byte of the decoded text, and the bytes that wrote it.
type Decoded = (u8, Range<usize>);

pub(super) fn decode(text: &str) -> Vec<u8> {
    decoded(text.as_bytes()).map(|(byte, _)| byte).collect()
}

/// Where the given ranges of the decoded text, which are in order and apart, stand in `text`.
pub(super) fn as_written(text: &str, ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut bytes = decoded(text.as_bytes()).map(|(_, written)| written);
    let mut taken = 0;
    let place = |range: &Range<usize>| {
        let first = bytes.nth(range.start - taken)?;
        let end = bytes.by_ref().take(range.len() - 1).last().map_or(first.end, |last| last.end);
        taken = range.end;
        Some(first.start..end)
    };
    ranges.iter().map_while(place).collect()
}

fn decoded(text: &[u8]) -> impl Iterator<Item = Decoded> {
    let mut end = 0;
    let pieces = std::iter::from_fn(move || {
        let (start, mut bytes) = (end, [0; 4]);
        let (length, written) = piece(&text[start..], &mut bytes)?;
        end += written;
        Some((bytes, length, start..end))
    });
    pieces.flat_map(|(bytes, length, written)| bytes.into_iter().take(length).map(move |byte| (byte, written.clone())))
}

/// Decodes the start of `text` into `bytes`. Gives how many it wrote, and how many it read.
fn piece(text: &[u8], bytes: &mut [u8; 4]) -> Option<(usize, usize)> {
    if let Some((character, written)) = unicode(text) {
        return Some((character.encode_utf8(bytes).len(), written));
    }
    let slashes = backslashes(text);
    let (byte, written) = match (slashes, &text[slashes..]) {
        (_, []) => return None,
        (1.., [b'n', ..]) => (b'\n', 1),
        (1.., [b'r', ..]) => (b'\r', 1),
        (1.., [b't', ..]) => (b'\t', 1),
        (_, [b'%', rest @ ..]) => hex(rest, 2).map_or((b'%', 1), |byte| (byte as u8, 3)),
        (_, [byte, ..]) => (*byte, 1),
    };
    bytes[0] = byte;
    Some((1, slashes + written))
}

/// `\u00e9`, or a pair of such escapes, and its length.
fn unicode(text: &[u8]) -> Option<(char, usize)> {
    let unit = |text: &[u8]| {
        let slashes = Some(backslashes(text)).filter(|slashes| *slashes > 0)?;
        Some((hex(text[slashes..].strip_prefix(b"u")?, 4)?, slashes + 5))
    };
    let (first, length) = unit(text)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, length));
    }
    let (second, more) = unit(&text[length..])?;
    Some((char::decode_utf16([first, second]).next()?.ok()?, length + more))
}

fn backslashes(text: &[u8]) -> usize {
    text.iter().take_while(|byte| **byte == b'\\').count()
}

fn hex(text: &[u8], digits: usize) -> Option<u16> {
    text.get(..digits)?.iter().try_fold(0, |sum, digit| Some(sum * 16 + char::from(*digit).to_digit(16)? as u16))
}
