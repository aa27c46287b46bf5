/* A table of numbers in a file, as the text that a kernel reads: kernels open no files. */
#ifndef PX_IO_FORMATS_TABLE_H
#define PX_IO_FORMATS_TABLE_H

#include "io/image.h"

/* Whether the text given for a table is a file's name, rather than the numbers themselves. */
bool px_names_table_file(const char *text);
/* Such as "1,2;3,4", for the caller to free. `notes` is as for px_read_image. */
char *px_table_as_text(const char *path, px_text *notes, px_error *error);
/* The same for a table in memory. `what` names it, for the message. */
char *px_table_image_as_text(const px_image *table, const char *what, px_error *error);

#endif
