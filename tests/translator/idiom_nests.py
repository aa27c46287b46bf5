"""Random C programs in the idioms of real image code, for comparing with gcc: `idiom_nests.py SEED`.

They search, leave on errors, scatter, walk pointers in structs, choose among arrays and run until
they converge. The functions and their drivers are those of array_nests.py.
"""

import sys

import array_nests
from array_nests import INTEGERS, REALS


class Nest(array_nests.Nest):
    def line(self, body, size="w * h"):
        return self.pick(f"for (int i = 0; i < {size}; i++)", f"for (long i = 1; i <= {size}; i += 2)",
                         f"for (int i = {size}; i >= 0; --i)", f"for (size_t i = 0; i < {size}; ++i)") + f" {{ {body} }}"

    def rare(self, value):
        """A test that holds for some elements, in some calls."""
        return self.pick(f"{value} == 3", f"{value} > 11", f"{value} > n * 3", f"{value} == w - 8", f"{value} > 99")

    def search(self):
        kind = self.pick("int", "int", "unsigned", "long", "short")
        header = self.pick("{}i = 0; i < w * h; i++", "{}i = n; i <= w; i += 3", "{}i = w * h; i > 0; i--")
        header = header.format(self.pick("", f"{kind} "))
        leave = self.pick("break;", "return;", "goto out;", "{ found = i; break; }", "{ mix(i); mix(v); return; }",
                          "{ c0[i] = 77; found++; goto out; }", "{ if (n > 2) return; mix(found); break; }")
        test = self.rare("v")
        body = self.pick(
            f"v = a0[i]; if ({test}) {leave}", f"T v = a0[i] + b0[i + 1]; if (!({test})) continue; else {leave}",
            f"v = a0[i]; if (i % 5 == n) continue; if ({test}) {leave} if (b0[i] == 12) break;",
            f"for (int k = 0; k < n; k++) if ({self.rare('a[k][i % 20]')}) {leave}",
            f"if (b0[i] > 2) v = a0[i]; if ({self.rare('c0[i]')}) {leave}",
            f"if ({self.rare('a0[i]')}) {leave} v = b0[i];", f"v += 1; if ({self.rare('a0[i]')}) {leave}",
            f"int k = (int)(a0[i] > 1 ? a0[i] : 0); if (k == 0) {leave} if (99 / k == n + 8) {leave}",
            f"v = a0[i]; switch (i % 3) {{ case 0: if (v > 1) break; default: if ({test}) {leave} }}")
        ending = self.pick("mix(i);", "mix(v);", "mix(i); mix(v);", "")
        return f"{kind} i = 99; int found = -1; T v = 1; for ({header}) {{ {body} }} mix(1); {ending} out: mix(found);"

    def error_exit(self):
        leave = self.pick("return;", "{ mix(x); return; }", "goto out;", 'fprintf(stderr, "%d", x), mix(y);')
        steps = [f"if ({self.rare('a0[y * w + x]')}) {leave}", "b0[y * w + x] += a[y][x] / 2;",
                 self.pick("", "count++;", "c0[x * h + y] = x;")]
        self.random.shuffle(steps)
        return f"int count = 0; {self.grid(' '.join(steps))} mix(1); out: mix(count);"

    def idle_arm(self):
        self.top += [f"int {self.name}_loud;", f"static T {self.name}_get(T *p, int i, int loud) "
                     '{ if (loud > 3) { printf("%d", i); return 0; } return p[i]; }']
        flag = self.pick("n > 3", "n == 1 && x % 7 == 0", "x == 3 && o->loud", f"{self.name}_loud", "!a", "*loud",
                         "n > 3 || x == 5", "b0[0] > 9")
        foreign = self.pick('printf("%d ", x);', "mix(b0[y * w + x]);", "break;", "{ b0[x] = draw() % 9; continue; }")
        test = self.pick(f"if ({flag}) {foreign}", f"if (!({flag})) c0[y * w + x] = 2; else {foreign}",
                         f"if ({flag}) {{ if (y % 2) {foreign} }}",
                         f"c0[y * w + x] = {self.name}_get(a0, x, n);")
        aim = "h % 2 ? (int *)b0 + w + 2 : &o->loud" if self.type == "int" else "&o->loud"
        return (f"struct {{ int loud; }} options = {{n == 2}}, *o = &options; int *loud = {aim}; *loud = n == 2;"
                f" {self.name}_loud = n == 4; " + self.grid(f"b0[y * w + x] = a[y][x] + 1; {test}"))

    def scatter(self):
        place = self.pick("(a0[y * w + x] > 2) * 3 + x % 3", "x * y % 23", "x * (x + 1) / 2 + y", "(x << n) + y",
                          "n % 2 ? y * w + x : x * h + y", "(y * w + x) / (n + 1)", "(y * w + x) ^ 3")
        to = self.pick("b0", "b0", "table")
        body = self.pick(f"{to}[{place}] = x + a[y][x];", f"if (c0[x + y] > 1) {to}[{place}] = y;",
                         f"{to}[{place}] = x; {to}[x * y % 7] = y;", f"{to}[{place}] = {to}[x] + 1;",
                         f"for (int k = 0; k < 3; k++) {to}[({place}) + k] = k + y;",
                         f"{to}[{place}] = y; c0[y * w + x] = x;")
        loops = self.pick(self.grid(body, 0), self.line(f"int x = i % 19, y = i / 19 % 20; {body}"))
        return f"static T table[999]; {loops} mix_{self.type}(table, 999);"

    def shift(self):
        gap = self.pick("n", "w", "n - 2", "w * h", "h - w")
        to, source = self.random.sample([f"b0[i + 40 + {gap}]", "b0[i + 40]"], 2)
        return self.line(self.pick(f"{to} = {source} + 1;", "b0[i << n] += 1;", "b0[(i << n) + 1] = b0[i << n];"),
                         self.pick("w", "h"))

    def walker(self):
        body = self.pick("*r->to++ = *r->from++;", "*r->to++ = x; r->to += n % 2;", "*r->to++ = *q->to + 1;",
                         "r->to[0] = r->from[x]; r->to++; r->count++;")
        return ("struct reader { T *to, *from; int count; } two[2] = {{b0, a0}, {c0, a0}}, *r = two,"
                f" *q = two + (n > 1); {self.grid(body)} mix(r->to - b0); mix(r->from - a0); mix(r->count);")

    def looked_up(self):
        k = self.pick("n % 2", "0", "1")
        return ("struct plane { T *data; int size[2]; } planes[2] = {{a0, {w, h}}, {b0, {h, w}}}, *p = planes;"
                f" for (int y = 0; y < p[{k}].size[1]; y++) for (int x = 0; x < p[{k}].size[0]; x++)"
                f" p[{k}].data[y * p[{k}].size[0] + x] = planes[{self.pick(0, 1, 'n % 2')}].data[y * w + x] + 1;")

    def choice(self):
        if self.chance(0.5):
            to, source = (lambda y, x, p=p: f"{p}[({y}) * w + {x}]" for p in ("to", "from"))
            test = self.pick("t % 2", "t & 1", "~t & 1", "(t ^ 1) & 1", "t % 2 == 0", "t % 3")
            roles = self.pick(f"T *from = {test} ? a0 : b0, *to = {test} ? b0 : a0;",
                              f"T *from = pair[!({test})], *to = pair[!!({test})];")
            return "T *pair[2] = {a0, b0}; " + self.time_loop(f"{roles} {self.sweep(to, source)}")
        test = self.pick("n % 2", "x % 2", "c0[y] > 1")
        return self.grid(self.pick(f"T *p = {test} ? a0 : b0; p[y * w + x] += 1;",
                                   f"T *p; if ({test}) p = a0; else p = c0 + 1; b0[y * w + x] = p[x];",
                                   f"T *p = {test} ? a0 : b0; b0[y * w + x] = p[y * w + x - 1];"))

    def bytes(self):
        self.type = self.pick(*INTEGERS)
        element = self.pick("((uint8_t *)({p} + y * w))[x]", "*(uint8_t *)((uintptr_t)((uint8_t *)({p} + y * w) + x) ^ 3)",
                            "((uint8_t *){p})[(long)(y * w + x) ^ 1]")
        return self.grid(f"{element.format(p='b0')} = {element.format(p=self.pick('a0', 'b0'))} % 7 + 1;", 0)

    def cycle(self):
        step = self.pick("k = 1 - k;", "k = (k + 1) % 3;", "if (++k == w) k = 0;", "k = -k;", "k ^= 1;", "k = !k;")
        return f"int k = {self.pick(0, 1, 'n')}; {self.line(f'b0[i] = a0[k + 9]; {step}')} mix(k);"

    def extremes(self):
        op, other = self.pick(("<", ">"), ("<=", ">="), (">", "<"))
        update = f"if (a0[i] {op} low) low = a0[i]; else if (a0[i] {other} high) high = a0[i];"
        update = self.pick(update, update, f"if (a0[i] {op} low) continue; low = a0[i]; high = i % 99;")
        return f"T low = {self.pick('a0[0]', 3, 99)}, high = {self.pick('a0[0]', 0)}; {self.line(update)} mix(low); mix(high);"

    def sums(self):
        self.type = self.pick(*REALS, "float")
        body = self.pick("sum += fabs(a0[i] / 3);", "sum -= (double)a0[i] / 3;", "sum = sum - fabs(a0[i] / 7 - b0[i]);",
                         "b0[i] = (double)(a0[i] / 3) + c0[i] / 7;", "all[0] += a0[i] / 3; all[1] += b0[i];",
                         "any |= a0[i] > n * 2;")
        return f"T sum = 1, all[2] = {{0}}; _Bool any = 0; {self.line(body)} mix(sum); mix(all[0]); mix(all[1]); mix(any);"

    def taps(self):
        tap = self.pick("a0[y * w + x + offsets[k]]", "taps[k].weight * a0[(y + taps[k].dy) * w + x + taps[k].dx]")
        body = self.pick(f"T t = 0; for (int k = 0; k < 3; k++) t += {tap}; b0[y * w + x] = t;",
                         "T v[n + 1]; for (int k = 0; k <= n; k++) v[k] = a0[y * w + x + k]; b0[y * w + x] = v[n / 2];")
        return (f"int offsets[] = {{-w, 1, w}}; {self.pick('', 'w -= n % 2;')} const struct {{ int dx, dy; float weight; }}"
                f" taps[] = {{{{-1, 0, 1}}, {{0, 1, 0.5}}, {{1, -1, 2}}}}; {self.grid(body)}")

    def convergence(self):
        sweep = self.grid("q[y * w + x] = (p[y * w + x - 1] + p[(y + 1) * w + x]) / 2; changed += q[y * w + x] > 5;")
        back = self.pick("{ T *was = p; p = q; q = was; }", self.grid("p[y * w + x] = q[y * w + x];"))
        trip = f"changed = 0; {sweep} {back} {self.pick('', 'if (n == 5) mix(changed);')}"
        loop = self.pick(f"do {{ {trip} }} while (changed > n && ++t < 6);", f"while (changed && t++ < n) {{ {trip} }}",
                         f"for (int k = 0; k < 5; k++) {{ {trip} if (changed < 9) break; t++; }}")
        return f"T *p = a0, *q = b0; int changed = 1, t = 0; {loop} mix(changed); mix(t); mix(p == a0);"

    def headers(self):
        to, source = (lambda y, x, p=p: f"{p}->data[({y}) * {p}->w + {x}]" for p in "qp")
        swap = self.pick("struct frame *was = p; p = q; q = was;", "spare = p; p = q; q = spare;", "p = q;",
                         "spare = r; r = p; p = q; q = spare;", "spare = p; p = q; q = spare; q->w = w;")
        steps = self.random.sample([self.sweep(to, source), swap], 2)
        return ("struct frame { int w; T *data; } all[3] = {{w, a0}, {w + (n == 4), b0}, {w, c0}}, *p = all,"
                f" *q = all + 1, *r = all + 2, *spare = 0; {self.time_loop(' '.join(steps))} mix(p - all); mix(q - all);")

    def cut_short(self):
        limits = [self.pick(f"if ({v} >= n + 4) break;", f"if ({v} + n > 9) {{ break; }}", f"if (n < {v}) break;",
                            f"if ({v} < n - 2) break;", "") for v in "yx"]
        kind = self.pick("int", "unsigned", "long")
        return (f"{kind} x = 50, y; for (y = 0; y < h; y++) {{ {limits[0]} for (x = 0; x < w; x++) {{ {limits[1]}"
                " b0[y * w + x] += a0[x]; } } mix(x); mix(y);")

    def callback(self):
        name = self.name
        self.top += [f"static T {name}_half(T v) {{ return v / 2; }} static T {name}_next(T v) {{ return v + 1; }}",
                     f"static T {name}_twice(T (*f)(T), T v) {{ return f ? f((*f)(v)) : v; }}"]
        call = self.pick("f({})", "(*f)({})", f"{name}_twice(f, {{}})", f"{name}_twice(&{name}_next, {{}})", "g({})")
        return (f"T (*f)(T) = {name}_half; {self.pick('', '', f'if (n > 2) f = {name}_next;')} "
                + self.grid(f"T (*const g)(T) = f; b0[y * w + x] = {call.format('a[y][x]')};"))

    def macro(self):
        self.top += ["#undef FOR", "#undef GRID", "#undef PUT", "#define FOR(i, n) for (int i = 0; i < (n); i++)",
                     "#define GRID FOR(y, h) FOR(x, w)", "#define PUT(v) b0[y * w + x] = v"]
        head = self.pick("GRID", "FOR(y, h) FOR(x, w)", "FOR(y, h)\nFOR(x,\nw)", "if (n) GRID", "FOR(t, n) GRID")
        body = self.pick("PUT(a[y][x]);", "{ PUT(__LINE__ % 99); }", "PUT(b0[y * w + x] + 1); mix(__LINE__);",
                         f"if ({self.rare('a[y][x]')}) {{ mix(y * w + x); return; }}")
        return f"{head} {body}"

    def directive(self):
        """`omp simd` promises that its arrays lie apart, so this reads c0, which b0 never aliases."""
        inner = self.pick("", '_Pragma("omp simd")')
        loops = f"for (int y = 0; y < h; y++) {{ {inner} for (int x = 0; x < w; x++) b0[y * w + x] = c0[x * h + y]; }}"
        return self.pick(loops, f'_Pragma("omp parallel if (0)") {{ _Pragma("omp for") {loops} }}')

    def body(self):
        return self.pick(self.search, self.search, self.search, self.error_exit, self.error_exit, self.idle_arm,
                         self.idle_arm, self.scatter, self.scatter, self.shift, self.walker, self.looked_up,
                         self.choice, self.bytes, self.cycle, self.extremes, self.sums, self.taps,
                         self.convergence, self.headers, self.cut_short, self.callback,
                         self.macro, self.directive)()


def program(seed, count=10):
    return array_nests.program(seed, count, Nest)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.stdout.write(program(*map(int, sys.argv[1:])))
