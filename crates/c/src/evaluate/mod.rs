//! Constant evaluation. It reads the typed tree through the builder, and never sees the checker.
//!
//! | Question | Method | File |
//! |---|---|---|
//! | What does one operation on constants give? | `fold_*`, `known_truth` | `operation`, `complex` |
//! | What is an expression where a constant is demanded? | `refold` | `refold`, `object` |
//! | What does a call of the library give? | `fold_call` | `library` |
//! | Is a condition decided, though it has variables? | `evident_truth`, `with_evident_truth` | `evident` |
//! | Which address will the linker give it? | `static_address` | `address` |
//! | Which bytes does a static object start with? | `image` | `image` |

mod address;
mod complex;
mod evident;
mod image;
mod library;
mod object;
mod operation;
mod refold;
