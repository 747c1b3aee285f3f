//! Chooses a place for each operand of a statement.
//!
//! The alternatives are tried from the cheapest. In each, every operand starts at its best place;
//! while a class has too few registers, the last operand that can leave that class does. Only if all
//! that fails do commuting inputs change places, and last of all the frame pointer is given out.

use keel_ir::{AsmRole, Op, Value};
use smallvec::SmallVec;

use super::choice::{Choice, Setting, Shape, WORD};
use super::operand::{Demands, Operand, root_and_offset};
use super::registers::{Assignment, Pool, Request};
use super::stack::StackUse;
use super::{Meaning, Named, Register, Tuple};
use crate::mir::{RegClass, RegSet};

/// Of the pairs that commute, only this many are tried both ways.
const COMMUTING_LIMIT: usize = 3;

const TOO_FEW: &str = "an asm needs more registers than its constraints and clobbers leave";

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

pub struct Plan<'a> {
    /// With commuting inputs as they were chosen.
    pub operands: Vec<Operand<'a>>,
    /// This and the next two are by operand.
    pub choices: Vec<Choice>,
    /// The operand whose value goes into its place: itself, or the input that is tied to it.
    pub sources: Vec<Option<usize>>,
    pub seats: Vec<Seat>,
    pub requests: Vec<Request>,
    pub assignment: Assignment,
    /// The registers in which operands are, without the allocator's knowing.
    pub borrowed: RegSet,
    pub stack: StackUse,
}

/// The statement in one of its alternatives.
struct Attempt<'a, 'd> {
    setting: Setting<'d>,
    demands: &'d Demands<'a>,
    alternative: usize,
    /// By operand: the places that are left to it, the best first.
    options: Vec<Vec<(u32, Choice)>>,
    /// A class has had too few registers.
    is_short: bool,
}

pub fn make<'a>(setting: Setting, demands: &Demands<'a>) -> Result<Plan<'a>, String> {
    let alternatives = demands.alternative_count()?;
    let variants = commuted(demands);
    let frame_pointer = setting.dialect.frame_pointer.into_iter().collect();
    let mut first_failure = None;
    for withheld in [frame_pointer, RegSet::EMPTY] {
        for demands in &variants {
            let mut attempts: Vec<_> =
                (0..alternatives).map(|number| Attempt::new(setting, demands, number)).collect();
            attempts.sort_by_key(Attempt::cost);
            for attempt in attempts {
                match attempt.settle(withheld) {
                    Ok(plan) => return Ok(plan),
                    Err(why) => first_failure = first_failure.or(Some(why)),
                }
            }
        }
    }
    Err(first_failure.unwrap_or_default())
}

/// The statement as it is written, and then with the values of commuting inputs exchanged.
fn commuted<'a>(demands: &Demands<'a>) -> Vec<Demands<'a>> {
    let is_pair = |&first: &usize| {
        let pair = &demands.operands[first..first + 2];
        pair[0].constraint.commutes && pair.iter().all(|operand| !operand.is_written())
    };
    let mut variants = vec![demands.clone()];
    for first in (0..demands.operands.len().saturating_sub(1)).filter(is_pair).take(COMMUTING_LIMIT)
    {
        for mut variant in variants.clone() {
            let [a, b, ..] = &mut variant.operands[first..] else { continue };
            std::mem::swap(&mut a.parts, &mut b.parts);
            std::mem::swap(&mut a.role, &mut b.role);
            std::mem::swap(&mut a.constraint.variable, &mut b.constraint.variable);
            variants.push(variant);
        }
    }
    variants
}

impl<'a, 'd> Attempt<'a, 'd> {
    fn new(setting: Setting<'d>, demands: &'d Demands<'a>, alternative: usize) -> Self {
        let operands = &demands.operands;
        let options = operands.iter().enumerate().map(|(number, operand)| {
            let is_tied = |input: &&Operand| {
                input.constraint.alternative(alternative).tie == Some(number)
                    && input.role == AsmRole::Input
            };
            let tied = operands.iter().find(is_tied);
            let widest = tied.filter(|input| input.size() > operand.size()).unwrap_or(operand);
            let mut operand = operand.clone();
            operand.constraint.variable = operand
                .constraint
                .variable
                .or(tied.and_then(|input| inherited(setting, demands, input)));
            setting.choices(&operand, widest, operand.constraint.alternative(alternative))
        });
        Self { setting, demands, alternative, options: options.collect(), is_short: false }
    }

    fn cost(&self) -> u32 {
        let costs = self.demands.operands.iter().zip(&self.options).map(|(operand, options)| {
            let penalty = operand.constraint.alternative(self.alternative).penalty;
            options.first().map_or(u32::MAX, |best| best.0.saturating_add(penalty))
        });
        costs.fold(0, u32::saturating_add)
    }

    fn settle(mut self, withheld: RegSet) -> Result<Plan<'a>, String> {
        loop {
            let sources = self.sources()?;
            let choices: Vec<_> = self.options.iter().map(|options| options[0].1).collect();
            let mut seating =
                Seating { attempt: &self, sources: &sources, seats: vec![], requests: vec![] };
            for (number, &choice) in choices.iter().enumerate() {
                let seat = seating.seat(number, choice)?;
                seating.seats.push(seat);
            }
            let borrowed = seating.borrowed();
            let Seating { seats, requests, .. } = seating;
            let (dialect, clobbered) = (self.setting.dialect, self.demands.clobbered);
            match (Pool { dialect, clobbered, withheld: withheld | borrowed }).assign(&requests) {
                Err(_) if !self.is_short => self.is_short = true,
                Err(class) => {
                    let is_in_class = |seat: &Seat| match *seat {
                        Seat::Own(it) | Seat::Shared(it) => requests[it].class == class,
                        _ => false,
                    };
                    let seated = (0..seats.len()).rev().filter(|&it| is_in_class(&seats[it]));
                    self.give_way(&seated.collect::<Vec<_>>(), borrowed).ok_or(TOO_FEW)?;
                }
                Ok(assignment) => {
                    return Ok(Plan {
                        stack: StackUse::of(self.demands, &choices, &sources, dialect)?,
                        operands: self.demands.operands.clone(),
                        choices,
                        sources,
                        seats,
                        requests,
                        assignment,
                        borrowed,
                    });
                }
            }
        }
    }

    /// Finds what goes into each operand's place, and drops the ties that cannot be made.
    fn sources(&mut self) -> Result<Vec<Option<usize>>, String> {
        let operands = &self.demands.operands;
        let mut sources: Vec<Option<usize>> = vec![None; operands.len()];
        for (number, operand) in operands.iter().enumerate() {
            sources[number] = operand.input().map(|_| number);
            while let Some(&(_, Choice::Tied(output))) = self.options[number].first() {
                let can_tie = output < number
                    && operands[output].is_written()
                    && operands[output].constraint.flag.is_none()
                    && operand.role == AsmRole::Input;
                if can_tie && sources[output].is_none_or(|it| operands[it].has_value_of(operand)) {
                    sources[output] = sources[number].take();
                    break;
                }
                self.options[number].remove(0);
            }
            if self.options[number].is_empty() {
                return Err(self.refusal(number));
            }
        }
        Ok(sources)
    }

    fn refusal(&self, number: usize) -> String {
        let operand = &self.demands.operands[number];
        let meanings = &operand.constraint.alternative(self.alternative).meanings;
        for meaning in meanings {
            if let Meaning::Unsupported(kind) = meaning {
                return format!("{kind} operands of inline assembly are not supported");
            }
        }
        let letters = operand.written.split('{').find(|it| !it.is_empty()).unwrap_or_default();
        format!("the asm constraint '{letters}' cannot be met for operand {number}")
    }

    /// Moves the first of these operands that has another place to that, or else to a register
    /// that the allocator does not manage.
    fn give_way(&mut self, operands: &[usize], borrowed: RegSet) -> Option<()> {
        if let Some(&number) = operands.iter().find(|&&number| self.options[number].len() > 1) {
            self.options[number].remove(0);
            return Some(());
        }
        let spare = self.setting.dialect.last_resort & !borrowed & !self.demands.clobbered;
        operands.iter().find_map(|&number| match &mut self.options[number][0].1 {
            Choice::Registers { shape: Shape { count: 1, .. }, allowed, named: named @ None } => {
                *named = Some((*allowed & spare).iter().next()?.into());
                Some(())
            }
            _ => None,
        })
    }
}

/// The register that an output takes over from the variable that is tied to it, if nothing else
/// has a use for that register.
fn inherited(setting: Setting, demands: &Demands, input: &Operand) -> Option<Named> {
    let named @ Named::Register(Register { whole, .. }) = input.constraint.variable? else {
        return None;
    };
    let namers = demands.operands.iter().filter(|it| it.constraint.variable == Some(named));
    let is_kept = (setting.dialect.standing | demands.clobbered).contains(whole)
        || setting.dialect.frame_pointer == Some(whole);
    (!is_kept && namers.count() == 1).then_some(named)
}

/// Turns choices into requests for registers.
struct Seating<'s, 'a, 'd> {
    attempt: &'s Attempt<'a, 'd>,
    sources: &'s [Option<usize>],
    seats: Vec<Seat>,
    requests: Vec<Request>,
}

impl Seating<'_, '_, '_> {
    fn add(&mut self, request: Request) -> usize {
        self.requests.push(request);
        self.requests.len() - 1
    }

    fn seat(&mut self, number: usize, choice: Choice) -> Result<Seat, String> {
        let Attempt { setting, demands, alternative, .. } = *self.attempt;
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
        let Setting { dialect, ir, .. } = self.attempt.setting;
        let reads_it = |value: Value| {
            let node = &ir[root_and_offset(ir, value).0];
            node.op == Op::InlineAsm
                && matches!(&ir.asms[node.asm()], asm if asm.template.is_empty()
                    && matches!(&asm.operands[..], [only] if only.role == AsmRole::Output
                        && operand.written.ends_with(&only.constraint)))
        };
        let is_only_read = match operand.role {
            AsmRole::Input => operand.input().is_some_and(reads_it),
            AsmRole::Output => !self.attempt.demands.has_text && operand.written.starts_with('{'),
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
        let Attempt { demands, alternative, is_short, .. } = *self.attempt;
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
        let Attempt { setting, demands, .. } = *self.attempt;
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

    fn borrowed(&self) -> RegSet {
        let registers = self.seats.iter().flat_map(|seat| match seat {
            Seat::Unmanaged { registers, is_standing: false } => &registers[..],
            _ => &[],
        });
        registers.map(|(register, _)| register.whole).collect()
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
