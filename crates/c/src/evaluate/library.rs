//! Calls of the C library on constants. The optimizer gets its answers from the same folder.
//!
//! ```text
//! pow(2, 10)    =>    1024.0            strrchr("a/b", '/')    =>    "a/b" + 1
//! ```

use keel_ir::fold::strings::{Answer, Operand};
use keel_ir::fold::{mathematics, strings};
use keel_ir::{Flags, Op};
use smallvec::SmallVec;

use super::object::byte_at;
use crate::ast::{Address, Base, ExprId, Image};
use crate::builder::TreeBuilder;
use crate::source::Pos;
use crate::types::Type;

/// The bytes from some place to the end of an object that never changes.
#[derive(Clone)]
enum KnownBytes<'u> {
    Literal(std::slice::Iter<'u, u8>),
    Image(&'u Image, std::ops::Range<u64>),
}

impl Iterator for KnownBytes<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        match self {
            KnownBytes::Literal(bytes) => bytes.next().copied(),
            KnownBytes::Image(image, offsets) => offsets.next().map(|at| byte_at(image, at)),
        }
    }
}

impl TreeBuilder<'_> {
    /// The value of a call of the library's function `name`, whose arguments have its usual types.
    pub fn fold_call(
        &mut self,
        name: &str,
        result: Type,
        written: &[ExprId],
        pos: Pos,
    ) -> Option<ExprId> {
        let mut arguments = SmallVec::<[ExprId; 4]>::from_slice(written);
        if !self.runs_later() {
            arguments.iter_mut().for_each(|argument| *argument = self.refold(*argument));
        }
        if !self.types().is_pointer(self.ty(*arguments.first()?)) {
            return self.fold_mathematics(name, result, &arguments, pos);
        }
        let operand = |&argument: &ExprId| match self.types().is_pointer(self.ty(argument)) {
            true => self.known_bytes(argument).map(Operand::Bytes),
            false => self.unit.constant(argument).map(|bits| Operand::Number(bits as u64)),
        };
        let answer =
            strings::evaluate(name, &arguments.iter().map(operand).collect::<Option<Vec<_>>>()?)?;
        Some(match answer {
            Answer::Number(number) => self.integer(result, number.into(), pos),
            Answer::Null => self.integer(result, 0, pos),
            Answer::Offset(bytes) => {
                let step = self.integer(Type::LONG, bytes.into(), pos);
                self.binary(Op::PtrAdd, Flags::NONE, arguments[0], step, pos)
            }
        })
    }

    fn fold_mathematics(
        &mut self,
        name: &str,
        result: Type,
        arguments: &[ExprId],
        pos: Pos,
    ) -> Option<ExprId> {
        let constant = |&argument: &ExprId| {
            let bits = self.unit.constant(argument)?;
            self.ty(argument).soft_format().is_none().then_some((self.ir_type(argument), bits))
        };
        let constants: Vec<_> = arguments.iter().map(constant).collect::<Option<_>>()?;
        let folded = mathematics::evaluate(name, &constants, self.types().ir_type(result))?;
        (!folded.is_rounded || !self.rounds_late()).then(|| self.constant(result, folded.bits, pos))
    }

    fn known_bytes(&self, pointer: ExprId) -> Option<KnownBytes<'_>> {
        let Address { base, addend } = self.static_address(pointer)?;
        let start = u64::try_from(addend).ok()?;
        match base {
            Base::String(string) => Some(KnownBytes::Literal(
                self.unit.strings[string].bytes.get(start as usize..)?.iter(),
            )),
            Base::Global(global) => {
                let image = self.fixed_image(global, false).filter(|it| it.addresses.is_empty())?;
                Some(KnownBytes::Image(image, start..image.size.min(start + strings::LONGEST_READ)))
            }
            Base::Label(_) | Base::LabelDifference { .. } => None,
        }
    }
}
