//! Macro expansion.
//!
//! An expansion is pushed on the pending stack in reverse, above a marker. The macro is active, and
//! its name is not expanded, until the marker is popped. Every buffer is reused, so that an
//! expansion allocates nothing once the first few have run.

use std::ops::Range;

use super::Preprocessor;
use super::lexer::Lexer;
use super::macros::{Form, MacroId};
use crate::diagnostics::Result;
use crate::limits;
use crate::names::Symbol;
use crate::source::{PADDING, Pos, Relocation};
use crate::token::{Flags, Kind, Token};

const SPACING: Flags = Flags::SPACE_BEFORE.union(Flags::LINE_START);

/// One call of a macro.
#[derive(Default)]
pub struct Invocation {
    pos: Pos,
    relocation: Relocation,
    /// For the tokens that `#` and `##` make.
    made_at: Pos,
    /// The arguments as written, then those that were expanded.
    tokens: Vec<Token>,
    arguments: Vec<Argument>,
    /// The index of the variadic parameter, if there is one.
    variadic: Option<usize>,
    variadic_omitted: bool,
    result: Vec<Token>,
}

struct Argument {
    written: Range<usize>,
    expanded: Option<Replacement>,
}

/// The tokens that take a parameter's place.
#[derive(Clone)]
struct Replacement {
    tokens: Range<usize>,
    /// The spaces that macros which expanded to nothing left at either end. `#` shows them.
    space_before: Flags,
    space_after: Flags,
}

impl Replacement {
    fn of(tokens: Range<usize>) -> Self {
        Replacement { tokens, space_before: Flags::empty(), space_after: Flags::empty() }
    }
}

/// The ends of a substituted body or `__VA_OPT__`. Nothing is pasted to an empty operand.
#[derive(Clone, Copy, Default)]
struct Ends {
    starts_empty: bool,
    ends_empty: bool,
    /// The space before a final empty operand, which belongs to whatever comes next.
    space_after: Flags,
}

impl Preprocessor<'_> {
    /// Expands from `token`, a macro's name, until a token comes that stays.
    #[inline(never)]
    pub(super) fn expand(&mut self, mut token: Token) -> Token {
        if self.pending.is_empty() && self.argument_depth == 0 {
            (self.expansion_tokens, self.expansion_bytes) = (0, 0);
        }
        loop {
            let name = (token.kind == Kind::Identifier && !token.has(Flags::NO_EXPAND))
                .then_some(token.symbol);
            let Some(id) = name.and_then(|name| self.macros.find(name)) else { return token };
            if self.macros[id].active {
                token.flags |= Flags::NO_EXPAND;
                return token;
            }
            // After an error the macro use stands for nothing.
            let form = self.macros[id].form;
            let _ = match form {
                Form::Object if !self.macros[id].has_paste => self.push_body(id, token.pos),
                Form::Dynamic(dynamic) if self.is_dynamic_inert(dynamic) => return token,
                Form::Dynamic(dynamic) => self.push_dynamic(dynamic, token),
                Form::Function | Form::Variadic if !self.take_left_paren() => return token,
                _ => self.push_invocation(id, token),
            };
            self.note_macro_use(token.symbol);
            let spacing = token.flags & SPACING;
            let name_pos = token.pos;
            token = self.next_unexpanded();
            if token.has(Flags::LINE_START) {
                self.line_begun_at = None;
            } else if spacing.contains(Flags::LINE_START) {
                self.line_begun_at.get_or_insert(name_pos);
            }
            token.flags |= spacing;
        }
    }

    fn push_body(&mut self, id: MacroId, pos: Pos) -> Result<()> {
        let body = self.macros[id].body.clone();
        self.spend(body.len() + 1, 0, pos)?;
        self.pending.push(self.macros.begin_expansion(id));
        let relocation = self.relocation(id, pos);
        let place = |&token: &Token| Token { pos: relocation.apply(token.pos), ..token };
        self.pending.extend(self.macros.tokens[body].iter().rev().map(place));
        Ok(())
    }

    /// Text that is only printed needs no record of where its tokens come from; but in assembly,
    /// tokens that touch must stay so.
    #[inline]
    fn relocation(&self, id: MacroId, used_at: Pos) -> Relocation {
        let definition = &self.macros[id];
        let is_recorded = self.events.is_none() || self.session.options.assembly;
        match self.macros.tokens[definition.body.clone()].last().filter(|_| is_recorded) {
            Some(last) => self.session.sources.borrow_mut().expand(
                definition.name,
                definition.pos..=last.pos,
                used_at,
            ),
            None => Relocation::onto(used_at),
        }
    }

    /// Meets the marker after an expansion, which may hold a space for the next token.
    #[inline]
    pub(super) fn end_expansion(&mut self, marker: Token) {
        self.macros.end_expansion(marker);
        if marker.has(Flags::SPACE_BEFORE) {
            match self.pending.last_mut() {
                Some(next) => next.flags |= Flags::SPACE_BEFORE,
                None => self.lexer.add_space(),
            }
        }
    }

    /// Consumes a `(` if one comes next. As in gcc, a directive or a file's end stops the search.
    fn take_left_paren(&mut self) -> bool {
        while let Some(marker) = self.pending.pop_if(|token| token.kind == Kind::MacroEnd) {
            self.end_expansion(marker);
        }
        let found = match self.pending.last() {
            Some(token) => token.kind == Kind::LeftParen,
            None => self.lexer.skip_blanks() == b'(',
        };
        if found {
            self.next_unexpanded();
        }
        found
    }

    fn push_invocation(&mut self, id: MacroId, name: Token) -> Result<()> {
        let mut call = self.spare_invocations.pop().unwrap_or_default();
        call.pos = name.pos;
        call.tokens.clear();
        call.arguments.clear();
        call.result.clear();
        let outcome = self.invoke(id, name, &mut call);
        self.spare_invocations.push(call);
        outcome
    }

    fn invoke(&mut self, id: MacroId, name: Token, call: &mut Invocation) -> Result<()> {
        let definition = &self.macros[id];
        let (form, parameters, body) =
            (definition.form, definition.parameters.len(), definition.body.clone());
        call.variadic = (form == Form::Variadic).then(|| parameters - 1);
        if form != Form::Object {
            let was_in_arguments = std::mem::replace(&mut self.in_arguments, true);
            let outcome = self.read_arguments(name, call);
            self.in_arguments = was_in_arguments;
            outcome?;
            self.check_argument_count(name, parameters, call)?;
            if let Some(last) = call.tokens.last().filter(|_| self.session.options.coverage) {
                self.session.sources.borrow_mut().add_call(name.pos, last.pos);
            }
        }
        self.spend(call.tokens.len() + body.len() + 1, 0, call.pos)?;
        call.relocation = self.relocation(id, call.pos);
        call.made_at = call.relocation.apply(self.macros[id].pos);
        let flags = self.substitute(body, call)?.space_after;
        self.pending.push(Token { flags, ..self.macros.begin_expansion(id) });
        self.pending.extend(call.result.iter().rev());
        Ok(())
    }

    fn read_arguments(&mut self, name: Token, call: &mut Invocation) -> Result<()> {
        let (mut depth, mut start) = (0u32, 0);
        loop {
            let mut token = self.next_unexpanded();
            match token.kind {
                Kind::Identifier
                    if self.macros.find(token.symbol).is_some_and(|id| self.macros[id].active) =>
                {
                    token.flags |= Flags::NO_EXPAND;
                }
                Kind::LeftParen => depth += 1,
                Kind::RightParen if depth > 0 => depth -= 1,
                Kind::Comma if depth > 0 || call.variadic == Some(call.arguments.len()) => {}
                Kind::Comma | Kind::RightParen => {
                    call.arguments
                        .push(Argument { written: start..call.tokens.len(), expanded: None });
                    start = call.tokens.len();
                    if token.kind == Kind::RightParen {
                        return Ok(());
                    }
                    continue;
                }
                Kind::End => {
                    self.unread(token);
                    let name_text = self.session.text(name.symbol);
                    let message =
                        format_args!("unterminated argument list invoking macro \"{name_text}\"");
                    return Err(self.session.error(name.pos, message));
                }
                _ => {}
            }
            if token.has(Flags::LINE_START) {
                token.flags = (token.flags - Flags::LINE_START) | Flags::SPACE_BEFORE;
            }
            call.tokens.push(token);
        }
    }

    fn check_argument_count(
        &self,
        name: Token,
        parameters: usize,
        call: &mut Invocation,
    ) -> Result<()> {
        let given = call.arguments.len();
        let no_tokens = given == 1 && call.tokens.is_empty();
        let one_short = call.variadic == Some(given);
        call.variadic_omitted =
            one_short || (call.variadic == Some(0) && no_tokens && self.session.options.gnu);
        if one_short {
            call.arguments.push(Argument { written: 0..0, expanded: None });
        } else if given != parameters && !(parameters == 0 && no_tokens) {
            let name_text = self.session.text(name.symbol);
            let plural = if parameters == 1 { "" } else { "s" };
            let message = format_args!(
                "macro \"{name_text}\" takes {parameters} argument{plural}, but was given {given}"
            );
            let reported = self.session.error(name.pos, message);
            if let Some(id) = self.macros.find(name.symbol) {
                self.session.note(self.macros[id].pos, "the macro is defined here");
            }
            return Err(reported);
        }
        Ok(())
    }

    /// Appends the body's tokens to the call's result, with arguments in place and `#` and `##` applied.
    fn substitute(&mut self, body: Range<usize>, call: &mut Invocation) -> Result<Ends> {
        // Whether `##` precedes, and whether there is a token on its left to paste to.
        let (mut after_paste, mut has_left) = (false, false);
        // The space before an operand that turned out empty goes to the next token.
        let mut space = Flags::empty();
        let (mut starts_empty, mut ends_empty) = (None, true);
        let mut next = body.start;
        while next < body.end {
            let token = self.macros.tokens[next];
            next += 1;
            let is_plain = !matches!(token.kind, Kind::Parameter | Kind::VaOpt)
                && !token.has(Flags::PASTE_NEXT);
            if is_plain && !after_paste {
                let flags = token.flags | std::mem::take(&mut space);
                call.result.push(Token { pos: call.relocation.apply(token.pos), flags, ..token });
                starts_empty.get_or_insert(false);
                ends_empty = false;
                continue;
            }
            // GNU: in `, ## __VA_ARGS__` nothing is pasted, and the comma goes with the arguments.
            let follows_comma = has_left
                && token.kind == Kind::Parameter
                && call.variadic == Some(token.symbol.index())
                && call.result.last().is_some_and(|left| left.kind == Kind::Comma);
            if follows_comma {
                has_left = false;
                call.result.truncate(call.result.len() - usize::from(call.variadic_omitted));
            }
            let start = call.result.len();
            let operand = self.operand(token, &mut next, after_paste, call)?;
            if !after_paste {
                space |= token.flags & Flags::SPACE_BEFORE;
            }
            let is_empty = call.result.len() == start;
            if let Some(first) = call.result.get_mut(start) {
                if !follows_comma && !operand.starts_empty {
                    first.flags -= SPACING;
                }
                first.flags |= std::mem::take(&mut space);
                if has_left && !operand.starts_empty {
                    self.paste(start, call)?;
                }
            }
            space |= operand.space_after;
            after_paste = token.has(Flags::PASTE_NEXT);
            ends_empty = if is_empty { !has_left } else { operand.ends_empty };
            has_left = after_paste && !ends_empty;
            if !is_empty || !after_paste {
                starts_empty.get_or_insert(is_empty);
            }
        }
        Ok(Ends { starts_empty: starts_empty.unwrap_or(true), ends_empty, space_after: space })
    }

    /// Appends what one token of a body stands for. `next`, the index after it, moves past a
    /// `__VA_OPT__`'s contents.
    fn operand(
        &mut self,
        token: Token,
        next: &mut usize,
        after_paste: bool,
        call: &mut Invocation,
    ) -> Result<Ends> {
        let (start, mut ends) = (call.result.len(), Ends::default());
        match token.kind {
            Kind::Parameter => {
                let index = token.symbol.index();
                let argument = if after_paste || token.has(Flags::PASTE_NEXT | Flags::STRINGIFY) {
                    Replacement::of(call.arguments[index].written.clone())
                } else {
                    self.expanded_argument(index, call)?
                };
                self.spend(argument.tokens.len(), 0, call.pos)?;
                call.result.extend_from_slice(&call.tokens[argument.tokens]);
                ends.starts_empty = !argument.space_before.is_empty();
                ends.space_after = argument.space_after;
            }
            Kind::VaOpt => {
                let inside = *next..*next + token.symbol.index();
                *next = inside.end;
                if !self.expanded_argument(call.arguments.len() - 1, call)?.tokens.is_empty() {
                    ends = self.substitute(inside, call)?;
                }
            }
            _ => call.result.push(Token {
                pos: call.relocation.apply(token.pos),
                flags: Flags::empty(),
                ..token
            }),
        }
        if token.has(Flags::STRINGIFY) {
            self.stringify(start, call)?;
            return Ok(Ends::default());
        }
        Ok(ends)
    }

    /// The argument after its own macros are expanded.
    fn expanded_argument(&mut self, index: usize, call: &mut Invocation) -> Result<Replacement> {
        let Argument { written, expanded } = &call.arguments[index];
        if let Some(expanded) = expanded {
            return Ok(expanded.clone());
        }
        let written = written.clone();
        let is_macro =
            |token: &Token| token.kind == Kind::Identifier && self.macros.is_defined(token.symbol);
        let expanded = match call.tokens[written.clone()].iter().position(is_macro) {
            Some(first_macro) => self.expand_tokens(written, first_macro, call)?,
            None => Replacement::of(written),
        };
        call.arguments[index].expanded = Some(expanded.clone());
        Ok(expanded)
    }

    /// Appends to the call's tokens the expansion of those `written`, the first `plain` of which are no macros.
    fn expand_tokens(
        &mut self,
        written: Range<usize>,
        plain: usize,
        call: &mut Invocation,
    ) -> Result<Replacement> {
        let limit =
            limits::within_stack(limits::MACRO_ARGUMENT_DEPTH, self.session.options.stack_bytes);
        if self.argument_depth >= limit {
            self.abandon();
            let message =
                format_args!("macro calls are nested deeper than the limit of {limit} levels");
            return Err(self.session.fatal(Some(call.pos), message));
        }
        self.pending.push(Token::new(Kind::End, call.pos, Symbol::EMPTY));
        self.pending.extend(call.tokens[written.start + plain..written.end].iter().rev());
        let start = call.tokens.len();
        call.tokens.extend_from_within(written.start..written.start + plain);
        // The space that was written before an argument is no part of it.
        if let Some(first) = call.tokens.get_mut(start).or(self.pending.last_mut()) {
            first.flags -= SPACING;
        }
        self.argument_depth += 1;
        let end = loop {
            match self.next() {
                end @ Token { kind: Kind::End, .. } => break end,
                token => call.tokens.push(token),
            }
        };
        self.argument_depth -= 1;
        Ok(Replacement {
            tokens: start..call.tokens.len(),
            space_before: call.tokens.get(start).unwrap_or(&end).flags & Flags::SPACE_BEFORE,
            space_after: end.flags & Flags::SPACE_BEFORE,
        })
    }

    /// Replaces the result's tokens from `start` on with one string literal.
    fn stringify(&mut self, start: usize, call: &mut Invocation) -> Result<()> {
        self.scratch.clear();
        self.scratch.push(b'"');
        for index in start..call.result.len() {
            let token = call.result[index];
            if index > start && token.has(Flags::SPACE_BEFORE) {
                self.scratch.push(b' ');
            }
            let spelling = self.session.spelling(token);
            self.spend(0, spelling.len(), call.pos)?;
            let is_literal = matches!(token.kind, Kind::String | Kind::Character);
            for &byte in spelling {
                match byte {
                    b'\n' => self.scratch.extend(b"\\n"),
                    b'"' => self.scratch.extend(b"\\\""),
                    b'\\' if is_literal => self.scratch.extend(b"\\\\"),
                    _ => self.scratch.push(byte),
                }
            }
        }
        // A final lone backslash would swallow the closing quote; gcc drops it too.
        if self.scratch.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            self.scratch.pop();
        }
        self.scratch.push(b'"');
        call.result.truncate(start);
        call.result.push(Token::new(
            Kind::String,
            call.made_at,
            self.session.intern_copy(&self.scratch),
        ));
        Ok(())
    }

    /// Joins the result's token at `right` to the one before it.
    fn paste(&mut self, right: usize, call: &mut Invocation) -> Result<()> {
        let session = self.session;
        let (first, second) = (call.result[right - 1], call.result[right]);
        self.scratch.clear();
        self.scratch.extend_from_slice(session.spelling(first));
        self.scratch.extend_from_slice(session.spelling(second));
        session.check_poison(&self.scratch, call.pos);
        let length = self.scratch.len();
        self.spend(0, length, call.pos)?;
        self.scratch.push(b'\n');
        self.scratch.extend_from_slice(&[0; PADDING]);
        let mut lexer = Lexer::new(&self.scratch, Pos(0), session.options);
        let pasted = lexer.next_copied(session);
        if lexer.pos().0 as usize == length && pasted.kind != Kind::End {
            call.result[right - 1] =
                Token { pos: call.made_at, flags: first.flags & SPACING, ..pasted };
            call.result.remove(right);
        } else if session.options.assembly {
            call.result[right].flags = (second.flags - SPACING) | Flags::JOINED;
        } else {
            let (first, second) = (session.token_text(first), session.token_text(second));
            session.error(
                call.pos,
                format_args!("pasting \"{first}\" and \"{second}\" does not give a valid token"),
            );
        }
        Ok(())
    }
}
