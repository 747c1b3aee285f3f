//! The warnings, under gcc's names and in its groups.

/// When a warning is given, unless a switch names it.
#[derive(Clone, Copy)]
pub(super) enum Usually {
    On,
    Off,
    /// It is in this group.
    With(Warning),
    /// It is in the first group, and the other turns it on too.
    WithEither(Warning, Warning),
    /// It is in the first group, but needs the other as well.
    WithBoth(Warning, Warning),
}

/// What a warning reports.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Matter {
    Doubt,
    /// A violation of the standard, which `-pedantic-errors` makes an error.
    Violation,
    /// It is an error, unless a switch says otherwise.
    Fault,
}

pub(super) struct Row {
    pub warning: Warning,
    pub name: &'static str,
    pub usually: Usually,
    matter: Matter,
}

macro_rules! warnings {
    ($($(#[$doc:meta])* $variant:ident $name:literal $usually:expr $(, $matter:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning { $($(#[$doc])* $variant,)* }

        pub(super) const TABLE: &[Row] = {
            use {Matter::*, Usually::*, Warning::*};
            &[$(Row {
                warning: $variant,
                name: $name,
                usually: $usually,
                matter: [$($matter,)? Doubt][0],
            },)*]
        };
    };
}

warnings! {
    /// gcc gives these no name; only `-w` silences them.
    Unnamed "" On;
    Constraint "" On, Violation;

    All "all" Off;
    Extra "extra" Off;
    Format2 "format=2" Off;
    Implicit "implicit" On, Violation;
    Unused "unused" With(All);
    SystemHeaders "system-headers" Off;

    AbsoluteValue "absolute-value" With(Extra);
    Address "address" With(All);
    AddressOfPackedMember "address-of-packed-member" On;
    AggregateReturn "aggregate-return" Off;
    AggressiveLoopOptimizations "aggressive-loop-optimizations" With(ArrayBounds);
    AllocSizeLargerThan "alloc-size-larger-than" On;
    AllocZero "alloc-zero" Off;
    Alloca "alloca" Off;
    AllocaLargerThan "alloca-larger-than" On;
    ArithConversion "arith-conversion" Off;
    ArrayBounds "array-bounds" With(All);
    ArrayCompare "array-compare" With(All);
    ArrayParameter "array-parameter" With(All);
    AttributeAlias "attribute-alias" On;
    WatchedCall "attribute-warning" On;
    Attributes "attributes" On;
    BadFunctionCast "bad-function-cast" Off;
    BidiChars "bidi-chars" On;
    BoolCompare "bool-compare" With(All);
    BoolOperation "bool-operation" With(All);
    BuiltinDeclarationMismatch "builtin-declaration-mismatch" On;
    BuiltinMacroRedefined "builtin-macro-redefined" On;
    CastAlign "cast-align" With(CastAlignStrict);
    CastAlignStrict "cast-align=strict" Off;
    CastFunctionType "cast-function-type" With(Extra);
    CastQual "cast-qual" Off;
    CharSubscripts "char-subscripts" With(All);
    Clobbered "clobbered" With(Extra);
    Comment "comment" With(All);
    Conversion "conversion" Off;
    CoverageMismatch "coverage-mismatch" On, Fault;
    Cpp "cpp" On;
    DanglingElse "dangling-else" With(Parentheses);
    DanglingPointer "dangling-pointer" With(All);
    DateTime "date-time" Off;
    DeclarationAfterStatement "declaration-after-statement" Off;
    Deprecated "deprecated" On;
    DeprecatedDeclarations "deprecated-declarations" On;
    DesignatedInit "designated-init" On;
    DiscardedArrayQualifiers "discarded-array-qualifiers" On;
    DiscardedQualifiers "discarded-qualifiers" On, Violation;
    DivByZero "div-by-zero" On;
    DoublePromotion "double-promotion" Off;
    DuplicateDeclSpecifier "duplicate-decl-specifier" With(All);
    DuplicatedBranches "duplicated-branches" Off;
    DuplicatedCond "duplicated-cond" Off;
    EmptyBody "empty-body" With(Extra);
    EndifLabels "endif-labels" On;
    EnumCompare "enum-compare" With(All);
    EnumConversion "enum-conversion" With(Extra);
    ExpansionToDefined "expansion-to-defined" WithEither(Extra, Pedantic);
    FloatConversion "float-conversion" With(Conversion);
    FloatEqual "float-equal" Off;
    Format "format" With(All);
    FormatContainsNul "format-contains-nul" With(Format);
    FormatExtraArgs "format-extra-args" With(Format);
    FormatNonliteral "format-nonliteral" With(Format2);
    FormatOverflow "format-overflow" With(Format);
    FormatSecurity "format-security" With(Format2);
    FormatSignedness "format-signedness" Off;
    FormatTruncation "format-truncation" With(Format);
    FormatY2k "format-y2k" With(Format2);
    FormatZeroLength "format-zero-length" With(Format);
    FrameAddress "frame-address" With(All);
    FrameLargerThan "frame-larger-than" Off;
    FreeNonheapObject "free-nonheap-object" On;
    IfNotAligned "if-not-aligned" On;
    IgnoredQualifiers "ignored-qualifiers" With(Extra);
    ImplicitFallthrough "implicit-fallthrough" With(Extra);
    ImplicitFunctionDeclaration "implicit-function-declaration" With(Implicit);
    ImplicitInt "implicit-int" With(Implicit);
    IncompatiblePointerTypes "incompatible-pointer-types" On, Violation;
    InfiniteRecursion "infinite-recursion" With(All);
    InitSelf "init-self" Off;
    IntConversion "int-conversion" On, Violation;
    IntInBoolContext "int-in-bool-context" With(All);
    IntToPointerCast "int-to-pointer-cast" On;
    InvalidMemoryModel "invalid-memory-model" On;
    JumpMissesInit "jump-misses-init" Off;
    LargerThan "larger-than" Off;
    LogicalNotParentheses "logical-not-parentheses" With(All);
    LogicalOp "logical-op" Off;
    LongLong "long-long" Off;
    LtoTypeMismatch "lto-type-mismatch" On;
    Main "main" WithEither(All, Pedantic);
    MaybeUninitialized "maybe-uninitialized" With(Uninitialized);
    MemsetEltSize "memset-elt-size" With(All);
    MemsetTransposedArgs "memset-transposed-args" With(All);
    MisleadingIndentation "misleading-indentation" With(All);
    MismatchedDealloc "mismatched-dealloc" With(All);
    MissingAttributes "missing-attributes" With(All);
    MissingBraces "missing-braces" With(All);
    MissingDeclarations "missing-declarations" Off;
    MissingFieldInitializers "missing-field-initializers" With(Extra);
    MissingIncludeDirs "missing-include-dirs" Off;
    MissingParameterType "missing-parameter-type" With(Extra);
    MissingProfile "missing-profile" On;
    MissingPrototypes "missing-prototypes" Off;
    Multichar "multichar" On;
    MultistatementMacros "multistatement-macros" With(All);
    NestedExterns "nested-externs" Off;
    Nonnull "nonnull" WithEither(All, Format);
    NonnullCompare "nonnull-compare" With(All);
    NullDereference "null-dereference" Off;
    OldStyleDeclaration "old-style-declaration" With(Extra);
    OldStyleDefinition "old-style-definition" Off;
    Overflow "overflow" On;
    OverlengthStrings "overlength-strings" With(Pedantic);
    OverrideInit "override-init" With(Extra);
    OverrideInitSideEffects "override-init-side-effects" On;
    Packed "packed" Off;
    PackedNotAligned "packed-not-aligned" With(All);
    Padded "padded" Off;
    Parentheses "parentheses" With(All);
    Pedantic "pedantic" Off;
    PointerArith "pointer-arith" With(Pedantic);
    PointerCompare "pointer-compare" On;
    PointerSign "pointer-sign" WithEither(All, Pedantic), Violation;
    PointerToIntCast "pointer-to-int-cast" On;
    Pragmas "pragmas" On;
    PrioCtorDtor "prio-ctor-dtor" On;
    RedundantDecls "redundant-decls" Off;
    Restrict "restrict" With(All);
    ReturnLocalAddr "return-local-addr" On;
    /// A `return` that does not fit its function. The next is for a missing one.
    ReturnMismatch "return-type" On, Violation;
    ReturnType "return-type" With(All);
    ScalarStorageOrder "scalar-storage-order" On;
    SequencePoint "sequence-point" With(All);
    Shadow "shadow" Off;
    ShadowCompatibleLocal "shadow=compatible-local" With(ShadowLocal);
    ShadowLocal "shadow=local" With(Shadow);
    ShiftCountNegative "shift-count-negative" On;
    ShiftCountOverflow "shift-count-overflow" On;
    ShiftNegativeValue "shift-negative-value" With(Extra);
    ShiftOverflow "shift-overflow" On;
    SignCompare "sign-compare" With(Extra);
    SignConversion "sign-conversion" With(Conversion);
    SizeofArrayArgument "sizeof-array-argument" On;
    SizeofArrayDiv "sizeof-array-div" With(All);
    SizeofPointerDiv "sizeof-pointer-div" With(All);
    SizeofPointerMemaccess "sizeof-pointer-memaccess" With(All);
    StackUsage "stack-usage" Off;
    StrictAliasing "strict-aliasing" With(All);
    StrictPrototypes "strict-prototypes" Off;
    StringCompare "string-compare" With(Extra);
    StringopOverflow "stringop-overflow" On;
    StringopOverread "stringop-overread" On;
    StringopTruncation "stringop-truncation" With(All);
    SuggestAttributeFormat "suggest-attribute=format" Off;
    SuggestAttributeNoreturn "suggest-attribute=noreturn" Off;
    Switch "switch" With(All);
    SwitchBool "switch-bool" On;
    SwitchDefault "switch-default" Off;
    SwitchEnum "switch-enum" Off;
    SwitchOutsideRange "switch-outside-range" On;
    SwitchUnreachable "switch-unreachable" On;
    TautologicalCompare "tautological-compare" With(All);
    Trampolines "trampolines" Off;
    Trigraphs "trigraphs" On;
    Tsan "tsan" On;
    TypeLimits "type-limits" With(Extra);
    Undef "undef" Off;
    Uninitialized "uninitialized" WithEither(All, Extra);
    UnknownPragmas "unknown-pragmas" With(All);
    UnsuffixedFloatConstants "unsuffixed-float-constants" Off;
    UnusedButSetParameter "unused-but-set-parameter" WithBoth(Unused, Extra);
    UnusedButSetVariable "unused-but-set-variable" With(Unused);
    UnusedConstVariable "unused-const-variable" With(UnusedVariable);
    UnusedFunction "unused-function" With(Unused);
    UnusedLabel "unused-label" With(Unused);
    UnusedLocalTypedefs "unused-local-typedefs" With(Unused);
    UnusedMacros "unused-macros" Off;
    UnusedParameter "unused-parameter" WithBoth(Unused, Extra);
    UnusedResult "unused-result" On;
    UnusedValue "unused-value" With(Unused);
    UnusedVariable "unused-variable" With(Unused);
    UseAfterFree "use-after-free" With(All);
    Varargs "varargs" On;
    VariadicMacros "variadic-macros" With(Pedantic);
    Vla "vla" Off;
    VlaLargerThan "vla-larger-than" On;
    VlaParameter "vla-parameter" With(All);
    VolatileRegisterVar "volatile-register-var" With(All);
    WriteStrings "write-strings" Off;
    ZeroLengthBounds "zero-length-bounds" With(All);
}

impl Warning {
    pub(super) fn name(self) -> &'static str {
        TABLE[self as usize].name
    }

    pub(super) fn usually(self) -> Usually {
        TABLE[self as usize].usually
    }

    pub(super) fn is_violation(self) -> bool {
        TABLE[self as usize].matter == Matter::Violation
    }

    pub(super) fn is_usually_an_error(self) -> bool {
        TABLE[self as usize].matter == Matter::Fault
    }

    /// Whether it is the user's doing even where the text comes from a system header's macro, as `NULL` does.
    pub(super) fn concerns_use(self) -> bool {
        use Warning::*;
        self.is_violation()
            || matches!(
                self,
                Format
                    | Overflow
                    | Nonnull
                    | Alloca
                    | AllocaLargerThan
                    | InvalidMemoryModel
                    | Varargs
                    | DeclarationAfterStatement
                    | StringopOverflow
                    | FormatOverflow
                    | FormatTruncation
            )
    }

    /// Whether the number in its switch is a size, and not a level.
    pub(super) fn takes_size(self) -> bool {
        self == Warning::StackUsage || self.name().ends_with("larger-than")
    }

    /// Whether `__extension__` excuses it.
    pub(super) fn is_about_extensions(self) -> bool {
        use Warning::*;
        matches!(self, Pedantic | PointerArith | LongLong | OverlengthStrings)
    }

    /// It, and the groups that it is in, from the inside out.
    pub(super) fn with_groups(self) -> impl Iterator<Item = Warning> {
        let group = |it: &Warning| match it.usually() {
            Usually::On | Usually::Off => None,
            Usually::With(group) | Usually::WithEither(group, _) | Usually::WithBoth(group, _) => {
                Some(group)
            }
        };
        std::iter::successors(Some(self), group)
    }
}

/// Other names for warnings.
pub(super) const SYNONYMS: &[(&str, &str)] = &[
    ("comments", "comment"),
    ("missing-format-attribute", "suggest-attribute=format"),
    ("missing-noreturn", "suggest-attribute=noreturn"),
    ("shadow-compatible-local", "shadow=compatible-local"),
    ("shadow-local", "shadow=local"),
    ("shadow=global", "shadow"),
];
