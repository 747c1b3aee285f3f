//! Addresses that only the linker knows: a symbol, a string or a label, plus a constant.

use keel_ir::{Op, Type as IrType};

use crate::ast::{Address, Base, ExprId, ExprKind};
use crate::attributes::Marks;
use crate::builder::TreeBuilder;

impl TreeBuilder<'_> {
    /// The value of an expression that only the linker can finish.
    pub fn static_address(&self, expr: ExprId) -> Option<Address> {
        self.address_value(expr, 0)
    }

    pub(super) fn is_non_null_address(&self, expr: ExprId) -> bool {
        self.static_address(expr).is_some_and(|address| match address.base {
            Base::Global(global) => {
                let global = &self.unit.globals[global];
                let is_placed = self.options.null_is_vacant
                    || self.demands_constant
                    || global.is_defined_here(self.session.gnu89_inline());
                is_placed && !global.attributes.has(Marks::WEAK | Marks::WEAK_REFERENCE)
            }
            Base::String(_) | Base::Label(_) => true,
            Base::LabelDifference { .. } => false,
        })
    }

    fn address_value(&self, expr: ExprId, depth: u32) -> Option<Address> {
        let depth = (depth < self.session.max_nesting).then_some(depth + 1)?;
        let offset = |expr: ExprId| {
            self.unit.constant(expr).map(|bits| self.ir_type(expr).signed(bits) as i64)
        };
        let address = match self.kind(expr) {
            ExprKind::Address(object) => self.object_address(object, depth)?,
            ExprKind::LabelAddress(label) => Address { base: Base::Label(label), addend: 0 },
            ExprKind::Convert(operand) => self.address_value(operand, depth)?,
            ExprKind::Binary(Op::PtrAdd | Op::Add, _, left, right) => match offset(right) {
                Some(step) => self.address_value(left, depth)?.plus(step),
                None => offset(left)
                    .and_then(|step| Some(self.address_value(right, depth)?.plus(step)))?,
            },
            ExprKind::Binary(Op::Sub, _, left, right) => match offset(right) {
                Some(step) => self.address_value(left, depth)?.plus(step.wrapping_neg()),
                None => match (self.address_value(left, depth)?, self.address_value(right, depth)?)
                {
                    (
                        Address { base: Base::Label(label), addend },
                        Address { base: Base::Label(origin), addend: less },
                    ) => Address {
                        base: Base::LabelDifference { label, origin, bytes: 8 },
                        addend: addend.wrapping_sub(less),
                    },
                    _ => return None,
                },
            },
            _ => return None,
        };
        match (address.base, self.ir_type(expr)) {
            (Base::LabelDifference { label, origin, .. }, ir_type)
                if ir_type.bits() <= 64 && !ir_type.is_float() =>
            {
                Some(Address {
                    base: Base::LabelDifference { label, origin, bytes: ir_type.bytes() as u8 },
                    ..address
                })
            }
            (_, IrType::Ptr | IrType::I64) => Some(address),
            _ => None,
        }
    }

    fn object_address(&self, mut object: ExprId, depth: u32) -> Option<Address> {
        let mut offset = 0i64;
        loop {
            let (whole, step) = match self.kind(object) {
                ExprKind::Global(id) => {
                    let global = &self.unit.globals[id];
                    let is_fixed = !global.thread_local && global.chain.is_none();
                    return is_fixed.then_some(Address { base: Base::Global(id), addend: offset });
                }
                ExprKind::String(string) => {
                    return Some(Address { base: Base::String(string), addend: offset });
                }
                ExprKind::Deref(pointer) => {
                    return Some(self.address_value(pointer, depth)?.plus(offset));
                }
                ExprKind::Member(whole, field) => (whole, self.types().fields[field].offset as i64),
                ExprKind::Element(whole, step) => (whole, self.unit.constant(step)? as i64),
                _ => return None,
            };
            (object, offset) = (whole, offset.wrapping_add(step));
        }
    }
}

impl Address {
    fn plus(self, bytes: i64) -> Address {
        Address { addend: self.addend.wrapping_add(bytes), ..self }
    }
}
