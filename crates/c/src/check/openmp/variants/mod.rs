//! `declare simd`: the vector variants of a function, which gcc's vectorized loops may call by their
//! names. Each is a few lines of assembly that store the argument registers, and a function that
//! calls the original once for each lane.
//!
//! ```text
//! float f(float x, int n)  uniform(n)    =>    _ZGVbN4vu_f(x4, n) { for (k = 0; k < 4; k++) result[k] = f(x4[k], n); }
//! ```

mod lanes;
mod processors;

use std::fmt::Write;

use keel_ir::Visibility;
use rustc_hash::FxHashSet;

use super::code::Expansion;
use crate::ast::{GlobalId, Linkage};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Type, Types};
use processors::{InstructionSet, Processor};

/// What one directive asks for.
pub struct VariantRequest {
    pub function: Symbol,
    pub pos: Pos,
    pub parameters: Vec<VariantParameter>,
    /// From `simdlen`.
    pub lanes: Option<u64>,
    /// Whether the variants take masks, unless both kinds are wanted.
    pub is_masked: Option<bool>,
}

#[derive(Clone, Copy, Default)]
pub struct VariantParameter {
    pub varying: Varying,
    pub aligned: Option<u64>,
}

/// How an argument differs from lane to lane.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Varying {
    #[default]
    Freely,
    Not,
    /// By so much; a pointer by so many elements.
    ByStep(i64),
    /// By the value of the parameter with this index.
    ByParameter(usize),
}

/// The function that a request is about.
struct Original<'r> {
    id: GlobalId,
    result: Type,
    parameters: Vec<(Type, VariantParameter)>,
    /// The type by which the number of lanes goes, and of which a mask is made.
    characteristic: Type,
    request: &'r VariantRequest,
}

#[derive(Clone, Copy)]
struct Variant {
    set: &'static InstructionSet,
    lanes: u64,
    is_masked: bool,
}

fn is_lane(types: &Types, ty: Type) -> bool {
    types.is_scalar(ty) && types.size(ty) <= types.size(Type::LONG)
}

impl Original<'_> {
    /// The types of the result and of the arguments that are not uniform.
    fn lane_types(&self) -> impl Iterator<Item = Type> {
        let varying = self.parameters.iter().filter(|(_, it)| it.varying != Varying::Not);
        varying.map(|&(ty, _)| ty).chain((!self.result.is(Type::VOID)).then_some(self.result))
    }
}

impl Checker<'_> {
    /// At the end of the unit.
    pub(in crate::check) fn define_vector_variants(&mut self) -> Result<()> {
        let Some(processor) = Processor::of(self.session.target) else { return Ok(()) };
        let mut defined = FxHashSet::default();
        for request in std::mem::take(&mut self.variant_requests) {
            let Some(original) = self.original(&request) else { continue };
            let masks = [false, true]
                .into_iter()
                .filter(|&it| request.is_masked.is_none_or(|only| only == it));
            for is_masked in masks {
                for (set, lanes) in processor.shapes(self.types(), &original) {
                    let variant = Variant { set, lanes, is_masked };
                    let name = self.variant_name(&original, variant);
                    if defined.insert(name.clone()) {
                        self.expansion(request.pos)
                            .define_variant(&name, processor, &original, variant)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// `None` if no other unit can call a definition in this one, or if gcc makes no variants of it.
    fn original<'r>(&self, request: &'r VariantRequest) -> Option<Original<'r>> {
        let (id, types) = (self.linked.get(request.function)?, self.types());
        let global = &self.unit.globals[id];
        let function = types.as_function(global.ty)?;
        let parameters: Vec<_> = types
            .parameters(function)
            .iter()
            .map(|ty| ty.bare())
            .zip(request.parameters.iter().copied())
            .collect();
        let first_vector = parameters.iter().find(|(_, it)| it.varying == Varying::Freely);
        let characteristic = match function.result.bare() {
            result if result.is(Type::VOID) => first_vector.map_or(Type::INT, |&(ty, _)| ty),
            result => result,
        };
        let original =
            Original { id, result: function.result.bare(), parameters, characteristic, request };
        let is_exported = global.linkage == Linkage::External
            && global.is_defined_here(self.session.gnu89_inline());
        let has_lanes = original.lane_types().all(|ty| is_lane(types, ty))
            && request.lanes.is_none_or(|lanes| lanes > 1 && lanes.is_power_of_two());
        (is_exported && has_lanes).then_some(original)
    }

    /// In bytes for a pointer.
    fn constant_step(&self, ty: Type, step: i64) -> i64 {
        let types = self.types();
        match types.pointee(ty) {
            Some(element) => step.wrapping_mul(types.size(element) as i64),
            None if types.is_signed(ty) => {
                types.ir_type(ty).signed(step as u128 & types.ir_type(ty).mask()) as i64
            }
            None => step & types.ir_type(ty).mask() as i64,
        }
    }

    fn variant_name(&self, original: &Original<'_>, variant: Variant) -> String {
        let mask = if variant.is_masked { 'M' } else { 'N' };
        let mut name = format!("_ZGV{}{mask}{}", variant.set.letter, variant.lanes);
        for &(ty, parameter) in &original.parameters {
            name += &match parameter.varying {
                Varying::Freely => "v".to_owned(),
                Varying::Not => "u".to_owned(),
                Varying::ByParameter(index) => format!("ls{index}"),
                Varying::ByStep(step) => match self.constant_step(ty, step) {
                    1 => "l".to_owned(),
                    step @ 0.. => format!("l{step}"),
                    step => format!("ln{}", step.unsigned_abs()),
                },
            };
            name.extend(parameter.aligned.map(|bytes| format!("a{bytes}")));
        }
        format!("{name}_{}", self.session.text(self.unit.globals[original.id].link_name))
    }
}

impl Expansion<'_, '_> {
    fn define_variant(
        &mut self,
        name: &str,
        processor: Processor,
        original: &Original<'_>,
        variant: Variant,
    ) -> Result<()> {
        if !original.parameters.iter().all(|&(ty, _)| is_lane(self.types(), ty)) {
            return self.fail("'omp declare simd' is not supported with a uniform parameter that fits no register");
        }
        let helper = format!("{name}.lanes");
        self.define_lanes(&helper, processor, original, variant)?;
        let attributes = &self.unit.globals[original.id].attributes;
        let binding = if attributes.has(Marks::WEAK) { "weak" } else { "globl" };
        let mut text = format!(".pushsection .text\n.balign 16\n.{binding} \"{name}\"\n");
        _ = match attributes.visibility {
            Some(Visibility::Hidden) => writeln!(text, ".hidden \"{name}\""),
            Some(Visibility::Protected) => writeln!(text, ".protected \"{name}\""),
            _ => Ok(()),
        };
        text += &processor.entry(name, &helper, variant.set);
        text += &format!(
            ".type \"{name}\", %function\n.size \"{name}\", . - \"{name}\"\n.popsection\n"
        );
        self.unit.top_level_asm.extend(text.bytes());
        Ok(())
    }
}
