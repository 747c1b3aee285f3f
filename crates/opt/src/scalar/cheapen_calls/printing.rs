//! Calls of the `printf` family that format nothing.

use keel_ir::{Function, Module, Param, Signature, Type, Value};

use super::{Argument, INT, Replacement, may_unwind};
use crate::analysis::constant_data::ConstantData;
use crate::analysis::library;
use crate::module::symbols::{Constant, Import};

/// Where a function of the family has its arguments.
struct Printer {
    /// Whether the first is a stream.
    has_stream: bool,
    format: usize,
    /// Whether the values come in a `va_list`.
    has_list: bool,
}

impl Printer {
    fn named(name: &str) -> Option<Printer> {
        let checked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
        let (has_list, has_stream) = match checked.unwrap_or(name) {
            "printf" => (false, false),
            "fprintf" => (false, true),
            "vprintf" => (true, false),
            "vfprintf" => (true, true),
            _ => return None,
        };
        let format = usize::from(has_stream) + usize::from(checked.is_some());
        Some(Printer { has_stream, format, has_list })
    }
}

/// What a call prints.
enum Output {
    /// Constant text, with its address.
    Literal(Vec<u8>, Value),
    Character(Value),
    String(Value),
    /// A string, and then a newline.
    Line(Value),
}

/// What prints the same, but gives another result.
pub(super) fn without_formatting(
    module: &Module,
    function: &Function,
    call: Value,
    name: &str,
) -> Option<Replacement> {
    let printer = Printer::named(name).filter(|_| function.ty(call) == INT.ty)?;
    let arguments = &function.operands(call)[1..];
    let (&format, values) = arguments.get(printer.format..)?.split_first()?;
    let output =
        plain_output(module, function, format, if printer.has_list { &[] } else { values })?;
    if matches!(&output, Output::Literal(text, _) if text.is_empty()) {
        return (!may_unwind(function, call)).then_some(Replacement::Nothing);
    }
    let stream = printer.has_stream.then(|| arguments[0]);
    if stream.is_some_and(|stream| function.ty(stream) != Type::Ptr) {
        return None;
    }
    let (name, printed) =
        if printer.has_stream { to_stream(output)? } else { to_standard_output(output)? };
    let first =
        if matches!(name, "putchar" | "fputc") { Param::Scalar(INT) } else { Type::Ptr.into() };
    let params = [first].into_iter().chain(stream.map(|_| Type::Ptr.into()));
    let name = library::symbol_name(module, function, name)?.to_owned();
    Some(Replacement::Call {
        callee: Import { name, signature: Signature::new(params, [INT]) },
        arguments: [printed].into_iter().chain(stream.map(Argument::Value)).collect(),
    })
}

fn plain_output(
    module: &Module,
    function: &Function,
    format: Value,
    values: &[Value],
) -> Option<Output> {
    let text = |address: Value| ConstantData::at(module, function, address)?.text();
    let is_pointer = |value: Value| function.ty(value) == Type::Ptr;
    Some(match (&text(format)?[..], values) {
        (b"%s", &[value]) if is_pointer(value) => {
            text(value).map_or(Output::String(value), |text| Output::Literal(text, value))
        }
        (b"%s\n", &[value]) if is_pointer(value) => Output::Line(value),
        (b"%c", &[value]) if function.ty(value) == INT.ty => Output::Character(value),
        (text, []) if !text.contains(&b'%') => Output::Literal(text.to_vec(), format),
        _ => return None,
    })
}

fn to_standard_output(output: Output) -> Option<(&'static str, Argument)> {
    Some(match output {
        Output::Character(character) => ("putchar", Argument::Value(character)),
        Output::Line(line) => ("puts", Argument::Value(line)),
        Output::String(_) => return None,
        Output::Literal(text, _) => match text[..] {
            [only] => ("putchar", Argument::Character(only)),
            [ref line @ .., b'\n'] => {
                ("puts", Argument::Text(Constant { bytes: [line, b"\0"].concat(), align: 1 }))
            }
            _ => return None,
        },
    })
}

fn to_stream(output: Output) -> Option<(&'static str, Argument)> {
    match output {
        Output::Character(character) => Some(("fputc", Argument::Value(character))),
        Output::String(string) | Output::Literal(_, string) => {
            Some(("fputs", Argument::Value(string)))
        }
        Output::Line(_) => None,
    }
}
