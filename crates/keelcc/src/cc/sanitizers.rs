//! What the sanitizers' options ask of the front end, the back end and the linker.

use anyhow::{Result, ensure};
use keel_backend::Sanitizer;
use keel_c::{MacroOption, Sanitizers};

use super::invocation::Invocation;

/// The details of the address sanitizer that were asked for. The others depend on whether it is a kernel's.
#[derive(Debug, Default)]
pub struct AddressChoices {
    /// From `--param asan-stack=` and its kin.
    pub parameters: Vec<(String, usize)>,
    pub use_after_scope: Option<bool>,
}

/// Completes the options, once all have been read.
pub fn configure(invocation: &mut Invocation) -> Result<()> {
    let (optimizer, sanitizing) =
        (&mut invocation.back_end.optimizer, &mut invocation.front_end.sanitizing);
    sanitizing
        .checked
        .set(Sanitizers::COVERAGE, optimizer.trace_blocks || optimizer.trace_comparisons);
    let checked = sanitizing.checked;
    refuse_conflicts(checked)?;
    ensure!(
        !sanitizing.recovered.intersects(Sanitizers::FINAL),
        "a program cannot recover from 'thread', 'leak' or 'unreachable'"
    );
    invocation.link.runtimes.wanted = checked - (sanitizing.trapped & Sanitizers::RULES);
    let definition = if checked.intersects(Sanitizers::ANY_ADDRESS) {
        optimizer.sanitizer = Some(Sanitizer::Address);
        optimizer.address_checks.recovers =
            sanitizing.recovered.intersects(checked & Sanitizers::ANY_ADDRESS);
        configure_addresses(invocation, checked.contains(Sanitizers::KERNEL_ADDRESS))?;
        "__SANITIZE_ADDRESS__=1"
    } else if checked.contains(Sanitizers::THREAD) {
        optimizer.sanitizer = Some(Sanitizer::Thread);
        "__SANITIZE_THREAD__=1"
    } else {
        return Ok(());
    };
    let machine = invocation.machine()?;
    let (triple, is_supported) =
        (machine.target().triple, machine.target().lowering.shadow_offset.is_some());
    ensure!(
        is_supported,
        "{triple} has no runtime for '-fsanitize=address' or '-fsanitize=thread'"
    );
    invocation.front_end.macros.insert(0, MacroOption::Define(definition.into()));
    Ok(())
}

fn refuse_conflicts(checked: Sanitizers) -> Result<()> {
    let has =
        |name: &str| Sanitizers::named(name.as_bytes()).is_some_and(|it| checked.contains(it));
    let conflicts = [
        ("address", "kernel-address"),
        ("thread", "address"),
        ("thread", "kernel-address"),
        ("thread", "leak"),
    ];
    for (first, second) in conflicts {
        ensure!(
            !(has(first) && has(second)),
            "'-fsanitize={first}' cannot go with '-fsanitize={second}'"
        );
    }
    for name in ["pointer-compare", "pointer-subtract"].into_iter().filter(|name| has(name)) {
        ensure!(
            checked.intersects(Sanitizers::ANY_ADDRESS),
            "'-fsanitize={name}' needs '-fsanitize=address'"
        );
    }
    Ok(())
}

/// A kernel asks for each kind of check that its runtime has, and says where its shadow is.
fn configure_addresses(invocation: &mut Invocation, is_for_kernel: bool) -> Result<()> {
    let (checks, choices) =
        (&mut invocation.back_end.optimizer.address_checks, &invocation.address_choices);
    ensure!(
        is_for_kernel || checks.shadow_offset.is_none(),
        "'-fasan-shadow-offset=' needs '-fsanitize=kernel-address'"
    );
    if is_for_kernel {
        checks.is_for_kernel = true;
        (checks.stack, checks.allocas, checks.globals, checks.use_after_return) =
            Default::default();
        checks.call_threshold = 0;
    }
    checks.use_after_scope = choices.use_after_scope.unwrap_or(!is_for_kernel);
    for (name, number) in &choices.parameters {
        let switch = match name.as_str() {
            "asan-stack" => &mut checks.stack,
            "asan-instrument-allocas" => &mut checks.allocas,
            "asan-globals" => &mut checks.globals,
            "asan-instrument-reads" => &mut checks.reads,
            "asan-instrument-writes" => &mut checks.writes,
            "asan-use-after-return" => &mut checks.use_after_return,
            "asan-instrumentation-with-call-threshold" => {
                checks.call_threshold = *number;
                continue;
            }
            // The runtime checks `memcpy` and its kin in any case.
            "asan-memintrin" => continue,
            _ => anyhow::bail!("there is no parameter '{name}'"),
        };
        *switch = *number != 0;
    }
    Ok(())
}

/// The runtimes that a link needs.
#[derive(Debug, Default)]
pub struct Runtimes {
    wanted: Sanitizers,
    /// From `-static-libasan` and its kin.
    pub from_archives: Sanitizers,
}

impl Runtimes {
    /// Whether it needs every library that is named, since a runtime stands in for their functions.
    pub fn are_wanted(&self) -> bool {
        self.wanted.intersects(Sanitizers::RULES) || self.first().is_some()
    }

    /// The one that must be loaded before any other library, with its group.
    fn first(&self) -> Option<(Sanitizers, &'static str)> {
        let runtimes = [
            (Sanitizers::ADDRESS, "asan"),
            (Sanitizers::THREAD, "tsan"),
            (Sanitizers::LEAK, "lsan"),
        ];
        runtimes.into_iter().find(|(group, _)| self.wanted.contains(*group))
    }

    pub fn check_static_link(&self) -> Result<()> {
        let needs_loader = self.wanted.intersects(Sanitizers::ADDRESS | Sanitizers::THREAD);
        ensure!(
            !needs_loader,
            "'-static' cannot go with '-fsanitize=address' or '-fsanitize=thread'"
        );
        Ok(())
    }

    /// The object that starts that runtime before any constructor of a program.
    pub fn start_file(&self) -> Option<String> {
        self.first().map(|(_, name)| format!("lib{name}_preinit.o"))
    }

    /// A library leaves an archive to its program.
    pub fn before_inputs(&self, is_shared: bool) -> Vec<String> {
        let Some((group, name)) = self.first() else { return Vec::new() };
        let library = format!("-l{name}");
        let words: &[&str] = match self.from_archives.contains(group) {
            true if is_shared => &[],
            true => &["--push-state", "-Bstatic", "--whole-archive", &library, "--pop-state"],
            false => &["--push-state", "--no-as-needed", &library, "--pop-state"],
        };
        words.iter().map(|&word| word.to_owned()).collect()
    }

    pub fn after_inputs(&self, is_static: bool) -> Vec<&'static str> {
        let mut words = Vec::new();
        if self.wanted.intersects(Sanitizers::RULES) {
            let is_archive = self.from_archives.intersects(Sanitizers::RULES);
            words.extend([
                "--push-state",
                if is_archive { "-Bstatic" } else { "--no-as-needed" },
                "-lubsan",
                "--pop-state",
            ]);
        }
        if self.are_wanted() && (is_static || self.from_archives.intersects(self.wanted)) {
            words.extend(["-lrt", "-ldl", "-lpthread", "-lm"]);
        }
        words
    }
}
