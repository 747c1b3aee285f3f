/* Authenticated ciphers, hashes and key agreement: driver ciphers|hashes|curves SCALE. */
#include "../support/workloads.h"
#include "mbedtls/chachapoly.h"
#include "mbedtls/ecdh.h"
#include "mbedtls/gcm.h"
#include "mbedtls/sha1.h"
#include "mbedtls/sha256.h"
#include "mbedtls/sha512.h"

enum { SIZE = 1 << 14, KEY = 32, NONCE = 12, TAG = 16, MESSAGES = 150, DIGESTS = 200, AGREEMENTS = 4 };

static unsigned char data[SIZE], key[KEY];

static int fill(void *context, unsigned char *bytes, size_t length) {
    for (size_t at = 0; at < length; at++) bytes[at] = next_random();
    return 0;
}

/* Each tag is the next nonce, so that the last depends on every byte. */
static void ciphers(void) {
    mbedtls_gcm_context aes;
    mbedtls_chachapoly_context chacha;
    mbedtls_gcm_init(&aes);
    mbedtls_chachapoly_init(&chacha);
    int failed = mbedtls_gcm_setkey(&aes, MBEDTLS_CIPHER_ID_AES, key, 8 * KEY);
    failed |= mbedtls_chachapoly_setkey(&chacha, key);
    unsigned char tag[TAG] = {0}, other_tag[TAG];
    for (int i = 0; i < MESSAGES; i++) {
        failed |= mbedtls_gcm_crypt_and_tag(&aes, MBEDTLS_GCM_ENCRYPT, SIZE, tag, NONCE, NULL, 0, data, data, TAG,
                                            other_tag);
        failed |= mbedtls_chachapoly_encrypt_and_tag(&chacha, SIZE, other_tag, NULL, 0, data, data, tag);
    }
    require(!failed, "encrypting");
    mbedtls_gcm_free(&aes);
    printf("sum %lx\n", sample(tag[0], data, SIZE));
}

/* Each digest replaces the start of the message. */
static void hashes(void) {
    for (int i = 0; i < DIGESTS; i++) {
        require(mbedtls_sha1_ret(data, SIZE, data) == 0, "SHA-1");
        require(mbedtls_sha256_ret(data, SIZE, data, 0) == 0, "SHA-256");
        require(mbedtls_sha512_ret(data, SIZE, data, 0) == 0, "SHA-512");
    }
    printf("sum %lx\n", sample(0, data, SIZE));
}

static void agree(mbedtls_ecp_group_id curve) {
    mbedtls_ecdh_context sides[2];
    unsigned char messages[2][4 * KEY], secrets[2][KEY];
    size_t length;
    for (int side = 0; side < 2; side++) mbedtls_ecdh_init(&sides[side]);
    int failed = mbedtls_ecdh_setup(&sides[0], curve);
    failed |= mbedtls_ecdh_make_params(&sides[0], &length, messages[0], sizeof *messages, fill, NULL);
    const unsigned char *offer = messages[0];
    failed |= mbedtls_ecdh_read_params(&sides[1], &offer, offer + length);
    failed |= mbedtls_ecdh_make_public(&sides[1], &length, messages[1], sizeof *messages, fill, NULL);
    failed |= mbedtls_ecdh_read_public(&sides[0], messages[1], length);
    for (int side = 0; side < 2; side++) {
        failed |= mbedtls_ecdh_calc_secret(&sides[side], &length, secrets[side], KEY, fill, NULL);
        mbedtls_ecdh_free(&sides[side]);
    }
    require(!failed && memcmp(secrets[0], secrets[1], KEY) == 0, "agreeing on a key");
    for (int at = 0; at < KEY; at++) printf("%02x", secrets[0][at]);
    printf("\n");
}

static void curves(void) {
    for (int i = 0; i < AGREEMENTS; i++) {
        agree(MBEDTLS_ECP_DP_SECP256R1);
        agree(MBEDTLS_ECP_DP_CURVE25519);
    }
}

int main(int argc, char **argv) {
    static const struct workload workloads[] = {{"ciphers", ciphers}, {"hashes", hashes}, {"curves", curves}, {0}};
    fill(NULL, data, SIZE);
    fill(NULL, key, KEY);
    return run_workload(workloads, argc, argv);
}
