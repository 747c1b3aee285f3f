//! Gives small blocks to mimalloc and the others to the C library.
//!
//! mimalloc is much the faster for the many small, short-lived blocks of a compiler. But it keeps each
//! size on pages of its own, so a vector that grows touches fresh memory at each step, and most files
//! are so short that page faults are a sixth of their time. The C library grows a block where it is.
//! Its heap starts with huge pages, where the system has them. Under a limit on address space, it gets
//! the small blocks too.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use libmimalloc_sys::{mi_free, mi_malloc, mi_zalloc};

const LARGEST_SMALL_BLOCK: usize = 1024;
/// What mimalloc gives every block that has this size or more.
const NATURAL_ALIGNMENT: usize = 16;
/// From this size on, a block is a mapping of its own, which goes back to the system when it is freed.
const MAPPED_BYTES: c_int = 4 << 20;
/// The heap grows by this much, and shrinks only if twice as much is free.
const STEP_BYTES: c_int = 8 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// Room for the C library's first blocks, which would keep the page that they are in from being huge.
const LEAD_BYTES: usize = 4 << 10;

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

/// It changes only before the first allocation.
static USES_MIMALLOC: AtomicBool = AtomicBool::new(true);

fn is_small(layout: Layout) -> bool {
    layout.size() <= LARGEST_SMALL_BLOCK
        && layout.align() <= layout.size().min(NATURAL_ALIGNMENT)
        && USES_MIMALLOC.load(Ordering::Relaxed)
}

// SAFETY: a block's layout is the same when it is freed, so it goes back to where it came from.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if is_small(layout) { mi_malloc(layout.size()).cast() } else { System.alloc(layout) }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if is_small(layout) {
                mi_zalloc(layout.size()).cast()
            } else {
                System.alloc_zeroed(layout)
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if is_small(layout) { mi_free(block.cast()) } else { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if !is_small(layout) && !is_small(wanted) {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// How many bytes `ulimit` leaves.
pub fn address_space() -> usize {
    let of = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: it only fills in `limit`, which stays infinite if it fails.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur as usize
    };
    of(libc::RLIMIT_AS).min(of(libc::RLIMIT_DATA))
}

/// Rust's runtime allocates before `main`, so the loader calls this.
extern "C" fn configure() {
    // SAFETY: it only sets a number, and there is no other thread yet.
    let set = |option, value| unsafe { libc::mallopt(option, value) };
    if address_space() == libc::RLIM_INFINITY as usize {
        // What is freed is kept, since the next function will need it again.
        set(libc::M_MMAP_THRESHOLD, MAPPED_BYTES);
        set(libc::M_TOP_PAD, STEP_BYTES);
        set(libc::M_TRIM_THRESHOLD, 2 * STEP_BYTES);
        start_heap_with_huge_pages();
    } else {
        // mimalloc would reserve a gigabyte at a time, and the C library 64 MiB for each thread.
        USES_MIMALLOC.store(false, Ordering::Relaxed);
        set(libc::M_ARENA_MAX, 1);
    }
}

/// One fault then does the work of hundreds. If the system declines, the pages stay small.
fn start_heap_with_huge_pages() {
    // SAFETY: there is no other thread, and the C library allows for others who move the break.
    // Advice changes no contents.
    unsafe {
        let end = libc::sbrk(0).addr();
        let first_huge = (end + LEAD_BYTES).next_multiple_of(HUGE_PAGE_BYTES);
        libc::sbrk((first_huge - LEAD_BYTES - end) as isize);
        // The heap takes its first step.
        libc::free(std::hint::black_box(libc::malloc(1)));
        let start = std::ptr::without_provenance_mut(first_huge);
        libc::madvise(start, STEP_BYTES as usize - HUGE_PAGE_BYTES, libc::MADV_HUGEPAGE);
    }
}

#[used]
// SAFETY: the section holds pointers to functions, and this one needs nothing set up.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = configure;
