/* For assembly files: says in the object which checks of -fcf-protection its code passes, and
   defines _CET_ENDBR, to be written wherever an indirect jump or call may arrive. */
#if defined __ASSEMBLER__ && !defined _CET_H_INCLUDED
#define _CET_H_INCLUDED

#if defined __CET__ && (__CET__ & 1)
#define _CET_ENDBR endbr64
#else
#define _CET_ENDBR
#endif

#ifdef __CET__
    .pushsection .note.gnu.property, "a", @note
    .balign 8
    .4byte 4, 16, 5
    .asciz "GNU"
    .4byte 0xc0000002, 4, __CET__ & 3, 0
    .popsection
#endif

#endif
