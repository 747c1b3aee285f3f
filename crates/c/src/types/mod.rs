//! C types. They are interned: a [`Type`] is a small handle with qualifiers, and what is asked most
//! often (size, alignment, IR type) is one array look-up away.

mod bit_precise;
mod compatible;
mod equivalent;
mod handle;
mod microsoft;
mod padding;
mod record;
mod spell;
mod vector;
mod written;

use cranelift_entity::{PrimaryMap, entity_impl};
use keel_ir::{Convention, Type as IrType};
use rustc_hash::FxHashMap;

pub use bit_precise::{LIMB_BITS, WIDEST_BIT_PRECISE};
use handle::BASIC_TYPES;
pub use handle::{LARGEST_BASIC_ALIGN, Qualifiers, Type, TypeId};
pub use padding::Padding;
pub use record::{BitField, Field, FieldId, Member, Record, RecordLayout, widest_register};
use written::Spelling;
pub use written::{Typedef, Written};

use crate::ast::LocalId;
use crate::attributes::{ArgumentSet, Format};
use crate::names::Symbol;
use crate::session::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EnumId(u32);
entity_impl!(EnumId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Integer,
    BitPrecise { width: u32, signed: bool },
    Float,
    Enum(EnumId),
    Pointer(Type),
    Array(Type, Length),
    Function(FunctionType),
    Record(RecordId),
    Complex(Type),
    Vector(Type, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    Unknown,
    /// Held by a nameless local of type `size_t`.
    Variable(LocalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    first_parameter: u32,
    parameter_count: u32,
    pub variadic: bool,
    pub prototyped: bool,
    pub convention: Convention,
    /// The numbers of an `alloc_size` attribute.
    pub allocation_size: Option<[u8; 2]>,
    /// From `format`, for calls through a pointer.
    pub format: Option<Format>,
    /// From `nonnull` on a typedef or a pointer. A function has it among its attributes.
    pub non_null: ArgumentSet,
}

#[derive(Clone, Copy)]
struct TypeData {
    kind: TypeKind,
    /// Zero if incomplete or variable; one for `void` and functions, as GNU pointer arithmetic has it.
    size: u64,
    align: u32,
    /// `Void` unless the type is scalar.
    ir_type: IrType,
    signed: bool,
    complete: bool,
    /// Whether an array in its derivation, or in a member's, has a variable length.
    variably_modified: bool,
    /// How many derivations and records deep it is; walks over types recurse no deeper.
    depth: u32,
}

pub struct Enum {
    pub tag: Symbol,
    pub underlying: Type,
    pub values: Vec<(Symbol, i128)>,
    pub may_alias: bool,
}

pub struct Types {
    data: PrimaryMap<TypeId, TypeData>,
    derived: FxHashMap<TypeKind, TypeId>,
    spellings: Vec<Spelling>,
    derived_spellings: FxHashMap<(TypeId, Written), Written>,
    parameters: Vec<Type>,
    pub records: PrimaryMap<RecordId, Record>,
    pub fields: PrimaryMap<FieldId, Field>,
    pub enums: PrimaryMap<EnumId, Enum>,
    /// Each member's name, in every record that it can be reached from without naming another.
    members: FxHashMap<(RecordId, Symbol), FieldId>,
    largest_vector_align: u32,
    wide_integer_align: u32,
}

impl Types {
    pub fn new(session: &Session<'_>) -> Types {
        let mut types = Types {
            data: PrimaryMap::new(),
            derived: FxHashMap::default(),
            spellings: Vec::new(),
            derived_spellings: FxHashMap::default(),
            parameters: Vec::new(),
            records: PrimaryMap::new(),
            fields: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            members: FxHashMap::default(),
            largest_vector_align: session.target.largest_vector_align,
            wide_integer_align: session.target.c.wide_integer_align.unwrap_or(LIMB_BITS / 8),
        };
        for &(ty, _, ir_type, signed) in BASIC_TYPES {
            let ir_type = if ir_type == IrType::F80 { session.target.long_double } else { ir_type };
            let kind = match ir_type {
                IrType::Void => TypeKind::Void,
                _ if ir_type.is_int() && !ty.is_half() => TypeKind::Integer,
                _ => TypeKind::Float,
            };
            let signed = if ty == Type::CHAR { session.char_is_signed() } else { signed };
            types.data.push(TypeData {
                signed,
                complete: ty != Type::VOID,
                ..TypeData::scalar(kind, ir_type)
            });
        }
        types.pointer(Type::VOID);
        // `nullptr_t` behaves as `void *` does, but is another type.
        types.data.push(TypeData::scalar(TypeKind::Pointer(Type::VOID), IrType::Ptr));
        types
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        match self.data[ty.id].kind {
            TypeKind::Pointer(pointee) => TypeKind::Pointer(self.inner_as_written(ty, pointee)),
            TypeKind::Array(element, length) => {
                TypeKind::Array(self.inner_as_written(ty, element), length)
            }
            kind => kind,
        }
    }

    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.data[ty.id].size
    }

    #[inline]
    pub fn align(&self, ty: Type) -> u32 {
        let data = &self.data[ty.id];
        match ty.alignment {
            Some(alignment) => alignment.applied_to(data.align),
            None if ty.has(Qualifiers::ATOMIC) && IrType::int_of_bytes(data.size).is_some() => {
                data.align.max(data.size as u32)
            }
            None => data.align,
        }
    }

    /// The IR type of a scalar; `Void` for any other type.
    #[inline]
    pub fn ir_type(&self, ty: Type) -> IrType {
        self.data[ty.id].ir_type
    }

    #[inline]
    pub fn is_signed(&self, ty: Type) -> bool {
        self.data[ty.id].signed
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        self.data[ty.id].complete
    }

    pub fn is_variably_modified(&self, ty: Type) -> bool {
        self.data[ty.id].variably_modified
    }

    pub fn depth(&self, ty: Type) -> u32 {
        self.data[ty.id].depth
    }

    pub fn has_variable_size(&self, ty: Type) -> bool {
        self.is_variably_modified(ty)
            && match self.kind(ty) {
                TypeKind::Array(_, Length::Variable(_)) => true,
                TypeKind::Array(element, _) => self.has_variable_size(element),
                _ => self.size_holder(ty).is_some(),
            }
    }

    /// Enums and `_Bool` included.
    #[inline]
    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(
            self.data[ty.id].kind,
            TypeKind::Integer | TypeKind::Enum(_) | TypeKind::BitPrecise { .. }
        )
    }

    #[inline]
    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.data[ty.id].kind, TypeKind::Float)
    }

    #[inline]
    pub fn is_pointer(&self, ty: Type) -> bool {
        self.ir_type(ty) == IrType::Ptr
    }

    /// An integer or a real floating type.
    #[inline]
    pub fn is_real(&self, ty: Type) -> bool {
        self.is_integer(ty) || self.is_float(ty)
    }

    /// Whether a value of the type is one IR value: C's scalars, but for the complex and the wide ones.
    #[inline]
    pub fn is_scalar(&self, ty: Type) -> bool {
        self.ir_type(ty) != IrType::Void
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_real(ty) || self.is_complex(ty)
    }

    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Complex(_))
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Vector(..))
    }

    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..))
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Function(_))
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(pointee) = self.kind(ty) { Some(pointee) } else { None }
    }

    pub fn as_function(&self, ty: Type) -> Option<FunctionType> {
        if let TypeKind::Function(function) = self.kind(ty) { Some(function) } else { None }
    }

    pub fn as_record(&self, ty: Type) -> Option<RecordId> {
        if let TypeKind::Record(record) = self.kind(ty) { Some(record) } else { None }
    }

    /// The type and number of the parts of a complex or vector type.
    pub fn lanes(&self, ty: Type) -> Option<(Type, u32)> {
        match self.kind(ty) {
            TypeKind::Complex(part) => Some((part, 2)),
            TypeKind::Vector(element, count) => Some((element, count)),
            _ => None,
        }
    }

    /// An enum's underlying type; any other type itself.
    pub fn underlying(&self, ty: Type) -> Type {
        if let TypeKind::Enum(id) = self.kind(ty) { self.enums[id].underlying } else { ty }
    }

    /// What is left of a type when no array is.
    pub fn innermost_element(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    pub fn parameters(&self, function: FunctionType) -> &[Type] {
        &self.parameters[function.first_parameter as usize..][..function.parameter_count as usize]
    }

    /// Adds qualifiers; those of an array go to its elements.
    pub fn qualify(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        if qualifiers.is_empty() {
            return ty;
        }
        match self.kind(ty) {
            TypeKind::Array(element, length) => {
                let element = self.qualify(element, qualifiers);
                ty.reshaped(self.array(element, length))
            }
            TypeKind::Function(_) => ty,
            _ if ty.qualifiers.contains(qualifiers) => ty,
            _ => {
                let qualified = Type { qualifiers: ty.qualifiers | qualifiers, ..ty };
                let size = self.size(ty);
                // An atomic type gets back the alignment that a typedef has taken from it.
                let is_too_loose = qualified.has(Qualifiers::ATOMIC)
                    && IrType::int_of_bytes(size).is_some()
                    && u64::from(self.align(qualified)) < size;
                if is_too_loose { qualified.aligned(size as u32) } else { qualified }
            }
        }
    }

    /// Drops all qualifiers, also those of an array's elements.
    pub fn unqualify(&mut self, ty: Type) -> Type {
        let TypeKind::Array(element, length) = self.kind(ty) else { return ty.unqualified() };
        let element = self.unqualify(element);
        ty.reshaped(self.array(element, length))
    }

    pub fn pointer(&mut self, pointee: Type) -> Type {
        self.derive(TypeKind::Pointer(pointee), pointee, |kind, _| {
            TypeData::scalar(kind, IrType::Ptr)
        })
    }

    /// The caller has checked that the size is within the limit.
    pub fn array(&mut self, element: Type, length: Length) -> Type {
        // As in gcc, `_Atomic` adds nothing to an array's alignment.
        let align = self.align(element.unqualified());
        self.derive(TypeKind::Array(element, length), element, |kind, element| {
            let count = if let Length::Fixed(count) = length { count } else { 0 };
            TypeData {
                complete: length != Length::Unknown,
                variably_modified: matches!(length, Length::Variable(_)),
                ..TypeData::aggregate(kind, element.size * count, align)
            }
        })
    }

    pub fn complex(&mut self, part: Type) -> Type {
        self.derive(TypeKind::Complex(part.bare()), part, |kind, part| {
            TypeData::aggregate(kind, 2 * part.size, part.align)
        })
    }

    pub fn vector(&mut self, element: Type, count: u32) -> Type {
        let largest_align = self.largest_vector_align;
        self.derive(TypeKind::Vector(element.bare(), count), element, |kind, element| {
            let size = element.size * u64::from(count);
            TypeData::aggregate(kind, size, largest_align.min(size as u32))
        })
    }

    /// Function types are not shared: most are declared once and never compared.
    pub fn function(
        &mut self,
        result: Type,
        parameters: &[Type],
        variadic: bool,
        prototyped: bool,
    ) -> Type {
        let (first_parameter, parameter_count) =
            (self.parameters.len() as u32, parameters.len() as u32);
        self.parameters.extend_from_slice(parameters);
        let kind = TypeKind::Function(FunctionType {
            result,
            first_parameter,
            parameter_count,
            variadic,
            prototyped,
            convention: Convention::Standard,
            allocation_size: None,
            format: None,
            non_null: ArgumentSet::default(),
        });
        let depth =
            parameters.iter().fold(self.depth(result), |depth, &ty| depth.max(self.depth(ty))) + 1;
        let variably_modified = self.is_variably_modified(result);
        Type::plain(self.data.push(TypeData {
            complete: false,
            variably_modified,
            depth,
            ..TypeData::aggregate(kind, 1, 1)
        }))
    }

    /// Whether it is an array of characters, of any dimensions.
    pub fn is_text(&self, ty: Type) -> bool {
        self.is_array(ty) && self.ir_type(self.innermost_element(ty)) == IrType::I8
    }

    /// A function, or a pointer to one, with this `alloc_size` and `format`. Any other type stays
    /// as it is.
    pub fn with_call_attributes(
        &mut self,
        ty: Type,
        allocation_size: Option<[u8; 2]>,
        format: Option<Format>,
    ) -> Type {
        if allocation_size.is_none() && format.is_none() {
            return ty;
        }
        self.with_changed_function(ty, |function| FunctionType {
            allocation_size: allocation_size.or(function.allocation_size),
            format: format.or(function.format),
            ..function
        })
    }

    /// The same for a calling convention.
    pub fn with_convention(&mut self, ty: Type, convention: Convention) -> Type {
        self.with_changed_function(ty, |function| FunctionType { convention, ..function })
    }

    /// The same for `nonnull`.
    pub fn with_non_null(&mut self, ty: Type, more: ArgumentSet) -> Type {
        self.with_changed_function(ty, |it| FunctionType { non_null: it.non_null.with(more), ..it })
    }

    fn with_changed_function(
        &mut self,
        ty: Type,
        change: impl FnOnce(FunctionType) -> FunctionType,
    ) -> Type {
        let callee = self.pointee(ty).unwrap_or(ty);
        let Some(function) = self.as_function(callee) else { return ty };
        let kind = TypeKind::Function(change(function));
        if kind == TypeKind::Function(function) {
            return ty;
        }
        let marked = Type::plain(self.data.push(TypeData { kind, ..self.data[callee.id] }));
        let marked = if callee.is(ty) { marked } else { self.pointer(marked) };
        ty.reshaped(marked)
    }

    fn derive(
        &mut self,
        kind: TypeKind,
        from: Type,
        describe: impl FnOnce(TypeKind, &TypeData) -> TypeData,
    ) -> Type {
        let derived = Type::plain(*self.derived.entry(kind).or_insert_with(|| {
            let from = &self.data[from.id];
            let mut data = describe(kind, from);
            data.variably_modified |= from.variably_modified;
            data.depth = from.depth + 1;
            self.data.push(data)
        }));
        self.derived_as_written(derived, from)
    }

    /// A new enum. Until it is completed it behaves as `unsigned int`, as in gcc.
    pub fn declare_enum(&mut self, tag: Symbol) -> Type {
        let kind = TypeKind::Enum(self.enums.push(Enum {
            tag,
            underlying: Type::UNSIGNED,
            values: Vec::new(),
            may_alias: false,
        }));
        Type::plain(
            self.data.push(TypeData { complete: false, ..TypeData::scalar(kind, IrType::I32) }),
        )
    }

    pub fn complete_enum(&mut self, ty: Type, underlying: Type) {
        let kind = self.kind(ty);
        if let TypeKind::Enum(id) = kind {
            self.enums[id].underlying = underlying;
            self.data[ty.id] = TypeData { kind, ..self.data[underlying.id] };
        }
    }
}

impl TypeData {
    fn scalar(kind: TypeKind, ir_type: IrType) -> TypeData {
        TypeData { ir_type, ..TypeData::aggregate(kind, ir_type.align().into(), ir_type.align()) }
    }

    fn aggregate(kind: TypeKind, size: u64, align: u32) -> TypeData {
        let ir_type = IrType::Void;
        TypeData {
            kind,
            size,
            align,
            ir_type,
            signed: false,
            complete: true,
            variably_modified: false,
            depth: 0,
        }
    }
}
