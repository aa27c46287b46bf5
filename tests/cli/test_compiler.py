"""The translator reads the program that the user's compiler reads. The compiler's build is the judge."""

import json
import os
import platform
import shutil
import unittest
from pathlib import Path

import numpy as np
from harness import PIXMESH, Case
from loops import run, succeed

on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "SKIPPED: these flags are for x86-64")
with_clang = unittest.skipUnless(shutil.which("clang"), "SKIPPED: clang is not installed")

MAIN = """int printf(const char *, ...);
enum {{ N = {length} }};
{before}
int main(void) {{
    static {type} in[N], out[N + 1];
    int i;
    for (i = 0; i < N; i++) in[i] = i * 37 % 23 * 11;
    {setup}
#pragma mesh parallel
    for (i = 0; i < N; i++)
        {body}
    for (i = 0; i < N; i++) printf("%a\\n", (double)out[i]);
    {after}
    return 0;
}}
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def script(name, text):
    Path(write(name, f"#!/bin/sh\n{text}\n")).chmod(0o755)
    return f"./{name}"


def program(body, before="", type="int", setup="", after="", length=16, name="p.c"):
    parts = dict(body=body, before=before, type=type, setup=setup, after=after, length=length)
    return write(name, MAIN.format(**parts))


def asking(*conditions):
    """A program whose loop adds a bit for each condition that holds."""
    terms = "".join(f"#if {c}\n+ {1 << i}\n#endif\n" for i, c in enumerate(conditions))
    return program(f"out[i] = in[i]\n{terms};")


class Builds(Case):
    def assert_equal_on_the_mesh(self, *words, compiler="gcc", **environment):
        succeed(compiler, "-ffp-contract=off", *words, "-o", "plain", "-lm", **environment)
        succeed(PIXMESH, "cc", *words, "-o", "mesh", PIXMESH_CC=compiler, **environment)
        done = succeed("./mesh")
        self.assertEqual(done.stdout, succeed("./plain").stdout)
        self.assertIn("ran once on a", done.stderr)


class Macros(Builds):
    def test_every_way_to_define_one(self):
        for name in "forced", "macros", "path/cpath", "system/c_include_path":
            write(f"{name}.h", f"#define {Path(name).name.upper()} 1\n")
        source = asking(
            *"WP XPREPROCESSOR LONG FORCED MACROS WRAPPER".split(),
            "defined _REENTRANT",
            "defined __FAST_MATH__",
            "__has_include(<cpath.h>)",
            "__has_include(<c_include_path.h>)",
            "__has_include(<stdio.h>)",
        )
        self.assert_equal_on_the_mesh(
            *"-Wp,-DWP -Xpreprocessor -DXPREPROCESSOR --define-macro LONG -include forced.h".split(),
            *"-imacros macros.h -pthread -ffast-math -nostdinc".split(),
            source,
            compiler=script("wrapper", 'exec gcc -DWRAPPER "$@"'),
            CPATH="path",
            C_INCLUDE_PATH="system",
        )

    def test_what_tells_gcc_from_clang(self):
        source = asking(
            "defined __clang_minor__",
            "__GNUC_MINOR__ == 2",
            "__has_builtin(__builtin_bitreverse8)",
            "__has_attribute(overloadable)",
            "defined __has_feature",
            "defined __linux__",
        )
        self.assert_equal_on_the_mesh(source)
        self.assert_equal_on_the_mesh("-Wp,-undef", source)

    @with_clang
    def test_clang_as_the_compiler(self):
        before = "#include <math.h>\n#include <stdatomic.h>\n#define ADD(a, b) a + b\natomic_int n;"
        source = program("out[i] = ADD(in[i],\n__clang_major__);", before, after="atomic_load(&n);")
        # gcc links, since a sanitized libpixmesh needs gcc's runtime.
        either = 'case " $* " in *" -lpixmesh "*) exec gcc "$@";; esac; exec clang "$@"'
        self.assert_equal_on_the_mesh("-w", "-fPIC", source, compiler=script("either", either))

    def test_built_in_macros(self):
        before = 'enum { FIRST = __COUNTER__ };\n#line 700 "elsewhere.y"'
        body = "out[i] = in[i] * __COUNTER__ + __LINE__ + sizeof __FILE__;"
        after = 'printf("%d %d %s", __COUNTER__, __LINE__, __FILE__);'
        source = program(body, before, after=after, length=50000)
        self.assert_equal_on_the_mesh(source)
        self.pixmesh("cc", "--target", "openmp", source, "-o", "threads")
        self.assertEqual(succeed("./threads").stdout, succeed("./plain").stdout)

    def test_a_target_defines_openmp_for_all_of_the_file(self):
        before = "#ifdef _OPENMP\n#define BIAS 1024\n#else\n#define BIAS 0\n#endif"
        after = "for (i = 0; i < N; i++) if (out[i] != BIAS) return 1;"
        source = program("out[i] = out[i + 1] + BIAS;", before, after=after, length=99999)
        self.pixmesh("cc", "--target", "openmp", source, "-o", "p")
        succeed("./p")
        self.assertIn("+ 1024", self.pixmesh("translate", "--target", "openmp", source).stdout)

    def test_response_files_hold_anything(self):
        program("out[i] = in[i] * K;", name="my loop.txt")
        write("inner", "'-DK=(1 + 2)' -x c my\\ loop.txt")
        write("outer", '@empty @inner\n-c "-op.o"')
        write("empty", "")
        self.pixmesh("cc", "@outer")
        self.pixmesh("cc", "p.o", "-o", "p")
        self.assertEqual(float.fromhex(succeed("./p").stdout.split()[1]), 37 % 23 * 11 * 3)
        self.assert_equal_on_the_mesh("@inner")
        self.refuses("cc", "@" + write("again", "@again"), saying="name itself", status=2)

    def test_a_header_beside_the_source_does_not_hide_one_that_a_library_means(self):
        source = program("out[i] = in[i] * K;", '#include "library.h"')
        write("library/library.h", '#include "config.h"')
        write("config.h", "#define K 3")
        self.assert_equal_on_the_mesh("-Ilibrary", "-I" + str(Path.cwd()), source)
        write("settings/config.h", "#define K 5")
        self.refuses("cc", "-Ilibrary", "-Isettings", source, saying="includes settings/config.h")

    def test_check_and_run_ask_the_compiler_too(self):
        wrapper = {**os.environ, "PIXMESH_CC": script("wrapper", 'exec gcc -DK=3 "$@"')}
        source = write(
            "f.c",
            "void f(const unsigned char *in, unsigned char *out, int w, int h) {\n"
            "for (int i = 0; i < w * h; i++) out[i] = in[i] / K; }",
        )
        self.assertIn("parallel", self.pixmesh("check", source, env=wrapper).stdout)
        image = self.noise(9, 7)
        np.save("in.npy", image)
        self.pixmesh("run", source, "in.npy", "-o", "out.npy", env=wrapper)
        self.assert_same(np.load("out.npy"), image // 3)


class Types(Builds):
    def test_flags_that_change_them(self):
        before = "struct s { char c; int n; double d; }; enum e { A }; struct b { int a : 1; char c; };"
        body = (
            "out[i] = (char)in[i] + 1000 * (sizeof(struct s) + sizeof(enum e) + sizeof L'a' +"
            " sizeof(struct b));"
        )
        source = program(body, before)
        self.assert_equal_on_the_mesh("-fno-signed-char", "-fshort-enums", "-fpack-struct", source)
        self.assert_equal_on_the_mesh("-fshort-wchar", "-fpack-struct=4", source)

    def test_the_constants_of_the_compilers_own_headers(self):
        headers = "float limits math stdalign stdbool stddef stdint iso646".split()
        constants = (
            "DBL_MAX -DBL_MAX DBL_MIN DBL_EPSILON DBL_TRUE_MIN FLT_MAX FLT_EPSILON FLT_TRUE_MIN DBL_DIG "
            "FLT_RADIX INT_MIN LLONG_MAX SIZE_MAX UCHAR_MAX CHAR_BIT HUGE_VAL M_PI true alignof(double)"
        ).split()
        body = "switch (i) {" + "".join(f"case {n}: out[i] = {c}; break;\n" for n, c in enumerate(constants)) + "}"
        before = "".join(f"#include <{name}.h>\n" for name in headers)
        self.assert_equal_on_the_mesh(program(body, before, "double", length=len(constants)))

    @on_x86
    def test_flags_of_x86(self):
        body = "out[i] = sizeof(long double) * in[i] + sizeof(struct { int a : 1; char c; }) + __FMA__;"
        self.assert_equal_on_the_mesh("-mlong-double-64", "-mms-bitfields", "-D__FMA__", program(body))

    def test_signed_overflow_wraps_if_it_is_asked_to(self):
        body = "if (i + 2147483640 < 0) out[i] = in[i];"
        self.assert_equal_on_the_mesh("-O2", "-fwrapv", program(body))

    @on_x86
    def test_what_cannot_be_matched_stays_on_the_host_with_a_note(self):
        source = program("out[i] = in[i] * 0.1 + 'a';", type="float")
        for flags in (
            "-ffast-math",
            "-mfpmath=387",
            "-fsingle-precision-constant",
            "-O2 -mfma -ffp-contract=fast",
            "-m32",
            "-fexec-charset=ISO-8859-1",
            "-fsso-struct=big-endian",
        ):
            cause = flags.split()[-1].split("=")[0]
            note = self.pixmesh("cc", "-c", *flags.split(), source).stderr
            self.assertRegex(note, f"stays on the host: .*{cause}")
            self.assertNotIn(b"px_nest_run", Path("p.o").read_bytes())
        self.pixmesh("cc", "-c", "-O2", "-mfma", source)
        self.assertIn(b"px_nest_run", Path("p.o").read_bytes())

        source = program("out[i] = in[i] / 3;", '#pragma GCC optimize("O3", "Ofast")', "float")
        self.assertIn("'optimize'", self.pixmesh("cc", "-c", source).stderr)
        source = program("out[i] = in[i] / 3;", '#pragma GCC optimize("no-fast-math")', "float")
        self.pixmesh("cc", "-c", source)
        self.assertIn(b"px_nest_run", Path("p.o").read_bytes())


class Headers(Builds):
    @on_x86
    def test_those_that_only_gcc_has(self):
        headers = "quadmath.h immintrin.h stdatomic.h tgmath.h omp.h stdio.h string.h".split()
        before = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}>\n" for name in headers)
        setup = """_Atomic(int) count = 1; atomic_flag flag = ATOMIC_FLAG_INIT;
            atomic_fetch_add(&count, 2); atomic_flag_clear(&flag);
            omp_proc_bind_t bind = omp_proc_bind_spread; __float128 q = M_PIq; _Float128 f = 2;
            __m128i v = _mm_add_epi32(_mm_set1_epi32(atomic_load(&count)), _mm_set1_epi32(bind));
            in[0] = _mm_cvtsi128_si32(_mm_srli_si128(v, 4)) + q * f;"""
        body = "out[i] = sqrt(in[i]) / 3 + pow(in[i], 0.3f) + pow(in[i], i % 2) / 7;"
        source = program(body, before, "float", setup)
        self.assert_equal_on_the_mesh("-O2", "-D_FORTIFY_SOURCE=2", source)
        self.assert_equal_on_the_mesh("-O0", source)

    def test_with_no_compiler_libclang_reads_alone(self):
        before = "#include <omp.h>\n#include <math.h>\nomp_lock_hint_t hint = omp_sync_hint_none;"
        source = program("out[i] = K;", before)
        done = self.pixmesh("check", "-DK=1", source, env={"PATH": "/absent"})
        self.assertIn("It is translated", done.stdout)
        self.refuses("cc", source, env={"PATH": "/absent"}, saying="cannot start cc")


class Places(Case):
    def test_loops_are_found_among_macros_and_renumbered_lines(self):
        text = """#define SET(to, x) do { to = x; } while (0)
#define MESH _Pragma("mesh parallel")
#define EACH for (int i = 0; i < 9; i++)
#define NOTHING
void f(int *a, int *é) {
  NOTHING /* a
  comment */  for (int i = 0; i < 9; i++) SET(a[i],
      1); SET(*a, 2); MESH   for (int i = 0; i < 9; i++) { SET(é[i], 3); }
#if 0
#line 2
  for (it's skipped
#endif
#line 3
  EACH a[i] = 0;\tfo\\
r (int i = 0; i < 9; i++) a[i] = 4;
}"""
        done = self.pixmesh("check", "--auto", write("f.c", text), "--json", "-")
        self.assertEqual(
            [(x["line"], x["column"], x["runs"]) for x in json.loads(done.stdout)["loops"]],
            [(7, 15, "mesh"), (8, 30, "mesh"), (14, 3, "mesh"), (14, 18, "mesh")],
        )

    def test_trigraphs(self):
        source = write("f.c", "void f(int *a) { for (int i = 0; i < 9; i++) a??(i??) = i; }")
        self.assertIn("parallel", self.pixmesh("check", "--std", "c11", source).stdout)

    def test_errors_point_at_the_users_text(self):
        write("h.h", "#define ONE 1000\n\nint n  =  ONE +   missing;\n")
        self.refuses("check", write("f.c", '#include "h.h"\n'), saying="h.h:3:19: error")
        text = "#define TWICE(x) (x + x)\nint   n = TWICE(  missing);"
        self.refuses("check", write("f.c", text), saying="f.c:2:19: error")
        self.refuses("cc", write("f.c", '\n#include "absent.h"'), saying="f.c:2:10:")


class Later(Case):
    """What `translate` writes is compiled by the user, with any flags."""

    def test_other_types_are_refused(self):
        self.pixmesh("translate", "--target", "openmp", program("out[i] = (char)in[i];"), "-o", "t.c")
        succeed("gcc", "-fopenmp", "-std=c89", "-pedantic", "-Wextra", "-Wno-format", "-Werror", "-c", "t.c")
        self.assertIn("changed_the_types", run("gcc", "-fshort-enums", "-c", "t.c").stderr)

    def test_other_macros_leave_the_loops_as_written(self):
        write("k.h", "#ifndef K\n#define K 1\n#endif\n")
        after = 'printf("%d", __LINE__);'
        source = program("out[i] = (T)in[i] * K + M;", '#include "k.h"', after=after)
        self.pixmesh("translate", "-DM=2", "-DT=char", source, "-o", "t.c")
        for macros, is_same in ("-DM=2", True), ("-DM=3", False), ("-DM=2 -DK=5", False):
            succeed("gcc", "-DT=char", *macros.split(), source, "-o", "plain")
            built = self.pixmesh("cc", "-DT=char", *macros.split(), "t.c", "-o", "mesh")
            done = succeed("./mesh")
            self.assertEqual(done.stdout, succeed("./plain").stdout)
            self.assertEqual("ran once" in done.stderr, is_same)
            self.assertEqual("is not as it was" in built.stderr, not is_same)
        self.refuses("cc", "-DM=2", "-DT=int", "t.c", saying="T is not as it was")


class Gpu(Case):
    def test_nvcc_is_told_the_architecture(self):
        nvcc = {**os.environ, "PIXMESH_NVCC": script("nvcc", 'echo "$@" >&2; test "$1" = --dryrun')}
        words = "cc", "--target", "cuda", program("out[i] = in[i];")
        self.refuses(*words, env=nvcc, saying="-arch=all-major")
        done = self.pixmesh(*words, "-arch", "sm_90", env=nvcc, status=1)
        self.assertIn("-arch sm_90", done.stderr)
        self.assertNotIn("all-major", done.stderr)
        self.refuses(*words, "-fpack-struct", env=nvcc, saying="packs structs")


if __name__ == "__main__":
    unittest.main()
