//! Shares the processors with `make -j` and cargo: each thread but the first needs a token from
//! their jobserver.

use std::num::NonZero;

use jobserver::{Acquired, Client, FromEnvErrorKind};
use keel_backend::Options;
use keel_ir::Module;

use super::memory_limit;

pub enum Jobs {
    /// No parallel build is running us.
    Unlimited,
    Shared(Client),
    /// One is, but it keeps its jobserver from us, as make does unless a recipe begins with `+`.
    Withheld,
}

/// The right to run some threads, until it is dropped.
pub struct Lease {
    threads: NonZero<usize>,
    _tokens: Vec<Acquired>,
}

impl Jobs {
    /// Must be called before the process opens any file.
    #[allow(unsafe_code)]
    pub fn from_environment() -> Jobs {
        // SAFETY: this takes over the descriptors that the environment names. Nothing else owns
        // them, because no file has been opened yet, and they are checked to be pipes.
        match unsafe { Client::from_env_ext(true) }.client {
            Ok(client) => Jobs::Shared(client),
            Err(error) => match error.kind() {
                FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver => Jobs::Unlimited,
                _ => Jobs::Withheld,
            },
        }
    }

    /// Chooses the number of threads for a module, unless the options have one.
    pub fn lease_for(&self, module: &Module, options: &mut Options) -> Option<Lease> {
        let wanted = || keel_backend::useful_threads(module).min(memory_limit::most_threads());
        let lease = options.threads.is_none().then(|| self.lease(wanted()))?;
        options.threads = Some(lease.threads);
        Some(lease)
    }

    /// As many of these threads as may run now. It never waits.
    fn lease(&self, wanted: NonZero<usize>) -> Lease {
        let tokens: Vec<_> = match self {
            Jobs::Unlimited => return Lease { threads: wanted, _tokens: Vec::new() },
            Jobs::Shared(client) => {
                (1..wanted.get()).map_while(|_| client.try_acquire().ok()?).collect()
            }
            Jobs::Withheld => Vec::new(),
        };
        Lease { threads: NonZero::<usize>::MIN.saturating_add(tokens.len()), _tokens: tokens }
    }
}
