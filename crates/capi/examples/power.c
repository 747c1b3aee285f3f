// Builds a function with a loop and a struct parameter, runs it by JIT, and writes it to an object.
//
//     cc power.c $(pkg-config --cflags --libs keel)

#include <keel.h>
#include <stdio.h>
#include <stdlib.h>

struct power {
    double base;
    int exponent;
};

static void check(bool has_worked) {
    if (!has_worked) {
        fprintf(stderr, "%s\n", keel_last_error());
        exit(1);
    }
}

// double evaluate(struct power p) { double r = 1; for (int n = p.exponent; n > 0; n--) r *= p.base; return r; }
static KeelModule *build(void) {
    KeelModule *module = keel_module_new("power");
    KeelField fields[] = {
        {offsetof(struct power, base), KEEL_TYPE_F64},
        {offsetof(struct power, exponent), KEEL_TYPE_I32},
    };
    KeelStruct layout = keel_struct(module, sizeof(struct power), _Alignof(struct power), fields, 2);
    KeelParam param = {layout, KEEL_PASSING_STRUCT}, result = {KEEL_TYPE_F64, KEEL_PASSING_PLAIN};
    KeelSymbol symbol = keel_declare(module, "evaluate", KEEL_KIND_FUNCTION, KEEL_LINKAGE_EXTERNAL);
    KeelBuilder *b = keel_builder_new(module, symbol, keel_signature(module, &param, 1, &result, 1, -1));

    KeelVariable product = keel_variable(b, KEEL_TYPE_F64), n = keel_variable(b, KEEL_TYPE_I32);
    KeelBlock test = keel_block(b), body = keel_block(b), done = keel_block(b);
    KeelValue base = keel_load(b, KEEL_TYPE_F64, keel_param(b, 0), fields[0].offset, 0);
    keel_write(b, n, keel_load(b, KEEL_TYPE_I32, keel_param(b, 0), fields[1].offset, 0));
    keel_write(b, product, keel_float(b, KEEL_TYPE_F64, 1));
    keel_jump(b, test, NULL, 0);

    keel_switch_to(b, test);
    keel_branch(b, keel_binary(b, KEEL_OP_SLT, keel_int(b, KEEL_TYPE_I32, 0), keel_read(b, n)), body, done);

    keel_switch_to(b, body);
    keel_write(b, product, keel_binary(b, KEEL_OP_FMUL, keel_read(b, product), base));
    keel_write(b, n, keel_binary(b, KEEL_OP_SUB, keel_read(b, n), keel_int(b, KEEL_TYPE_I32, 1)));
    keel_jump(b, test, NULL, 0);

    keel_switch_to(b, done);
    keel_return(b, (KeelValue[]){keel_read(b, product)}, 1);
    check(keel_finish(b));
    return module;
}

int main(void) {
    KeelModule *module = build();
    KeelJit *jit = keel_jit_new(KEEL_LEVEL_SPEED);
    check(keel_jit_add(jit, module));
    double (*evaluate)(struct power) = (double (*)(struct power))keel_jit_address(jit, "evaluate");
    check(evaluate);
    printf("%g\n", evaluate((struct power){1.5, 4}));
    keel_jit_free(jit);
    keel_module_free(module);

    module = build();
    KeelBuffer *object = keel_compile(module, NULL, KEEL_LEVEL_SPEED, false);
    check(object);
    FILE *file = fopen("power.o", "wb");
    if (!file || !fwrite(keel_buffer_bytes(object), keel_buffer_size(object), 1, file) || fclose(file)) {
        perror("power.o");
        return 1;
    }
    keel_buffer_free(object);
    keel_module_free(module);
}
