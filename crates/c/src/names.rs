//! Interned spellings of identifiers and literals. Equal spellings have equal symbols, and symbols
//! are dense, so that what is known about a name lives in an array and not in a hash table.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};

/// A small file with the usual C library headers has about this many distinct spellings.
const INITIAL_CAPACITY: usize = 7_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

impl Symbol {
    /// The empty spelling; also stands for "no name".
    pub const EMPTY: Symbol = Symbol(0);

    pub fn from_index(index: usize) -> Symbol {
        Symbol(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_empty(self) -> bool {
        self == Symbol::EMPTY
    }
}

pub struct Names<'a> {
    table: HashTable<Symbol>,
    spellings: Vec<&'a [u8]>,
    /// They are kept out of the table, so that looking for them costs known names nothing.
    poisoned: FxHashMap<&'a [u8], Symbol>,
}

impl<'a> Names<'a> {
    pub fn new() -> Self {
        let mut names = Names {
            table: HashTable::with_capacity(INITIAL_CAPACITY),
            spellings: Vec::with_capacity(INITIAL_CAPACITY),
            poisoned: FxHashMap::default(),
        };
        names.intern(b"");
        names
    }

    #[inline]
    pub fn intern(&mut self, spelling: &'a [u8]) -> Symbol {
        self.find(spelling).unwrap_or_else(|| self.insert(spelling))
    }

    #[inline]
    pub fn find(&self, spelling: &[u8]) -> Option<Symbol> {
        self.table
            .find(hash(spelling), |symbol| self.spellings[symbol.index()] == spelling)
            .copied()
    }

    pub fn poison(&mut self, symbol: Symbol) {
        let spelling = self.spelling(symbol);
        if let Ok(entry) = self.table.find_entry(hash(spelling), |&other| other == symbol) {
            entry.remove();
        }
        self.poisoned.insert(spelling, symbol);
    }

    pub fn is_poisoned(&self, spelling: &[u8]) -> bool {
        self.poisoned.contains_key(spelling)
    }

    /// For a spelling that [`Self::find`] does not know.
    #[inline(never)]
    pub fn insert(&mut self, spelling: &'a [u8]) -> Symbol {
        if let Some(&symbol) = self.poisoned.get(spelling) {
            return symbol;
        }
        let symbol = Symbol::from_index(self.spellings.len());
        self.spellings.push(spelling);
        self.table
            .insert_unique(hash(spelling), symbol, |other| hash(self.spellings[other.index()]));
        symbol
    }

    pub fn spelling(&self, symbol: Symbol) -> &'a [u8] {
        self.spellings[symbol.index()]
    }
}

#[inline]
fn hash(spelling: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(spelling);
    hasher.finish()
}

/// A value for every symbol; the default until one is set.
#[derive(Default)]
pub struct SymbolMap<T>(Vec<T>);

impl<T: Copy + Default> SymbolMap<T> {
    #[inline]
    pub fn get(&self, symbol: Symbol) -> T {
        self.0.get(symbol.index()).copied().unwrap_or_default()
    }

    /// Sets the symbol's value and returns the previous one.
    pub fn replace(&mut self, symbol: Symbol, value: T) -> T {
        if symbol.index() >= self.0.len() {
            self.0.resize((symbol.index() + 1).next_power_of_two(), T::default());
        }
        std::mem::replace(&mut self.0[symbol.index()], value)
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.0.iter().copied()
    }
}
