//! Writes a module in the syntax of the GNU assembler, around the text of its functions.

mod encoded;

use std::io::{self, Write};

use cranelift_entity::SecondaryMap;
use keel_compiled::debug::Row;
use keel_compiled::{AssemblyName, LabelName};
use keel_ir::{
    Data, DataRelocation, DataTarget, Definition, Linkage, Module, Op, Symbol, SymbolKind,
    Visibility,
};

use crate::layout::{self, Content, Item, Section};
use crate::section_kind::Kind;
use crate::unwind::PERSONALITY_ENCODING;
use crate::{Error, PRODUCER, Unit, dwarf, properties};

/// How many bytes of data go on one line.
const BYTES_PER_LINE: usize = 256;

/// The label of [`Content::Personality`].
const PERSONALITY_CELL: &str = ".Lpersonality";

/// The text of a unit. A function that was compiled without its assembly is written as bytes.
pub fn assembly(unit: &Unit<'_>) -> Result<Vec<u8>, Error> {
    let sections = layout::sections(unit)?;
    let debug_sections = dwarf::sections(unit, true)?;
    let mut writer = Writer { module: unit.module, unit, text: Vec::new() };
    writer.text.extend(unit.format.prologue.as_bytes());
    writer
        .unit(&sections)
        .and_then(|()| writer.properties())
        .and_then(|()| debug_sections.iter().try_for_each(|it| writer.debug_section(it)))
        .expect("writing to memory cannot fail");
    Ok(writer.text)
}

struct Writer<'a> {
    unit: &'a Unit<'a>,
    module: &'a Module,
    text: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn name(&self, symbol: Symbol) -> AssemblyName<'a> {
        AssemblyName(self.module.symbols[symbol].name())
    }

    fn unit(&mut self, sections: &[Section<'_>]) -> io::Result<()> {
        let unit = self.unit;
        self.string_directive(".file", self.module.name.as_bytes())?;
        if !unit.unwind_tables {
            writeln!(self.text, "\t.cfi_sections")?;
        }
        let module = self.module;
        let (assembly, mut written) = (&module.top_level_asm, 0);
        let asm_before = |item: &Item<'_>| {
            let own = item.content.owner().and_then(|symbol| module.symbols[symbol].asm_before);
            own.map_or(assembly.len(), |bytes| bytes.min(assembly.len()))
        };
        let mut items: Vec<_> = sections
            .iter()
            .flat_map(|section| section.items.iter().map(move |item| (section, item)))
            .collect();
        items.sort_by_key(|(_, item)| asm_before(item));
        for (section, item) in items {
            self.own_assembly(&assembly[written..asm_before(item)])?;
            written = asm_before(item);
            // Said again for every item, because inline assembly may have changed the section.
            write!(self.text, "\n\t.section\t{}", AssemblyName(&section.name))?;
            // Without flags of its own, it takes those that inline assembly may have given it.
            match section.kind {
                Kind::EMPTY => writeln!(self.text)?,
                kind => writeln!(self.text, ",{kind}")?,
            }
            self.item(item)?;
        }
        self.own_assembly(&assembly[written..])?;
        writeln!(self.text)?;
        self.placeless_symbols()?;
        if let options @ Some(_) = unit.recorded_options {
            writeln!(self.text, "\t.section\t{},\"MS\",@progbits,1", crate::OPTIONS_SECTION)?;
            self.string_directive(".string", crate::producer_with(options).as_bytes())?;
        }
        if unit.names_producer {
            self.string_directive(".ident", PRODUCER.as_bytes())?;
        }
        let stack_flags = if module.executable_stack { "x" } else { "" };
        writeln!(self.text, "\t.section\t.note.GNU-stack,\"{stack_flags}\",@progbits")
    }

    fn own_assembly(&mut self, text: &[u8]) -> io::Result<()> {
        if !text.is_empty() {
            writeln!(self.text, "\t.text")?;
            self.text.extend(text);
            writeln!(self.text)?;
        }
        Ok(())
    }

    fn properties(&mut self) -> io::Result<()> {
        let Some(words) = properties::words(self.unit) else { return Ok(()) };
        writeln!(self.text, "\t.section\t{},{}", properties::SECTION, Kind::NOTE)?;
        writeln!(self.text, "\t.balign\t{}", layout::POINTER_BYTES)?;
        words.iter().try_for_each(|word| writeln!(self.text, "\t.4byte\t{word:#x}"))
    }

    fn debug_section(&mut self, section: &dwarf::Section) -> io::Result<()> {
        let attributes = match (section.holds_strings(), section.is_split_off()) {
            (true, _) => r#""MS",@progbits,1"#,
            (_, true) => r#""e",@progbits"#,
            _ => r#""",@progbits"#,
        };
        writeln!(self.text, "\t.section\t{},{attributes}", section.name)?;
        let mut position = 0;
        for field in &section.fields {
            self.byte_lines(&section.bytes[position..field.offset])?;
            position = field.offset + usize::from(field.bytes);
            let name = match field.referent {
                dwarf::Referent::Row(function, number) => Row::label(function, number).to_string(),
                dwarf::Referent::Code(symbol) => encoded::code_label(symbol).to_string(),
                dwarf::Referent::Symbol(symbol) => self.name(symbol).to_string(),
                dwarf::Referent::ThreadOffset(symbol) => self
                    .unit
                    .format
                    .thread_offset_syntax
                    .unwrap_or_default()
                    .join(&self.name(symbol).to_string()),
                dwarf::Referent::Section(name) => name.to_owned(),
                dwarf::Referent::Length { function, from, to } => {
                    let length = format!(
                        "{}-{}{:+}",
                        Row::label(function, to),
                        Row::label(function, from),
                        field.addend
                    );
                    self.padded_number(&length, field.bytes)?;
                    continue;
                }
            };
            let addend =
                if field.addend == 0 { String::new() } else { format!("{:+}", field.addend) };
            writeln!(self.text, "\t.{}byte\t{name}{addend}", field.bytes)?;
        }
        self.byte_lines(&section.bytes[position..])
    }

    /// The value of an expression in LEB128, in just so many bytes.
    fn padded_number(&mut self, expression: &str, bytes: u8) -> io::Result<()> {
        (0..bytes).try_for_each(|index| {
            let goes_on = if index + 1 < bytes { 0x80 } else { 0 };
            writeln!(self.text, "\t.byte\t((({expression})>>{})&0x7f)|{goes_on:#x}", 7 * index)
        })
    }

    fn byte_lines(&mut self, bytes: &[u8]) -> io::Result<()> {
        bytes.chunks(BYTES_PER_LINE).try_for_each(|line| self.string_directive(".ascii", line))
    }

    fn item(&mut self, item: &Item<'_>) -> io::Result<()> {
        if item.align > 1 {
            writeln!(self.text, "\t.balign\t{}", item.align)?;
        }
        match item.content {
            Content::Code(symbol, function) => self.definition(symbol, |writer| {
                writeln!(writer.text, "\t.cfi_startproc")?;
                if function.call_sites.is_some() {
                    writeln!(
                        writer.text,
                        "\t.cfi_personality {:#x}, {PERSONALITY_CELL}",
                        PERSONALITY_ENCODING.0
                    )?;
                }
                match &function.assembly {
                    Some(assembly) => writer.text.extend(&assembly.code),
                    None => writer.encoded_code(symbol, function)?,
                }
                writeln!(writer.text, "\t.cfi_endproc")
            }),
            Content::Constants(symbol, function) => match &function.assembly {
                Some(assembly) => self.text.write_all(&assembly.constants),
                None => self.encoded_constants(symbol, function),
            },
            Content::Data(symbol, data) => self.definition(symbol, |writer| writer.data(data)),
            Content::Personality => {
                let name = AssemblyName(layout::personality(self.module));
                writeln!(self.text, "{PERSONALITY_CELL}:\n\t.8byte\t{name}")
            }
            Content::Pointer(function) => writeln!(self.text, "\t.8byte\t{}", self.name(function)),
        }
    }

    fn definition(
        &mut self,
        symbol: Symbol,
        contents: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let (name, data) = (self.name(symbol), &self.module.symbols[symbol]);
        let is_named = data.linkage != Linkage::Private;
        self.binding(symbol)?;
        if is_named {
            let kind = if data.kind == SymbolKind::Function { "function" } else { "object" };
            writeln!(self.text, "\t.type\t{name}, @{kind}")?;
        }
        writeln!(self.text, "{name}:")?;
        contents(self)?;
        if is_named { writeln!(self.text, "\t.size\t{name}, . - {name}") } else { Ok(()) }
    }

    fn binding(&mut self, symbol: Symbol) -> io::Result<()> {
        let (name, data) = (self.name(symbol), &self.module.symbols[symbol]);
        match data.linkage {
            linkage if linkage.is_local() => return Ok(()),
            Linkage::Weak => writeln!(self.text, "\t.weak\t{name}")?,
            _ if data.is_defined_here() => writeln!(self.text, "\t.globl\t{name}")?,
            _ => {}
        }
        match data.visibility {
            Visibility::Hidden => writeln!(self.text, "\t.hidden\t{name}"),
            Visibility::Protected => writeln!(self.text, "\t.protected\t{name}"),
            _ => Ok(()),
        }
    }

    /// Aliases, common symbols, and the undefined symbols that are referred to.
    fn placeless_symbols(&mut self) -> io::Result<()> {
        let referenced = referenced_symbols(self.module);
        for (symbol, data) in &self.module.symbols {
            let name = self.name(symbol);
            match &data.definition {
                _ if !data.is_defined_here() && referenced[symbol] => {
                    self.binding(symbol)?;
                    if data.kind == SymbolKind::ThreadLocal {
                        writeln!(self.text, "\t.type\t{name}, @tls_object")?;
                    }
                }
                Definition::Data(contents) if layout::is_common(data) => {
                    self.binding(symbol)?;
                    writeln!(self.text, "\t.comm\t{name}, {}, {}", contents.size, contents.align)?;
                }
                Definition::Alias(target) | Definition::Resolver(target) => {
                    self.binding(symbol)?;
                    if matches!(data.definition, Definition::Resolver(_)) {
                        writeln!(self.text, "\t.type\t{name}, @gnu_indirect_function")?;
                    }
                    writeln!(self.text, "\t.set\t{name}, {}", self.name(*target))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn data(&mut self, data: &Data) -> io::Result<()> {
        let mut position = 0;
        for relocation in &data.relocations {
            self.plain_bytes(data, position, relocation.offset)?;
            self.relocation(relocation)?;
            position = relocation.offset + relocation.bytes();
        }
        self.plain_bytes(data, position, data.size)
    }

    /// The bytes from `position` to `end`, among which is no relocation.
    fn plain_bytes(&mut self, data: &Data, mut position: u64, end: u64) -> io::Result<()> {
        let first = data
            .chunks
            .partition_point(|chunk| chunk.offset + chunk.bytes.len() as u64 <= position);
        for chunk in data.chunks[first..].iter().take_while(|chunk| chunk.offset < end) {
            let from = position.max(chunk.offset);
            let to = end.min(chunk.offset + chunk.bytes.len() as u64);
            let bytes = &chunk.bytes[(from - chunk.offset) as usize..(to - chunk.offset) as usize];
            if bytes.iter().any(|&byte| byte != 0) {
                self.zeros(from - position)?;
                self.byte_lines(bytes)?;
                position = to;
            }
        }
        self.zeros(end - position)
    }

    fn zeros(&mut self, count: u64) -> io::Result<()> {
        if count == 0 { Ok(()) } else { writeln!(self.text, "\t.zero\t{count}") }
    }

    fn relocation(&mut self, relocation: &DataRelocation) -> io::Result<()> {
        match relocation.bytes() {
            1 => write!(self.text, "\t.byte\t")?,
            // On SPARC `.8byte` is unaligned, which the linker refuses for an indirect function.
            8 => write!(self.text, "\t.dc.a\t")?,
            width => write!(self.text, "\t.{width}byte\t")?,
        }
        match relocation.target {
            DataTarget::Label { function, label } => {
                write!(self.text, "{}", LabelName { function, label })?
            }
            DataTarget::LabelDifference { function, label, base, .. } => {
                write!(
                    self.text,
                    "{}-{}",
                    LabelName { function, label },
                    LabelName { function, label: base }
                )?;
            }
            _ => write!(self.text, "{}", self.name(relocation.symbol()))?,
        }
        if relocation.addend == 0 {
            writeln!(self.text)
        } else {
            writeln!(self.text, "{:+}", relocation.addend)
        }
    }

    fn string_directive(&mut self, directive: &str, bytes: &[u8]) -> io::Result<()> {
        write!(self.text, "\t{directive}\t\"")?;
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.text.extend([b'\\', byte]),
                b'\n' => self.text.extend(br"\n"),
                b' '..=b'~' => self.text.push(byte),
                _ => self.text.extend([
                    b'\\',
                    b'0' + (byte >> 6),
                    b'0' + (byte >> 3 & 7),
                    b'0' + (byte & 7),
                ]),
            }
        }
        writeln!(self.text, "\"")
    }
}

fn referenced_symbols(module: &Module) -> SecondaryMap<Symbol, bool> {
    let mut referenced = SecondaryMap::new();
    for function in module.defined_functions() {
        for node in function.all_values().map(|value| &function[value]) {
            if matches!(node.op, Op::SymbolAddress | Op::ThreadLocalAddress) {
                referenced[node.symbol()] = true;
            }
        }
    }
    for symbol in module.symbols.values() {
        if let Definition::Data(data) = &symbol.definition {
            for relocation in &data.relocations {
                referenced[relocation.symbol()] = true;
            }
        }
    }
    referenced
}
