//! The preprocessor: a stream of tokens, pulled one at a time by the parser or by the `-E` printer.
//!
//! Tokens come from `pending`, a stack that holds the unread results of macro expansion, and when
//! that is empty from the innermost file. Directives are obeyed as the file's lexer meets them, so
//! `pending` is always empty when one starts. Errors are reported and skipped; after a fatal one the
//! stream ends.

mod assertion;
mod condition;
mod directive;
mod dynamic;
mod embed;
mod expand;
mod files;
mod headers;
mod history;
mod identifier;
mod lexer;
mod lint;
mod macros;
mod pragma;
mod precompiled;
mod predefined;
mod print;
mod raw_string;
mod traditional;

pub use headers::{embedded_folder_name, embedded_headers};
pub use identifier::universal_name;
pub use lexer::{token_length, tokenize};
pub use precompiled::precompiled_header;
pub use print::print;
pub use raw_string::ordinary_spelling;

use rustc_hash::FxHashMap;

use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::option_pragmas::OptionPragmas;
use crate::options::Input;
use crate::session::Session;
use crate::source::Pos;
use crate::token::{Flags, Kind, Token};
use crate::{FileRead, charset, limits};
use assertion::Assertions;
use condition::Conditional;
use expand::Invocation;
use files::{Files, OpenFile};
use lexer::Lexer;
use macros::Macros;
use print::Event;

pub struct Preprocessor<'a> {
    session: &'a Session<'a>,
    /// Reads `current`.
    lexer: Lexer<'a>,
    current: OpenFile,
    /// The files to return to, each with its lexer.
    suspended: Vec<(OpenFile, Lexer<'a>)>,
    files: Files,
    conditionals: Vec<Conditional>,
    macros: Macros,
    assertions: Assertions,
    /// Those of the main file, under `-Wunused-macros`.
    unused_macros: FxHashMap<Symbol, Pos>,
    /// The next token is the last.
    pending: Vec<Token>,
    /// Buffers of finished macro calls, kept for the next ones.
    spare_invocations: Vec<Invocation>,
    /// A buffer for the spellings that `#` and `##` make.
    scratch: Vec<u8>,
    /// How many macro arguments are being expanded, one inside the other.
    argument_depth: u32,
    /// How many operands of computed macros and of `#if`'s operators are being read, one inside the other.
    operand_depth: u32,
    /// Whether the arguments of a macro call are being read.
    in_arguments: bool,
    /// What the current macro use in the source has cost so far.
    expansion_tokens: usize,
    expansion_bytes: usize,
    counter: u32,
    option_pragmas: OptionPragmas,
    /// For `-E`: where the macro stands whose expansion begins a line, maybe with an argument.
    line_begun_at: Option<Pos>,
    /// What `-E` must print before the next token; `None` when compiling.
    events: Option<Vec<Event>>,
    /// All events, if a debugger is to be told of macros.
    history: Option<Vec<Event>>,
}

impl<'a> Preprocessor<'a> {
    /// `printing` keeps the events that [`print`] needs.
    pub fn new(session: &'a Session<'a>, input: Input, printing: bool) -> Result<Self> {
        charset::check(session)?;
        if session.options.traditional && !printing {
            return Err(
                session.fatal(None, "'-traditional-cpp' is supported only for preprocessing")
            );
        }
        let mut files = Files::new(session, printing);
        let main = files.add_main(session, input)?;
        let (current, lexer) = files.open(session, main, None)?;
        let mut preprocessor = Preprocessor {
            session,
            lexer,
            current,
            suspended: Vec::new(),
            files,
            conditionals: Vec::new(),
            macros: Macros::new(session),
            assertions: Assertions::default(),
            pending: Vec::new(),
            unused_macros: FxHashMap::default(),
            spare_invocations: Vec::new(),
            scratch: Vec::new(),
            argument_depth: 0,
            operand_depth: 0,
            in_arguments: false,
            expansion_tokens: 0,
            expansion_bytes: 0,
            counter: 0,
            option_pragmas: OptionPragmas::new(session),
            line_begun_at: None,
            events: printing.then(Vec::new),
            history: (!printing && session.options.debug && session.options.describe_macros)
                .then(Vec::new),
        };
        preprocessor.record(Event::Start(lexer.pos()));
        if session.options.expands_macros() {
            preprocessor.define_dynamic_macros();
        }
        if !session.options.preprocessed {
            preprocessor.lint_include_folders();
            preprocessor.read_prelude()?;
        }
        Ok(preprocessor)
    }

    pub fn files_read(&self) -> Vec<FileRead> {
        self.files.read_from_disk()
    }

    pub fn take_header_list(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.files.header_list)
    }

    /// Whether the latest token is a part of a macro's expansion, perhaps of an argument.
    pub fn is_expanding(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The next token after macro expansion.
    #[inline(always)]
    pub fn next(&mut self) -> Token {
        let token = self.next_unexpanded();
        if token.kind == Kind::Identifier && self.macros.is_defined(token.symbol) {
            self.expand(token)
        } else {
            token
        }
    }

    /// The same, passing over the comments that `-CC` keeps in macros.
    fn next_significant(&mut self) -> Token {
        loop {
            let token = self.next();
            if token.kind != Kind::Stray || !self.session.spelling(token).starts_with(b"/*") {
                return token;
            }
        }
    }

    #[inline(always)]
    fn next_unexpanded(&mut self) -> Token {
        while let Some(token) = self.pending.pop() {
            if token.kind != Kind::MacroEnd {
                return token;
            }
            self.end_expansion(token);
        }
        let token = self.lexer.next(self.session);
        if matches!(token.kind, Kind::Hash | Kind::End) {
            self.after_directives(token)
        } else {
            token
        }
    }

    /// From `token` on, obeys directives and leaves files until a token comes that stays.
    #[inline(never)]
    fn after_directives(&mut self, mut token: Token) -> Token {
        loop {
            match token.kind {
                Kind::Hash if token.has(Flags::LINE_START) => {
                    if let Some(token) = self.directive(token) {
                        return token;
                    }
                }
                Kind::End
                    if !self.lexer.in_directive && !self.in_arguments && self.leave_file() => {}
                _ => return token,
            }
            self.record_comments();
            token = self.lexer.next(self.session);
        }
    }

    /// Ends the stream after a fatal error.
    fn abandon(&mut self) {
        self.pending.clear();
        self.suspended.clear();
        self.conditionals.clear();
        let in_directive = self.lexer.in_directive;
        while self.lexer.skip_to_directive() {
            self.lexer.skip_line();
        }
        self.lexer.in_directive = in_directive;
    }

    /// Charges the macro use at `pos` for work done, and gives up when it has done too much.
    fn spend(&mut self, tokens: usize, bytes: usize, pos: Pos) -> Result<()> {
        self.expansion_tokens += tokens;
        self.expansion_bytes += bytes;
        if self.expansion_tokens <= limits::MACRO_EXPANSION_TOKENS
            && self.expansion_bytes <= limits::MACRO_EXPANSION_BYTES
        {
            return Ok(());
        }
        self.abandon();
        Err(self.session.fatal(
            Some(pos),
            format_args!(
                "macro expansion exceeds the limit of {} tokens or {} bytes",
                limits::MACRO_EXPANSION_TOKENS,
                limits::MACRO_EXPANSION_BYTES
            ),
        ))
    }

    fn record(&mut self, event: Event) {
        if let Some(events) = self.events.as_mut().or(self.history.as_mut()) {
            events.push(event);
        }
    }

    /// For `-C`. Comments inside a macro's call or a directive are not kept.
    fn record_comments(&mut self) {
        if self.session.options.keep_comments
            && !self.in_arguments
            && !self.lexer.in_directive
            && self.pending.iter().all(|token| token.kind == Kind::MacroEnd)
        {
            while let Some((pos, text)) = self.lexer.comment() {
                self.record(Event::Comment(pos, self.session.intern(text)));
            }
        }
    }

    /// The rest of a directive's line, macro-expanded or not.
    fn rest_of_line(&mut self, expand: bool) -> Vec<Token> {
        let tokens = std::iter::repeat_with(|| {
            if expand { self.next_significant() } else { self.next_unexpanded() }
        });
        tokens.take_while(|token| token.kind != Kind::End).collect()
    }

    /// Appends tokens as text, with one space wherever they had any between them.
    fn spell(&self, tokens: &[Token], out: &mut Vec<u8>) {
        for (index, &token) in tokens.iter().enumerate() {
            if index > 0 && token.has(Flags::SPACE_BEFORE) {
                out.push(b' ');
            }
            out.extend_from_slice(self.session.spelling(token));
        }
    }

    fn expect(&mut self, kind: Kind, context: &str) -> Result<Token> {
        let token = self.next();
        if token.kind == kind {
            return Ok(token);
        }
        self.unread(token);
        Err(self.session.error(token.pos, format_args!("expected '{}' {context}", kind.spelling())))
    }

    /// Puts a token back.
    fn unread(&mut self, token: Token) {
        self.pending.push(token);
    }
}

/// Appends `bytes` as a string literal that means them.
pub fn quote(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            ..b' ' => out.extend(format!("\\{byte:03o}").bytes()),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}
