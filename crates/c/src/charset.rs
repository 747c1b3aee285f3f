//! `-finput-charset`, `-fexec-charset` and `-fwide-exec-charset`. The C library converts, as it does
//! for gcc, so the same names mean the same sets. Inside the front end all text is UTF-8.

use std::borrow::Cow;
use std::ffi::CString;
use std::io;

use keel_ir::ByteOrder;

use crate::diagnostics::Result;
use crate::literal::Encoding;
use crate::session::Session;
use crate::source::Pos;

const UTF_8: &str = "UTF-8";

/// No character takes more bytes in any set, with the shifts around it.
const LONGEST_CHARACTER: usize = 8;

/// Refuses a set that is unknown, or one for literals in which ASCII is spelled otherwise: the
/// compiler reads formats and folds calls of the C library.
pub fn check(session: &Session<'_>) -> Result<()> {
    let options = session.options;
    if let Some(name) = &options.input_charset {
        convert(b"", name, UTF_8).map_err(|error| session.fatal(None, error))?;
    }
    if let Some(name) = &options.execution_charset {
        let ascii: Vec<u8> = (b'\x07'..=b'\r').chain(b' '..=b'~').collect();
        if convert(&ascii, UTF_8, name).map_err(|error| session.fatal(None, error))? != ascii {
            let message =
                format_args!("literals in {name}, which does not extend ASCII, are not supported");
            return Err(session.fatal(None, message));
        }
    }
    if let Some(name) = &options.wide_charset {
        let letter = convert(b"a", UTF_8, name).map_err(|error| session.fatal(None, error))?;
        let is_one_unit = letter.len() == Encoding::wide(session).unit_bytes();
        if !is_one_unit || wide_units(session, &letter) != [u32::from(b'a')] {
            let message = format_args!(
                "wide literals in {name}, whose 'a' is not that of wchar_t, are not supported"
            );
            return Err(session.fatal(None, message));
        }
    }
    Ok(())
}

fn wide_units(session: &Session<'_>, bytes: &[u8]) -> Vec<u32> {
    let append = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
    let unit = |bytes: &[u8]| match session.target.byte_order {
        ByteOrder::Little => bytes.iter().rfold(0, append),
        ByteOrder::Big => bytes.iter().fold(0, append),
    };
    bytes.chunks(Encoding::wide(session).unit_bytes()).map(unit).collect()
}

/// Preprocessed text is UTF-8 already, whatever its source was.
pub fn of_source<'t>(session: &Session<'_>, text: &'t [u8]) -> io::Result<Cow<'t, [u8]>> {
    match &session.options.input_charset {
        Some(name) if !session.options.preprocessed => convert(text, name, UTF_8).map(Cow::from),
        _ => Ok(text.into()),
    }
}

/// For a literal without a prefix.
pub fn for_execution<'t>(session: &Session<'_>, text: &'t [u8], pos: Pos) -> Result<Cow<'t, [u8]>> {
    let Some(name) = &session.options.execution_charset else { return Ok(text.into()) };
    in_set(session, text, name, pos).map(Cow::from)
}

/// The units of a wide literal in the set of this name.
pub fn for_wide_execution(
    session: &Session<'_>,
    text: &[u8],
    name: &str,
    pos: Pos,
) -> Result<Vec<u32>> {
    Ok(wide_units(session, &in_set(session, text, name, pos)?))
}

fn in_set(session: &Session<'_>, text: &[u8], name: &str, pos: Pos) -> Result<Vec<u8>> {
    let message = format_args!("this literal cannot be written in {name}");
    convert(text, UTF_8, name).map_err(|_| session.error(pos, message))
}

#[expect(unsafe_code, reason = "iconv is a function of the C library")]
fn convert(text: &[u8], from: &str, to: &str) -> io::Result<Vec<u8>> {
    let (from_name, to_name) = (CString::new(from)?, CString::new(to)?);
    // SAFETY: both names end in a zero.
    let converter = unsafe { libc::iconv_open(to_name.as_ptr(), from_name.as_ptr()) };
    if converter as isize == -1 {
        return Err(io::Error::other(format!("there is no conversion from {from} to {to}")));
    }
    let mut converted = vec![0u8; (text.len() + 1) * LONGEST_CHARACTER];
    let (mut input, mut unread) = (text.as_ptr().cast_mut().cast(), text.len());
    let (mut output, mut room) = (converted.as_mut_ptr().cast(), converted.len());
    // SAFETY: the converter is open, each pointer comes with the length of its buffer, and the
    // input is only read. The second call returns to the first shift state.
    unsafe {
        libc::iconv(converter, &mut input, &mut unread, &mut output, &mut room);
        libc::iconv(converter, std::ptr::null_mut(), std::ptr::null_mut(), &mut output, &mut room);
        libc::iconv_close(converter);
    }
    if unread > 0 {
        let line = 1 + memchr::memchr_iter(b'\n', &text[..text.len() - unread]).count();
        return Err(io::Error::other(format!(
            "line {line} cannot be converted from {from} to {to}"
        )));
    }
    converted.truncate(converted.len() - room);
    Ok(converted)
}
