//! The data that a handler gets: places and types, laid out as gcc's runtime reads them.

use keel_ir::{Data, DataWriter, Symbol};
use rustc_hash::FxHashMap;

use super::super::ModuleLowering;
use crate::names;
use crate::source::Pos;
use crate::types::{Length, Qualifiers, Type, TypeId, TypeKind};

const INTEGER: u64 = 0;
const FLOAT: u64 = 1;
const OTHER: u64 = 0xffff;

/// The types that gcc's reports spell otherwise than our messages do.
const SPELLINGS: [(Type, &str); 7] = [
    (Type::SHORT, "short int"),
    (Type::UNSIGNED_SHORT, "short unsigned int"),
    (Type::LONG, "long int"),
    (Type::UNSIGNED_LONG, "long unsigned int"),
    (Type::LONG_LONG, "long long int"),
    (Type::UNSIGNED_LONG_LONG, "long long unsigned int"),
    (Type::UNSIGNED_INT128, "__int128 unsigned"),
];

/// The runtime knows only their formats.
const PRINTED_FLOATS: [Type; 3] = [Type::FLOAT, Type::DOUBLE, Type::LONG_DOUBLE];
const QUALIFIERS: [(Qualifiers, &str); 2] =
    [(Qualifiers::VOLATILE, "volatile "), (Qualifiers::CONST, "const ")];

/// What the details of several checks share.
#[derive(Default)]
pub struct Descriptions {
    files: FxHashMap<names::Symbol, Symbol>,
    types: FxHashMap<(TypeId, [bool; 2]), Symbol>,
}

pub struct Details<'d, 'u, 'a> {
    outer: &'d mut ModuleLowering<'u, 'a>,
    data: DataWriter,
}

impl Details<'_, '_, '_> {
    /// Without one, the runtime says nothing of the place.
    pub fn place(&mut self, pos: impl Into<Option<Pos>>) -> &mut Self {
        let place = pos.into().map(|pos| self.outer.session.locate(pos));
        let (line, column) = place.as_ref().map_or((0, 0), |it| (it.line, it.column));
        let file = place.map(|it| self.outer.describe_file(it.file));
        self.data.address(file).int(4, line.into()).int(4, column.into());
        self
    }

    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.data.address(self.outer.describe_checked_type(ty));
        self
    }

    pub fn int(&mut self, bytes: usize, number: u64) -> &mut Self {
        self.data.int(bytes, number);
        self
    }
}

impl ModuleLowering<'_, '_> {
    /// The runtime writes to it, so as to report each place once.
    pub(super) fn details(&mut self, describe: impl FnOnce(&mut Details<'_, '_, '_>)) -> Symbol {
        let data = DataWriter::new(self.session.target.byte_order);
        let mut details = Details { outer: self, data };
        describe(&mut details);
        let data = details.data.finish();
        self.define_for_runtime(data)
    }

    fn define_for_runtime(&mut self, data: Data) -> Symbol {
        let symbol = self.module.define_anonymous(data);
        self.module.symbols[symbol].attributes.exemptions.addresses = true;
        symbol
    }

    fn describe_file(&mut self, name: names::Symbol) -> Symbol {
        if let Some(&known) = self.descriptions.files.get(&name) {
            return known;
        }
        let symbol = self.define_for_runtime(Data::text(&self.session.text(name)));
        *self.descriptions.files.entry(name).or_insert(symbol)
    }

    fn describe_checked_type(&mut self, ty: Type) -> Symbol {
        let key = (ty.id(), QUALIFIERS.map(|it| ty.has(it.0)));
        if let Some(&known) = self.descriptions.types.get(&key) {
            return known;
        }
        let (types, bits) = (&self.unit.types, self.unit.types.ir_type(ty).bits());
        let (kind, format) = if types.is_integer(ty) && bits > 0 {
            (INTEGER, bits.ilog2() << 1 | u32::from(types.is_signed(ty)))
        } else if PRINTED_FLOATS.iter().any(|&it| types.ir_type(it) == types.ir_type(ty))
            && ty.soft_format().is_none()
        {
            (FLOAT, bits)
        } else {
            (OTHER, 0)
        };
        let mut data = DataWriter::new(self.session.target.byte_order);
        data.int(2, kind).int(2, format.into());
        let mut data = data.bytes(format!("'{}'\0", self.reported_name(ty)).as_bytes()).finish();
        data.read_only = true;
        let symbol = self.define_for_runtime(data);
        *self.descriptions.types.entry(key).or_insert(symbol)
    }

    fn reported_name(&self, mut ty: Type) -> String {
        let (types, mut lengths, mut stars) = (&self.unit.types, String::new(), String::new());
        while let TypeKind::Array(element, length) = types.kind(ty) {
            lengths += &if let Length::Fixed(count) = length {
                format!("[{count}]")
            } else {
                "[*]".into()
            };
            ty = element;
        }
        while let Some(pointee) = types.pointee(ty) {
            stars.push('*');
            ty = pointee;
        }
        // A struct may have no other name than its typedef's.
        let is_nameless = types.as_record(ty).is_some_and(|it| types.records[it].tag.is_empty());
        let name = match SPELLINGS.iter().find(|it| ty.is(it.0)) {
            Some(&(_, name)) => name.to_owned(),
            None => {
                types.spell(self.session, if is_nameless { ty.unqualified() } else { ty.bare() })
            }
        };
        let mut name = name.replace("_Complex", "complex");
        if lengths.is_empty() {
            let qualifiers = QUALIFIERS.iter().filter(|it| ty.has(it.0)).map(|it| it.1);
            name.insert_str(0, &qualifiers.collect::<String>());
        } else if let Some(tag) = name.strip_prefix("struct ").or(name.strip_prefix("union ")) {
            name = tag.to_owned();
        }
        format!("{name} {stars}{lengths}").trim_end().to_owned()
    }
}
