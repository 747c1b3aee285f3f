//! What a caller can ask of [`compile`](crate::compile).

use std::num::NonZero;

use crate::{GeneratorOptions, Level, OptimizerOptions};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// Text for the GNU assembler.
    Assembly,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dwarf {
    Version4 = 4,
    #[default]
    Version5 = 5,
}

/// The defaults optimize for speed and give an object.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub format: Format,
    pub optimizer: OptimizerOptions,
    /// Whether it optimizes, verifies, probes and prints assembly follows from `optimizer` and `format`.
    pub generator: GeneratorOptions,
    /// By default, as many as there are processors and work for them.
    pub threads: Option<NonZero<usize>>,
    /// Give each function a section of its own, which the linker can drop.
    pub function_sections: bool,
    /// The same for each object.
    pub data_sections: bool,
    /// How the module's debug information is written, if it has any.
    pub dwarf: Dwarf,
}

impl Options {
    pub(crate) fn generating(&self, format: Format) -> GeneratorOptions {
        let mut options = self.generator.clone();
        options.optimize = self.optimizer.level != Level::None;
        options.optimize_size = self.optimizer.level == Level::Size;
        options.verify = self.optimizer.verify;
        options.probe_stack = self.optimizer.probe_stack;
        options.assembly = format == Format::Assembly;
        options
    }
}
