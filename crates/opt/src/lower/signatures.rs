//! Asks the target how each of a module's signatures travels, and records the scalar signature
//! that takes its place.

use keel_ir::{
    Aggregate, Convention, EntityRef, Extension, Module, Param, Passing, Piece, Scalar, Signature,
    SignatureId, Target, Type,
};

pub struct Lowered {
    pub id: SignatureId,
    /// For each parameter of the original signature.
    pub passing: Vec<Passing>,
}

#[derive(Default)]
pub struct LoweredSignatures {
    by_original: Vec<Option<Lowered>>,
    /// The lowered ones in which a pointer may stand for an aggregate; sorted.
    with_copies: Vec<SignatureId>,
}

impl LoweredSignatures {
    pub fn compute(module: &mut Module, target: &Target) -> LoweredSignatures {
        let originals: Vec<SignatureId> = module.signatures().map(|(id, _)| id).collect();
        let by_original: Vec<_> =
            originals.into_iter().map(|id| lower(module, target, id)).collect();
        let passes_copy =
            |lowered: &&Lowered| lowered.passing.iter().any(|it| matches!(it, Passing::Reference));
        let mut with_copies: Vec<_> =
            by_original.iter().flatten().filter(passes_copy).map(|it| it.id).collect();
        with_copies.sort_unstable();
        LoweredSignatures { by_original, with_copies }
    }

    /// Whether a call of a lowered signature may pass the address of a copy, where its source has the value.
    pub fn may_pass_copy(&self, lowered: SignatureId) -> bool {
        self.with_copies.binary_search(&lowered).is_ok()
    }

    /// `None` for a signature that is all scalars already.
    pub fn get(&self, original: SignatureId) -> Option<&Lowered> {
        self.by_original.get(original.index())?.as_ref()
    }
}

/// How a result of a type that the target splits is returned.
pub fn halves(ty: Type) -> [Piece; 2] {
    [0, 8].map(|offset| Piece { offset, ty: if ty.is_float() { Type::F64 } else { Type::I64 } })
}

/// A piece that starts within the one before it shares that one's slot.
fn scalars(pieces: &[Piece]) -> impl Iterator<Item = Scalar> + '_ {
    pieces.iter().enumerate().map(|(index, piece)| {
        let is_within = |last: &Piece| {
            last.offset < piece.offset && piece.offset - last.offset < last.ty.bytes()
        };
        let extension = if pieces[..index].last().is_some_and(is_within) {
            Extension::SameSlot
        } else {
            Extension::None
        };
        Scalar { ty: piece.ty, extension }
    })
}

/// Whether a parameter is a scalar that travels as if it were an aggregate.
pub fn is_boxed(param: Param, passing: &Passing) -> bool {
    matches!(param, Param::Scalar(_)) && *passing != Passing::Direct
}

/// The size and alignment of a parameter that is an aggregate or such a scalar.
pub fn layout(module: &Module, param: Param) -> (u32, u32) {
    match param {
        Param::Aggregate(id) | Param::AggregateResult(id) => {
            let Aggregate { size, align, .. } = module.aggregates[id];
            (size, align)
        }
        _ => (param.ty().bytes(), param.ty().align()),
    }
}

fn lower(module: &mut Module, target: &Target, id: SignatureId) -> Option<Lowered> {
    let original = module.signature(id);
    let is_compound = |param: &Param| {
        matches!(param, Param::Aggregate(_) | Param::AggregateResult(_))
            || target.splits(param.ty())
    };
    if original.convention == Convention::Standard
        && !original.params.iter().any(is_compound)
        && original.results.iter().all(|result| !target.splits(result.ty))
    {
        return None;
    }
    let passing = target.lowering.abi.classify(module, original);
    let mut lowered = Signature::default().following(original.convention);
    for (index, (&param, passing)) in (0..).zip(original.params.iter().zip(&passing)) {
        if original.fixed_params == Some(index) {
            lowered.fixed_params = Some(lowered.params.len() as u32);
        }
        add_param(module, target, &mut lowered, param, passing);
    }
    if original.fixed_params.is_some() {
        lowered.fixed_params.get_or_insert(lowered.params.len() as u32);
    }
    for &result in &original.results {
        match target.splits(result.ty) {
            true => lowered.results.extend(halves(result.ty).map(|half| Scalar::from(half.ty))),
            false => lowered.results.push(result),
        }
    }
    (lowered != *original).then(|| Lowered { id: module.add_signature(lowered), passing })
}

fn add_param(
    module: &Module,
    target: &Target,
    lowered: &mut Signature,
    param: Param,
    passing: &Passing,
) {
    let is_result = matches!(param, Param::AggregateResult(_));
    match passing {
        Passing::Direct => lowered.params.push(param),
        Passing::Pieces(pieces) if is_result => lowered.results.extend(scalars(pieces)),
        Passing::Pieces(pieces) => lowered.params.extend(scalars(pieces).map(Param::Scalar)),
        _ if is_result => {
            lowered.params.push(Param::ResultAddress);
            lowered.results.extend(
                target.lowering.abi.returns_result_address().then_some(Scalar::from(Type::Ptr)),
            );
        }
        Passing::Stack => {
            let (size, align) = layout(module, param);
            lowered.params.push(Param::Stack { size, align });
        }
        Passing::Reference => lowered.params.push(Type::Ptr.into()),
    }
}
