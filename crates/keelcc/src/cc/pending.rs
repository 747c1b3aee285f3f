//! Refuses C until the front end has its entry points.

use keel_backend::ir::{Module, Target};
use keel_c::{Input, Options};

pub struct FileRead {
    pub path: std::path::PathBuf,
    pub system: bool,
}

pub struct Outcome<T> {
    pub result: Option<T>,
    pub messages: Vec<u8>,
    pub files_read: Vec<FileRead>,
}

fn refuse<T>() -> Outcome<T> {
    let messages = b"keelcc: error: C is not supported yet\n".to_vec();
    Outcome { result: None, messages, files_read: Vec::new() }
}

pub fn preprocess(_: Input, _: &Options, _: &Target) -> Outcome<Vec<u8>> {
    refuse()
}

pub fn compile(_: Input, _: &Options, _: &Target) -> Outcome<Module> {
    refuse()
}
