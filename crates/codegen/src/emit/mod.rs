//! The walk that turns a finished machine function into bytes and text.

mod assembler;
mod call_sites;
mod sites;
mod text;
mod zeroing;

use cranelift_entity::EntityRef;
use keel_compiled::{CompiledFunction, Fixup, Fragment, LabelName, Relocation, RelocationTarget};
use keel_ir::{Location, Module, Symbol};

pub use assembler::{Assembler, Branches, CodeLabel};
pub use text::LocalName;
pub use zeroing::Clearable;

use self::call_sites::CallSites;
use self::sites::Sites;
pub use crate::debug::Geography;
use crate::frame::{FRAME_LIMIT, Frame, Presence};
use crate::layout::HotLoop;
pub use crate::layout::Placed;
use crate::mir::{Anchor, Block, Function, Inst, Opcode, Operand, RegSet, Site, Traits};
use crate::{Error, Options, debug};

/// The bytes of a jump table's entry: the distance from the table to the destination.
pub const TABLE_ENTRY_SIZE: u32 = 4;

/// Aligning a loop is not worth more bytes than this.
const PADDING_LIMIT: u32 = 10;

/// How control comes to a place through a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Call,
    Jump,
}

/// A target's encoder. Each method adds bytes to the assembler, and text if it wants text.
pub trait Emit: Branches + Geography {
    const BIG_ENDIAN: bool;
    /// Functions start at multiples of two to this power, and so do hot loops if that is cheap.
    const ALIGN_LOG2: u8;
    /// A loop runs fastest within one line of two to this power bytes, if the processor has such lines.
    const FETCH_LINE_LOG2: Option<u8> = None;

    /// Whether the jump through a table is checked as other indirect ones are.
    const CHECKS_TABLE_JUMPS: bool = false;

    fn assembler(&mut self) -> &mut Assembler;

    /// For [`keel_compiled::FrameSize`].
    fn frame_bytes(&self) -> u64;

    fn prologue(&mut self);

    fn epilogue(&mut self);

    /// Lets an indirect jump or call arrive here, where the processor checks that.
    fn branch_target(&mut self, _arrival: Arrival) {}

    /// Follows a call that may return twice, and so with only the frame and stack pointers intact.
    fn find_frame_again(&mut self) {}

    /// Comes between the epilogue and a return of these registers, if [`Output::zeroing`] asks for it.
    fn zero_registers(&mut self, _results: RegSet) {
        let why = "the target cannot clear registers as a function returns";
        self.assembler().refuse(Error::unsupported(why, Location::default()));
    }

    /// Gives the unwinder the rules for code with or without the frame. They last described
    /// code where it was `before`, in which `Created` stands for an epilogue.
    fn describe_frame(&mut self, before: Presence, present: bool);

    /// Any instruction but a jump or a branch.
    fn instruction(&mut self, inst: &Inst, operands: &[Operand]);

    /// Goes to `target` if the condition of `inst` is as `when`.
    fn branch(&mut self, inst: &Inst, operands: &[Operand], when: bool, target: CodeLabel);

    fn jump(&mut self, target: CodeLabel);
}

/// Which successor a branch instruction names, and for which outcome. If neither comes next,
/// it names the likelier, and a jump follows for the other.
pub fn branch_sense(function: &Function, block: Block, next: Option<Block>) -> (Block, bool) {
    let edges = &function.blocks[block].successors;
    let when = Some(edges[1].to) == next
        || (Some(edges[0].to) != next && edges[0].weight >= edges[1].weight);
    (edges[usize::from(!when)].to, when)
}

/// A function that is ready to be encoded.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub module: &'a Module,
    pub source: &'a keel_ir::Function,
    pub symbol: Symbol,
    pub options: &'a Options,
    pub function: &'a Function,
    pub frame: &'a Frame,
    pub order: &'a [Placed],
}

impl Output<'_> {
    pub fn write<E: Emit>(&self, emitter: &mut E) -> CompiledFunction {
        let constants = self.constants::<E>(emitter.assembler());
        self.mark(
            emitter,
            self.module.symbols[self.symbol].position.map(Into::into).unwrap_or_default(),
        );
        let mut described = Presence::Absent;
        let mut sites = CallSites::default();
        if self.function.exception_slot.is_some() {
            sites.begin(emitter.assembler(), None);
        }
        let mut listed = Sites::default();
        let targets = self.branch_targets::<E>();
        let mut tight_loop = None;
        for (position, &placed) in self.order.iter().enumerate() {
            let next = self.order.get(position + 1).map(|placed| placed.block);
            if let Some(kind) = placed.starts {
                let padding = emitter.assembler().align(E::ALIGN_LOG2, PADDING_LIMIT);
                tight_loop = Some((kind, padding));
            }
            self.begin_block(emitter, placed, described);
            if targets.binary_search(&placed.block).is_ok() {
                emitter.branch_target(if placed.block == Block::ENTRY {
                    Arrival::Call
                } else {
                    Arrival::Jump
                });
            }
            described = self.write_block(emitter, placed.block, next, (&mut sites, &mut listed));
            let ends = |(kind, _): &mut _| *kind == HotLoop::Tight { last: position };
            if let Some(((_, padding), line)) = tight_loop.take_if(ends).zip(E::FETCH_LINE_LOG2) {
                emitter.assembler().keep_within_line::<E>(padding, line);
            }
        }
        sites.end(emitter.assembler());
        self.mark(emitter, Location::default());
        let mut compiled = emitter.assembler().finish::<E>();
        let rows = std::mem::take(&mut compiled.debug.rows);
        compiled.frame.bytes = emitter.frame_bytes();
        compiled.frame.local_bytes = self.frame.slots_size;
        compiled.frame.is_dynamic = self.function.dynamic_stack;
        compiled.debug = debug::describe(self, rows, &listed.calls, emitter);
        let assembler = emitter.assembler();
        if !self.options.optimize_size {
            compiled.code.align_log2 = compiled.code.align_log2.max(E::ALIGN_LOG2);
        }
        compiled.constants = constants;
        self.fill_tables(assembler, &mut compiled);
        let labels = self.function.labels.keys().map(|label| self.label(label));
        let labels = listed.number_after(labels.collect(), &mut compiled);
        compiled.label_offsets = labels.iter().map(|&label| assembler.offset_of(label)).collect();
        if let Some(assembly) = &mut compiled.assembly {
            assembly.constants = text::constants(self, &compiled.constants, assembler);
            for (index, &place) in labels.iter().enumerate() {
                let name = LabelName { function: self.symbol, label: keel_ir::Label::new(index) };
                let place = LocalName::code(self.symbol, place);
                assembly.code.extend(format!("\t.set {name}, {place}\n").bytes());
            }
        }
        sites.write(self.symbol, assembler, E::BIG_ENDIAN, &mut compiled);
        compiled
    }

    /// Whether each instruction is held against the forms that the target's table gives it.
    pub fn checks_forms(&self) -> bool {
        self.options.verify || cfg!(debug_assertions)
    }

    /// An error about the whole function.
    pub fn refuse(&self, why: &str) -> Error {
        let location = self.module.symbols[self.symbol].position.map(Location::from);
        Error::unsupported(why, location.unwrap_or_default())
    }

    pub fn check_frame_size(&self) -> Result<(), Error> {
        match self.frame.slots_size.saturating_add(self.function.outgoing_size.into()) {
            ..=FRAME_LIMIT => Ok(()),
            _ => Err(self.refuse("a stack frame may hold at most 1 GiB")),
        }
    }

    /// Where the address of one of the IR's labels points.
    pub fn label(&self, label: keel_ir::Label) -> CodeLabel {
        self.function.labels[label].unwrap_or(Block::ENTRY).into()
    }

    /// The blocks, in order, that are reached through a pointer and must say so.
    fn branch_targets<E: Emit>(&self) -> Vec<Block> {
        if !self.options.switches.marks_branch_targets() {
            return Vec::new();
        }
        let labels = self.function.labels.values().flatten().copied();
        let pads = self.function.blocks.values().filter_map(|block| block.landing_pad);
        let mut targets: Vec<_> = labels.chain(pads).chain([Block::ENTRY]).collect();
        if E::CHECKS_TABLE_JUMPS {
            targets.extend(self.function.tables.values().flatten());
        }
        targets.sort_unstable();
        targets
    }

    /// Says where in the source the code from here on belongs.
    fn mark<E: Emit>(&self, emitter: &mut E, location: Location) {
        if self.function.debug.is_some() {
            emitter.assembler().begin_row(location);
        }
        if self.options.trace {
            emitter.assembler().mark_text(location);
        }
    }

    fn begin_block<E: Emit>(&self, emitter: &mut E, placed: Placed, described: Presence) {
        emitter.assembler().bind(placed.block.into());
        emitter.describe_frame(described, self.frame.presence[placed.block] == Presence::Present);
        if placed.block != Block::ENTRY {
            self.mark(emitter, self.function.insts(placed.block)[0].location);
        }
    }

    fn write_block<E: Emit>(
        &self,
        emitter: &mut E,
        block: Block,
        next: Option<Block>,
        (sites, listed): (&mut CallSites, &mut Sites),
    ) -> Presence {
        let (insts, code) = (self.function.insts(block), &self.function.code);
        let presence = self.frame.presence[block];
        if presence == Presence::Created {
            emitter.prologue();
        }
        let mut described = if presence == Presence::Absent { presence } else { Presence::Present };
        let successor = |index: usize| self.function.blocks[block].successors[index].to;
        let pad = self.function.blocks[block].landing_pad;
        let unwinding = pad.and_then(|_| insts.iter().rposition(|inst| inst.is(Traits::CALL)));
        let mut site = None;
        for (index, inst) in insts.iter().enumerate() {
            site = self.function.site(inst).or(site);
            if matches!(inst.opcode, Opcode::DEFINE | Opcode::KEEP_ALIVE) {
                continue;
            }
            if unwinding == Some(index) {
                sites.begin(emitter.assembler(), pad);
            }
            self.mark(emitter, inst.location);
            let mut onward = None;
            if inst.opcode == Opcode::JUMP {
                onward = Some(successor(0));
            } else if inst.is(Traits::BRANCH) {
                let (taken, when) = branch_sense(self.function, block, next);
                emitter.branch(inst, code.operands(inst), when, taken.into());
                onward = Some(successor(usize::from(when)));
            } else if inst.opcode != Opcode::UNREACHABLE {
                if inst.is(Traits::LEAVES) && presence != Presence::Absent {
                    emitter.epilogue();
                    described = Presence::Created;
                    // The registers are the caller's again.
                    self.mark(emitter, inst.location.detached());
                }
                if inst.is(Traits::RETURNS) && self.zeroing() != keel_ir::Zeroing::Nothing {
                    emitter.zero_registers(code.read_by(inst));
                }
                if let (Some(&Site::Trap(code)), true) = (site, index + 1 == insts.len()) {
                    listed.add_trap(emitter.assembler(), code);
                }
                emitter.instruction(inst, code.operands(inst));
                if self.function.debug.is_some() && self.options.optimize {
                    listed.add_if_call(emitter.assembler(), inst);
                }
                if let Some(Site::Call(roots)) = site.take_if(|_| inst.is(Traits::CALL)) {
                    listed.add_roots(emitter, roots);
                }
                // Which of its calls it is that returns again is not known here.
                if self.function.returns_twice && inst.is(Traits::CALL) {
                    if self.options.switches.marks_branch_targets() {
                        emitter.branch_target(Arrival::Jump);
                    }
                    emitter.find_frame_again();
                }
            }
            if let Some(onward) = onward.filter(|&onward| Some(onward) != next) {
                emitter.jump(onward.into());
            }
        }
        if unwinding.is_some() {
            sites.begin(emitter.assembler(), None);
        }
        described
    }

    /// Starts the assembler, and lays out the literals, the largest first, and then the tables.
    fn constants<E: Emit>(&self, assembler: &mut Assembler) -> Fragment {
        let function = self.function;
        assembler.start(self.symbol, function.blocks.len(), self.options.assembly);
        let mut constants = Fragment::default();
        let mut literals: Vec<_> = function.literals.iter().collect();
        literals.sort_by_key(|(_, data)| std::cmp::Reverse(data.size));
        assembler.literal_offsets.resize(literals.len(), 0);
        for (literal, data) in literals {
            assembler.literal_offsets[literal.index()] = constants.bytes.len() as u32;
            constants.align_log2 = constants.align_log2.max(data.size.ilog2() as u8);
            let mut bytes = data.bits.map(u128::to_le_bytes);
            let bytes = &mut bytes.as_flattened_mut()[..data.size.into()];
            if E::BIG_ENDIAN {
                bytes.reverse();
            }
            constants.bytes.extend_from_slice(bytes);
        }
        for entries in function.tables.values() {
            constants.align_log2 = constants.align_log2.max(TABLE_ENTRY_SIZE.ilog2() as u8);
            assembler.table_offsets.push(constants.bytes.len() as u32);
            constants
                .bytes
                .resize(constants.bytes.len() + entries.len() * TABLE_ENTRY_SIZE as usize, 0);
        }
        constants
    }

    fn fill_tables(&self, assembler: &Assembler, compiled: &mut CompiledFunction) {
        for (table, entries) in &self.function.tables {
            let start = assembler.constant_offset(Anchor::Table(table));
            for (&block, within) in entries.iter().zip((0..).step_by(TABLE_ENTRY_SIZE as usize)) {
                compiled.constants.relocations.push(Relocation {
                    offset: start + within,
                    kind: Fixup::Relative32,
                    target: RelocationTarget::Code,
                    addend: i64::from(assembler.offset_of(block.into()) + within),
                });
            }
        }
    }
}
