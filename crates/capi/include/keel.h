/* The C interface of Keel's back end. cbindgen writes this file: do not edit it. */

#ifndef KEEL_H
#define KEEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * What a function that gives a handle gives when it fails.
 */
#define KEEL_INVALID 4294967295

/**
 * Added to a KeelLevel: check each access as -fsanitize=address does. The link needs that option too.
 */
#define KEEL_SANITIZE_ADDRESS 256

/**
 * The same for -fsanitize=thread.
 */
#define KEEL_SANITIZE_THREAD 512

/**
 * The types of values. Integers have no sign: operations do. Comparisons give a `BOOL`.
 */
typedef enum {
  KEEL_TYPE_BOOL,
  KEEL_TYPE_I8,
  KEEL_TYPE_I16,
  KEEL_TYPE_I32,
  KEEL_TYPE_I64,
  KEEL_TYPE_I128,
  KEEL_TYPE_PTR,
  KEEL_TYPE_F32,
  KEEL_TYPE_F64,
  KEEL_TYPE_F80,
  KEEL_TYPE_F128,
} KeelType;

/**
 * Arithmetic, comparisons and conversions, with the meanings that docs/ir.md gives them.
 */
typedef enum {
  KEEL_OP_ADD,
  KEEL_OP_SUB,
  KEEL_OP_MUL,
  KEEL_OP_SMUL_HIGH,
  KEEL_OP_UMUL_HIGH,
  KEEL_OP_SDIV,
  KEEL_OP_UDIV,
  KEEL_OP_SREM,
  KEEL_OP_UREM,
  KEEL_OP_AND,
  KEEL_OP_OR,
  KEEL_OP_XOR,
  KEEL_OP_SHL,
  KEEL_OP_LSHR,
  KEEL_OP_ASHR,
  KEEL_OP_ROTATE_LEFT,
  KEEL_OP_NEG,
  KEEL_OP_NOT,
  KEEL_OP_LEADING_ZEROS,
  KEEL_OP_TRAILING_ZEROS,
  KEEL_OP_POP_COUNT,
  KEEL_OP_BYTE_SWAP,
  KEEL_OP_PTR_ADD,
  KEEL_OP_EQ,
  KEEL_OP_NE,
  KEEL_OP_SLT,
  KEEL_OP_SLE,
  KEEL_OP_ULT,
  KEEL_OP_ULE,
  KEEL_OP_FADD,
  KEEL_OP_FSUB,
  KEEL_OP_FMUL,
  KEEL_OP_FDIV,
  KEEL_OP_FNEG,
  KEEL_OP_FABS,
  KEEL_OP_FSQRT,
  KEEL_OP_FEQ,
  KEEL_OP_FNE,
  KEEL_OP_FLT,
  KEEL_OP_FLE,
  KEEL_OP_FUNORDERED,
  KEEL_OP_ZERO_EXTEND,
  KEEL_OP_SIGN_EXTEND,
  KEEL_OP_TRUNCATE,
  KEEL_OP_FLOAT_CONVERT,
  KEEL_OP_SINT_TO_FLOAT,
  KEEL_OP_UINT_TO_FLOAT,
  KEEL_OP_FLOAT_TO_SINT,
  KEEL_OP_FLOAT_TO_UINT,
  KEEL_OP_BITCAST,
  KEEL_OP_FFLOOR,
  KEEL_OP_FCEIL,
  KEEL_OP_FTRUNCATE,
  KEEL_OP_FROUND,
  KEEL_OP_FRINT,
  KEEL_OP_FMIN,
  KEEL_OP_FMAX,
} KeelOp;

/**
 * What a symbol names.
 */
typedef enum {
  KEEL_KIND_FUNCTION,
  KEEL_KIND_DATA,
  KEEL_KIND_THREAD_LOCAL,
} KeelKind;

/**
 * Who can see a symbol.
 */
typedef enum {
  KEEL_LINKAGE_EXTERNAL,
  /**
   * Like C's `static`.
   */
  KEEL_LINKAGE_INTERNAL,
  /**
   * Another definition may replace it.
   */
  KEEL_LINKAGE_WEAK,
} KeelLinkage;

/**
 * When calls of a function are inlined.
 */
typedef enum {
  KEEL_INLINING_BY_BENEFIT,
  KEEL_INLINING_ALWAYS,
  KEEL_INLINING_NEVER,
} KeelInlining;

/**
 * How a parameter or a result is passed.
 */
typedef enum {
  /**
   * A value of a type.
   */
  KEEL_PASSING_PLAIN,
  /**
   * A narrow integer, widened as C does a signed one.
   */
  KEEL_PASSING_SIGNED,
  /**
   * The same for an unsigned one.
   */
  KEEL_PASSING_UNSIGNED,
  /**
   * A struct by value. The caller gives its address, and the callee gets that of its own copy.
   */
  KEEL_PASSING_STRUCT,
  /**
   * The address for a struct result: the first parameter of a signature without results.
   */
  KEEL_PASSING_STRUCT_RESULT,
} KeelPassing;

/**
 * Like -O0, -Og, -O1, -O2 and -Os.
 */
typedef enum {
  KEEL_LEVEL_NONE,
  KEEL_LEVEL_DEBUG,
  KEEL_LEVEL_BASIC,
  KEEL_LEVEL_SPEED,
  KEEL_LEVEL_SIZE,
} KeelLevel;

/**
 * Bytes that Keel has made.
 */
typedef struct KeelBuffer KeelBuffer;

/**
 * Builds one function. No call on it needs checking: `keel_finish` reports the first that failed.
 */
typedef struct KeelBuilder KeelBuilder;

/**
 * Keeps compiled modules in memory. Threads may share one for the functions that take it as `const`.
 */
typedef struct KeelJit KeelJit;

/**
 * The functions and data of one object file, or of one addition to a JIT. One thread at a time may use it.
 */
typedef struct KeelModule KeelModule;

/**
 * A function or object of a module.
 */
typedef uint32_t KeelSymbol;

/**
 * A signature of a module.
 */
typedef uint32_t KeelSignature;

/**
 * A file, line and column in a module.
 */
typedef uint32_t KeelPosition;

/**
 * A value of one function.
 */
typedef uint32_t KeelValue;

/**
 * A mutable variable of one function.
 */
typedef uint32_t KeelVariable;

/**
 * A struct's layout in a module.
 */
typedef uint32_t KeelStruct;

/**
 * A basic block of one function.
 */
typedef uint32_t KeelBlock;

/**
 * The numbers from `low` to `high` lead to a block.
 */
typedef struct {
  uint64_t low;
  uint64_t high;
  KeelBlock target;
} KeelCase;

/**
 * A module in a JIT. It is never zero.
 */
typedef uint64_t KeelUnit;

/**
 * Gets the place of one reference, and what the caller passed along.
 */
typedef void (*KeelVisitor)(void **root, void *data);

/**
 * One scalar in a struct, however deeply nested.
 */
typedef struct {
  uint32_t offset;
  /**
   * A KeelType.
   */
  uint32_t value_type;
} KeelField;

/**
 * A parameter or a result.
 */
typedef struct {
  /**
   * A KeelType, or a KeelStruct if `passing` says so.
   */
  uint32_t value_type;
  /**
   * A KeelPassing.
   */
  uint32_t passing;
} KeelParam;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Why the last function that failed on this thread did. It is valid until the next one fails.
 */
const char *keel_last_error(void);

/**
 * Starts a function, in its entry block. Several of a module's may be under way at once.
 */
KeelBuilder *keel_builder_new(KeelModule *module, KeelSymbol function, KeelSignature signature);

/**
 * Checks the function and defines it. It frees the builder, even if it fails.
 */
bool keel_finish(KeelBuilder *builder);

/**
 * Frees a builder without defining its function.
 */
void keel_builder_free(KeelBuilder *builder);

/**
 * The place in the source of what is built from now on.
 */
void keel_set_position(KeelBuilder *builder, KeelPosition position);

/**
 * One of the function's parameters.
 */
KeelValue keel_param(KeelBuilder *builder, size_t index);

/**
 * A mutable variable of a KeelType.
 */
KeelVariable keel_variable(KeelBuilder *builder, uint32_t value_type);

/**
 * Its current value.
 */
KeelValue keel_read(KeelBuilder *builder, KeelVariable variable);

/**
 * Assigns to it.
 */
void keel_write(KeelBuilder *builder, KeelVariable variable, KeelValue new_);

/**
 * An integer, pointer or truth, sign-extended or cut to its KeelType.
 */
KeelValue keel_int(KeelBuilder *builder, uint32_t value_type, int64_t number);

/**
 * The nearest constant of a floating-point KeelType.
 */
KeelValue keel_float(KeelBuilder *builder, uint32_t value_type, double number);

/**
 * The address of a function or object.
 */
KeelValue keel_address(KeelBuilder *builder, KeelSymbol symbol);

/**
 * The address of new memory in the frame.
 */
KeelValue keel_slot(KeelBuilder *builder, uint64_t size, uint32_t align);

/**
 * A KeelOp on one operand.
 */
KeelValue keel_unary(KeelBuilder *builder, uint32_t operation, KeelValue operand);

/**
 * A KeelOp on two.
 */
KeelValue keel_binary(KeelBuilder *builder, uint32_t operation, KeelValue left, KeelValue right);

/**
 * A KeelOp that converts to a KeelType.
 */
KeelValue keel_convert(KeelBuilder *builder,
                       uint32_t operation,
                       uint32_t value_type,
                       KeelValue operand);

/**
 * One of two values, by a truth.
 */
KeelValue keel_select(KeelBuilder *builder,
                      KeelValue condition,
                      KeelValue if_true,
                      KeelValue if_false);

/**
 * Whether an addition, subtraction or multiplication overflows.
 */
KeelValue keel_overflows(KeelBuilder *builder,
                         uint32_t operation,
                         bool is_signed,
                         KeelValue left,
                         KeelValue right);

/**
 * A quotient or remainder that traps with `code` for a zero divisor, and wraps around for -1.
 */
KeelValue keel_divide(KeelBuilder *builder,
                      uint32_t operation,
                      KeelValue dividend,
                      KeelValue divisor,
                      uint32_t code);

/**
 * A shift whose count is taken modulo the width.
 */
KeelValue keel_shift(KeelBuilder *builder, uint32_t operation, KeelValue operand, KeelValue count);

/**
 * From a float to the nearest integer of a KeelType toward zero, or to zero from a NaN.
 */
KeelValue keel_saturate(KeelBuilder *builder,
                        uint32_t value_type,
                        KeelValue operand,
                        bool is_signed);

/**
 * Reads memory. An alignment of zero is that of the KeelType.
 */
KeelValue keel_load(KeelBuilder *builder,
                    uint32_t value_type,
                    KeelValue address,
                    int32_t offset,
                    uint32_t align);

/**
 * Writes memory.
 */
void keel_store(KeelBuilder *builder,
                KeelValue new_,
                KeelValue address,
                int32_t offset,
                uint32_t align);

/**
 * Copies an `I64` number of bytes, which may overlap.
 */
void keel_copy(KeelBuilder *builder, KeelValue to, KeelValue from, KeelValue size);

/**
 * Has the stack maps list a pointer while it is live, so that a collector can move its object.
 */
void keel_mark_reference(KeelBuilder *builder, KeelValue pointer);

/**
 * Sets the `va_list` at an address to the first variadic argument.
 */
void keel_va_start(KeelBuilder *builder, KeelValue list);

/**
 * The address of the next one. `keel_scalar` gives the layout of one that is no struct.
 */
KeelValue keel_va_arg(KeelBuilder *builder, KeelValue list, KeelStruct layout);

/**
 * A new block.
 */
KeelBlock keel_block(KeelBuilder *builder);

/**
 * Adds a parameter of a KeelType to a block. Most front ends use variables instead.
 */
KeelValue keel_block_param(KeelBuilder *builder, KeelBlock target, uint32_t value_type);

/**
 * Goes on building at the end of a block that has no terminator yet.
 */
void keel_switch_to(KeelBuilder *builder, KeelBlock target);

/**
 * Ends the block, with one argument for each parameter of the target.
 */
void keel_jump(KeelBuilder *builder, KeelBlock target, const KeelValue *args, size_t count);

/**
 * Ends the block by a truth.
 */
void keel_branch(KeelBuilder *builder, KeelValue condition, KeelBlock if_true, KeelBlock if_false);

/**
 * Ends the block by an integer. The cases are disjoint.
 */
void keel_switch(KeelBuilder *builder,
                 KeelValue operand,
                 const KeelCase *cases,
                 size_t count,
                 KeelBlock otherwise);

/**
 * Ends the block with one value for each result of the signature.
 */
void keel_return(KeelBuilder *builder, const KeelValue *results, size_t count);

/**
 * Calls the function at an address, and gives its first result, if it has any. Unless `results` is
 * null, it gets all of them.
 */
KeelValue keel_call(KeelBuilder *builder,
                    KeelSignature signature,
                    KeelValue callee,
                    const KeelValue *args,
                    size_t count,
                    KeelValue *results);

/**
 * Ends the block by jumping to a function with the same results, and no more stack arguments.
 */
void keel_tail_call(KeelBuilder *builder,
                    KeelSignature signature,
                    KeelValue callee,
                    const KeelValue *args,
                    size_t count);

/**
 * If the call that was just built unwinds, goes to a block whose one parameter gets the exception.
 */
void keel_on_unwind(KeelBuilder *builder, KeelBlock handler);

/**
 * Ends the block by handing an exception back to the unwinder.
 */
void keel_resume(KeelBuilder *builder, KeelValue exception);

/**
 * Ends the block with a signal. `keel_jit_trap_code` finds a code other than zero.
 */
void keel_trap(KeelBuilder *builder, uint32_t code);

/**
 * The same if a truth holds; building goes on where it does not.
 */
void keel_trap_if(KeelBuilder *builder, KeelValue condition, uint32_t code);

/**
 * Ends a block that is never reached.
 */
void keel_unreachable(KeelBuilder *builder);

/**
 * A JIT that compiles at a KeelLevel.
 */
KeelJit *keel_jit_new(uint32_t level);

/**
 * Frees it, with all of its code.
 */
void keel_jit_free(KeelJit *jit);

/**
 * Gives later modules a function or object of the host. They see the process's dynamic symbols anyway.
 */
bool keel_jit_define_symbol(KeelJit *jit,
                            const char *name,
                            const void *address);

/**
 * Gives them the symbols of a shared library.
 */
bool keel_jit_load_library(KeelJit *jit, const char *path);

/**
 * From now on, tells `perf` the names of the functions.
 */
bool keel_jit_write_perf_map(KeelJit *jit);

/**
 * Compiles and links a module, which may be freed afterwards. An exported function replaces an
 * earlier one of its name, at the same address. It calls no constructors, and gives zero if it fails.
 */
KeelUnit keel_jit_add(KeelJit *jit,
                      KeelModule *module);

/**
 * Frees a module's code and data, unless another module uses the data.
 */
bool keel_jit_remove(KeelJit *jit, KeelUnit unit);

/**
 * The address of an exported function or object.
 */
const void *keel_jit_address(const KeelJit *jit, const char *name);

/**
 * The code of the trap at a signal's `si_addr`, or zero. A signal handler may call it.
 */
uint32_t keel_jit_trap_code(const KeelJit *jit, const void *address);

/**
 * Shows a collector each live reference in this JIT's frames on this thread.
 */
bool keel_jit_visit_roots(const KeelJit *jit, KeelVisitor visit, void *data);

/**
 * An empty module. Like each function that gives a pointer, it gives null if it fails.
 */
KeelModule *keel_module_new(const char *name);

/**
 * A module from the IR's text form, which can say all that the IR can.
 */
KeelModule *keel_module_parse(const char *source, size_t length);

/**
 * A module in the text form.
 */
KeelBuffer *keel_module_print(const KeelModule *module);

/**
 * Its builders must be finished first. Like each function that frees, it ignores null.
 */
void keel_module_free(KeelModule *module);

/**
 * The symbol of a name, with a KeelKind and a KeelLinkage. Unless it is defined, it is imported.
 */
KeelSymbol keel_declare(KeelModule *module, const char *name, uint32_t kind, uint32_t linkage);

/**
 * Gives a function a KeelInlining. Like each function that gives a `bool`, it gives false if it fails.
 */
bool keel_set_inlining(KeelModule *module,
                       KeelSymbol function,
                       uint32_t inlining);

/**
 * The routine that the unwinder calls for each frame with exception edges.
 */
bool keel_set_personality(KeelModule *module, KeelSymbol function);

/**
 * Defines an object of `size` bytes, which are zeros if `bytes` is null.
 */
bool keel_define_data(KeelModule *module,
                      KeelSymbol symbol,
                      const void *bytes,
                      size_t size,
                      uint32_t align,
                      bool read_only);

/**
 * Puts the address of `target` at an offset in a defined object, where that has zeros.
 */
bool keel_define_pointer(KeelModule *module, KeelSymbol object, uint64_t offset, KeelSymbol target);

/**
 * A struct's layout, which Keel passes as the target's C compiler would.
 */
KeelStruct keel_struct(KeelModule *module,
                       uint32_t size,
                       uint32_t align,
                       const KeelField *fields,
                       size_t count);

/**
 * `fixed` is how many parameters come before a `...`, or negative without one. The signature of a
 * variadic call lists all of its arguments.
 */
KeelSignature keel_signature(KeelModule *module,
                             const KeelParam *params,
                             size_t param_count,
                             const KeelParam *results,
                             size_t result_count,
                             int32_t fixed);

/**
 * A place in the source, for messages and remarks.
 */
KeelPosition keel_position(KeelModule *module, const char *file, uint32_t line, uint32_t column);

/**
 * Optimizes a module in place, at a KeelLevel, and gives an ELF object or assembly. A null triple
 * is this machine; others are "x86_64-linux-gnu", "aarch64-linux-gnu" and "sparc64-linux-gnu".
 */
KeelBuffer *keel_compile(KeelModule *module, const char *triple, uint32_t level, bool assembly);

/**
 * Its bytes, with no zero after them.
 */
const uint8_t *keel_buffer_bytes(const KeelBuffer *buffer);

/**
 * How many there are.
 */
size_t keel_buffer_size(const KeelBuffer *buffer);

/**
 * Frees a buffer.
 */
void keel_buffer_free(KeelBuffer *buffer);

/**
 * The layout of one value of a KeelType, for `keel_va_arg`.
 */
KeelStruct keel_scalar(KeelModule *module, uint32_t value_type);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* KEEL_H */
