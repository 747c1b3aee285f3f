//! Source text and positions in it.
//!
//! A [`Text`] is a file after translation phases 1 and 2: no byte-order mark, `\n` for every line
//! end, and no line splices, so that the lexer never meets one. Each time a text is entered it takes
//! a fresh range of one 32-bit address space, and a [`Pos`] is an address in it. Lines are only
//! counted when somebody asks for one.
//!
//! The upper half of the space is for macros: each expansion takes a range as long as the definition,
//! so that a position in it tells both where the token was spelled and where the macro was used.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::limits;
use crate::names::Symbol;

/// Zero bytes after a text's final newline, so that the lexer can look ahead freely.
pub const PADDING: usize = 16;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

const FIRST_EXPANDED: u32 = 1 << 31;

/// After this many expansions, which bounds their memory, tokens get the position of the macro's use.
const MOST_EXPANSIONS: usize = 1 << 21;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos(pub u32);

impl Pos {
    /// Whether the token comes from a macro's definition.
    pub fn is_expanded(self) -> bool {
        self.0 >= FIRST_EXPANDED
    }
}

#[derive(Clone, Copy)]
struct Expansion {
    /// The position that the macro's name in its definition gets.
    start: Pos,
    name: Symbol,
    definition: Pos,
    used_at: Pos,
    root: Pos,
}

/// Gives the tokens of a definition their positions in one expansion.
#[derive(Clone, Copy, Default)]
pub struct Relocation {
    mask: u32,
    shift: u32,
}

impl Relocation {
    /// Puts all tokens at one position.
    pub fn onto(pos: Pos) -> Relocation {
        Relocation { mask: 0, shift: pos.0 }
    }

    #[inline]
    pub fn apply(self, spelled: Pos) -> Pos {
        Pos((spelled.0 & self.mask).wrapping_add(self.shift))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextId(u32);

struct Text<'a> {
    /// Ends with a newline and [`PADDING`].
    bytes: &'a [u8],
    /// Where a backslash and a newline were removed.
    splices: Vec<u32>,
    line_starts: OnceCell<Vec<u32>>,
}

impl Text<'_> {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let mut starts = vec![0];
            starts.extend(memchr::memchr_iter(b'\n', self.bytes).map(|newline| newline as u32 + 1));
            starts.extend(&self.splices);
            // Two sorted runs, which the stable sort merges in linear time.
            starts.sort();
            starts.push(u32::MAX);
            starts
        })
    }
}

/// One entry into a text.
struct Inclusion {
    start: Pos,
    text: TextId,
    included_at: Option<Pos>,
    /// What the file calls itself from each position on; the first holds from `start`.
    identities: Vec<Identity>,
}

impl Inclusion {
    fn identity(&self, pos: Pos) -> Identity {
        self.identities[self.identities.partition_point(|it| it.from <= pos) - 1]
    }
}

#[derive(Clone, Copy)]
struct Identity {
    from: Pos,
    name: Symbol,
    /// Added to physical line numbers, wrapping.
    line_shift: u32,
    system: bool,
}

/// A position as the user knows it, after `#line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: Symbol,
    pub line: u32,
    /// Counted in bytes, from 1.
    pub column: u32,
    pub system: bool,
}

#[derive(Default)]
pub struct Sources<'a> {
    texts: Vec<Text<'a>>,
    inclusions: Vec<Inclusion>,
    next_start: u32,
    expansions: Vec<Expansion>,
    expanded_bytes: u32,
    /// For coverage: from the name of each outermost call of a macro to its last argument.
    calls: BTreeMap<Pos, Pos>,
    /// The line index last found: queries mostly move forward in small steps.
    recent_line: Cell<usize>,
}

impl<'a> Sources<'a> {
    /// Takes a buffer of `length` bytes of source followed by `1 + PADDING` spare ones.
    pub fn add_text(&mut self, buffer: &'a mut [u8], length: usize, trigraphs: bool) -> TextId {
        let skipped =
            if buffer[..length].starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let buffer = &mut buffer[skipped..];
        let mut length = length - skipped;
        if trigraphs {
            length = replace_trigraphs(&mut buffer[..length]);
        }
        let (mut length, splices) = join_lines(&mut buffer[..length]);
        if buffer[..length].last() != Some(&b'\n') {
            buffer[length] = b'\n';
            length += 1;
        }
        buffer[length..length + PADDING].fill(0);
        self.texts.push(Text {
            bytes: &buffer[..length + PADDING],
            splices,
            line_starts: OnceCell::new(),
        });
        TextId(self.texts.len() as u32 - 1)
    }

    /// Gives the text a range of positions. Returns its bytes and first position, or `None` if the
    /// address space or the limit on inclusions is used up.
    pub fn enter(
        &mut self,
        text: TextId,
        name: Symbol,
        system: bool,
        included_at: Option<Pos>,
    ) -> Option<(&'a [u8], Pos)> {
        if self.inclusions.len() >= limits::INCLUSIONS {
            return None;
        }
        let bytes = self.texts[text.0 as usize].bytes;
        let start = Pos(self.next_start);
        let end = start.0.checked_add(u32::try_from(bytes.len()).ok()?);
        self.next_start = end.filter(|&end| end < FIRST_EXPANDED)?;
        let identities = vec![Identity { from: start, name, line_shift: 0, system }];
        self.inclusions.push(Inclusion { start, text, included_at, identities });
        Some((bytes, start))
    }

    /// `definition` runs from the macro's name to its last token.
    #[inline]
    pub fn expand(
        &mut self,
        name: Symbol,
        definition: RangeInclusive<Pos>,
        used_at: Pos,
    ) -> Relocation {
        let (definition, last) = definition.into_inner();
        let (start, length) = (FIRST_EXPANDED + self.expanded_bytes, last.0 - definition.0 + 1);
        if self.expansions.len() >= MOST_EXPANSIONS || start.checked_add(length).is_none() {
            return Relocation::onto(used_at);
        }
        self.expanded_bytes += length;
        let recent = self.expansions.last().filter(|latest| latest.start <= used_at);
        let root = recent.map_or_else(|| self.root(used_at), |latest| latest.root);
        self.expansions.push(Expansion { start: Pos(start), name, definition, used_at, root });
        Relocation { mask: u32::MAX, shift: start - definition.0 }
    }

    fn expansion(&self, pos: Pos) -> Option<&Expansion> {
        pos.is_expanded()
            .then(|| &self.expansions[self.expansions.partition_point(|it| it.start <= pos) - 1])
    }

    /// The macros that a token comes from, innermost first, each with the place in its definition.
    pub fn expansions(&self, pos: Pos) -> impl Iterator<Item = (Symbol, Pos)> {
        let uses = std::iter::successors(Some(pos), |&pos| Some(self.expansion(pos)?.used_at));
        uses.filter_map(|pos| {
            self.expansion(pos).map(|it| (it.name, Pos(it.definition.0 + (pos.0 - it.start.0))))
        })
    }

    /// Where a token was written.
    pub fn spelling(&self, pos: Pos) -> Pos {
        self.expansions(pos).next().map_or(pos, |(_, spelled)| spelled)
    }

    /// Where a token, or the outermost macro that it comes from, stands in a file.
    #[inline]
    pub fn root(&self, pos: Pos) -> Pos {
        self.expansion(pos).map_or(pos, |expansion| expansion.root)
    }

    pub fn add_call(&mut self, name: Pos, last: Pos) {
        let (name, last) = (self.outermost_call(name), self.root(last));
        if self.inclusion(name).start == self.inclusion(last).start {
            self.calls.entry(name).and_modify(|end| *end = last.max(*end)).or_insert(last);
        }
    }

    /// Like [`Self::root`], but a macro's arguments are at its name too, if its call has been added.
    pub fn outermost_call(&self, pos: Pos) -> Pos {
        let pos = self.root(pos);
        let call = self.calls.range(..=pos).next_back().filter(|(_, last)| pos <= **last);
        call.map_or(pos, |(&name, _)| name)
    }

    /// The `#include`s that lead to a token, then its root. These compare in the order of reading.
    pub fn order(&self, pos: Pos) -> Vec<Pos> {
        let includes =
            std::iter::successors(Some(self.root(pos)), |&pos| self.inclusion(pos).included_at);
        let mut path: Vec<Pos> = includes.collect();
        path.reverse();
        path
    }

    /// `None` unless the roots are in this order in one text.
    pub fn text_between(&self, start: Pos, end: Pos) -> Option<&'a [u8]> {
        let (start, end) = (self.root(start), self.root(end));
        let is_one_text = self.inclusion_index(start) == self.inclusion_index(end);
        (is_one_text && start <= end).then(|| &self.rest(start)[..(end.0 - start.0) as usize])
    }

    /// Records that the line which starts at `from` is `line` of the file `name`.
    pub fn rename(&mut self, from: Pos, name: Symbol, line: u32, system: bool) {
        let index = self.inclusion_index(from);
        let physical = self.line_index(&self.inclusions[index], from) as u32 + 1;
        self.inclusions[index].identities.push(Identity {
            from,
            name,
            line_shift: line.wrapping_sub(physical),
            system,
        });
    }

    pub fn is_system(&self, pos: Pos) -> bool {
        let pos = self.root(pos);
        self.inclusion(pos).identity(pos).system
    }

    /// Whether a place is in the file that was named on the command line.
    pub fn is_in_main_file(&self, pos: Pos) -> bool {
        let pos = self.root(pos);
        let main = &self.inclusions[0];
        self.inclusion_index(pos) == 0 && main.identities.len() == 1
    }

    pub fn locate(&self, pos: Pos) -> Location {
        let pos = self.root(pos);
        let inclusion = self.inclusion(pos);
        let identity = inclusion.identity(pos);
        let line = self.line_index(inclusion, pos);
        let line_start = self.text(inclusion).line_starts()[line];
        Location {
            file: identity.name,
            line: (line as u32 + 1).wrapping_add(identity.line_shift),
            column: pos.0 - inclusion.start.0 - line_start + 1,
            system: identity.system,
        }
    }

    /// The first text's name: its own, or with `as_marked` the one that its first line marker gives.
    pub fn main_name(&self, as_marked: bool) -> Symbol {
        let identities = &self.inclusions[0].identities;
        identities.get(usize::from(as_marked)).unwrap_or(&identities[0]).name
    }

    /// The name in one of the first text's line markers, which are counted from 0.
    pub fn marked_name(&self, index: usize) -> Option<Symbol> {
        self.inclusions[0].identities.get(index + 1).map(|identity| identity.name)
    }

    /// The physical line around `pos`, without its line end.
    pub fn line_text(&self, pos: Pos) -> &'a [u8] {
        let inclusion = self.inclusion(pos);
        let text = self.text(inclusion);
        let line = self.line_index(inclusion, pos);
        let starts = text.line_starts();
        let end = (starts[line + 1] as usize).min(text.bytes.len() - PADDING);
        let bytes = &text.bytes[starts[line] as usize..end];
        bytes.strip_suffix(b"\n").unwrap_or(bytes)
    }

    /// Where lines were joined in the `length` bytes at `pos`, as offsets from there.
    pub fn splices(&self, pos: Pos, length: usize) -> Vec<usize> {
        let inclusion = self.inclusion(pos);
        let (all, start) = (&self.text(inclusion).splices, pos.0 - inclusion.start.0);
        let later = all[all.partition_point(|&splice| splice < start)..].iter();
        later.map(|&splice| (splice - start) as usize).take_while(|&at| at < length).collect()
    }

    /// The text from `pos` to its end, padding included.
    pub fn rest(&self, pos: Pos) -> &'a [u8] {
        let inclusion = self.inclusion(pos);
        &self.text(inclusion).bytes[(pos.0 - inclusion.start.0) as usize..]
    }

    fn inclusion_index(&self, pos: Pos) -> usize {
        self.inclusions.partition_point(|inclusion| inclusion.start <= pos) - 1
    }

    fn inclusion(&self, pos: Pos) -> &Inclusion {
        &self.inclusions[self.inclusion_index(pos)]
    }

    fn text(&self, inclusion: &Inclusion) -> &Text<'a> {
        &self.texts[inclusion.text.0 as usize]
    }

    fn line_index(&self, inclusion: &Inclusion, pos: Pos) -> usize {
        const NEARBY_LINES: usize = 4;
        let starts = self.text(inclusion).line_starts();
        let offset = pos.0 - inclusion.start.0;
        let recent = self.recent_line.get();
        let line = (recent..(recent + NEARBY_LINES).min(starts.len() - 1))
            .find(|&line| starts[line] <= offset && offset < starts[line + 1])
            .unwrap_or_else(|| starts.partition_point(|&start| start <= offset) - 1);
        self.recent_line.set(line);
        line
    }
}

/// Normalizes line ends and removes splices, in place. Returns the new length and where the splices were.
fn join_lines(text: &mut [u8]) -> (usize, Vec<u32>) {
    let mut splices = Vec::new();
    let (mut read, mut write, mut search) = (0, 0, 0);
    while let Some(found) = memchr::memchr2(b'\\', b'\r', &text[search..]) {
        let at = search + found;
        let is_splice = text[at] == b'\\';
        let line_end = if is_splice {
            // gcc allows blanks between the backslash and the line end.
            let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t' | 0x0b | 0x0c);
            at + 1 + text[at + 1..].iter().take_while(is_blank).count()
        } else {
            at
        };
        search = match text[line_end..] {
            [b'\r', b'\n', ..] => line_end + 2,
            [b'\r' | b'\n', ..] => line_end + 1,
            _ => {
                search = line_end;
                continue;
            }
        };
        text.copy_within(read..at, write);
        write += at - read;
        read = search;
        if is_splice {
            splices.push(write as u32);
        } else {
            text[write] = b'\n';
            write += 1;
        }
    }
    if read != write {
        text.copy_within(read.., write);
    }
    (write + text.len() - read, splices)
}

/// Replaces trigraphs in place and returns the new length.
fn replace_trigraphs(text: &mut [u8]) -> usize {
    const THIRD: &[u8] = b"=/'()!<>-";
    const MEANING: &[u8] = b"#\\^[]|{}~";
    let Some(first) = memchr::memmem::find(text, b"??") else { return text.len() };
    let (mut read, mut write) = (first, first);
    while read < text.len() {
        let trigraph = match text[read..] {
            [b'?', b'?', third, ..] => THIRD.iter().position(|&byte| byte == third),
            _ => None,
        };
        text[write] = trigraph.map_or(text[read], |index| MEANING[index]);
        read += if trigraph.is_some() { 3 } else { 1 };
        write += 1;
    }
    write
}
