//! A checked translation unit: what the checker builds and lowering reads.
//!
//! Nodes live in arrays and name each other by `u32` handles. Every expression has a type, every
//! conversion is explicit, and constants are already folded. Operators are the IR's, on scalars of
//! one type: the checker has scaled pointer arithmetic and taken complex arithmetic apart, and
//! vector arithmetic too where the target has no instructions for it. An lvalue that stands
//! where a value is wanted is read.

use std::marker::PhantomData;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use keel_ir::{AtomicOp, Chunk, Flags, Op, Ordering, SizeQuery};
use rustc_hash::FxHashMap;

use crate::attributes::{ArgumentSet, Attributes, Marks};
use crate::diagnostics::Extent;
use crate::environment::{Chain, Environment, Nest};
use crate::intrinsics::Intrinsic;
use crate::names::Symbol;
use crate::sanitizers::Written;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{BitField, FieldId, Type, Types};

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}

handles!(ExprId StmtId LocalId GlobalId LabelId StringId InitId SwitchId AsmId);

/// A run of items in a [`Lists`].
#[derive(Clone, Copy, Debug)]
pub struct List<T> {
    start: u32,
    length: u32,
    item: PhantomData<T>,
}

pub struct Lists<T>(Vec<T>);

impl<T: Copy> Lists<T> {
    pub fn add(&mut self, items: &[T]) -> List<T> {
        let start = self.0.len() as u32;
        self.0.extend_from_slice(items);
        List { start, length: items.len() as u32, item: PhantomData }
    }
}

impl<T> std::ops::Index<List<T>> for Lists<T> {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &self.0[list.start as usize..][..list.length as usize]
    }
}

pub struct Unit {
    pub types: Types,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub expr_lists: Lists<ExprId>,
    pub stmts: PrimaryMap<StmtId, Stmt>,
    pub stmt_lists: Lists<StmtId>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub labels: PrimaryMap<LabelId, Label>,
    pub strings: PrimaryMap<StringId, StringLiteral>,
    pub initializers: PrimaryMap<InitId, Initializer>,
    pub switches: PrimaryMap<SwitchId, Switch>,
    pub asms: PrimaryMap<AsmId, Asm>,
    pub top_level_asm: Vec<u8>,
    /// The library functions that the program has given other symbols, with those.
    pub renamed_routines: Vec<(Symbol, Symbol)>,
    /// The place of each piece of that, and how many bytes come before it.
    pub asm_starts: Vec<(Pos, usize)>,
    /// Whether anything asks for the size of an object, so that the IR must tell of sizes.
    pub measures_objects: bool,
    /// For coverage: the `:` of each `?`.
    pub colons: FxHashMap<Pos, Pos>,
    /// Empty unless a sanitizer is on.
    pub written: FxHashMap<ExprId, Written>,
}

impl Unit {
    pub fn new(types: Types) -> Unit {
        Unit {
            types,
            exprs: PrimaryMap::new(),
            expr_lists: Lists(Vec::new()),
            stmts: PrimaryMap::new(),
            stmt_lists: Lists(Vec::new()),
            locals: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            strings: PrimaryMap::new(),
            initializers: PrimaryMap::new(),
            switches: PrimaryMap::new(),
            asms: PrimaryMap::new(),
            top_level_asm: Vec::new(),
            renamed_routines: Vec::new(),
            asm_starts: Vec::new(),
            measures_objects: false,
            colons: Default::default(),
            written: FxHashMap::default(),
        }
    }

    /// The arguments of a call of `callee` that must not be null, if they are pointers.
    pub fn non_null_arguments(&self, callee: ExprId) -> ArgumentSet {
        let Expr { kind, ty, .. } = self.exprs[callee];
        let function = self.types.as_function(self.types.pointee(ty).unwrap_or(ty));
        let of_type = function.map(|it| it.non_null).unwrap_or_default();
        match kind {
            ExprKind::Global(id) => of_type.with(self.globals[id].attributes.contract.non_null),
            _ => of_type,
        }
    }

    /// A constant's bits, zero-extended.
    #[inline]
    pub fn constant(&self, expr: ExprId) -> Option<u128> {
        if let ExprKind::Constant(bits) = self.exprs[expr].kind { Some(bits.0) } else { None }
    }
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub pos: Pos,
    pub phrase: Phrase,
    pub constancy: Constancy,
}

/// How near an expression is, as it was written, to an integer constant expression.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constancy {
    /// It may have been folded all the same.
    None,
    /// It may be an operand of one that does not evaluate it, as `1 / 0` and `(1, 2)` may.
    Unevaluated,
    /// It is one, or one that is cast to a pointer, or a floating literal.
    Strict,
    /// An answer of `__builtin_constant_p`. As a condition, it lets the chosen arm count if that folds.
    Inquiry,
}

/// How an expression was written, for messages.
#[derive(Clone, Copy)]
pub struct Phrase {
    pub extent: Extent,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A binary operator or an assignment, without parentheses around it.
    Operator(Kind),
    /// A `!`, likewise.
    Negation,
    Other,
}

/// 128 bits that do not raise the alignment, and with it the size, of every node.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Bits(pub u128);

#[derive(Clone, Copy)]
pub enum ExprKind {
    /// Of an integer, floating or pointer type.
    Constant(Bits),

    Local(LocalId),
    Global(GlobalId),
    String(StringId),
    Deref(ExprId),
    Member(ExprId, FieldId),
    /// The part of an array, vector or complex number at a byte offset of type `long`; or a record,
    /// moved to the origin of a member that follows one of variable size.
    Element(ExprId, ExprId),
    CompoundLiteral(LocalId, InitId),

    Address(ExprId),
    LabelAddress(LabelId),
    /// From one scalar type to another, to `void`, or to the operand's own type, to make an rvalue.
    Convert(ExprId),
    /// The same bytes as another type of their size.
    Reinterpret(ExprId),
    Unary(Op, Flags, ExprId),
    /// Both operands have the result's IR type, but for the offset of a `PtrAdd`.
    Binary(Op, Flags, ExprId, ExprId),
    /// Gives 0 or 1, like the next three. The operands are evaluated in order, then exchanged if `swapped`.
    Compare {
        op: Op,
        swapped: bool,
        left: ExprId,
        right: ExprId,
    },
    Not(ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// Stores `result`, in which `Bound(target)` is the old value. Gives the old value if `postfix`.
    Update {
        target: ExprId,
        result: ExprId,
        postfix: bool,
    },
    /// Evaluates the first operand once; in the second, `Bound` of it is that value.
    Let(ExprId, ExprId),
    Bound(ExprId),
    /// A vector or complex number made of these parts.
    Compose(List<ExprId>),
    Call(ExprId, List<ExprId>),
    Primitive(Primitive, List<ExprId>),
    Vector(VectorOp, List<ExprId>),
    /// A statement expression: the statements, then the value, in one scope.
    Statements(List<StmtId>, Option<ExprId>),
}

impl ExprKind {
    /// Whether it is one of the operators that give 0 or 1.
    pub fn is_test(self) -> bool {
        matches!(self, Self::Compare { .. } | Self::Not(_) | Self::And(..) | Self::Or(..))
    }
}

/// A built-in operation that is not an operator, and that every target has. Arguments have been converted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Primitive {
    /// The argument, which is likely to be true, or false.
    Expect(bool),
    IsConstant,
    ObjectSize(SizeQuery),
    Trap,
    Unreachable,
    Alloca(u32),
    FrameAddress,
    ReturnAddress,
    /// The data of an [`Op::Prefetch`].
    Prefetch(u8),
    VaStart,
    VaArg(keel_ir::Convention),
    /// As a call's last argument: the variadic arguments of the inline function that makes the call.
    VaArgPack,
    VaArgPackLength,
    /// `MemCopy`, `MemMove` or `MemSet`; gives the destination.
    Memory(Op),
    /// Of what the first argument points to, which has as many bytes as the second says.
    ClearPadding,
    /// Whether the operation overflows in its arguments' type.
    Overflows(Op),
    AtomicLoad(Ordering),
    AtomicStore(Ordering),
    /// Gives the old value, like the next.
    AtomicUpdate(AtomicOp, Ordering),
    CompareExchange(Ordering),
    /// Those two for a `__sync` built-in on 16 bytes.
    WideSyncUpdate(AtomicOp),
    WideSyncSwap,
    Fence(Ordering),
    /// Fills the environment of this inner function, at the argument's address.
    Capture(GlobalId),
    /// `__builtin_setjmp` and `__builtin_longjmp`, with just the buffer's address.
    SetJump,
    LongJump,
}

impl Primitive {
    /// Whether it only computes a value from its arguments.
    pub fn is_pure(self) -> bool {
        use Primitive::*;
        matches!(self, Expect(_) | IsConstant | ObjectSize(_) | Overflows(_) | VaArgPackLength)
    }
}

/// An operation on whole vectors, or one of the target's instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VectorOp {
    /// On one or two operands. A scalar stands for a vector full of it.
    Lanewise {
        op: Op,
        swapped: bool,
    },
    Convert,
    /// Operands: a mask, the bits for its ones, the bits for its zeros.
    Blend,
    /// Operands: one or two vectors of one type, and an index as wide as their lanes for each lane.
    Shuffle,
    /// `Op::Instruction` or `Op::EffectInstruction`. The first operand is its name.
    Instruction(Op),
}

#[derive(Clone, Copy)]
pub struct Stmt {
    pub kind: StmtKind,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub enum StmtKind {
    Expr(ExprId),
    /// The point at which a local comes into scope.
    Declare(LocalId, Option<InitId>),
    /// Allocates an object of variable size, of this many bytes.
    DeclareArray(LocalId, ExprId),
    /// Does nothing but show a debugger the scope.
    DeclareStatic(GlobalId),
    Block(List<StmtId>),
    If(ExprId, StmtId, Option<StmtId>),
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
        tests_first: bool,
        /// From `#pragma GCC unroll`, or zero.
        unroll: u16,
    },
    Switch(SwitchId, StmtId),
    /// A named label, a `case` or a `default`. What it labels is the next statement.
    Label(LabelId),
    Goto(LabelId),
    GotoAddress(ExprId),
    Break,
    Continue,
    Return(Option<ExprId>),
    Asm(AsmId),
}

impl StmtKind {
    pub fn is_declaration(self) -> bool {
        matches!(
            self,
            StmtKind::Declare(..) | StmtKind::DeclareArray(..) | StmtKind::DeclareStatic(_)
        )
    }
}

/// What a declaration has declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Declared {
    Typedef,
    Local(LocalId),
    Global(GlobalId),
}

pub struct StringLiteral {
    /// In the target's byte order, terminator included.
    pub bytes: Vec<u8>,
    pub align: u32,
}

pub struct Switch {
    pub value: ExprId,
    /// The value's, before its promotion.
    pub written_type: Type,
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
}

/// The bounds are bit patterns of the promoted type of the switch's value.
pub struct Case {
    pub low: u128,
    pub high: u128,
    pub label: LabelId,
}

pub struct Label {
    pub name: Symbol,
    /// Of its definition, or else of its first use.
    pub pos: Pos,
    pub defined: bool,
    /// The innermost guard in scope at the label; see [`Local::outer_guard`].
    pub guard: Option<LocalId>,
    /// The function that it is in.
    pub function: GlobalId,
    /// Counts the function's labels whose addresses are taken.
    pub number: Option<u32>,
    /// Of a `__label__`: where nested functions find its place.
    pub buffer: Option<LocalId>,
}

#[derive(Clone, Copy)]
pub struct Local {
    pub name: Symbol,
    pub pos: Pos,
    pub ty: Type,
    /// From `aligned` and `_Alignas`; zero if there is none.
    pub align: u32,
    /// Whether the address of it, or of a part of it, is taken.
    pub address_taken: bool,
    /// Whether anything but its initializer writes it.
    pub assigned: bool,
    /// Whether anything but `++`, `--` and compound assignments does.
    pub replaced: bool,
    pub is_register: bool,
    /// From `uninitialized`, which exempts it from `-ftrivial-auto-var-init=`.
    pub is_never_filled: bool,
    /// Whether a jump may enter its scope without passing its declaration.
    pub bypassed: bool,
    /// Of a variable-length array: its scope takes memory from the stack that must outlive it.
    pub keeps_stack: bool,
    /// From `register int x asm("name")`.
    pub register_name: Symbol,
    /// The call that its `cleanup` attribute asks for.
    pub cleanup: Option<ExprId>,
    /// A *guard* is a local whose scope a jump cannot simply leave or enter: it has a cleanup or a
    /// variably modified type. This is the innermost one in scope at the declaration.
    pub outer_guard: Option<LocalId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    /// A `static` in a block, a nested function, a compound literal outside a block, or what the checker made.
    None,
}

pub struct Global {
    pub name: Symbol,
    /// The name in the object file, which `asm("name")` can change.
    pub link_name: Symbol,
    pub pos: Pos,
    pub ty: Type,
    pub linkage: Linkage,
    pub thread_local: bool,
    pub attributes: Attributes,
    /// What its name promises, once a call has had the types of the C library's function of that name.
    pub library_marks: Marks,
    /// The compiler declared it, as for a `__builtin_` name, and not the program.
    pub is_builtin: bool,
    pub definition: Definition,
    /// Whether any declaration says `inline`.
    pub inline: bool,
    /// Whether the declarations ask for an external definition under C99's rules for `inline`.
    pub external_in_c99: bool,
    /// Whether they do under GNU89's rules.
    pub external_in_gnu89: bool,
    /// For a function from the target's tables, which is lowered in place of each call.
    pub intrinsic: Option<Box<Intrinsic>>,
    /// Of a nested function.
    pub chain: Option<Chain>,
}

impl Global {
    pub fn new(name: Symbol, pos: Pos, ty: Type, linkage: Linkage) -> Global {
        Global {
            name,
            link_name: name,
            pos,
            ty,
            linkage,
            thread_local: false,
            attributes: Attributes::default(),
            library_marks: Marks::empty(),
            is_builtin: false,
            definition: Definition::None,
            inline: false,
            external_in_c99: false,
            external_in_gnu89: false,
            intrinsic: None,
            chain: None,
        }
    }

    fn has_gnu89_rules(&self, gnu89_inline: bool) -> bool {
        gnu89_inline || self.attributes.has(Marks::GNU_INLINE)
    }

    /// Whether the function is GNU's `extern inline`, which another definition may replace.
    pub fn is_replaceable(&self, gnu89_inline: bool) -> bool {
        self.has_gnu89_rules(gnu89_inline) && self.is_inline_only(gnu89_inline)
    }

    /// Whether this unit has the real body or contents.
    pub fn is_defined_here(&self, gnu89_inline: bool) -> bool {
        !matches!(self.definition, Definition::None) && !self.is_inline_only(gnu89_inline)
    }

    /// Whether it is another name for a definition. A `weakref` only refers to one.
    pub fn is_alias(&self) -> bool {
        !self.attributes.alias.is_empty() && !self.attributes.has(Marks::WEAK_REFERENCE)
    }

    /// Whether the function's body serves only for inlining, and the real one is elsewhere.
    pub fn is_inline_only(&self, gnu89_inline: bool) -> bool {
        let external = if self.has_gnu89_rules(gnu89_inline) {
            self.external_in_gnu89
        } else {
            self.external_in_c99
        };
        self.inline && self.linkage == Linkage::External && !external
    }
}

pub enum Definition {
    None,
    /// Declared without `extern` or an initializer.
    Tentative,
    Data(Box<Image>),
    Function(Box<Function>),
}

#[derive(Clone)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    pub body: List<StmtId>,
    /// The indices of its locals, among others that no function uses.
    pub locals: Range<usize>,
    pub labels: Range<usize>,
    /// The labels whose addresses are taken, in the order of their [`Label::number`]s.
    pub address_labels: Vec<LabelId>,
    /// The closing brace.
    pub end: Pos,
    /// Whether it uses `__builtin_va_arg_pack`, and so exists only where it is called.
    pub forwards_arguments: bool,
    /// Of an inner function. The locals that it captures are not among its own.
    pub environment: Option<Box<Environment>>,
    pub nest: Nest,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub local: LocalId,
    /// Differs from the local's type in an old-style definition.
    pub passed_as: Type,
}

/// How an object gets its first value: whatever no item sets is zero, and later items win.
#[derive(Default)]
pub struct Initializer {
    pub items: Vec<InitItem>,
    /// Range designators repeat these as `Bound`. Each is evaluated for the first item that has it.
    pub shared: Vec<ExprId>,
    /// Whether an item may overlap an earlier one.
    pub overlaps: bool,
    /// The size of the elements that a flexible array member is given.
    pub flexible_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct InitItem {
    pub offset: u64,
    /// Of a string, the bytes that fit; of a bit-field, its unit's.
    pub size: u64,
    pub bits: Option<BitField>,
    /// `None` sets the bytes back to zero.
    pub value: Option<ExprId>,
}

/// The first contents of an object with static storage.
#[derive(Default)]
pub struct Image {
    /// May exceed the type's size, by the elements of a flexible array member.
    pub size: u64,
    pub chunks: Vec<Chunk>,
    /// Sorted by offset.
    pub addresses: Vec<(u64, Address)>,
}

/// A value that only the linker knows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Global(GlobalId),
    String(StringId),
    Label(LabelId),
    LabelDifference { label: LabelId, origin: LabelId, bytes: u8 },
}

#[derive(Default)]
pub struct Asm {
    pub template: Vec<u8>,
    pub basic: bool,
    /// The outputs, then the inputs.
    pub operands: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    /// Where an `asm goto` may jump. The template calls them `%l1`, `%l2` and so on.
    pub labels: Vec<LabelId>,
}

pub struct AsmOperand {
    /// Without `=` and `+`.
    pub constraint: String,
    pub expr: ExprId,
    pub reads: bool,
    pub writes: bool,
    pub in_memory: bool,
}
