//! Chooses a place for each operand of a statement.
//!
//! The alternatives are tried from the cheapest. In each, every operand starts at its best place.
//! While a class has too few registers, an operand leaves it for its next place, or else for a
//! register that the allocator does not manage. Only if all that fails do commuting inputs change
//! places, and last of all the frame pointer is given out.

use std::cmp::Reverse;

use keel_ir::AsmRole;

use super::choice::{Choice, Setting};
use super::operand::{Demands, Operand};
use super::registers::{Assignment, Pool, Request};
use super::seat::{Seat, Seating};
use super::stack::StackUse;
use super::{Meaning, Named, Register};
use crate::mir::{RegClass, RegSet};

/// Of the pairs that commute, only this many are tried both ways.
const COMMUTING_LIMIT: usize = 3;

const TOO_FEW: &str = "an asm needs more registers than its constraints and clobbers leave";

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
            let Self { setting, demands, alternative, is_short, .. } = self;
            let (seats, requests) = Default::default();
            let mut seating = Seating {
                setting,
                demands,
                alternative,
                is_short,
                sources: &sources,
                seats,
                requests,
            };
            seating.seat_all(&choices)?;
            let Seating { seats, requests, .. } = seating;
            let borrowed = seats.iter().fold(RegSet::EMPTY, |all, seat| all | seat.borrowed());
            let (dialect, clobbered) = (self.setting.dialect, self.demands.clobbered);
            match (Pool { dialect, clobbered, withheld: withheld | borrowed | setting.fixed })
                .assign(&requests)
            {
                Err(_) if !self.is_short => self.is_short = true,
                Err(class) => {
                    let holders = holders_of(class, &seats, &requests);
                    (self.give_way(&holders).or_else(|| self.borrow(holders, &seats, &sources)))
                        .ok_or(TOO_FEW)?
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

    /// Moves the first of these operands that has another place to that.
    fn give_way(&mut self, holders: &[(usize, Request)]) -> Option<()> {
        let &(number, _) = holders.iter().find(|holder| self.options[holder.0].len() > 1)?;
        self.options[number].remove(0);
        Some(())
    }

    /// Moves one of them to a register that the allocator does not manage: if possible, one that
    /// holds its own when most others do.
    fn borrow(
        &mut self,
        mut holders: Vec<(usize, Request)>,
        seats: &[Seat],
        sources: &[Option<usize>],
    ) -> Option<()> {
        let before = holders.iter().filter(|holder| holder.1.is_held_before).count();
        let after = holders.iter().filter(|holder| holder.1.is_held_after).count();
        let relief = |request: &Request| {
            usize::from(request.is_held_before) * before
                + usize::from(request.is_held_after) * after
        };
        holders.sort_by_key(|holder| Reverse(relief(&holder.1)));
        let Self { demands, alternative, .. } = *self;
        let overlaps = |other: usize, request: &Request| {
            let operand = &demands.operands[other];
            let is_early = operand.constraint.alternative(alternative).is_early;
            request.is_held_before && (is_early || sources[other].is_some())
                || request.is_held_after && operand.is_written()
        };
        let dialect = self.setting.dialect;
        let spare = dialect.last_resort & !demands.clobbered & !self.setting.fixed;
        holders.into_iter().find_map(|(number, request)| {
            let rivals = (0..seats.len()).filter(|&other| overlaps(other, &request));
            let free = rivals.fold(spare, |free, other| free & !seats[other].borrowed());
            let Choice::Registers { shape, allowed, named: named @ None } =
                &mut self.options[number][0].1
            else {
                return None;
            };
            let usable = *allowed & free;
            let mut tuples = usable.iter().filter_map(|first| (dialect.tuple)(first, shape.count));
            let tuple = tuples.find(|tuple| tuple.iter().all(|&it| usable.contains(it)))?;
            *named = Some(tuple[0].into());
            Some(())
        })
    }
}

/// The operands that take registers of a class from the text, the last first.
fn holders_of(class: RegClass, seats: &[Seat], requests: &[Request]) -> Vec<(usize, Request)> {
    let holders = seats.iter().enumerate().rev().filter_map(|(number, seat)| match *seat {
        Seat::Own(it) | Seat::Shared(it) => Some((number, requests[it])),
        _ => None,
    });
    holders.filter(|(_, request)| request.class == class && !request.is_carrier).collect()
}

/// The register that an output takes over from the variable that is tied to it, if nothing else
/// has a use for that register.
fn inherited(setting: Setting, demands: &Demands, input: &Operand) -> Option<Named> {
    let named @ Named::Register(Register { whole, .. }) = input.constraint.variable? else {
        return None;
    };
    let namers = demands.operands.iter().filter(|it| it.constraint.variable == Some(named));
    let is_kept = (setting.dialect.standing | setting.fixed | demands.clobbered).contains(whole)
        || setting.dialect.frame_pointer == Some(whole);
    (!is_kept && namers.count() == 1).then_some(named)
}
