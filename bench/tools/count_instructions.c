/* A qemu plugin that logs how many instructions a program with one thread executes.
   Debian ships no qemu-plugin.h, so this declares what it uses of version 1 of that interface. */
#include <stdint.h>
#include <stdio.h>

struct block;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int flags, void *);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *);
size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_outs(const char *);

int qemu_plugin_version = 1;

static size_t count;

static void executed(unsigned cpu, void *length) { count += (size_t)length; }

static void translated(uint64_t id, struct block *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void exited(uint64_t id, void *unused) {
    char line[64];
    snprintf(line, sizeof line, "summary: %zu\n", count);
    qemu_plugin_outs(line);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, exited, NULL);
    return 0;
}
