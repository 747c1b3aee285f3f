//! What the C library's functions that measure, compare and search give for constant bytes.

/// Reading an object may stop here, so that many calls on a large one take no quadratic time.
pub const LONGEST_READ: u64 = 1 << 12;

/// The functions that [`evaluate`] knows.
pub const NAMES: &[&str] = &[
    "bcmp", "index", "memchr", "memcmp", "rindex", "strchr", "strcmp", "strcspn", "strlen",
    "strncmp", "strnlen", "strpbrk", "strrchr", "strspn", "strstr",
];

#[derive(Clone, Debug)]
pub enum Operand<Bytes> {
    /// What a pointer points to, as far as that is known.
    Bytes(Bytes),
    Number(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Number(i64),
    /// A pointer so many bytes after the first operand.
    Offset(u64),
    Null,
}

/// `None` if the function is none of [`NAMES`], or would read more than is known.
pub fn evaluate<B>(name: &str, operands: &[Operand<B>]) -> Option<Answer>
where
    B: Iterator<Item = u8> + Clone,
{
    use Operand::{Bytes, Number};
    let count = |count: usize| Answer::Number(count as i64);
    let place = |found: Option<usize>| found.map_or(Answer::Null, |at| Answer::Offset(at as u64));
    Some(match (name, operands) {
        ("strlen", [Bytes(a)]) => count(a.clone().position(|byte| byte == 0)?),
        ("strnlen", [Bytes(a), Number(limit)]) => {
            count(search(a, 0, *limit)?.unwrap_or(*limit as usize))
        }
        ("strcmp", [Bytes(a), Bytes(b)]) => compare(a, b, u64::MAX, true)?,
        ("strncmp", [Bytes(a), Bytes(b), Number(limit)]) => compare(a, b, *limit, true)?,
        ("memcmp" | "bcmp", [Bytes(a), Bytes(b), Number(limit)]) => compare(a, b, *limit, false)?,
        ("memchr", [Bytes(a), Number(sought), Number(limit)]) => {
            place(search(a, *sought as u8, *limit)?)
        }
        ("strchr" | "index", [Bytes(a), Number(sought)]) => {
            place(terminated(a)?.iter().position(|&byte| byte == *sought as u8))
        }
        ("strrchr" | "rindex", [Bytes(a), Number(sought)]) => {
            place(terminated(a)?.iter().rposition(|&byte| byte == *sought as u8))
        }
        ("strstr", [Bytes(a), Bytes(b)]) => {
            let (text, part) = (text(a)?, text(b)?);
            place((0..=text.len()).find(|&at| text[at..].starts_with(&part)))
        }
        ("strpbrk", [Bytes(a), Bytes(b)]) => {
            let set = text(b)?;
            place(text(a)?.iter().position(|byte| set.contains(byte)))
        }
        ("strspn" | "strcspn", [Bytes(a), Bytes(b)]) => {
            let set = text(b)?;
            count(
                text(a)?.iter().take_while(|byte| set.contains(byte) == (name == "strspn")).count(),
            )
        }
        _ => return None,
    })
}

/// The bytes before the first zero.
fn text(bytes: &(impl Iterator<Item = u8> + Clone)) -> Option<Vec<u8>> {
    let length = bytes.clone().take(LONGEST_READ as usize).position(|byte| byte == 0)?;
    Some(bytes.clone().take(length).collect())
}

fn terminated(bytes: &(impl Iterator<Item = u8> + Clone)) -> Option<Vec<u8>> {
    Some([text(bytes)?, vec![0]].concat())
}

/// Where the byte is among the first `limit`, if it is; unless that is not known.
fn search(
    bytes: &(impl Iterator<Item = u8> + Clone),
    sought: u8,
    limit: u64,
) -> Option<Option<usize>> {
    let mut bytes = bytes.clone();
    for at in 0..limit {
        if bytes.next()? == sought {
            return Some(Some(at as usize));
        }
    }
    Some(None)
}

fn compare<B>(left: &B, right: &B, limit: u64, ends_at_zero: bool) -> Option<Answer>
where
    B: Iterator<Item = u8> + Clone,
{
    let mut pairs = left.clone().zip(right.clone());
    for _ in 0..limit {
        let (a, b) = pairs.next()?;
        if a != b || (a == 0 && ends_at_zero) {
            return Some(Answer::Number(a.cmp(&b) as i64));
        }
    }
    Some(Answer::Number(0))
}
