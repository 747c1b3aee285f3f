/* Common definitions (C17 7.19). With __need_size_t and the like, glibc asks for single ones. */
#if !defined __need_size_t && !defined __need_ptrdiff_t && !defined __need_wchar_t \
    && !defined __need_wint_t && !defined __need_NULL
#define __KEEL_WHOLE
#endif

#if (defined __KEEL_WHOLE || defined __need_size_t) && !defined _SIZE_T
#define _SIZE_T
typedef __SIZE_TYPE__ size_t;
#endif
#undef __need_size_t

#if (defined __KEEL_WHOLE || defined __need_ptrdiff_t) && !defined _PTRDIFF_T
#define _PTRDIFF_T
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#endif
#undef __need_ptrdiff_t

#if (defined __KEEL_WHOLE || defined __need_wchar_t) && !defined _WCHAR_T
#define _WCHAR_T
typedef __WCHAR_TYPE__ wchar_t;
#endif
#undef __need_wchar_t

#if defined __need_wint_t && !defined _WINT_T
#define _WINT_T
typedef __WINT_TYPE__ wint_t;
#endif
#undef __need_wint_t

#if defined __KEEL_WHOLE || defined __need_NULL
#undef NULL
#define NULL ((void *)0)
#endif
#undef __need_NULL

#if defined __KEEL_WHOLE && !defined _STDDEF_H
#define _STDDEF_H
#undef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)

#if defined __STDC_VERSION__ && __STDC_VERSION__ >= 201112L
typedef struct {
    /* The attributes outlast -fpack-struct. */
    long long __integer __attribute__((__aligned__(__alignof__(long long))));
    long double __floating __attribute__((__aligned__(__alignof__(long double))));
} max_align_t;
#endif

#if defined __STDC_VERSION__ && __STDC_VERSION__ > 201710L
#define __STDC_VERSION_STDDEF_H__ 202311L
typedef typeof(nullptr) nullptr_t;
#define unreachable() __builtin_unreachable()
#endif
#endif

#undef __KEEL_WHOLE
