/* Runs a script, which sees `scale` and `print`: host SCRIPT SCALE. */
#include "../support/driver.h"
#include "quickjs.h"

static JSValue print(JSContext *context, JSValueConst self, int count, JSValueConst *arguments) {
    for (int i = 0; i < count; i++) {
        const char *text = JS_ToCString(context, arguments[i]);
        printf("%s%c", text, i + 1 < count ? ' ' : '\n');
        JS_FreeCString(context, text);
    }
    return JS_UNDEFINED;
}

int main(int argc, char **argv) {
    static char script[1 << 16];
    require(argc == 3, "reading the arguments");
    FILE *file = fopen(argv[1], "r");
    require(file != NULL, "opening the script");
    size_t length = fread(script, 1, sizeof script - 1, file);

    JSContext *context = JS_NewContext(JS_NewRuntime());
    JSValue global = JS_GetGlobalObject(context);
    JS_SetPropertyStr(context, global, "print", JS_NewCFunction(context, print, "print", 1));
    JS_SetPropertyStr(context, global, "scale", JS_NewInt32(context, atoi(argv[2])));
    if (JS_IsException(JS_Eval(context, script, length, argv[1], JS_EVAL_TYPE_GLOBAL)))
        require(0, JS_ToCString(context, JS_GetException(context)));
    return 0;
}
