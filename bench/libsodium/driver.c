/* Ciphers, hashes and public-key operations: driver WORKLOAD SCALE. */
#include "../support/driver.h"
#include "sodium.h"

enum { SIZE = 1 << 14 };
static unsigned char data[SIZE + 64], key[64], nonce[32];

static void chacha(void) {
    for (int i = 0; i < 2000; i++)
        crypto_aead_chacha20poly1305_ietf_encrypt(data, NULL, data, SIZE, NULL, 0, NULL, nonce, key);
}

static void salsa(void) {
    for (int i = 0; i < 2000; i++) crypto_secretbox_easy(data, data, SIZE, nonce, key);
}

static void aes(void) {
    require(crypto_aead_aes256gcm_is_available(), "finding AES instructions");
    for (int i = 0; i < 2000; i++)
        crypto_aead_aes256gcm_encrypt(data, NULL, data, SIZE, NULL, 0, NULL, nonce, key);
}

static void blake(void) {
    for (int i = 0; i < 2000; i++) crypto_generichash(data, 64, data, SIZE, NULL, 0);
}

static void sha(void) {
    for (int i = 0; i < 500; i++) crypto_hash_sha512(data, data, SIZE);
}

static void argon(void) {
    int failed = crypto_pwhash(data, 32, "password", 8, nonce, 8, 1 << 23, crypto_pwhash_ALG_ARGON2ID13);
    require(!failed, "crypto_pwhash");
}

static void sign(void) {
    unsigned char public[32], secret[64];
    crypto_sign_seed_keypair(public, secret, key);
    for (int i = 0; i < 200; i++) {
        crypto_sign_detached(data, NULL, data + 64, 64, secret);
        require(crypto_sign_verify_detached(data, data + 64, 64, public) == 0, "verifying");
    }
}

int main(int argc, char **argv) {
    static const struct { const char *name; void (*run)(void); } workloads[] = {
        {"chacha", chacha}, {"salsa", salsa}, {"aes", aes},   {"blake", blake},
        {"sha", sha},       {"argon", argon}, {"sign", sign},
    };
    require(argc == 3 && sodium_init() >= 0, "starting");
    for (size_t at = 0; at < sizeof key; at++) key[at] = next_random();
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        for (int round = atoi(argv[2]); round > 0 && strcmp(argv[1], workloads[i].name) == 0; round--)
            workloads[i].run();
    printf("sum %lx\n", sample(0, data, SIZE));
    return 0;
}
