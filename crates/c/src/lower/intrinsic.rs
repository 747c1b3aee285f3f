//! Built-in operations, each a node or two of the IR.

use keel_ir::{Access, Op, Type as Machine, Value};
use smallvec::SmallVec;

use super::atomic::atomic_access;
use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::{Memory, Place};
use crate::ast::{Expr, ExprId, Intrinsic, List};

impl FunctionLowering<'_, '_, '_> {
    pub fn intrinsic(
        &mut self,
        expr: ExprId,
        intrinsic: Intrinsic,
        arguments: List<ExprId>,
    ) -> Operand {
        let Expr { ty, pos, .. } = self.unit.exprs[expr];
        let (machine, arguments) = (self.types.machine(ty), &self.unit.expr_lists[arguments]);
        let values: SmallVec<[Value; 3]> =
            arguments.iter().map(|&argument| self.scalar(argument)).collect();
        let value = match intrinsic {
            Intrinsic::Expect(_) => values[0],
            Intrinsic::IsConstant => {
                let truth = self.ins().operation(Op::IsConstant, Machine::Bool, &values, 0);
                self.ins().resize(machine, truth, false)
            }
            Intrinsic::ObjectSize(extent) => self.object_size(extent, arguments[0], values[0]),
            Intrinsic::Alloca(align) => self.ins().alloca(values[0], align),
            Intrinsic::FrameAddress => self.ins().operation(Op::FrameAddress, machine, &[], 0),
            Intrinsic::ReturnAddress => self.ins().operation(Op::ReturnAddress, machine, &[], 0),
            Intrinsic::Prefetch(data) => {
                self.ins().operation(Op::Prefetch, machine, &values, data.into())
            }
            Intrinsic::VaStart => self.ins().operation(Op::VaStart, machine, &values, 0),
            Intrinsic::VaArg => return self.va_arg(values[0], expr),
            Intrinsic::VaArgPack | Intrinsic::VaArgPackLength => match &self.frame.caller {
                Some((_, pack)) if intrinsic == Intrinsic::VaArgPackLength => {
                    self.builder.ins().int(machine, pack.len() as i64)
                }
                _ => {
                    self.outer.session.error(pos, "the arguments can be forwarded only to a call, from a function that is only called directly");
                    return self.undefined(ty);
                }
            },
            Intrinsic::Memory(op) => {
                self.ins().block_operation(op, values[0], values[1], values[2], Access::aligned(1));
                values[0]
            }
            Intrinsic::Overflows(op) => {
                let signed = self.types.is_signed(self.unit.exprs[arguments[0]].ty);
                let truth = self.ins().overflows(op, signed, values[0], values[1]);
                self.ins().resize(machine, truth, false)
            }
            Intrinsic::AtomicLoad(ordering) => {
                self.ins().load(machine, values[0], atomic_access(machine, ordering))
            }
            Intrinsic::AtomicUpdate(op, ordering) => {
                self.ins().atomic_update(op, values[0], values[1], ordering)
            }
            Intrinsic::CompareExchange(ordering) => {
                self.ins().compare_exchange(values[0], values[1], values[2], ordering)
            }
            Intrinsic::Trap
            | Intrinsic::Unreachable
            | Intrinsic::AtomicStore(_)
            | Intrinsic::Fence(_) => {
                self.effect(intrinsic, &values);
                return Operand::Void;
            }
        };
        if machine == Machine::Void { Operand::Void } else { Operand::Scalar(value) }
    }

    fn effect(&mut self, intrinsic: Intrinsic, values: &[Value]) {
        match intrinsic {
            Intrinsic::AtomicStore(ordering) => {
                let mut ins = self.ins();
                ins.store(values[0], values[1], atomic_access(ins.ty(values[1]), ordering));
            }
            Intrinsic::Fence(ordering) => self.ins().fence(ordering),
            Intrinsic::Trap => self.builder.trap(0),
            _ => self.builder.unreachable(),
        }
    }

    fn va_arg(&mut self, list: Value, expr: ExprId) -> Operand {
        /// Arguments lie in 8-byte cells, which is all that the register save area promises.
        const CELL_ALIGN: u32 = 8;
        let Expr { ty, pos, .. } = self.unit.exprs[expr];
        let layout = self.outer.aggregate(ty, pos);
        let address = self.ins().va_arg(list, layout);
        let memory = Memory::untyped(address, self.types.align(ty.bare()).min(CELL_ALIGN));
        let value = self.load(Place::Memory(memory), ty);
        self.detach(value, ty)
    }
}
