//! The branches of a loop's body. Both arms run, and masks say which lanes take which.

use keel_ir::{Block, Lanes, Op, Type, Value, ValueList, fold};

use super::Outcome;
use super::lanes::Emitter;

impl Emitter<'_, '_> {
    /// The lanes of an operand. Those in which the node would not run get a number that raises no exception.
    pub fn operand(&mut self, value: Value, lane: Type, is_divisor: bool) -> Outcome<ValueList> {
        let parts = self.lanes(value, lane)?;
        let Some(user) = self.guarded else { return Ok(parts) };
        let has_variable =
            self.function()[user].args().iter().any(|&it| !self.function()[it].is_leaf());
        let number =
            self.function().as_constant(value).and_then(|bits| fold::exact_double(lane, bits));
        // With two constants, the operation has been left only because it raises one.
        let is_harmless = has_variable && number.is_some_and(|it| (it as f32).is_normal());

        if is_harmless {
            return Ok(parts);
        }
        let runs = self.mask_of_block(
            self.candidate.scope.header(),
            self.function().block_of(user),
            lane,
        )?;
        if !is_divisor {
            return Ok(self.binary(Op::And, Type::I64, &parts, &runs));
        }
        let one = self.cursor.constant(lane, fold::float_bits(lane, 1.0));
        let ones = self.lanes(one, lane)?;
        Ok(self.each(Op::Blend, Lanes::of(lane), &[&runs, &parts, &ones]))
    }

    /// Of each lane, the argument on the edge by which its iteration comes.
    pub fn join(&mut self, param: Value, lane: Type) -> Outcome<ValueList> {
        let (block, cfg) = (self.function().block_of(param), self.candidate.scope.cfg);
        let index =
            self.function()[block].params.iter().position(|&it| it == param).expect("it is listed");
        let top = cfg.dominators().parent(block).expect("only the entry has no dominator");
        let mut joined: Option<ValueList> = None;
        for edge in cfg.predecessors(block) {
            let arg = self.lanes(edge.edge_in(self.function()).args[index], lane)?;
            joined = Some(match joined {
                Some(others) => {
                    let mask = self.mask_of_edge(top, edge.block, edge.edge(), lane)?;
                    self.each(Op::Blend, Lanes::of(lane), &[&mask, &arg, &others])
                }
                None => arg,
            });
        }
        Ok(joined.expect("a block of a loop has a predecessor"))
    }

    /// Of the iterations that reach `top`, those that go on to `block`.
    pub fn mask_of_block(&mut self, top: Block, block: Block, lane: Type) -> Outcome<ValueList> {
        let lane = lane.same_size_int();
        let mut mask = self.uniform(lane, -i64::from(block == top))?;
        for edge in self.candidate.scope.cfg.predecessors(block).iter().filter(|_| block != top) {
            let more = self.mask_of_edge(top, edge.block, edge.edge(), lane)?;
            mask = self.mask_operation(Op::Or, mask, more, 0);
        }
        Ok(mask)
    }

    pub fn mask_of_edge(
        &mut self,
        top: Block,
        source: Block,
        index: usize,
        lane: Type,
    ) -> Outcome<ValueList> {
        let reached = self.mask_of_block(top, source, lane)?;
        let branch = *self.function().terminator(source);
        if branch.op != Op::Branch {
            return Ok(reached);
        }
        let mut taken = self.lanes(branch.arg(0), lane)?;
        if index == 1 {
            taken = self.each(Op::LanewiseUnary, Lanes::each(Op::Not, lane), &[&taken]);
        }
        Ok(self.mask_operation(Op::And, reached, taken, u8::MAX))
    }

    /// Spares the operation if the bytes of `a` are its identity, so that it is not counted as a cost.
    fn mask_operation(&mut self, op: Op, a: ValueList, b: ValueList, identity: u8) -> ValueList {
        let is_identity = self.function().uniform_constant(a[0], Type::I8) == Some(identity.into());
        if is_identity { b } else { self.binary(op, Type::I64, &a, &b) }
    }
}
