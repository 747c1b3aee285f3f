//! Reads the directives in a format of `printf` or `scanf`.

use smallvec::SmallVec;

use crate::types::Type;

const DIGITS: &[u8] = b"0123456789";

/// An argument that a directive takes: a type, behind this many pointers.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub ty: Type,
    pub pointers: u8,
}

pub enum Stop {
    /// One of glibc's rarer extensions.
    Unchecked,
    Invalid,
}

/// A width or a precision.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Amount {
    #[default]
    Absent,
    Given(u32),
    FromArgument,
}

#[derive(Default)]
pub struct Directive<'t> {
    pub flags: &'t [u8],
    pub width: Amount,
    pub precision: Amount,
    pub size: &'t [u8],
    pub letter: u8,
    /// Each with its number, if the format gives that, as in `%2$s`.
    pub wanted: SmallVec<[(Option<u32>, Wanted); 3]>,
}

impl Directive<'_> {
    /// What is wrong with the flags or the size of one of `printf`'s.
    pub fn idle_part(&self) -> Option<&'static str> {
        let (flags, takes_precision, sizes): (&[u8], _, &[&[u8]]) = match self.letter {
            b'd' | b'i' => (b"-+ 0'I", true, &[self.size]),
            b'u' => (b"-0'I", true, &[self.size]),
            b'o' | b'x' | b'X' | b'b' | b'B' => (b"-0#", true, &[self.size]),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                (b"-+ 0#'I", true, &[b"", b"l", b"L"])
            }
            b's' => (b"-", true, &[b"", b"l"]),
            b'c' => (b"-", false, &[b"", b"l"]),
            b'p' => (b"-", false, &[b""]),
            _ => return None,
        };
        let has = |flag| self.flags.contains(&flag);
        let has_precision = self.precision != Amount::Absent;
        if !self.flags.iter().all(|it| flags.contains(it)) {
            Some("has a flag that its conversion does not take")
        } else if !sizes.contains(&self.size) {
            Some("has a size that its conversion does not take")
        } else if has_precision && !takes_precision {
            Some("has a precision, which its conversion does not take")
        } else if has(b'0') && (has(b'-') || has_precision && b"diuoxX".contains(&self.letter))
            || has(b' ') && has(b'+')
        {
            Some("has a flag that another part of it overrides")
        } else {
            None
        }
    }
}

pub struct Reader<'t> {
    pub rest: &'t [u8],
    pub scans: bool,
    pub wide_character: Type,
}

impl<'t> Reader<'t> {
    /// Moves to the next `%` or to the end, and gives what it has passed.
    pub fn plain_text(&mut self) -> &'t [u8] {
        self.take(memchr::memchr(b'%', self.rest).unwrap_or(self.rest.len()))
    }

    fn take(&mut self, length: usize) -> &'t [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_all(&mut self, set: &[u8]) -> &'t [u8] {
        self.take(self.rest.iter().take_while(|it| set.contains(it)).count())
    }

    fn eat(&mut self, byte: u8) -> bool {
        !self.take(usize::from(self.rest.first() == Some(&byte))).is_empty()
    }

    fn number(&mut self) -> Option<u32> {
        str::from_utf8(self.take_all(DIGITS)).ok()?.parse().ok()
    }

    fn argument_number(&mut self) -> Option<u32> {
        let before = self.rest;
        let number = self.number().filter(|_| self.eat(b'$'));
        self.rest = if number.is_some() { self.rest } else { before };
        number
    }

    fn amount(&mut self, directive: &mut Directive<'t>) -> Option<Amount> {
        if self.scans || !self.eat(b'*') {
            return self.number().map(Amount::Given);
        }
        directive.wanted.push((self.argument_number(), Wanted { ty: Type::INT, pointers: 0 }));
        Some(Amount::FromArgument)
    }

    /// A `%` comes next.
    pub fn directive(&mut self) -> Result<Directive<'t>, Stop> {
        self.eat(b'%');
        let number = self.argument_number();
        let flags = self.take_all(if self.scans { b"*'I" } else { b"-+ #'I0" });
        let mut directive = Directive { flags, ..Directive::default() };
        directive.width = self.amount(&mut directive).unwrap_or_default();
        if !self.scans && self.eat(b'.') {
            directive.precision = self.amount(&mut directive).unwrap_or(Amount::Given(0));
        }
        let allocates = self.scans && self.eat(b'm');
        directive.size = self.size()?;
        directive.letter = *self.rest.split_off_first().ok_or(Stop::Invalid)?;
        if directive.letter == b'[' {
            let first = 1 + usize::from(self.rest.starts_with(b"^"));
            let length =
                self.rest.iter().skip(first).position(|&it| it == b']').ok_or(Stop::Invalid)?;
            self.take(first + length + 1);
        }
        if let Some(wanted) =
            self.argument(directive.size, directive.letter)?.filter(|_| !flags.contains(&b'*'))
        {
            directive.wanted.push((
                number,
                Wanted { pointers: wanted.pointers + u8::from(allocates), ..wanted },
            ));
        }
        Ok(directive)
    }

    /// For C23's `wN` and `wfN`, the older spelling of that size.
    fn size(&mut self) -> Result<&'t [u8], Stop> {
        if self.take_all(b"w").is_empty() {
            return Ok(self.take_all(b"hlLqjzZt"));
        }
        match (self.take_all(b"f").is_empty(), self.take_all(DIGITS)) {
            (_, b"8") => Ok(b"hh"),
            (true, b"16") => Ok(b"h"),
            (true, b"32") => Ok(b""),
            (_, b"16" | b"32" | b"64") => Ok(b"l"),
            _ => Err(Stop::Invalid),
        }
    }

    fn argument(&self, size: &[u8], letter: u8) -> Result<Option<Wanted>, Stop> {
        let (stores, is_wide) = (self.scans || letter == b'n', size == b"l");
        let integer = match size {
            b"hh" if stores => Type::SIGNED_CHAR,
            b"h" if stores => Type::SHORT,
            b"" | b"h" | b"hh" => Type::INT,
            b"ll" | b"L" | b"q" => Type::LONG_LONG,
            _ => Type::LONG,
        };
        let ty = match letter {
            b'%' | b'm' => return Ok(None),
            b'd' | b'i' | b'n' => integer,
            b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => integer.to_unsigned(),
            b'a' if self.scans && matches!(self.rest, [b's' | b'S' | b'[', ..]) => {
                return Err(Stop::Unchecked);
            }
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => match size {
                b"L" => Type::LONG_DOUBLE,
                _ if self.scans && !is_wide => Type::FLOAT,
                _ => Type::DOUBLE,
            },
            b'c' if !self.scans => Type::INT,
            b'[' if !self.scans => return Err(Stop::Invalid),
            b'c' | b's' | b'[' => {
                return Ok(Some(Wanted {
                    ty: if is_wide { self.wide_character } else { Type::CHAR },
                    pointers: 1,
                }));
            }
            b'p' => return Ok(Some(Wanted { ty: Type::VOID, pointers: 1 + u8::from(self.scans) })),
            b'C' | b'S' | b'H' | b'D' => return Err(Stop::Unchecked),
            _ => return Err(Stop::Invalid),
        };
        Ok(Some(Wanted { ty, pointers: stores.into() }))
    }
}
