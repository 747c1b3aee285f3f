//! Reads the rows of the target's table of intrinsics that a unit uses, as C text of their own.
//! The built-ins that ask about the processor are C text too.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::ast::{ExprId, GlobalId};
use crate::builtins::cpu::CpuQuery;
use crate::diagnostics::Result;
use crate::intrinsics::{self, Intrinsic};
use crate::names::Symbol;
use crate::preprocess::tokenize;
use crate::source::Pos;
use crate::token::Token;

#[derive(Default)]
pub struct Intrinsics {
    /// Of `#pragma keel intrinsics`. It is in a system header, and the rows' text counts as there.
    pub origin: Option<Pos>,
    declared: FxHashMap<Symbol, GlobalId>,
    undefined: Vec<(GlobalId, Intrinsic, Pos)>,
}

impl Parser<'_, '_> {
    /// The intrinsic that a name means, which is not otherwise declared.
    pub(super) fn intrinsic(&mut self, name: Token) -> Result<Option<ExprId>> {
        let (spelling, target) = (self.session.bytes(name.symbol), self.session.target);
        if let Some(query) = CpuQuery::named(spelling, target) {
            return self.cpu_query(query, name.pos).map(Some);
        }
        // A few need no header.
        let Some(origin) =
            self.intrinsics.origin.or(spelling.starts_with(b"__builtin_").then_some(name.pos))
        else {
            return Ok(None);
        };
        if let Some(&known) = self.intrinsics.declared.get(&name.symbol) {
            return Ok(Some(self.check.mention_intrinsic(known, name.pos)));
        }
        let Some(row) = intrinsics::find(target.architecture_name(), spelling) else {
            return Ok(None);
        };
        let text = format!("{}({})", row.result, parameter_list(&row, false));
        let ty = self.reading(&text, origin, Self::type_name)?;
        let declared = self.check.declare_intrinsic(name.symbol, origin, ty, row);
        self.intrinsics.declared.insert(name.symbol, declared);
        self.intrinsics.undefined.push((declared, row, origin));
        Ok(Some(self.check.mention_intrinsic(declared, name.pos)))
    }

    fn cpu_query(&mut self, query: CpuQuery, pos: Pos) -> Result<ExprId> {
        let argument = self.parenthesized(|it| {
            if query == CpuQuery::Init { Ok(Vec::new()) } else { it.string_bytes() }
        })?;
        let argument = String::from_utf8_lossy(&argument);
        let unknown =
            || self.session.error(pos, format_args!("'{argument}' is no processor or feature"));
        let text = query.expression(&argument).ok_or_else(unknown)?;
        self.reading(&text, pos, Self::assignment)
    }

    /// At the end of the unit, when all declarations have had their say.
    pub(super) fn define_clones(&mut self) -> Result<()> {
        for function in self.check.functions_with_clones() {
            let resolver = self.check.clone_for_targets(function)?;
            self.reading(
                &resolver,
                self.check.unit.globals[function].pos,
                Self::external_declaration,
            )?;
            self.check.adopt_resolver(function);
        }
        Ok(())
    }

    /// At the end of the unit, if it computes with integers of more than 128 bits.
    pub(super) fn define_wide_routines(&mut self) -> Result<()> {
        let Some(origin) = self.check.first_wide_operation else { return Ok(()) };
        crate::decompose::WIDE_ROUTINES.split("\n\n").try_for_each(|routine| {
            let text =
                format!("static __inline __attribute__((__no_instrument_function__, __no_profile_instrument_function__)) {routine}");
            self.reading(&text, origin, Self::external_declaration)
        })
    }

    /// At the end of the unit. A body may mention further intrinsics.
    pub(super) fn define_intrinsics(&mut self) -> Result<()> {
        while let Some((global, row, origin)) = self.intrinsics.undefined.pop() {
            self.check.reveal_intrinsic(global);
            let Intrinsic { result, name, body, .. } = row;
            let keyword = if result == "void" { "" } else { "return" };
            let text = format!(
                "static __inline __attribute__((__no_instrument_function__, __no_profile_instrument_function__)) {result} {name}({}) {{ {keyword} {body}; }}",
                parameter_list(&row, true)
            );
            self.reading(&text, origin, Self::external_declaration)?;
        }
        Ok(())
    }

    /// Applies a rule to other text, without macros, and then goes on where it was.
    fn reading<T>(
        &mut self,
        text: &str,
        pos: Pos,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.reading_tokens(tokenize(self.session, text.as_bytes(), pos), rule)
    }

    pub(super) fn reading_tokens<T>(
        &mut self,
        mut tokens: Vec<Token>,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        tokens.reverse();
        let saved = (self.token, self.previous, self.peeked.take(), self.open_braces);
        let outer = self.inserted.replace(tokens);
        self.advance();
        let result = rule(self);
        self.inserted = outer;
        (self.token, self.previous, self.peeked, self.open_braces) = saved;
        result
    }
}

fn parameter_list(row: &Intrinsic, named: bool) -> String {
    let written =
        |it: intrinsics::Parameter| format!("{} {}", it.ty, if named { it.name } else { "" });
    let list = row.parameters().map(written).collect::<Vec<_>>().join(",");
    if list.is_empty() { "void".to_owned() } else { list }
}
