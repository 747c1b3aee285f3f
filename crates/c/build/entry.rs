//! One intrinsic, after substitution: `result name(parameters) = body`.

use crate::Result;

/// The prefix of the entries that only other entries call.
const HELPER_PREFIX: &str = "__keel_";

pub struct Entry {
    pub name: String,
    result: String,
    /// Each as `type,name,low,high;`, with empty bounds unless it is an immediate.
    parameters: String,
    needs: String,
    body: String,
}

impl Entry {
    pub fn parse(text: &str, needs: &str) -> Result<Self> {
        const SHAPE: &str = "expected `result name(parameters) = expression`";
        let text = single_spaced(text);
        let (prototype, body) = text.split_once('=').ok_or(SHAPE)?;
        let (declaration, parameters) = prototype.split_once('(').ok_or(SHAPE)?;
        let parameters = match parameters.trim().strip_suffix(')').ok_or(SHAPE)?.trim() {
            "" | "void" => String::new(),
            list => list.split(',').map(parameter).collect::<Result<_>>()?,
        };
        let (result, name) = type_and_name(declaration)?;
        check_body(body)?;
        Ok(Self {
            name: name.into(),
            result: result.into(),
            parameters,
            needs: single_spaced(needs),
            body: spell_out_instructions(body.trim(), result)?,
        })
    }

    /// The line that `src/intrinsics.rs` reads.
    pub fn record(&self) -> String {
        let Self { name, result, parameters, needs, body } = self;
        format!("{name}\t{result}\t{parameters}\t{needs}\t{body}\n")
    }

    /// The private entries that the body calls.
    pub fn helpers(&self) -> impl Iterator<Item = &str> {
        self.body.match_indices(HELPER_PREFIX).filter_map(|(start, _)| {
            let rest = &self.body[start..];
            let (name, after) = rest.split_at(rest.find(|c| !is_identifier_character(c))?);
            after.starts_with('(').then_some(name)
        })
    }
}

pub fn is_identifier_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn type_and_name(declaration: &str) -> Result<(&str, &str)> {
    let declaration = declaration.trim();
    let ty = declaration.trim_end_matches(is_identifier_character);
    let name = &declaration[ty.len()..];
    let is_plain = ty.chars().all(|c| is_identifier_character(c) || c == ' ' || c == '*');
    if ty.is_empty() || name.is_empty() || !is_plain {
        return Err(format!("`{declaration}` is not a type and a name"));
    }
    Ok((ty.trim(), name))
}

fn parameter(text: &str) -> Result<String> {
    let Some((declaration, range)) = text.split_once(':') else {
        return type_and_name(text).map(|(ty, name)| format!("{ty},{name},,;"));
    };
    let (ty, name) = type_and_name(declaration)?;
    let bounds = range.split_once("..").and_then(|(low, high)| evaluate(low).zip(evaluate(high)));
    match bounds {
        Some((low, high)) if low <= high => Ok(format!("{ty},{name},{low},{high};")),
        _ => Err(format!("`{range}` is not a range `low..high`")),
    }
}

/// The value of integers joined by `+`, `-`, `*` and `/`.
pub fn evaluate(text: &str) -> Option<i64> {
    let text = text.trim();
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let index = text.rfind(['+', '-']).or_else(|| text.rfind(['*', '/']))?;
    let (left, right) = (evaluate(&text[..index])?, evaluate(&text[index + 1..])?);
    match &text[index..=index] {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        _ => left.checked_div(right),
    }
}

/// A body is parsed only when a program uses it, so slips that are cheap to find are found here.
fn check_body(body: &str) -> Result<()> {
    let mut awaited = Vec::new();
    for character in body.chars() {
        match character {
            '(' => awaited.push(')'),
            '[' => awaited.push(']'),
            '{' => awaited.push('}'),
            ')' | ']' | '}' if awaited.pop() != Some(character) => {
                return Err(format!("a `{character}` closes nothing"));
            }
            _ => {}
        }
    }
    match awaited.pop() {
        Some(closer) => Err(format!("a `{closer}` is missing")),
        None if body.trim().is_empty() => Err("the body is empty".into()),
        None => Ok(()),
    }
}

/// Replaces `@name(`, `@name<type>(` and their `@!` forms with calls of the built-in functions.
fn spell_out_instructions(body: &str, result: &str) -> Result<String> {
    const SHAPE: &str = "expected `@name(` or `@name<type>(`";
    let mut spelled = String::new();
    let mut rest = body;
    while let Some((before, call)) = rest.split_once('@') {
        let (builtin, call) = match call.strip_prefix('!') {
            Some(call) => ("effect", call),
            None => ("instruction", call),
        };
        let after = call.trim_start_matches(|c| is_identifier_character(c) || c == '.');
        let name = &call[..call.len() - after.len()];
        let (ty, after) = match after.strip_prefix('<') {
            Some(typed) => typed.split_once('>').ok_or(SHAPE)?,
            None => (result, after),
        };
        rest = after.strip_prefix('(').filter(|_| !name.is_empty()).ok_or(SHAPE)?;
        let separator = if rest.trim_start().starts_with(')') { "" } else { ", " };
        spelled += &format!("{before}__builtin_keel_{builtin}({ty}, \"{name}\"{separator}");
    }
    Ok(spelled + rest)
}
