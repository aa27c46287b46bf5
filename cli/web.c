/* pixmesh web: the web page, as a site that opens on the lessons. */
#include "cli/cli.h"
#include "rtl/folder.h"
#include "viewer/web/page.h"

enum { OUTPUT };

static const px_parameter options[] = {
    [OUTPUT] = {"output", PX_PARAMETER_TEXT, "DIR",
                .summary = "the folder for index.html, which needs no other file"},
    {0},
};

static bool web(px_command_line *line, px_error *error) {
    const char *folder = px_option(line, OUTPUT);
    if (!folder || !*folder)
        return px_misuse(error, "web needs a folder to write to: -o DIR");
    if (!px_check_for_page(error) || !px_make_folder(folder, error))
        return false;

    const char *path = px_sprint(&line->arena, "%s/index.html", folder);
    FILE *stream = px_begin_output(path, error);
    if (!stream || !px_write_page(NULL, stream, error) || !px_publish_outputs(error))
        return false;

    printf("Open %s in a browser, or put it on any web server.\n", path);
    return true;
}

const px_command px_command_web = {
    "  pixmesh web -o site\n",
    options,
    .takes_no_program = true,
    .run = web,
};
