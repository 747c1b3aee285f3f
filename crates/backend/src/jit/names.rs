//! The names that a JIT's modules export. A name lives for as long as some unit defines or uses it.

use keel_emit::memory::{Entries, Entry, Global, LoadError};
use rustc_hash::FxHashMap;

use super::host::Host;
use crate::{Error, ErrorKind};

pub struct Names {
    pub host: Host,
    entries: Entries,
    exports: FxHashMap<String, Export>,
}

struct Export {
    place: Place,
    /// The serial number of the unit whose definition is in force.
    owner: Option<u64>,
    /// How many units have claimed it.
    users: u32,
}

enum Place {
    Function(Entry),
    Data(usize),
}

impl Place {
    fn address(&self) -> usize {
        match self {
            Place::Function(entry) => entry.address(),
            Place::Data(address) => *address,
        }
    }
}

/// The names that one unit defines or uses, each with the code that it gives a function.
#[derive(Default)]
pub struct Claims(Vec<(String, Option<usize>)>);

pub fn undefined(name: &str) -> Error {
    Error::new(ErrorKind::UndefinedSymbol, format!("'{name}' is not defined"))
}

extern "C" fn called_after_free() -> ! {
    eprintln!("keel: a function was called after its code was freed");
    std::process::abort()
}

impl Names {
    pub fn new() -> Result<Names, Error> {
        Ok(Names { host: Host::new()?, entries: Entries::default(), exports: FxHashMap::default() })
    }

    pub fn defined(&self, name: &str) -> Option<usize> {
        let export = self.exports.get(name).filter(|export| export.owner.is_some());
        export.map(|export| export.place.address())
    }

    /// Gives the address for a symbol of the unit that is being loaded. No function changes yet.
    pub fn bind(
        &mut self,
        global: Global<'_>,
        unit: u64,
        claims: &mut Claims,
    ) -> Result<usize, Error> {
        let Global { name, is_weak, definition, is_function } = global;
        match definition {
            None if self.defined(name).is_none() => {
                let found = self.host.find(name).or(is_weak.then_some(0));
                return found.ok_or_else(|| undefined(name));
            }
            None => {}
            Some(address) => match self.exports.get(name).map(|export| &export.place) {
                None => self.create(global, address, unit)?,
                Some(Place::Function(_)) if is_function => {}
                Some(Place::Data(_)) if !is_function && is_weak => {}
                Some(_) => {
                    let message =
                        format!("'{name}' is defined already, and only a function can be replaced");
                    return Err(Error::new(ErrorKind::DuplicateSymbol, message));
                }
            },
        }
        claims.0.push((name.to_owned(), definition.filter(|_| is_function)));
        let export = self.export(name);
        export.users += 1;
        Ok(export.place.address())
    }

    fn create(&mut self, global: Global<'_>, address: usize, unit: u64) -> Result<(), LoadError> {
        let (place, owner) = match global.is_function {
            true => (Place::Function(self.entries.allocate()?), None),
            false => (Place::Data(address), Some(unit)),
        };
        self.exports.insert(global.name.to_owned(), Export { place, owner, users: 0 });
        Ok(())
    }

    fn export(&mut self, name: &str) -> &mut Export {
        self.exports.get_mut(name).expect("a name stays while it is claimed")
    }

    /// Puts a loaded unit's functions in force. New ones go first, since the others may call them at once.
    pub fn publish(&mut self, claims: &Claims, unit: u64) {
        for replaces in [false, true] {
            for (name, code) in &claims.0 {
                let Export { place, owner, .. } = &self.exports[name];
                if let (Place::Function(entry), Some(code)) = (place, code)
                    && owner.is_some() == replaces
                {
                    self.entries.point(entry, *code);
                    self.export(name).owner = Some(unit);
                }
            }
        }
    }

    pub fn check_release(&self, claims: &Claims, unit: u64) -> Result<(), Error> {
        let is_needed = |name: &&String| {
            let Export { place, owner, users } = &self.exports[*name];
            matches!(place, Place::Data(_)) && *owner == Some(unit) && *users > 1
        };
        match claims.0.iter().map(|(name, _)| name).find(is_needed) {
            Some(name) => Err(Error::new(ErrorKind::InUse, format!("another unit uses '{name}'"))),
            None => Ok(()),
        }
    }

    pub fn release(&mut self, claims: &Claims, unit: u64) {
        for (name, _) in &claims.0 {
            let export = self.export(name);
            export.users -= 1;
            let (was_owner, is_unused) =
                (export.owner.take_if(|it| *it == unit).is_some(), export.users == 0);
            if was_owner && let Place::Function(entry) = &self.exports[name].place {
                self.entries.point(entry, called_after_free as *const () as usize);
            }
            if is_unused
                && let Some(Export { place: Place::Function(entry), .. }) =
                    self.exports.remove(name)
            {
                self.entries.release(entry);
            }
        }
    }
}
