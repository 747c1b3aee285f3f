//! The keywords that the printer and the parser share.

use crate::{
    AsmRole, AtomicOp, Convention, Extension, Fault, Inlining, Linkage, Op, Ordering,
    RelocationModel, SlotRole, SymbolKind, TlsModel, Visibility,
};

/// Values with their keywords. A default that is not listed is never written.
pub(super) type Keywords<T> = &'static [(T, &'static str)];

pub(super) fn keyword<T: PartialEq>(keywords: Keywords<T>, value: T) -> Option<&'static str> {
    keywords.iter().find(|(listed, _)| *listed == value).map(|&(_, name)| name)
}

pub(super) const RELOCATION_MODELS: Keywords<RelocationModel> =
    &[(RelocationModel::Static, "static"), (RelocationModel::Pic, "pic")];

pub(super) const SYMBOL_KINDS: Keywords<SymbolKind> = &[
    (SymbolKind::Function, "function"),
    (SymbolKind::Data, "data"),
    (SymbolKind::ThreadLocal, "thread_local"),
];

pub(super) const LINKAGES: Keywords<Linkage> = &[
    (Linkage::Private, "private"),
    (Linkage::Internal, "internal"),
    (Linkage::Weak, "weak"),
    (Linkage::Common, "common"),
    (Linkage::InlineOnly, "inline_only"),
];

pub(super) const VISIBILITIES: Keywords<Visibility> =
    &[(Visibility::Protected, "protected"), (Visibility::Hidden, "hidden")];

pub(super) const TLS_MODELS: Keywords<Option<TlsModel>> = &[
    (Some(TlsModel::GlobalDynamic), "global_dynamic"),
    (Some(TlsModel::LocalDynamic), "local_dynamic"),
    (Some(TlsModel::InitialExec), "initial_exec"),
    (Some(TlsModel::LocalExec), "local_exec"),
];

pub(super) const INLINING: Keywords<Inlining> = &[
    (Inlining::Hinted, "inline"),
    (Inlining::Always, "always_inline"),
    (Inlining::Never, "noinline"),
];

pub(super) const CONVENTIONS: Keywords<Convention> = &[(Convention::Microsoft, "microsoft")];

pub(super) const GUARDING: Keywords<Option<bool>> =
    &[(Some(true), "guarded"), (Some(false), "unguarded")];

pub(super) const SLOT_ROLES: Keywords<SlotRole> = &[
    (SlotRole::Root, "root"),
    (SlotRole::Buffer, "buffer"),
    (SlotRole::Array, "array"),
    (SlotRole::Record, "record"),
    (SlotRole::Characters, "characters"),
    (SlotRole::Guard, "guard"),
];

pub(super) const EXTENSIONS: Keywords<Extension> =
    &[(Extension::Sign, "sext"), (Extension::Zero, "zext"), (Extension::SameSlot, "same_slot")];

pub(super) const ORDERINGS: Keywords<Ordering> = &[
    (Ordering::Relaxed, "relaxed"),
    (Ordering::Acquire, "acquire"),
    (Ordering::Release, "release"),
    (Ordering::AcquireRelease, "acquire_release"),
    (Ordering::Sequential, "sequential"),
];

pub(super) const ATOMIC_OPS: Keywords<AtomicOp> = &[
    (AtomicOp::Exchange, "exchange"),
    (AtomicOp::Add, "add"),
    (AtomicOp::Sub, "sub"),
    (AtomicOp::And, "and"),
    (AtomicOp::Or, "or"),
    (AtomicOp::Xor, "xor"),
    (AtomicOp::Nand, "nand"),
];

/// The faults that have no fields.
pub(super) const PLAIN_FAULTS: Keywords<Fault> =
    &[(Fault::Stated, "stated"), (Fault::Wraps, "wraps"), (Fault::NoRoom, "room")];

pub(super) const ASM_ROLES: Keywords<AsmRole> = &[
    (AsmRole::Input, "in"),
    (AsmRole::Output, "out"),
    (AsmRole::InOut, "inout"),
    (AsmRole::Memory, "memory"),
];

/// How a node's `data` is written, after its operands.
#[derive(Clone, Copy)]
pub(super) enum Payload {
    None,
    Symbol,
    Slot,
    AtomicOp,
    /// This keyword and a number.
    Number(&'static str),
    /// The same, unless the number is zero.
    OptionalNumber(&'static str),
}

pub(super) fn payload(op: Op) -> Payload {
    match op {
        Op::ThreadLocalAddress => Payload::Symbol,
        Op::LifetimeStart | Op::LifetimeEnd => Payload::Slot,
        Op::AtomicUpdate => Payload::AtomicOp,
        Op::Project => Payload::Number("index"),
        Op::ObjectSize => Payload::Number("mode"),
        Op::Extent => Payload::OptionalNumber("member"),
        Op::Prefetch => Payload::Number("hint"),
        Op::Alloca => Payload::Number("align"),
        Op::VaArg => Payload::Number("aggregate"),
        Op::Trap => Payload::OptionalNumber("code"),
        _ => Payload::None,
    }
}

/// Which fields of a node's lanes are written, before its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LaneFields {
    None,
    Half,
    Type,
    TypeAndIndex,
    OpAndType,
}

pub(super) fn lane_fields(op: Op) -> LaneFields {
    match op {
        Op::Lanewise | Op::LanewiseUnary | Op::Widen | Op::Narrow => LaneFields::OpAndType,
        Op::ExtractLane | Op::InsertLane => LaneFields::TypeAndIndex,
        Op::Blend | Op::Splat | Op::Shuffle => LaneFields::Type,
        Op::Half => LaneFields::Half,
        _ => LaneFields::None,
    }
}
