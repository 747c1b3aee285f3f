//! One random `asm` statement, with the C around it.

use fastrand::Rng;

use super::processors::{Letter, Processor, Temporaries};
use crate::support::pick;

/// The bytes of the buffer that each operand has. Outputs come from its second half.
const CELL: usize = 16;
const OUTPUT_CELLS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub struct CType {
    pub name: &'static str,
    size: usize,
}

const fn ty(name: &'static str, size: usize) -> CType {
    CType { name, size }
}

const LONG: CType = ty("long", 8);
const LONG_DOUBLE: CType = ty("long double", 16);

#[rustfmt::skip]
pub const TYPES: &[CType] = &[
    LONG, LONG, LONG, ty("int", 4), ty("unsigned", 4), ty("short", 2), ty("unsigned char", 1),
    ty("void *", 8), ty("float", 4), ty("double", 8), ty("double", 8), LONG_DOUBLE, ty("__int128", 16),
    ty("shorts", 4), ty("mixed", 8), ty("longs", 16), ty("ints2", 8), ty("ints4", 16),
];

impl CType {
    /// The bytes that hold its value.
    pub fn size_on(self, processor: &Processor) -> usize {
        if self.is_x87(processor) { 10 } else { self.size }
    }

    fn is_x87(self, processor: &Processor) -> bool {
        self == LONG_DOUBLE && processor.has_x87
    }
}

#[derive(Clone)]
pub struct Variable {
    /// An lvalue.
    pub place: String,
    pub ty: CType,
}

#[derive(Clone, Default)]
struct Operand {
    /// `=`, `+`, `%` or nothing.
    sign: &'static str,
    is_early: bool,
    /// One for each alternative.
    letters: Vec<String>,
    expression: String,
    size: usize,
    /// How the template names it, or its two halves. `#` stands for its number.
    names: Vec<String>,
    /// An input is tied to it.
    is_tied: bool,
}

impl Operand {
    fn constraint(&self) -> String {
        let early = if self.is_early { "&" } else { "" };
        let letters: Vec<_> = self.letters.iter().map(|it| format!("{early}{it}")).collect();
        format!("\"{}{}\"({})", self.sign, letters.join(","), self.expression)
    }

    /// Each part's size, its offset from the operand's cell, and its name.
    fn parts(&self, number: usize) -> impl Iterator<Item = (usize, usize, String)> {
        let size = self.size / self.names.len().max(1);
        let names = self.names.iter().map(move |name| name.replace('#', &number.to_string()));
        names.enumerate().map(move |(index, name)| (size, 8 * index, name))
    }
}

struct Statement<'a> {
    rng: &'a mut Rng,
    processor: &'a Processor,
    alternatives: usize,
    /// The variables that are no operand yet.
    unused: Vec<Variable>,
    /// The registers that temporaries, letters and variables have named.
    named: Vec<&'static str>,
    outputs: Vec<Operand>,
    inputs: Vec<Operand>,
    clobbers: Vec<String>,
    /// The text for the x87 stack, or for the MMX registers that share it.
    stack_text: Vec<String>,
    before: String,
    after: String,
}

pub fn generate(
    number: usize,
    rng: &mut Rng,
    processor: &Processor,
    temporaries: &Temporaries,
    variables: &[Variable],
) -> String {
    let mut unused = variables.to_vec();
    rng.shuffle(&mut unused);
    let named = vec![temporaries.pointer, temporaries.integer, temporaries.float];
    let mut statement = Statement {
        alternatives: pick(rng, &[1, 1, 1, 2, 3]),
        clobbers: named.iter().chain(&["cc", "memory"]).map(|&name| name.into()).collect(),
        rng,
        processor,
        unused,
        named,
        outputs: Vec::new(),
        inputs: Vec::new(),
        stack_text: Vec::new(),
        before: String::new(),
        after: String::new(),
    };
    let most = pick(statement.rng, &[2, 3, 6]);
    (0..statement.rng.usize(..=most)).for_each(|_| statement.add_output());
    (0..statement.rng.usize(..=most)).for_each(|_| statement.add_input());
    statement.add_flag();
    statement.use_x87(temporaries);
    statement.use_mmx(temporaries);
    let trashed = statement.add_clobbers();
    statement.text(number, &trashed)
}

impl Statement<'_> {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn take_variable(&mut self, is_suitable: impl Fn(CType) -> bool) -> Option<Variable> {
        let position = self.unused.iter().position(|variable| is_suitable(variable.ty))?;
        Some(self.unused.remove(position))
    }

    fn plain(&self, sign: &'static str, letters: &str, expression: String, size: usize) -> Operand {
        let (letters, names) = (vec![letters.to_owned(); self.alternatives], vec!["%#".to_owned()]);
        Operand { sign, letters, expression, size, names, ..Operand::default() }
    }

    fn add_output(&mut self) {
        let processor = self.processor;
        let Some(variable) = self.take_variable(|ty| !ty.is_x87(processor)) else { return };
        let (sign, own) = (pick(self.rng, &["=", "=", "+"]), variable.ty);
        let mut output = self.operand(sign, variable);
        output.is_early = self.one_in(3);
        let allows_registers = |letters: &String| !letters.contains(['m', 'o', 'Q', 'g']);
        if sign == "=" && output.letters.iter().all(allows_registers) && self.one_in(2) {
            // gcc may lose an input of another type if there are several alternatives.
            let may_differ = self.alternatives == 1;
            let is_alike =
                |ty: CType| ty == own || may_differ && ty.size == own.size && !ty.is_x87(processor);
            if let Some(Variable { place, ty }) = self.take_variable(is_alike) {
                let tied = self.plain("", &self.outputs.len().to_string(), place, ty.size);
                // For a tie, gcc may take a variable out of its register.
                if output.names.len() == 1 {
                    output.names.clone_from(&tied.names);
                }
                self.inputs.push(Operand { names: output.names.clone(), ..tied });
                output.is_tied = true;
            }
        }
        self.outputs.push(output);
    }

    fn add_input(&mut self) {
        let processor = self.processor;
        if self.one_in(6) {
            let (letter, number) = pick(self.rng, processor.constant_letters);
            let letters = format!("{letter}{}", pick(self.rng, &["", "r"]));
            return self.inputs.push(self.plain("", &letters, format!("{number}L"), LONG.size));
        }
        let Some(variable) = self.take_variable(|ty| !ty.is_x87(processor)) else { return };
        // Only this pair can be met, and only the other way round.
        if variable.ty == LONG && self.inputs.iter().all(|it| it.sign.is_empty()) && self.one_in(4)
        {
            let pair = [("%", "n", variable.place), ("", "r", "3L".to_owned())];
            let pair = pair.map(|(sign, letter, value)| self.plain(sign, letter, value, LONG.size));
            return self.inputs.extend(pair);
        }
        let input = self.operand("", variable);
        self.inputs.push(input);
    }

    fn operand(&mut self, sign: &'static str, variable: Variable) -> Operand {
        let size = variable.ty.size;
        let mut operand = self.plain(sign, "", variable.place.clone(), size);
        if size == 16 && (!self.processor.has_vectors || self.one_in(3)) {
            // gcc puts nothing else in a quad of floating-point registers.
            let pairs = self.processor.pairs;
            let (letter, names) =
                if variable.ty == LONG_DOUBLE { pick(self.rng, pairs) } else { pairs[0] };
            operand.letters.fill(letter.to_owned());
            operand.names = names.map(String::from).into();
            self.named.extend(names.iter().filter_map(|name| name.strip_prefix("%%")));
        } else if self.one_in(5) {
            self.name_register(&mut operand, &variable);
        } else if sign == "+" {
            // gcc may read and write different places if only some alternatives update memory.
            operand.letters.fill(self.letters(size));
        } else {
            operand.letters = (0..self.alternatives).map(|_| self.letters(size)).collect();
        }
        operand
    }

    /// One alternative's letters.
    fn letters(&mut self, size: usize) -> String {
        let mut letters = String::new();
        for _ in 0..pick(self.rng, &[1, 1, 1, 2]) {
            let from: &[Letter] = match self.rng.u8(..8) {
                0 | 1 => &[(pick(self.rng, self.processor.memory_letters), None)],
                2 if size <= 8 && self.one_in(2) => &[("g", None)],
                2 | 3 if size >= 4 => self.processor.float_letters,
                _ if size == 16 => self.processor.float_letters,
                _ => self.processor.integer_letters,
            };
            let (letter, register) = pick(self.rng, from);
            self.named.extend(register);
            // On SPARC, a single is in the lower half of the registers.
            letters += if letter == "e" && size == 4 { "f" } else { letter };
        }
        letters
    }

    /// Passes the operand through a variable with a register of its own, which the text names.
    fn name_register(&mut self, operand: &mut Operand, Variable { place, ty }: &Variable) {
        let processor = self.processor;
        let is_float = ty.size == 16 || ty.size >= 4 && self.one_in(3);
        let (names, letters) = match is_float {
            true => (processor.floats, processor.float_letters),
            false => (processor.integers, processor.integer_letters),
        };
        let mut free = self.free(names);
        // Where a tie and a letter both want its register, gcc moves the variable and Keel refuses.
        if operand.sign == "=" {
            free.retain(|&name| letters.iter().all(|letter| letter.1 != Some(name)));
        }
        let register = pick(self.rng, &free);
        self.named.push(register);
        let mut letter = letters[0].0;
        let mut register = register.to_owned();
        if let Some(even) = register.strip_prefix('f').and_then(|it| it.parse::<u8>().ok()) {
            if ty.size == 4 {
                register = format!("f{}", even % 32 + self.rng.u8(..2));
                self.named.extend(names.split(' ').nth(usize::from(even % 32 / 2)));
            } else {
                letter = "e";
            }
        }
        let (own, spelled) = (format!("in_{register}"), ty.name);
        self.before += &format!("register {spelled} {own} __asm__(\"{register}\") = {place}; ");
        if !operand.sign.is_empty() {
            self.after += &format!("{place} = {own}; ");
        }
        operand.letters.fill(letter.to_owned());
        operand.expression = own;
        // x86-64 names a narrow register otherwise.
        if is_float || ty.size == 8 || !processor.has_x87 {
            operand.names = vec![format!("{}{register}", processor.prefix)];
        }
    }

    fn free(&self, names: &'static str) -> Vec<&'static str> {
        names.split(' ').filter(|name| !self.named.contains(name)).collect()
    }

    fn add_flag(&mut self) {
        if self.processor.conditions.is_empty() || self.alternatives > 1 || !self.one_in(4) {
            return;
        }
        self.before += &format!("{} flag; ", pick(self.rng, &["_Bool", "char", "int", "long"]));
        self.after += "hash += flag; ";
        let letters = format!("@cc{}", pick(self.rng, self.processor.conditions));
        self.outputs.push(Operand { names: vec![], ..self.plain("=", &letters, "flag".into(), 0) });
    }

    /// Up to two inputs that the text pops, one that it keeps, and up to two outputs.
    fn use_x87(&mut self, temporaries: &Temporaries) {
        if !self.processor.has_x87 || self.alternatives > 1 || !self.one_in(3) {
            return;
        }
        let (popped, pushed) = (self.rng.usize(..=2), self.rng.usize(..=2));
        let (first_output, pointer) = (self.outputs.len(), temporaries.pointer);
        let mut loads = Vec::new();
        for (place, letter) in ["t", "u"].into_iter().enumerate().take(pushed) {
            let spelled = pick(self.rng, &["long double", "double", "float"]);
            self.before += &format!("{spelled} top{place}; ");
            self.after += &format!("MIX((double)top{place}, 8); ");
            let output = self.plain("=", letter, format!("top{place}"), 0);
            self.outputs.push(Operand { is_early: true, names: vec![], ..output });
            loads.insert(0, format!("flds {}(%%{pointer})", CELL * (OUTPUT_CELLS + place)));
        }
        for place in 0..popped + self.rng.usize(..=1) {
            let letter = match place {
                _ if place == popped => "f".to_owned(),
                _ if place < pushed => (first_output + place).to_string(),
                _ => {
                    self.clobbers.push(["st", "st(1)"][place].to_owned());
                    ["t", "u"][place].to_owned()
                }
            };
            let spelled = pick(self.rng, &["long double", "double", "float"]);
            let value = format!("({spelled})(round + {})", self.rng.u8(..));
            let (cell, number) = (self.inputs.len(), self.outputs.len() + self.inputs.len());
            self.stack_text.push(format!("fld %{number}; fstpl {}(%%{pointer})", CELL * cell));
            self.inputs
                .push(Operand { names: vec![], ..self.plain("", &letter, value, LONG.size) });
        }
        self.stack_text.extend(vec!["fstp %%st(0)".to_owned(); popped].into_iter().chain(loads));
    }

    /// Up to three outputs, and inputs for as many of the eight registers as are left.
    fn use_mmx(&mut self, temporaries: &Temporaries) {
        let is_possible =
            self.processor.has_x87 && self.alternatives == 1 && self.stack_text.is_empty();
        if !is_possible || !self.one_in(3) {
            return;
        }
        let (pointer, outputs) = (temporaries.pointer, self.rng.usize(..=3));
        for place in 0..outputs {
            self.before += &format!("long packed{place}; ");
            self.after += &format!("hash += packed{place}; ");
            let (offset, number) = (CELL * (OUTPUT_CELLS + place), self.outputs.len());
            self.stack_text.push(format!("movq {offset}(%%{pointer}), %{number}"));
            let output = self.plain("=", "y", format!("packed{place}"), 0);
            self.outputs.push(Operand { is_early: true, names: vec![], ..output });
        }
        for _ in 0..self.rng.usize(..=8 - outputs) {
            let value = format!("(long)round + {}", self.rng.u32(..));
            let (cell, number) = (self.inputs.len(), self.outputs.len() + self.inputs.len());
            self.stack_text.push(format!("movq %{number}, {}(%%{pointer})", CELL * cell));
            self.inputs.push(Operand { names: vec![], ..self.plain("", "y", value, LONG.size) });
        }
        // gcc does not know that they are the same registers.
        let stack = || (0..8).map(|place| format!("st({place})").replace("(0)", ""));
        self.clobbers.extend(stack());
        let all: Vec<_> = stack().chain((0..8).map(|number| format!("mm{number}"))).collect();
        self.after.insert_str(
            0,
            &format!("__asm__ volatile(\"emms\" : : : \"{}\"); ", all.join("\", \"")),
        );
    }

    /// Often they leave hardly more registers than there are operands.
    fn add_clobbers(&mut self) -> Vec<&'static str> {
        let operands = self.outputs.len() + self.inputs.len();
        let mut all = Vec::new();
        for names in [self.processor.integers, self.processor.floats] {
            let mut free = self.free(names);
            self.rng.shuffle(&mut free);
            let most = free.len().saturating_sub(operands + 1);
            let count = pick(self.rng, &[0, most.min(2), most / 2, most]);
            all.extend(&free[..count]);
        }
        self.clobbers.extend(all.iter().map(|&name: &&str| name.to_owned()));
        all
    }

    fn template(&self, trashed: &[&str]) -> String {
        let (outputs, inputs) = (self.outputs.iter().enumerate(), self.inputs.iter().enumerate());
        let mut lines: Vec<_> =
            trashed.iter().map(|name| format!("trash {}{name}", self.processor.prefix)).collect();
        for (number, output) in outputs.clone() {
            if output.is_early && output.sign == "=" && !output.is_tied {
                lines.extend(output.parts(number).map(|(.., name)| format!("trash {name}")));
            }
        }
        lines.push("point %[buffer]".to_owned());
        let read = inputs.map(|(cell, input)| (cell, self.outputs.len() + cell, input));
        let updated = outputs.clone().filter(|(_, output)| output.sign == "+");
        for (cell, number, operand) in
            read.chain(updated.map(|(number, it)| (self.inputs.len() + number, number, it)))
        {
            for (size, offset, name) in operand.parts(number) {
                lines.push(format!("take {size}, {}, {name}", CELL * cell + offset));
            }
        }
        lines.extend(self.stack_text.iter().cloned());
        // A register may hold an output in the end, and the address of another before.
        for is_memory in [1, 0] {
            for (number, output) in outputs.clone() {
                for (size, offset, name) in output.parts(number) {
                    // A pair is always in registers, and its halves take the words of separate cells.
                    let at = CELL * (OUTPUT_CELLS + 2 * number) + 2 * offset;
                    lines.push(format!("give {is_memory}, {size}, {at}, {name}"));
                }
            }
        }
        lines.push(format!("compare {}", CELL * OUTPUT_CELLS));
        lines.join("\n")
    }

    /// C that adds what the text has seen to the hash. Inputs that commute count alike.
    fn summary(&self) -> String {
        let updated = self.outputs.iter().map(|it| Some(it).filter(|it| it.sign == "+"));
        let (mut text, mut joins_previous) = (String::new(), false);
        for (cell, operand) in self.inputs.iter().map(Some).chain(updated).enumerate() {
            let Some(operand) = operand else { continue };
            let mask = u64::MAX >> (64 - 8 * operand.size.min(8));
            for word in (cell * CELL / 8..).take(operand.size.div_ceil(8)) {
                let factor = if joins_previous { 1 } else { 31 };
                text += &format!("hash = hash * {factor} + (buffer[{word}] & {mask:#x}); ");
            }
            joins_previous = operand.sign == "%";
        }
        text
    }

    fn text(mut self, number: usize, trashed: &[&str]) -> String {
        let buffer = self.plain("", "r", "buffer".to_owned(), LONG.size).constraint();
        let inputs = self.inputs.iter().map(Operand::constraint);
        let inputs: Vec<_> = inputs.chain([format!("[buffer] {buffer}")]).collect();
        let outputs: Vec<_> = self.outputs.iter().map(Operand::constraint).collect();
        let clobbers: Vec<_> = self.clobbers.iter().map(|name| format!("{name:?}")).collect();
        let lists = [outputs, inputs, clobbers].map(|list| list.join(", ")).join("\n    : ");
        let template = self.template(trashed);
        let statement = match self.stack_text.is_empty() && self.one_in(5) {
            true => {
                let compared = CELL * OUTPUT_CELLS / 8;
                let jump =
                    format!("ASM_GOTO(left{number}, {compared}, {template:?},\n    {lists});");
                format!("{jump}\nends++; left{number}:")
            }
            false => format!("__asm__ volatile({template:?}\n    : {lists});"),
        };
        let (before, after, summary) = (&self.before, &self.after, self.summary());
        format!("{{ int ends = 0; {before}\n{statement} {after}\n{summary}hash += ends; }}\n")
    }
}
