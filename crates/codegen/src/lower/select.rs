//! What a target implements to select instructions, and the steps that all targets share.

use keel_ir::{EntityRef, Op, Type, Value};

use super::{Extent, Lowering, NarrowIntegers, Widening};
use crate::Error;
use crate::mir::{Inst, LiteralData, Opcode, Operand, Reg, RegClass, RegData, Traits};

/// A target's instruction selector. Each method adds instructions, in order, to the lowering's code.
pub trait Select<'a> {
    const INTEGERS: NarrowIntegers;

    fn lowering(&mut self) -> &mut Lowering<'a>;

    /// The register for a type, or `None` if the target keeps such values elsewhere.
    fn register_for(ty: Type) -> Option<RegData>;

    /// What one of the target's instructions leaves in the upper bits of the integer register that
    /// is its operand number `result`, given what its inputs hold.
    fn extent_left_by(
        inst: &Inst,
        operands: &[Operand],
        result: usize,
        extent_of: impl Fn(Reg) -> Extent,
    ) -> Extent;

    /// Extends an integer. It leaves the flags alone.
    fn extend_register(&mut self, to: Reg, from: Reg, widening: Widening);

    /// Puts a leaf other than `Undefined` into a register.
    fn materialize(&mut self, to: Reg, leaf: Value);

    /// Puts a constant into a floating-point register, for [`Select::literal_reg`].
    fn load_literal(&mut self, _to: Reg, _data: LiteralData) {
        unreachable!("the target asks for no literal in a register")
    }

    /// Starts a block. In the entry block, the arguments have been received.
    fn begin_block(&mut self, _block: keel_ir::Block) {}

    /// Passes a block argument of a type that has no register.
    fn pass_in_memory(&mut self, _param: Value, _argument: Value) {
        unreachable!("every type has a register")
    }

    /// Computes any node but a call.
    fn node(&mut self, value: Value) -> Result<(), Error>;

    /// Ends the block with a choice between its two successors.
    fn branch(&mut self, truth: Value);

    /// Ends the block with a jump through [`Lowering::jump_table`].
    fn jump_table(&mut self, index: Value);

    fn indirect_jump(&mut self, address: Value);

    fn trap(&mut self);

    /// A register that holds `value` at the current instruction.
    fn reg(&mut self, value: Value) -> Reg {
        let source = self.lowering().source_of(value);
        let data =
            Self::register_for(self.lowering().ir.ty(value)).expect("a type with a register");
        let lowering = self.lowering();
        let is_leaf = lowering.ir[source].is_leaf();
        let reg = if !is_leaf {
            lowering.demand(source);
            self.result(source)
        } else if let Some(reg) = lowering.hoist(source, data) {
            reg
        } else {
            let reg = lowering.mir.new_reg(data.class, data.size);
            self.copy_into(reg, source);
            reg
        };
        self.lowering().mir.widen(reg, data.size);
        reg
    }

    /// The same, for an instruction that overwrites it. Copying a hoisted integer would gain nothing.
    fn reg_to_overwrite(&mut self, value: Value) -> Reg {
        let node = self.lowering().ir[value];
        let Some(data) = Self::register_for(node.ty)
            .filter(|_| node.op == Op::Constant && !node.ty.is_in_float_register())
        else {
            return self.reg(value);
        };
        let reg = self.lowering().mir.new_reg(data.class, data.size);
        self.materialize(reg, value);
        reg
    }

    /// A floating-point register with a constant that need not be in the IR. Loops share it.
    fn literal_reg(&mut self, data: LiteralData) -> Reg {
        self.lowering().hoist_literal(data).unwrap_or_else(|| {
            let reg = self.lowering().mir.new_reg(RegClass::Float, data.size);
            self.load_literal(reg, data);
            reg
        })
    }

    /// The register that a node or parameter defines.
    fn result(&mut self, value: Value) -> Reg {
        let lowering = self.lowering();
        *lowering.buffers.values[value.index()].reg.get_or_insert_with(|| {
            let data = Self::register_for(lowering.ir.ty(value)).expect("a type with a register");
            lowering.mir.new_reg(data.class, data.size)
        })
    }

    /// A new integer register, of which at least `size` bytes matter.
    fn temporary(&mut self, size: u8) -> Reg {
        self.lowering().mir.new_reg(RegClass::Integer, size.max(4))
    }

    fn copy(&mut self, to: impl Into<Reg>, from: impl Into<Reg>) {
        self.lowering().mir.code.push_copy(to, from, 8);
    }

    /// A fence that takes no instruction: it only keeps accesses on their side of it.
    fn compiler_fence(&mut self) {
        self.lowering().mir.code.push(Inst::new(Opcode::KEEP_ALIVE, Traits::ORDERED, 0), &[]);
    }

    /// Puts `value` into a given register.
    fn copy_into(&mut self, to: Reg, value: Value) {
        let source = self.lowering().source_of(value);
        let node = self.lowering().ir[source];
        if node.op == Op::Undefined {
            let define = Inst::new(Opcode::DEFINE, Traits::REMATERIALIZABLE, 0);
            self.lowering().mir.code.push(define, &[Operand::write(to)]);
        } else if node.is_leaf() {
            self.materialize(to, source);
        } else {
            let from = self.reg(value);
            self.lowering().mir.code.push_copy(to, from, 0);
        }
    }
}
