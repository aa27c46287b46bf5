#include "tests/support/support.h"
#include "translator/clang/read.h"

#include <stdio.h>

static px_arena arena;
static px_c_file file;
static px_error error;

#define PRELUDE                                                                                    \
    "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"            \
    "#include <omp.h>\n"                                                                           \
    "typedef struct { unsigned char red, green, blue; } pixel;\n"                                  \
    "typedef struct { int width; float *data; } image;\n"
#define OPENING "void f(int n, int *a, int *b, pixel *p, image *m) {\n"

/* The linker sends the front end's calls here, so that a test can make memory run out. */
static size_t allocations_left = SIZE_MAX;
static int open_indexes;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_px_arena_take(px_arena *from, size_t count, size_t size);
void *__real_clang_createIndex(int excludes, int displays);
void __real_clang_disposeIndex(void *index);

void *__wrap_px_arena_take(px_arena *from, size_t count, size_t size) {
    if (allocations_left == 0)
        px_arena_give_up(from);
    allocations_left--;
    return __real_px_arena_take(from, count, size);
}

void *__wrap_clang_createIndex(int excludes, int displays) {
    open_indexes++;
    return __real_clang_createIndex(excludes, displays);
}

void __wrap_clang_disposeIndex(void *index) {
    open_indexes--;
    __real_clang_disposeIndex(index);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool read_request(void *request) {
    return px_read_c(request, &arena, &file, &error);
}

static bool read_bytes(const char *bytes, size_t length, bool wants_function) {
    char path[] = "/tmp/pixmesh-front-end-XXXXXX";
    FILE *stream = fdopen(mkstemp(path), "wb");
    REQUIRE(stream && fwrite(bytes, 1, length, stream) == length && fclose(stream) == 0, "no file");
    const char *const flags[] = {"-DLIMIT=9", "-fopenmp", "-Werror", NULL};
    px_c_request request = {px_sprint(&arena, "%s", path), flags, wants_function};
    error = (px_error){0};
    bool done = px_arena_run(&arena, read_request, &request, &error);
    unlink(path);
    return done;
}

static void read_text(const char *text) {
    REQUIRE(read_bytes(text, strlen(text), false), "%s", error.text);
}

static const char *error_for(const char *text, bool wants_function) {
    REQUIRE(!read_bytes(text, strlen(text), wants_function), "accepted: %.200s", text);
    return error.text;
}

/* The first site in a function with that body. */
static px_site *site_in(const char *before, const char *body) {
    const char *head = px_sprint(&arena, PRELUDE "%s\n" OPENING, before);
    read_text(px_sprint(&arena, "%s%s\n}\n", head, body));
    PX_EACH(site, file.sites)
        if ((*site)->start >= strlen(head))
            return *site;
    REQUIRE(false, "no loop in: %s", body);
}

/* On one line, and without the numbers of objects and labels. */
static const char *printed(px_body body) {
    px_text whole = {0};
    px_text line = {0};
    px_print_body(&whole, body, 0);
    for (const char *c = px_adopt(&arena, &whole); *c; c++) {
        size_t digits = *c == '_' ? strspn(c + 1, "0123456789") : 0;
        if (digits)
            c += digits + 1;
        else
            px_text_add(&line, "%c", *c == '\n' ? ' ' : *c);
        if (*c == '\n')
            c += strspn(c + 1, " ");
    }
    return px_adopt(&arena, &line);
}

static const char *loop_text(px_site *site) {
    REQUIRE(site->loop, "refused: %s", site->refusal.text);
    return printed(px_alone(&site->ir, site->loop));
}

static const char *refusal_of(const px_site *site) {
    REQUIRE(!site->loop, "converted: %.200s", file.source.text + site->start);
    return site->refusal.text;
}

static const px_object *object_named(const px_ir *ir, const char *name) {
    for (size_t i = 0; i < ir->objects.count; i++)
        if (strcmp(ir->objects.items[i]->name, name) == 0)
            return ir->objects.items[i];
    REQUIRE(false, "no object named %s", name);
}

static const char *text_between(size_t start, size_t end) {
    return px_sprint(&arena, "%.*s", (int)(end - start), file.source.text + start);
}

static const char *repeated(const char *part, size_t count) {
    size_t length = strlen(part);
    char *text = PX_NEW(&arena, char, count *length + 1);
    for (size_t i = 0; i < count * length; i++)
        text[i] = part[i % length];
    return text;
}

TEST(sites_have_their_places_in_the_bytes) {
    read_text("\xEF\xBB\xBF#define SAME(x) x\r\n"
              "void f(int *a) { /* é */\r\n"
              "#pragma mesh \\\r\n parallel // why\r\n"
              "  for (int i = 0; i < LIMIT; i++)\r\n"
              "\tfor (int j = 0; j < 9; j++) a[j] = SAME(i) /* ; */ ;\r\n"
              "  for (int i = 0; i < 9; i++) { a[i] = 0; };\r\n"
              "}");
    assert_int_equal(file.sites.count, 3);
    px_site **sites = file.sites.items;
    assert_string_equal(text_between(sites[0]->pragma_start, sites[0]->pragma_end),
                        "#pragma mesh \\\r\n parallel // why");
    assert_string_equal(text_between(sites[1]->start, sites[1]->end),
                        "for (int j = 0; j < 9; j++) a[j] = SAME(i) /* ; */ ;");
    assert_string_equal(text_between(sites[2]->start, sites[2]->end),
                        "for (int i = 0; i < 9; i++) { a[i] = 0; }");
    assert_int_equal(sites[0]->end, sites[1]->end);
    assert_true(!sites[0]->parent && sites[1]->parent == sites[0] && !sites[2]->parent);
    assert_true(sites[1]->position.line == 6 && sites[1]->position.column == 2);
    assert_int_equal(sites[0]->loop->body.items[1]->offset, sites[1]->start);
    assert_true(object_named(&sites[1]->ir, "i")->is_outer);
}

#define LOOP "for (int i = 0; i < n; i++) a[i] = 0;"

TEST(pragmas_mark_loops) {
    static const struct {
        const char *lines;
        px_marking marking;
        bool independent;
        size_t freed;
    } cases[] = {
        {"#pragma mesh parallel", PX_MARKED_MESH},
        {" # /**/ pragma mesh parallel for independent", PX_MARKED_MESH, true},
        {"#pragma mesh parallel reduction(+:n, b), reduction(&& : a)", PX_MARKED_MESH, false, 3},
        {"_Pragma(\"mesh parallel reduction(max:n)\")", PX_MARKED_MESH, false, 1},
        {"#define MESH _Pragma(\"mesh parallel\")\nMESH", PX_MARKED_MESH},
        {"#pragma mesh parallel\n#pragma scop", PX_MARKED_MESH},
        {"#if 0\n#pragma mesh nonsense\n#else\n#pragma mesh parallel\n#endif", PX_MARKED_MESH},
        {"#ifdef _OPENMP\n#pragma omp parallel for simd private(b) reduction(+:n)\n#endif",
         PX_MARKED_OPENMP, false, 1},
        {"#ifdef __clang__\n#pragma mesh parallel\n#endif", PX_UNMARKED},
        {"/*\n#pragma mesh parallel\n*/", PX_UNMARKED},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++) {
        const px_site *site = site_in("", px_sprint(&arena, "%s\n" LOOP, cases[i].lines));
        REQUIRE(site->loop && site->marking == cases[i].marking &&
                    site->independent == cases[i].independent &&
                    site->reduction_variables.count == cases[i].freed,
                "%s", cases[i].lines);
    }
}

TEST(invalid_files_are_errors) {
    static const char *const cases[][2] = {
        {"#pragma mesh paralel\n" LOOP, ":2:1: error: expected 'parallel' in '#pragma mesh', not "
                                        "'paralel'; did you mean 'parallel'?"},
        {"#pragma mesh\n" LOOP, "expected 'parallel' after"},
        {"#pragma mesh parallel independant\n" LOOP, "did you mean 'independent'?"},
        {"#pragma mesh parallel reduction(n)\n" LOOP, "expected 'reduction(OPERATOR"},
        {"#pragma mesh parallel\nif (n) " LOOP, "must be followed by a 'for' or 'while' loop"},
        {"#pragma mesh parallel\n#pragma mesh parallel\n" LOOP, ":3:1: error: this loop already"},
        {"for (;;) a[k] = 0;", ":2:12: error: use of undeclared identifier 'k'\nfor (;;)"},
        {"#include \"absent.h\"", "'absent.h' file not found"},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++)
        assert_contains(
            error_for(px_sprint(&arena, "void f(int n, int *a) {\n%s\n}", cases[i][0]), false),
            cases[i][1]);
    assert_false(read_bytes("i\0n\0t\0", 6, false));
    assert_contains(error.text, "is not UTF-8 text");
    assert_false(px_arena_run(&arena, read_request, &(px_c_request){"/absent.c"}, &error));
    assert_contains(error.text, "cannot read '/absent.c'");
}

TEST(what_gcc_only_warns_of_is_accepted) {
    read_text("g(a) { return; } void f(void) { int *p = 1; float *q = p; undeclared(q); }");
}

#define FOR "for (int i = 0; i < n; i++) "

TEST(c_becomes_plain_statements) {
    static const char *const cases[][3] = {
        {"", FOR "p[i].green += 2.5f;",
         "p[(long)i * 3L + 1L] = (unsigned char)((float)p[(long)i * 3L + 1L] + 2.5"},
        {"", "for (unsigned char i = 9; 0 < i; i = i - 2) a[i] = '\\xff';",
         "for (i = 9; (int)i > 0; i -= 2) { a[(long)i] = -1; }"},
        {"", "for (; n != 0; n--) a[n] = sizeof(pixel);", "for (n = n; n != 0; n -= 1)"},
        {"", "for (int i = 0; i + 2 < n; i++);", "(long)i < (long)n - 2L"},
        {"", "for (int i = 0, k = n / 2; i < k; i++);", "i < n / 2;"},
        {"", FOR "{ int k = i; a[k++] = i && b[i]; }",
         "old = k; k = old + 1; a[(long)old] = i != 0 && b[(long)i] != 0;"},
        {"", FOR "{ int k = 0; a[i] = i ? ++k : 5; }",
         "if (i != 0) { k = k + 1; chosen = k; } else { chosen = 5; }"},
        {"", FOR "{ int *row = a + i * n; row[1] = 0; }", "row = (long)(i * n); a[row + 1L] = 0;"},
        {"", FOR "{ if (b[i]) continue; a[i] = 1; }", "{ goto left; } a[(long)i] = 1; } left:;"},
        {"", FOR "while (a[i] > 9) a[i]--;", "for (;;) { if (a[(long)i] <= 9) { goto left; }"},
        {"", FOR "switch (i) { case 1: a[0] = 1; case 2: a[1] = 2; break; }",
         "if (choice == 1) { a[0L] = 1; } if (choice == 1 || choice == 2) { a[1L] = 2; }"},
        {"", FOR "{ int t[3] = {[1] = i}; }", "t[0L] = 0; t[1L] = 0; t[2L] = 0; t[1L] = i;"},
        {"", FOR "memset(a + i, 1, 2 * sizeof *a);", "a[(long)i + 1L] = 16843009;"},
        {"", FOR "if (0) puts(\"\"); else a[i] = lrint(fabs(m->data[i]));",
         "(int)(long)__builtin_rint(__builtin_fabs((double)m->data[(long)i]))"},
        {"", "int (*g)[n] = (void *)a;" FOR "g[i][2] = 0;", "g[(long)i * (long)n + 2L]"},
        {"", "int (*g)[n++] = (void *)a;" FOR "g[i][2] = 0;", "sizeof(g[0]) / sizeof(g[0][0])"},
        {"", FOR "*a += b[i];", "(*a) = (*a) + b[(long)i];"},
        {"", FOR "*a += a[i];", "a[0L] = a[0L] + a[(long)i];"},
        {"const int k = 3; static int fixed = k + 1; int open = 5;", FOR "a[i] = fixed * open;",
         "= 4 * open;"},
        {"int clip(int v) { if (v < 0) return 0; return v; }", FOR "a[clip(i - 1)] = 0;",
         "{ a[(long)(0 > i - 1 ? 0 : i - 1)] = 0; }"},
        {"", FOR "a[i] = _Generic(i, int: 1, default: 2.5);", "a[(long)i] = 1;"},
        {"void twice(int *v) { *v *= 2; }", FOR "{ int k = i; twice(&k); }", "k = i; k = k * 2;"},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++)
        assert_contains(loop_text(site_in(cases[i][0], cases[i][1])), cases[i][2]);
}

TEST(outer_objects_are_described) {
    px_site *site = site_in("static const short weights[2][2] = {{1}, {-3, 4}};",
                            "int own[5][2];" FOR "m->data[m->width] = "
                            "exp(-0.5) * weights[i][i] + own[i][i] + p[i].red;");
    const px_ir *ir = &site->ir;
    assert_string_equal(object_named(ir, "m->width")->guard, "m");
    assert_int_equal(object_named(ir, "m->data")->type, PX_TYPE_F32);
    assert_int_equal(object_named(ir, "p")->element_units, 3);
    assert_int_equal(object_named(ir, "p")->length, 0);
    assert_int_equal(object_named(ir, "own")->length, 10);
    const uint64_t weights[] = {1, 0, (uint32_t)-3, 4};
    assert_memory_equal(object_named(ir, "weights")->table, weights, sizeof weights);
    assert_true(object_named(ir, "__builtin_exp(-5.0000000000000000e-01)")->has_no_address);
}

TEST(a_variable_is_live_unless_it_plainly_is_not) {
    static const struct {
        const char *around;
        bool is_live;
    } cases[] = {
        {"@", false},
        {"@ *a = k;", true},
        {"@ k = 0; *a = k;", false},
        {"@ for (k = 0; k < n; k++) a[k] = 0;", false},
        {"@ if (n) k = 0; *a = k;", true},
        {"b = &k; @", true},
        {"while (*b) { @ }", false},
        {"while (*b) { *a = k; @ }", true},
        {"while (*b) { @ if (n) break; k = 0; } *a = k;", true},
        {"again: *a = k; @ goto again;", true},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++) {
        const char *around = cases[i].around;
        int before = (int)strcspn(around, "@");
        site_in("", px_sprint(&arena, "int k; %.*s for (k = 0; k < n; k++); %s", before, around,
                              around + before + 1));
        px_site *site = file.sites.items[strstr(around, "while") ? 1 : 0];
        REQUIRE(object_named(&site->ir, "k")->is_live == cases[i].is_live, "%s", around);
    }
}

TEST(refusals_say_why) {
    static const char *const cases[][3] = {
        {"", FOR "printf(\"\");", "it calls printf, whose body is not in this file"},
        {"", FOR "if (a[i]--) break;", "it may end early, by this 'break'"},
        {"", FOR "return;", "it may end early, by this 'return'"},
        {"", FOR "goto out; out:;", "it may end early, by this 'goto'"},
        {"", "goto in;" FOR "if (0) { in:; }", "it may be entered from outside, at the label 'in'"},
        {"", FOR "{ again: if (a[i]--) goto again; }", "its 'goto' jumps backwards"},
        {"", FOR "{ goto in; if (n) { in:; } }", "move the label 'in' out of that block"},
        {"", FOR "i += a[i];", "'i' does not move by the same amount in every iteration"},
        {"", FOR "n /= 2;", "'n' does not move by the same amount"},
        {"", "while (*a) a++;", "the elements of 'a' decide when it ends"},
        {"", "for (int i = 1; i < n; i *= 2);", "'i' does not move by the same amount"},
        {"", "for (int i = 0; i < n; i -= 2);", "does not plainly lead to its limit"},
        {"", "for (float x = 0; x < 1; x++);", "count with an integer instead"},
        {"", "for (n = 0, a[1] = 0; n < 9; n++);", "its first clause does more"},
        {"#define EACH " FOR, "EACH a[i] = 0;", "its 'for' comes from a macro"},
        {"#define TWO a[0] = 0; a[1] = 0", FOR "TWO;", "it ends in a macro"},
        {"", FOR "if (b[i]) *a++ = 0;", "the pointer 'a' does not move by the same amount"},
        {"", FOR "{ int *p = a; while (*p) p = b; }", "may point into either 'a' or 'b'"},
        {"", FOR "((float *)a)[i] = a[i];", "it writes 'a' as float, and also uses it as int"},
        {"int **rows;", FOR "rows[i] = a;", "it stores a pointer in an array"},
        {"volatile int v;", FOR "a[i] = v;", "it uses the type 'volatile int'"},
        {"union u { int k; } v;", FOR "a[i] = v.k;", "it uses the type 'union u'"},
        {"struct { int k : 3; } v;", FOR "a[i] = v.k;", "it uses a bit-field"},
        {"", FOR "a[i] = 1.0L;", "it uses the type 'long double'"},
        {"", FOR "{ int t[a[i]]; }", "with a length that cannot be told"},
        {"", FOR "__asm__(\"\");", "it uses assembly language"},
        {"int (*g)(void);", FOR "g();", "through a pointer"},
        {"int g(int k) { return k ? g(k - 1) : 0; }", FOR "g(i);", "g, which is recursive"},
        {"int g(void) { static int k; return k++; }", FOR "g();", "the static variable 'k'"},
        {"int n; int g(void) { return n; }", FOR "g();", "the global 'n', which cannot be named"},
        {"int k; int g(void) { return k++; }", FOR "a[i] = k + g();",
         "an order that C leaves open"},
        {"", "#pragma GCC unroll 4\n" LOOP, "it follows '#pragma GCC unroll 4'"},
        {"", "#pragma omp for\n" LOOP, "it follows '#pragma omp for'"},
        {"", "#pragma omp parallel\n{ n++; " LOOP "}", "it lies within '#pragma omp parallel'"},
        {"", FOR "{\n#pragma omp atomic\n*a += i; }", "it holds '#pragma omp atomic'"},
        {"#define DO(x) _Pragma(#x)", "DO(omp simd) " LOOP, "a pragma that a macro puts together"},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++)
        assert_contains(refusal_of(site_in(cases[i][0], cases[i][1])), cases[i][2]);
    const px_site *site = site_in("", FOR "\n  a[i] = 1 + rand();");
    assert_int_equal(site->refusal.position.line, site->position.line + 1);
    assert_int_equal(site->refusal.position.column, 14);
}

TEST(limits_hold) {
    site_in("", px_sprint(&arena, "%s;", repeated(FOR, PX_DEEPEST_NEST + 1)));
    assert_contains(refusal_of(file.sites.items[0]), "nested more than 12 deep");
    assert_non_null(file.sites.items[1]->loop);

    const char *helpers = "int g0(int k) { return k * k; }";
    for (int i = 1; i < 60; i++)
        helpers = px_sprint(&arena, "%s int g%d(int k) { return g%d(k) + g%d(k + 1); }", helpers, i,
                            i - 1, i - 1);
    assert_contains(refusal_of(site_in(helpers, FOR "a[i] = g59(i);")), "over the limit of 100000");

    loop_text(site_in("", px_sprint(&arena, FOR "a[i] = i%s;", repeated(" + i", 900))));
    static const char *const parts[] = {"n + ", "!", "if (n) "};
    for (size_t i = 0; i < PX_COUNT(parts); i++)
        for (size_t count = 1100; count < 200000; count *= 100)
            assert_contains(
                error_for(px_sprint(&arena, "void f(int n) { %s n; }", repeated(parts[i], count)),
                          false),
                "nested more than 1000 deep");
    assert_contains(error_for(repeated(" ", (16 << 20) + 1), false), "over the limit of 16 MB");
}

TEST(a_whole_function_is_converted) {
    const char *text = PRELUDE "static int half(int v) { return v / 2; }\n"
                               "void blur(const float *in, float *out, int w, int unused) {\n"
                               "    int *t = calloc(w, sizeof *t);\n"
                               "    if (!t) { perror(\"blur\"); exit(1); }\n"
                               "    if (w < 2) return;\n"
                               "    for (int x = 0; x < w; x++) *out++ = t[half(x)] + in[x];\n"
                               "    free(t);\n"
                               "}\n"
                               "int main(void) {}\n";
    REQUIRE(read_bytes(text, strlen(text), true), "%s", error.text);
    px_function *function = file.function;
    assert_string_equal(function->name, "blur");
    assert_int_equal(function->parameters.count, 4);
    assert_true(function->parameters.items[1]->is_array && function->parameters.items[3]->is_outer);
    assert_string_equal(px_expr_text(&function->ir, object_named(&function->ir, "t")->extent),
                        "(long)w");
    assert_contains(printed(function->body), "{ t[item] = 0; } if (w < 2) { goto left; }");

    assert_contains(error_for("int main(void) {}", true), "has no function to run");
    assert_contains(error_for("void f(void) {} void g(void) {}", true), "the one to run: f, g");
    assert_contains(error_for("int k;\nvoid f(int *a) { *a = k; }", true),
                    ":2:23: error: f cannot run on the mesh: it uses the global 'k'");
}

/* The index stands for all of libclang's handles. A build with sanitizers checks the others. */
TEST(running_out_of_memory_is_an_error_that_leaks_nothing) {
    static const char text[] =
        "#define PARALLEL _Pragma(\"mesh parallel\")\n"
        "struct s { int *a; };\n"
        "void f(struct s p, int i) { PARALLEL for (; i < 9; i++) *p.a = 0; }";
    pid_t self = getpid();
    size_t failures = 0;
    for (bool done = false; !done;) {
        allocations_left = 3 * failures;
        done = read_bytes(text, strlen(text), false);
        allocations_left = SIZE_MAX;

        if (getpid() !=
            self) /* the trial parse's child has escaped, which its parent will report */
            _exit(1);
        assert_int_equal(open_indexes, 0);
        if (!done) {
            assert_string_equal(error.message, "out of memory");
            failures++;
        }
    }
    assert_true(failures > 10);
}

static int release(void **state) {
    (void)state;
    px_arena_free(&arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_have_their_places_in_the_bytes),
        cmocka_unit_test(pragmas_mark_loops),
        cmocka_unit_test(invalid_files_are_errors),
        cmocka_unit_test(what_gcc_only_warns_of_is_accepted),
        cmocka_unit_test(c_becomes_plain_statements),
        cmocka_unit_test(outer_objects_are_described),
        cmocka_unit_test(a_variable_is_live_unless_it_plainly_is_not),
        cmocka_unit_test(refusals_say_why),
        cmocka_unit_test(limits_hold),
        cmocka_unit_test(a_whole_function_is_converted),
        cmocka_unit_test(running_out_of_memory_is_an_error_that_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
