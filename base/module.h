/* Loading a large library takes longer than most runs. So the code that calls one is a *module*: a
 * file lib/pixmesh/libNAME.so.0, which is opened when it is first needed, and never closed.
 *
 * A module has its own copy of what it uses from the rest, and exports one table of functions. */
#ifndef PX_BASE_MODULE_H
#define PX_BASE_MODULE_H

/* Defines that table: PX_MODULE(px_codec) = {...}; */
#define PX_MODULE(type) __attribute__((visibility("default"))) const type px_module

#endif
