//! Files that must not outlive the command, even if a signal ends it.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

const PRIVATE_MODE: u32 = 0o600;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static LIVE_FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Its file is deleted when it is dropped.
pub struct Temporary(PathBuf);

impl Temporary {
    /// A file with these contents, in the folder for temporary files.
    pub fn new(suffix: &str, bytes: &[u8]) -> Result<Temporary> {
        let dir = std::env::temp_dir();
        Temporary::create(&dir, suffix, PRIVATE_MODE, bytes)
            .with_context(|| format!("cannot write a temporary file in '{}'", dir.display()))
    }

    pub fn create(dir: &Path, suffix: &str, mode: u32, bytes: &[u8]) -> io::Result<Temporary> {
        let mut live = live_files();
        let mut builder = tempfile::Builder::new();
        builder.prefix("keel").suffix(suffix).permissions(Permissions::from_mode(mode));
        // The name that was tried would only confuse.
        let (mut file, path) = builder.tempfile_in(dir).map_err(|error| error.kind())?.keep()?;
        live.push(path.clone());
        drop(live);
        let temporary = Temporary(path);
        file.write_all(bytes)?;
        Ok(temporary)
    }

    /// Answers for the file that another program is about to write, until [`Temporary::keep`].
    pub fn adopt(path: &Path) -> Temporary {
        live_files().push(path.to_owned());
        Temporary(path.to_owned())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn keep(self) {
        live_files().retain(|path| *path != self.0);
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut live = live_files();
        if let Some(index) = live.iter().position(|path| *path == self.0) {
            remove(&live.swap_remove(index));
        }
    }
}

/// A folder for files whose names matter. It is deleted with them when it is dropped.
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    pub fn new() -> Result<Folder> {
        let (_live, dir) = (live_files(), std::env::temp_dir());
        let made = tempfile::Builder::new()
            .prefix("keel")
            .tempdir_in(&dir)
            .map_err(|error| io::Error::from(error.kind()));
        let path = made
            .with_context(|| format!("cannot write a temporary file in '{}'", dir.display()))?
            .keep();
        live_folders().push(path.clone());
        Ok(Folder { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A new file of this name, though another may have it too.
    pub fn write(&self, name: &OsStr, bytes: &[u8]) -> Result<PathBuf> {
        let (_live, mut path) = (live_files(), self.path.join(name));
        if path.exists() {
            path =
                tempfile::Builder::new().prefix("more").tempdir_in(&self.path)?.keep().join(name);
        }
        fs::write(&path, bytes).with_context(|| format!("cannot write '{}'", path.display()))?;
        Ok(path)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _live = live_files();
        live_folders().retain(|path| *path != self.path);
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Only for the holder of [`live_files`].
fn live_folders() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It may be gone already, and is left alone if it is a device, a pipe or a link.
fn remove(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|found| found.is_file()) {
        let _ = fs::remove_file(path);
    }
}

fn live_files() -> MutexGuard<'static, Vec<PathBuf>> {
    static WATCHING: Once = Once::new();
    // Without the watcher, the work can still be done.
    WATCHING.call_once(|| drop(watch_signals()));
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch_signals() -> io::Result<()> {
    let ignored = ignored_signals().unwrap_or(0);
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ];
    let mut signals = Signals::new(fatal.iter().filter(|&&it| ignored >> (it - 1) & 1 == 0))?;
    let watch = move || {
        // A write past the limit on a file's size fails, and is reported like one to a full disk.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            // The lock is held to the end, so that no file is made after these are gone.
            let live = live_files();
            live.iter().for_each(|path| remove(path));
            live_folders().iter().for_each(|path| drop(fs::remove_dir_all(path)));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// One bit for each signal that must stay ignored, as under `nohup`.
fn ignored_signals() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
