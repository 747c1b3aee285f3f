//! The rest of gcc 12's options: those that are harmless, each with its reason, and those that are
//! refused. They are searched only for a word that is none of the implemented ones.

use super::actions;
use super::row::{Row, ignore, only, refuse, usual, value};

pub(super) const GROUPS: &[(&str, &[Row])] = &[
    ("Accepted, without effect", HARMLESS),
    (
        "Refused, because ignoring them would change a program's meaning, ABI or hardening, or leave out a file",
        REFUSED,
    ),
];

#[rustfmt::skip]
const HARMLESS: &[Row] = &[
    ignore("-faggressive-loop-optimizations, -falign-jumps, -falign-jumps=<X>, -falign-labels, -falign-labels=<X>, -falign-loops, \
        -falign-loops=<X>, -fauto-inc-dec, -fbit-tests, -fbranch-count-reg, \
        -fcaller-saves, -fcode-hoisting, -fcombine-stack-adjustments, -fcompare-elim, -fconserve-stack, -fcprop-registers, \
        -fcrossjumping, -fcse-follow-jumps, -fcse-skip-blocks, -fdce, -fdefer-pop, -fdelayed-branch, -fdelete-dead-exceptions, \
        -fdevirtualize, -fdevirtualize-speculatively, -fdse, -fearly-inlining, -fexpensive-optimizations, -fforce-addr, \
        -fforward-propagate, -ffunction-cse, -fgcse, -fgcse-after-reload, -fgcse-las, -fgcse-lm, -fgcse-sm, \
        -fgraphite, -fgraphite-identity, -fguess-branch-probability, -fhoist-adjacent-loads, -fif-conversion2, -findirect-inlining, \
        -finline-functions, -finline-functions-called-once, -finline-small-functions, -fipa-bit-cp, -fipa-cp, \
        -fipa-icf, -fipa-icf-functions, -fipa-icf-variables, -fipa-modref, -fipa-profile, -fipa-pta, -fipa-pure-const, -fipa-ra, \
        -fipa-reference, -fipa-reference-addressable, -fipa-sra, -fipa-stack-alignment, -fipa-strict-aliasing, -fipa-vrp, \
        -fira-algorithm=<X>, -fira-hoist-pressure, -fira-loop-pressure, -fira-region=<X>, -fira-share-save-slots, \
        -fira-share-spill-slots, -fisolate-erroneous-paths-attribute, -fisolate-erroneous-paths-dereference, -fivopts, \
        -flifetime-dse, -flifetime-dse=<X>, -flimit-function-alignment, -flive-range-shrinkage, -floop-block, \
        -floop-nest-optimize, -floop-optimize, -floop-parallelize-all, -floop-strip-mine, -floop-unroll-and-jam, -flra-remat, \
        -fmerge-all-constants, -fmerge-constants, -fmodulo-sched, -fmodulo-sched-allow-regmoves, -fmove-loop-invariants, \
        -fmove-loop-stores, -foptimize-strlen, -fpeel-loops, -fpeephole, -fpeephole2, -fpredictive-commoning, \
        -fprefetch-loop-arrays, -fprintf-return-value, -free, -fregmove, -frename-registers, -freorder-blocks, \
        -freorder-blocks-algorithm=<X>, -freorder-blocks-and-partition, -frerun-cse-after-loop, \
        -frerun-loop-opt, -freschedule-modulo-scheduled-loops, -fsched-critical-path-heuristic, -fsched-dep-count-heuristic, \
        -fsched-group-heuristic, -fsched-interblock, -fsched-last-insn-heuristic, -fsched-pressure, -fsched-rank-heuristic, \
        -fsched-spec, -fsched-spec-insn-heuristic, -fsched-spec-load, -fsched-spec-load-dangerous, -fsched-stalled-insns, \
        -fsched-stalled-insns-dep, -fsched-stalled-insns-dep=<X>, -fsched-stalled-insns=<X>, -fsched2-use-superblocks, \
        -fschedule-fusion, -fsection-anchors, -fsel-sched-pipelining, -fsel-sched-pipelining-outer-loops, \
        -fsel-sched-reschedule-pipelined, -fselective-scheduling, -fselective-scheduling2, -fshrink-wrap, -fshrink-wrap-separate, \
        -fsimd-cost-model=<X>, -fsplit-ivs-in-unroller, -fsplit-loops, -fsplit-paths, -fsplit-wide-types, -fsplit-wide-types-early, \
        -fssa-backprop, -fssa-phiopt, -fstdarg-opt, -fstrength-reduce, -ftracer, -ftree-bit-ccp, -ftree-builtin-call-dce, -ftree-ccp, \
        -ftree-ch, -ftree-coalesce-vars, -ftree-copy-prop, -ftree-cselim, -ftree-dominator-opts, -ftree-forwprop, -ftree-fre, \
        -ftree-loop-distribution, -ftree-loop-if-convert, -ftree-loop-im, -ftree-loop-ivcanon, \
        -ftree-loop-linear, -ftree-loop-optimize, -ftree-lrs, -ftree-parallelize-loops=<X>, -ftree-partial-pre, -ftree-phiprop, \
        -ftree-pta, -ftree-scev-cprop, -ftree-sink, -ftree-slsr, -ftree-tail-merge, -ftree-ter, \
        -ftree-vectorizer-verbose=<X>, -ftree-vrp, -funroll-completely-grow-size, \
        -fvar-tracking, -fvar-tracking-assignments, -fvar-tracking-assignments-toggle, -fvar-tracking-uninit, \
        -fvariable-expansion-in-unroller, -fvect-cost-model, -fvect-cost-model=<X>, -fversion-loops-for-strides, -fweb, \
        -fdevirtualize-at-ltrans, -fkeep-gc-roots-live, -funconstrained-commons, \
        -fwhole-program",
        "They switch and tune gcc's passes, and only permit or forbid speed"),
    ignore("-fcx-fortran-rules, -ffloat-store", "A shortcut that Keel does not take, and a guard against the excess precision of variables, which no target has"),
    ignore("-pipe, -flto-partition=<X>, -flto-compression-level=<X>, -flto-report, -flto-report-wpa, \
        -fuse-linker-plugin, -fchecking, -fchecking=<X>, -fcompare-debug, -fcompare-debug=<X>, -fcompare-debug-second, -freport-bug, \
        -frandom-seed, -frandom-seed=<X>, -fpch-deps, -fpch-preprocess, -fdwarf2-cfi-asm, -flarge-source-files, \
        -fcanonical-system-headers, -no-canonical-prefixes, --no-canonical-prefixes, -no-integrated-cpp, --no-integrated-cpp, \
        --no-sysroot-suffix, -pass-exit-codes, --pass-exit-codes, -quiet, -Q",
        "They concern only how gcc works"),
    ignore("-fdiagnostics-show-<...>, -fdiagnostics-urls=<X>, -fdiagnostics-column-unit=<X>, -fdiagnostics-column-origin=<X>, \
        -fdiagnostics-escape-format=<X>, -fdiagnostics-parseable-fixits, -fdiagnostics-generate-patch, -fdiagnostics-path-format=<X>, \
        -fdiagnostics-plain-output, -fdiagnostics-minimum-margin-width=<X>, -fmessage-length=<X>, -fshow-column, -ftabstop=<X>, \
        -ftrack-macro-expansion<...>, -fverbose-asm, -dA, -dp, -dP, -ftime-report-details, -fmem-report, -fmem-report-wpa, \
        -fpre-ipa-mem-report, -fpost-ipa-mem-report, -fira-verbose=<X>, -fsched-verbose=<X>",
        "They concern only messages and comments"),
    ignore("-gcolumn-info, -gstrict-dwarf, -gdwarf32, -gas-loc-support, -gas-locview-support, \
        -ginline-points, -ginternal-reset-location-views, -gpubnames, -ggnu-pubnames, -gstatement-frontiers, -gdescribe-dies, \
        -gvariable-location-views, -gvariable-location-views=<X>, -fdebug-types-section, -feliminate-unused-debug-symbols, \
        -femit-class-debug-always, -femit-struct-debug-baseonly, -femit-struct-debug-reduced, \
        -femit-struct-debug-detailed=<X>, -fmerge-debug-strings",
        "Debug information has one form"),
    ignore("-fopenacc-dim=<X>, -foffload=<X>, -foffload-options=<X>, -foffload-abi=<X>, -ftrampolines, -static-libhwasan",
        "They matter only with what is refused"),
    ignore("-fabi-version=<X>, -fabi-compat-version=<X>, -faccess-control, -faligned-new, -faligned-new=<X>, -fbounds-check, -fchar8_t, \
        -fcheck-new, -fconcepts, -fconcepts-<...>, -fconstexpr-<...>, -fcoroutines, -fdeclone-ctor-dtor, -fdefault-inline, -felide-constructors, \
        -fenforce-eh-specs, -fext-numeric-literals, -fextern-tls-init, -ffold-simple-inlines, -fhandle-exceptions, -fgnat-encodings=<X>, -fgnu-keywords, -fgnu-unique, \
        -fimplement-inlines, -fimplicit-<...>, -fkeep-inline-dllexport, -fnew-inheriting-ctors, -fnew-ttp-matching, \
        -fnonansi-builtins, -fnothrow-opt, -fobjc-<...>, -foperator-names, -fpermissive, -fpretty-templates, -frtti, \
        -fsized-deallocation, -fstrict-enums, -fstrong-eval-order<...>, -ftemplate-<...>, -fthreadsafe-statics, -fuse-cxa-atexit, \
        -fuse-cxa-get-exception-ptr, -fvisibility-inlines-hidden, -fvisibility-ms-compat, -fvtable-verify=<X>, -fvtv-counts, \
        -fvtv-debug, -fweak, -nostdinc++, -static-libstdc++, -static-libgfortran, -static-libgo, -static-libphobos",
        "They are for other languages"),
    ignore("-fargument-alias, -fargument-noalias<...>, -fbranch-target-load-optimize, -fbranch-target-load-optimize2, -fbtr-bb-exclusive, \
        -fcheck-data-deps, -feliminate-dwarf2-dups, -fipa-cp-alignment, -fipa-matrix-reorg, -fipa-struct-reorg, -floop-flatten, \
        -flto-odr-type-merging, -foptimize-register-move, -fsched2-use-traces, -fsee, -fzee, -ftree-coalesce-inlined-vars, \
        -ftree-copyrename, -ftree-loop-if-convert-stores, -ftree-salias, -ftree-store-ccp, -ftree-store-copy-prop, \
        -ftree-vect-loop-version, -funsafe-loop-optimizations, -fallow-parameterless-variadic-functions",
        "gcc 12 ignores them too"),
    only("-fplugin=<X>", "Only 'annobin', which only notes how gcc was run", &["annobin"]),
    only("-fzero-init-padding-bits=<X>", "An initializer always clears all padding", &["standard", "unions", "all"]),
    ignore("-flax-vector-conversions", "Vectors of one size always convert"),
    ignore("-fwrapv-pointer", "Pointers wrap; Keel only assumes that a loop over them ends, if it has no effect"),
    ignore("-fkeep-static-consts", "Its negation only permits dropping unused constants"),
    ignore("-shared-libgcc", "The shared libgcc is linked if it is needed"),
    usual("-fextended-identifiers, -freg-struct-return, -fsync-libcalls, \
        -fbuiltin-<...>",
        "What Keel always does"),
    value("-R <DIR>", "gcc drops it too, on Linux; -Wl,-rpath sets a run path", |_, _| Ok(())),
    value("-d<LETTERS>", "As in gcc, another compiler's option, such as -dynamic, gets a warning; gcc's own dumps are refused", actions::dump_letters),
    only("-fstack-reuse=<X>", "Only 'all', the default", &["all"]),
    only("-fpatchable-function-entry=<X>", "Only 0", &["0", "0,0"]),
    usual("-finline-atomics, -mglibc", "The same"),
    usual("-m64", "The same").on(&["x86_64", "sparc64"]),
    ignore("-momit-leaf-frame-pointer", "With -fno-omit-frame-pointer, every function keeps it").on(&["x86_64", "aarch64"]),
    only("-mharden-sls=<X>", "Only 'none'", &["none"]).on(&["x86_64", "aarch64"]),
    usual("-mieee-fp, -mlong-double-80, -m128bit-long-double, -mtls-direct-seg-refs",
        "What Keel always does").on(&["x86_64"]),
    ignore("-m8bit-idiv, -maccumulate-outgoing-args, -malign-double, -malign-functions=<X>, -malign-jumps=<X>, -malign-loops=<X>, \
        -malign-stringops, -mavx256-split-unaligned-load, -mavx256-split-unaligned-store, -mbranch-cost=<X>, -mdispatch-scheduler, \
        -mfancy-math-387, -minline-all-stringops, -minline-stringops-dynamically, -mmemcpy-strategy=<X>, -mmemset-strategy=<X>, \
        -mmove-max=<X>, -mstore-max=<X>, -mno-default, -mprefer-avx128, -mprefer-vector-width=<X>, -mpush-args, -mrecip, -mrecip=<X>, \
        -mrelax-cmpxchg-loop, -mstringop-strategy=<X>, -mstv, -mtune-ctrl=<X>, -mveclibabi=<X>, -mvzeroupper, -msse2avx, \
        -mdirect-extern-access, -mskip-rax-setup",
        "They only tune for speed").on(&["x86_64"]),
    ignore("-mfentry, -mfentry-name=<X>, -mfentry-section=<X>, -mnop-mcount, -mrecord-mcount", "They matter only with -pg, and are refused with it").on(&["x86_64"]),
    ignore("-mcall-ms2sysv-xlogues, -mrecord-return, -mindirect-branch-cs-prefix",
        "They matter only with what is refused").on(&["x86_64"]),
    ignore("-mmitigate-rop, -mmpx, -mpcommit", "gcc 12 ignores them too").on(&["x86_64"]),
    ignore("-mmwait", "It has no macro, and a call of its intrinsics is an error").on(&["x86_64"]),
    only("-mlarge-data-threshold=<X>", "Only 65536, the default", &["65536"]).on(&["x86_64"]),
    only("-mfpmath=<X>", "Only 'sse'", &["sse"]).on(&["x86_64"]),
    only("-masm=<X>", "Only 'att'", &["att"]).on(&["x86_64"]),
    only("-mabi=<X>", "Only 'sysv'", &["sysv"]).on(&["x86_64"]),
    only("-malign-data=<X>", "Only 'abi' or 'compat'", &["abi", "compat"]).on(&["x86_64"]),
    only("-maddress-mode=<X>", "Only 'long'", &["long"]).on(&["x86_64"]),
    only("-mstack-protector-guard=<X>", "Only 'tls'", &["tls"]).on(&["x86_64"]),
    only("-mindirect-branch=<X>, -mfunction-return=<X>", "Only 'keep'", &["keep"]).on(&["x86_64"]),
    only("-minstrument-return=<X>", "Only 'none'", &["none"]).on(&["x86_64"]),
    usual("-mlittle-endian", "What Keel always does").on(&["aarch64"]),
    ignore("-moutline-atomics", "Atomics are always in line").on(&["aarch64"]),
    ignore("-mlow-precision-div, -mlow-precision-recip-sqrt, -mlow-precision-sqrt, -moverride=<X>, -mpc-relative-literal-loads, \
        -mverbose-cost-dump, -msve-vector-bits=<X>",
        "They only tune for speed").on(&["aarch64"]),
    usual("-mfix-cortex-a53-843419", "The linker is always asked to").on(&["aarch64"]),
    only("-mabi=<X>", "Only 'lp64'", &["lp64"]).on(&["aarch64"]),
    only("-mstack-protector-guard=<X>", "Only 'global'", &["global"]).on(&["aarch64"]),
    usual("-mfpu, -mhard-float, -msoft-quad-float, -mlong-double-128, -mptr64, -mstack-bias, -mapp-regs",
        "What Keel always does").on(&["sparc64"]),
    ignore("-mcbcond, -mfmaf, -mfsmuld, -mpopc, -msubxc, -mlra, -mrelax, -muser-mode, -mstd-struct-return, -mdebug=<X>",
        "They only permit instructions, or are for 32-bit code").on(&["sparc64"]),
    only("-mcmodel=<X>", "Only medlow, medmid or medany: the code runs at any address", &["medlow", "medmid", "medany"]).on(&["sparc64"]),
    only("-mmemory-model=<X>", "Only 'default' or 'tso'", &["default", "tso"]).on(&["sparc64"]),
];

#[rustfmt::skip]
const REFUSED: &[Row] = &[
    refuse("-fstack-limit, -fstack-limit-register=<X>, -fstack-limit-symbol=<X>, \
        -fsplit-stack, -fharden-compares, -fharden-conditional-branches, -fanalyzer, -fanalyzer-<...>",
        "Checks and hardening"),
    refuse("-fopenacc, -fgnu-tm, -fnon-call-exceptions, -fcond-mismatch, \
        -fstrict-volatile-bitfields, \
        -fpermitted-flt-eval-methods=<X>, -fgimple, -fbuilding-libgcc, -flive-patching, -flive-patching=<X>, \
        -fmax-include-depth=<X>, -fdebug-cpp, -fcheck-pointer-bounds, -fchkp-<...>, -fcilkplus, -fmudflap<...>, \
        -A<...>, --assert<...>, -remap, \
        -posix",
        "Meaning"),
    refuse("-fpcc-struct-return, -fsso-struct=<X>, -fleading-underscore, \
        -fcall-saved-<...>, -fcall-used-<...>, -finhibit-size-directive, -mbionic, -mmusl, -muclibc, -mandroid, \
        -symbolic, --symbolic",
        "ABI"),
    refuse("-profile, -fprofile-<...>, -fauto-profile, -fauto-profile=<X>, -finstrument-functions-exclude-<...>",
        "Profiles"),
    refuse("-gdwarf64, -gtoggle, -gbtf<...>, -gctf<...>, -gstabs<...>, -gcoff<...>, -gvms<...>, -gxcoff<...>, \
        -aux-info<...>, -dump<...>, --dump<...>, -time, -time=<X>, --time, -print-sysroot-headers-suffix, --target-help, --output-pch=<X>, -fcallgraph-info, \
        -fcallgraph-info=<X>, -fdump-<...>, -fsave-optimization-record",
        "Other outputs"),
    refuse("-wrapper, -iplugindir=<X>, -imultilib<...>, -imultiarch<...>, -F<...>, \
        -fplugin-arg-<...>, -fdbg-cnt<...>, -fdisable-<...>, -fenable-<...>, -fself-test=<X>",
        "They reach into gcc itself"),
    refuse("-fhelp<...>, -ftarget-help, -fversion, -version, -Z, -tno-android-<...>, -flinker-output=<X>, \
        -fltrans<...>, -fwpa<...>, -fresolution=<X>, -fada-spec-parent=<X>, -static-libmpx<...>",
        "They are for gcc's own programs, or other systems"),
    refuse("-m32", "Other ABIs").on(&["x86_64", "sparc64"]),
    refuse("-mlong-double-64", "The same").on(&["x86_64", "sparc64"]),
    refuse("-msoft-float", "The same").on(&["sparc64"]),
    refuse("-mstack-protector-guard-<...>", "The same").on(&["x86_64", "aarch64"]),
    refuse("-m16, -mx32, -miamcu, -m96bit-long-double, -mlong-double-128, -mregparm=<X>, -mrtd, -msseregparm, \
        -mvect8-ret-in-mem, -mforce-drap, -mcld, -mpc32, -mpc64, -mpc80, -mintel-syntax, -mneeded, \
        -mdump-tune-features, -mfused-madd",
        "The same").on(&["x86_64"]),
    refuse("-mcet-switch, -mmanual-endbr, -mforce-indirect-call, -mindirect-branch-register, -mstack-arg-probe",
        "Hardening").on(&["x86_64"]),
    refuse("-m3dnow, -m3dnowa, -mamx-bf16, -mamx-int8, -mamx-tile, -mavx5124fmaps, -mavx5124vnniw, -mavx512bf16, -mavx512bitalg, \
        -mavx512er, -mavx512fp16, -mavx512ifma, -mavx512pf, -mavx512vbmi, -mavx512vbmi2, -mavx512vp2intersect, -mavx512vpopcntdq, \
        -mcldemote, -mclzero, -menqcmd, -mfma4, -mgfni, -mhle, -mhreset, -mkl, -mlwp, -mmovdir64b, -mmovdiri, -mmwaitx, -mpconfig, \
        -mprefetchwt1, -mptwrite, -mserialize, -msgx, -mshstk, -msse5, -mtbm, -mtsxldtrk, -muintr, -mwbnoinvd, -mwidekl, -mxop",
        "Instruction sets whose intrinsics are missing").on(&["x86_64"]),
    refuse("-mbig-endian, -mstrict-align, -mfix-cortex-a53-835769, -mtrack-speculation, -mtls-size=<X>",
        "ABI and hardening").on(&["aarch64"]),
    refuse("-mflat, -mv8plus, -mhard-quad-float, -mptr32, -mfaster-structs, -munaligned-doubles, -mvis, -mvis2, -mvis3, -mvis4, -mvis4b, \
        -mfix-<...>",
        "ABI, instruction sets and errata").on(&["sparc64"]),
];
