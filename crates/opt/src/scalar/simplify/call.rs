//! The simplification of calls, from what is known of their callees.

use keel_ir::fold::strings::Answer;
use keel_ir::{Flags, Node, Op, Param, Type, Value};

use super::Simplifier;
use crate::analysis::{calls, library};
use crate::module::summary::Interest;
use crate::rules::Rewriter;

impl Simplifier<'_, '_> {
    /// A call that has become direct, or whose callee is now finished, learns its callee's flags.
    pub(super) fn visit_call(&mut self, call: Value) -> bool {
        let node = self.function[call];
        let learned = self.flags_of_callee(call).unwrap_or(Flags::NONE);
        self.function[call] = node.with_flags(node.flags() | learned);
        if let Some(result) = self.constant_result(call) {
            self.replace(call, result);
            return true;
        }
        self.drop_ignored_arguments(call);
        self.nodes.push(call);

        let ends_anyway = matches!(self.function.terminator(self.block).op, Op::CheckUnwind);
        let goes_on = ends_anyway
            || !self.function[call].flags().contains(Flags::NO_RETURN)
            || node.flags().contains(Flags::MUST_TAIL);
        self.changed |= !goes_on && self.function.terminator(self.block).op != Op::Unreachable;
        goes_on
    }

    fn flags_of_callee(&self, call: Value) -> Option<Flags> {
        let (node, callee) = (&self.function[call], self.function.direct_callee(call)?);
        let flags = self.cx.module.symbols[callee].attributes.call_flags;
        let of_memory = Flags::NO_READ | Flags::NO_WRITE;
        Some(if !flags.intersects(of_memory) {
            flags
        } else if self.passes_memory(node) {
            flags.without(of_memory)
        } else if self.cx.shared.signatures.may_pass_copy(node.signature()) {
            // A declaration speaks of the values that are passed, and only a summary of the pointers.
            let shown = self.cx.shared.summaries.get(callee).map(|summary| summary.call_flags);
            flags.without(of_memory) | shown.unwrap_or(Flags::NONE)
        } else {
            flags
        })
    }

    fn constant_result(&mut self, call: Value) -> Option<Value> {
        let (module, ty) = (self.cx.module, self.function.ty(call));
        if let Some(folded) = library::mathematical_result(module, self.function, call) {
            let is_allowed = !(folded.is_rounded
                && self.cx.options.float_freedoms.heeds_rounding_mode)
                && calls::can_be_replaced(self.function, call)
                && self.cx.allows("fold a call");
            return is_allowed.then(|| self.function.constant(ty, folded.bits));
        }
        let answer = library::answer_on_data(module, self.function, call)?;
        if !calls::is_plain_query(self.function, call) || !self.cx.allows("fold a call") {
            return None;
        }
        Some(match answer {
            Answer::Number(number) => self.function.int(ty, number),
            Answer::Null => self.function.constant(ty, 0),
            Answer::Offset(bytes) => {
                let operands = [
                    self.function.operands(call)[1],
                    self.function.constant(Type::I64, bytes.into()),
                ];
                self.make(Node::new(Op::PtrAdd, ty, &operands))
            }
        })
    }

    /// Even a `const` function reads an aggregate argument, and writes an aggregate result.
    fn passes_memory(&self, call: &Node) -> bool {
        self.cx
            .module
            .signature(call.signature())
            .params
            .iter()
            .any(|param| !matches!(param, Param::Scalar(_)))
    }

    /// Arguments that the callee ignores need not be computed.
    fn drop_ignored_arguments(&mut self, call: Value) {
        let params = &self.cx.module.signature(self.function[call].signature()).params;
        let interests = self.cx.shared.summaries.interests(self.function, call);
        for (index, (&interest, param)) in (1..).zip(interests.iter().zip(params)) {
            let is_set = self.function[self.function.operands(call)[index]].op != Op::Undefined;
            if interest == Interest::Ignores
                && is_set
                && matches!(param, Param::Scalar(_))
                && self.cx.allows("drop an argument")
            {
                self.function.operands_mut(call)[index] = self.function.undefined(param.ty());
                self.changed = true;
            }
        }
    }
}
