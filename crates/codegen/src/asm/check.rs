//! Holds an allocated statement against its constraints, for the allocator's checker. It trusts
//! neither the search for registers nor the roles that the instruction's operands were given.

use super::Statement;
use super::registers::Request;
use crate::mir::{PhysReg, Reg, RegSet};

/// What the constraints promise of one register.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// Among the instruction's operands.
    position: usize,
    allowed: RegSet,
    /// The value that it must hold when the text starts.
    input: Option<Reg>,
    is_held_before: bool,
    is_held_after: bool,
    is_carrier: bool,
}

impl Claim {
    pub(super) fn new(position: usize, request: &Request, input: Option<Reg>) -> Self {
        let Request { allowed, is_held_before, is_held_after, is_carrier, .. } = *request;
        Self { position, allowed, input, is_held_before, is_held_after, is_carrier }
    }

    fn can_share_with(&self, other: &Self) -> bool {
        let reads_only = !self.is_held_after && !other.is_held_after;
        let is_same_input = reads_only && self.input == other.input;
        (is_same_input || !(self.is_held_before && other.is_held_before))
            && !(self.is_held_after && other.is_held_after)
    }
}

impl Statement {
    /// `register_at` gives the register of the instruction's operand at a position. `managed` has
    /// those that no other code takes as scratch.
    pub(crate) fn check(
        &self,
        register_at: impl Fn(usize) -> Option<PhysReg>,
        managed: RegSet,
    ) -> Result<(), String> {
        let handovers = self.entering.iter().chain(&self.leaving);
        let handed_over: RegSet = handovers.map(|handover| handover.register.whole).collect();
        for (index, claim) in self.claims.iter().enumerate() {
            let position = claim.position;
            let forbidden = match claim.is_carrier {
                true => handed_over & self.taken & !self.clobbered,
                false => self.clobbered,
            };
            let register = register_at(position)
                .filter(|&it| (claim.allowed & managed & !forbidden).contains(it))
                .ok_or_else(|| format!("operand {position} of an asm is where it may not be"))?;
            let clashes = |other: &&Claim| {
                register_at(other.position) == Some(register) && !claim.can_share_with(other)
            };
            if let Some(other) = self.claims[..index].iter().find(clashes) {
                let other = other.position;
                return Err(format!(
                    "operands {other} and {position} of an asm share {register:?}"
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::RegClass;

    const MANAGED: RegSet = RegSet(0b0111);

    /// Whether two operands pass in these registers, of which the third is clobbered.
    fn passes(requests: [Request; 2], registers: [u8; 2]) -> bool {
        let claim = |position: usize| {
            let input = Reg::from_index(PhysReg::LIMIT + position);
            Claim::new(position, &requests[position], Some(input))
        };
        let claims = vec![claim(0), claim(1)];
        let statement = Statement { claims, clobbered: RegSet(0b0100), ..Statement::default() };
        statement.check(|position| Some(PhysReg(registers[position])), MANAGED).is_ok()
    }

    #[test]
    fn every_broken_promise_is_found() {
        let input = Request::any(RegClass::Integer, 8);
        let output = Request { is_held_before: false, is_held_after: true, ..input };
        let early = Request { is_held_after: true, ..input };
        assert!(passes([input, input], [0, 1]) && passes([output, input], [0, 0]));
        for pair in [[input, input], [output, output], [early, input], [early, output]] {
            assert!(!passes(pair, [0, 0]));
        }
        assert!(!passes([input, input], [0, 2]), "clobbered");
        assert!(!passes([input, input], [0, 3]), "scratch");
        assert!(!passes([input, Request { allowed: RegSet(0b0001), ..input }], [0, 1]));
    }
}
