//! `keel explain` and `keel dot`.

use anyhow::{Result, ensure};
use keel_backend::{Level, Machine, Options};
use xtask::targets::{TARGETS, Target};

use super::{contains, trials};
use crate::support::{KEEL, Scratch, run_in};

trials! {
    on [Target::host()];
    the_page_works_in_a_browser needs "chromium" "npm",
    a_page_can_be_for_one_function_or_for_ir,
    graphviz_reads_the_graphs needs "dot",
    tracing_changes_no_code,
}

fn sample() -> Result<String> {
    Ok(std::fs::read_to_string(xtask::workspace().join("tests/explain/sample.c"))?)
}

fn the_page_works_in_a_browser(scratch: &Scratch) -> Result<()> {
    let name = "<b>é&amp;.c";
    scratch.write(name, format!("\u{feff}{}", sample()?.replace('\n', "\r\n")))?;
    let options =
        "--target x86_64-linux-gnu --target=aarch64-linux-gnu -O2 -Os -fkeel-selector=latency";
    scratch.run(KEEL, &format!("explain {options} {name} -o page.html"))?;
    xtask::packages::install_node_modules()?;
    run_in(xtask::workspace(), "node", ["tests/explain/browse.js", &scratch.path("page.html")])?
        .with_status(0)?;
    Ok(())
}

fn a_page_can_be_for_one_function_or_for_ir(scratch: &Scratch) -> Result<()> {
    scratch.write("sample.c", sample()?)?;
    scratch.keelcc("--emit=ir sample.c -o other.kir")?;
    scratch.run(KEEL, "explain other.kir --function scale")?;
    let page = String::from_utf8(scratch.read("other.html")?)?;
    ensure!(page.contains(r#""name":"scale""#) && !page.contains(r#""name":"total""#));
    contains(&page, "return 3 * x;")?;
    for (arguments, message) in [
        ("sample.c --function=totl", "has no function 'totl' that is used; did you mean 'total'?"),
        ("sample.c --function", "'--function' needs a value"),
        ("sample.c other.kir", "exactly one file"),
        ("sample.c -o sample.c", "sample.c"),
    ] {
        contains(
            &scratch.attempt(KEEL, &format!("explain {arguments}"))?.with_status(1)?.stderr,
            message,
        )?;
    }
    ensure!(scratch.files()? == ["other.html", "other.kir", "sample.c"]);
    Ok(())
}

fn graphviz_reads_the_graphs(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "odd.c",
        "void g(void) asm(\"a\\\"b\\\\\");\nvoid f(int n) { while (n--) g(); }\n",
    )?;
    scratch.run(KEEL, "dot odd.c -o odd.dot")?;
    let drawn = scratch.run("dot", "-Tsvg odd.dot")?;
    contains(&drawn, r"call @&quot;a\&quot;b\\&quot;()")?;
    ensure!(drawn.matches("class=\"edge\"").count() >= 3, "{drawn}");
    Ok(())
}

fn tracing_changes_no_code(scratch: &Scratch) -> Result<()> {
    let source = xtask::workspace().join("bench/kernels.c");
    let text = scratch.keelcc(&format!("-O2 --emit=ir {}", source.display()))?;
    let module = keel_ir::text::parse(text.as_bytes())?;
    for (target, level) in
        TARGETS.into_iter().flat_map(|it| [(it, Level::None), (it, Level::Speed)])
    {
        let machine = Machine::named(&format!("{}-linux-gnu", target.name))?;
        let [plain, traced] = [false, true].map(|is_on| {
            let mut options = Options::default();
            (options.optimizer.level, options.optimizer.trace, options.optimizer.remarks) =
                (level, is_on, is_on);
            keel_backend::compile(&mut module.clone(), &machine, &options)
        });
        let (plain, traced) = (plain?, traced?);
        ensure!(plain.bytes == traced.bytes, "{} at {level:?}", target.name);
        ensure!(
            plain.report.traces.is_empty()
                && traced.report.traces.iter().any(|it| it.code.is_some())
        );
    }
    Ok(())
}
