//! The tools that large builds put around the compiler: ccache, distcc and make's jobserver.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xtask::targets::Target;

use super::{HELLO, contains, trials};
use crate::support::{KEELCC, Scratch};

trials! {
    on [Target::host()];
    ccache_gets_hits needs "ccache",
    distcc_gives_the_same_object needs "distcc",
    threads_take_tokens_from_make needs "make",
}

const VARIED: &str = include_str!("definitions.c");

fn ccache_gets_hits(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", HELLO)?;
    let statistics = scratch.script(
        r#"export CCACHE_DIR=$PWD/cache CCACHE_SLOPPINESS=include_file_ctime
           build() { touch -d yesterday main.c; ccache "$CC" -O2 -g -MD -c main.c -o main.o; }
           build; mv main.o first.o; mv main.d first.d
           build; cmp main.o first.o; cmp main.d first.d
           echo '/* only the preprocessed text is the same */' >> main.c; build
           ccache --print-stats"#,
    )?;
    ["cache_miss", "direct_cache_hit", "preprocessed_cache_hit"]
        .iter()
        .try_for_each(|counter| contains(&statistics, &format!("\n{counter}\t1\n")))
}

/// Ends with the test.
struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts distcc's daemon on loopback, for the copy of keelcc in the scratch folder.
fn start_distccd(scratch: &Scratch) -> Result<(Daemon, u16)> {
    const ATTEMPTS: usize = 600;
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    scratch.write("compilers", scratch.path("keelcc") + "\n")?;
    let mut command = Command::new("distccd");
    command.args("--daemon --no-detach --no-fork --log-stderr".split(' '));
    command.args(format!("--listen 127.0.0.1 --allow 127.0.0.1 --port {port}").split(' '));
    command.env("DISTCC_CMDLIST", scratch.path("compilers")).env_remove("TMPDIR");
    let daemon = Daemon(command.stderr(Stdio::null()).spawn()?);
    let is_listening = |_: &usize| {
        std::thread::sleep(Duration::from_millis(50));
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
    };
    (0..ATTEMPTS).find(is_listening).context("distccd does not listen")?;
    Ok((daemon, port))
}

fn distcc_gives_the_same_object(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", VARIED)?;
    // Started by root, the daemon runs as another user, who must reach the compiler.
    scratch.script(r#"cp "$CC" keelcc; chmod 755 . keelcc"#)?;
    let (_daemon, port) = start_distccd(scratch)?;
    scratch.script(&format!(
        r#"export DISTCC_HOSTS=127.0.0.1:{port} DISTCC_FALLBACK=0 DISTCC_DIR=$PWD
           for level in -O0 -O2; do
               "$CC" $level -c main.c -o local.o
               distcc "$PWD/keelcc" $level -c main.c -o remote.o
               cmp local.o remote.o
           done"#
    ))?;
    Ok(())
}

fn threads_take_tokens_from_make(scratch: &Scratch) -> Result<()> {
    let function =
        |n| format!("int f{n}(int x) {{ while (x % {n} > 3) x = x * 5 / 7; return x; }}\n");
    scratch.write("many.c", (10..1500).map(function).collect::<String>())?;
    let compile = "$(CC) -O2 -c -ftime-report many.c 2>&1";
    // `busy` holds the second of two jobs from before `crowded` compiles until after it.
    let makefile = format!(
        "alone:\n\t+{compile}\nwithheld:\n\t{compile}\n\
         busy:\n\tcat pipe\ncrowded:\n\t+exec 9>pipe; {compile}\n"
    );
    scratch.write("Makefile", makefile)?;
    scratch.run("mkfifo", "pipe")?;
    let threads = |goals: &str| -> Result<usize> {
        let report = scratch.run("make", &format!("-s -j2 CC={KEELCC} {goals}"))?;
        let count = report.split_once("threads: ").and_then(|(_, rest)| rest.lines().next());
        Ok(count.context("the report names no threads")?.parse()?)
    };
    ensure!(threads("alone")? == std::thread::available_parallelism()?.get().min(2));
    ensure!(threads("busy crowded")? == 1);
    // Newer versions of make share their jobserver with every recipe.
    ensure!(threads("withheld")? <= 2);
    Ok(())
}
