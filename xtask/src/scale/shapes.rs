//! Programs that a generator might write, at any size, and inputs that are past a limit.

/// A file's name and text. The first file of a program is the one that is compiled.
pub type File = (String, String);

pub struct Shape {
    pub name: &'static str,
    pub size: usize,
    pub write: fn(usize) -> Vec<File>,
}

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn alone(text: String) -> Vec<File> {
    vec![("main.c".into(), text)]
}

/// A function with some variables, whose body is `count` pieces between two texts.
fn function(before: &str, count: usize, piece: impl Fn(usize) -> String, after: &str) -> Vec<File> {
    alone(format!(
        "unsigned other(unsigned);\n\
         unsigned f(unsigned *p, unsigned *q, unsigned a, unsigned b, unsigned n) {{\n\
         {before}\n{}{after}\nreturn a + b;\n}}\n",
        repeat(count, |index| piece(index) + "\n")
    ))
}

pub const SHAPES: &[Shape] = &[
    Shape {
        name: "statements",
        size: 20_000,
        write: |size| {
            let statement = |i: usize| match i % 4 {
                0 => format!("a = a * 3 + p[{}];", i % 997),
                1 => format!("b ^= a >> {};", i % 31),
                2 => format!("q[{i}] = a + b;"),
                _ => format!("b += {i} - a;"),
            };
            function("", size, statement, "")
        },
    },
    Shape {
        name: "stores",
        size: 20_000,
        write: |size| function("", size, |i| format!("p[{i}] = q[{i}] + a;"), ""),
    },
    Shape {
        name: "array elements",
        size: 20_000,
        write: |size| {
            let array = format!("unsigned t[{size} + 1]; t[0] = a;");
            function(
                &array,
                size,
                |i| format!("t[{i} + 1] = t[{i}] * 3 + t[{}];", i / 2),
                &format!("a = t[{size}];"),
            )
        },
    },
    Shape {
        name: "diamonds",
        size: 20_000,
        write: |size| {
            function("", size, |i| format!("if (p[{i}] > a) a += other(b); else b ^= a + {i};"), "")
        },
    },
    Shape {
        name: "small diamonds",
        size: 20_000,
        write: |size| {
            function("", size, |i| format!("if (a & {}) a += {i}; else b ^= a;", 1 << (i % 16)), "")
        },
    },
    Shape {
        name: "dependent diamonds",
        size: 20_000,
        write: |size| function("", size, |i| format!("if (n > {i}) a += q[{i}]; else b -= a;"), ""),
    },
    Shape {
        name: "switch cases",
        size: 20_000,
        write: |size| {
            let case = |i: usize| {
                format!(
                    "case {}: a += other(b + {i}); {}",
                    i * 3 + i % 2,
                    if i.is_multiple_of(5) { "" } else { "break;" }
                )
            };
            function("while (n--) switch (*p++) {", size, case, "}")
        },
    },
    Shape {
        name: "chained static calls",
        size: 20_000,
        write: |size| {
            let link = |i: usize| {
                format!(
                    "static unsigned f{}(unsigned a) {{ return f{i}(a * 3 + {i}) ^ a; }}\n",
                    i + 1
                )
            };
            alone(format!(
                "unsigned f0(unsigned);\n{}unsigned f(unsigned a) {{ return f{size}(a); }}\n",
                repeat(size, link)
            ))
        },
    },
    Shape {
        name: "inlined calls",
        size: 20_000,
        write: |size| {
            let calls = repeat(size, |i| format!("a = step(p + {i}, a);\n"));
            alone(format!(
                "static inline unsigned step(unsigned *p, unsigned a) {{ return *p ? a + *p : ++*p; }}\n\
                 unsigned f(unsigned *p, unsigned a) {{\n{calls}return a;\n}}\n"
            ))
        },
    },
    Shape {
        name: "values live across calls",
        size: 10_000,
        write: |size| {
            let uses = repeat(size, |i| format!("a = a * 3 + v{i};\n"));
            function("", size, |i| format!("unsigned v{i} = other({i});"), &uses)
        },
    },
    Shape {
        name: "values live across branches",
        size: 10_000,
        write: |size| {
            let variables = repeat(size, |i| format!("unsigned v{i} = 0;\n"));
            let uses = repeat(size, |i| format!("q[{i}] = v{i};\n"));
            function(&variables, size, |i| format!("if (other({i})) v{i} = other(a);"), &uses)
        },
    },
    Shape {
        name: "values shifted in a loop",
        size: 10_000,
        write: |size| {
            let start = repeat(size, |i| format!("unsigned v{i} = 0;\n")) + "while (other(v0)) {";
            let end = format!("v{} = other(a); }}", size - 1);
            function(&start, size - 1, |i| format!("v{i} = v{};", i + 1), &end)
        },
    },
    Shape {
        name: "else if arms",
        size: 10_000,
        write: |size| {
            function(
                "",
                size,
                |i| format!("if (p[{}] == {i}) a = other(b + {i}); else", i % 7),
                "b = 0;",
            )
        },
    },
    Shape {
        name: "else if on one value",
        size: 10_000,
        write: |size| {
            function(
                "",
                size,
                |i| format!("if (n == {}) a = other(b + {i}); else", i * 7),
                "b = 0;",
            )
        },
    },
    Shape {
        name: "loops",
        size: 5_000,
        write: |size| {
            function(
                "",
                size,
                |i| format!("for (int i = 0; i < (int)n; i++) a += p[i] ^ {i}, q[i] = b + a;"),
                "",
            )
        },
    },
    Shape {
        name: "vector loops",
        size: 5_000,
        write: |size| {
            function("", size, |i| format!("for (int i = 0; i < 64; i++) a += p[i] ^ {i};"), "")
        },
    },
    Shape {
        name: "labels",
        size: 10_000,
        write: |size| {
            function(
                "",
                size,
                |i| format!("l{i}: if (other(a++)) goto l{};", (i * 7 + 3) % size),
                "",
            )
        },
    },
    Shape {
        name: "jumps into one chain",
        size: 10_000,
        write: |size| {
            let chain = repeat(size, |i| format!("l{i}: b += other(a);\n"));
            function(
                "",
                size,
                |i| format!("if (other({i})) goto l{i};"),
                &format!("return 0;\n{chain}"),
            )
        },
    },
    Shape {
        name: "nested backward jumps",
        size: 10_000,
        write: |size| {
            let jumps = repeat(size, |i| format!("if (other(a)) goto l{};\n", size - 1 - i));
            function("", size, |i| format!("l{i}: a += other(b);"), &jumps)
        },
    },
    Shape {
        name: "terms",
        size: 20_000,
        write: |size| function("a = b", size, |i| format!("+ p[{i}] * {i}"), ";"),
    },
    Shape {
        name: "macros",
        size: 50_000,
        write: |size| {
            alone(repeat(size, |i| {
                format!("#define M{i}(x) ((x) + {i})\nenum {{ e{i} = M{i}(M{}(1)) }};\n", i / 2)
            }))
        },
    },
    Shape {
        name: "includes",
        size: 5_000,
        write: |size| {
            let header = |i: usize| {
                (
                    format!("h{i}.h"),
                    format!(
                        "#ifndef H{i}\n#define H{i}\n#include \"h{}.h\"\nint f{i}(int);\n#endif\n",
                        i / 2
                    ),
                )
            };
            let mut files = alone(repeat(size, |i| format!("#include \"h{i}.h\"\n")));
            files.extend((0..size).map(header));
            files
        },
    },
    Shape {
        name: "globals",
        size: 20_000,
        write: |size| {
            let globals = repeat(size, |i| {
                format!("static int g{i} = {i}; int *p{i} = &g{}; static int s{i};\n", i / 2)
            });
            alone(format!(
                "{globals}void f(void) {{\n{}}}\n",
                repeat(size, |i| format!("s{i} += g{i} + s{};\n", i / 2))
            ))
        },
    },
    Shape {
        name: "struct members",
        size: 20_000,
        write: |size| {
            let (members, uses) = (
                repeat(size, |i| format!("int m{i};\n")),
                repeat(size, |i| format!("s->m{i} = a + {i};\n")),
            );
            alone(format!("struct s {{\n{members}}};\nvoid f(struct s *s, int a) {{\n{uses}}}\n"))
        },
    },
    // Last, since a child's peak memory is at least that of this process.
    Shape {
        name: "initializer elements",
        size: 4_000_000,
        write: |size| {
            alone(format!(
                "int table[] = {{\n{}}};\n",
                repeat(size, |i| format!("{},\n", i * 7 % 1009))
            ))
        },
    },
];

pub struct Excess {
    pub name: &'static str,
    pub write: fn() -> String,
}

const DEPTH: usize = 2_000_000;

fn nested(before: &str, open: &str, middle: &str, close: &str, after: &str) -> String {
    format!("{before}{}{middle}{}{after}\n", open.repeat(DEPTH), close.repeat(DEPTH))
}

/// Macros `M0` to `M48`, each of which stands for the one before it twice.
fn doubling(first: &str, link: fn(usize) -> String, last: &str) -> String {
    format!("{first}\n{}{last}\n", repeat(48, |i| link(i) + "\n"))
}

pub const EXCESSES: &[Excess] = &[
    Excess { name: "parentheses", write: || nested("int a = ", "(", "1", ")", ";") },
    Excess { name: "parentheses in #if", write: || nested("#if ", "(", "1", ")", "\n#endif") },
    Excess { name: "unary operators", write: || nested("int a = ", "~", "1", "", ";") },
    Excess { name: "conditionals", write: || nested("int a = ", "1 ? ", "1", " : 0", ";") },
    Excess { name: "blocks", write: || nested("void f(void) ", "{", "", "}", "") },
    Excess {
        name: "loops in loops",
        write: || nested("void f(int a) {", "while (a) ", ";", "", "}"),
    },
    Excess { name: "declarators", write: || nested("int ", "(*", "a", ")", ";") },
    Excess { name: "array dimensions", write: || nested("int a", "[1]", "", "", ";") },
    Excess { name: "structs in structs", write: || nested("", "struct { ", "int a;", " } a;", "") },
    Excess { name: "braces in an initializer", write: || nested("int a = ", "{", "1", "}", ";") },
    Excess {
        name: "macro calls",
        write: || nested("#define F(x) x\nint a = ", "F(", "1", ")", ";"),
    },
    Excess {
        name: "a macro that doubles",
        write: || {
            doubling(
                "#define M0 1 +",
                |i| format!("#define M{} M{i} M{i}", i + 1),
                "int a = M48 1;",
            )
        },
    },
    Excess {
        name: "declarations that double",
        write: || {
            doubling(
                "#define M0 a++;",
                |i| format!("#define M{} M{i} M{i}", i + 1),
                "void f(int a) { M48 }",
            )
        },
    },
    Excess {
        name: "nothing that doubles",
        write: || doubling("#define M0", |i| format!("#define M{} M{i} M{i}", i + 1), "M48"),
    },
    Excess {
        name: "an argument that doubles",
        write: || {
            doubling("#define M0(x) x x", |i| format!("#define M{}(x) M{i}(x x)", i + 1), "M48(;)")
        },
    },
    Excess {
        name: "a name that doubles",
        write: || {
            doubling(
                "#define M0(x) x",
                |i| format!("#define M{}(x) M{i}(x ## x)", i + 1),
                "int M48(a);",
            )
        },
    },
    Excess {
        name: "a file that includes itself",
        write: || "#include __FILE__\n#include __FILE__\n".into(),
    },
    Excess { name: "an endless file", write: || "#include \"/dev/zero\"\n".into() },
    Excess { name: "an array of 2^63 bytes", write: || "char a[1ull << 40][1 << 23];\n".into() },
    Excess {
        name: "a range of 2^40 elements",
        write: || "char a[] = {[0 ... 1ull << 40] = 1};\n".into(),
    },
];
