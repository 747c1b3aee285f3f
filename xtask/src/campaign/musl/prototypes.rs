//! Reads the functions that musl's `math.h` and `complex.h` declare, and writes `calls.h` for them.

use std::fmt::{self, Write};

use anyhow::Result;

pub struct Prototype {
    pub name: String,
    result: String,
    parameters: Vec<String>,
}

impl fmt::Display for Prototype {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// Each is a line such as `long double frexpl(long double, int *);`.
pub fn read(header: &str) -> impl Iterator<Item = Prototype> {
    header.lines().filter(|line| line.starts_with(char::is_alphabetic)).filter_map(|line| {
        let (before, parameters) = line.strip_suffix(");")?.split_once('(')?;
        let (result, name) = before.rsplit_once(' ')?;
        let parameters = parameters.split(',').map(|it| it.trim().to_owned()).collect();
        Some(Prototype { name: name.into(), result: result.trim().into(), parameters })
    })
}

pub fn calls(prototypes: &[Prototype]) -> Result<String> {
    let mut text = String::new();
    for prototype in prototypes {
        prototype.write_call(&mut text)?;
    }
    text += "static const struct function { const char *name; void (*call_both)(void); } FUNCTIONS[] = {\n";
    for Prototype { name, .. } in prototypes {
        writeln!(text, "    {{\"{name}\", call_{name}}},")?;
    }
    Ok(text + "};\n")
}

impl Prototype {
    fn write_call(&self, text: &mut String) -> Result<()> {
        let Prototype { name, result, parameters } = self;
        let (mut operands, mut outputs, mut notes) = (String::new(), String::new(), String::new());
        let mut arguments = Vec::new();
        for (index, ty) in parameters.iter().enumerate() {
            arguments.push(match ty.strip_suffix('*') {
                Some("const char ") => "\"\"".to_owned(),
                Some(pointee) => {
                    write!(outputs, "{pointee} a{index} = 0; ")?;
                    write!(notes, " note(a{index});")?;
                    format!("&a{index}")
                }
                None => {
                    write!(operands, " {ty} a{index} = next_{}();", ty.replace(' ', "_"))?;
                    format!("a{index}")
                }
            });
        }
        if result != "void" {
            write!(outputs, "{result} result = ")?;
            notes += if result.ends_with("complex") {
                " note_complex(result);"
            } else {
                " note(result);"
            };
        }
        writeln!(
            text,
            "__typeof__({name}) keel_{name};\nstatic void call_{name}(void) {{{operands}"
        )?;
        for (build, prefix) in ["", "keel_"].into_iter().enumerate() {
            let call = format!("({prefix}{name})({})", arguments.join(", "));
            writeln!(text, "    {{ begin({build}); {outputs}{call}; end();{notes} }}")?;
        }
        Ok(writeln!(text, "}}")?)
    }
}
