//! The targets' intrinsics, which the build script expands from the tables in `intrinsics/`.
//!
//! An architecture has one text, with a line for each intrinsic in the order of their names, and
//! the offsets of those lines. Neither holds a pointer, so they cost nothing at start-up.

/// A function that is lowered in place of each call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Intrinsic {
    pub name: &'static str,
    /// The result's type, in C.
    pub result: &'static str,
    parameters: &'static str,
    /// The features that a caller must have, separated by spaces. A `/` starts an alternative.
    pub needs: &'static str,
    /// One C expression, which uses no macros.
    pub body: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    pub ty: &'static str,
    pub name: &'static str,
    /// The lowest and highest value of an immediate.
    pub range: Option<(i64, i64)>,
}

impl Intrinsic {
    fn read(record: &'static str) -> Self {
        let [name, result, parameters, needs, body] = fields(record, &['\t', '\n']);
        Self { name, result, parameters, needs, body }
    }

    pub fn parameters(&self) -> impl Iterator<Item = Parameter> + Clone + use<> {
        self.parameters.split_terminator(';').map(|parameter| {
            let [ty, name, low, high] = fields(parameter, &[',']);
            Parameter { ty, name, range: low.parse().ok().zip(high.parse().ok()) }
        })
    }
}

fn fields<const N: usize>(text: &'static str, separators: &[char]) -> [&'static str; N] {
    let mut fields = text.split(separators);
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

type Offset = [u8; 4];

struct Table {
    text: &'static str,
    offsets: &'static [Offset],
}

impl Table {
    fn of(arch: &str) -> Self {
        macro_rules! generated {
            ($arch:literal) => {
                Self {
                    text: include_str!(concat!(env!("OUT_DIR"), "/", $arch, ".txt")),
                    offsets: include_bytes!(concat!(env!("OUT_DIR"), "/", $arch, ".offsets"))
                        .as_chunks()
                        .0,
                }
            };
        }
        match arch {
            "aarch64" => generated!("aarch64"),
            "x86_64" => generated!("x86_64"),
            _ => Self { text: "", offsets: &[] },
        }
    }

    /// The text from a record to the end.
    fn rest_at(&self, offset: Offset) -> &'static str {
        &self.text[u32::from_le_bytes(offset) as usize..]
    }
}

pub fn find(arch: &str, name: &[u8]) -> Option<Intrinsic> {
    let table = Table::of(arch);
    let name_at = |offset| table.rest_at(offset).bytes().take_while(|&byte| byte != b'\t');
    let index =
        table.offsets.binary_search_by(|&offset| name_at(offset).cmp(name.iter().copied())).ok()?;
    Some(Intrinsic::read(table.rest_at(table.offsets[index])))
}

/// Every intrinsic of an architecture, in the order of their names.
pub fn all(arch: &str) -> impl Iterator<Item = Intrinsic> + use<> {
    Table::of(arch).text.lines().map(Intrinsic::read)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_found_by_its_name_alone() {
        for arch in ["aarch64", "x86_64"] {
            for intrinsic in all(arch) {
                let found = find(arch, intrinsic.name.as_bytes()).expect(intrinsic.name);
                assert_eq!((found.name, found.body), (intrinsic.name, intrinsic.body));
            }
        }
        assert!(find("x86_64", b"_mm_add_epi").is_none());
        assert!(find("sparc", b"_mm_add_epi8").is_none());
    }

    #[test]
    fn an_entry_keeps_its_prototype_and_names_its_instruction() {
        let intrinsic = find("x86_64", b"_mm_shufflehi_epi16").unwrap();
        assert_eq!((intrinsic.result, intrinsic.needs), ("__m128i", "sse2"));
        let parameters: Vec<_> = intrinsic.parameters().map(|p| (p.ty, p.range)).collect();
        assert_eq!(parameters, [("__m128i", None), ("int", Some((0, 255)))]);
        assert_eq!(intrinsic.body, r#"__builtin_keel_instruction(__m128i, "pshufhw", a, order)"#);
    }
}
