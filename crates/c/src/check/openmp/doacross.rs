//! `ordered depend`: iterations that wait for others. libgomp knows one by its numbers, of which
//! the collapsed loops have one together.

use super::canonical::Level;
use super::code::{COUNT, Expansion};
use super::directive::{Dependence, Directive, Variable};
use crate::ast::ExprId;
use crate::diagnostics::Result;
use crate::token::Kind;
use crate::types::Type;

impl Expansion<'_, '_> {
    pub fn ordered_dependences(&mut self, directive: &Directive) -> Result<()> {
        let Some((levels, collapsed)) = self.regions().last().and_then(|it| it.doacross.clone())
        else {
            return self.fail("'omp ordered depend' must lie directly in a loop with 'ordered(N)'");
        };
        for dependence in &directive.clauses.dependences {
            if let Dependence::Sink(offsets) = dependence {
                self.await_iteration(&levels, collapsed, offsets)?;
            } else {
                let indices: Vec<_> = levels.iter().map(|level| level.index).collect();
                let numbers = self.iteration_numbers(&levels, collapsed, &indices);
                let numbers = self.array_of(COUNT, &numbers);
                self.tell("GOMP_doacross_ull_post", &[numbers]);
            }
        }
        Ok(())
    }

    fn iteration_numbers(
        &mut self,
        levels: &[Level],
        collapsed: usize,
        indices: &[ExprId],
    ) -> Vec<ExprId> {
        let mut first = indices[0];
        for (level, &index) in levels.iter().zip(indices).take(collapsed).skip(1) {
            let row = self.op(first, Kind::Star, level.count);
            first = self.op(row, Kind::Plus, index);
        }
        [&[first], &indices[collapsed..]].concat()
    }

    /// Waits only for an iteration that exists, and that comes earlier.
    fn await_iteration(
        &mut self,
        levels: &[Level],
        collapsed: usize,
        offsets: &[(Variable, i128)],
    ) -> Result<()> {
        let names = offsets.iter().map(|(variable, _)| variable.name);
        if !names.eq(levels.iter().map(|level| level.name)) {
            return self.fail("'sink' must name the variables of the loops, from the outermost in");
        }
        let place = self.place;
        let [mut exists, mut is_earlier] = [1, 0].map(|truth| self.literal(Type::INT, truth));
        let mut indices = Vec::new();
        for (level, &(_, offset)) in levels.iter().zip(offsets).rev() {
            let mut offset = self.literal(Type::LONG, offset);
            if let Some(element) = self.types().pointee(self.ty(level.variable)) {
                offset = self.scale(offset, element, place)?;
            }
            let step = self.convert(level.step, Type::LONG);
            let [shift, rest] = [Kind::Slash, Kind::Percent].map(|it| self.op(offset, it, step));
            let index = self.op(level.index, Kind::Plus, shift);
            let (is_hit, is_inside) = (
                self.op_literal(rest, Kind::EqualEqual, 0),
                self.op(index, Kind::Less, level.count),
            );
            let is_iteration = self.both(is_hit, is_inside);
            exists = self.both(exists, is_iteration);
            let goes_back = self.op_literal(shift, Kind::Less, 0);
            is_earlier = self.choose(shift, goes_back, is_earlier);
            indices.push(index);
        }
        indices.reverse();
        let numbers = self.iteration_numbers(levels, collapsed, &indices);
        let must_wait = self.both(is_earlier, exists);
        self.when(must_wait, |it| {
            let ty = it.unit.types.function(Type::VOID, &[COUNT], true, true);
            let name = it.session.intern(b"GOMP_doacross_ull_wait");
            let routine = it.hidden_function(name, ty, place);
            let callee = it.global(routine, place);
            let call = it.plain_call(callee, &numbers, Type::VOID, place);
            it.run(call);
            Ok(())
        })
    }
}
