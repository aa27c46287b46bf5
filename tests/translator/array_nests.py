"""Random C programs about arrays, for comparing the translator with gcc: `array_nests.py SEED`.

They use tables of rows, tables of offsets, slabs of one array, time loops that exchange their
arrays, selections and wide histograms. Each function is called with arrays that lie apart, and
with arrays that alias, so that a real race shows as a wrong answer.
"""

import random
import sys

PRELUDE = r"""#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH(count, action) { int k_ = 0; again: if (k_ < (count)) { action; k_++; goto again; } }
#define FILL(name, T) static void fill_##name(T *p, int n) EACH(n, p[k_] = (T)datum((T)0.5 > 0))
typedef struct { uint8_t tag; int32_t v; } mixed;
uint64_t state, hash;
int wild;
uint64_t draw(void) { state = state * 6364136223846793005u + 1; return state >> 33; }
double datum(int is_real) {
    unsigned pick = draw() % 40;
    if (!is_real) return pick % 13;
    return pick == 0 && wild ? NAN : pick < 4 ? -0.0 : ((int)pick % 13 - 8) / 2.0;
}
void mix(double v) { union { double real; uint64_t bits; } u = {isnan(v) ? NAN : v};
                     hash = (hash ^ u.bits) * 0x9e3779b97f4a7c15u + 1; hash ^= hash >> 29; }
#define HELPERS(T) FILL(T, T) static void mix_##T(T *p, int n) EACH(n, mix(p[k_])) \
    static void aim_##T(T **rows, T *pool, int n, int pitch) EACH(n, rows[k_] = pool + k_ * 7 % 23 * pitch)
HELPERS(uint8_t) HELPERS(int16_t) HELPERS(int) HELPERS(unsigned) HELPERS(int64_t) HELPERS(uint64_t)
HELPERS(float) HELPERS(double)
"""

INTEGERS = ["uint8_t", "int16_t", "int", "unsigned", "int64_t", "uint64_t"]
REALS = ["float", "double"]
POOL = 4000  # Elements in each of the three pools, a0, b0 and c0, from which all arrays are cut.


def plus(text, offset):
    return f"{text} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else text


class Nest:
    """A function of w, h and n. Its driver gives it the pools, and tables of their rows."""

    def __init__(self, seed, index):
        self.random = random.Random(f"arrays/{seed}/{index}")
        self.name, self.type = f"nest{index}", self.pick(*INTEGERS, *REALS, *REALS)
        self.top = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def grid(self, body, margin=1):
        rows = f"for (int y = {margin}; y < h - {margin}; y++)"
        if self.chance(0.15):
            rows = f"for (int y = h - {margin + 1}; y >= {margin}; y--)"
        return f"{rows} for ({self.pick('int', 'int', 'long')} x = {margin}; x < w - {margin}; x++) {{ {body} }}"

    def stencil(self, read):
        count = self.pick(1, 2, 4)
        taps = [read(*(plus(v, self.pick(-1, 0, 0, 1)) for v in "yx")) for _ in range(count)]
        return f"({' + '.join(taps)}) / {count} + {self.pick(0, 1, 'x % 4', '(x - 9) % 8 + 8')}"

    def table(self, name):
        """One of the spellings of a table's element."""
        form = self.pick("{t}[{y}][{x}]", "{t}[{y}][{x}]", "*(*({t} + {y}) + {x})", "s->{t}[{y}][{x}]",
                         "(*deep_{t})[{y}][{x}]", "deep_{t}[n % 2][{y}][{x}]", "{t}[{x}][{y}]")
        return lambda y, x: form.format(t=name, y=y, x=x)

    def rows(self):
        a, b = self.table("a"), self.table("b")
        return self.pick(
            self.grid(f"{b('y', 'x')} = {self.stencil(a)};"),
            self.grid(f"{b('y', 'x')} = {self.stencil(b)};"),
            self.grid(f"if ({a('y', 'x')} > 3) {b('y', 'x')} += {self.stencil(a)}; else c0[y * w + x] = 1;"),
            self.grid("T *up = y > 0 ? a[y - 1] : a[y], *to = b[y]; to[x] = up[x < w - 1 ? x + 1 : x];", 0),
            self.grid(f"{b('y', 'x')} = a[c0[y * w + x] > 2 ? y : x * y % 20][x * x % 21];", 0),
            self.grid(f"{b('y', 'x')} = c0[{a('y', 'x')} > 1];"),
            self.grid("b[y][x] = 0; for (int k = 0; k < n; k++) b[y][x] += a[y][k] * a[k][x];", 0),
            "for (int y = 0; y < h; y++) for (int x = 0; x <= y; x++) b[y][x] = b[x][y] + a[n][x];",
            "for (int x = 1; x < w; x++) b[n][x] = b[h % 4][x - 1] + (*a)[x];",
            f"for (int x = 0; x < w - 1; x++) (*b)[x] = {self.pick('(*a)', 'a[2]', 'b[1]', 'b[0]')}[x + 1];",
            "for (int y = 0; y < h; y++) { T *p = a[y], *q = b[h - 1 - y]; for (int x = w; x--;) *q++ = *p++; }",
            "for (int y = 0; y < h; y++) for (int x = 0; x < w / 2; x++)"
            " { T t = b[y][x]; b[y][x] = b[y][w - 1 - x]; b[y][w - 1 - x] = t; }")

    def offsets(self):
        count = self.pick(4, 8, 8, 40)
        pairs = [[self.random.randint(-2, 2) for _ in range(count)] for _ in "yx"]
        qualifier = self.pick("static const", "static", "const", "")
        lists = [", ".join(map(str, values)) for values in pairs]
        self.top += [f"{qualifier} int {self.name}_d{v}[] = {{{items}}};" for v, items in zip("yx", lists)]
        dy, dx = f"{self.name}_dy[k]", f"{self.name}_dx[k]"
        tap = self.pick("a[v][u]", "a0[v * w + u]")
        use = self.pick(f"t += {tap};", f"if ({tap} > 4) {{ t = k; break; }}", f"b[y][x] += {tap};")
        guard, margin = self.pick(("", 2), ("if (v < 0 || u < 0 || v >= h || u >= w) continue;", 0))
        if count > 8:
            guard, margin = "", 2
        return self.grid(f"T t = 0; for (int k = 0; k < {count}; k++) {{ int v = y + {dy}, u = x + {dx};"
                         f" {guard} {use} }} c0[y * w + x] = t;", margin)

    def planes(self):
        """A declaration of one array with three planes, and its elements."""
        declaration, form = self.pick(
            ("T (*m)[h][w] = (void *)b0;", "m[{c}][{y}][{x}]"),
            ("T (*m)[24][24] = (void *)b0;", "m[{c}][{y}][{x}]"),
            ("T (*m)[14][16] = (void *)b0;", "m[{c}][{y}][{x}]"),  # At some sizes these run together.
            ("T **m[3] = {a, b, c};", "m[{c}][{y}][{x}]"),
            ("T *m[3] = {a0, b0, c0};", "m[{c}][({y}) * w + {x}]"),
            ("", "b0[(({c}) * h + {y}) * w + {x}]"),
            ("int area = w * (h - n % 2 * 3);", "b0[({c}) * area + ({y}) * w + {x}]"))
        if "14" in declaration:
            form = "((T *)m[{c}])[({y}) * 16 + {x}]"
        return declaration, lambda c: lambda y, x: form.format(c=c, y=y, x=x)

    def slabs(self):
        declaration, plane = self.planes()
        to, source = (self.pick("0", "1", "2", "n % 2", "(n + 1) % 2", "h % 3") for _ in "12")
        if self.chance(0.3):
            return f"{declaration} for (int x = 1; x < w; x++) {plane(to)('2', 'x')} = {plane(source)('n', 'x - 1')} + 1;"
        return f"{declaration} " + self.grid(f"{plane(to)('y', 'x')} = {self.stencil(plane(source))};")

    def sweep(self, to, source):
        extra = self.pick("", "", f"if ({to('y', 'x')} > best) best = {to('y', 'x')}, place = y * w + x + t;")
        return self.grid(f"{to('y', 'x')} = {self.stencil(source)}; {extra}")

    def time_loop(self, body):
        header = self.pick("int t = 0; t < n; t++", "int t = 1; t <= n; ++t", "unsigned t = 2; t < n + 3; t++",
                           "int t = h % 3; t < n + 2; t++", "int t = n; t > 0; t--")
        return f"T best = 0; int place = 0; for ({header}) {{ {body} }} mix(best); mix(place);"

    def phases(self):
        declaration, plane = self.planes()
        to, source, step = self.pick(
            ("(t + 1) % 2", "t % 2", ""), ("1 - (t & 1)", "t & 1", ""), ("(t + 1) % 3", "t % 3", ""),
            ("t % 2", "(t + 2) % 2", ""), ("1 - old", "old", "old = 1 - old;"), ("!old", "old", "old ^= 1;"),
            ("new", "old", "int was = old; old = new; new = was;"))
        loop = self.time_loop(self.sweep(plane(to), plane(source)) + step)
        return f"{declaration} int old = w % 2, new = h % 3; {loop} mix(old); mix(new);"

    def swaps(self):
        kind, form, starts = self.pick(("T *", "{p}[({y}) * w + {x}]", ("a0", "b0", "c0")), ("T **", "{p}[{y}][{x}]", "abc"))
        p, q, r = self.pick("pqr", ("all.p", "all.q", "all.r"))
        self.top.append(f"static void {self.name}_swap({kind}*u, {kind}*v) {{ {kind}t = *u; *u = *v; *v = t; }}")
        swap = self.pick(f"{kind}was = {p}; {p} = {q}; {q} = was;", f"spare = {p}; {p} = {q}; {q} = spare;",
                         f"{self.name}_swap(&{p}, &{q});", f"spare = {r}; {r} = {p}; {p} = {q}; {q} = spare;",
                         f"if (t % 3) {self.name}_swap(&{p}, &{q});", f"{p} = {q};",
                         f"spare = {p}; {p} = {q} + 1; {q} = spare - 1;")
        if "+ 1" in swap and "**" in kind:
            swap = ""

        def at(pointer):
            return lambda y, x: form.format(p=pointer, y=y, x=x)

        steps = [self.sweep(at(q), at(p)), swap]
        self.random.shuffle(steps)
        first = f"{starts[0]} + {8 * ('**' not in kind)}, {starts[1]}, {starts[2]}"
        ending = "".join(f"mix({v} == {starts[1]}); mix({v} == {starts[2]});" for v in (p, q, r, "spare")[:self.pick(3, 4)])
        return (f"struct {{ {kind}p; {kind}q; {kind}r; }} all = {{{first}}};"
                f" {kind}p = all.p; {kind}q = all.q; {kind}r = all.r; {kind}spare = 0;"
                f" {self.time_loop(' '.join(steps))} {ending}")

    def selection(self):
        op, v = self.pick(">", "<", ">=", "<="), self.pick("a0[y * w + x]", "a[y][x]")
        size = "fabs" if self.type in REALS else ""
        update = self.pick(
            f"if ({v} {op} best) {{ best = {v}; row = y; place = x; }}",
            f"T v = {v}; if (best {op} v) place = y * w + x, best = v;",
            f"if (x % 3 && {size}({v}) {op} best) best = {size}({v}), place = x + y;",
            f"if ({size}({v}) {op} {size}(best)) best = {v};",
            f"if ({size}({v}) {op} best) best = {size}({v});",
            f"double v = {v} * 1.1; if (v {op} best) best = v;",
            f"if (a0[y * w + x] {op} a0[place]) place = y * w + x;",
            f"for (int k = 0; k < 3; k++) if (a[y][x + k] {op} best) best = a[y][x + k], place = x * k + y;",
            f"if ({v} {op} best) best = {v}, place = x; if ({v} < worst) worst = {v}, row = y;",
            f"if ({v} {op} best) best = {v}, place++;",
            f"if ({v} {op} best) best = {v}, place = x; b[y][x] = place;",
            f"if ({v} {op} best) best = {v}, place = x; else row = y;")
        return (f"T best = {self.pick('0', '3', 'c0[0]')}, worst = 9; int row = -1, place = 0;"
                f" {self.grid(update, 0)} mix(best); mix(worst); mix(row); mix(place);")

    def histogram(self):
        kind = self.pick("uint64_t", "int64_t", "size_t")
        bins = self.pick("bins[{}]", "pointer[{}]", "halves[x & 1][{}]")
        step = self.pick("++", "--", " += 3000000000u", " -= x", " += (int64_t)y << 33")
        count = bins.format("(a[y][x] > 1) + (a0[y * w + x] > 5) * 2") + step
        return (f"{kind} bins[8] = {{UINT32_MAX - 2, 0, 1, -1}}, *pointer = bins, *halves[2] = {{bins, bins + n % 2 * 4}};"
                f" {self.grid(count + ';', 0)} EACH(8, (mix(bins[k_] >> 32), mix((uint32_t)bins[k_])))")

    def body(self):
        return self.pick(self.rows, self.rows, self.rows, self.offsets, self.slabs, self.slabs, self.phases,
                         self.swaps, self.selection, self.selection, self.histogram)()

    def text(self):
        body = self.body()
        kind, name = self.type, self.name
        alias = self.pick("b[3] = b[2]", "b[2] = a[2]", "b[4] = b[1] + 2", "a[3] = a[1]", "b = a, b0 = a0",
                          "b0 = a0 + 1", "a[2] = c0 + w")
        return "\n".join([
            f"#define T {kind}", *self.top,
            f"void {name}(int w, int h, int n, T *a0, T *b0, T *c0, T **a, T **b, T **c) {{",
            "    struct { T **a, **b; } images = {a, b}, *s = &images;",
            "    T **both_a[2] = {a, c}, **both_b[2] = {b, b}, ***deep_a = both_a, ***deep_b = both_b;",
            f"    {body}".replace(" for (", "\n    for ("), "}",
            f"void call_{name}(int w, int h, int n, int aliases) {{",
            f"    static T pool[3 * {POOL}];",
            f"    T *a0 = pool, *b0 = a0 + {POOL}, *c0 = b0 + {POOL}, *rows[3][23], **a = rows[0], **b = rows[1];",
            f"    state = w, hash = 0, wild = h % 3 == 0, fill_{kind}(pool, 3 * {POOL});",
            *(f"    aim_{kind}(rows[{i}], {p}0 + 2000, 23, 27);" for i, p in enumerate("abc")),
            f"    if (aliases) {alias};",
            f"    {name}(w, h, n, a0, b0, c0, a, b, rows[2]);",
            f'    mix_{kind}(pool, 3 * {POOL}), printf("{name} %dx%d %016llx\\n", w, h, (unsigned long long)hash);',
            "}", "#undef T", ""])

    def calls(self):
        for turn in range(3):
            w, h = (self.random.randint(0 if turn == 2 else 6, 20) for _ in "wh")
            yield f"    call_{self.name}({w}, {h}, {self.random.randint(0, 5)}, {turn == 1:d});"


def program(seed, count=10, kind=Nest):
    nests = [kind(seed, index) for index in range(count)]
    functions = [nest.text() for nest in nests]
    calls = [call for nest in nests for call in nest.calls()]
    return "\n".join([PRELUDE, *functions, "int main(void) {", *calls, "}", ""])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.stdout.write(program(*map(int, sys.argv[1:])))
