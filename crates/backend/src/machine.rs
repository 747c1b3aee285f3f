//! The choice of a target.

use keel_codegen::Generator;
use keel_compiled::ObjectFormat;
use keel_ir::{CostModel, CostOverrides, Target};
use keel_targets::{BACKENDS, Backend};

use crate::{Error, ErrorKind};

/// A processor and system to compile for.
#[derive(Clone, Debug)]
pub struct Machine {
    backend: &'static Backend,
    target: Target,
}

impl Machine {
    /// The machine of a triple: `x86_64-linux-gnu`, `aarch64-linux-gnu` or `sparc64-linux-gnu`.
    pub fn named(triple: &str) -> Result<Machine, Error> {
        let backend = keel_targets::lookup(triple).ok_or_else(|| {
            let known: Vec<_> = BACKENDS.iter().map(|backend| (backend.target)().triple).collect();
            let message = format!("unknown target '{triple}': Keel has {}", known.join(", "));
            Error::new(ErrorKind::InvalidArgument, message)
        })?;
        Ok(Machine { backend, target: (backend.target)() })
    }

    /// The machine that this program runs on.
    pub fn host() -> Result<Machine, Error> {
        Machine::named(&format!("{}-{}-gnu", std::env::consts::ARCH, std::env::consts::OS))
    }

    /// What a front end needs to know of the machine.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The same machine, with some of its costs replaced.
    #[must_use]
    pub fn overriding_costs(mut self, overrides: impl CostOverrides + 'static) -> Machine {
        self.target.costs = self.target.costs.overridden(overrides);
        self
    }

    /// The same machine, deciding by another table altogether.
    #[must_use]
    pub fn with_costs(mut self, costs: CostModel) -> Machine {
        self.target.costs = costs;
        self
    }

    pub(crate) fn generator(&self) -> Box<dyn Generator + Send> {
        (self.backend.generator)()
    }

    pub(crate) fn object_format(&self) -> &'static ObjectFormat {
        &self.backend.object_format
    }
}
