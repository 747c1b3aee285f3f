//! Modules, their symbols and signatures, and compiling them to files.

use std::ffi::c_char;
use std::ptr::null_mut;

use keel_backend::ir::{
    self, Aggregate, AggregateId, Data, DataRelocation, DataTarget, Definition,
};
use keel_backend::ir::{Extension, Field, Module, Param, Scalar, Signature, Symbol, SymbolData};
use keel_backend::{Format, Machine, Options, Sanitizer};

use crate::boundary::{Result, exclusive, give, guard, handle, release, shared, slice, text};
use crate::{KeelPassing, enums};

/// What a function that gives a handle gives when it fails.
pub const KEEL_INVALID: u32 = 0xffff_ffff;

/// The functions and data of one object file, or of one addition to a JIT. One thread at a time may use it.
pub struct KeelModule(pub(crate) Module);

/// Bytes that Keel has made.
pub struct KeelBuffer(Vec<u8>);

/// A function or object of a module.
pub type KeelSymbol = u32;

/// A signature of a module.
pub type KeelSignature = u32;

/// A struct's layout in a module.
pub type KeelStruct = u32;

/// A file, line and column in a module.
pub type KeelPosition = u32;

/// One scalar in a struct, however deeply nested.
#[repr(C)]
pub struct KeelField {
    pub offset: u32,
    /// A KeelType.
    pub value_type: u32,
}

/// A parameter or a result.
#[repr(C)]
pub struct KeelParam {
    /// A KeelType, or a KeelStruct if `passing` says so.
    pub value_type: u32,
    /// A KeelPassing.
    pub passing: u32,
}

impl KeelParam {
    fn read(&self) -> Result<Param> {
        let scalar =
            |extension| Ok(Param::Scalar(Scalar { ty: enums::ty(self.value_type)?, extension }));
        let layout = || handle(AggregateId::from_u32, self.value_type);
        match enums::passing(self.passing)? {
            KeelPassing::Plain => scalar(Extension::None),
            KeelPassing::Signed => scalar(Extension::Sign),
            KeelPassing::Unsigned => scalar(Extension::Zero),
            KeelPassing::Struct => layout().map(Param::Aggregate),
            KeelPassing::StructResult => layout().map(Param::AggregateResult),
        }
    }
}

impl KeelModule {
    fn symbol(&mut self, symbol: KeelSymbol) -> Result<&mut SymbolData> {
        let data = self.0.symbols.get_mut(handle(Symbol::from_u32, symbol)?);
        data.ok_or_else(|| format!("symbol {symbol} is not of this module").into())
    }
}

/// Added to a KeelLevel: check each access as -fsanitize=address does. The link needs that option too.
pub const KEEL_SANITIZE_ADDRESS: u32 = 256;
/// The same for -fsanitize=thread.
pub const KEEL_SANITIZE_THREAD: u32 = 512;

pub(crate) fn options(level: u32) -> Result<Options> {
    let mut options = Options::default();
    let (level, sanitizer) = match level & (KEEL_SANITIZE_ADDRESS | KEEL_SANITIZE_THREAD) {
        KEEL_SANITIZE_ADDRESS => (level - KEEL_SANITIZE_ADDRESS, Some(Sanitizer::Address)),
        KEEL_SANITIZE_THREAD => (level - KEEL_SANITIZE_THREAD, Some(Sanitizer::Thread)),
        _ => (level, None),
    };
    (options.optimizer.level, options.optimizer.sanitizer) = (enums::level(level)?, sanitizer);
    Ok(options)
}

/// An empty module. Like each function that gives a pointer, it gives null if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_module_new(name: *const c_char) -> *mut KeelModule {
    guard(null_mut(), || Ok(give(KeelModule(Module::new(unsafe { text(name) }?)))))
}

/// A module from the IR's text form, which can say all that the IR can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_module_parse(
    source: *const c_char,
    length: usize,
) -> *mut KeelModule {
    guard(null_mut(), || {
        Ok(give(KeelModule(ir::text::parse(unsafe { slice(source.cast(), length) }?)?)))
    })
}

/// A module in the text form.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_module_print(module: *const KeelModule) -> *mut KeelBuffer {
    guard(null_mut(), || {
        Ok(give(KeelBuffer(ir::text::print_module(&unsafe { shared(module) }?.0).into())))
    })
}

/// Its builders must be finished first. Like each function that frees, it ignores null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_module_free(module: *mut KeelModule) {
    unsafe { release(module) }
}

/// The symbol of a name, with a KeelKind and a KeelLinkage. Unless it is defined, it is imported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_declare(
    module: *mut KeelModule,
    name: *const c_char,
    kind: u32,
    linkage: u32,
) -> KeelSymbol {
    guard(KEEL_INVALID, || {
        let (module, linkage) = (&mut unsafe { exclusive(module) }?.0, enums::linkage(linkage)?);
        let symbol = module.declare(unsafe { text(name) }?, enums::kind(kind)?);
        module.symbols[symbol].linkage = linkage;
        Ok(symbol.as_u32())
    })
}

/// Gives a function a KeelInlining. Like each function that gives a `bool`, it gives false if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_set_inlining(
    module: *mut KeelModule,
    function: KeelSymbol,
    inlining: u32,
) -> bool {
    guard(false, || {
        unsafe { exclusive(module) }?.symbol(function)?.attributes.inlining =
            enums::inlining(inlining)?;
        Ok(true)
    })
}

/// The routine that the unwinder calls for each frame with exception edges.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_set_personality(
    module: *mut KeelModule,
    function: KeelSymbol,
) -> bool {
    guard(false, || {
        unsafe { exclusive(module) }?.0.personality = Some(handle(Symbol::from_u32, function)?);
        Ok(true)
    })
}

/// Defines an object of `size` bytes, which are zeros if `bytes` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_define_data(
    module: *mut KeelModule,
    symbol: KeelSymbol,
    bytes: *const std::ffi::c_void,
    size: usize,
    align: u32,
    read_only: bool,
) -> bool {
    guard(false, || {
        let mut data = match bytes.is_null() {
            true => Data::zeroed(size as u64, align),
            false => Data::constant(unsafe { slice(bytes.cast(), size) }?.to_vec(), align),
        };
        data.read_only = read_only;
        unsafe { exclusive(module) }?.symbol(symbol)?.definition = Definition::Data(data);
        Ok(true)
    })
}

/// Puts the address of `target` at an offset in a defined object, where that has zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_define_pointer(
    module: *mut KeelModule,
    object: KeelSymbol,
    offset: u64,
    target: KeelSymbol,
) -> bool {
    guard(false, || {
        let Definition::Data(data) = &mut unsafe { exclusive(module) }?.symbol(object)?.definition
        else {
            return Err("the object is not defined".into());
        };
        let target = DataTarget::Symbol(handle(Symbol::from_u32, target)?);
        let place = data.relocations.partition_point(|earlier| earlier.offset < offset);
        data.relocations.insert(place, DataRelocation { offset, target, addend: 0 });
        Ok(true)
    })
}

/// A struct's layout, which Keel passes as the target's C compiler would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_struct(
    module: *mut KeelModule,
    size: u32,
    align: u32,
    fields: *const KeelField,
    count: usize,
) -> KeelStruct {
    guard(KEEL_INVALID, || {
        let field = |it: &KeelField| Ok(Field::new(it.offset, enums::ty(it.value_type)?));
        let fields = unsafe { slice(fields, count) }?.iter().map(field).collect::<Result<_>>()?;
        Ok(unsafe { exclusive(module) }?
            .0
            .add_aggregate(Aggregate::new(size, align, fields))
            .as_u32())
    })
}

/// `fixed` is how many parameters come before a `...`, or negative without one. The signature of a
/// variadic call lists all of its arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_signature(
    module: *mut KeelModule,
    params: *const KeelParam,
    param_count: usize,
    results: *const KeelParam,
    result_count: usize,
    fixed: i32,
) -> KeelSignature {
    guard(KEEL_INVALID, || {
        let mut signature = Signature::default();
        signature.fixed_params = fixed.try_into().ok();
        signature.params = unsafe { slice(params, param_count) }?
            .iter()
            .map(KeelParam::read)
            .collect::<Result<_>>()?;
        for result in unsafe { slice(results, result_count) }? {
            let Param::Scalar(scalar) = result.read()? else {
                return Err("a struct result is a first parameter".into());
            };
            signature.results.push(scalar);
        }
        Ok(unsafe { exclusive(module) }?.0.add_signature(signature).as_u32())
    })
}

/// A place in the source, for messages and remarks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_position(
    module: *mut KeelModule,
    file: *const c_char,
    line: u32,
    column: u32,
) -> KeelPosition {
    guard(KEEL_INVALID, || {
        let (sources, name) =
            (&mut unsafe { exclusive(module) }?.0.sources, unsafe { text(file) }?);
        let known = sources.files().find(|&(_, known)| known == name).map(|(file, _)| file);
        let file = known.unwrap_or_else(|| sources.add_file(name));
        Ok(sources.add_position(file, line, column).as_u32())
    })
}

/// Optimizes a module in place, at a KeelLevel, and gives an ELF object or assembly. A null triple
/// is this machine; others are "x86_64-linux-gnu", "aarch64-linux-gnu" and "sparc64-linux-gnu".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_compile(
    module: *mut KeelModule,
    triple: *const c_char,
    level: u32,
    assembly: bool,
) -> *mut KeelBuffer {
    guard(null_mut(), || {
        let machine = if triple.is_null() {
            Machine::host()
        } else {
            Machine::named(unsafe { text(triple) }?)
        };
        let mut options = options(level)?;
        options.format = if assembly { Format::Assembly } else { Format::Object };
        let compiled =
            keel_backend::compile(&mut unsafe { exclusive(module) }?.0, &machine?, &options)?;
        if compiled.format != options.format {
            return Err(
                "a module with this inline assembly can only be compiled to assembly".into()
            );
        }
        Ok(give(KeelBuffer(compiled.bytes)))
    })
}

/// Its bytes, with no zero after them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_buffer_bytes(buffer: *const KeelBuffer) -> *const u8 {
    guard(std::ptr::null(), || Ok(unsafe { shared(buffer) }?.0.as_ptr()))
}

/// How many there are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_buffer_size(buffer: *const KeelBuffer) -> usize {
    guard(0, || Ok(unsafe { shared(buffer) }?.0.len()))
}

/// Frees a buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_buffer_free(buffer: *mut KeelBuffer) {
    unsafe { release(buffer) }
}

/// The layout of one value of a KeelType, for `keel_va_arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_scalar(module: *mut KeelModule, value_type: u32) -> KeelStruct {
    guard(KEEL_INVALID, || {
        let layout = Aggregate::of_scalar(enums::ty(value_type)?);
        Ok(unsafe { exclusive(module) }?.0.add_aggregate(layout).as_u32())
    })
}
