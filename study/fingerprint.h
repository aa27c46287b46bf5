/* The `setup` cell of a row, such as v4-3fa94c07e1b8: the version of the table's format, and a
 * digest of all that the row's numbers depend on. */
#ifndef PX_STUDY_FINGERPRINT_H
#define PX_STUDY_FINGERPRINT_H

#include "study/sweep.h"

/* Of what a prepared job really uses: its instructions, machine, mesh and decoded inputs. So no
 * list of files is needed, and no file can be forgotten. */
px_fingerprint px_fingerprint_job(const px_job *job, const px_laboratory *lab,
                                  const px_trial *trial);
/* For a run that could not even be prepared. */
px_fingerprint px_fingerprint_failure(const char *message);

/* The format version of a cell that holds a fingerprint; 0 for any other text. */
int px_fingerprint_version(const char *cell);

/* Version 3 had the same digests as today's, and fewer columns. */
px_fingerprint px_fingerprint_v3(px_fingerprint current);
/* What version 2 gave the job. Empty if that version would have counted its cycles otherwise. */
px_fingerprint px_fingerprint_v2(const px_job *job);
/* Version 1 gave every row the same one, made from the fixed settings and the files they name. */
px_fingerprint px_fingerprint_v1(const px_sweep *sweep);

/* Reads all of the footage, for the laboratory's `footage_digest`. */
bool px_digest_footage(const px_footage *footage, uint64_t *digest, px_error *error);

#endif
