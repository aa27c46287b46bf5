/* A run as a row of a sweep's table. Its columns are the numbers of its report, named by their
 * dotted paths, and its `setup` is a fingerprint of all that those numbers depend on. */
#ifndef PX_RUNTIME_JOB_ROW_H
#define PX_RUNTIME_JOB_ROW_H

#include "runtime/job/job.h"

enum { PX_TABLE_VERSION = 4, PX_FINGERPRINT_DIGITS = 12 };

/* Every table begins with these, in this order, whether or not its reports have them. It ends with
 * NULL, and never changes: it is how a table of any version is recognised. */
extern const char *const px_leading_columns[];

/* A flat object: the leading columns, and then the report's further ones by name. The report may be
 * NULL. NULL if memory ran out. */
json_t *px_report_columns(const json_t *report);
/* The same for a report that has every part. It lacks only what programs report of themselves. */
json_t *px_usual_columns(void);

/* Such as v4-3fa94c07e1b8: the version of the table's format, and a digest. */
typedef struct {
    char text[16];
} px_fingerprint;

px_fingerprint px_make_fingerprint(int version, uint64_t digest);

/* Of what a prepared run really uses: its instructions, machine, mesh and decoded inputs. It leaves
 * out the machine keys that came after `schema`, and the inputs that are not in `inputs`. */
uint64_t px_digest_run(const px_run *run, int schema, px_array_set inputs);
/* Each of these adds something to a digest. */
uint64_t px_digest_word(uint64_t digest, uint64_t word);
uint64_t px_digest_text(uint64_t digest, const char *text);
uint64_t px_digest_store(uint64_t digest, const px_store *store);

#endif
