// flags: --target=x86_64-linux-gnu
__seg_fs __seg_gs int both; // error: cannot be in another too

void misuse(int __seg_gs *far) {
    __seg_gs int local; // error: is not static
    int *near = far; // error: in another segment
    __atomic_load_n(far, 0); // error: an atomic operation in a segment
    asm("" : "=m"(*far)); // error: in a segment's memory
}
