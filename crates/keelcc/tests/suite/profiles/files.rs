//! The names of profiles, and what is said of those that do not fit.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use super::train;
use crate::support::{KEELCC, Scratch, test};

const SOURCE: &str = "volatile int seven = 7;
int part(int n) { return n % seven ? 1 : 3; }
int main(void) {
    int sum = 0;
    for (int i = 0; i < 50; i++) sum += part(i);
    return sum != 66;
}
";

pub fn tests() -> Vec<Trial> {
    vec![
        test("profiles::have_gcc_s_names", have_gcc_s_names),
        test("profiles::may_be_missing_or_stale", may_be_missing_or_stale),
        test("profiles::may_be_damaged", may_be_damaged),
        test("profiles::say_what_they_cannot_do", say_what_they_cannot_do),
    ]
}

/// Removes the profiles below the scratch folder, and gives their paths.
fn take_profiles(scratch: &Scratch) -> Result<Vec<String>> {
    let entries = walkdir::WalkDir::new(scratch.dir()).sort_by_file_name().into_iter().flatten();
    let paths = entries.map(|entry| entry.path().display().to_string());
    let paths: Vec<String> = paths.filter(|path| path.ends_with(".gcda")).collect();
    paths.iter().try_for_each(std::fs::remove_file)?;
    Ok(paths)
}

fn have_gcc_s_names(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", SOURCE)?;
    scratch.write("b.c", "int other(void) { return 1; }")?;
    std::fs::create_dir(scratch.path("out"))?;
    let (whole, folder) = (scratch.path("out/p"), scratch.path("d"));
    let commands = [
        ("", "a.c -o out/p".to_owned()),
        ("", "a.c b.c -o out/p".to_owned()),
        ("=d", "a.c b.c -o ./out/p".to_owned()),
        ("=d", "-fprofile-dir=e a.c -o out/../out/p".to_owned()),
        (&format!("={folder}"), format!("a.c -o {whole}")),
    ];
    for (argument, rest) in commands {
        scratch.tool("gcc", &format!("-fprofile-generate{argument} {rest}"))?;
        scratch.run(&whole, "")?;
        let expected = take_profiles(scratch)?;
        scratch.keelcc(&format!("-fprofile-generate{argument} {rest}"))?;
        scratch.run(&whole, "")?;
        scratch.keelcc(&format!("-fprofile-use{argument} {rest}"))?;
        let found = take_profiles(scratch)?;
        ensure!(!found.is_empty() && found == expected, "{rest}: {found:?}, not {expected:?}");
    }
    train(scratch, SOURCE, "")?;
    std::fs::rename(scratch.path("a.gcda"), scratch.path("kept.gcda"))?;
    scratch.keelcc("-O2 -fprofile-use=kept.gcda -c a.c").map(drop)
}

fn says(scratch: &Scratch, options: &str, status: i32, words: &str) -> Result<()> {
    let ran = scratch.attempt(KEELCC, &format!("-O2 {options}"))?.with_status(status)?;
    ensure!(ran.stderr.contains(words), "{options} does not say \"{words}\":\n{}", ran.stderr);
    Ok(())
}

fn may_be_missing_or_stale(scratch: &Scratch) -> Result<()> {
    const USE: &str = "-fprofile-use -c a.c";
    scratch.write("a.c", SOURCE)?;
    says(scratch, USE, 0, "a.gcda' does not exist [-Wmissing-profile]")?;
    says(scratch, &format!("{USE} -Werror"), 1, "does not exist")?;
    scratch.keelcc(&format!("{USE} -Wno-missing-profile"))?;
    scratch.write("data.c", "int only_data;")?;
    scratch.keelcc("-fprofile-use -c data.c")?;

    scratch.tool("gcc", "-fprofile-generate -c a.c")?;
    scratch.tool("gcc", "-fprofile-generate a.o")?;
    scratch.execute()?;
    says(scratch, USE, 0, "was not written by a program that this keelcc built")?;

    train(scratch, SOURCE, "")?;
    scratch.write("a.c", format!("\n\n{SOURCE}"))?;
    scratch.keelcc(USE)?;
    scratch.write("a.c", format!("int added(void) {{ return 1; }}\n{SOURCE}"))?;
    says(scratch, USE, 0, "a.c:1:5: warning: the profile")?;
    scratch.write("a.c", SOURCE.replace("n % seven ?", "n && n % seven ?"))?;
    says(scratch, USE, 1, "a.c:2:5: error: 'part' has changed since the profile")?;
    says(scratch, &format!("{USE} -Wno-error=coverage-mismatch"), 0, "[-Wcoverage-mismatch]")?;
    scratch.keelcc(&format!("-O2 {USE} -Wno-coverage-mismatch"))?;
    scratch.keelcc("a.o")?;
    scratch.execute().map(drop)
}

fn may_be_damaged(scratch: &Scratch) -> Result<()> {
    const USE: &str = "-fprofile-use -c a.c";
    train(scratch, SOURCE, "")?;
    let whole = scratch.read("a.gcda")?;
    for length in (0..whole.len()).step_by(23).chain([whole.len() - 1]) {
        scratch.write("a.gcda", &whole[..length])?;
        says(scratch, USE, 1, "a.gcda' is cut short")?;
    }
    scratch.write("a.gcda", SOURCE)?;
    says(scratch, USE, 1, "is no file of counts")?;
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..24 {
        let mut damaged = whole.clone();
        damaged[rng.usize(..whole.len())] = rng.u8(..);
        scratch.write("a.gcda", damaged)?;
        scratch.keelcc(&format!(
            "-O2 -fkeel-verify -Wno-coverage-mismatch -Wno-missing-profile {USE}"
        ))?;
        scratch.keelcc("a.o")?;
        scratch.execute()?;
    }
    std::fs::remove_file(scratch.path("a.gcda"))?;
    std::fs::create_dir(scratch.path("a.gcda"))?;
    says(scratch, USE, 1, "cannot read the profile")
}

fn say_what_they_cannot_do(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", SOURCE)?;
    scratch.write("a.kir", "keel 1\n")?;
    says(scratch, "-fprofile-generate -fprofile-use -c a.c", 1, "exclude each other")?;
    says(scratch, "-fprofile-generate --coverage -c a.c", 1, "coverage cannot be measured")?;
    says(scratch, "-fprofile-use -c a.kir", 1, "only for C")
}
