//! Which of the C library's names each edition of ISO C reserves. Under `-std=c89` and its kin, a
//! program may have a function of its own by any other.

use crate::options::Standard;

const C89: &str = "\
    abort abs acos asin atan atan2 calloc ceil cos cosh exit exp fabs floor fmod fprintf fputc fputs free \
    frexp fscanf fwrite isalnum isalpha iscntrl isdigit isgraph islower isprint ispunct isspace isupper \
    isxdigit labs ldexp log log10 malloc memchr memcmp memcpy memmove memset modf pow printf putc putchar \
    puts realloc scanf sin sinh sprintf sqrt sscanf strcat strchr strcmp strcpy strcspn strftime strlen \
    strncat strncmp strncpy strpbrk strrchr strspn strstr tan tanh tolower toupper vfprintf vprintf vsprintf";

/// Here and below, a name stands for its `f` and `l` forms too.
const C23: &str = "exp10 roundeven strdup strndup";

const NO_EDITION: &str = "\
    _exit alloca bcmp bcopy bzero clog10 dcgettext dgettext drem execl execle execlp execv execve execvp \
    ffs ffsimax ffsll finite fork gamma gettext index isascii isinff isinfl isnanf isnanl j0 j1 jn mempcpy \
    posix_memalign pow10 rindex scalb signbit significand sincos stpcpy stpncpy strcasecmp strfmon \
    strncasecmp strnlen toascii y0 y1 yn";

const EXTENDED_ENDINGS: [&str; 7] = ["_unlocked", "_r", "f32", "f64", "f128", "f32x", "f64x"];

/// `name` is one of the library's.
pub fn is_reserved(name: &[u8], standard: Standard) -> bool {
    let Ok(name) = str::from_utf8(name) else { return false };
    let has = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
    let family = name.strip_suffix(['f', 'l']).unwrap_or(name);
    let has_family = |list| has(list, name) || has(list, family);
    let first = match name {
        _ if name.starts_with("__") || has(C89, name) => Standard::C89,
        _ if EXTENDED_ENDINGS.iter().any(|ending| name.ends_with(ending)) => return false,
        _ if has_family(NO_EDITION) => return false,
        _ if has_family(C23) => Standard::C23,
        "aligned_alloc" => Standard::C11,
        "iswblank" => Standard::C99,
        _ if name.starts_with("isw") || name.starts_with("tow") => Standard::C94,
        _ => Standard::C99,
    };
    standard >= first
}
