/* Between the WebAssembly module and the page's worker, in viewer/web/page/worker/.
 *
 * The module answers by building a JavaScript value, piece by piece:
 *
 *     px_open_list("layers");
 *     px_put_string(NULL, "picture");      {layers: ["picture"], zoom: 2}
 *     px_close();
 *     px_put_number("zoom", 2);
 */
#ifndef PX_VIEWER_WEB_MODULE_BOUNDARY_H
#define PX_VIEWER_WEB_MODULE_BOUNDARY_H

#include <stdbool.h>
#include <stddef.h>

/* Each takes the function's name in JavaScript. The linter reads these files as the host's. */
#ifdef __wasm__
#define PX_IMPORT(name) __attribute__((import_module("page"), import_name(#name)))
#define PX_EXPORT(name) __attribute__((export_name(#name)))
#else
#define PX_IMPORT(name)
#define PX_EXPORT(name)
#endif

/* `key` is NULL within a list. A NULL text becomes null. */
PX_IMPORT(putString) void px_put_string(const char *key, const char *text);
PX_IMPORT(putNumber) void px_put_number(const char *key, double number);
PX_IMPORT(putFlag) void px_put_flag(const char *key, bool flag);
PX_IMPORT(putBytes) void px_put_bytes(const char *key, const void *bytes, size_t count);
PX_IMPORT(openList) void px_open_list(const char *key);
PX_IMPORT(openObject) void px_open_object(const char *key);
PX_IMPORT(close) void px_close(void);

#endif
