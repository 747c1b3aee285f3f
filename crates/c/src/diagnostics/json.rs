//! Messages in the JSON form of gcc's `-fdiagnostics-format=json`.

use serde_json::{Value, json};

use super::render::bytes_of;
use super::{Diagnostic, Extent};
use crate::session::Session;
use crate::source::Pos;

pub fn render(session: &Session<'_>, list: &[Diagnostic]) -> Vec<u8> {
    let all: Value = list.iter().map(|it| diagnostic(session, it)).collect();
    format!("{all}\n").into_bytes()
}

fn diagnostic(session: &Session<'_>, diagnostic: &Diagnostic) -> Value {
    let extents =
        diagnostic.place.iter().flat_map(|it| [Some(it.subject), it.operands[0], it.operands[1]]);
    let mut value = json!({
        "kind": diagnostic.label(),
        "message": diagnostic.message,
        "column-origin": 1,
        "locations": extents.flatten().map(|it| location(session, it)).collect::<Value>(),
        "children": diagnostic.notes.iter().map(|it| self::diagnostic(session, it)).collect::<Value>(),
    });
    if let Some(option) = diagnostic.option() {
        value["option"] = option.into();
    }
    value
}

fn location(session: &Session<'_>, extent: Extent) -> Value {
    let point = |pos: Pos| {
        let it = session.locate(pos);
        json!({"file": session.text(it.file), "line": it.line, "column": it.column, "byte-column": it.column})
    };
    let bytes = bytes_of(session, extent);
    json!({"caret": point(bytes.start), "finish": point(bytes.start.max(Pos(bytes.end.0.saturating_sub(1))))})
}
