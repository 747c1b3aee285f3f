//! The system that packages are built in: a folder made by `debootstrap`, under a layer of each
//! build's own. Commands run there in their own namespaces, so that no mount or process outlives them.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use xtask::packages::{self, Package};
use xtask::sources::{self, DebianRelease};

use crate::projects::network::LOOPBACK_ONLY;

/// Who builds. Many tests expect to be refused what root may do.
const BUILDER: &str = "builder";
const BUILDER_ID: u32 = 1000;

/// The folder inside that a build shares with this program.
pub const WORK: &str = "/build";

/// What nearly every package needs, or assumes of a machine.
const INCLUDED: &str = "--include=debhelper,fakeroot,netbase";

const SETTINGS: [(&str, &str); 4] = [
    ("etc/hosts", "127.0.0.1 localhost\n::1 localhost ip6-localhost\n"),
    ("etc/dpkg/dpkg.cfg.d/quick", "force-unsafe-io\n"),
    (
        "etc/apt/apt.conf.d/quick",
        "APT::Install-Recommends false;\nAcquire::Languages none;\nAcquire::Check-Valid-Until false;\n\
         APT::Sandbox::User root;\n",
    ),
    // Installing a daemon does not start it.
    ("usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n"),
];

/// Mounts the system on `$2/root`, over the base `$1`, and runs the other arguments.
const MOUNT: &str = r#"set -e
base=$1 dir=$2 root=$2/root; shift 2
mount -t overlay overlay -o "lowerdir=$base,upperdir=$dir/layer,workdir=$dir/overlay" "$root"
mount --bind "$dir/build" "$root/build"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
mount -t devpts -o newinstance,ptmxmode=666,gid=5 devpts "$root/dev/pts"
mount -t tmpfs tmpfs "$root/dev/shm"
hostname localhost
"$@""#;

/// Makes the base, unless the cache has it.
pub fn base() -> Result<PathBuf> {
    let base = xtask::cache_dir().join("debian/base");
    let finished = base.join(WORK.trim_start_matches('/'));
    if finished.exists() {
        return Ok(base);
    }
    packages::install(&[Package::command("debootstrap"), Package::new("iproute2", "ip")])?;
    let DebianRelease { mirror, codename } = sources::debian_release()?;
    let mut debootstrap = Command::new("debootstrap");
    debootstrap.args(["--variant=buildd", INCLUDED, &codename]).arg(&base).arg(mirror);
    xtask::output_of(&mut debootstrap)?;
    for (path, text) in SETTINGS {
        fs::write(base.join(path), text)?;
        fs::set_permissions(base.join(path), fs::Permissions::from_mode(0o755))?;
    }
    let script = format!("useradd --create-home --uid {BUILDER_ID} {BUILDER} && apt-get update");
    xtask::output_of(Command::new("chroot").arg(&base).args(["sh", "-c", &script]))?;
    fs::create_dir(finished)?;
    Ok(base)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Root, with the network that apt needs. It runs nothing of the package under test.
    Installer,
    /// An ordinary user, with a loopback and no other network.
    Builder,
}

/// The base, with the layer of one package.
pub struct Root {
    base: PathBuf,
    dir: PathBuf,
}

impl Root {
    pub fn new(base: &Path, dir: &Path) -> Result<Root> {
        for part in ["layer", "overlay", "root", "build"] {
            fs::create_dir_all(dir.join(part))?;
        }
        // Ruby distrusts what lies in a folder that all may write to.
        std::os::unix::fs::chown(dir.join("build"), Some(BUILDER_ID), None)?;
        Ok(Root { base: base.to_owned(), dir: dir.to_owned() })
    }

    /// Where [`WORK`] is, seen from outside.
    pub fn work(&self) -> PathBuf {
        self.dir.join("build")
    }

    /// A command that runs a line of the shell in [`WORK`], and adds what it prints to `log`.
    pub fn shell(&self, role: Role, line: &str, log: &Path) -> Result<Command> {
        let mut command = Command::new("unshare");
        command.args(["--mount", "--uts", "--ipc", "--pid", "--kill-child"]);
        if role == Role::Builder {
            command.args(LOOPBACK_ONLY);
        }
        command.args(["sh", "-c", MOUNT, "sh"]).arg(&self.base).arg(&self.dir).arg("chroot");
        let (user, home) = match role {
            Role::Installer => ("root", "/root".to_owned()),
            Role::Builder => (BUILDER, format!("/home/{BUILDER}")),
        };
        command.arg(format!("--userspec={user}")).arg(self.dir.join("root"));
        // Tests of procps look for their session, whose leader must be within the namespace.
        command.args(["setsid", "--wait", "sh", "-c", &format!("cd {WORK} && {line}")]);
        command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").env("LC_ALL", "C.UTF-8");
        command.env("HOME", home).env("USER", user).env("LOGNAME", user).env("SHELL", "/bin/sh");
        command.env("DEBIAN_FRONTEND", "noninteractive");
        let log = File::options().create(true).append(true).open(log)?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Ok(command)
    }

    /// Removes all but the files that lie in the package's folder itself.
    pub fn discard(self) -> Result<()> {
        for part in ["layer", "overlay", "root", "build"] {
            fs::remove_dir_all(self.dir.join(part))?;
        }
        Ok(())
    }
}
