__attribute__((target_clones("avx2", "sse4.1"))) void wide(void) {} // error: needs a "default"
