/* AArch64's scalar intrinsics. The compiler declares each when a program first names it. */
#ifndef __KEEL_ARM_ACLE_H
#define __KEEL_ARM_ACLE_H

#include <stdint.h>

#pragma keel intrinsics

#endif
