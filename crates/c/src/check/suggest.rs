//! What the user may have meant by a name that is not declared.

use super::Checker;
use super::scope::{Entity, Namespace};
use crate::diagnostics::nearest;
use crate::names::Symbol;
use crate::types::RecordId;

/// Each search reads every name in scope, and so a unit gets only this many.
const MOST_SEARCHES: u32 = 100;

const TYPE_KEYWORDS: &str = "char const double enum extern float int long short signed static struct typedef union unsigned void";
const OTHER_KEYWORDS: &str = "break continue default else return sizeof switch while";

/// The names that are most often used without their header.
const HEADERS: &[(&str, &str)] = &[
    ("assert.h", "assert"),
    ("ctype.h", "isalnum isalpha isdigit islower isspace isupper tolower toupper"),
    ("errno.h", "errno EINVAL ENOENT ENOMEM"),
    ("limits.h", "CHAR_BIT INT_MAX INT_MIN LONG_MAX LONG_MIN UINT_MAX"),
    ("math.h", "ceil cos exp fabs floor log pow sin sqrt"),
    ("stdarg.h", "va_arg va_end va_list va_start"),
    ("stdbool.h", "bool false true"),
    ("stddef.h", "NULL offsetof ptrdiff_t size_t"),
    (
        "stdint.h",
        "int8_t int16_t int32_t int64_t intptr_t uint8_t uint16_t uint32_t uint64_t uintptr_t",
    ),
    (
        "stdio.h",
        "EOF FILE fclose fgets fopen fprintf getchar printf putchar puts scanf snprintf sprintf stderr stdin stdout",
    ),
    (
        "stdlib.h",
        "EXIT_FAILURE EXIT_SUCCESS abort abs atoi calloc exit free malloc qsort rand realloc strtol",
    ),
    (
        "string.h",
        "memcmp memcpy memmove memset strcat strchr strcmp strcpy strdup strlen strncmp strncpy strstr",
    ),
];

impl Checker<'_> {
    /// The end of a message, which may be empty.
    pub(super) fn suggest_name(&mut self, name: Symbol, is_type: bool) -> String {
        let text = self.session.bytes(name);
        if let Some((header, _)) =
            HEADERS.iter().find(|it| it.1.split(' ').any(|it| it.as_bytes() == text))
        {
            return format!("; did you forget '#include <{header}>'?");
        }
        if let Some(Entity::Tag(ty)) = self.scopes.find(Namespace::Tag, name).map(|it| it.entity) {
            return format!("; did you mean '{}'?", self.spell(ty));
        }
        self.searches += 1;
        if self.searches > MOST_SEARCHES {
            return String::new();
        }
        let fits = |entity| match entity {
            Entity::Typedef(_) => is_type,
            Entity::Local(_) | Entity::Global(_) | Entity::Constant(_) | Entity::Alias(_) => {
                !is_type
            }
            Entity::Tag(_) | Entity::Label(_) => false,
        };
        let names = self
            .scopes
            .all()
            .iter()
            .rev()
            .filter(|it| fits(it.entity))
            .map(|it| self.session.bytes(it.name));
        let keywords =
            OTHER_KEYWORDS.split(' ').chain(TYPE_KEYWORDS.split(' ').filter(|_| is_type));
        nearest(text, names.chain(keywords.map(str::as_bytes)))
    }

    pub(super) fn suggest_member(&self, record: RecordId, name: Symbol) -> String {
        let (types, mut names, mut pending) = (self.types(), Vec::new(), vec![record]);
        while let Some(record) = pending.pop() {
            for field in types.records[record].fields().map(|id| &types.fields[id]) {
                names.push(self.session.bytes(field.name));
                pending.extend(types.as_record(field.ty).filter(|_| field.name.is_empty()));
            }
        }
        nearest(self.session.bytes(name), names.into_iter())
    }
}
