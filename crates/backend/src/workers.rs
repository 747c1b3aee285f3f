//! The threads of one compilation. A small module gets none: starting one takes longer than its work.

use std::num::NonZero;

use keel_codegen::Generator;
use keel_ir::Module;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, ErrorKind, Machine, Options, Report};

/// Passes recurse no deeper than fixed limits, and untouched stack costs nothing.
const THREAD_STACK_BYTES: usize = 64 << 20;

/// Less work than this does not pay for starting another thread.
const NODES_PER_THREAD: usize = 6000;

/// How much stack the caller has is not known, so a larger module never counts on it.
const MOST_NODES_WITHOUT_THREAD: usize = 2000;

/// A generator for the calling thread, whose buffers a later compilation can use again.
pub(crate) type SpareGenerator = Option<Box<dyn Generator + Send>>;

pub(crate) struct Workers<'a> {
    /// Without one, the calling thread does the work.
    pub(crate) pool: Option<ThreadPool>,
    pub(crate) generator: &'a mut SpareGenerator,
}

fn node_count(module: &Module) -> usize {
    module.defined_functions().map(|function| function.value_count()).sum()
}

/// The default of [`Options::threads`]: as many as there are processors, and work for them.
pub fn useful_threads(module: &Module) -> NonZero<usize> {
    let one = NonZero::<usize>::MIN;
    match NonZero::new(node_count(module) / NODES_PER_THREAD).filter(|&useful| useful > one) {
        Some(useful) => std::thread::available_parallelism().unwrap_or(one).min(useful),
        None => one,
    }
}

impl<'a> Workers<'a> {
    pub(crate) fn start(
        module: &Module,
        options: &Options,
        generator: &'a mut SpareGenerator,
    ) -> Result<Workers<'a>, Error> {
        let threads = match options.threads {
            Some(threads) => threads.get().min(module.defined_functions().count()).max(1),
            None => useful_threads(module).get(),
        };
        let needs_pool = threads > 1 || node_count(module) > MOST_NODES_WITHOUT_THREAD;
        let start =
            || ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK_BYTES).build();
        let pool = needs_pool.then(start).transpose();
        let refused =
            |error| Error::new(ErrorKind::System, format!("cannot start a thread: {error}"));
        Ok(Workers { pool: pool.map_err(refused)?, generator })
    }

    /// One of the threads leads the others, so that no step has to wake the caller.
    pub(crate) fn optimize(
        &self,
        module: &mut Module,
        machine: &Machine,
        options: &Options,
    ) -> Result<Report, Error> {
        let (pool, options) = (self.pool.as_ref(), options.optimizing());
        let mut work = || keel_opt::optimize(module, machine.target(), &options, pool);
        Ok(match pool {
            Some(pool) => pool.install(work),
            None => work(),
        }?)
    }
}
