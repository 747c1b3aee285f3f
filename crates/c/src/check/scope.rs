//! Scopes: one stack of bindings, and for each name the innermost one, found without hashing.

use crate::ast::{ExprId, GlobalId, LabelId, LocalId};
use crate::names::{Symbol, SymbolMap};
use crate::source::Pos;
use crate::types::Type;

#[derive(Clone, Copy)]
pub enum Entity {
    Local(LocalId),
    Global(GlobalId),
    Typedef(Type),
    /// An enumerator, with the node of its value.
    Constant(ExprId),
    /// A name for an lvalue that the checker has made.
    Alias(ExprId),
    Tag(Type),
    /// Declared by `__label__`.
    Label(LabelId),
}

#[derive(Clone, Copy)]
pub enum Namespace {
    Ordinary,
    Tag,
    Label,
}

impl Entity {
    fn namespace(self) -> Namespace {
        match self {
            Entity::Tag(_) => Namespace::Tag,
            Entity::Label(_) => Namespace::Label,
            _ => Namespace::Ordinary,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub name: Symbol,
    pub pos: Pos,
    pub entity: Entity,
    /// The number of the binding that this one hides.
    hidden: u32,
}

#[derive(Default)]
pub struct Scopes {
    bindings: Vec<Binding>,
    /// For each namespace and name, the number of its innermost binding, counted from 1.
    innermost: [SymbolMap<u32>; 3],
    /// How many bindings there were when each open scope but the file's began.
    starts: Vec<usize>,
}

impl Scopes {
    pub fn open(&mut self) {
        self.starts.push(self.bindings.len());
    }

    pub fn close(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for binding in self.bindings.drain(start..).rev() {
            self.innermost[binding.entity.namespace() as usize]
                .replace(binding.name, binding.hidden);
        }
    }

    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn is_file_scope(&self) -> bool {
        self.starts.is_empty()
    }

    /// Outermost first, hidden ones included.
    pub fn all(&self) -> &[Binding] {
        &self.bindings
    }

    /// The bindings of the innermost scope.
    pub fn current(&self) -> &[Binding] {
        &self.bindings[self.start()..]
    }

    fn start(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    pub fn bind(&mut self, name: Symbol, pos: Pos, entity: Entity) {
        let hidden = self.innermost[entity.namespace() as usize]
            .replace(name, self.bindings.len() as u32 + 1);
        self.bindings.push(Binding { name, pos, entity, hidden });
    }

    #[inline]
    pub fn find(&self, namespace: Namespace, name: Symbol) -> Option<&Binding> {
        self.bindings.get((self.innermost[namespace as usize].get(name) as usize).wrapping_sub(1))
    }

    /// Looks in the innermost scope only.
    pub fn find_here(&self, namespace: Namespace, name: Symbol) -> Option<&Binding> {
        self.find(namespace, name)
            .filter(|_| self.innermost[namespace as usize].get(name) as usize > self.start())
    }
}
