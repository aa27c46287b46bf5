/* The commands, in the order of `pixmesh --help`. Those that draw need Cairo, Graphviz or SDL, so
 * each is a module of its own name, which cmake/Modules.cmake makes from cli/module.c. */
#include "cli/cli.h"

#define IN_A_MODULE NULL

const px_synopsis px_commands[] = {
    {"run", "run PROGRAM INPUT... -o FILE", "run on the mesh, and print where the cycles went",
     &px_command_run},
    {"list", "list [PROGRAM|MACHINE]", "name the kernels and machines, or one program's parameters",
     &px_command_list},
    {"show", "show PROGRAM [INPUT]",
     "print its commented assembly, which runs again as a .pxs file", &px_command_show},
    {"sweep", "sweep PROGRAM [INPUT] --vary NAME=A,B,C ... -o TABLE.csv",
     "run every combination, fit the growth, and plot it", IN_A_MODULE},
    {"claims", "claims -o DIR", "test the O(M+N) resampling claim, and write a report",
     IN_A_MODULE},
    {"check", "check FILE",
     "diagnose a program without running it; for C, give each loop's verdict and reason",
     &px_command_check},
    {"translate", "translate FILE -o OUT",
     "write C: a file's loops for a target, or any program for libpixmesh, HLS or Verilog",
     &px_command_translate},
    {"cc", "cc [--target NAME] [--auto] CC-ARGUMENTS...",
     "translate, compile and link C; other arguments go to the compiler", &px_command_cc},
    {"debug", "debug PROGRAM INPUT...",
     "step forwards and back in the terminal; commands come from standard input",
     &px_command_debug},
    {"view", "view [PROGRAM INPUT...]",
     "watch the data move, in a window or a file; alone, it offers seven lessons", IN_A_MODULE},
    {"graph", "graph PROGRAM [INPUT...] [-o FILE]",
     "draw it as operators and planes, with each one's cycles and moves", IN_A_MODULE},
    {"web", "web -o DIR", "write the lessons and an editor as a page for any browser",
     &px_command_web},
    {0}};
