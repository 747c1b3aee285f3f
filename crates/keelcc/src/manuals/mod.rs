//! `keel install-help`: the manual pages of both commands, and their completion for three shells.

use std::path::Path;

use anyhow::{Context, Result};
use clap_complete::Shell;

use crate::{cc, output};

/// Where `man` and each shell look below a `share` folder.
const PAGES: &str = "man/man1";

struct Completion {
    shell: Shell,
    /// With `*` for the command's name.
    file: &'static str,
    /// It asks keelcc itself, whose options depend on the target.
    of_keelcc: &'static str,
}

const COMPLETIONS: [Completion; 3] = [
    Completion {
        shell: Shell::Bash,
        file: "bash-completion/completions/*",
        of_keelcc: include_str!("keelcc.bash"),
    },
    Completion {
        shell: Shell::Zsh,
        file: "zsh/site-functions/_*",
        of_keelcc: include_str!("keelcc.zsh"),
    },
    Completion {
        shell: Shell::Fish,
        file: "fish/vendor_completions.d/*.fish",
        of_keelcc: include_str!("keelcc.fish"),
    },
];

pub fn install(keel: clap::Command, share: &Path) -> Result<()> {
    let write = |name: &str, contents: &[u8]| {
        let path = share.join(name);
        let folder = path.parent().unwrap_or(share);
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create '{}'", folder.display()))?;
        output::write(&path, contents)
    };
    write(&format!("{PAGES}/{}.1", cc::NAME), cc::options::page::render().as_bytes())?;
    let (name, mut keel) = (keel.get_name().to_owned(), keel.disable_help_subcommand(true));
    keel.build();
    for command in [&keel].into_iter().chain(keel.get_subcommands()) {
        let (page, mut text) =
            (clap_mangen::Man::new(command.clone()).source(crate::PRODUCT), Vec::new());
        page.render(&mut text)?;
        write(&format!("{PAGES}/{}", page.get_filename()), &text)?;
    }
    for Completion { shell, file, of_keelcc } in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut keel, &name, &mut script);
        write(&file.replace('*', &name), &script)?;
        write(&file.replace('*', cc::NAME), of_keelcc.as_bytes())?;
    }
    Ok(())
}
