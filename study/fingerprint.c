#include "study/fingerprint.h"

#include "base/arena.h"
#include "simulator/keys.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static const uint64_t fnv_start = UINT64_C(0xCBF29CE484222325);

int px_fingerprint_version(const char *cell) {
    if (cell[0] != 'v' || cell[1] < '1' || cell[1] > '9' || cell[2] != '-')
        return 0;

    const char *digits = cell + 3;
    bool is_digest = strspn(digits, "0123456789abcdef") == PX_FINGERPRINT_DIGITS &&
                     !digits[PX_FINGERPRINT_DIGITS];
    return is_digest ? cell[1] - '0' : 0;
}

px_fingerprint px_fingerprint_job(const px_job *job, const px_laboratory *lab,
                                  const px_trial *trial) {
    const px_run *run = &job->run;
    if (!lab->footage)
        return px_make_fingerprint(PX_TABLE_VERSION, px_digest_run(run, INT_MAX, PX_EVERY_ARRAY));

    uint64_t of_footage = lab->footage_digest;
    const char *clips[PX_MOST_ARRAYS];
    px_footage footage = px_trial_footage(lab, trial, job, clips);
    px_error error;
    if (px_trial_input(trial, job) && !px_digest_footage(&footage, &of_footage, &error))
        return px_fingerprint_failure(error.message);

    /* The other inputs hold whichever frame the job has come to. */
    px_array_set files = 0;
    for (size_t i = 0; i < run->program->arrays.count; i++)
        if (px_is_supplied(&run->program->arrays.items[i]) && !px_is_added_input(job, i))
            files |= UINT64_C(1) << i;
    return px_make_fingerprint(PX_TABLE_VERSION,
                               px_digest_word(px_digest_run(run, INT_MAX, files), of_footage));
}

bool px_digest_footage(const px_footage *footage, uint64_t *digest, px_error *error) {
    *digest = footage->count ? 0 : (uint64_t)footage->range.end - (uint64_t)footage->range.first;
    bool ok = true;
    for (size_t i = 0; ok && i < footage->count; i++) {
        px_clip *clip = px_clip_open(footage->paths[i], footage->range, error);
        ok = clip != NULL;
        for (px_image *frame; ok && (ok = px_clip_next(clip, &frame, error)) && frame;) {
            *digest = px_digest_store(px_digest_word(*digest, i), &frame->store);
            px_image_free(frame);
        }
        px_clip_close(clip);
    }
    return ok;
}

px_fingerprint px_fingerprint_failure(const char *message) {
    return px_make_fingerprint(PX_TABLE_VERSION, px_digest_text(0, message));
}

px_fingerprint px_fingerprint_v3(px_fingerprint current) {
    current.text[1] = '3';
    return current;
}

/* Version 2 knew only the machines of schema 1. */
static bool is_of_schema_1(const px_machine *machine) {
    px_machine ideal = *machine;
    px_idealise(&ideal);
    for (const px_machine_key *key = px_machine_keys; key->parameter.name; key++)
        if (px_machine_has(machine, key) &&
            px_machine_get(machine, key) != px_machine_get(&ideal, key))
            return false;
    return true;
}

px_fingerprint px_fingerprint_v2(const px_job *job) {
    bool has_chain = false; /* which version 2 took for a tree */
    PX_EACH(instruction, job->run.program->code)
        has_chain |= px_folds_in_order(px_operation_of(instruction));

    if (has_chain || !is_of_schema_1(&job->run.machine))
        return (px_fingerprint){""};
    return px_make_fingerprint(2, px_digest_run(&job->run, 1, PX_EVERY_ARRAY));
}

/* The rest is version 1, which must go on giving what release 0.1.0 gave. */

static uint64_t fnv(uint64_t hash, const void *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

static bool names_file(const char *text) {
    struct stat status;
    return stat(text, &status) == 0 && S_ISREG(status.st_mode);
}

/* A setting that names a file, with a dot, stands for what the file holds. */
static uint64_t fnv_setting(uint64_t hash, const char *text) {
    enum { LONGEST_FILE = 1 << 30 };
    px_contents file;
    px_error ignored;
    if (!strchr(text, '.') || !names_file(text) ||
        !px_read_file(text, LONGEST_FILE, &file, &ignored))
        return fnv(hash, text, strlen(text) + 1);

    hash = fnv(hash, file.bytes, file.length);
    free(file.bytes);
    return hash;
}

px_fingerprint px_fingerprint_v1(const px_sweep *sweep) {
    static const char *const of_the_host[] = {"threads", "engine", "repeat", NULL};
    uint64_t hash = fnv_setting(fnv_setting(fnv_start, "0.1.0"), sweep->program);
    hash = fnv(hash, &sweep->frame, sizeof sweep->frame);

    for (size_t i = 0; i < sweep->common.count; i++) {
        const px_setting *setting = &sweep->common.items[i];
        if (px_find_name(of_the_host, setting->name) < 0)
            hash = fnv_setting(fnv_setting(hash, setting->name), setting->text);
    }

    if (sweep->lab.input) {
        const px_store *input = &sweep->lab.input->store;
        hash = fnv(hash, &input->size, sizeof input->size);
        hash = fnv(hash, input->elements, px_store_bytes(input));
    }
    return px_make_fingerprint(1, hash);
}
