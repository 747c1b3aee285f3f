//! Most files take a few milliseconds to compile, and relocating the program would be a tenth of that.

fn main() {
    println!("cargo::rustc-link-arg-bins=-no-pie");
    println!("cargo::rerun-if-changed=build.rs");
}
