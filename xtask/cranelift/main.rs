//! `cargo xtask library cranelift`: compiles the functions of `bench/jit` with Keel's JIT and with
//! Cranelift's, and compares how long that takes, and how long their code runs.
//!
//! Keel's C front end builds each function, with no promises of aliasing or overflow, and that IR is
//! translated node for node. The clock runs from the IR in memory to a pointer that can be called.
#![allow(unsafe_code, reason = "it calls compiled code")]

#[path = "../src/table.rs"]
mod table;
mod translate;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use cranelift::codegen::Context;
use cranelift::jit::{JITBuilder, JITModule};
use cranelift::module::{Module as _, default_libcall_names};
use keel_backend::ir::Module;
use keel_backend::{Jit, Level, Machine, Options};

const COMPILATIONS: usize = 201;
const RUNS: usize = 15;
const MEMORY_WORDS: usize = 1 << 18;

type Kernel = extern "C" fn(*mut u64) -> i64;

/// Both live through all rounds, as in a language's run-time system.
struct Rivals {
    keel: Jit,
    cranelift: JITModule,
    context: Context,
}

impl Rivals {
    fn new(level: Level) -> Result<Rivals> {
        let mut options = Options::default();
        options.optimizer.level = level;
        let flags = [("opt_level", "speed"), ("enable_verifier", "false")];
        let cranelift = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names())?);
        Ok(Rivals { keel: Jit::new(options)?, context: cranelift.make_context(), cranelift })
    }

    fn compile_with_keel(&mut self, module: &Module) -> Result<(f64, Kernel)> {
        let mut module = module.clone();
        let start = Instant::now();
        self.keel.add(&mut module)?;
        let address = self.keel.address("run")?;
        // SAFETY: every kernel has this type.
        Ok((start.elapsed().as_secs_f64(), unsafe {
            std::mem::transmute::<*const _, Kernel>(address)
        }))
    }

    fn compile_with_cranelift(&mut self, module: &Module) -> Result<(f64, Kernel)> {
        let (functions, run) = translate::module(module, &mut self.cranelift)?;
        let start = Instant::now();
        for (id, function) in functions {
            self.context.clear();
            self.context.func = function;
            self.cranelift.define_function(id, &mut self.context)?;
        }
        self.cranelift.finalize_definitions()?;
        let address = self.cranelift.get_finalized_function(run);
        // SAFETY: as above.
        Ok((start.elapsed().as_secs_f64(), unsafe {
            std::mem::transmute::<*const _, Kernel>(address)
        }))
    }

    /// For compiling and for running: Cranelift's seconds, and Keel's ratio to them.
    fn measure(&mut self, module: &Module) -> Result<[(f64, f64); 2]> {
        let (mut compilations, mut runs, mut kernels) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..COMPILATIONS {
            let (theirs, ours) =
                (self.compile_with_cranelift(module)?, self.compile_with_keel(module)?);
            compilations.push((theirs.0, ours.0));
            kernels.push((theirs.1, ours.1));
        }
        // Each run takes another copy of the code, since its address matters too.
        let mut memory = vec![0; MEMORY_WORDS];
        for &(theirs, ours) in &kernels[COMPILATIONS - RUNS..] {
            let [theirs, ours] = [theirs, ours].map(|kernel| {
                let start = Instant::now();
                (kernel(memory.as_mut_ptr()), start.elapsed().as_secs_f64())
            });
            ensure!(theirs.0 == ours.0, "the results differ: {} and {}", theirs.0, ours.0);
            runs.push((theirs.1, ours.1));
        }
        let summary = |pairs: Vec<(f64, f64)>| {
            (median(pairs.iter().map(|it| it.0)), median(pairs.iter().map(|it| it.1 / it.0)))
        };
        Ok([compilations, runs].map(summary))
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn read_kernel(path: &Path) -> Result<Module> {
    let mut options = keel_c::Options::default();
    let functions = &mut options.functions;
    (functions.optimize, functions.strict_aliasing, functions.wrapv) = (true, false, true);
    let outcome =
        keel_c::compile(keel_c::Input::File(path.into()), &options, Machine::host()?.target());
    outcome.result.with_context(|| String::from_utf8_lossy(&outcome.messages).into_owned())
}

fn main() -> Result<()> {
    for (level, group) in
        [Level::Speed, Level::Basic].into_iter().flat_map(|it| [(it, "loops"), (it, "calls")])
    {
        let (mut rivals, title) = (Rivals::new(level)?, format!("{level:?}: {group}"));
        let entries = xtask::workspace().join("bench/jit").join(group).read_dir()?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort();
        let mut lines = vec![
            [&title, "Cranelift compiles in", "Keel", "Its code runs in", "Keel's"]
                .map(String::from)
                .to_vec(),
        ];
        let mut products = [1.0; 2];
        for path in &paths {
            let name = path.file_stem().unwrap_or_default().display().to_string();
            let [compiling, running] = rivals.measure(&read_kernel(path)?).context(name.clone())?;
            products = [products[0] * compiling.1, products[1] * running.1];
            lines.push(vec![
                name,
                format!("{:.2} ms", compiling.0 * 1e3),
                format!("{:.2}", compiling.1),
                format!("{:.0} ms", running.0 * 1e3),
                format!("{:.2}", running.1),
            ]);
        }
        let [compiling, running] =
            products.map(|it| format!("{:.2}", it.powf(1.0 / paths.len() as f64)));
        lines.push(vec!["geometric mean".into(), String::new(), compiling, String::new(), running]);
        table::print(lines);
    }
    Ok(())
}
