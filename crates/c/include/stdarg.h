/* Variable arguments (C17 7.16). With __need___va_list, glibc asks for __gnuc_va_list alone. */
#ifndef __GNUC_VA_LIST
#define __GNUC_VA_LIST
typedef __builtin_va_list __gnuc_va_list;
#endif

#ifdef __need___va_list
#undef __need___va_list
#elif !defined _STDARG_H
#define _STDARG_H

/* glibc's <stdio.h> may have declared it. */
#ifndef _VA_LIST_DEFINED
#define _VA_LIST_DEFINED
typedef __gnuc_va_list va_list;
#endif

#if defined __STDC_VERSION__ && __STDC_VERSION__ > 201710L
#define __STDC_VERSION_STDARG_H__ 202311L
#endif
#if defined __STDC_VERSION__ && __STDC_VERSION__ >= 202311L
#define va_start(list, ...) __builtin_va_start(list)
#else
/* To name the last parameter is to use it. */
#define va_start(...) __builtin_va_start(__VA_ARGS__)
#endif
#define va_arg(list, type) __builtin_va_arg(list, type)
#define va_end(list) __builtin_va_end(list)
#define va_copy(to, from) __builtin_va_copy(to, from)
#define __va_copy(to, from) __builtin_va_copy(to, from)

#endif
