//! A section's type and flags: from what it holds, from its name, or from text in the name.

use std::fmt;

use crate::Error;

bitflags::bitflags! {
    /// ELF's `SHF_` flags.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: u64 {
        const WRITE = 1;
        const ALLOCATED = 1 << 1;
        const EXECUTE = 1 << 2;
        const MERGE = 1 << 4;
        const STRINGS = 1 << 5;
        const THREAD = 1 << 10;
        const RETAIN = 1 << 21;
        /// On x86-64: the linker puts it after all others.
        const LARGE = 1 << 28;
        const EXCLUDE = 1 << 31;
    }
}

/// The assembler's letter for each.
const LETTERS: [(char, Flags); 9] = [
    ('l', Flags::LARGE),
    ('a', Flags::ALLOCATED),
    ('w', Flags::WRITE),
    ('x', Flags::EXECUTE),
    ('M', Flags::MERGE),
    ('S', Flags::STRINGS),
    ('T', Flags::THREAD),
    ('R', Flags::RETAIN),
    ('e', Flags::EXCLUDE),
];

/// With ELF's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Bytes = 1,
    Note = 7,
    Zeros = 8,
    Constructors = 14,
    Destructors = 15,
    EarlyConstructors = 16,
}

/// The assembler's name for each.
const FORMS: [(&str, Form); 6] = [
    ("progbits", Form::Bytes),
    ("note", Form::Note),
    ("nobits", Form::Zeros),
    ("init_array", Form::Constructors),
    ("fini_array", Form::Destructors),
    ("preinit_array", Form::EarlyConstructors),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
    pub(crate) form: Form,
    pub(crate) flags: Flags,
}

/// What a name implies, also with a `.` and more after it.
const SPECIAL_NAMES: &[(&str, Kind)] = &[
    (".text", Kind::CODE),
    (".rodata", Kind::READ_ONLY),
    (".data", Kind::WRITABLE),
    (".persistent.bss", Kind::ZERO),
    (".persistent", Kind::WRITABLE),
    (".bss", Kind::ZERO),
    (".lbss", Kind::ZERO),
    (".sbss", Kind::ZERO),
    (".noinit", Kind::ZERO),
    (".gnu.linkonce.b", Kind::ZERO),
    (".tdata", Kind::THREAD_DATA),
    (".tbss", Kind::THREAD_ZERO),
    (".init_array", Kind::CONSTRUCTORS),
    (".fini_array", Kind::DESTRUCTORS),
    (".preinit_array", Kind::WRITABLE.in_form(Form::EarlyConstructors)),
];

/// The same for those that take no suffix.
const EXACT_NAMES: &[(&str, Kind)] = &[
    (".init", Kind::CODE),
    (".fini", Kind::CODE),
    (".ctors", Kind::WRITABLE),
    (".dtors", Kind::WRITABLE),
];

/// The assembler makes these before it reads anything, and they stay as they are.
const FIXED_NAMES: [&str; 3] = [".text", ".data", ".bss"];

/// What starts a comment, for one assembler or another.
const COMMENT_MARKS: [&str; 3] = ["#", "//", "!"];

impl Kind {
    pub(crate) const EMPTY: Kind = Kind { form: Form::Bytes, flags: Flags::empty() };
    pub(crate) const READ_ONLY: Kind = Kind::EMPTY.with(Flags::ALLOCATED);
    /// Strings that end in a zero, which the linker may merge.
    pub(crate) const STRINGS: Kind = Kind::READ_ONLY.with(Flags::MERGE).with(Flags::STRINGS);
    pub(crate) const CODE: Kind = Kind::READ_ONLY.with(Flags::EXECUTE);
    pub(crate) const EXECUTABLE_STACK: Kind = Kind::EMPTY.with(Flags::EXECUTE);
    pub(crate) const WRITABLE: Kind = Kind::READ_ONLY.with(Flags::WRITE);
    pub(crate) const ZERO: Kind = Kind::WRITABLE.in_form(Form::Zeros);
    pub(crate) const THREAD_DATA: Kind = Kind::WRITABLE.with(Flags::THREAD);
    pub(crate) const THREAD_ZERO: Kind = Kind::ZERO.with(Flags::THREAD);
    pub(crate) const NOTE: Kind = Kind::READ_ONLY.in_form(Form::Note);
    pub(crate) const CONSTRUCTORS: Kind = Kind::WRITABLE.in_form(Form::Constructors);
    pub(crate) const DESTRUCTORS: Kind = Kind::WRITABLE.in_form(Form::Destructors);

    pub(crate) const fn with(self, flags: Flags) -> Kind {
        Kind { flags: self.flags.union(flags), ..self }
    }

    const fn in_form(self, form: Form) -> Kind {
        Kind { form, ..self }
    }

    pub(crate) fn has(self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    pub(crate) fn is_zero(self) -> bool {
        self.form == Form::Zeros
    }

    /// The kind that serves the contents of both, if there is one.
    pub(crate) fn joined(self, other: Kind) -> Option<Kind> {
        let agree = |flag| self.has(flag) == other.has(flag);
        let mut flags = self.flags | other.flags;
        if !agree(Flags::MERGE) {
            flags -= Flags::MERGE | Flags::STRINGS;
        }
        (agree(Flags::THREAD) && self.form == other.form).then_some(Kind { flags, ..self })
    }
}

/// As the assembler's `.section` takes it after the name.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters: String = LETTERS
            .iter()
            .filter(|&&(_, flag)| self.has(flag))
            .map(|&(letter, _)| letter)
            .collect();
        let form = FORMS.iter().find(|&&(_, form)| form == self.form).map_or("", |&(name, _)| name);
        write!(f, "\"{letters}\",@{form}{}", if self.has(Flags::MERGE) { ",1" } else { "" })
    }
}

/// The name and kind of the section that a program asks for, for contents that need the kind `needed`.
///
/// gcc copies the name into a line of assembly, so programs choose the flags by ending the name with
/// a comment, as in `notes,"",%note #`.
pub(crate) fn named(request: &str, needed: Kind) -> Result<(&str, Kind), Error> {
    let line = COMMENT_MARKS.iter().find_map(|mark| request.trim_end().strip_suffix(mark));
    let Some(line) = line else { return Ok((request, implied_by(request, needed))) };
    // `#APP` only tells the assembler that comments may follow.
    let line = line.trim_end().trim_end_matches("#APP");
    let line = line.trim_end_matches(|c: char| c.is_whitespace() || c == ';');
    parse(line).ok_or_else(|| Error::SectionName(request.to_owned()))
}

fn implied_by(name: &str, given: Kind) -> Kind {
    let has_prefix = |prefix: &str| {
        name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let by_prefix = SPECIAL_NAMES.iter().find(|(prefix, _)| has_prefix(prefix));
    match by_prefix.or_else(|| EXACT_NAMES.iter().find(|&&(exact, _)| exact == name)) {
        Some(&(_, kind)) if FIXED_NAMES.contains(&name) => kind,
        Some(&(_, kind)) => kind.with(given.flags),
        None if name.starts_with(".note") => given.in_form(Form::Note),
        None => given,
    }
}

/// Reads `NAME[,"FLAGS"[,@FORM[,1]]]`.
fn parse(line: &str) -> Option<(&str, Kind)> {
    let mut fields = line.split(',').map(str::trim);
    let name = fields.next()?.trim_matches('"');
    let letters = fields.next().map_or(Some(""), |it| it.strip_prefix('"')?.strip_suffix('"'))?;
    let flag =
        |wanted| LETTERS.iter().find(|&&(letter, _)| letter == wanted).map(|&(_, flag)| flag);
    let mut kind =
        implied_by(name, Kind::EMPTY.with(letters.chars().map(flag).collect::<Option<_>>()?));
    if let Some(form) = fields.next() {
        let form = form.strip_prefix(['@', '%'])?;
        kind.form = FORMS.iter().find(|&&(name, _)| name == form)?.1;
    }
    let has_size = !kind.has(Flags::MERGE) || fields.next() == Some("1");
    let is_plain = !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c == ';');
    (has_size && is_plain && fields.next().is_none()).then_some((name, kind))
}
