//! What every phase of one translation shares: options, names, source text and diagnostics.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::SystemTime;

use bumpalo::Bump;
use keel_ir::{Features, Target};
use rustc_hash::FxHashMap;

use crate::builtins::{self, LibraryFunction};
use crate::diagnostics::{Diagnostics, WatchedCalls, WatchedFrames};
use crate::function_options::FunctionOptions;
use crate::names::{Names, Symbol};
use crate::options::{Options, Standard};
use crate::soft_float::SoftFormat;
use crate::source::{Location, PADDING, Pos, Sources, TextId};
use crate::token::Token;
use crate::types::Type;
use crate::{editions, limits};

pub struct Session<'a> {
    pub options: &'a Options,
    pub target: &'a Target,
    /// Holds source text and the spellings that the preprocessor makes.
    pub arena: &'a Bump,
    pub names: RefCell<Names<'a>>,
    pub sources: RefCell<Sources<'a>>,
    pub diagnostics: RefCell<Diagnostics>,
    pub watched_calls: RefCell<WatchedCalls>,
    pub watched_frames: RefCell<WatchedFrames>,
    /// For every `__DATE__` and `__TIME__`, once one has asked.
    pub start_time: OnceCell<SystemTime>,
    /// [`limits::NESTING`], or as much of it as the stack holds.
    pub max_nesting: u32,
    /// What each list of options for single functions came to.
    pub read_options: RefCell<FxHashMap<Symbol, Result<FunctionOptions, String>>>,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options, target: &'a Target, arena: &'a Bump) -> Self {
        Session {
            options,
            target,
            arena,
            names: RefCell::new(Names::new()),
            sources: RefCell::default(),
            diagnostics: RefCell::new(Diagnostics::new(options)),
            watched_calls: RefCell::default(),
            watched_frames: RefCell::default(),
            start_time: OnceCell::new(),
            max_nesting: limits::within_stack(limits::NESTING, options.stack_bytes),
            read_options: RefCell::default(),
        }
    }

    #[inline]
    pub fn intern(&self, spelling: &'a [u8]) -> Symbol {
        self.names.borrow_mut().intern(spelling)
    }

    /// The same for a token that has just been read at `pos`, which is an error if it is poisoned.
    #[inline]
    pub fn intern_token(&self, spelling: &'a [u8], pos: Pos) -> Symbol {
        let found = self.names.borrow().find(spelling);
        found.unwrap_or_else(|| {
            self.check_poison(spelling, pos);
            self.names.borrow_mut().insert(spelling)
        })
    }

    #[inline(never)]
    pub fn check_poison(&self, spelling: &[u8], pos: Pos) {
        if self.names.borrow().is_poisoned(spelling) {
            self.error(pos, format_args!("'{}' is poisoned", String::from_utf8_lossy(spelling)));
        }
    }

    /// Interns a spelling that does not live as long as the session.
    pub fn intern_copy(&self, spelling: &[u8]) -> Symbol {
        let found = self.names.borrow().find(spelling);
        found.unwrap_or_else(|| self.intern(self.arena.alloc_slice_copy(spelling)))
    }

    pub fn bytes(&self, symbol: Symbol) -> &'a [u8] {
        self.names.borrow().spelling(symbol)
    }

    /// The symbol's spelling for a message.
    pub fn text(&self, symbol: Symbol) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }

    pub fn spelling(&self, token: Token) -> &'a [u8] {
        if token.symbol.is_empty() {
            token.kind.spelling().as_bytes()
        } else {
            self.bytes(token.symbol)
        }
    }

    pub fn token_text(&self, token: Token) -> Cow<'a, str> {
        String::from_utf8_lossy(self.spelling(token))
    }

    pub fn locate(&self, pos: Pos) -> Location {
        self.sources.borrow().locate(pos)
    }

    /// A file's name as `__FILE__` gives it.
    pub fn mapped_file_name(&self, name: Symbol) -> Vec<u8> {
        let name = self.bytes(name);
        let mapped = self.options.file_prefix_map.iter().rev().find_map(|(old, new)| {
            name.strip_prefix(old.as_os_str().as_bytes())
                .map(|rest| [new.as_os_str().as_bytes(), rest].concat())
        });
        mapped.unwrap_or_else(|| name.to_vec())
    }

    /// The name of the source file, also when this is its preprocessed form.
    pub fn main_name(&self) -> Symbol {
        self.sources.borrow().main_name(self.options.preprocessed)
    }

    /// See [`Options::directory`]. gcc's marker for it is the second, and ends in two slashes.
    pub fn working_directory(&self) -> PathBuf {
        let marked = self.sources.borrow().marked_name(1).filter(|_| self.options.preprocessed);
        let folder = marked.and_then(|name| self.bytes(name).strip_suffix(b"//"));
        folder.map_or(self.options.directory.clone(), |bytes| OsStr::from_bytes(bytes).into())
    }

    /// Room for `length` bytes of source and what the lexer needs after them.
    pub fn text_buffer(&self, length: usize) -> &'a mut [u8] {
        self.arena.alloc_slice_fill_copy(length + 1 + PADDING, 0)
    }

    /// Registers a buffer from [`Self::text_buffer`] that has been filled.
    pub fn add_text_buffer(&self, buffer: &'a mut [u8], length: usize) -> TextId {
        let is_implied = !self.options.gnu && self.options.standard < Standard::C23;
        let trigraphs = (is_implied || self.options.trigraphs) && !self.options.preprocessed;
        self.sources.borrow_mut().add_text(buffer, length, trigraphs)
    }

    pub fn add_text(&self, bytes: &[u8]) -> TextId {
        let buffer = self.text_buffer(bytes.len());
        buffer[..bytes.len()].copy_from_slice(bytes);
        self.add_text_buffer(buffer, bytes.len())
    }

    /// Whether the target has this basic type.
    #[inline]
    pub fn has_type(&self, ty: Type) -> bool {
        match ty.soft_format() {
            Some(SoftFormat::Half) => self.target.c.half_floats.is_some(),
            Some(SoftFormat::Decimal(_)) => self.target.c.has_decimal_floats,
            None => true,
        }
    }

    pub fn char_is_signed(&self) -> bool {
        self.options.char_is_signed.unwrap_or(self.target.char_is_signed)
    }

    /// What is known of the C library's function of this name, unless the options forbid knowing.
    pub fn library_function(&self, name: Symbol) -> Option<LibraryFunction> {
        let (options, name) = (self.options, self.bytes(name));
        let is_disabled =
            || options.disabled_builtins.iter().any(|disabled| disabled.as_bytes() == name);
        let is_reserved = || options.gnu || editions::is_reserved(name, options.standard);
        builtins::library(name)
            .filter(|it| self.has_type(it.float))
            .filter(|_| options.builtins && options.hosted && !is_disabled() && is_reserved())
    }

    /// The instruction sets of a function for which no attribute or pragma chooses others.
    pub fn default_features(&self) -> Features {
        self.options.features.completed(self.target.baseline_features)
    }

    pub fn gnu89_inline(&self) -> bool {
        self.options.gnu89_inline || self.options.standard < Standard::C99
    }
}
