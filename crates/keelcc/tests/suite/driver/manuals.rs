//! The manual pages and the completion, through the real `man` and shells.

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{contains, trials};
use crate::support::{KEEL, KEELCC, Scratch, run_in};

trials! {
    on [Target::host()];
    man_shows_every_option needs "man",
    all_that_is_completed_is_an_option,
    bash_completes,
    zsh_completes needs "zsh",
    fish_completes needs "fish",
}

const SHARE: &str = "a share";

/// What has been typed, and a word that must be offered.
const CASES: &[(&str, &str)] = &[
    ("keelcc -fprofile-ar", "-fprofile-arcs"),
    ("keelcc -c -fno-strict-al", "-fno-strict-aliasing"),
    ("keelcc -Wunused-vari", "-Wunused-variable"),
    ("keelcc --target=aarch64-linux-gnu -mbranch-p", "-mbranch-protection="),
    ("keel interp", "interpret"),
    ("keel opt --pass", "--passes"),
];

/// Installs them, and runs a command that finds both programs on its path.
fn run(scratch: &Scratch, command: &[&str]) -> Result<String> {
    run_in(scratch.dir(), KEEL, ["install-help", SHARE])?.with_status(0)?;
    let programs = std::path::Path::new(KEELCC).with_file_name("");
    let settings = [
        format!("PATH={}:{}", programs.display(), std::env::var("PATH")?),
        format!("HOME={}", scratch.dir().display()),
        format!("XDG_DATA_DIRS={}", scratch.path(SHARE)),
        "MANWIDTH=100".into(),
        "LC_ALL=C.UTF-8".into(),
    ];
    let ran = run_in(
        scratch.dir(),
        "env",
        settings.iter().map(String::as_str).chain(command.iter().copied()),
    )?;
    ensure!(ran.stderr.is_empty(), "{command:?} complains:\n{}", ran.stderr);
    Ok(ran.with_status(0)?.stdout)
}

fn man_shows_every_option(scratch: &Scratch) -> Result<()> {
    let page = |name| {
        run(
            scratch,
            &[
                "man",
                "--warnings",
                "-E",
                "UTF-8",
                "-M",
                &scratch.path(&format!("{SHARE}/man")),
                name,
            ],
        )
    };
    // A line may break after any hyphen.
    let unbroken = |text: String| text.split_whitespace().collect::<String>();
    let shown = unbroken(page("keelcc")?);
    let help = scratch.keelcc("--help")? + &scratch.keelcc("--help=others")?;
    for option in help.split_whitespace().filter(|word| word.starts_with('-')) {
        contains(&shown, &option.trim_end_matches([',', '.']).replace(['<', '>'], ""))?;
    }
    contains(&shown, "-xLANGUAGEReadthenextfilesas")?;
    contains(&page("keel")?, "keel-interpret(1)")?;
    contains(&page("keel-interpret")?, "--big-endian")
}

fn all_that_is_completed_is_an_option(scratch: &Scratch) -> Result<()> {
    let all = scratch.keelcc("--completion=-")?;
    let switches: Vec<_> =
        all.lines().filter(|word| word.starts_with("-f") || word.starts_with("-m")).collect();
    ensure!(switches.len() > 200 && !all.contains("-mbranch-protection"), "{all}");
    for word in switches.into_iter().filter(|word| !word.ends_with(['=', '-'])) {
        let said = scratch.attempt(KEELCC, &format!("{word} -dumpversion"))?.stderr;
        ensure!(
            !said.contains("unrecognized") && !said.contains("not supported"),
            "{word}: {said}"
        );
    }
    ensure!(scratch.keelcc("--completion=-fnothing")?.is_empty());
    contains(&scratch.keelcc("--completion-with-help=-fwrap")?, "-fwrapv\tSigned overflow")
}

fn bash_completes(scratch: &Scratch) -> Result<()> {
    let script = r#"COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        source "$XDG_DATA_DIRS/bash-completion/completions/$COMP_WORDS"
        [[ $(complete -p $COMP_WORDS) =~ -F\ ([^ ]*) ]]
        ${BASH_REMATCH[1]} $COMP_WORDS "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}""#;
    CASES.iter().try_for_each(|(typed, word)| {
        contains(&run(scratch, &["bash", "-c", script, "bash", typed])?, word)
    })
}

/// zsh completes only in its line editor, so this types into one. Then the line is printed, and not run.
fn zsh_completes(scratch: &Scratch) -> Result<()> {
    let setup = r#"fpath=("$XDG_DATA_DIRS/zsh/site-functions" $fpath); autoload compinit; compinit -u -D
        show() { print -r -- "$BUFFER" >line.txt; exit }; zle -N show; bindkey '^X' show"#;
    let script = r#"zmodload zsh/zpty; zpty shell zsh -i -d; zpty -w -n shell "$1"$'\t\C-x'
        while zpty -r shell >/dev/null; do :; done; cat line.txt"#;
    scratch.write(".zshrc", setup)?;
    scratch.write("source.c", "")?;
    let mut cases = CASES.iter().chain(&[("keelcc -c sour", "source.c")]);
    cases.try_for_each(|(typed, word)| {
        contains(&run(scratch, &["zsh", "-fc", script, "zsh", typed])?, word)
    })
}

fn fish_completes(scratch: &Scratch) -> Result<()> {
    scratch.write("source.c", "")?;
    let mut cases = CASES
        .iter()
        .chain(&[("keelcc -c sour", "source.c"), ("keelcc -fwrap", "\tSigned overflow")]);
    cases.try_for_each(|(typed, word)| {
        contains(&run(scratch, &["fish", "-c", "complete -C $argv[1]", typed])?, word)
    })
}
