//! A copying collector that moves every object at every allocation, and spoils the old copies.

use std::cell::RefCell;
use std::ffi::c_void;

use keel_backend::{ErrorKind, Jit, Level};

use crate::{LEVELS, call, jit, module};

#[derive(Clone, Copy)]
#[repr(C)]
struct Object {
    moved_to: *mut Object,
    number: i64,
    children: [*mut Object; 2],
}

const CAPACITY: usize = 1000;

struct Heap {
    jit: *const Jit,
    space: Vec<Object>,
    /// Kept, so that a stale reference leads to spoilt objects and never to new ones.
    old_spaces: Vec<Vec<Object>>,
    survivors: usize,
}

thread_local!(static HEAP: RefCell<Option<Heap>> = const { RefCell::new(None) });

impl Heap {
    /// # Safety
    ///
    /// `object` is null or in the old space.
    unsafe fn rescue(&mut self, object: *mut Object) -> *mut Object {
        let is_old = self
            .old_spaces
            .last()
            .is_some_and(|it| it.as_ptr_range().contains(&object.cast_const()));
        assert!(object.is_null() || is_old, "a stack map lists what is no live reference");
        // SAFETY: the caller says so.
        let Some(old) = (unsafe { object.as_mut() }) else { return object };
        if old.moved_to.is_null() {
            let moved_to = self.push(*old);
            *old = Object { moved_to, number: i64::MIN, children: [std::ptr::dangling_mut(); 2] };
        }
        old.moved_to
    }

    fn push(&mut self, object: Object) -> *mut Object {
        assert!(self.space.len() < CAPACITY);
        self.space.push(object);
        self.space.as_mut_ptr().wrapping_add(self.space.len() - 1)
    }

    fn collect(&mut self) {
        self.old_spaces.push(std::mem::replace(&mut self.space, Vec::with_capacity(CAPACITY)));
        // SAFETY: the JIT is running, and the stack maps are what is being tested.
        unsafe { (*self.jit).visit_roots(|root| *root = self.rescue((*root).cast()).cast()) };
        let mut scanned = 0;
        while let Some(object) = self.space.get(scanned) {
            // SAFETY: an object that is not scanned yet points into the old space.
            self.space[scanned].children =
                object.children.map(|child| unsafe { self.rescue(child) });
            scanned += 1;
        }
        self.survivors = scanned;
    }
}

extern "C" fn allocate() -> *mut Object {
    HEAP.with_borrow_mut(|heap| {
        let (heap, null) = (heap.as_mut().unwrap(), std::ptr::null_mut());
        heap.collect();
        heap.push(Object { moved_to: null, number: 0, children: [null; 2] })
    })
}

#[test]
fn objects_survive_being_moved_and_dead_ones_do_not() {
    const DEPTH: i64 = 6;
    for level in LEVELS {
        let mut jit = jit(level);
        jit.define_symbol("allocate", allocate as *const c_void);
        jit.add(&mut keel_backend::ir::text::parse(include_bytes!("trees.kir")).unwrap()).unwrap();
        HEAP.set(Some(Heap { jit: &jit, space: Vec::new(), old_spaces: Vec::new(), survivors: 0 }));
        let expected: i64 = (1..=DEPTH).map(|depth| depth << (DEPTH - depth)).sum();
        assert_eq!(call(&jit, "run", DEPTH), expected, "{level:?}");
        let heap = HEAP.take().unwrap();
        assert!(heap.old_spaces.len() > 500 && heap.survivors == 0, "{level:?}");
    }
}

#[test]
fn a_pointer_into_an_object_cannot_be_merged() {
    let mut module = module(
        "function @f(%object: ptr) {
            reference %object
            jump again(%object)
        again(%p: ptr):
            %next = ptr_add %p, 8
            jump again(%next)
        }",
    );
    let error = jit(Level::Speed).add(&mut module).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("into the middle of a collected object"), "{error}");
}
