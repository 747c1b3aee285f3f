//! Macro definitions. They are only ever added: `#undef` and redefinition change which one a name
//! refers to, so that an expansion in progress keeps its body.

use std::num::NonZeroU32;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::dynamic::Dynamic;
use crate::diagnostics::{Result, Warning};
use crate::names::{Symbol, SymbolMap};
use crate::session::Session;
use crate::source::Pos;
use crate::token::{Flags, Kind, Token};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MacroId(NonZeroU32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Object,
    Function,
    /// The last parameter takes all remaining arguments.
    Variadic,
    Dynamic(Dynamic),
}

#[derive(Clone)]
pub struct Macro {
    pub name: Symbol,
    pub pos: Pos,
    pub form: Form,
    /// In [`Macros::parameters`].
    pub parameters: Range<usize>,
    /// In [`Macros::tokens`]. `#` and `##` have become flags on their operands.
    pub body: Range<usize>,
    pub has_paste: bool,
    /// Whether its expansion is being read, so that it may not be expanded again.
    pub active: bool,
}

#[derive(Default)]
pub struct Macros {
    by_name: SymbolMap<Option<MacroId>>,
    definitions: Vec<Macro>,
    pub tokens: Vec<Token>,
    pub parameters: Vec<Symbol>,
    /// While a body is read: each parameter's index, plus one.
    parameter_numbers: SymbolMap<u32>,
    /// `__VA_ARGS__`.
    variadic_name: Symbol,
    /// Under `-traditional-cpp`: the bodies as they were written.
    pub texts: FxHashMap<MacroId, Symbol>,
    /// The stacks of `#pragma push_macro`.
    saved: FxHashMap<Symbol, Vec<Option<MacroId>>>,
}

impl std::ops::Index<MacroId> for Macros {
    type Output = Macro;

    fn index(&self, id: MacroId) -> &Macro {
        &self.definitions[id.0.get() as usize - 1]
    }
}

impl Macros {
    pub fn new(session: &Session<'_>) -> Macros {
        Macros { variadic_name: session.intern(b"__VA_ARGS__"), ..Macros::default() }
    }

    #[inline]
    pub fn find(&self, name: Symbol) -> Option<MacroId> {
        self.by_name.get(name)
    }

    #[inline]
    pub fn is_defined(&self, name: Symbol) -> bool {
        self.find(name).is_some()
    }

    /// The macros defined now, in the order in which their names first appeared.
    pub fn defined(&self) -> impl Iterator<Item = MacroId> {
        self.by_name.values().flatten()
    }

    /// Makes the definition current, and returns it with the one it replaces.
    pub fn add(&mut self, definition: Macro) -> (MacroId, Option<MacroId>) {
        let name = definition.name;
        let id = MacroId(NonZeroU32::MIN.saturating_add(self.definitions.len() as u32));
        self.definitions.push(definition);
        (id, self.by_name.replace(name, Some(id)))
    }

    /// Defines a macro that is one token.
    pub fn add_object(&mut self, name: Symbol, token: Token) {
        let body = self.tokens.len()..self.tokens.len() + 1;
        self.tokens.push(token);
        let (pos, form) = (token.pos, Form::Object);
        self.add(Macro {
            name,
            pos,
            form,
            parameters: 0..0,
            body,
            has_paste: false,
            active: false,
        });
    }

    pub fn undefine(&mut self, name: Symbol) {
        self.by_name.replace(name, None);
    }

    pub fn save(&mut self, name: Symbol) {
        self.saved.entry(name).or_default().push(self.by_name.get(name));
    }

    pub fn restore(&mut self, name: Symbol) {
        if let Some(definition) = self.saved.get_mut(&name).and_then(Vec::pop) {
            self.by_name.replace(name, definition);
        }
    }

    /// Marks the macro active, and returns the token that goes after its expansion.
    pub fn begin_expansion(&mut self, id: MacroId) -> Token {
        let index = id.0.get() as usize - 1;
        self.definitions[index].active = true;
        Token::new(Kind::MacroEnd, Pos::default(), Symbol::from_index(index))
    }

    #[inline]
    pub fn end_expansion(&mut self, marker: Token) {
        self.definitions[marker.symbol.index()].active = false;
    }

    fn are_equivalent(&self, first: MacroId, second: MacroId) -> bool {
        let (first, second) = (&self[first], &self[second]);
        let body = |it: &Macro| {
            self.tokens[it.body.clone()].iter().map(|token| (token.kind, token.flags, token.symbol))
        };
        first.form == second.form
            && self.parameters[first.parameters.clone()]
                == self.parameters[second.parameters.clone()]
            && body(first).eq(body(second))
    }
}

impl Preprocessor<'_> {
    /// Reads the name after a directive that needs one.
    pub(super) fn macro_name(&mut self, directive: &str) -> Result<Token> {
        let name = self.lexer.next(self.session);
        match name.kind {
            Kind::Identifier => {
                if directive != "define"
                    && self.lexer.skip_blanks() != b'\n'
                    && !self.session.options.assembly
                {
                    let message = format_args!("extra tokens at the end of #{directive}");
                    self.session.warn(Warning::Constraint, self.lexer.pos(), message);
                }
                Ok(name)
            }
            Kind::End => Err(self
                .session
                .error(name.pos, format_args!("no macro name given in #{directive} directive"))),
            _ => Err(self.session.error(name.pos, "macro names must be identifiers")),
        }
    }

    /// Obeys `#define`.
    pub(super) fn define(&mut self) -> Result<MacroId> {
        let name = self.macro_name("define")?;
        if self.session.bytes(name.symbol) == b"defined" {
            return Err(self.session.error(name.pos, "\"defined\" cannot be used as a macro name"));
        }
        self.lint_macro_change(name, true);
        let first_parameter = self.macros.parameters.len();
        let after_name = self.session.options.traditional.then_some(self.lexer);
        let definition = self.definition(name);
        for &parameter in &self.macros.parameters[first_parameter..] {
            self.macros.parameter_numbers.replace(parameter, 0);
        }
        let (id, previous) = self.macros.add(definition?);
        if let Some(after_name) = after_name {
            self.keep_traditional_body(id, after_name);
        }
        if let Some(previous) =
            previous.filter(|&previous| !self.macros.are_equivalent(previous, id))
        {
            use Dynamic::{BaseFile, Date, File, Time, Timestamp};
            let may_be_replaced = matches!(
                self.macros[previous].form,
                Form::Dynamic(Date | Time | Timestamp | File | BaseFile)
            );
            self.session.warn(
                if may_be_replaced { Warning::BuiltinMacroRedefined } else { Warning::Constraint },
                name.pos,
                format_args!("\"{}\" redefined", self.session.text(name.symbol)),
            );
            if !matches!(self.macros[previous].form, Form::Dynamic(_)) {
                self.session.note(self.macros[previous].pos, "the previous definition is here");
            }
        }
        Ok(id)
    }

    fn definition(&mut self, name: Token) -> Result<Macro> {
        let (first_parameter, first_token) =
            (self.macros.parameters.len(), self.macros.tokens.len());
        let mut token = self.body_token();
        let mut form = Form::Object;
        if token.kind == Kind::LeftParen && !token.has(Flags::SPACE_BEFORE) {
            form = self.parameter_list(first_parameter)?;
            token = self.body_token();
        } else if token.kind != Kind::End
            && !token.has(Flags::SPACE_BEFORE)
            && !self.session.options.assembly
            && !self.session.options.traditional
        {
            self.session.warn(
                Warning::Constraint,
                token.pos,
                "a space must follow the macro's name",
            );
        }
        token.flags = Flags::empty();
        let has_paste = self.replacement_list(token, form, false)?;
        Ok(Macro {
            name: name.symbol,
            pos: name.pos,
            form,
            parameters: first_parameter..self.macros.parameters.len(),
            body: first_token..self.macros.tokens.len(),
            has_paste,
            active: false,
        })
    }

    #[inline(always)]
    fn body_token(&mut self) -> Token {
        if self.session.options.keep_macro_comments
            && let Some(comment) = self.body_comment()
        {
            return comment;
        }
        self.lexer.next(self.session)
    }

    /// Under `-CC` and `-E`, a comment is a token too. It becomes a block, since text may follow it.
    #[cold]
    fn body_comment(&mut self) -> Option<Token> {
        let (pos, text) = self.events.is_some().then(|| self.lexer.comment())??;
        let text = String::from_utf8_lossy(text).replace('\n', " ");
        let block = text.strip_prefix("//").map(|line| format!("/*{}*/", line.replace("*/", "*|")));
        let spelling = self.session.intern_copy(block.unwrap_or(text).as_bytes());
        Some(Token { flags: Flags::SPACE_BEFORE, ..Token::new(Kind::Stray, pos, spelling) })
    }

    fn parameter_list(&mut self, first: usize) -> Result<Form> {
        let session = self.session;
        loop {
            let token = self.lexer.next(session);
            let name = match token.kind {
                Kind::RightParen if self.macros.parameters.len() == first => {
                    return Ok(Form::Function);
                }
                Kind::Identifier => token.symbol,
                Kind::Ellipsis => self.macros.variadic_name,
                _ => return Err(session.error(token.pos, "expected a macro parameter name")),
            };
            self.macros.parameters.push(name);
            if self
                .macros
                .parameter_numbers
                .replace(name, (self.macros.parameters.len() - first) as u32)
                != 0
            {
                return Err(session.error(
                    token.pos,
                    format_args!("duplicate macro parameter \"{}\"", session.text(name)),
                ));
            }
            let mut next =
                if token.kind == Kind::Ellipsis { token } else { self.lexer.next(session) };
            let variadic = next.kind == Kind::Ellipsis;
            if variadic {
                if token.kind != Kind::Ellipsis && session.wants(Warning::Pedantic) {
                    session.warn(
                        Warning::VariadicMacros,
                        next.pos,
                        "ISO C forbids a name before a macro's '...'",
                    );
                }
                next = self.lexer.next(session);
            }
            match next.kind {
                Kind::RightParen => {
                    return Ok(if variadic { Form::Variadic } else { Form::Function });
                }
                Kind::Comma if !variadic => {}
                _ => {
                    return Err(session
                        .error(next.pos, "expected ',' or ')' in the macro's parameter list"));
                }
            }
        }
    }

    /// Stores a body, or the inside of a `__VA_OPT__`, from `token` on. Returns whether it has a `##`.
    fn replacement_list(&mut self, mut token: Token, form: Form, in_va_opt: bool) -> Result<bool> {
        let session = self.session;
        let mut previous: Option<usize> = None;
        let mut dangling_paste = None;
        let (mut has_paste, mut depth) = (false, 0);
        loop {
            match token.kind {
                Kind::End if in_va_opt => {
                    return Err(session.error(token.pos, "unterminated __VA_OPT__"));
                }
                Kind::End => break,
                Kind::RightParen if in_va_opt && depth == 0 => break,
                Kind::HashHash if !session.options.traditional => {
                    dangling_paste = Some(token.pos);
                    let Some(previous) = previous else { break };
                    self.macros.tokens[previous].flags |= Flags::PASTE_NEXT;
                    has_paste = true;
                }
                kind => {
                    depth +=
                        i32::from(kind == Kind::LeftParen) - i32::from(kind == Kind::RightParen);
                    previous = Some(self.macros.tokens.len());
                    dangling_paste = None;
                    self.body_operand(token, form, in_va_opt)?;
                }
            }
            token = self.body_token();
        }
        match dangling_paste {
            Some(pos) => {
                Err(session.error(pos, "'##' cannot appear at either end of a macro expansion"))
            }
            None => Ok(has_paste),
        }
    }

    fn body_operand(&mut self, mut token: Token, form: Form, in_va_opt: bool) -> Result<()> {
        let session = self.session;
        if token.kind == Kind::Hash && form != Form::Object && !session.options.traditional {
            let before = self.lexer;
            let operand = self.lexer.next(session);
            if self.parameter_index(operand).is_some() || self.is_va_opt(operand, form) {
                token = Token { flags: token.flags | Flags::STRINGIFY, ..operand };
            } else if session.options.assembly {
                self.lexer = before;
            } else {
                return Err(session.error(token.pos, "'#' is not followed by a macro parameter"));
            }
        }
        if let Some(index) = self.parameter_index(token) {
            token = Token { kind: Kind::Parameter, symbol: Symbol::from_index(index), ..token };
        } else if self.is_va_opt(token, form) {
            if in_va_opt || self.lexer.next(session).kind != Kind::LeftParen {
                return Err(session
                    .error(token.pos, "__VA_OPT__ must be followed by '(' and cannot be nested"));
            }
            let at = self.macros.tokens.len();
            self.macros.tokens.push(Token { kind: Kind::VaOpt, ..token });
            let first = self.lexer.next(session);
            self.replacement_list(first, form, true)?;
            self.macros.tokens[at].symbol = Symbol::from_index(self.macros.tokens.len() - at - 1);
            return Ok(());
        } else if token.symbol == self.macros.variadic_name && token.kind == Kind::Identifier {
            session.warn(
                Warning::Constraint,
                token.pos,
                "'__VA_ARGS__' is allowed only in a macro whose parameters end in '...'",
            );
        }
        self.macros.tokens.push(token);
        Ok(())
    }

    fn parameter_index(&self, token: Token) -> Option<usize> {
        let number = if token.kind == Kind::Identifier {
            self.macros.parameter_numbers.get(token.symbol)
        } else {
            0
        };
        (number as usize).checked_sub(1)
    }

    fn is_va_opt(&self, token: Token, form: Form) -> bool {
        form == Form::Variadic && self.session.bytes(token.symbol) == b"__VA_OPT__"
    }
}
