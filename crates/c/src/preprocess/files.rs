//! Finding, reading, entering and leaving files. Each path is tried on the disk at most once, and a
//! file whose include guard is defined is not entered again.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::Lexer;
use super::print::Event;
use super::{Preprocessor, headers, predefined};
use crate::diagnostics::{Reported, Result};
use crate::names::Symbol;
use crate::options::{HeaderFolders, Input, MacroDump};
use crate::session::Session;
use crate::source::{Pos, TextId};
use crate::token::{Flags, Kind, Token};
use crate::{FileRead, charset, limits};

/// The directory in which the embedded headers appear to be.
const EMBEDDED_DIRECTORY: &str = "<keel>";

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId(usize);

struct SourceFile {
    path: PathBuf,
    text: TextId,
    system: bool,
    /// Device and inode, which tell that two paths are one file; `None` if it is not on the disk.
    identity: Option<(u64, u64)>,
    guard: Option<Symbol>,
}

struct Directory {
    path: PathBuf,
    system: bool,
    /// Whether it has a folder of this name. Most headers of the C library are in two, which most directories lack.
    folders: FxHashMap<OsString, bool>,
}

impl Directory {
    fn new(path: &Path, system: bool) -> Directory {
        Directory { path: path.into(), system, folders: FxHashMap::default() }
    }

    fn may_hold(&mut self, name: &Path) -> bool {
        let Some(folder) = name.parent().filter(|it| !it.as_os_str().is_empty()) else {
            return true;
        };
        let exists = || {
            self.path.starts_with(EMBEDDED_DIRECTORY)
                || !self.path.join(folder).metadata().is_err_and(|error| is_absent(&error))
        };
        *self.folders.entry(folder.into()).or_insert_with(exists)
    }
}

/// A header's name, without its delimiters.
pub struct Header {
    pub name: PathBuf,
    pub angled: bool,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub struct Found {
    file: FileId,
    /// The directory at which `#include_next` goes on.
    next_directory: usize,
}

#[derive(Clone, Copy)]
pub struct OpenFile {
    pub file: FileId,
    next_directory: usize,
    /// Only a conditional that starts here can be an include guard.
    pub first_token: Pos,
    /// How many conditionals were open when the file was entered.
    pub outer_conditionals: usize,
    /// Where its text begins, until that has been searched for mistakes, if it is to be.
    unlinted: Option<Pos>,
}

pub struct Files {
    list: Vec<SourceFile>,
    /// A `Path` is slow to hash, since it is taken apart first.
    by_path: FxHashMap<OsString, Option<FileId>>,
    directories: Vec<Directory>,
    /// The first directory that `<…>` searches.
    first_angled: usize,
    once_only: FxHashSet<(u64, u64)>,
    /// Files named by `-include` that are still to be read; the next is the last.
    forced: Vec<Found>,
    /// Files that `#embed` read.
    resources: Vec<PathBuf>,
    /// Whether tools get to see the files' names.
    prints_names: bool,
    /// What `-H` prints.
    pub header_list: Vec<u8>,
}

impl Files {
    pub fn new(session: &Session<'_>, printing: bool) -> Files {
        let options = session.options;
        let prints_markers =
            printing && options.line_markers && options.macro_dump != MacroDump::Only;
        let embedded = options.embedded_headers.then(|| PathBuf::from(EMBEDDED_DIRECTORY));
        let system: Vec<_> =
            options.system_dirs.iter().chain(&embedded).chain(&options.standard_dirs).collect();
        // As in gcc, `-I` does not move a system directory forward: `#include_next` relies on their order.
        let user = options.include_dirs.iter().filter(|path| !system.contains(path));
        let mut directories: Vec<_> =
            options.quote_dirs.iter().map(|path| Directory::new(path, false)).collect();
        let first_angled = directories.len();
        let mut seen = FxHashSet::default();
        for (path, system) in
            user.map(|path| (path, false)).chain(system.iter().map(|&path| (path, true)))
        {
            if seen.insert(path) {
                directories.push(Directory::new(path, system));
            }
        }
        Files {
            list: Vec::new(),
            by_path: FxHashMap::default(),
            directories,
            first_angled,
            once_only: FxHashSet::default(),
            forced: Vec::new(),
            resources: Vec::new(),
            prints_names: prints_markers,
            header_list: Vec::new(),
        }
    }

    pub fn add_main(&mut self, session: &Session<'_>, input: Input) -> Result<Found> {
        let (path, file) = match input {
            Input::Bytes { name, bytes } => {
                let text = charset::of_source(session, &bytes).map(|text| session.add_text(&text));
                (name.clone(), text.map(|text| self.add(name, text, false, None)))
            }
            Input::File(path) => (path.clone(), self.read(session, &path, false)),
        };
        let file = file.map_err(|error| {
            session.fatal(None, format_args!("cannot read {}: {error}", path.display()))
        })?;
        Ok(Found { file, next_directory: 0 })
    }

    fn add(
        &mut self,
        path: PathBuf,
        text: TextId,
        system: bool,
        identity: Option<(u64, u64)>,
    ) -> FileId {
        self.list.push(SourceFile { path, text, system, identity, guard: None });
        FileId(self.list.len() - 1)
    }

    fn read(&mut self, session: &Session<'_>, path: &Path, system: bool) -> io::Result<FileId> {
        if let Ok(name) = path.strip_prefix(EMBEDDED_DIRECTORY) {
            return self.read_of_compiler(session, name);
        }
        let mut file = open(session, path)?;
        let metadata = file.metadata()?;
        let is_converted = session.options.input_charset.is_some();
        let text = if metadata.is_file() && metadata.len() <= limits::FILE_BYTES && !is_converted {
            let length = metadata.len() as usize;
            let buffer = session.text_buffer(length);
            file.read_exact(&mut buffer[..length])?;
            session.add_text_buffer(buffer, length)
        } else {
            session
                .add_text(&charset::of_source(session, &read_limited(file, limits::FILE_BYTES)?)?)
        };
        Ok(self.add(path.into(), text, system, Some((metadata.dev(), metadata.ino()))))
    }

    /// An embedded header, or one of gcc's libraries, which gcc keeps in the same folder as its own.
    fn read_of_compiler(&mut self, session: &Session<'_>, name: &Path) -> io::Result<FileId> {
        let folders = session.options.header_folders.as_deref();
        if headers::is_of_library(name) {
            let folder =
                folders.and_then(HeaderFolders::of_libraries).ok_or(ErrorKind::NotFound)?;
            return self.read(session, &folder.join(name), true);
        }
        let bytes = headers::find(name, session.target).ok_or(ErrorKind::NotFound)?;
        let copies = folders.filter(|_| self.prints_names).and_then(HeaderFolders::of_embedded);
        let shown = copies.map_or_else(|| headers::shown_name(name).into(), |dir| dir.join(name));
        Ok(self.add(shown, session.add_text(bytes), true, None))
    }

    fn try_path(
        &mut self,
        session: &Session<'_>,
        path: PathBuf,
        system: bool,
        pos: Pos,
    ) -> Result<Option<FileId>> {
        if let Some(&known) = self.by_path.get(path.as_os_str()) {
            return Ok(known);
        }
        let file = match self.read(session, &path, system) {
            Ok(file) => Some(file),
            Err(error) if is_absent(&error) => None,
            Err(error) => {
                return Err(session
                    .fatal(Some(pos), format_args!("cannot read {}: {error}", path.display())));
            }
        };
        self.by_path.insert(path.into(), file);
        Ok(file)
    }

    pub fn open<'a>(
        &self,
        session: &Session<'a>,
        found: Found,
        included_at: Option<Pos>,
    ) -> Result<(OpenFile, Lexer<'a>)> {
        let file = &self.list[found.file.0];
        let name = session.intern_copy(file.path.as_os_str().as_bytes());
        let entered = session.sources.borrow_mut().enter(file.text, name, file.system, included_at);
        let (text, start) = entered.ok_or_else(|| {
            session.fatal(
                included_at,
                format_args!(
                    "the unit exceeds the limit of 2 GiB or {} included files",
                    limits::INCLUSIONS
                ),
            )
        })?;
        if matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            let message =
                format_args!("{} is saved as UTF-16; save it as UTF-8", file.path.display());
            return Err(session.fatal(included_at, message));
        }
        let mut lexer = Lexer::new(text, start, session.options);
        lexer.line_comments |= file.system;
        let mut ahead = lexer;
        ahead.skip_blanks();
        let open = OpenFile {
            file: found.file,
            next_directory: found.next_directory,
            first_token: ahead.pos(),
            outer_conditionals: 0,
            unlinted: Some(start).filter(|_| {
                !file.system && !session.options.assembly && !session.options.preprocessed
            }),
        };
        let keeps_start = session.options.keep_comments || session.options.traditional;
        Ok((open, if keeps_start { lexer } else { ahead }))
    }

    pub fn set_guard(&mut self, file: FileId, guard: Symbol) {
        self.list[file.0].guard = Some(guard);
    }

    pub fn set_once_only(&mut self, file: FileId) {
        self.once_only.extend(self.list[file.0].identity);
    }

    pub fn read_from_disk(&self) -> Vec<FileRead> {
        let files = self.list.iter().filter(|file| file.identity.is_some());
        let resources = self.resources.iter().map(|path| FileRead {
            path: path.clone(),
            system: false,
            identity: None,
        });
        files
            .map(|file| FileRead {
                path: file.path.clone(),
                system: file.system,
                identity: file.identity,
            })
            .chain(resources)
            .collect()
    }
}

fn open(session: &Session<'_>, path: &Path) -> io::Result<File> {
    if (session.options.may_read)(path) {
        File::open(path)
    } else {
        Err(ErrorKind::NotFound.into())
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
}

/// Reads at most `wanted` bytes; it is an error if that would pass the limit on a file's size.
fn read_limited(file: File, wanted: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(wanted.min(limits::FILE_BYTES)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == limits::FILE_BYTES {
        return Err(io::Error::other(format!(
            "it reaches the limit of {} bytes",
            limits::FILE_BYTES
        )));
    }
    Ok(bytes)
}

impl Preprocessor<'_> {
    /// Of the file being read, if it is one.
    pub(super) fn modification_time(&self) -> Option<std::time::SystemTime> {
        self.files.list[self.current.file.0].path.metadata().ok()?.modified().ok()
    }

    /// Reads the predefined macros and the files that the command line puts before the main one.
    pub(super) fn read_prelude(&mut self) -> Result<()> {
        let session = self.session;
        let options = session.options;
        let built_in = predefined::built_in(session);
        for (name, text, system) in [
            ("<built-in>", built_in, true),
            ("<command-line>", predefined::command_line(options), false),
        ] {
            let file = self.files.add(name.into(), session.add_text(&text), system, None);
            self.read_for_macros(Found { file, next_directory: 0 })?;
        }
        let start = self.lexer.pos();
        if options.hosted && options.embedded_headers {
            let header = Header { name: "stdc-predef.h".into(), angled: true, pos: start };
            if let Some(found) = self.find_header(&header, false)? {
                self.read_for_macros(found)?;
            }
        }
        for path in &options.macro_files {
            let found = self.find_forced(path, start)?;
            self.read_for_macros(found)?;
        }
        for path in options.include_files.iter().rev() {
            let found = self.find_forced(path, start)?;
            self.files.forced.push(found);
        }
        self.record(Event::Start(start));
        self.enter_forced_file();
        Ok(())
    }

    /// `-include` searches the working directory first, not the main file's.
    fn find_forced(&mut self, path: &Path, pos: Pos) -> Result<Found> {
        let found = self.or_precompiled(path, |this, path| {
            match this.files.try_path(this.session, path.into(), false, pos)? {
                Some(file) => Ok(Some(Found { file, next_directory: 0 })),
                None => this.search_directories(path, 0, pos),
            }
        })?;
        found.ok_or_else(|| {
            self.session.fatal(None, format_args!("{}: No such file or directory", path.display()))
        })
    }

    /// What a search finds by this name, or else in the place of its precompiled form.
    fn or_precompiled(
        &mut self,
        name: &Path,
        search: impl Fn(&mut Self, &Path) -> Result<Option<Found>>,
    ) -> Result<Option<Found>> {
        if let Some(found) = search(self, name)? {
            return Ok(Some(found));
        }
        let found = search(self, &name.with_added_extension("gch"))?;
        let is_ours = |it: &Found| {
            std::fs::read(&self.files.list[it.file.0].path)
                .is_ok_and(|text| text.starts_with(super::precompiled::HEADING))
        };
        Ok(found.filter(is_ours))
    }

    fn enter_forced_file(&mut self) {
        while self.suspended.is_empty()
            && let Some(found) = self.files.forced.pop()
            && self.enter_file(found, None).is_ok()
        {}
    }

    /// Obeys a file's directives and drops its text.
    fn read_for_macros(&mut self, found: Found) -> Result<()> {
        let (file, lexer) = self.files.open(self.session, found, None)?;
        self.record(Event::Start(lexer.pos()));
        let main =
            (std::mem::replace(&mut self.current, file), std::mem::replace(&mut self.lexer, lexer));
        while self.next().kind != Kind::End {}
        if let Some(events) = &mut self.events {
            events.retain(|event| !matches!(event, Event::Comment(..)));
        }
        (self.current, self.lexer) = main;
        Ok(())
    }

    /// Obeys `#include`, `#include_next` or `#import`. On success the directive's line has been ended.
    pub(super) fn include(&mut self, directive: &[u8], pos: Pos) -> Result<()> {
        let header = self.header_name()?;
        self.end_directive();
        if self.session.options.keep_includes {
            let (open, close) = if header.angled { (b" <", b">") } else { (b" \"", b"\"") };
            let line = [b"#", directive, open, header.name.as_os_str().as_bytes(), close].concat();
            self.record(Event::Directive(pos, self.session.intern_copy(&line)));
        }
        let found = self.or_precompiled(&header.name, |this, name| {
            this.find_header(&Header { name: name.into(), ..header }, directive == b"include_next")
        });
        let entered = found.and_then(|found| {
            if found.is_none() && self.session.options.assume_generated {
                self.files.resources.push(header.name.clone());
                return Ok(());
            }
            let found = found.ok_or_else(|| self.not_found(&header))?;
            self.enter_file(found, Some(pos))?;
            if directive == b"import" {
                self.files.set_once_only(found.file);
            }
            Ok(())
        });
        if entered.is_err() {
            self.abandon();
        }
        Ok(())
    }

    pub(super) fn not_found(&self, header: &Header) -> Reported {
        self.session.fatal(
            Some(header.pos),
            format_args!("{}: No such file or directory", header.name.display()),
        )
    }

    /// Reads a header's name, written out or made by macros.
    pub(super) fn header_name(&mut self) -> Result<Header> {
        self.lexer.skip_blanks();
        let mut pos = self.lexer.pos();
        let written = if self.pending.is_empty() { self.lexer.header_name() } else { None };
        let mut text = written.unwrap_or_default().to_vec();
        if written.is_none() {
            let mut tokens = vec![self.next_significant()];
            pos = tokens[0].pos;
            while tokens[0].kind == Kind::Less
                && !matches!(tokens[tokens.len() - 1].kind, Kind::Greater | Kind::End)
            {
                tokens.push(self.next_in_header_name());
            }
            if let Some(end) = tokens.pop_if(|token| token.kind == Kind::End) {
                self.unread(end);
            }
            self.spell(&tokens, &mut text);
        }
        match &text[..] {
            [b'"', name @ .., b'"'] | [b'<', name @ .., b'>'] if !name.is_empty() => {
                Ok(Header { name: OsStr::from_bytes(name).into(), angled: text[0] == b'<', pos })
            }
            _ => Err(self.session.error(pos, "expected \"FILENAME\" or <FILENAME>")),
        }
    }

    /// As in gcc, the space before a macro, or before the `>`, is no part of the name.
    fn next_in_header_name(&mut self) -> Token {
        let written = self.next_unexpanded();
        self.unread(Token { flags: written.flags - Flags::SPACE_BEFORE, ..written });
        let token = self.next_significant();
        let is_same = (token.kind, token.symbol) == (written.kind, written.symbol);
        match token.kind {
            Kind::Greater => Token { flags: Flags::empty(), ..token },
            _ if is_same => written,
            _ => token,
        }
    }

    pub(super) fn find_header(&mut self, header: &Header, is_next: bool) -> Result<Option<Found>> {
        let is_next = is_next && !self.suspended.is_empty();
        if header.name.is_absolute() || (self.looks_beside(header) && !is_next) {
            let system = self.files.list[self.current.file.0].system && header.name.is_relative();
            let beside = self.beside_current_file(&header.name);
            if let Some(file) = self.files.try_path(self.session, beside, system, header.pos)? {
                return Ok(Some(Found { file, next_directory: 0 }));
            }
        }
        let first =
            if is_next { self.current.next_directory } else { self.first_directory(header) };
        self.search_directories(&header.name, first, header.pos)
    }

    pub(super) fn is_newer_than_current_file(&mut self, header: &Header) -> Result<bool> {
        let found = self.find_header(header, false)?.ok_or_else(|| self.not_found(header))?;
        let time = |file: FileId| self.files.list[file.0].path.metadata().ok().map(|it| it.mtime());
        Ok(time(found.file).zip(time(self.current.file)).is_some_and(|(other, own)| other > own))
    }

    fn looks_beside(&self, header: &Header) -> bool {
        !header.angled && self.session.options.search_beside_source
    }

    fn first_directory(&self, header: &Header) -> usize {
        if header.angled { self.files.first_angled } else { 0 }
    }

    fn beside_current_file(&self, name: &Path) -> PathBuf {
        self.files.list[self.current.file.0].path.parent().unwrap_or(Path::new("")).join(name)
    }

    fn search_directories(&mut self, name: &Path, first: usize, pos: Pos) -> Result<Option<Found>> {
        for index in first..self.files.directories.len() {
            let directory = &mut self.files.directories[index];
            if !directory.may_hold(name) {
                continue;
            }
            let (path, system) = (directory.path.join(name), directory.system);
            if let Some(file) = self.files.try_path(self.session, path, system, pos)? {
                return Ok(Some(Found { file, next_directory: index + 1 }));
            }
        }
        Ok(None)
    }

    /// Up to `wanted` bytes of the file that `#embed` names, exactly as they are on the disk, if it exists.
    pub(super) fn read_resource(
        &mut self,
        header: &Header,
        wanted: u64,
    ) -> Result<Option<Vec<u8>>> {
        let beside = self.looks_beside(header).then(|| self.beside_current_file(&header.name));
        let elsewhere = self.files.directories[self.first_directory(header)..]
            .iter()
            .map(|it| it.path.join(&header.name));
        let found = beside
            .into_iter()
            .chain(elsewhere)
            .map(|path| (path.clone(), open(self.session, &path)))
            .find(|(_, file)| !file.as_ref().is_err_and(is_absent));
        let Some((path, file)) = found else { return Ok(None) };
        let bytes = file.and_then(|file| read_limited(file, wanted)).map_err(|error| {
            self.session.error(header.pos, format_args!("cannot read {}: {error}", path.display()))
        })?;
        self.files.resources.push(path);
        Ok(Some(bytes))
    }

    fn enter_file(&mut self, found: Found, included_at: Option<Pos>) -> Result<()> {
        let file = &self.files.list[found.file.0];
        if file.guard.is_some_and(|guard| self.macros.is_defined(guard))
            || file.identity.is_some_and(|identity| self.files.once_only.contains(&identity))
        {
            return Ok(());
        }
        if self.suspended.len() >= limits::INCLUDE_DEPTH {
            let message = format_args!(
                "#include is nested deeper than the limit of {} files",
                limits::INCLUDE_DEPTH
            );
            return Err(self.session.fatal(included_at, message));
        }
        if self.session.options.list_headers && included_at.is_some() {
            let depth = ".".repeat(self.suspended.len() + 1);
            let line = [depth.as_bytes(), b" ", file.path.as_os_str().as_bytes(), b"\n"].concat();
            self.files.header_list.extend(line);
        }
        let (mut file, lexer) = self.files.open(self.session, found, included_at)?;
        file.outer_conditionals = self.conditionals.len();
        self.record(Event::Enter { from: self.lexer.pos(), start: lexer.pos() });
        self.suspended.push((
            std::mem::replace(&mut self.current, file),
            std::mem::replace(&mut self.lexer, lexer),
        ));
        Ok(())
    }

    /// Meets the end of the current file. Returns whether there is another to go on with.
    pub(super) fn leave_file(&mut self) -> bool {
        if let Some(pos) = self.lexer.unterminated_comment.take() {
            self.session.fatal(Some(pos), "unterminated comment");
        }
        if let Some(conditional) = self.conditionals.get(self.current.outer_conditionals) {
            self.session
                .fatal(Some(conditional.pos), "unterminated conditional: #endif is missing");
            self.conditionals.truncate(self.current.outer_conditionals);
        }
        if let Some(start) = self.current.unlinted.take() {
            self.lint_text(start);
        }
        let Some(outer) = self.suspended.pop() else {
            self.lint_unused_macros();
            return false;
        };
        (self.current, self.lexer) = outer;
        self.record(Event::Return(self.lexer.pos_after_newline()));
        self.enter_forced_file();
        true
    }
}
