/* A *measure* names a number that a run has at its present moment. Captions quote measures, and
 * exercises are marked by them:
 *
 *     moves      cycles.io      cycles in travel east      sum at 3,4
 *     resample.lost percent of resample.sent
 */
#ifndef PX_VIEWER_DEBUGGER_MEASURE_H
#define PX_VIEWER_DEBUGGER_MEASURE_H

#include "viewer/debugger/session.h"

bool px_measure(const px_session *s, const char *measure, double *value, px_error *error);
/* 1,250 or 18.1 */
px_string px_format_measure(double value);

/* Puts its value for each {measure} in the text, and one brace for {{ or }}. A measure that cannot
 * be taken becomes a question mark, and makes this fail. */
bool px_fill_in(const px_session *s, const char *text, px_passage *filled, px_error *error);

#endif
