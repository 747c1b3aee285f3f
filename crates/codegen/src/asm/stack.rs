//! The rules of a register stack, which is empty between statements.
//!
//! Inputs are pushed before the text. The text pops those that are tied to an output or named as
//! clobbers, and pushes its outputs. Afterwards the outputs are popped, and then the other inputs.

use keel_ir::Type;

use super::Dialect;
use super::choice::Choice;
use super::operand::Demands;

#[derive(Default)]
pub struct StackUse {
    /// The operands whose places get a value, from the top down.
    pub inputs: Vec<usize>,
    /// The same for those that give one.
    pub outputs: Vec<usize>,
    /// How many inputs are left below the outputs.
    pub kept: usize,
}

impl StackUse {
    pub fn of(
        demands: &Demands,
        choices: &[Choice],
        sources: &[Option<usize>],
        dialect: &Dialect,
    ) -> Result<Self, String> {
        let is_written = |number: usize| demands.operands[number].is_written();
        let outputs = arrange(choices, is_written, &[], "outputs")?;
        let inputs = arrange(choices, |number| sources[number].is_some(), &outputs, "inputs")?;
        let mut kept = 0;
        for (place, &number) in inputs.iter().enumerate() {
            let source = &demands.operands[sources[number].unwrap_or(number)];
            if !matches!(source.ty(), Type::F32 | Type::F64 | Type::F80) {
                return Err(format!(
                    "only a floating-point number can be tied to operand {number}"
                ));
            }
            let is_placed = matches!(choices[number], Choice::Stacked(Some(_)));
            let is_popped =
                is_written(number) || is_placed && demands.clobbered_places.contains(&place);
            if is_popped && kept > 0 {
                return Err("an asm pops an input from below one that it keeps".to_owned());
            }
            if !is_popped && is_placed && place < outputs.len() {
                return Err(format!(
                    "operand {number} of an asm is where an output will be, so it must be tied to it"
                ));
            }
            kept += usize::from(!is_popped);
        }
        if inputs.len().max(outputs.len() + kept) > dialect.stack_depth {
            return Err("an asm has more operands than the register stack holds".to_owned());
        }
        Ok(Self { inputs, outputs, kept })
    }

    /// The place by which the template names an operand.
    pub fn place_of(&self, number: usize) -> usize {
        let find = |list: &[usize]| list.iter().position(|&it| it == number);
        find(&self.inputs).or(find(&self.outputs)).unwrap_or_default()
    }
}

/// The stacked operands that `is_included` picks, by place. Those that may be anywhere keep the
/// place that they have in `earlier`, or else take the highest that is left.
fn arrange(
    choices: &[Choice],
    is_included: impl Fn(usize) -> bool,
    earlier: &[usize],
    what: &str,
) -> Result<Vec<usize>, String> {
    let wishes = choices.iter().enumerate().filter_map(|(number, choice)| match *choice {
        Choice::Stacked(place) if is_included(number) => {
            Some((place.or(earlier.iter().position(|&it| it == number)), number))
        }
        _ => None,
    });
    let mut wishes: Vec<_> = wishes.collect();
    wishes.sort_by_key(|wish| wish.0.is_none());
    let mut places = vec![None; wishes.len()];
    for (place, number) in wishes {
        let place = place.or(places.iter().position(Option::is_none));
        match place.and_then(|place| places.get_mut(place)) {
            Some(free @ None) => *free = Some(number),
            _ => return Err(format!("an asm's {what} must fill the top of the register stack")),
        }
    }
    Ok(places.into_iter().flatten().collect())
}
