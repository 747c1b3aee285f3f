//! The primitives that built-in functions come down to, each a node or two of the IR.

use keel_ir::{Access, Convention, Op, Type as IrType, Value};
use smallvec::SmallVec;

use super::atomic::atomic_access;
use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::{Memory, Place};
use crate::Sanitizers;
use crate::ast::{Expr, ExprId, List, Primitive};

/// Variable arguments lie in 8-byte cells, which is all that the register save area promises.
const CELL_ALIGN: u32 = 8;

impl FunctionLowering<'_, '_, '_> {
    pub fn primitive(
        &mut self,
        expr: ExprId,
        primitive: Primitive,
        arguments: List<ExprId>,
    ) -> Operand {
        let Expr { ty, pos, .. } = self.unit.exprs[expr];
        let (ir_type, arguments) = (self.types.ir_type(ty), &self.unit.expr_lists[arguments]);
        // The program does not evaluate what it only asks about.
        let sanitizers = self.sanitizers;
        if matches!(primitive, Primitive::IsConstant | Primitive::ObjectSize(_)) {
            self.sanitizers = Sanitizers::empty();
        }
        let values: SmallVec<[Value; 3]> =
            arguments.iter().map(|&argument| self.scalar(argument)).collect();
        self.sanitizers = sanitizers;
        let value = match primitive {
            Primitive::Expect(_) => values[0],
            Primitive::IsConstant => {
                let truth = self.ins().operation(Op::IsConstant, IrType::Bool, &values, 0);
                self.ins().resize(ir_type, truth, false)
            }
            Primitive::ObjectSize(query) => {
                self.ins().operation(Op::ObjectSize, ir_type, &values, query.data())
            }
            Primitive::Alloca(align) => {
                let address = self.ins().alloca(values[0], align);
                self.save_landings();
                address
            }
            Primitive::SetJump => self.set_jump(values[0]),
            Primitive::LongJump => {
                self.long_jump(values[0]);
                return Operand::Void;
            }
            Primitive::FrameAddress => self.ins().operation(Op::FrameAddress, ir_type, &[], 0),
            Primitive::ReturnAddress => self.ins().operation(Op::ReturnAddress, ir_type, &[], 0),
            Primitive::Prefetch(data) => {
                self.ins().operation(Op::Prefetch, ir_type, &values, data.into())
            }
            Primitive::VaStart => self.ins().operation(Op::VaStart, ir_type, &values, 0),
            Primitive::VaArg(convention) => return self.va_arg(values[0], convention, expr),
            Primitive::VaArgPack | Primitive::VaArgPackLength => match &self.frame.caller {
                Some((_, pack)) if primitive == Primitive::VaArgPackLength => {
                    self.builder.ins().int(ir_type, pack.len() as i64)
                }
                _ => {
                    self.outer.session.error(pos, "the arguments can be forwarded only to a call, from a function that is only called directly");
                    return self.undefined(ty);
                }
            },
            Primitive::Memory(op) => {
                self.sanitize_block_operation([values[0], values[1], values[2]], pos);
                self.ins().block_operation(op, values[0], values[1], values[2], Access::aligned(1));
                values[0]
            }
            Primitive::ClearPadding => {
                let object = self.types.pointee(self.unit.exprs[arguments[0]].ty).unwrap_or(ty);
                self.clear_padding(Memory::untyped(values[0], 1), object, values[1], pos);
                return Operand::Void;
            }
            Primitive::Overflows(op) => {
                let signed = self.types.is_signed(self.unit.exprs[arguments[0]].ty);
                let truth = self.ins().overflows(op, signed, values[0], values[1]);
                self.ins().resize(ir_type, truth, false)
            }
            Primitive::AtomicLoad(ordering) => {
                self.ins().load(ir_type, values[0], atomic_access(ir_type, ordering))
            }
            Primitive::AtomicUpdate(op, ordering) => {
                self.ins().atomic_update(op, values[0], values[1], ordering)
            }
            Primitive::WideSyncUpdate(op) => self.wide_sync_update(op, values[0], values[1]),
            Primitive::WideSyncSwap => self.wide_sync_swap(values[0], values[1], values[2]),
            Primitive::CompareExchange(ordering) => {
                self.ins().compare_exchange(values[0], values[1], values[2], ordering)
            }
            Primitive::Capture(function) => {
                self.fill_environment(function, values[0]);
                return Operand::Void;
            }
            Primitive::Trap
            | Primitive::Unreachable
            | Primitive::AtomicStore(_)
            | Primitive::Fence(_) => {
                if primitive == Primitive::Unreachable {
                    self.sanitize_unreachable(pos);
                }
                self.effect(primitive, &values);
                return Operand::Void;
            }
        };
        if ir_type == IrType::Void { Operand::Void } else { Operand::Scalar(value) }
    }

    fn effect(&mut self, primitive: Primitive, values: &[Value]) {
        match primitive {
            Primitive::AtomicStore(ordering) => {
                let mut ins = self.ins();
                ins.store(values[0], values[1], atomic_access(ins.ty(values[1]), ordering));
            }
            Primitive::Fence(ordering) => self.ins().fence(ordering),
            Primitive::Trap => self.builder.trap(0),
            _ => self.builder.unreachable(),
        }
    }

    /// Such a list points to the next cell, which holds the argument if an integer of its size
    /// fits there, and else its address.
    fn microsoft_va_arg(&mut self, list: Value, size: u64) -> Value {
        let (mut ins, access) = (self.ins(), Access::of(IrType::Ptr));
        let cell = ins.load(IrType::Ptr, list, access);
        let next = ins.offset(cell, CELL_ALIGN.into());
        ins.store(list, next, access);
        let is_in_cell = size.is_power_of_two() && size <= CELL_ALIGN.into();
        if is_in_cell { cell } else { ins.load(IrType::Ptr, cell, access) }
    }

    fn va_arg(&mut self, list: Value, convention: Convention, expr: ExprId) -> Operand {
        let Expr { ty, pos, .. } = self.unit.exprs[expr];
        let address = if convention == Convention::Microsoft {
            self.microsoft_va_arg(list, self.types.size(ty))
        } else {
            let layout = self.outer.aggregate(ty, pos);
            self.ins().va_arg(list, layout)
        };
        let memory = Memory::untyped(address, self.types.align(ty.bare()).min(CELL_ALIGN));
        let value = self.load(Place::Memory(memory), ty);
        self.detach(value, ty)
    }
}
