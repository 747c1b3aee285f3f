// SAFETY: this is the C function's type, and it takes any number.
unsafe extern "C" {
    safe fn circle_radius(area: f64) -> f64;
}

fn main() {
    println!("{:.3}", circle_radius(100.0));
}
