/* Makes a module of the command PX_COMMAND. It has its own copy of all that the command uses, and
 * shares nothing with the program but the words that it is given. */
#include "base/module.h"

#include "cli/cli.h"

static int invoke(const px_synopsis *synopsis, char **words, bool wants_help) {
    return px_invoke(synopsis, &PX_COMMAND, words, wants_help);
}

PX_MODULE(px_command_module) = {invoke};
