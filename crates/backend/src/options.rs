//! What a caller can ask of [`compile`](crate::compile).

use std::num::NonZero;

use keel_ir::{FunctionAttributes, Module};

use crate::generate::Generated;
use crate::{GeneratorOptions, Level, Machine, OptimizerOptions};

/// The kind of file to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// Text for the GNU assembler.
    Assembly,
}

/// The format of debug information.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dwarf {
    /// For older tools.
    Version4 = 4,
    /// The current one.
    #[default]
    Version5 = 5,
}

/// The defaults optimize for speed and give an object.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// An object or assembly.
    pub format: Format,
    /// The level of optimization, remarks, and the switches of single passes.
    pub optimizer: OptimizerOptions,
    /// Frames, scheduling and hardening.
    pub generator: GeneratorOptions,
    /// By default, as many as there are processors and work for them.
    pub threads: Option<NonZero<usize>>,
    /// Give each function a section of its own, which the linker can drop.
    pub function_sections: bool,
    /// The same for each object.
    pub data_sections: bool,
    /// Keep cold and hot functions in `.text`, with the others.
    pub mix_cold_functions: bool,
    /// Leave out `.eh_frame`, unless a call has a landing pad. Nothing can then unwind through the code.
    pub omit_unwind_tables: bool,
    /// Do not name Keel in `.comment`.
    pub omit_producer: bool,
    /// Text to follow Keel's name in the section `.GCC.command.line`, where auditing tools look for options.
    pub recorded_options: Option<String>,
    /// The same in the debug information.
    pub described_options: Option<String>,
    /// How the module's debug information is written, if it has any.
    pub dwarf: Dwarf,
    /// Put most of it in sections for `objcopy --extract-dwo` to move to this file. That takes DWARF 5.
    pub split_dwarf_file: Option<std::path::PathBuf>,
    /// A function whose [`options`](keel_ir::FunctionAttributes::options) name one of these gets its
    /// `optimizer` and `generator`. These are searched before [`OptimizerOptions::named`].
    pub named: Vec<(String, Options)>,
}

impl Options {
    pub(crate) fn optimizing(&self) -> OptimizerOptions {
        let mut options = self.optimizer.clone();
        let named = self.named.iter().map(|(name, own)| (name.clone(), own.optimizer.clone()));
        options.named.splice(..0, named);
        for (_, own) in &mut options.named {
            (own.remarks, own.trace) = (options.remarks, options.trace);
        }
        options
    }

    /// `None` if the function names options that are not there.
    pub(crate) fn of(
        &self,
        function: &FunctionAttributes,
    ) -> Option<(&OptimizerOptions, &GeneratorOptions)> {
        let Some(wanted) = &function.options else {
            return Some((&self.optimizer, &self.generator));
        };
        let both = self.named.iter().map(|(name, own)| (name, (&own.optimizer, &own.generator)));
        let optimizer_only =
            self.optimizer.named.iter().map(|(name, own)| (name, (own, &self.generator)));
        both.chain(optimizer_only).find(|(name, _)| *name == wanted).map(|(_, own)| own)
    }

    pub(crate) fn generating(
        &self,
        module: &Module,
        function: &FunctionAttributes,
        format: Format,
    ) -> keel_codegen::Options {
        let (optimizer, generator) =
            self.of(function).unwrap_or((&self.optimizer, &self.generator));
        keel_codegen::Options {
            optimize: optimizer.level != Level::None,
            optimize_size: optimizer.level.for_function(function) == Level::Size,
            verify: optimizer.verify,
            assembly: format == Format::Assembly || self.optimizer.trace,
            trace: self.optimizer.trace,
            probe_stack: optimizer.probe_stack,
            keeps_places_apart: module.has_checks()
                || self.optimizer.sanitizer.is_some()
                || self.optimizer.trace_blocks
                || self.optimizer.trace_comparisons,
            switches: generator.clone(),
        }
    }

    pub(crate) fn unit<'a>(
        &'a self,
        module: &'a Module,
        generated: &'a Generated,
        machine: &Machine,
    ) -> keel_emit::Unit<'a> {
        keel_emit::Unit {
            module,
            functions: &generated.functions,
            format: machine.object_format(),
            byte_order: machine.target().byte_order,
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            marks_branch_targets: self.generator.marks_branch_targets(),
            protects_returns: self.generator.shadow_stack
                || self.generator.sign_returns != crate::ReturnSigning::Never,
            separates_cold: !self.mix_cold_functions,
            unwind_tables: !self.omit_unwind_tables
                || generated.functions.values().flatten().any(|it| it.call_sites.is_some()),
            names_producer: !self.omit_producer,
            recorded_options: self.recorded_options.as_deref(),
            described_options: self.described_options.as_deref(),
            dwarf_version: self.dwarf as u16,
            split_dwarf_file: self.split_dwarf_file.as_deref(),
        }
    }
}
