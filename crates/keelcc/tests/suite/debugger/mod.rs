//! Debug information, as the real gdb and other tools read it.

mod sessions;
mod tools;
mod values;

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::packages;

use crate::support::{Scratch, run_in, targets, test_files, test_on};

/// How often to look whether qemu is ready.
const POLL: Duration = Duration::from_millis(10);

pub fn tests() -> Vec<Trial> {
    let mut tests = tools::tests();
    for (name, file) in test_files("debug", "c") {
        let is_sample = name.contains("samples");
        for target in targets().into_iter().filter(|&it| sessions::is_meant(&file, it)) {
            let (file, check) =
                (file.clone(), if is_sample { values::check } else { sessions::check });
            tests.push(test_on(target, &name, &packages::debuggers(), move |it| check(&file, it)));
        }
    }
    tests
}

/// Copies a source into the scratch folder, and gives its name there.
fn copy_in(file: &std::path::Path, scratch: &Scratch) -> Result<String> {
    let name = file.file_name().unwrap_or_default().display().to_string();
    scratch.write(&name, std::fs::read(file)?).map(|()| name)
}

/// Has gdb start `a.out`, stopped before its first instruction, and then obey `commands`.
/// Gives all that it prints.
fn debug(scratch: &Scratch, commands: &[String]) -> Result<String> {
    let (target, socket) = (scratch.target, scratch.path("socket"));
    let mut setup = vec!["set logging redirect on".to_owned(), "set logging enabled on".into()];
    let mut emulator = None;
    if let [qemu, options @ ..] = &target.emulator()[..] {
        let _ = std::fs::remove_file(&socket);
        let mut command = Command::new(qemu);
        command.args(options).args(["-g", &socket, &scratch.path("a.out")]).stderr(Stdio::null());
        let child = emulator.insert(command.spawn()?);
        while !std::fs::exists(&socket)? {
            ensure!(child.try_wait()?.is_none(), "qemu has ended");
            std::thread::sleep(POLL);
        }
        setup.push(format!("set sysroot {}", target.libc_dir().display()));
        setup.push(format!("target remote {socket}"));
    } else {
        setup.push("starti".into());
    }
    scratch.write("gdb.txt", "")?;
    let commands = setup.iter().chain(commands).flat_map(|command| ["-ex", command]);
    // Without a C library's own debug information, stepping stays in the program.
    let options = ["-nx", "-batch", "-iex", "set debug-file-directory", "a.out"];
    let gdb = if target.is_host() { "gdb" } else { "gdb-multiarch" };
    let ran = run_in(scratch.dir(), gdb, options.into_iter().chain(commands));
    if let Some(mut child) = emulator {
        child.kill()?;
        child.wait()?;
    }
    ran?;
    Ok(String::from_utf8_lossy(&scratch.read("gdb.txt")?).into())
}
