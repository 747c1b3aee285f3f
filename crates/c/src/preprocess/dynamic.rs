//! Macros whose expansion is computed: `__LINE__`, `__has_include`, `_Pragma` and their kin.

use std::time::SystemTime;

use time::{OffsetDateTime, UtcOffset};

use super::macros::{Form, Macro};
use super::{Preprocessor, quote};
use crate::diagnostics::{Result, Warning};
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::{Kind, Token};
use crate::{attributes, builtins};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dynamic {
    Line,
    File,
    FileName,
    BaseFile,
    IncludeLevel,
    Counter,
    Date,
    Time,
    Timestamp,
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasEmbed,
    HasAttribute,
    HasCAttribute,
    HasBuiltin,
}

const NAMES: [(&str, Dynamic); 17] = [
    ("__LINE__", Dynamic::Line),
    ("__FILE__", Dynamic::File),
    ("__FILE_NAME__", Dynamic::FileName),
    ("__BASE_FILE__", Dynamic::BaseFile),
    ("__INCLUDE_LEVEL__", Dynamic::IncludeLevel),
    ("__COUNTER__", Dynamic::Counter),
    ("__DATE__", Dynamic::Date),
    ("__TIME__", Dynamic::Time),
    ("__TIMESTAMP__", Dynamic::Timestamp),
    ("_Pragma", Dynamic::Pragma),
    ("__has_include", Dynamic::HasInclude),
    ("__has_include_next", Dynamic::HasIncludeNext),
    ("__has_embed", Dynamic::HasEmbed),
    ("__has_attribute", Dynamic::HasAttribute),
    ("__has_cpp_attribute", Dynamic::HasAttribute),
    ("__has_c_attribute", Dynamic::HasCAttribute),
    ("__has_builtin", Dynamic::HasBuiltin),
];

impl Preprocessor<'_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        for (name, dynamic) in NAMES {
            self.macros.add(Macro {
                name: self.session.intern(name.as_bytes()),
                pos: Pos::default(),
                form: Form::Dynamic(dynamic),
                parameters: 0..0,
                body: 0..0,
                has_paste: false,
                active: false,
            });
        }
    }

    /// `_Pragma` acts only where it ends up: not in an argument, which may be dropped or copied.
    pub(super) fn is_dynamic_inert(&self, dynamic: Dynamic) -> bool {
        dynamic == Dynamic::Pragma && (self.argument_depth > 0 || self.lexer.in_directive)
    }

    pub(super) fn push_dynamic(&mut self, dynamic: Dynamic, name: Token) -> Result<()> {
        let pos = name.pos;
        // The operands of these macros are expanded, and so may use them again.
        if self.operand_depth >= self.session.max_nesting {
            self.abandon();
            return Err(self.session.too_deep(pos));
        }
        self.operand_depth += 1;
        let token = self.dynamic_value(dynamic, pos);
        self.operand_depth -= 1;
        self.pending.extend(token?);
        Ok(())
    }

    fn dynamic_value(&mut self, dynamic: Dynamic, pos: Pos) -> Result<Option<Token>> {
        let session = self.session;
        let number = match dynamic {
            Dynamic::Line => session.locate(pos).line,
            Dynamic::IncludeLevel => self.suspended.len() as u32,
            Dynamic::Counter => {
                self.counter += 1;
                self.counter - 1
            }
            Dynamic::HasInclude | Dynamic::HasIncludeNext => {
                self.expect(Kind::LeftParen, "after \"__has_include\"")?;
                let header = self.header_name()?;
                self.expect(Kind::RightParen, "after the header's name")?;
                u32::from(self.find_header(&header, dynamic == Dynamic::HasIncludeNext)?.is_some())
            }
            Dynamic::HasAttribute | Dynamic::HasCAttribute | Dynamic::HasBuiltin => {
                self.feature_test(dynamic)?
            }
            Dynamic::HasEmbed => self.has_embed()?,
            Dynamic::Pragma => return self.pragma_operator(pos),
            _ => {
                let mut literal = Vec::new();
                quote(&self.dynamic_string(dynamic, pos), &mut literal);
                return Ok(Some(Token::new(Kind::String, pos, session.intern_copy(&literal))));
            }
        };
        Ok(Some(self.number_token(number, pos)))
    }

    pub(super) fn number_token(&self, value: u32, pos: Pos) -> Token {
        Token::new(Kind::Number, pos, self.session.intern_copy(value.to_string().as_bytes()))
    }

    fn dynamic_string(&self, dynamic: Dynamic, pos: Pos) -> Vec<u8> {
        let session = self.session;
        match dynamic {
            Dynamic::File => session.mapped_file_name(session.locate(pos).file),
            Dynamic::BaseFile => session.mapped_file_name(session.main_name()),
            Dynamic::FileName => {
                let path = session.bytes(session.locate(pos).file);
                path[memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)..].to_vec()
            }
            _ => {
                session.warn(
                    Warning::DateTime,
                    pos,
                    "the date or time in this macro makes each build differ",
                );
                self.date_text(dynamic).into_bytes()
            }
        }
    }

    fn date_text(&self, dynamic: Dynamic) -> String {
        let given = self
            .session
            .options
            .timestamp
            .and_then(|seconds| OffsetDateTime::from_unix_timestamp(seconds).ok());
        let now = given.unwrap_or_else(|| {
            let modified = self.modification_time().filter(|_| dynamic == Dynamic::Timestamp);
            let time = OffsetDateTime::from(
                modified.unwrap_or_else(|| *self.session.start_time.get_or_init(SystemTime::now)),
            );
            time.to_offset(UtcOffset::local_offset_at(time).unwrap_or(UtcOffset::UTC))
        });
        let day = format!("{:.3} {:2}", now.month().to_string(), now.day());
        let time = format!("{:02}:{:02}:{:02}", now.hour(), now.minute(), now.second());
        match dynamic {
            Dynamic::Date => format!("{day} {}", now.year()),
            Dynamic::Time => time,
            _ => format!("{:.3} {day} {time} {}", now.weekday().to_string(), now.year()),
        }
    }

    /// Reads `(name)` or `(vendor::name)` and answers whether that is supported.
    fn feature_test(&mut self, dynamic: Dynamic) -> Result<u32> {
        self.expect(Kind::LeftParen, "in the feature test")?;
        let mut name = self.feature_name()?;
        let mut vendor = None;
        let after = self.next();
        if after.kind == Kind::Colon {
            self.expect(Kind::Colon, "after the attribute's prefix")?;
            vendor = Some(name);
            name = self.feature_name()?;
        } else {
            self.unread(after);
        }
        self.expect(Kind::RightParen, "in the feature test")?;
        let (name, target) = (self.session.bytes(name), self.session.target);
        let options = self.session.options;
        let is_final = options.standard >= crate::Standard::C23 && !options.is_draft;
        let version = match attributes::standard_version(name) {
            1.. if is_final => 202311,
            drafted => drafted,
        };
        Ok(
            match (dynamic, vendor.map(|vendor| attributes::plain_name(self.session.bytes(vendor))))
            {
                (Dynamic::HasBuiltin, _) => u32::from(builtins::exists(name, self.session)),
                (_, Some(vendor)) => {
                    u32::from(vendor == b"gnu" && attributes::is_supported(name, target))
                }
                (Dynamic::HasCAttribute, None) => version,
                (_, None) => version.max(u32::from(attributes::is_supported(name, target))),
            },
        )
    }

    fn feature_name(&mut self) -> Result<Symbol> {
        let token = self.next();
        if token.kind != Kind::Identifier {
            self.unread(token);
            return Err(self.session.error(token.pos, "expected a name in the feature test"));
        }
        Ok(token.symbol)
    }
}
