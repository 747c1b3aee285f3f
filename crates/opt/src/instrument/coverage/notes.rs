//! The `.gcno` file of gcc 12: each function's graph, and the lines of its nodes.
//!
//! It is a header, and then records of a tag, a length in bytes, and words and strings. `gcov` tells
//! the byte order from the first word, so this one serves every target.

use keel_ir::{FileId, LineColumn, Module, Position};
use rustc_hash::FxHashMap;

use super::{Counted, Options, runtime};

const MAGIC: u32 = u32::from_be_bytes(*b"gcno");
const FUNCTION: u32 = 0x0100_0000;
const NODES: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;

pub struct Notes {
    pub bytes: Vec<u8>,
    /// Ties the counts to these notes. It is a hash where gcc's is the time, so builds are reproducible.
    pub stamp: u32,
}

pub fn write(module: &Module, functions: &[Counted], options: &Options<'_>) -> Notes {
    let names = module.sources.files().map(|(file, name)| (file, (options.shown_name)(name)));
    let mut writer = Writer { module, names: names.collect(), bytes: Vec::new() };
    functions.iter().for_each(|function| writer.function(function));
    let records = std::mem::take(&mut writer.bytes);
    let version = runtime::version(options.gcc_version);
    let (stamp, unused_checksum, marks_unexecuted_nodes) = (crc32fast::hash(&records), 0, 1);
    writer.words([MAGIC, version, stamp, unused_checksum]);
    add_string(&mut writer.bytes, options.directory);
    writer.words([marks_unexecuted_nodes]);
    Notes { bytes: [writer.bytes, records].concat(), stamp }
}

struct Writer<'a> {
    module: &'a Module,
    names: FxHashMap<FileId, Vec<u8>>,
    bytes: Vec<u8>,
}

fn add_string(bytes: &mut Vec<u8>, text: &[u8]) {
    bytes.extend((text.len() as u32 + 1).to_le_bytes());
    bytes.extend(text);
    bytes.push(0);
}

impl Writer<'_> {
    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    fn record(&mut self, tag: u32, fill: impl FnOnce(&mut Self)) {
        self.words([tag, 0]);
        let start = self.bytes.len();
        fill(self);
        let length = ((self.bytes.len() - start) as u32).to_le_bytes();
        self.bytes[start - length.len()..start].copy_from_slice(&length);
    }

    /// Line zero would announce a file.
    fn place(&self, position: Position) -> LineColumn {
        let place = self.module.sources.line_column(position);
        LineColumn { line: place.line.max(1), ..place }
    }

    fn function(&mut self, Counted { symbol, outline, graph, lines, key }: &Counted) {
        let (start, end) = (self.place(outline.start), self.place(outline.end));
        let end = if end.file == start.file && end.line >= start.line { end } else { start };
        self.record(FUNCTION, |it| {
            let is_artificial = 0;
            it.words(key.words());
            add_string(&mut it.bytes, it.module.symbols[*symbol].name().as_bytes());
            it.words([is_artificial]);
            add_string(&mut it.bytes, &it.names[&start.file]);
            it.words([start.line, start.column, end.line, end.column]);
        });
        self.record(NODES, |it| it.words([graph.node_count as u32]));
        for arcs in graph.arcs.chunk_by(|a, b| a.from == b.from) {
            self.record(ARCS, |it| {
                it.words([arcs[0].from as u32]);
                it.words(arcs.iter().flat_map(|arc| [arc.to as u32, arc.flags()]));
            });
        }
        for (node, positions) in (0..).zip(lines).filter(|(_, lines)| !lines.is_empty()) {
            self.record(LINES, |it| it.lines(node, positions));
        }
    }

    /// A zero and a name go before the lines of each file, and an empty name ends them all.
    fn lines(&mut self, node: u32, positions: &[Position]) {
        let places = positions.iter().map(|&position| self.place(position));
        let mut lines: Vec<_> = places.map(|place| (place.file, place.line)).collect();
        lines.sort_unstable();
        lines.dedup();
        self.words([node]);
        for of_file in lines.chunk_by(|(a, _), (b, _)| a == b) {
            self.words([0]);
            add_string(&mut self.bytes, &self.names[&of_file[0].0]);
            self.words(of_file.iter().map(|&(_, line)| line));
        }
        self.words([0, 0]);
    }
}
