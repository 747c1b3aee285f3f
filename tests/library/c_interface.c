// The C interface: its enumerations mean what they say, misuse gives messages, and calls work.
#include <assert.h>
#include <keel.h>
#include <stdio.h>
#include <string.h>

static const KeelParam LONG = {KEEL_TYPE_I64, KEEL_PASSING_PLAIN};
static KeelJit *jit;

static KeelBuilder *begin(KeelModule *module, const char *name) {
    KeelSymbol symbol = keel_declare(module, name, KEEL_KIND_FUNCTION, KEEL_LINKAGE_EXTERNAL);
    return keel_builder_new(module, symbol, keel_signature(module, (KeelParam[]){LONG, LONG}, 2, &LONG, 1, -1));
}

// Ends a function, frees its module, and calls it.
static long run(KeelModule *module, KeelBuilder *b, KeelValue result, long x, long y) {
    keel_return(b, &result, 1);
    assert(keel_finish(b));
    KeelUnit unit = keel_jit_add(jit, module);
    keel_module_free(module);
    long given = ((long (*)(long, long))keel_jit_address(jit, "f"))(x, y);
    assert(keel_jit_remove(jit, unit) && !keel_jit_remove(jit, unit));
    return given;
}

static long apply(KeelOp op, long x, long y) {
    KeelModule *module = keel_module_new("test");
    KeelBuilder *b = begin(module, "f");
    KeelValue result = keel_binary(b, op, keel_param(b, 0), keel_param(b, 1));
    return run(module, b, keel_convert(b, KEEL_OP_ZERO_EXTEND, KEEL_TYPE_I64, result), x, y);
}

static bool says(const char *part) {
    return strstr(keel_last_error(), part);
}

static void misuse(void) {
    KeelModule *module = keel_module_new("test");
    KeelBuilder *b = begin(module, "wrong");
    keel_binary(b, KEEL_OP_ADD, keel_param(b, 0), keel_float(b, KEEL_TYPE_F32, 1));
    assert(!keel_finish(b) && says("'wrong', block b0: operand 2 of add has type f32, not i64"));

    b = begin(module, "wrong");
    keel_unary(b, KEEL_OP_NEG, keel_int(b, 1000, 1));
    assert(!keel_finish(b) && says("'wrong', block b0: 1000 is no KeelType"));

    b = begin(module, "wrong");
    keel_jump(b, 77, NULL, 0);
    assert(!keel_finish(b) && says("b77 does not exist"));

    assert(!keel_finish(begin(NULL, "f")) && says("null"));
    assert(!keel_define_data(module, 55, NULL, 8, 8, false) && says("symbol 55"));
    assert(!keel_compile(module, "vax", KEEL_LEVEL_NONE, false) && says("unknown target 'vax'"));
    assert(!keel_module_parse("keel 1\nnonsense", 15) && says("2:1"));
    assert(!keel_jit_address(jit, "nothing") && says("'nothing' is not defined"));
    keel_module_free(module);
    keel_module_free(NULL);
}

static void variadic_call(void) {
    static char text[32];
    KeelModule *module = keel_module_new("test");
    KeelSymbol format = keel_declare(module, "format", KEEL_KIND_DATA, KEEL_LINKAGE_INTERNAL);
    KeelSymbol print = keel_declare(module, "sprintf", KEEL_KIND_FUNCTION, KEEL_LINKAGE_EXTERNAL);
    KeelSymbol to = keel_declare(module, "text", KEEL_KIND_DATA, KEEL_LINKAGE_EXTERNAL);
    assert(keel_define_data(module, format, "%ld %.1f", 9, 1, true) && keel_jit_define_symbol(jit, "text", text));
    KeelParam params[] = {{KEEL_TYPE_PTR}, {KEEL_TYPE_PTR}, LONG, {KEEL_TYPE_F64}}, count = {KEEL_TYPE_I32};
    KeelBuilder *b = begin(module, "f");
    KeelValue args[] = {keel_address(b, to), keel_address(b, format), keel_param(b, 1), keel_float(b, KEEL_TYPE_F64, 2.5)};
    KeelValue length = keel_call(b, keel_signature(module, params, 4, &count, 1, 2), keel_address(b, print), args, 4, NULL);
    assert(run(module, b, keel_convert(b, KEEL_OP_SIGN_EXTEND, KEEL_TYPE_I64, length), 0, -12) == 7);
    assert(strcmp(text, "-12 2.5") == 0);
}

static void move_by_one(void **root, void *moved) {
    *root = (long *)*root + 1;
    ++*(int *)moved;
}

static void collect(void) {
    int moved = 0;
    assert(keel_jit_visit_roots(jit, move_by_one, &moved) && moved == 1);
}

static void moving_reference(void) {
    static long cells[] = {1, 2};
    KeelModule *module = keel_module_new("test");
    KeelSymbol callee = keel_declare(module, "collect", KEEL_KIND_FUNCTION, KEEL_LINKAGE_EXTERNAL);
    assert(keel_jit_define_symbol(jit, "collect", (void *)collect));
    KeelBuilder *b = begin(module, "f");
    KeelValue object = keel_convert(b, KEEL_OP_BITCAST, KEEL_TYPE_PTR, keel_param(b, 0));
    keel_mark_reference(b, object);
    keel_call(b, keel_signature(module, NULL, 0, NULL, 0, -1), keel_address(b, callee), NULL, 0, NULL);
    assert(run(module, b, keel_load(b, KEEL_TYPE_I64, object, 0, 0), (long)cells, 0) == 2);
}

int main(void) {
    jit = keel_jit_new(KEEL_LEVEL_SPEED);
    assert(apply(KEEL_OP_ADD, 7, 2) == 9 && apply(KEEL_OP_SREM, -7, 2) == -1 && apply(KEEL_OP_ASHR, -8, 2) == -2);
    assert(apply(KEEL_OP_SLT, -1, 2) == 1 && apply(KEEL_OP_ULE, -1, 2) == 0);
    misuse();
    variadic_call();
    moving_reference();
    keel_jit_free(jit);
    puts("ok");
}
