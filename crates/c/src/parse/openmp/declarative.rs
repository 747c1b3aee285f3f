//! The directives that are not statements.

use super::SimdDirective;
use super::name::Name;
use crate::check::ReductionRole;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::parse::Parser;
use crate::token::{Kind, Token};
use crate::types::Type;

impl Parser<'_, '_> {
    pub(super) fn declarative(&mut self, name: Name) -> Result<()> {
        match name {
            Name::Threadprivate => self.parenthesized(|parser| {
                parser.separated(|parser| {
                    let name = parser.identifier()?;
                    parser.check.expansion(name.pos).threadprivate(name.symbol)
                })
            }),
            Name::DeclareReduction => self.declare_reduction(),
            Name::DeclareSimd => {
                let (pos, clauses) = (self.token.pos, self.rest_of_directive());
                self.simd_directives.push(SimdDirective { pos, clauses });
                Ok(())
            }
            Name::DeclareTarget => {
                self.rest_of_directive();
                Ok(())
            }
            Name::Offloading => {
                self.refuse("offloading with 'target', 'teams' and 'distribute' is not supported")
            }
            Name::Later | Name::Scan => self.too_new("this directive"),
            Name::Unknown | Name::Constructs(_) => unreachable!("it is no declarative directive"),
        }
    }

    fn rest_of_directive(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| (!self.at(Kind::End)).then(|| self.advance())).collect()
    }

    /// What follows the types is read once for each.
    fn declare_reduction(&mut self) -> Result<()> {
        let pos = self.expect(Kind::LeftParen)?.pos;
        let (operator, name) = self.reduction_name()?;
        let mut types = Vec::new();
        self.separated(|parser| parser.type_name().map(|ty| types.push(ty)))?;
        self.expect(Kind::Colon)?;
        let definition = self.rest_of_directive();
        types.into_iter().try_for_each(|ty| {
            self.check.expansion(pos).check_reduction_type(operator, name, ty)?;
            self.reading_tokens(definition.clone(), |parser| parser.reduction_definition(name, ty))
        })
    }

    fn reduction_definition(&mut self, name: Symbol, ty: Type) -> Result<()> {
        self.reduction_function(name, ty, ReductionRole::Combiner)?;
        self.expect(Kind::RightParen)?;
        if !self.at(Kind::End) {
            self.one_of(&[("initializer", ())])?;
            self.parenthesized(|parser| {
                parser.reduction_function(name, ty, ReductionRole::Initializer)
            })?;
        }
        if self.at(Kind::End) { Ok(()) } else { Err(self.unexpected("the end of the directive")) }
    }

    fn reduction_function(&mut self, name: Symbol, ty: Type, role: ReductionRole) -> Result<()> {
        let pos = self.token.pos;
        let target = self.check.expansion(pos).open_reduction_function(name, ty, role)?;
        if self.word() == b"omp_priv" && self.peek().kind == Kind::Assign {
            self.advance();
            self.advance();
            let (_, initializer) = self.initializer(ty, pos)?;
            self.check.expansion(pos).initialize_copy(target, initializer)?;
        } else {
            let expr = self.expression()?;
            self.check.expression_statement(expr, pos);
        }
        self.check.expansion(pos).close_reduction_function(target)
    }
}
