//! `keel explain` and `keel dot`: compile one file with remarks and traces on, and show those.
//!
//! The page holds its data as JSON, and its script, in `page/`, makes text nodes of all that came from the user.

mod data;
mod graph;
mod request;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::output;
use request::Request;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/style.css");

/// Each after those that it imports.
const MODULES: [&str; 9] = [
    include_str!("page/dom.js"),
    include_str!("page/report.js"),
    include_str!("page/code.js"),
    include_str!("page/inlining.js"),
    include_str!("page/dead.js"),
    include_str!("page/schedule.js"),
    include_str!("page/passes.js"),
    include_str!("page/compare.js"),
    include_str!("page/main.js"),
];

pub fn write_page(words: Vec<OsString>) -> Result<()> {
    let request = Request::compile(words)?;
    let default = Path::new(request.file.file_name().unwrap_or_default()).with_extension("html");
    // Without a '<', no text can end the element that holds it.
    let data = data::describe(&request).to_string().replace('<', "\\u003c");
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let script: Vec<_> = lines.filter(|line| !line.starts_with("import ")).collect();
    let page = TEMPLATE.replace("/* style */", STYLE).replace("/* script */", &script.join("\n"));
    let page = page.replacen("\"data\"></script>", &format!("\"data\">{data}</script>"), 1);
    request.write(&default, page.as_bytes())
}

pub fn write_graphs(words: Vec<OsString>) -> Result<()> {
    let request = Request::compile(words)?;
    ensure!(request.variants.len() == 1, "'keel dot' takes one level and one target");
    let variant = &request.variants[0];
    let traces =
        request.traces(variant).filter(|it| it.code.is_some() || request.function.is_some());
    let text: String =
        traces.map(|trace| graph::dot(variant.name_of(trace.function), trace)).collect();
    request.write(output::STANDARD_STREAM.as_ref(), text.as_bytes())
}
