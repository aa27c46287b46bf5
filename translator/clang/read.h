/* The C front end's one entry point. The CLI finds it by name, in a module that it loads. */
#ifndef PX_TRANSLATOR_CLANG_READ_H
#define PX_TRANSLATOR_CLANG_READ_H

#include "translator/ir/source.h"

px_c_reader px_read_c;

#endif
