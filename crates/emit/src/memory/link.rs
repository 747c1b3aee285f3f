//! Places an object's sections in memory, and fills in its relocations.
//!
//! After the code, each global symbol has a *link*: a jump through the cell that follows it. That
//! serves both for calls that are too far and as the symbol's entry in a global offset table.

use std::ops::Range;

use object::read::elf::{ElfFile64, ElfSection64, SectionHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
};
use object::{SymbolKind, elf};

use super::pages::{Pages, page_size};
use super::relocate::{self, JUMP_BYTES, Wanted};
use super::{Global, LoadError};

pub const UNWIND_SECTION: &str = ".eh_frame";

const LINK_BYTES: usize = JUMP_BYTES + size_of::<usize>();

/// A zero length ends the unwind tables.
const TERMINATOR_BYTES: usize = 4;

type File<'a> = ElfFile64<'a, LittleEndian>;
type Section<'a> = ElfSection64<'a, 'a, LittleEndian>;

pub struct Linked {
    pub pages: Pages,
    pub sections: Vec<(String, Range<usize>)>,
    pub functions: Vec<(usize, u64, String)>,
    /// By the number of a section; zero if it is not loaded.
    pub addresses: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Code,
    Constants,
    Variables,
}

fn class(section: &Section<'_>) -> Option<Class> {
    let flags = section.elf_section_header().sh_flags(LittleEndian);
    // With only their relocations to be written, these are constants.
    let is_only_relocated = |name: &str| name.starts_with(".data.rel.ro");
    flags.contains(elf::SHF_ALLOC).then(|| match () {
        () if flags.contains(elf::SHF_EXECINSTR) => Class::Code,
        // They hold nothing of the program's choosing, and most modules then need only one page.
        () if section.name() == Ok(UNWIND_SECTION) => Class::Code,
        () if !flags.contains(elf::SHF_WRITE) => Class::Constants,
        () if section.name().is_ok_and(is_only_relocated) => Class::Constants,
        () => Class::Variables,
    })
}

/// Offsets from an address that is a multiple of `align`.
struct Plan {
    /// By the number of a section.
    offsets: Vec<Option<usize>>,
    links: usize,
    /// Of the code, the constants and the variables.
    ends: [usize; 3],
    align: usize,
}

fn plan(file: &File<'_>) -> Plan {
    let offsets = vec![None; file.elf_section_table().len()];
    let mut plan = Plan { offsets, links: 0, ends: [0; 3], align: page_size() };
    let mut end = 0usize;
    for wanted in [Class::Code, Class::Constants, Class::Variables] {
        for section in file.sections().filter(|section| class(section) == Some(wanted)) {
            let align = (section.align() as usize).max(1);
            end = end.next_multiple_of(align);
            plan.align = plan.align.max(align);
            plan.offsets[section.index().0] = Some(end);
            end += section.size() as usize + TERMINATOR_BYTES;
        }
        if wanted == Class::Code {
            plan.links = end.next_multiple_of(LINK_BYTES);
            end = plan.links + LINK_BYTES * file.symbols().filter(|it| it.is_global()).count();
        }
        end = end.next_multiple_of(page_size());
        plan.ends[wanted as usize] = end;
    }
    plan
}

/// The ways to reach one symbol.
#[derive(Clone, Copy, Default)]
struct Reach {
    own: Option<usize>,
    /// As all images know it.
    shared: usize,
    link: Option<usize>,
    is_weak: bool,
}

pub fn link<E: From<LoadError>>(
    object: &[u8],
    mut bind: impl FnMut(Global<'_>) -> Result<usize, E>,
) -> Result<Linked, E> {
    let file = File::parse(object).map_err(LoadError::from)?;
    let plan = plan(&file);
    let pages = Pages::new(plan.ends[2] + plan.align - page_size()).map_err(LoadError::from)?;
    let base = pages.range().start.next_multiple_of(plan.align);
    let addresses = plan.offsets.iter().map(|offset| offset.map_or(0, |it| base + it)).collect();
    let mut linked = Linked { pages, sections: Vec::new(), functions: Vec::new(), addresses };

    let mut reaches = vec![Reach::default(); file.elf_symbol_table().len()];
    let mut next_link = base + plan.links;
    for symbol in file.symbols() {
        let name = symbol.name().map_err(LoadError::from)?;
        let own =
            symbol.section_index().map(|it| linked.addresses[it.0] + symbol.address() as usize);
        let (is_weak, is_function) = (symbol.is_weak(), symbol.kind() == SymbolKind::Text);
        let mut reach = Reach { own, shared: own.unwrap_or(0), link: None, is_weak };
        if symbol.is_global() {
            reach.shared = bind(Global { name, is_weak, definition: own, is_function })?;
            reach.link = Some(next_link);
            linked.write(next_link, &relocate::jump_through(JUMP_BYTES));
            linked.write(next_link + JUMP_BYTES, &reach.shared.to_le_bytes());
            next_link += LINK_BYTES;
        }
        linked
            .functions
            .extend(own.filter(|_| is_function).map(|it| (it, symbol.size(), name.into())));
        reaches[symbol.index().0] = reach;
    }
    linked.fill(&file, &reaches)?;
    let [code_end, constants_end, _] = plan.ends.map(|end| base + end);
    linked.pages.seal_constants(code_end..constants_end).map_err(LoadError::from)?;
    linked.pages.seal_code(base..code_end).map_err(LoadError::from)?;
    Ok(linked)
}

impl Linked {
    fn bytes_from(&mut self, address: usize) -> &mut [u8] {
        let offset = address - self.pages.range().start;
        &mut self.pages.bytes_mut()[offset..]
    }

    fn write(&mut self, address: usize, bytes: &[u8]) {
        self.bytes_from(address)[..bytes.len()].copy_from_slice(bytes);
    }

    fn fill(&mut self, file: &File<'_>, reaches: &[Reach]) -> Result<(), LoadError> {
        for section in file.sections().filter(|section| class(section).is_some()) {
            let start = self.addresses[section.index().0];
            self.sections.push((section.name()?.into(), start..start + section.size() as usize));
            self.write(start, section.data()?);
            for (offset, relocation) in section.relocations() {
                let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index)) =
                    (relocation.flags(), relocation.target())
                else {
                    continue;
                };
                let place = start + offset as usize;
                if self.relocate(place, r_type, reaches[index.0], relocation.addend()).is_none() {
                    let name = file.symbol_by_index(index)?.name()?;
                    let what = format!("this module: its code cannot reach '{name}' or its data");
                    return Err(LoadError::Unsupported(what));
                }
            }
        }
        Ok(())
    }

    fn relocate(
        &mut self,
        place: usize,
        kind: elf::RelocationType,
        reach: Reach,
        addend: i64,
    ) -> Option<()> {
        let (wanted, field) = relocate::describe(kind)?;
        let mut fill = |target: usize| {
            field.fill(self.bytes_from(place), place, target.wrapping_add(addend as usize))
        };
        match wanted {
            Wanted::Pointer => fill(reach.shared),
            Wanted::Near => fill(reach.own?),
            Wanted::Cell => fill(reach.link? + JUMP_BYTES),
            Wanted::Callee => {
                let callee = reach.own.filter(|_| !reach.is_weak).unwrap_or(reach.shared);
                fill(callee).or_else(|| fill(reach.link?))
            }
        }
    }
}
