//! Moves of lanes: into vectors, out of them and between them.

use keel_codegen::Error;
use keel_codegen::lower::{Select, not_lowered};
use keel_codegen::mir::{LiteralData, Reg};
use keel_ir::{Node, Op, Type, Value, VectorBits};

use super::Selector;
use crate::aarch64::neon::{Lane, Neon, Permutation, V, Width, byte_indices};

impl Selector<'_> {
    pub(super) fn move_lanes(&mut self, value: Value) -> Result<(), Error> {
        let node = self.ir[value];
        let (lane, index) = (Lane::of(node.lanes().ty), node.lanes().index);
        let neon = match node.op {
            Op::Splat => self.splat(&node),
            Op::InsertLane => self.insert(&node),
            Op::ExtractLane if !node.ty.is_float() => {
                let op = if lane == Lane::D { V::UmovLong } else { V::Umov };
                self.applied(Neon::new(op, lane, Width::Full).indexed(index), node.args())
            }
            Op::ExtractLane | Op::Half => {
                self.applied(Neon::new(V::Dup, lane, Width::Scalar).indexed(index), node.args())
            }
            Op::Concat => self.concatenate(node.arg(0), node.arg(1))?,
            _ => self.shuffle(&node).ok_or_else(|| not_lowered(node.op))?,
        };
        self.define_neon(value, neon);
        Ok(())
    }

    /// The register and the lane of it in which a scalar already is.
    fn lane_holding(&self, scalar: Value) -> Option<(Value, u8)> {
        let node = &self.ir[scalar];
        match node.op {
            Op::ExtractLane => Some((node.arg(0), node.lanes().index)),
            _ => node.ty.is_float().then_some((scalar, 0)),
        }
    }

    /// The same, for what is in every lane of a vector.
    pub(super) fn as_element(&self, vector: Value, lane: Lane) -> Option<(Value, u8)> {
        let node = Some(&self.ir[vector]).filter(|_| !self.lowering.is_outside_loop(vector))?;
        match node.op {
            Op::Splat | Op::Shuffle if Lane::of(node.lanes().ty) != lane => None,
            Op::Splat => self.lane_holding(node.arg(0)),
            Op::Shuffle => {
                let indices = self.ir.shuffle_indices(node)?;
                let (first, count) = (indices[0], indices.len() as u8);
                indices
                    .iter()
                    .all(|&index| index == first)
                    .then(|| (node.arg((first / count).into()), first % count))
            }
            _ => None,
        }
    }

    fn splat(&mut self, node: &Node) -> Neon {
        let (scalar, lane, width) = (node.arg(0), Lane::of(node.lanes().ty), Width::of(node.ty));
        if self.lowering.is_foldable_load(scalar) {
            return Neon::new(V::Ld1r, lane, width).on([self.whole_address(scalar)]);
        }
        match self.lane_holding(scalar) {
            Some((vector, index)) => {
                self.applied(Neon::new(V::Dup, lane, width).indexed(index), &[vector])
            }
            None if lane == Lane::D => {
                self.applied(Neon::new(V::DupGeneral, lane, Width::Full), &[scalar])
            }
            None => self.applied(Neon::new(V::DupGeneral, lane, width), &[scalar]),
        }
    }

    fn insert(&mut self, node: &Node) -> Neon {
        let (vector, scalar, lanes) = (node.arg(0), node.arg(1), node.lanes());
        if self.ir[vector].op == Op::Undefined {
            return self.splat(&Node::new(Op::Splat, node.ty, &[scalar]).with_lanes(lanes));
        }
        let inserting = |op| Neon::new(op, Lane::of(lanes.ty), Width::Full).by(lanes.index.into());
        if self.lowering.is_foldable_load(scalar) {
            return inserting(V::Ld1Lane).on([self.reg(vector), self.whole_address(scalar)]);
        }
        match self.lane_holding(scalar) {
            Some((source, index)) => {
                self.applied(inserting(V::Ins).indexed(index), &[vector, source])
            }
            None => self.applied(inserting(V::InsGeneral), node.args()),
        }
    }

    /// Stores a lane straight from its vector, where a plain store cannot. Says whether it did.
    pub(super) fn store_lane(&mut self, store: Value) -> bool {
        let stored = self.ir[store].arg(1);
        let node = self.ir[stored];
        let is_hidden = matches!(node.op, Op::ExtractLane | Op::Half)
            && (node.lanes().index > 0 || node.ty.bytes() < 4);
        if !is_hidden || !self.lowering.is_private(stored) {
            return false;
        }
        let neon =
            Neon::new(V::St1Lane, Lane::of(node.ty), Width::Full).by(node.lanes().index.into());
        let neon = neon.on([self.reg(node.arg(0)), self.whole_address(store)]);
        neon.with(self.lowering.ordering(store)).add_to(&mut self.lowering.mir.code);
        true
    }

    fn concatenate(&mut self, low: Value, high: Value) -> Result<Neon, Error> {
        let node = self.ir[high];
        let is_absorbable =
            self.lowering.is_private(high) && self.lowering.ordering(high).is_empty();
        let narrowing = match node.op {
            Op::Narrow if is_absorbable => Some(self.narrow(&node, Some(low))),
            Op::Instruction if is_absorbable => self.narrowing_above(low, high)?,
            _ => None,
        };
        Ok(narrowing.unwrap_or_else(|| {
            self.applied(Neon::new(V::Zip1, Lane::D, Width::Full), &[low, high])
        }))
    }

    fn shuffle(&mut self, node: &Node) -> Option<Neon> {
        let bytes = byte_indices(node.lanes().ty, &self.ir.shuffle_indices(node)?);
        if let Some(Permutation { neon, sources }) = Permutation::find(&bytes) {
            let count = neon.inputs().count();
            return Some(self.applied(neon, &sources.map(|source| node.arg(source))[..count]));
        }
        let size = bytes.len() as u8;
        let looking_up = |op| Neon::new(op, Lane::B, Width::of(node.ty));
        let (first, indices) = (self.reg(node.arg(0)), self.byte_vector(node.ty, &bytes, 0));
        if bytes.iter().all(|&byte| byte < size) {
            return Some(looking_up(V::Tbl).on([first, indices]));
        }
        let second = self.reg(node.arg(1));
        if node.ty == Type::V64 {
            let both =
                self.compute_neon(Neon::new(V::Zip1, Lane::D, Width::Full).on([first, second]));
            return Some(looking_up(V::Tbl).on([both, indices]));
        }
        let partial = self.compute_neon(looking_up(V::Tbl).on([first, indices]));
        Some(looking_up(V::Tbx).on([partial, second, self.byte_vector(node.ty, &bytes, size)]))
    }

    /// The constant of these bytes, each with `flipped` bits.
    fn byte_vector(&mut self, ty: Type, bytes: &[u8], flipped: u8) -> Reg {
        let bits = VectorBits::from_lanes(ty, Type::I8, |place| (bytes[place] ^ flipped).into());
        self.literal_reg(LiteralData::of_vector(bits))
    }
}
