//! The ways of writing a loop over `n` elements.

use fastrand::Rng;

use crate::support::pick;

/// `I` is the counter's type, and `BODY` what the loop does.
const BY_INDEX: &[&str] = &[
    "for (I i = 0; i < n; i++) { BODY }",
    "for (I i = 0; i < n; i++) { BODY }",
    "for (I i = 0; i != n; ++i) { BODY }",
    "for (I i = 1; i <= n; i++) { BODY }",
    "for (I i = k; i < n; i += 1) { BODY }",
    "for (I i = 0; i < n; i += 2) { BODY }",
    "for (I i = n; i-- > 0;) { BODY }",
    "for (I i = n; i > 0; i--) { BODY }",
    "for (long i = n - 1; i >= 0; i--) { BODY }",
    "for (int i = n; i >= k; i -= 3) { BODY }",
    "{ I i = 0; while (i < n) { BODY i++; } }",
    "{ I i = 0; do { BODY } while (++i < n); }",
    "{ I i = 0; for (;;) { if (i >= n) break; BODY i++; } }",
    "for (I i = 0; i < row->count; i++) { BODY }",
    "for (I i = 0; i < row->size; i++) { BODY }",
];

/// `p`, `q` and `r` step through `a`, `b` and `c`.
const BY_POINTER: &[&str] = &[
    "{ T *p = a, *r = c; U *q = b; for (I i = 0; p != a + n; p++, q++, r++, i++) { BODY } }",
    "{ T *p = a, *r = c; U *q = b; for (I i = 0; p < a + n; p++, q++, r++, i++) { BODY } }",
    "{ T *p = a, *r = c; U *q = b; for (I i = 0, left = n; left--; p++, q++, r++, i++) { BODY } }",
    "{ T *p = a + n, *r = c + n; U *q = b + n; for (I i = n; p > a; i--) { p--, q--, r--; BODY } }",
];

const COUNTERS: &[&str] = &["int", "int", "unsigned", "long", "size_t", "short", "u8"];

/// In a kernel, `<<<` and `>>>` enclose the body of a loop, and `A`, `B` and `C` are its elements.
pub fn spell(rng: &mut Rng, kernel: &str) -> String {
    let counter = pick(rng, COUNTERS);
    let Some((before, rest)) = kernel.split_once("<<<") else {
        return with_word(kernel, "I", counter);
    };
    let (body, after) = rest.split_once(">>>").expect("a body has an end");
    let (form, elements) = match rng.u8(..4) {
        0 => (pick(rng, BY_POINTER), ["p[0]", "q[0]", "r[0]"]),
        _ => (pick(rng, BY_INDEX), ["a[i]", "b[i]", "c[i]"]),
    };
    let mut form = form.to_owned();
    if form.starts_with("for") && rng.u8(..8) == 0 {
        form = format!("_Pragma(\"GCC unroll {}\") {form}", pick(rng, &[1, 2, 3, 4, 64]));
    }
    let text = format!("{before}{}{after}", form.replace("BODY", body));
    let words = ["A", "B", "C", "I"].into_iter().zip(elements.into_iter().chain([counter]));
    words.fold(text, |text, (word, meaning)| with_word(&text, word, meaning))
}

fn with_word(text: &str, word: &str, meaning: &str) -> String {
    let is_boundary = |character: char| !character.is_alphanumeric() && character != '_';
    let replace = |piece: &str| match piece.strip_suffix(is_boundary).unwrap_or(piece) == word {
        true => piece.replacen(word, meaning, 1),
        false => piece.to_owned(),
    };
    text.split_inclusive(is_boundary).map(replace).collect()
}
