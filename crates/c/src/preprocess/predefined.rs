//! The predefined macros, as text for the preprocessor to read. They match gcc 12's, less those
//! that promise what is not implemented.

use std::fmt::Display;
use std::io::Write;

use keel_ir::{ByteOrder, Type as IrType};

use crate::options::{MacroOption, Options, PositionIndependence, Standard};
use crate::session::Session;
use crate::soft_float::DecimalFormat;

/// Macros that are the same on every target and in every dialect.
const FIXED: &str = include_str!("../../include/predefined.h");

/// An integer type as gcc's macros describe it.
struct Integer {
    name: &'static str,
    largest: &'static str,
    suffix: &'static str,
    bits: u32,
}

const fn integer(
    name: &'static str,
    largest: &'static str,
    suffix: &'static str,
    bits: u32,
) -> Integer {
    Integer { name, largest, suffix, bits }
}

const SIGNED: [Integer; 4] = [
    integer("signed char", "0x7f", "", 8),
    integer("short int", "0x7fff", "", 16),
    integer("int", "0x7fffffff", "", 32),
    integer("long int", "0x7fffffffffffffff", "L", 64),
];

const UNSIGNED: [Integer; 4] = [
    integer("unsigned char", "0xff", "", 8),
    integer("short unsigned int", "0xffff", "", 16),
    integer("unsigned int", "0xffffffff", "U", 32),
    integer("long unsigned int", "0xffffffffffffffff", "UL", 64),
];

const FLOAT_COUNT_NAMES: [&str; 7] =
    ["MANT_DIG", "DIG", "DECIMAL_DIG", "MIN_EXP", "MIN_10_EXP", "MAX_EXP", "MAX_10_EXP"];
const FLOAT_VALUE_NAMES: [&str; 4] = ["MAX", "MIN", "EPSILON", "DENORM_MIN"];

/// The values that go with the two lists of names.
fn float_characteristics(format: IrType) -> ([&'static str; 7], [&'static str; 4]) {
    match format {
        IrType::I16 => (
            ["11", "3", "5", "(-13)", "(-4)", "16", "4"],
            [
                "6.55040000000000000000000000000000000e+4",
                "6.10351562500000000000000000000000000e-5",
                "9.76562500000000000000000000000000000e-4",
                "5.96046447753906250000000000000000000e-8",
            ],
        ),
        IrType::F32 => (
            ["24", "6", "9", "(-125)", "(-37)", "128", "38"],
            [
                "3.40282346638528859811704183484516925e+38",
                "1.17549435082228750796873653722224568e-38",
                "1.19209289550781250000000000000000000e-7",
                "1.40129846432481707092372958328991613e-45",
            ],
        ),
        IrType::F64 => (
            ["53", "15", "17", "(-1021)", "(-307)", "1024", "308"],
            [
                "1.79769313486231570814527423731704357e+308",
                "2.22507385850720138309023271733240406e-308",
                "2.22044604925031308084726333618164062e-16",
                "4.94065645841246544176568792868221372e-324",
            ],
        ),
        IrType::F80 => (
            ["64", "18", "21", "(-16381)", "(-4931)", "16384", "4932"],
            [
                "1.18973149535723176502126385303097021e+4932",
                "3.36210314311209350626267781732175260e-4932",
                "1.08420217248550443400745280086994171e-19",
                "3.64519953188247460252840593361941982e-4951",
            ],
        ),
        _ => (
            ["113", "33", "36", "(-16381)", "(-4931)", "16384", "4932"],
            [
                "1.18973149535723176508575932662800702e+4932",
                "3.36210314311209350626267781732175260e-4932",
                "1.92592994438723585305597794258492732e-34",
                "6.47517511943802511092443895822764655e-4966",
            ],
        ),
    }
}

struct Text(Vec<u8>);

impl Text {
    /// Defines the macro whose name, between double underscores, is these parts, as those parts.
    fn define(&mut self, name: &[&str], value: &[&str]) {
        for part in ["#define __"].iter().chain(name).chain(&["__ "]).chain(value).chain(&["\n"]) {
            self.0.extend_from_slice(part.as_bytes());
        }
    }

    fn line(&mut self, name: impl Display, value: impl Display) {
        writeln!(self.0, "#define {name} {value}").expect("writing to memory cannot fail");
    }

    fn flag(&mut self, name: &str, holds: bool) {
        if holds {
            self.line(name, 1);
        }
    }

    fn integer_type(&mut self, name: &str, ty: &Integer, has_width: bool) {
        self.define(&[name, "_TYPE"], &[ty.name]);
        self.define(&[name, "_MAX"], &[ty.largest, ty.suffix]);
        if has_width {
            self.define(&[name, "_WIDTH"], &[&ty.bits.to_string()]);
        }
    }

    fn integer_types(&mut self) {
        for (prefix, types) in [("INT", &SIGNED), ("UINT", &UNSIGNED)] {
            let (is_signed, long) = (prefix == "INT", &types[3]);
            for ty in types {
                let bits = ty.bits;
                self.integer_type(&format!("{prefix}{bits}"), ty, false);
                self.integer_type(&format!("{prefix}_LEAST{bits}"), ty, is_signed);
                self.integer_type(
                    &format!("{prefix}_FAST{bits}"),
                    if bits == 8 { ty } else { long },
                    is_signed,
                );
                self.line(
                    format_args!("__{prefix}{bits}_C(c)"),
                    format!("c ## {}", ty.suffix).trim_end_matches(" ## "),
                );
            }
            self.integer_type(&format!("{prefix}MAX"), long, is_signed);
            self.integer_type(&format!("{prefix}PTR"), long, is_signed);
            self.line(format_args!("__{prefix}MAX_C(c)"), format_args!("c ## {}", long.suffix));
        }
    }

    fn decimal_types(&mut self) {
        use DecimalFormat as Format;
        self.define(&["DECIMAL_BID_FORMAT"], &["1"]);
        for (format, suffix) in
            [(Format::SINGLE, "DF"), (Format::DOUBLE, "DD"), (Format::QUAD, "DL")]
        {
            let ([least, greatest], fraction) =
                (format.normal_exponents(), format.digits as usize - 1);
            let values = [
                ("MANT_DIG", format.digits.to_string()),
                ("MIN_EXP", format!("({})", least + 1)),
                ("MAX_EXP", (greatest + 1).to_string()),
                ("MIN", format!("1E{least}{suffix}")),
                ("MAX", format!("9.{}E{greatest}{suffix}", "9".repeat(fraction))),
                ("EPSILON", format!("1E-{fraction}{suffix}")),
                ("SUBNORMAL_MIN", format!("0.{:0fraction$}E{least}{suffix}", 1)),
            ];
            for (name, value) in values {
                self.define(&["DEC", &format.bits.to_string(), "_", name], &[&value]);
            }
        }
    }

    fn float_types(&mut self, target: &keel_ir::Target) {
        let long_double = target.long_double;
        let half = target.c.half_floats.map(|_| ("FLT16", IrType::I16, "", "F16"));
        let types = [
            ("FLT", IrType::F32, "", "F"),
            ("DBL", IrType::F64, "((double)", "L)"),
            ("LDBL", long_double, "", "L"),
            ("FLT32", IrType::F32, "", "F32"),
            ("FLT64", IrType::F64, "", "F64"),
            ("FLT128", IrType::F128, "", "F128"),
            ("FLT32X", IrType::F64, "", "F32x"),
            ("FLT64X", long_double, "", "F64x"),
        ];
        for (prefix, format, before, after) in types.into_iter().chain(half) {
            let (counts, values) = float_characteristics(format);
            let features = [
                ("HAS_DENORM", "1"),
                ("HAS_INFINITY", "1"),
                ("HAS_QUIET_NAN", "1"),
                ("IS_IEC_60559", "2"),
            ];
            for (name, count) in FLOAT_COUNT_NAMES.into_iter().zip(counts).chain(features) {
                self.define(&[prefix, "_", name], &[count]);
            }
            for (name, value) in
                FLOAT_VALUE_NAMES.into_iter().zip(values).chain([("NORM_MAX", values[0])])
            {
                self.define(&[prefix, "_", name], &[before, value, after]);
            }
        }
        self.define(&["DECIMAL_DIG"], &[float_characteristics(long_double).0[2]]);
        self.define(&["DEC_EVAL_METHOD"], &["2"]);
        if target.c.has_decimal_floats {
            self.decimal_types();
        }
    }

    fn target(&mut self, session: &Session<'_>) {
        let target = session.target;
        let (order, initials) = match target.byte_order {
            ByteOrder::Little => ("__ORDER_LITTLE_ENDIAN__", "LE"),
            ByteOrder::Big => ("__ORDER_BIG_ENDIAN__", "BE"),
        };
        let (wide, least_wide) = match (session.options.short_wchar, target.wchar_is_signed) {
            (true, _) => (&UNSIGNED[1], "0"),
            (false, true) => (&SIGNED[2], "(-__WCHAR_MAX__ - 1)"),
            (false, false) => (&UNSIGNED[2], "0U"),
        };
        let charset = session.options.execution_charset.as_deref().unwrap_or("UTF-8");
        self.line("__GNUC_EXECUTION_CHARSET_NAME", format_args!("{charset:?}"));
        let charset = session.options.wide_charset.clone();
        let charset = charset.unwrap_or_else(|| format!("UTF-{}{initials}", wide.bits));
        self.line("__GNUC_WIDE_EXECUTION_CHARSET_NAME", format_args!("{charset:?}"));
        self.line("__GCC_ATOMIC_TEST_AND_SET_TRUEVAL", target.c.test_and_set_value);
        self.define(&["BYTE_ORDER"], &[order]);
        self.define(&["FLOAT_WORD_ORDER"], &[order]);
        self.line("__HAVE_SPECULATION_SAFE_VALUE", 1);
        if target.c.wide_integer_align.is_some() {
            self.line("__BITINT_MAXWIDTH__", crate::types::WIDEST_BIT_PRECISE);
        }
        self.flag("__CHAR_UNSIGNED__", !session.char_is_signed());
        self.integer_type("WCHAR", wide, true);
        self.define(&["WCHAR_MIN"], &[least_wide]);
        self.line("__SIZEOF_WCHAR_T__", wide.bits / 8);
        if target.long_double == IrType::F80 {
            self.define(&["SIZEOF_FLOAT80"], &["16"]);
            self.define(&["SIZEOF_FLOAT128"], &["16"]);
        }
        self.line(
            "__BIGGEST_ALIGNMENT__",
            crate::types::widest_register(session, session.default_features()),
        );
        for name in session.default_features().macros(target) {
            self.line(name, 1);
        }
        for (name, value) in target.c.predefined_macros {
            // Strict ISO C leaves every name without an underscore to the program.
            if session.options.gnu || name.starts_with('_') {
                self.line(name, value);
            }
        }
    }

    fn dialect(&mut self, session: &Session<'_>) {
        let options = session.options;
        let [major, minor, patch] = options.gnuc_version;
        if major > 0 {
            self.line("__GNUC__", major);
            self.line("__GNUC_MINOR__", minor);
            self.line("__GNUC_PATCHLEVEL__", patch);
        }
        self.line("__VERSION__", format_args!("\"{major}.{minor}.{patch}\""));
        self.line("__STDC_HOSTED__", u8::from(options.hosted));
        if options.openmp {
            self.line("_OPENMP", 201511);
            self.line("_REENTRANT", 1);
        }
        let version = match options.standard {
            Standard::C89 => None,
            Standard::C94 => Some("199409L"),
            Standard::C99 => Some("199901L"),
            Standard::C11 => Some("201112L"),
            Standard::C17 => Some("201710L"),
            Standard::C23 if options.is_draft => Some("202000L"),
            Standard::C23 => Some("202311L"),
        };
        if let Some(version) = version.filter(|_| !options.assembly) {
            self.line("__STDC_VERSION__", version);
        }
        let has_unicode_literals = options.has_unicode_literals();
        let flags = [
            ("__STDC__", !session.options.traditional),
            ("__STDC_UTF_16__", has_unicode_literals),
            ("__STDC_UTF_32__", has_unicode_literals),
            ("__GNUC_GNU_INLINE__", session.gnu89_inline()),
            ("__GNUC_STDC_INLINE__", !session.gnu89_inline()),
            ("__STRICT_ANSI__", !options.gnu),
            ("linux", options.gnu),
            ("unix", options.gnu),
            ("__ASSEMBLER__", options.assembly),
            ("__EXCEPTIONS", options.functions.exceptions),
            ("__NO_INLINE__", !options.functions.optimize || !options.inlines),
        ];
        for (name, holds) in flags {
            self.flag(name, holds);
        }
        for (name, value) in options.functions.macros() {
            value.into_iter().for_each(|value| self.line(name, value));
        }
        let names: &[&str] = match options.position_independence {
            PositionIndependence::None => &[],
            PositionIndependence::Library => &["PIC", "pic"],
            PositionIndependence::Executable => &["PIC", "pic", "PIE", "pie"],
        };
        for name in names {
            self.define(&[name], &[&options.position_level.to_string()]);
        }
    }
}

pub fn built_in(session: &Session<'_>) -> Vec<u8> {
    let mut text = Text(FIXED.into());
    text.dialect(session);
    text.target(session);
    text.integer_types();
    text.float_types(session.target);
    if session.options.system_macros {
        return text.0;
    }
    let stays = |line: &&[u8]| {
        line.starts_with(b"#define __STDC") || line.starts_with(b"#define __ASSEMBLER__")
    };
    text.0.split_inclusive(|&byte| byte == b'\n').filter(stays).flatten().copied().collect()
}

/// `-D` and `-U` as directives. As in gcc, a definition ends at its first line break.
pub fn command_line(options: &Options) -> Vec<u8> {
    let mut text = Vec::new();
    for option in &options.macros {
        let (MacroOption::Define(argument) | MacroOption::Undefine(argument)) = option;
        let line = &argument[..memchr::memchr2(b'\n', b'\r', argument).unwrap_or(argument.len())];
        let parts: [&[u8]; 4] = match (option, memchr::memchr(b'=', line)) {
            (MacroOption::Undefine(_), _) => [b"#undef ", line, b"", b""],
            (_, Some(equals)) => [b"#define ", &line[..equals], b" ", &line[equals + 1..]],
            (_, None) => [b"#define ", line, b" 1", b""],
        };
        text.extend(parts.concat());
        // The comment keeps a final backslash from joining two lines.
        text.extend_from_slice(b" /**/\n");
    }
    text
}
