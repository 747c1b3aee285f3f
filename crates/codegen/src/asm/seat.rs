//! Turns the choices for a statement's operands into requests for registers.

use keel_ir::{AsmRole, Op, Value};
use smallvec::SmallVec;

use super::choice::{Choice, Setting, Shape, WORD};
use super::operand::{Demands, Operand, root_and_offset};
use super::registers::Request;
use super::{Register, Tuple};
use crate::mir::{RegClass, RegSet};

/// The registers behind an operand's place, as numbers of requests.
#[derive(Clone, Default)]
pub enum Seat {
    #[default]
    None,
    /// They hold the value, or its address.
    Own(usize),
    /// An earlier operand has put the same there.
    Shared(usize),
    /// The value is in registers that the allocator does not manage, each with a carrier.
    Unmanaged {
        registers: SmallVec<[(Register, usize); 2]>,
        /// An input is found there as it is, and nothing is put there.
        is_standing: bool,
    },
}

impl Seat {
    /// The unmanaged registers that it overwrites.
    pub fn borrowed(&self) -> RegSet {
        match self {
            Self::Unmanaged { registers, is_standing: false } => {
                registers.iter().map(|(register, _)| register.whole).collect()
            }
            _ => RegSet::EMPTY,
        }
    }
}

pub struct Seating<'s> {
    pub setting: Setting<'s>,
    pub demands: &'s Demands<'s>,
    pub alternative: usize,
    /// A class has had too few registers.
    pub is_short: bool,
    /// By operand: the operand whose value goes into its place.
    pub sources: &'s [Option<usize>],
    pub seats: Vec<Seat>,
    pub requests: Vec<Request>,
}

impl Seating<'_> {
    /// Gives each operand a seat for its choice.
    pub fn seat_all(&mut self, choices: &[Choice]) -> Result<(), String> {
        for (number, &choice) in choices.iter().enumerate() {
            let seat = self.seat(number, choice)?;
            self.seats.push(seat);
        }
        Ok(())
    }

    fn add(&mut self, request: Request) -> usize {
        self.requests.push(request);
        self.requests.len() - 1
    }

    fn seat(&mut self, number: usize, choice: Choice) -> Result<Seat, String> {
        let Self { setting, demands, alternative, .. } = *self;
        let (operand, source) = (&demands.operands[number], self.sources[number]);
        let (shape, allowed, named) = match choice {
            Choice::Registers { shape, allowed, named } => (shape, allowed, named),
            Choice::Memory { has_base: true } => return Ok(self.seat_address(number)),
            _ => return Ok(Seat::None),
        };
        let is_early = operand.constraint.alternative(alternative).is_early;
        let request = Request {
            allowed,
            first: named.map(|register| register.whole),
            count: shape.count,
            is_held_before: source.is_some() || is_early,
            is_held_after: operand.is_written(),
            is_carrier: operand.is_exit,
            ..Request::any(shape.class, shape.size)
        };
        let Some(register) = named else { return Ok(self.seat_value(number, request)) };
        let tuple = (setting.dialect.tuple)(register.whole, shape.count)
            .filter(|_| !register.is_odd_half || shape.size <= 4)
            .filter(|tuple| tuple.iter().all(|&it| allowed.contains(it)))
            .ok_or_else(|| format!("operand {number} of an asm does not fit its register"))?;
        let is_standing = self.is_standing(operand, register);
        if !is_standing && !register.is_odd_half && demands.clobbered.contains(register.whole) {
            return Err(format!("an asm clobbers the register of its operand {number}"));
        }
        let is_managed = setting.dialect.is_managed(register)
            && !setting.fixed.contains(register.whole)
            && tuple.iter().all(|&it| setting.dialect.is_managed(it.into()));
        Ok(match is_managed && !is_standing {
            true => self.seat_value(number, request),
            false => {
                let request = Request { is_held_before: source.is_some(), ..request };
                self.seat_unmanaged(request, shape, (register, tuple), is_standing)
            }
        })
    }

    /// Whether an operand is a register that keeps its own job: one that always does, or the frame
    /// pointer while it is only looked at.
    fn is_standing(&self, operand: &Operand, register: Register) -> bool {
        let Setting { dialect, ir, .. } = self.setting;
        let reads_it = |value: Value| {
            let node = &ir[root_and_offset(ir, value).0];
            node.op == Op::InlineAsm
                && matches!(&ir.asms[node.asm()], asm if asm.template.is_empty()
                    && matches!(&asm.operands[..], [only] if only.role == AsmRole::Output
                        && operand.written.ends_with(&only.constraint)))
        };
        let is_only_read = match operand.role {
            AsmRole::Input => operand.input().is_some_and(reads_it),
            AsmRole::Output => !self.demands.has_text && operand.written.starts_with('{'),
            _ => false,
        };
        dialect.standing.contains(register.whole)
            || dialect.frame_pointer == Some(register.whole) && is_only_read
    }

    fn seat_unmanaged(
        &mut self,
        request: Request,
        shape: Shape,
        (first, tuple): (Register, Tuple),
        is_standing: bool,
    ) -> Seat {
        let carrier = Request {
            is_held_before: request.is_held_before && !is_standing,
            is_held_after: request.is_held_after,
            is_carrier: true,
            ..Request::any(shape.class, shape.size)
        };
        let registers = tuple.iter().map(|&whole| (Register { whole, ..first }, self.add(carrier)));
        Seat::Unmanaged { registers: registers.collect(), is_standing }
    }

    /// An input shares the registers of an earlier operand that is a variable in the same register,
    /// or that brings the same value.
    fn seat_value(&mut self, number: usize, request: Request) -> Seat {
        let is_shared = |&(earlier, index): &(usize, usize)| {
            let other = &self.requests[index];
            let is_alike = (other.class, other.count) == (request.class, request.count);
            let is_same = match request.first {
                Some(_) => other.first == request.first && self.sources[earlier].is_some(),
                None => self.can_share_value((earlier, other), (number, &request)),
            };
            is_alike && is_same && !request.is_held_after
        };
        let owners = self.seats.iter().enumerate().filter_map(|(earlier, seat)| match *seat {
            Seat::Own(index) => Some((earlier, index)),
            _ => None,
        });
        let Some((_, index)) = owners.into_iter().find(is_shared) else {
            return Seat::Own(self.add(request));
        };
        self.requests[index].allowed = self.requests[index].allowed & request.allowed;
        Seat::Shared(index)
    }

    /// Unless registers are short, only inputs that ask for the same do.
    fn can_share_value(
        &self,
        (earlier, other): (usize, &Request),
        (number, request): (usize, &Request),
    ) -> bool {
        let Self { demands, alternative, is_short, .. } = *self;
        let (owner, operand) = (&demands.operands[earlier], &demands.operands[number]);
        let is_allowed = match other.first {
            _ if !is_short => owner.role == AsmRole::Input && other.allowed == request.allowed,
            Some(first) => request.allowed.contains(first),
            None => !(other.allowed & request.allowed).is_empty(),
        };
        is_allowed
            && !owner.constraint.alternative(alternative).is_early
            && self.sources[earlier].is_some_and(|it| demands.operands[it].has_value_of(operand))
    }

    /// Memory operands share a base that is the same value.
    fn seat_address(&mut self, number: usize) -> Seat {
        let Self { setting, demands, .. } = *self;
        let base = |number: usize| base_of(setting, &demands.operands[number]).map(|it| it.0);
        let shared = self.seats.iter().enumerate().find_map(|(earlier, seat)| match *seat {
            Seat::Own(index) if base(number).is_some() && base(earlier) == base(number) => {
                Some(index)
            }
            _ => None,
        });
        let request = Request::any(RegClass::Integer, WORD as u8);
        shared.map_or_else(|| Seat::Own(self.add(request)), Seat::Shared)
    }
}

/// The base and the displacement by which a memory operand is reached through a register.
pub fn base_of(setting: Setting, operand: &Operand) -> Option<(Value, i32)> {
    let address = operand.input().filter(|_| operand.role == AsmRole::Memory)?;
    Some(match setting.dialect.has_wide_displacements {
        true => root_and_offset(setting.ir, address),
        false => (address, 0),
    })
}
