//! A rule as a tree.

use keel_ir::{Flags, Op};

/// `name: pattern if guard => result`
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    /// The line that it was read from.
    pub text: String,
    pub pattern: NodeTerm,
    pub guard: Option<Condition>,
    pub result: Term,
}

/// A value of the program.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// `x`
    Variable(String),
    /// `#c`, in a pattern.
    Constant(String),
    /// `-1`
    Literal(i64),
    /// `{c + 1}`, in a result.
    Computed(Number),
    Node(Box<NodeTerm>),
}

/// `(op.flag operands...)`, in a pattern optionally after `name@`.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeTerm {
    pub name: Option<String>,
    pub op: Op,
    pub flags: Flags,
    pub operands: Vec<Term>,
}

/// A type that is known once a pattern has matched.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeOf {
    /// `root`, the node that the whole pattern matches.
    Root,
    Variable(String),
    Fixed(keel_ir::Type),
}

/// The most that `<<` and `>>` may shift by.
pub const LONGEST_SHIFT: u32 = 64;

/// A whole number, which never wraps around.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    Literal(i64),
    /// `c`, for the pattern's `#c`.
    Signed(String),
    /// `uc`, for the pattern's `#c`.
    Unsigned(String),
    Limit(Limit),
    /// `width(x)`
    Width(TypeOf),
    /// `ones(x)`
    Ones(String),
    /// `log2(n)`
    Log2(Box<Number>),
    Binary(Arithmetic, Box<Number>, Box<Number>),
    /// A condition in braces: 1 or 0.
    Truth(Box<Condition>),
}

/// Of the type of the matched node's first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Bits,
    Mask,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// `lesser(a, b)`
    Lesser,
    /// `greater(a, b)`
    Greater,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Not(Box<Condition>),
    /// The second is looked at only if the first holds.
    And(Box<Condition>, Box<Condition>),
    Equal(Number, Number),
    Less(Number, Number),
    /// `is_power_of_two(n)`
    IsPowerOfTwo(Number),
    /// `fits(n, x)`
    Fits(Number, TypeOf),
    /// `is_int(x)`
    IsInt(TypeOf),
    /// `same_type(x, y)`, or `is_pointer(x)`.
    SameType(TypeOf, TypeOf),
    /// `has(rotl)`
    Has(Op),
    Fact(Fact, String),
}

/// What the optimizer may know about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    NonNegative,
    NonNull,
    UsedOnce,
    IsConstant,
}

impl Fact {
    pub const ALL: [Fact; 4] = [Fact::NonNegative, Fact::NonNull, Fact::UsedOnce, Fact::IsConstant];

    pub fn name(self) -> &'static str {
        match self {
            Fact::NonNegative => "non_negative",
            Fact::NonNull => "non_null",
            Fact::UsedOnce => "used_once",
            Fact::IsConstant => "is_constant",
        }
    }
}
