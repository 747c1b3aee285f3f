/* Functions that do not return (C17 7.23). */
#ifndef __KEEL_STDNORETURN_H
#define __KEEL_STDNORETURN_H

#define noreturn _Noreturn

#endif
