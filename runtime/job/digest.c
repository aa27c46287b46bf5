/* The digest in a row's fingerprint. Stored tables hold these, so they must never change. */
#include "isa/assembly.h"
#include "runtime/job/row.h"
#include "simulator/keys.h"

#include <inttypes.h>
#include <stdlib.h>

uint64_t px_digest_word(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    digest = (digest ^ digest >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return digest ^ digest >> 32;
}

/* A word at a time, since each run's images pass through here. */
static uint64_t digest_bytes(uint64_t digest, const char *bytes, size_t length) {
    uint64_t word;
    size_t at = 0;
    for (; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        digest = px_digest_word(digest, word);
    }

    word = 0;
    memcpy(&word, bytes + at, length - at);
    return px_digest_word(px_digest_word(digest, word), length);
}

uint64_t px_digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, strlen(text));
}

static uint64_t digest_size(uint64_t digest, px_size size) {
    return px_digest_word(px_digest_word(digest, (uint64_t)size.width), (uint64_t)size.height);
}

uint64_t px_digest_store(uint64_t digest, const px_store *store) {
    digest = digest_size(px_digest_text(digest, px_types[store->type].name), store->size);
    return digest_bytes(digest, store->elements, px_store_bytes(store));
}

uint64_t px_digest_run(const px_run *run, int schema, px_array_set inputs) {
    char *listing = px_print_program(run->program);
    uint64_t digest = px_digest_text(0, listing ? listing : "");
    free(listing);

    for (const px_machine_key *key = px_machine_keys; key->parameter.name; key++)
        if (key->schema <= schema && px_machine_has(&run->machine, key))
            digest = px_digest_word(digest, px_f64_bits(px_machine_get(&run->machine, key)));
    digest = digest_size(digest_size(digest, run->mesh), run->frame);
    digest = px_digest_word(digest, px_f64_bits(run->options[PX_OPTION_MAX_CYCLES].real));

    for (size_t i = 0; i < run->program->arrays.count; i++) {
        const px_store *store = &run->stores[i];
        if (run->program->arrays.items[i].role != PX_ROLE_INPUT || !(inputs >> i & 1))
            continue;
        digest = px_digest_store(digest, store);
    }
    return digest;
}

px_fingerprint px_make_fingerprint(int version, uint64_t digest) {
    px_fingerprint fingerprint;
    snprintf(fingerprint.text, sizeof fingerprint.text, "v%d-%0*" PRIx64, version,
             PX_FINGERPRINT_DIGITS, digest >> (64 - 4 * PX_FINGERPRINT_DIGITS));
    return fingerprint;
}
