//! What the scheduler knows of a processor.

use crate::mir::Inst;

/// How one instruction uses the processor, in cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// An index into [`MachineModel::units`].
    pub unit: u8,
    /// How long it keeps its unit from the next instruction.
    pub execution_time: u32,
    /// How long until its result can be used, unless [`MachineModel::latency`] knows better.
    pub latency: u32,
}

impl Default for Timing {
    fn default() -> Self {
        Self { unit: 0, execution_time: 1, latency: 1 }
    }
}

/// The defaults describe a processor that runs one instruction in each cycle, in order.
pub trait MachineModel {
    /// How many instructions can start in one cycle.
    fn issue_width(&self) -> u32 {
        1
    }

    /// How many units there are of each kind.
    fn units(&self) -> &[u8] {
        &[1]
    }

    /// Whether the processor reorders instructions itself. Then hiding latency is worth no register,
    /// and only long runs of hot code are worth scheduling.
    fn is_out_of_order(&self) -> bool {
        false
    }

    fn timing(&self, _inst: &Inst) -> Timing {
        Timing::default()
    }

    /// The cycles from the start of `producer` until `consumer`, which uses its result, can start.
    fn latency(&self, producer: &Inst, _consumer: &Inst) -> u32 {
        self.timing(producer).latency
    }

    /// How many bytes of memory an instruction touches.
    fn access_size(&self, inst: &Inst) -> u8 {
        inst.size
    }
}
