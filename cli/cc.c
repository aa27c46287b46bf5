/* pixmesh cc: translates each C file into a temporary one, compiles that, and links the results. */
#include "cli/toolchain/compiler_arguments.h"
#include "cli/toolchain/dialect.h"
#include "cli/translation.h"

#include <libgen.h>

static const px_parameter options[] = {PX_CHOICE_OF_TRANSLATION, {0}};

typedef struct {
    px_words words; /* as the user gave them */
    px_error *error;
    px_toolchain tools;
    px_translation_request request;
    px_compiler_arguments arguments;
    px_dialect dialect;
    px_words kernels;      /* object files */
    px_words cuda_runtime; /* the linker's flags for it */
    bool links;
    px_lines loops; /* of the first source, that run on the target */
    size_t sources; /* translated so far */
} build;

/* Adds the user's arguments that have any of those uses, in their order. */
static void add_arguments(build *b, px_words *words, int uses) {
    PX_EACH(a, b->arguments) {
        if (!(a->uses & uses))
            continue;
        if (a->language)
            px_add_words(&b->tools, words, "-x", a->language, a->text, "-x", "none", NULL);
        else
            px_add_words(&b->tools, words, a->text, NULL);
    }
}

static bool has_arguments(const build *b, int uses) {
    PX_EACH(a, b->arguments)
        if (a->uses & uses)
            return true;
    return false;
}

/* The flags with which a source is both read and compiled. Its translation lies elsewhere, so its
 * own folder is named as the first place for headers, unless `path` is NULL. */
static px_words flags_for(build *b, const char *path) {
    px_words words = {0};
    px_add_words(&b->tools, &words, "-ffp-contract=off", NULL);
    if (path)
        px_add_words(&b->tools, &words, "-iquote",
                     dirname((char *)px_sprint(&b->tools.arena, "%s", path)), NULL);
    if (b->request.target->needs_openmp)
        px_add_words(&b->tools, &words, "-fopenmp", NULL);
    add_arguments(b, &words, PX_FOR_COMPILER);
    px_add_words(&b->tools, &words, "-I", b->tools.headers, NULL);
    return words;
}

static void list_loops(build *b, const px_translation *t) {
    PX_EACH(d, t->loops)
        if (b->sources == 0 && (d->fate == PX_REPLACED || d->fate == PX_ENCLOSES))
            PX_ADD(&b->tools.arena, b->loops, d->site->position.line);
    b->sources++;
}

/* Gives the file to compile in the source's place. */
static const char *translate_source(build *b, const char *path, px_error *error) {
    b->dialect.flags = flags_for(b, path);
    b->request.c = (px_c_request){.path = path};
    if (!px_consult_compiler(&b->tools, &b->dialect, &b->request.c, true, error))
        return NULL;

    /* That folder then serves the headers' own includes too, which it should not. */
    if (!px_check_same_headers(&b->tools, flags_for(b, NULL), &b->request.c, error))
        return NULL;

    if (b->request.target->needs_cuda && px_packs_structs(&b->dialect))
        b->request.c.compiler.obstacle =
            "the compiler packs structs, as with -fpack-struct, and nvcc does not";

    px_translation t;
    const char *result = NULL;
    if (px_translate_file(&b->request, &t, error) && px_report_refusals(&t, true, error)) {
        list_loops(b, &t);
        const char *text = px_write_translation(&t, error);
        if (text == t.file.source.text)
            result = path;
        else if (text)
            result = px_write_temporary(&b->tools, path, text, error);
    }
    px_arena_free(&t.arena);
    return result;
}

/* `make` must be told of the user's file, and not of the temporary one. */
static bool write_dependencies(build *b, const char *path, px_error *error) {
    px_words words = flags_for(b, path);
    add_arguments(b, &words, PX_FOR_MAKE | PX_FOR_OUTPUT);
    px_add_words(&b->tools, &words, "-fsyntax-only", "-w", "-x", "c", path, NULL);
    return px_run_compiler(words, NULL, error);
}

/* If the program is to be linked, a temporary object takes the source's place in the arguments. */
static bool compile(build *b, px_compiler_argument *source, const char *translated,
                    px_error *error) {
    const char *path = source->text;
    px_words words = flags_for(b, path);
    add_arguments(b, &words, b->links ? 0 : PX_FOR_STAGE | PX_FOR_LISTING | PX_FOR_OUTPUT);
    px_add_words(&b->tools, &words, "-x", "c", translated, NULL);
    if (b->links) {
        *source =
            (px_compiler_argument){px_temporary_path(&b->tools, "object.o", error), PX_SOURCE};
        if (!source->text)
            return false;
        px_add_words(&b->tools, &words, "-c", "-o", source->text, NULL);
    }

    if (has_arguments(b, PX_FOR_MAKE) && !write_dependencies(b, path, error))
        return false;
    return px_run_compiler(words, NULL, error);
}

static bool link_program(build *b, px_error *error) {
    const px_target *target = b->request.target;
    px_words words = {0};
    add_arguments(b, &words, PX_SOURCE | PX_FOR_LINKER | PX_FOR_OUTPUT);
    px_add_all(&b->tools, &words, b->kernels);
    if (target->needs_library)
        px_add_words(&b->tools, &words, "-L", b->tools.libraries, "-Xlinker", "-rpath", "-Xlinker",
                     b->tools.libraries, "-lpixmesh", PX_LIBRARY_NEEDS, NULL);
    px_add_all(&b->tools, &words, b->cuda_runtime);
    px_add_words(&b->tools, &words, "-lm", target->needs_openmp ? "-fopenmp" : NULL, NULL);
    return px_run_compiler(words, NULL, error);
}

/* nvcc sees only the file's kernels, since the user's C need not be C++. */
static bool compile_kernels(build *b, const char *translated, px_error *error) {
    const char *object = px_temporary_path(&b->tools, "kernels.o", error);
    px_words words = {0};
    px_add_words(&b->tools, &words, "-x", "cu", "-std=c++17", "-O3", "--fmad=false", "-w",
                 "-Xcompiler", "-fopenmp,-fPIC,-ffp-contract=off,-fno-strict-aliasing",
                 "-DPIXMESH_KERNELS_ONLY", "-I", b->tools.headers, "-c", translated, "-o", object,
                 NULL);

    /* Left alone, nvcc builds for its oldest GPU, and leaves the others to a driver that may be too
     * old to compile for them. This has code for every family, and PTX for those to come. */
    if (has_arguments(b, PX_FOR_NVCC))
        add_arguments(b, &words, PX_FOR_NVCC);
    else
        px_add_words(&b->tools, &words, "-arch=all-major", "--threads=0", NULL);

    PX_ADD(&b->tools.arena, b->kernels, object);
    return object && px_run_nvcc(words, NULL, error);
}

static bool check_arguments(build *b, px_error *error) {
    const px_target *target = b->request.target;

    /* Only the sources count as inputs: a flag may well name the output, as -MT does. */
    px_words sources = {0};
    add_arguments(b, &sources, PX_SOURCE);
    PX_EACH(a, b->arguments) {
        if (a->uses == PX_FOR_LINKER && strcmp(px_extension(a->text), "C") == 0)
            fprintf(stderr,
                    "pixmesh: note: a compiler takes %s for C++, so its loops are not translated; "
                    "end its name in .c\n",
                    a->text);
        if (a->uses == PX_FOR_OUTPUT && !px_spares_inputs(a->text, sources, 0, error))
            return false;
    }

    if (!target->needs_cuda && has_arguments(b, PX_FOR_NVCC))
        fprintf(stderr, "pixmesh: note: a GPU's architecture has no effect on the target %s\n",
                target->name);
    if (sources.count == 0 && !b->links)
        return px_misuse(error, "there is no .c file to compile");
    if (target->needs_cuda && !b->links)
        return px_misuse(
            error,
            "--target %s makes two objects from each file, so compile and link in one command",
            target->name);
    return true;
}

static bool carry_out(void *context) {
    build *b = context;
    px_error *error = b->error;
    if (!px_toolchain_open(&b->tools, error) ||
        !px_sort_arguments(&b->tools, b->words, &b->arguments, error))
        return false;
    b->links = !has_arguments(b, PX_FOR_STAGE);
    if (!check_arguments(b, error))
        return false;
    bool needs_cuda = b->request.target->needs_cuda;
    if (needs_cuda && !px_add_cuda_runtime(&b->tools, &b->cuda_runtime, error))
        return false;

    /* All the files are translated before any is compiled, so a refusal leaves no objects behind.
     */
    const char **translated = PX_NEW(&b->tools.arena, const char *, b->arguments.count);
    for (size_t i = 0; i < b->arguments.count; i++) {
        if (b->arguments.items[i].uses != PX_SOURCE)
            continue;
        translated[i] = translate_source(b, b->arguments.items[i].text, error);
        if (!translated[i])
            return false;
    }

    for (size_t i = 0; i < b->arguments.count; i++) {
        px_compiler_argument *a = &b->arguments.items[i];
        bool has_kernels = needs_cuda && translated[i] && translated[i] != a->text;
        if (has_kernels && !compile_kernels(b, translated[i], error))
            return false;
        if (translated[i] && !compile(b, a, translated[i], error))
            return false;
    }
    return !b->links || link_program(b, error);
}

static bool cc(px_command_line *line, px_error *error) {
    if (line->inputs.count == 0)
        return px_misuse(error, "which files? Usage: pixmesh %s", line->synopsis->usage);

    build b = {line->inputs, error};
    bool ok = px_choose_translation(line, options, &b.request, error) &&
              px_arena_run(&b.tools.arena, carry_out, &b, error);
    px_toolchain_clear(&b.tools);
    px_arena_free(&b.tools.arena);
    return ok;
}

bool px_build_for_viewing(px_words arguments, const char *machine, px_arena *arena, px_lines *loops,
                          px_error *error) {
    px_command_line line = {.values[PX_MACHINE] = {&machine, machine ? 1 : 0}};
    build b = {arguments, error};
    bool ok = px_choose_translation(&line, options, &b.request, error);
    b.request.keeps_source = true;
    ok = ok && px_arena_run(&b.tools.arena, carry_out, &b, error);
    px_toolchain_clear(&b.tools);

    PX_EACH(number, b.loops)
        PX_ADD(arena, *loops, *number);
    px_arena_free(&b.tools.arena);
    return ok;
}

const px_command px_command_cc = {
    "  pixmesh cc -O2 examples/loops/heat.c -o heat && ./heat\n"
    "  PIXMESH_MESH=16x16 PIXMESH_REPORT=report.json ./heat\n",
    options,
    .takes_no_program = true,
    .takes_inputs = true,
    .passes_options_on = true,
    .run = cc,
};
