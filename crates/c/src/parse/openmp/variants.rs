//! The clauses of `declare simd`. They name parameters, and so are read after the declarator.

use crate::ast::LocalId;
use crate::check::{Declaration, Parameters, VariantParameter, VariantRequest, Varying};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::source::Pos;
use crate::token::{Kind, Token};

/// A directive that waits for its declaration.
pub struct SimdDirective {
    pub pos: Pos,
    pub clauses: Vec<Token>,
}

#[derive(Clone, Copy)]
enum Clause {
    Lanes,
    Uniform,
    Linear,
    Aligned,
    Masked(bool),
}

impl Parser<'_, '_> {
    #[cold]
    pub(in crate::parse) fn request_variants(
        &mut self,
        directives: Vec<SimdDirective>,
        declaration: &Declaration,
        parameters: Option<&Parameters>,
    ) -> Result<()> {
        let locals = parameters.map_or(&[][..], |it| &it.locals);
        for SimdDirective { pos, clauses } in directives {
            let Some(function) = self.check.types().as_function(declaration.ty) else {
                return Err(self
                    .session
                    .error(pos, "'omp declare simd' must precede the declaration of a function"));
            };
            let count = self.check.types().parameters(function).len().max(locals.len());
            let parameters = vec![VariantParameter::default(); count];
            let mut request = VariantRequest {
                function: declaration.name,
                pos,
                parameters,
                lanes: None,
                is_masked: None,
            };
            self.reading_tokens(clauses, |parser| parser.simd_clauses(locals, &mut request))?;
            self.check.variant_requests.push(request);
        }
        Ok(())
    }

    fn simd_clauses(&mut self, locals: &[LocalId], request: &mut VariantRequest) -> Result<()> {
        while !self.at(Kind::End) {
            self.eat(Kind::Comma);
            let clause = self.one_of(&[
                ("simdlen", Clause::Lanes),
                ("uniform", Clause::Uniform),
                ("linear", Clause::Linear),
                ("aligned", Clause::Aligned),
                ("inbranch", Clause::Masked(true)),
                ("notinbranch", Clause::Masked(false)),
            ])?;
            match clause {
                Clause::Masked(is_masked) => request.is_masked = Some(is_masked),
                Clause::Lanes => {
                    request.lanes =
                        Some(self.parenthesized(|it| it.positive_constant("simdlen"))? as u64)
                }
                _ => self.parenthesized(|parser| {
                    parser.parameter_clause(clause, locals, &mut request.parameters)
                })?,
            }
        }
        let is_uniform = |index: usize| request.parameters[index].varying == Varying::Not;
        if request
            .parameters
            .iter()
            .any(|it| matches!(it.varying, Varying::ByParameter(step) if !is_uniform(step)))
        {
            return self.refuse("a step must be a constant or a uniform parameter");
        }
        Ok(())
    }

    fn parameter_clause(
        &mut self,
        clause: Clause,
        locals: &[LocalId],
        parameters: &mut [VariantParameter],
    ) -> Result<()> {
        let indices = self.maybe_by_value(|parser| {
            let mut indices = Vec::new();
            parser.separated(|parser| {
                parser.parameter_index(locals).map(|index| indices.push(index))
            })?;
            Ok(indices)
        })?;
        let has_argument = !matches!(clause, Clause::Uniform) && self.eat(Kind::Colon);
        let varying = match clause {
            Clause::Uniform => Varying::Not,
            Clause::Linear if has_argument => self.parameter_step(locals)?,
            Clause::Linear => Varying::ByStep(1),
            _ => {
                let bytes = has_argument.then(|| self.positive_constant("aligned")).transpose()?;
                indices
                    .into_iter()
                    .for_each(|index| parameters[index].aligned = bytes.map(|it| it as u64));
                return Ok(());
            }
        };
        for index in indices {
            let (types, local) = (self.check.types(), &self.check.unit.locals[locals[index]]);
            let name = self.session.text(local.name);
            if varying != Varying::Not && !types.is_integer(local.ty) && !types.is_pointer(local.ty)
            {
                return self.refuse(format_args!(
                    "'{name}' is linear, but neither an integer nor a pointer"
                ));
            }
            if std::mem::replace(&mut parameters[index].varying, varying) != Varying::Freely {
                return self.refuse(format_args!("'{name}' is in more than one clause"));
            }
        }
        Ok(())
    }

    fn find_parameter(&self, locals: &[LocalId]) -> Option<usize> {
        let is_named = |&local: &LocalId| self.check.unit.locals[local].name == self.token.symbol;
        locals.iter().position(is_named).filter(|_| self.at(Kind::Identifier))
    }

    fn parameter_index(&mut self, locals: &[LocalId]) -> Result<usize> {
        let index = self
            .find_parameter(locals)
            .ok_or_else(|| self.unexpected("the name of a parameter"))?;
        self.advance();
        Ok(index)
    }

    fn parameter_step(&mut self, locals: &[LocalId]) -> Result<Varying> {
        let is_integer = |&index: &usize| {
            self.check.types().is_integer(self.check.unit.locals[locals[index]].ty)
        };
        if let Some(index) = self.find_parameter(locals).filter(is_integer) {
            self.advance();
            return Ok(Varying::ByParameter(index));
        }
        Ok(match self.constant_expression("the step")? as i64 {
            0 => Varying::Not,
            step => Varying::ByStep(step),
        })
    }
}
