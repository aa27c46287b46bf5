/* Makes a preprocessor's output fit for libclang, without moving any token.
 *
 * The #defines are blanked, since they have been applied already. gcc's headers use words that
 * clang lacks, so macros stand in for those, and a few tokens are renamed to call such macros. The
 * stand-ins need only parse. Their meaning would matter in a translated loop alone, and the subset
 * has neither atomics, vectors nor types wider than double. */
#include "translator/clang/parse/preprocessed.h"

const char *const px_gcc_words[] = {"-D_Float32=float",
                                    "-D_Float32x=double",
                                    "-D_Float64=double",
                                    "-D_Float64x=long double",
                                    "-D_Float128=long double",
                                    "-D__float80=long double",
                                    "-D__malloc__(...)=__malloc__",
                                    NULL};

const char *const px_respelt_words[] = {
    /* gcc's stdatomic.h hands _Atomic objects to built-in functions, where clang wants plain ones.
     * `_Atomic(int)` is renamed to the second of these. */
    "-D_Atomic=volatile", "-D_ATOMIC(...)=__typeof__(__VA_ARGS__) volatile",

    /* Its immintrin.h casts to a vector the results of built-in functions that clang does not know,
     * and so takes to return int. With this name, the cast becomes a compound literal. */
    "-D__px_lanes(...)={__px_unknown(__VA_ARGS__)}",

    /* Its tgmath.h lists a function for each type, and then the arguments. These choose among the
     * first three functions, by the type of the sum of the real arguments. */
    "-D__px_real(x)=_Generic((x), float: 0.0f, long double: 0.0L, default: 0.0)",
    ("-D__px_generic(f,x,y,z,...)=__px_real(x) + _Generic(f,"
     " float (*)(float, float): __px_real(y), float (*)(float, float, int *): __px_real(y),"
     " float (*)(float, float, float): __px_real(y) + __px_real(z), default: 0.0f)"),
    ("-D__builtin_tgmath(f,d,l,...)=_Generic(__px_generic(f, __VA_ARGS__, 0, 0, 0),"
     " float: f(__VA_ARGS__), double: d(__VA_ARGS__), default: l(__VA_ARGS__))"),
    NULL};

static void blank(char *text, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        if (text[i] != '\n')
            text[i] = ' ';
}

/* __builtin_tgmath(powf, pow, powl, powf32, cpowf, (x), (y)) keeps three functions. */
static void drop_rare_functions(char *text, px_c_lexer lexer) {
    enum { KEPT = 6 };     /* tokens: three names, each with its comma */
    px_next_token(&lexer); /* the opening bracket */
    px_c_token t = px_next_token(&lexer);
    for (int count = 0; t.first && t.first != '(' && t.first != ')'; t = px_next_token(&lexer))
        if (!t.is_directive && ++count > KEPT)
            blank(text, t.span.start, t.span.end);
}

static bool starts_with(const char *text, px_c_token token, const char *prefix) {
    return px_has_prefix(text + token.span.start, prefix);
}

/* Whether the token is the call in `(__m128i)__builtin_ia32_pshufd(...)`, given the two before. */
static bool is_cast_to_vector(const char *text, const px_c_token before[2], px_c_token token) {
    return starts_with(text, token, "__builtin_ia32_") && before[1].first == ')' &&
           (starts_with(text, before[0], "__m") || starts_with(text, before[0], "__v"));
}

/* The new name is no longer than the old. */
static void rename_token(char *text, px_c_token token, const char *name) {
    blank(text, token.span.start, token.span.end);
    for (size_t i = 0; name[i]; i++)
        text[token.span.start + i] = name[i];
}

static bool is_before_bracket(px_c_lexer lexer) {
    px_c_token t = px_next_token(&lexer);
    while (t.is_directive)
        t = px_next_token(&lexer);
    return t.first == '(';
}

/* In a list such as "O2,no-fast-math". */
static bool turns_on(const char *options, const char *name) {
    for (const char *at = strstr(options, name); at; at = strstr(at + 1, name))
        if (at - options < 3 || !px_has_prefix(at - 3, "no-"))
            return true;
    return false;
}

/* #pragma GCC optimize("Ofast"), or the attribute with that name. */
static bool asks_for_fast_math(px_arena *arena, const char *output, px_c_lexer lexer) {
    static const char *const names[] = {"fast", "unsafe-math", "finite-math", "associative-math",
                                        "reciprocal-math"};
    px_c_token option = px_next_token(&lexer);
    if (option.first == '(')
        option = px_next_token(&lexer);

    for (; option.first == '"' || option.first == ','; option = px_next_token(&lexer)) {
        const char *text = px_spell(arena, output, option.span);
        for (size_t i = 0; i < PX_COUNT(names); i++)
            if (turns_on(text, names[i]))
                return true;
    }
    return false;
}

/* Notes the words that change what gcc's code means, but that clang ignores. The lexer is just past
 * the word. */
static void look_for_obstacle(px_arena *arena, px_compiler_view *compiler, px_c_token word,
                              px_c_lexer lexer) {
    if (px_token_is(word, "scalar_storage_order") || px_token_is(word, "__scalar_storage_order__"))
        compiler->obstacle = "the file uses scalar_storage_order, which reverses numbers' bytes";
    if ((px_token_is(word, "optimize") || px_token_is(word, "__optimize__")) &&
        asks_for_fast_math(arena, compiler->preprocessed, lexer))
        compiler->real_obstacle = "the file's 'optimize' lets the compiler change results";
}

static void respell_directive(px_arena *arena, px_compiler_view *compiler, char *text,
                              px_c_token directive) {
    px_c_lexer words = px_open_directive(compiler->preprocessed, directive);
    px_c_token name = px_next_token(&words);
    if (px_token_is(name, "define") || px_token_is(name, "undef"))
        blank(text, directive.span.start, directive.span.end);
    if (px_token_is(name, "pragma"))
        for (px_c_token word; px_read_token(&words, &word);)
            look_for_obstacle(arena, compiler, word, words);
}

const char *px_respell(px_arena *arena, px_compiler_view *compiler) {
    const char *output = compiler->preprocessed;
    char *text = (char *)px_sprint(arena, "%s", output);
    px_c_token before[2] = {0};
    px_c_lexer lexer = px_lexer_at(output, 0);
    for (px_c_token t; px_read_token(&lexer, &t);) {
        look_for_obstacle(arena, compiler, t, lexer);
        if (t.is_directive) {
            respell_directive(arena, compiler, text, t);
            continue;
        }
        if (compiler->is_clang)
            continue;

        if (px_token_is(t, "__builtin_tgmath"))
            drop_rare_functions(text, lexer);
        else if (px_token_is(t, "_Atomic") && is_before_bracket(lexer))
            rename_token(text, t, "_ATOMIC");
        else if (is_cast_to_vector(output, before, t))
            rename_token(text, t, "__px_lanes");
        before[0] = before[1];
        before[1] = t;
    }
    return text;
}
