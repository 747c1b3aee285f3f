//! What the loops do. `a` and `c` are arrays of `T`, and `b` of `U`; `n` is at most 100, and `k` at most 3.

use self::Types::*;

#[derive(Clone, Copy)]
pub enum Types {
    Any,
    Integers,
    Narrow,
    Unsigned,
    Floats,
    Bytes,
}

pub struct Kernel {
    pub types: Types,
    pub text: &'static str,
}

impl Kernel {
    /// Whether feeding its results back in could overflow this type, or make it inexact.
    pub fn may_grow(&self, ty: &str) -> bool {
        let wraps = ty.starts_with('u') || ["i8", "i16"].contains(&ty);
        !wraps
            && ["* ", "/ ", "+=", "-=", "- C", "+ C", "- before", "(B"]
                .iter()
                .any(|it| self.text.contains(it))
    }
}

const fn kernel(types: Types, text: &'static str) -> Kernel {
    Kernel { types, text }
}

#[rustfmt::skip]
pub const KERNELS: &[Kernel] = &[
    // Fills, copies and moves.
    kernel(Any, "<<< A = 0; >>>"),
    kernel(Integers, "<<< A = -1; >>>"),
    kernel(Any, "<<< A = k; >>>"),
    kernel(Any, "<<< A = 0; C = 0; >>>"),
    kernel(Any, "<<< A = B; >>>"),
    kernel(Any, "<<< A = C; >>>"),
    kernel(Any, "<<< A = B; C = 0; >>>"),
    kernel(Any, "<<< a[i] = a[i + 1]; >>>"),
    kernel(Any, "<<< a[i + 2] = a[i]; >>>"),
    kernel(Any, "<<< a[2 * i] = 0; a[2 * i + 1] = 0; >>>"),
    kernel(Any, "<<< a[2 * i] = c[2 * i]; a[2 * i + 1] = c[2 * i + 1]; >>>"),
    kernel(Any, "<<< a[2 * i + 1] = a[2 * i + 2]; a[2 * i] = a[2 * i + 1]; >>>"),
    kernel(Any, "<<< memcpy(a + 3 * i, c + 3 * i + 400, 3 * sizeof(T)); >>>"),
    kernel(Any, "<<< for (int j = 0; j < 9; j++) a[9 * (long)i + j] = 0; >>>"),
    kernel(Any, "I i = 0; while (i < n) a[i] = b[i], i++; return i;"),
    // Formulas and scans.
    kernel(Unsigned, "T s = k; <<< s += i; >>> return s;"),
    kernel(Unsigned, "T s = 1; <<< s += (T)i * (u64)i + k; >>> return s;"),
    kernel(Unsigned, "T s = 0, t = 3; <<< s += i; t -= s; >>> return s ^ t;"),
    kernel(Unsigned, "T s = 0; <<< s += k; >>> return s;"),
    kernel(Unsigned, "u64 s = 0; <<< for (I j = 0; j < i; j++) s += j; >>> return s;"),
    kernel(Unsigned, "int s = 0; <<< for (T w = A; w; w &= w - 1) s++; >>> return s;"),
    kernel(Unsigned, "int s = 0; <<< T w = A; do s++; while (w &= w - 1); >>> return s;"),
    kernel(Unsigned, "int s = 0; <<< for (T w = A; w; w >>= 1) s++; >>> return s;"),
    kernel(Unsigned, "int s = 0; <<< T w = A; while (w >>= 1) s += k; >>> return s;"),
    kernel(Unsigned, "u32 s = 0; <<< for (T w = A; w; w >>= 1) s += w & 1; >>> return s;"),
    kernel(Unsigned, "u64 s = 0; <<< T w = A; while (w >>= 1) s += w & 1; >>> return s;"),
    kernel(Unsigned, "u64 s = 0; <<< T w = A | 64; while (!(w & 1)) w >>= 1, s++; s += w; >>> return s;"),
    kernel(Unsigned, "u64 s = 0; <<< T w = A | 1; do w <<= 1, s += 3; while (!(w & 32)); s ^= w; >>> return s;"),
    kernel(Unsigned, "u64 s = 0; <<< T w = A | 2; for (; !(w >> (8 * sizeof w - 1)); w <<= 1) s++; >>> return s;"),
    kernel(Bytes, "a[n] = 0; I i = 0; while (a[i]) i++; return i;"),
    kernel(Bytes, "a[n] = 0; T *p = a; while (*p++) {} return p - a;"),
    kernel(Bytes, "a[n] = 0; int s = 0; for (size_t i = 0; i < strlen((char *)a); i++) s += a[i] == 1; return s;"),
    // Reductions.
    kernel(Any, "T m = 0; <<< if (A > m) m = A; >>> return m * 4.0 > 1e18 ? 1 : (long)(m * 4.0);"),
    kernel(Integers, "T m = a[0]; <<< m = A < m ? A : m; >>> return m;"),
    kernel(Integers, "T low = a[0], high = low; <<< if (A < low) low = A; if (A >= high) high = A; >>> return (u64)low * 3 + high;"),
    kernel(Integers, "int m = -5; <<< m = m > B ? m : B; >>> return m;"),
    kernel(Unsigned, "T s = k; <<< s += A; >>> return s;"),
    kernel(Narrow, "T s = k; <<< s ^= A; >>> return s;"),
    kernel(Narrow, "long s = 0; <<< s += (long)A * B + C; >>> return s;"),
    kernel(Narrow, "int s = 0; <<< s += abs(A - C); >>> return s;"),
    kernel(Any, "int found = 0; <<< if (A == 1) found = 1; >>> return found;"),
    kernel(Any, "_Bool all = 1; <<< if (A < B) all = 0; >>> return all;"),
    kernel(Any, "int all = 1; <<< all &= A != k; >>> return all;"),
    kernel(Any, "int last = -1; <<< if (A > 0) last = i; >>> return last;"),
    kernel(Any, "U last = 5; <<< if (A == 0) last = B; >>> b[0] = last;"),
    kernel(Any, "T m = a[0]; int at = -1; <<< if (A < m) m = A, at = i; >>> c[0] = m; return at;"),
    kernel(Any, "T m = 0; long at = -1; <<< if (A >= m) m = A, at = i; >>> c[0] = m; return at;"),
    kernel(Integers, "T m = 0; U with = 0; <<< U x = B; if (!(m >= A)) m = A, with = x; >>> return with;"),
    kernel(Floats, "T m = -1; <<< m = fmax(m, A); >>> a[0] = m;"),
    kernel(Floats, "float m = 1; <<< m = fminf(A, m); >>> a[0] = m;"),
    kernel(Floats, "T s = 0; <<< s += A * B; >>> a[0] = s;"),
    kernel(Floats, "long double s = 0, t = 1; <<< s += A; t = B * (long double)C - t; >>> a[0] = s + t;"),
    kernel(Unsigned, "u64 h = k; <<< h = h * 31 + A + B - 7; >>> return h;"),
    kernel(Unsigned, "u32 h = 1; <<< h = A - (h >> 3) - B; h = (h ^ A) ^ C; >>> return h;"),
    // Values of other iterations.
    kernel(Any, "T before = k; <<< T x = A; C = x - before; before = x; >>> a[0] = before;"),
    kernel(Any, "int carry = 0; <<< int x = (A > 0) + carry + (B > 0); if (x < 2) { C = x; carry = 0; } else { C = 0; carry = 1; } >>> return carry;"),
    kernel(Any, "T x = 0; <<< x = A + 1; C = x; >>> a[0] = x;"),
    kernel(Any, "T x = 1, y = 2; <<< T z = A; C = x; x = y; y = z; >>>"),
    kernel(Unsigned, "T s = 0, t = 0; <<< t = s; s += A; >>> return t;"),
    // Saturation and division.
    kernel(Narrow, "<<< int v = B + 40; A = v > 255 ? 255 : v; >>>"),
    kernel(Narrow, "<<< int v = B - C; A = v < 0 ? 0 : v; >>>"),
    kernel(Narrow, "<<< int v = B - 9; if (v < 0) v = 0; A = v; >>>"),
    kernel(Narrow, "<<< int v = B + C; A = v < -32768 ? -32768 : v > 32767 ? 32767 : v; >>>"),
    kernel(Narrow, "<<< int v = B - C; if (v > 127) v = 127; if (v < -128) v = -128; A = v; >>>"),
    kernel(Narrow, "<<< int v = B + C; A = v >= 65535 ? 65535 : v; >>>"),
    kernel(Narrow, "<<< int v = B * 3 - C; A = v <= 0 ? 0 : v >= 255 ? 255 : v; >>>"),
    kernel(Narrow, "<<< int v = B * (C >> 2); A = v < -32768 ? -32768 : v > 32767 ? 32767 : v; >>>"),
    kernel(Narrow, "<<< int v = B + C; A = v > 254 ? 255 : v < 1 ? 1 : v; >>>"),
    kernel(Integers, "<<< A = B / 7 + C % 10; >>>"),
    kernel(Floats, "<<< A = B / 4 + C / -0.5f; >>>"),
    kernel(Floats, "T by = 1 << k; <<< A = B / by + 0.5f + 1; >>>"),
    kernel(Floats, "float m = 0; <<< float x = B; if (m < fabs(x)) m = fabs(x); A = (float)(x * 0.5) + (float)(x + 0.1 > 2.25); >>> c[0] = m;"),
    // Strides, conditions and exits.
    kernel(Any, "<<< A = b[n - i]; >>>"),
    kernel(Any, "<<< a[3 * i] = B + 1; >>>"),
    kernel(Any, "<<< A = b[11 * i] + b[11 * i + 1] - C; >>>"),
    kernel(Any, "<<< a[2 * (n - i)] = b[2 * (n - i) + 1] + 1; >>>"),
    kernel(Any, "<<< if (B > 0) A = C; >>>"),
    kernel(Any, "<<< A = 1; if (B > 0) A = C; >>>"),
    kernel(Any, "<<< if (A < 0) A = 0; >>>"),
    kernel(Any, "<<< A = B > 0 ? C : 1; >>>"),
    kernel(Any, "T own[104] = {0}; <<< if (B > 0) own[i] = 3; >>> a[0] = own[n / 2] + own[k];"),
    kernel(Any, "<<< if (A == k) return i + 1; >>>"),
    kernel(Integers, "<<< if (B < -7 || B > 120 - k) return i + 1; >>>"),
    kernel(Integers, "<<< if (A == i) return i + 1; >>>"),
    kernel(Narrow, "int s = k; for (I y = 0; y < n / 16; y++) for (int x = 0; x < 16; x++) s += abs(a[16 * y + x] - c[16 * y + x + 1]); return s;"),
    kernel(Integers, "u32 s = 1; for (I y = 0; y < n / 32; y++) for (int x = 0; x < 32; x++) s += a[32 * y + x] ^ b[x]; return s;"),
    kernel(Integers, "u32 s = 0; <<< s += B; if (A == 9) break; s += 1; >>> return s;"),
    kernel(Integers, "<<< if (A == 200) return 1; if (B == -3) return i + 2; >>>"),
    kernel(Any, "<<< if (k) A = B + 1; else A -= B; >>>"),
    kernel(Any, "<<< T x = B; if (k & 1) x += 2; if (k & 2) C = x; else A = x; >>>"),
    kernel(Integers, "for (size_t i = 0; i < row->size; i++) row->data[i] ^= k;"),
    kernel(Any, "for (int i = row->count - 1; i >= 0; i--) row->data[i] = k;"),
    kernel(Bytes, "u8 *bytes = k ? a : (u8 *)&row->count; for (int i = 0; i < row->count; i++) bytes[i] &= i < 4 && !k ? 3 : 77; return row->count;"),
    kernel(Unsigned, "u64 s = 0; <<< u64 x = A; if (B & 1) s ^= x * k; s += x * k; >>> return s;"),
    kernel(Unsigned, "u64 s = 0; <<< s += (u64)i * i ^ (u64)(i + 1) * (i + 1); >>> return s;"),
    kernel(Integers, "long s = 1L << 62; <<< if (__builtin_add_overflow(s, (u64)A << 52, &s)) return i; >>> return s;"),
    kernel(Integers, "int s = 1; <<< int x = A; if (__builtin_sub_overflow(s, x * 3000000u, &s)) s = k; >>> return s;"),
    kernel(Unsigned, "u64 carry = 0; <<< unsigned __int128 t = (unsigned __int128)A * -3ul + B + carry; C = t; carry = t >> 64; >>> return carry;"),
    kernel(Any, "<<< *row->data += B; >>>"),
    kernel(Integers, "c[k] = 0; <<< c[k] ^= A; >>>"),
    kernel(Integers, "<<< A = c[k]++; >>>"),
    kernel(Any, "<<< switch (k) { case 0: A = 1; break; case 1: A = B; case 2: C = 2; break; default: return i; } >>>"),
    kernel(Any, "for (I i = 0; i < n; i++) a[i * k] = b[i * (k | 1)] + 1;"),
    kernel(Integers, "int at = 0; <<< if (A < a[at]) at = i; >>> return at;"),
    kernel(Integers, "u32 s = 0; <<< if (A > 3) s += B; else s -= 2; if (C < 0) s++; >>> return s;"),
    kernel(Any, "int state = k; <<< if (A > 5) state = 7; state = B < 0 ? state : 7; >>> return state;"),
    kernel(Any, "T last = 0; <<< last = A = C; >>> b[-1] = last;"),
    kernel(Unsigned, "_Bool carry = k & 1; <<< T x = A, y = C * -77, t = x + y, s = t + carry; carry = (t < x) | (s < t); A = s; >>> return carry;"),
    kernel(Unsigned, "u8 borrow = k; <<< T x = A, y = C, t = x - y, in = borrow != 0; A = t - in; borrow = (x < y) | (t < in); >>> return borrow;"),
    kernel(Unsigned, "T s = a[0] + c[0], in = s < c[0], p = a[1] - c[1], q = a[2] + c[2]; a[1] = p - in; in = (a[1] > p) | (p > (T)(p + c[1])); a[2] = q + in; return (q < c[2]) | (a[2] < in);"),
    kernel(Any, "I left = n; while (left--) a[left] = b[left] + (k ? left : 0);"),
    kernel(Integers, "int s = k; <<< int x = A * 7000000u, t; if (__builtin_add_overflow(s, x, &t)) return s ^ x; s = t; >>> return s;"),
    kernel(Integers, "int s = 9; <<< int t; if (!__builtin_mul_overflow(s, (int)A, &t)) s = t + 1u; >>> return s;"),
    kernel(Integers, "long s = 0, x = (u64)k << 61, t; <<< long y = (u64)A << 55; s += __builtin_add_overflow(x, y, &t) + (y < x) + (t < 0); >>> return s;"),
    kernel(Any, "a[200] = 7; for (long i = 0; i != n; i += 2) if (a[i] == 7) return i + 1;"),
    kernel(Unsigned, "u64 s = 0; for (long i = -__LONG_MAX__; i < k * (1L << 60); i += (1L << 62) + 1) s++; return s;"),
    kernel(Floats, "<<< T x = A * 3; if (x > 5) x = 5; if (x < -4) x = -4; C = x > 0 ? x : x / 4; >>>"),
    // Nests.
    kernel(Any, "size_t m = n % 21; for (size_t j = 0; j < m; j++) for (size_t i = 0; i < m - 1; i++) a[i * WIDTH + j] = 1;"),
    kernel(Any, "for (I j = 0; j < n % 30; j++) for (I i = 0; i < n / 2; i++) a[i * WIDTH + j] += b[i * WIDTH + j];"),
    kernel(Any, "int width = 8 * k; for (int j = 0; j < n / 4; j++) for (int i = 0; i < n / 2; i++) a[i * width + j] = i - j;"),
    kernel(Unsigned, "for (int j = 0; j < n / 4; j++) for (int i = 1; i <= n / 2; i++) a[i * WIDTH + j] = a[i * WIDTH + j] * 3 + i;"),
    kernel(Any, "T (*grid)[WIDTH] = (void *)a; for (int j = 1; j < WIDTH - 1; j++) for (int i = 1; i < n / 2; i++) grid[i][j] = grid[i - 1][j + 1];"),
    kernel(Unsigned, "u32 s = k; for (I j = 0; j < WIDTH; j++) for (long i = n / 2; i > 0; i--) s += b[i * WIDTH + j]; return s;"),
    kernel(Any, "for (int j = 0; j < n % 21; j++) { T s = k; for (int i = 0; i < n / 2 - 3; i++) s += b[i * WIDTH + j]; a[j] = s; }"),
    kernel(Floats, "for (long j = 0; j < n; j++) { T s = 0; for (long i = 0; i < 9 * k; i++) s += b[i + j] * c[i]; a[j] = s; }"),
    // Calls.
    kernel(Floats, "<<< A = floor(B) + ceil(C) * 2; >>>"),
    kernel(Floats, "<<< A = truncf(B) - roundf(C); >>>"),
    kernel(Floats, "<<< A = rint(B) + round(C) + trunc(B); >>>"),
    kernel(Floats, "<<< A = fmin(B, C) - fmaxf(B, 1); >>>"),
    kernel(Floats, "<<< A = pow(B, 2) + powf(C, 3); >>>"),
    kernel(Floats, "<<< double x = B; A = (int)(sin(x) * 9) + (int)(cos(x) * 9 + 0.5); >>>"),
    kernel(Bytes, r#"char *s = (char *)a; s[n % 5] = 0; return (strcmp(s, "\1") > 0) + 2 * !strcmp("", s) + 4 * (strncmp(s, "\377\1\1", 2) < 0) + 8 * !strlen(s);"#),
    kernel(Bytes, "int s = 0; <<< s += !memcmp(&A, &B, 3) + 2 * !bcmp(&A, &C, 2) + (memcmp(&A, &B, 1) < 0) + !memcmp(&A, &C, 11); >>> return s;"),
    kernel(Bytes, r#"char *s = (char *)a; strncpy(stpcpy(s + n, "abc"), "de", 5); strcpy(s, "x"); bzero(s + 9, 3); return sprintf(mempcpy(s + 20, "yz", 2), "w");"#),
    kernel(Any, "T *own = calloc(4, sizeof(T)); if (!own) return 1; own[k] = 3; a[0] = own[n % 4]; free(own);"),
    kernel(Integers, "u64 s = 0; T *kept = 0; <<< T *own = malloc(sizeof(T)); *own = A; if (kept) s = s * 3 + *kept; free(kept); kept = own; >>> free(kept); return s;"),
];
