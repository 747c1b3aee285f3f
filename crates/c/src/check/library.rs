//! Functions of the C library: their types when a program has not declared them, and those that
//! are compiled in line.

use keel_ir::{Flags, Op, Type as IrType};
use smallvec::SmallVec;

use super::Checker;
use super::call::Arguments;
use crate::ast::{Address, Base, Definition, ExprId, ExprKind, GlobalId, Linkage, Primitive};
use crate::builder::Shared;
use crate::builtins::{self, Expansion, LibraryFunction};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Qualifiers, Type, TypeKind, widest_register};

impl Checker<'_> {
    /// The library function that `name` stands for, if that is `__builtin_` and the function's name.
    pub(super) fn library_builtin(&mut self, name: Symbol, pos: Pos) -> Option<GlobalId> {
        let name = self.session.bytes(name).strip_prefix(b"__builtin_")?;
        let ty =
            self.signature(builtins::library(name).filter(|it| self.session.has_type(it.float))?);
        Some(self.builder.hidden_function(self.session.intern(name), ty, pos))
    }

    pub(super) fn library_type(&mut self, name: Symbol) -> Option<Type> {
        self.session.library_function(name).map(|function| self.signature(function))
    }

    fn signature(&mut self, function: LibraryFunction) -> Type {
        let letters = function.signature.trim_end_matches('.');
        let types: SmallVec<[Type; 8]> =
            letters.bytes().map(|letter| self.signature_type(letter, function.float)).collect();
        self.unit.types.function(types[0], &types[1..], letters != function.signature, true)
    }

    fn signature_type(&mut self, letter: u8, float: Type) -> Type {
        let types = &mut self.builder.unit.types;
        let pointee = match (letter, types.kind(self.va_list)) {
            (b'v', _) => return Type::VOID,
            (b'i', _) => return Type::INT,
            (b'l', _) => return Type::LONG,
            (b'L', _) => return Type::LONG_LONG,
            (b'z', _) => return Type::SIZE,
            (b'D', _) => return Type::LONG_DOUBLE,
            (b'F', _) => return float,
            (b'C', _) => return types.complex(float),
            (b'a', TypeKind::Array(element, _)) => element,
            (b'a', _) => return self.va_list,
            (b'G', _) => float,
            (b'I', _) => Type::INT,
            (b's', _) => Type::CHAR,
            (b'S', _) => types.qualify(Type::CHAR, Qualifiers::CONST),
            (b'P', _) => types.qualify(Type::VOID, Qualifiers::CONST),
            _ => Type::VOID,
        };
        types.pointer(pointee)
    }

    /// What is known of the function, if it is the library's.
    pub(super) fn library_function(&self, id: GlobalId) -> Option<LibraryFunction> {
        let global = &self.unit.globals[id];
        if self.library.get(&global.name) == Some(&id) {
            return builtins::library(self.session.bytes(global.name));
        }
        let is_that_symbol = global.linkage == Linkage::External && global.name == global.link_name;
        self.session.library_function(global.name).filter(|_| is_that_symbol)
    }

    /// The library's function that a callee stands for, unless the unit defines it. Its contract gains
    /// what the library asks of the arguments.
    pub(super) fn adopt_library_function(&mut self, id: GlobalId) -> Option<LibraryFunction> {
        if !matches!(self.unit.globals[id].definition, Definition::None) {
            return None;
        }
        let known = self.library_function(id)?;
        let contract = &mut self.unit.globals[id].attributes.contract;
        contract.non_null = contract.non_null.with(known.non_null);
        Some(known)
    }

    /// Recognizes a call of a known function with the usual types, and gives its in-line code if it has any.
    pub(super) fn expand_library_call(
        &mut self,
        id: GlobalId,
        LibraryFunction { signature, float, marks, expansion, .. }: LibraryFunction,
        result: Type,
        arguments: &[ExprId],
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        if self.function.as_ref().is_some_and(|state| state.global == id) {
            return Ok(None);
        }
        let mut actual = std::iter::once(result)
            .chain(arguments.iter().map(|&argument| self.ty(argument)))
            .collect::<SmallVec<[Type; 8]>>()
            .into_iter();
        let matches = signature.bytes().all(|letter| {
            let expected = self.signature_type(letter, float);
            let types = self.types();
            actual.next().is_some_and(|ty| {
                ty.is(expected)
                    || (letter == b'F'
                        && expansion == Some(Expansion::SignBit)
                        && types.is_float(ty))
                    || (types.is_scalar(ty)
                        && types.ir_type(ty) == types.ir_type(expected)
                        && ty.soft_format() == expected.soft_format())
            })
        });
        if !matches || actual.next().is_some() {
            return Ok(None);
        }
        self.unit.globals[id].library_marks = marks;
        let name = self.session.text(self.unit.globals[id].name);
        if let Some(folded) = self.fold_call(&name, result, arguments, pos) {
            return Ok(Some(self.retype(folded, result)));
        }
        let Some(expansion) = expansion else { return Ok(None) };
        let expanded = self.expand(expansion, id, result, arguments, pos)?;
        Ok(expanded.map(|expanded| self.retype(expanded, result)))
    }

    fn expand(
        &mut self,
        expansion: Expansion,
        function: GlobalId,
        result: Type,
        arguments: &[ExprId],
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        let first = arguments[0];
        let is_ieee_word = matches!(self.ir_type(first), IrType::F32 | IrType::F64);
        Ok(Some(match expansion {
            Expansion::Memory(op) => self.memory_operation(op, arguments, pos),
            Expansion::CheckedMemory(op) => {
                self.checked_memory_operation(op, function, arguments, pos)
            }
            Expansion::Alloca => self.alloca(
                first,
                widest_register(self.session, self.session.default_features()),
                pos,
            ),
            Expansion::Absolute if self.types().is_float(result) => {
                self.unary(Op::FAbs, Flags::NONE, first, pos)
            }
            Expansion::Absolute => self.integer_absolute(first, pos),
            Expansion::SquareRoot if is_ieee_word => self.square_root(function, first, pos),
            Expansion::SquareRoot => return Ok(None),
            Expansion::Whole => match self.kind(first) {
                ExprKind::Convert(inner) if self.types().is_integer(self.ty(inner)) => first,
                _ => return Ok(None),
            },
            Expansion::CopySign => self.copy_sign(first, arguments[1], pos),
            Expansion::SignBit => self.sign_bit(first, pos),
            Expansion::ComplexPart(index) => self.complex_part(first, index, pos)?,
            Expansion::Conjugate => self.unary_operator(Kind::Tilde, first, pos)?,
        }))
    }

    /// The rest of the string literal that a pointer points into.
    pub(super) fn literal_bytes(&self, pointer: ExprId) -> Option<&[u8]> {
        let Address { base: Base::String(string), addend } = self.static_address(pointer)? else {
            return None;
        };
        self.unit.strings[string].bytes.get(usize::try_from(addend).ok()?..)
    }

    /// The text that a pointer into a string literal points to, without its terminator.
    pub(super) fn literal_text(&self, pointer: ExprId) -> Option<&[u8]> {
        let rest = self.literal_bytes(pointer)?;
        Some(&rest[..memchr::memchr(0, rest)?])
    }

    fn memory_operation(&mut self, op: Op, arguments: &[ExprId], pos: Pos) -> ExprId {
        let source = if op == Op::MemSet {
            self.convert(arguments[1], Type::UNSIGNED_CHAR)
        } else {
            arguments[1]
        };
        self.primitive(
            Primitive::Memory(op),
            &[arguments[0], source, arguments[2]],
            Type::VOID_POINTER,
            pos,
        )
    }

    /// Leaves the check to the library only where it can fail.
    fn checked_memory_operation(
        &mut self,
        op: Op,
        function: GlobalId,
        arguments: &[ExprId],
        pos: Pos,
    ) -> ExprId {
        let mut shared = Shared::new();
        let arguments: Arguments =
            arguments.iter().map(|&argument| self.share(argument, &mut shared)).collect();
        let fits = self.compare(Op::ULe, false, arguments[2], arguments[3], pos);
        let fits = self.expect(fits, true);
        let unchecked = self.memory_operation(op, &arguments, pos);
        let callee = self.global(function, pos);
        let checked = self.plain_call(callee, &arguments, Type::VOID_POINTER, pos);
        let result = self.select(fits, unchecked, checked, pos);
        self.with_shared(&shared, result)
    }

    /// Only a negative argument needs the library, to set `errno`.
    fn square_root(&mut self, function: GlobalId, value: ExprId, pos: Pos) -> ExprId {
        if !self.options.floats.sets_errno {
            return self.unary(Op::FSqrt, Flags::NONE, value, pos);
        }
        let ty = self.ty(value).unqualified();
        let mut shared = Shared::new();
        let value = self.share(value, &mut shared);
        let zero = self.constant(ty, 0, pos);
        let is_negative = self.compare_quietly(Op::FLt, false, value, zero, pos);
        let is_negative = self.expect(is_negative, false);
        let callee = self.global(function, pos);
        let (slow, fast) = (
            self.plain_call(callee, &[value], ty, pos),
            self.unary(Op::FSqrt, Flags::NONE, value, pos),
        );
        let result = self.select(is_negative, slow, fast, pos);
        self.with_shared(&shared, result)
    }
}
