//! Which registers a function clears as it returns, so that their contents are of no use to code that
//! was not meant to follow.

use keel_ir::{ZeroedKind, Zeroing};

use super::Output;
use crate::mir::RegSet;

/// What a target says of the registers that it can clear.
pub struct Clearable {
    /// Those that a call may overwrite.
    pub all: RegSet,
    pub general: RegSet,
    /// Those that carry arguments under the function's convention.
    pub arguments: RegSet,
    /// Those that the emitter may use of its own accord.
    pub scratch: RegSet,
}

impl Output<'_> {
    pub fn zeroing(&self) -> Zeroing {
        self.module.symbols[self.symbol].attributes.zeroing.unwrap_or(self.options.switches.zeroing)
    }

    /// Each return leaves out those of them that hold its results.
    pub fn zeroed_registers(&self, clearable: &Clearable) -> RegSet {
        let (candidates, kind) = match self.zeroing() {
            Zeroing::Nothing => return RegSet::EMPTY,
            Zeroing::Used(kind) => (self.used_registers() | clearable.scratch, kind),
            Zeroing::All(kind) => (clearable.all, kind),
        };
        let of_kind = match kind {
            ZeroedKind::Any => clearable.all,
            ZeroedKind::General => clearable.general,
            ZeroedKind::Argument => clearable.arguments,
            ZeroedKind::GeneralArgument => clearable.general & clearable.arguments,
        };
        candidates & of_kind & clearable.all & !(self.function.also_kept | self.function.fixed)
    }

    fn used_registers(&self) -> RegSet {
        let insts = self.order.iter().flat_map(|placed| self.function.insts(placed.block));
        insts.flat_map(|inst| self.function.code.operands(inst)).map(|it| it.physical()).collect()
    }
}
