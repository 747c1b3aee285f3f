//! Random typedefs, enums, structs and unions, with attributes in every position. The program prints
//! their sizes, alignments and offsets and the bits of each bit-field, and must print what gcc's does.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const TYPES: usize = 80;
/// Of records and arrays in each other, so that no type grows huge.
const DEEPEST: u32 = 2;

/// With the bits that a bit-field may have.
const INTEGERS: &[(&str, u32)] = &[
    ("_Bool", 1),
    ("char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long", 64),
    ("unsigned long long", 64),
    ("__int128", 128),
];
const OTHER_SCALARS: &[&str] =
    &["float", "double", "long double", "_Float128", "float _Complex", "char _Complex"];
const MODES: &[(&str, u32)] = &[("QI", 8), ("HI", 16), ("SI", 32), ("word", 64), ("TI", 128)];
const ALIGNMENTS: &[u32] = &[1, 1, 2, 2, 4, 4, 8, 16, 32, 64];
/// An enum's enumerators, and the bits that they need.
const ENUMERATORS: &[(&str, u32)] = &[
    ("1", 8),
    ("-1", 8),
    ("128", 8),
    ("-129", 16),
    ("65535", 16),
    ("65536", 32),
    ("0x80000000", 32),
    ("-0x80000001l", 64),
    ("1ul << 63", 64),
];

const PRELUDE: &str = r#"int printf(const char *, ...);
#define TYPE(T) printf("%s: %zu %zu %zu\n", #T, sizeof(T), _Alignof(T), __alignof__(T));
#define PADDING(T) { static T all[5]; __builtin_memset(all, -1, sizeof all); __builtin_clear_padding(&all); \
    printf("%s without padding:", #T); show(&all[4], sizeof(T)); }
#define SIGN(T) printf("%s: %d\n", #T, (T)-1 < 0);
#define OBJECT(v) printf("%s: %zu %zu %lu\n", #v, sizeof v, __alignof__(v), address(&v) % __alignof__(v));
#define MEMBER(T, m) printf("%s.%s: %zu %zu\n", #T, #m, __builtin_offsetof(T, m), __alignof__(((T *)0)->m));
#ifdef __KEEL__
#define READ(field, Base, width) field
#else
/* On SPARC gcc 12 misreads some fields of over-aligned types, so its build computes the value. */
#define READ(field, Base, width) ((Base)-1 < 0 || width >= 64 ? -1 : (1ul << width % 64) - 1)
#endif
#define BITS(T, m, Base, width) { static T set, made = {.m = -1}; set.m = -1; \
    printf("%s.%s: %ld", #T, #m, (long)READ(made.m, Base, width)); show(&set, sizeof set); show(&made, sizeof made); }
static unsigned long address(const volatile void *volatile object) { return (unsigned long)object; }
static void show(const void *object, unsigned long size) {
    for (unsigned long at = 0; at < size; at++)
        if (((unsigned char *)object)[at]) printf(" %lu=%x", at, ((unsigned char *)object)[at]);
    printf("\n");
}
"#;

#[derive(Clone, Default)]
struct CType {
    name: String,
    /// The bits that a bit-field of it may surely have; zero if there can be none.
    bits: u32,
    /// Its size need not be a multiple of its alignment, so there may be no array of it.
    is_realigned: bool,
    /// Inside a declarator, gcc ignores `aligned` for a packed enum, and for an array lets it leak into
    /// other declarations.
    is_erratic: bool,
    /// After an array in a record, gcc 12's `__builtin_clear_padding` clears the wrong bytes.
    holds_array: bool,
    depth: u32,
}

struct Generator {
    rng: Rng,
    has_microsoft: bool,
    types: Vec<CType>,
    members: u32,
    declarations: String,
    /// The body of `main`.
    questions: String,
}

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("layouts::{seed}"), move |scratch| {
            let crossing = Crossing::new(scratch.target, seed);
            let has_microsoft = scratch.target.name == "x86_64";
            let options = match seed % 6 {
                3 if has_microsoft => "-mms-bitfields".to_owned(),
                4 => "-fpack-struct".to_owned(),
                5 => format!("-fpack-struct={}", 1 << (seed / 6 % 5)),
                _ => String::new(),
            };
            scratch.compare_under(
                &options,
                &format!("layouts-{seed}"),
                &source(seed, has_microsoft)?,
                &crossing,
            )
        })
    };
    seeds(6).flat_map(trial).collect()
}

fn source(seed: u64, has_microsoft: bool) -> Result<String> {
    let (types, declarations, questions) = Default::default();
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        has_microsoft,
        types,
        members: 0,
        declarations,
        questions,
    };
    for number in 0..TYPES {
        let ty = match generator.rng.u8(..10) {
            0..3 => generator.typedef(format!("t{number}"))?,
            3 => generator.enumeration(number)?,
            _ => generator.record(number)?,
        };
        generator.describe(&ty, number)?;
        generator.types.push(ty);
    }
    let Generator { declarations, questions, .. } = generator;
    Ok(format!("{PRELUDE}{declarations}int main(void) {{\n{questions}}}\n"))
}

impl Generator {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn describe(&mut self, ty: &CType, number: usize) -> Result<()> {
        writeln!(self.questions, "    TYPE({})", ty.name)?;
        if ty.bits > 0 {
            writeln!(self.questions, "    SIGN({})", ty.name)?;
        }
        let declaration = self.declaration(&ty.name, &format!("v{number}"), 6);
        match self.rng.bool() {
            true => writeln!(self.declarations, "{declaration};")?,
            false => writeln!(self.questions, "    {declaration};")?,
        }
        Ok(writeln!(self.questions, "    OBJECT(v{number})")?)
    }

    fn integer(&mut self) -> CType {
        let made: Vec<_> = self.types.iter().filter(|ty| ty.bits > 0).cloned().collect();
        if !made.is_empty() && self.rng.bool() {
            return pick(&mut self.rng, &made);
        }
        let (name, bits) = pick(&mut self.rng, INTEGERS);
        CType { name: name.into(), bits, ..CType::default() }
    }

    fn any_type(&mut self) -> CType {
        let made: Vec<_> = self.types.iter().filter(|ty| ty.depth < DEEPEST).cloned().collect();
        match self.rng.u8(..6) {
            0 => CType { name: pick(&mut self.rng, OTHER_SCALARS).into(), ..CType::default() },
            1 | 2 if !made.is_empty() => pick(&mut self.rng, &made),
            _ => self.integer(),
        }
    }

    /// A list of attributes, one time in `rarity`.
    fn attributes(&mut self, rarity: u8) -> String {
        if !self.one_in(rarity) {
            return String::new();
        }
        let count = if self.one_in(4) { 2 } else { 1 };
        let attribute = |_| match self.rng.u8(..10) {
            0..4 => "packed".to_owned(),
            4 => "aligned".to_owned(),
            _ => format!("aligned({})", pick(&mut self.rng, ALIGNMENTS)),
        };
        format!(" __attribute__(({})) ", (0..count).map(attribute).collect::<Vec<_>>().join(", "))
    }

    /// With attributes before the type, after it, and after the declarator.
    fn declaration(&mut self, ty: &str, declarator: &str, rarity: u8) -> String {
        let [first, second, last] = [2 * rarity, 2 * rarity, rarity].map(|it| self.attributes(it));
        format!("{first}{ty} {second}{declarator}{last}")
    }

    fn typedef(&mut self, name: String) -> Result<CType> {
        let base = if self.rng.bool() { self.integer() } else { self.any_type() };
        let mut ty = CType { name: name.clone(), ..base.clone() };
        let (mut specifiers, mut declarator) = (base.name.clone(), name.clone());
        match self.rng.u8(..12) {
            0 if !base.is_realigned => {
                declarator = format!("{name}[{}]", self.rng.u8(1..4));
                (ty.bits, ty.is_erratic, ty.depth) = (0, true, base.depth + 1);
                ty.holds_array = true;
            }
            1 => {
                declarator = format!("*{}{name}", self.attributes(2));
                ty = CType { name, ..CType::default() };
            }
            2 if !base.is_erratic => declarator = format!("({}{name})", self.attributes(1)),
            3 => {
                let (mode, bits) = pick(&mut self.rng, MODES);
                specifiers = format!("unsigned __attribute__((mode({mode})))");
                ty = CType { name, bits, ..CType::default() };
            }
            4 => {
                let bytes = pick(&mut self.rng, &[4, 8, 16, 32, 64]);
                specifiers = format!("short __attribute__((vector_size({bytes})))");
                ty = CType { name, ..CType::default() };
            }
            5 if base.bits > 0 || base.name.ends_with("_Complex") => {
                (specifiers, ty.bits) = (format!("_Atomic {}", base.name), 0)
            }
            6 => specifiers = format!("volatile {}", base.name),
            7 | 8 if base.bits > 0 => {
                specifiers = format!("__typeof__({})", self.arithmetic(&base.name));
                (ty.bits, ty.is_realigned, ty.is_erratic) = (32, true, true);
            }
            _ => {}
        }
        let declaration = self.declaration(&specifiers, &declarator, 2);
        ty.is_realigned |= declaration.contains("aligned");
        writeln!(self.declarations, "typedef {declaration};")?;
        Ok(ty)
    }

    /// An operation on a value of this integer type, and on another integer.
    fn arithmetic(&mut self, ty: &str) -> String {
        let other = if self.one_in(4) { ty.to_owned() } else { self.integer().name };
        let mut operands = [ty, &other].map(|ty| format!("({ty}){{1}}"));
        self.rng.shuffle(&mut operands);
        let [left, right] = operands;
        match pick(&mut self.rng, &["+", "*", "&", "<<", "<", ":", ":"]) {
            ":" => format!("(int){{1}} ? {left} : {right}"),
            operator => format!("{left} {operator} {right}"),
        }
    }

    fn enumeration(&mut self, number: usize) -> Result<CType> {
        let (value, bits) = pick(&mut self.rng, ENUMERATORS);
        let (mode, mode_bits) = pick(&mut self.rng, &MODES[..4]);
        let [before, mut after] = [4, 3].map(|rarity| self.attributes(rarity));
        if mode_bits >= bits && self.one_in(4) {
            after += &format!(" __attribute__((mode({mode})))");
        }
        writeln!(self.declarations, "enum {before} e{number} {{ k{number} = {value} }}{after};")?;
        let is_realigned = before.contains("aligned") || after.contains("aligned");
        Ok(CType {
            name: format!("enum e{number}"),
            bits,
            is_realigned,
            is_erratic: true,
            ..CType::default()
        })
    }

    fn record(&mut self, number: usize) -> Result<CType> {
        let keyword = self.keyword();
        let mut ty = CType { name: format!("{keyword} s{number}"), ..CType::default() };
        let pragma = self.one_in(4).then(|| pick(&mut self.rng, &[1, 2, 4, 8, 16]));
        let body = self.body(&mut ty, true)?;
        let [ignored, before, mut after] = [12, 6, 4].map(|rarity| self.attributes(rarity));
        if self.has_microsoft && self.one_in(3) {
            after += pick(
                &mut self.rng,
                &[" __attribute__((ms_struct))", " __attribute__((gcc_struct))"],
            );
        }
        if !ty.holds_array {
            writeln!(self.questions, "    PADDING({})", ty.name)?;
        }
        let definition = format!("{ignored}{keyword} {before} s{number} {body}{after};\n");
        self.declarations += &match pragma {
            Some(bytes) => format!("#pragma pack(push, {bytes})\n{definition}#pragma pack(pop)\n"),
            None => definition,
        };
        Ok(ty)
    }

    fn keyword(&mut self) -> &'static str {
        if self.one_in(5) { "union" } else { "struct" }
    }

    /// The members of `record`, or of a nameless record in it.
    fn body(&mut self, record: &mut CType, is_outermost: bool) -> Result<String> {
        let mut body = String::from("{");
        for _ in 0..self.rng.u8(..8) {
            self.members += 1;
            let name = format!("m{}", self.members);
            let member = match self.rng.u8(..20) {
                0 if is_outermost => {
                    let (keyword, inner) = (self.keyword(), self.body(record, false)?);
                    format!("{}{keyword} {inner}{}", self.attributes(8), self.attributes(3))
                }
                1..10 => self.bit_field(record, &name)?,
                _ => self.member(record, &name)?,
            };
            write!(body, "\n    {member};")?;
        }
        Ok(body + "\n}")
    }

    fn bit_field(&mut self, record: &CType, name: &str) -> Result<String> {
        let ty = self.integer();
        let whole_bytes = pick(&mut self.rng, &[8, 8, 16, 32, 64, 128]).min(ty.bits);
        let width = if self.rng.bool() { whole_bytes } else { self.rng.u32(1..=ty.bits) };
        let declarator = match self.rng.u8(..10) {
            0 => ": 0".to_owned(),
            1 => format!(": {width}"),
            _ => {
                writeln!(
                    self.questions,
                    "    BITS({}, {name}, {}, {width})",
                    record.name, ty.name
                )?;
                format!("{name} : {width}")
            }
        };
        Ok(self.declaration(&ty.name, &declarator, 8))
    }

    fn member(&mut self, record: &mut CType, name: &str) -> Result<String> {
        let ty = self.any_type();
        record.depth = record.depth.max(ty.depth + 1);
        record.holds_array |= ty.holds_array;
        writeln!(self.questions, "    MEMBER({}, {name})", record.name)?;
        let mut specifiers = ty.name.clone();
        let declarator = match self.rng.u8(..16) {
            0 | 1 if !ty.is_realigned => {
                record.holds_array = true;
                format!("{name}[{}]", self.rng.u8(..4))
            }
            2 => format!("*{}{name}", self.attributes(2)),
            3 if !ty.is_erratic => format!("({}{name})", self.attributes(1)),
            4 => format!("{name}_before{}, {name}", self.attributes(1)),
            5 => {
                // It may not ask for less than the type has.
                let bytes = pick(&mut self.rng, ALIGNMENTS);
                specifiers = format!("_Alignas({bytes}) _Alignas({0}) {0}", ty.name);
                name.to_owned()
            }
            6..9 => {
                let change = match self.one_in(3) {
                    true => "__attribute__((vector_size(8)))".into(),
                    false => format!("__attribute__((mode({})))", pick(&mut self.rng, MODES).0),
                };
                specifiers = pick(&mut self.rng, &["char", "char", "int"]).into();
                if self.rng.bool() {
                    specifiers += &format!("{} {change}", self.attributes(2));
                    name.to_owned()
                } else {
                    format!("{name}{} {change}", self.attributes(2))
                }
            }
            _ => name.to_owned(),
        };
        Ok(self.declaration(&specifiers, &declarator, 6))
    }
}
