//! OpenMP's constructs, written out as plain statements and calls of libgomp. The body of a parallel
//! region or a task becomes an [inner function](crate::environment), and a private variable a new
//! local of the same name. Lowering knows nothing of OpenMP.
//!
//! ```text
//! #pragma omp parallel private(x)           inner(cells) { int x; work(x, *cells[0]); }
//! work(x, y);                        =>     cells = { &y };  GOMP_parallel(inner, cells, 0, 0);
//! ```

mod atomic;
mod cancel;
mod canonical;
mod code;
mod declarative;
mod directive;
mod doacross;
mod loops;
mod outline;
mod private;
mod reduction;
mod region;
mod schedule;
mod sections;
mod synchronize;
mod task;
mod variants;

pub use atomic::{AtomicChange, Captured};
pub use canonical::Level;
pub use declarative::ReductionRole;
pub use directive::{
    AtomicKind, Clauses, Construct, DefaultSharing, Dependence, Directive, Item, Schedule,
    ScheduleKind, Section, Sharing, Variable,
};
pub use region::Region;
pub use variants::{VariantParameter, VariantRequest, Varying};
