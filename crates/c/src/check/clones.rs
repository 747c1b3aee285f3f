//! `target_clones`: a copy of a function for each instruction set, among which a resolver chooses at
//! load time. The symbols have gcc's names.
//!
//! ```text
//! target_clones("avx2", "default") f    =>    f.avx2, f.default, f.resolver, and the ifunc f
//! ```

use cranelift_entity::EntityRef;
use keel_ir::Features;

use super::{Checker, Entity};
use crate::ast::{Definition, Function, Global, GlobalId, Linkage};
use crate::attributes::Marks;
use crate::builtins::cpu::CpuQuery;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;

/// The resolver prefers the copy that has the latest of these; and of two, that for a processor.
const BY_PRIORITY: &str =
    "mmx sse sse2 sse3 ssse3 sse4a sse4.1 sse4.2 popcnt aes pclmul avx bmi fma bmi2 avx2 avx512f";

struct Version<'t> {
    request: &'t str,
    features: Features,
    /// An expression that is true if the processor can run it.
    test: String,
}

impl Checker<'_> {
    /// The definitions that are to be copied. One that is only for inlining is not.
    pub fn functions_with_clones(&self) -> Vec<GlobalId> {
        let is_cloned = |global: &Global| {
            !global.attributes.clones.is_empty()
                && matches!(&global.definition, Definition::Function(body) if !body.forwards_arguments)
                && !global.is_inline_only(self.session.gnu89_inline())
                && !global.attributes.has(Marks::ALWAYS_INLINE)
        };
        self.unit.globals.iter().filter(|(_, global)| is_cloned(global)).map(|(id, _)| id).collect()
    }

    /// Makes the copies, and gives the text of their resolver, for [`Self::adopt_resolver`] to follow.
    pub fn clone_for_targets(&mut self, id: GlobalId) -> Result<String> {
        let global = &mut self.builder.unit.globals[id];
        let (requests, pos) = (self.session.text(global.attributes.clones), global.pos);
        let base = global.attributes.features.unwrap_or(self.session.default_features());
        let Definition::Function(body) =
            std::mem::replace(&mut global.definition, Definition::None)
        else {
            unreachable!("only definitions are copied")
        };
        if !body.address_labels.is_empty() {
            return Err(self.error(
                pos,
                "a function that takes a label's address cannot have 'target_clones'",
            ));
        }
        let mut choices = String::new();
        for Version { request, features, test } in self.versions(&requests, base, pos)? {
            let clone = self.add_clone(id, &body, request, features);
            let name = format!("__keel_clone_{}", clone.index());
            self.scopes.bind(self.session.intern_copy(name.as_bytes()), pos, Entity::Global(clone));
            choices += &format!("if ({test}) return __extension__ (void *)(unsigned long){name}; ");
        }
        Ok(format!(
            "static __attribute__((__no_instrument_function__, __no_profile_instrument_function__)) void *{}(void) {{ __builtin_cpu_init(); {choices} __builtin_unreachable(); }}",
            self.session.text(self.resolver_name(id))
        ))
    }

    /// Makes the function an indirect one.
    pub fn adopt_resolver(&mut self, id: GlobalId) {
        let Some(resolver) = self.linked.get(self.resolver_name(id)) else { return };
        let link_name = self.suffixed(id, "resolver");
        let global = &mut self.unit.globals[id];
        global.attributes.alias = link_name;
        global.attributes.marks |= Marks::INDIRECT_FUNCTION;
        let (linkage, visibility) = (global.linkage, global.attributes.visibility);
        let resolver = &mut self.unit.globals[resolver];
        (resolver.link_name, resolver.linkage) = (link_name, linkage);
        (resolver.attributes.visibility, resolver.attributes.features) = (visibility, None);
        resolver.attributes.marks.set(Marks::WEAK, linkage == Linkage::External);
    }

    fn resolver_name(&self, id: GlobalId) -> Symbol {
        self.session.intern_copy(format!("__keel_resolver_{}", id.index()).as_bytes())
    }

    fn suffixed(&self, id: GlobalId, suffix: &str) -> Symbol {
        let suffix = suffix.replace(['=', '-', '.'], "_");
        let name = self.session.bytes(self.unit.globals[id].link_name);
        self.session.intern_copy(&[name, b".", suffix.as_bytes()].concat())
    }

    /// In the order in which the resolver tries them.
    fn versions<'t>(
        &self,
        requests: &'t str,
        base: Features,
        pos: Pos,
    ) -> Result<Vec<Version<'t>>> {
        let target = self.session.target;
        let mut requests: Vec<_> = requests.split(',').filter(|it| !it.is_empty()).collect();
        requests.sort_unstable();
        requests.dedup();
        if requests.extract_if(.., |it| *it == "default").count() == 0 {
            return Err(self.error(pos, "'target_clones' needs a \"default\""));
        }
        let version = |request: &'t str| {
            let (query, argument) = match request.strip_prefix("arch=") {
                Some(level) if level.starts_with("x86-64") => (CpuQuery::Supports, level),
                Some("corei7-avx") => (CpuQuery::Is, "sandybridge"),
                Some("core-avx-i") => (CpuQuery::Is, "ivybridge"),
                Some("core-avx2") => (CpuQuery::Is, "haswell"),
                Some("slm") => (CpuQuery::Is, "silvermont"),
                Some(processor) => (CpuQuery::Is, processor),
                None => (CpuQuery::Supports, request),
            };
            let unknown =
                || self.error(pos, format_args!("a resolver cannot test for '{request}'"));
            let test = query.expression(argument).ok_or_else(unknown)?;
            let features =
                target.changed_features(base, request).map_err(|it| self.error(pos, it))?;
            Ok(Version { request, features, test })
        };
        let mut versions: Vec<_> = requests.into_iter().map(version).collect::<Result<_>>()?;
        versions.sort_by_key(|version| {
            let own =
                target.changed_features(Features::NONE, version.request).unwrap_or(Features::NONE);
            let has = |name: &str| target.feature(name).is_some_and(|it| own.contains(it));
            let rank = BY_PRIORITY.split(' ').rev().position(has).unwrap_or(usize::MAX);
            (
                rank,
                !version.request.starts_with("arch="),
                version.request.starts_with("arch=x86-64"),
            )
        });
        versions.push(Version { request: "default", features: base, test: "1".into() });
        Ok(versions)
    }

    fn add_clone(
        &mut self,
        id: GlobalId,
        body: &Function,
        request: &str,
        features: Features,
    ) -> GlobalId {
        let (link_name, original) = (self.suffixed(id, request), &self.unit.globals[id]);
        let mut clone = Global::new(original.name, original.pos, original.ty, Linkage::Internal);
        clone.link_name = link_name;
        clone.definition = Definition::Function(Box::new(body.clone()));
        clone.attributes = original.attributes.copied();
        clone.attributes.marks -= Marks::CONSTRUCTOR | Marks::DESTRUCTOR | Marks::USED;
        clone.attributes.features = Some(features);
        self.unit.globals.push(clone)
    }
}
