/* What a check finds in an assembly file or a pipeline. */
#ifndef PX_ISA_DIAGNOSTIC_H
#define PX_ISA_DIAGNOSTIC_H

#include "base/arena.h"

enum { PX_MOST_DIAGNOSTICS = 100 };

typedef struct {
    bool is_error;
    px_remark remark;
    size_t start, end; /* the bytes that the fix replaces */
    const char *fix;   /* NULL unless there is just one that makes sense */
} px_diagnostic;

typedef PX_VECTOR(px_diagnostic) px_diagnostics;

#endif
