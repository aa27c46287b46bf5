"""Random nests whose arrays can be laid out in several ways: `laid_nests.py SEED [NESTS]`.

Volumes, long shifts, time loops with edges, products, matrices times vectors, series of nests,
repeated sweeps, recurrences along rows, and serial loops that the controller runs. Subscripts are
now and then a little off, so that some only look like their kind. Nothing overflows or leaves its array.
"""

import random
import sys

from nests import PRELUDE

SIDE = 48
TYPES = ["uint8_t", "int16_t", "unsigned", "uint64_t", "float", "double"]
SINGLE = ["volume", "shift", "edges", "product", "row_sums"]
REPEATED = ["series", "series", "sweeps", "recurrences", "column_sums", "integrals", "echoes"]
CONTROLLED = ["probes", "probes", "string", "periodic", "shrinking", "triangle", "faces", "layer_sweeps"]


class Nest:
    """One function. It has volumes p and q, matrices a, b and c, and vectors u and v, of one type."""

    def __init__(self, rng, kinds):
        self.rng = rng
        self.kind = getattr(self, rng.choice(kinds))
        self.type = rng.choice(TYPES)
        self.is_flat = self.chance(0.4)
        self.sizes = {"w": rng.randint(5, 14), "h": rng.randint(5, 14), "n": rng.randint(0, 12)}
        self.w, self.h, self.n = map(str, self.sizes.values()) if self.chance(0.4) else self.sizes

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def near(self, subscript, probability=0.5):
        return f"{subscript} + {self.pick(-2, -1, 1, 2)}" if self.chance(probability) else subscript

    def at(self, array, *subscripts):
        """Each subscript has room to go 2 below 0."""
        shifted = [f"{subscript} + 2" for subscript in subscripts]
        if not self.is_flat:
            return array + "".join(f"[{subscript}]" for subscript in shifted)
        index = shifted[0]
        for subscript in shifted[1:]:
            index = f"({index}) * pitch + {subscript}"
        return f"{array}[{index}]"

    def loop(self, counter, end, first=0, may_fall=True):
        if may_fall and self.chance(0.15):
            return f"for (int {counter} = {end} - 1; {counter} >= {first}; {counter}--) "
        step = 2 if may_fall and self.chance(0.08) else 1
        return f"for (int {counter} = {first}; {counter} < {end}; {counter} += {step}) "

    def blend(self, term, most=4):
        terms = [term() for _ in range(self.rng.randint(1, most))]
        return "(" + "".join(f"{t} {self.pick('+', '-')} " for t in terms) + "1) / 3"

    def guarded(self, statement, *conditions):
        return f"if ({self.pick(*conditions)}) {statement}" if self.chance(0.25) else statement

    def sweep(self, to, source, order):
        def term():
            array = to if self.chance(0.1) else source
            return self.at(array, *(self.near(counter, 0.3) for counter in "zyx"))

        target = self.at(to, self.near("z", 0.1), "y", "x")
        statement = f"{target} {self.pick('=', '=', '+=')} {self.blend(term)};"
        if self.chance(0.15):
            statement = f"{{ {statement} {self.at(to, 'z + 1', 'y', 'x')} += {term()}; }}"
        ends = {"z": self.n, "y": self.h, "x": self.w}
        loops = "".join(self.loop(counter, ends[counter]) for counter in order)
        return loops + self.guarded(statement, "z > 1", "x != y", f"{term()} > 50")

    def volume(self):
        order = self.pick("zyx", "zyx", "yxz", "yzx")
        if self.chance(0.4):
            return self.sweep("q", "p", order)
        return f"for (int t = 0; t < 3; t++) {{ {self.sweep('q', 'p', order)}\n{self.sweep('p', 'q', order)} }}"

    def shift(self):
        y, x = self.pick(("y", "x + d"), ("y", "x + 12 - d"), ("y + d", "x"), ("y + e", "x + d"), ("y", "x + 2 * d"))
        taps = self.blend(lambda: self.at("a", self.near(y, 0.3), self.near(x)))
        step = self.guarded(f"s = s / 2 + {taps};", "d != x", "s < 70")
        if self.chance(0.2):
            step += " if (s > 40) break;"
        inner = self.loop("d", self.pick("n", "n", "(x < n ? x : n)"), self.pick(0, 0, 1, "y % 2")) + f"{{ {step} }}"
        inner = self.guarded(self.loop("e", self.pick(1, "n / 3")) + inner, "x > 2", f"{self.at('b', 'y', 'x')} > 50")
        rows = self.loop("y", self.h) if self.chance(0.8) else "int y = 1; "
        return f"{rows}{self.loop('x', self.w)}{{ T s = 1; {inner} {self.at(self.pick(*'ccca'), 'y', 'x')} = s; }}"

    def rim(self):
        def edge(along_x):
            array = self.pick("a", "b")
            place = self.pick(0, -1, 2, self.h if along_x else self.w, f"{self.h if along_x else self.w} - 1")
            order = 1 if along_x else -1
            source = self.at(self.pick("a", "b"), *(self.near(place, 0.5 * (place != -1)), "i")[::order])
            return f"{self.at(array, *(place, 'i')[::order])} = {self.pick(source, source, 't', 'u[i]', 'u[t]')};"

        if self.chance(0.25):
            return f"{self.at('a', self.pick(1, 'h / 2'), self.pick(0, 'w / 2'))} {self.pick('=', '+=')} t;"
        edges = " ".join(edge(self.chance(0.5)) for _ in range(self.pick(1, 1, 2)))
        return f"{self.loop('i', self.pick(self.w, self.h), may_fall=False)}{{ {edges} }}"

    def edges(self):
        parts = [self.rim() for _ in range(self.pick(1, 2))]
        for to, source in "ab", "ba":
            value = self.blend(lambda array=source: self.at(array, self.near("y"), self.near("x")))
            loops = self.loop("y", self.h, may_fall=False) + self.loop("x", self.w, may_fall=False)
            parts.append(f"{loops}{self.at(to, 'y', 'x')} = {value};")
        self.rng.shuffle(parts)
        return "for (int t = 0; t < 3; t++) {\n" + "\n".join(parts) + "\n}"

    def product(self):
        own = self.at("c", "i", "j")
        first, end = self.pick((0, self.n), (0, 30), ("i + 1", self.h), (0, "j"), ("j", "i"))
        left = self.at(self.pick(*"aaac"), *self.pick(("i", "k"), ("k", "i"), ("i", "k / 2")))
        right = self.at(self.pick(*"bbc"), self.near("k", 0.2), "j")
        step = self.guarded(f"{own} += {left} * {right} / 64;", "k != 2", f"{left} > 30")
        mirror = f"{self.at('c', 'j', 'i')} = {own};" if self.chance(0.3) else ""
        columns = self.loop("j", self.w, "i" if mirror or self.chance(0.2) else 0)
        return f"{self.loop('i', self.h)}{columns}{{ {self.pick('', own + ' = 0;')} {self.loop('k', end, first)}{step} {mirror} }}"

    def row_sums(self):
        element = self.at("a", *self.pick(("i", "j"), ("j", "i"), ("i", "j + 1")))
        total = self.pick("s", "s", "v[i]")
        steps = [
            f"{total} += {element} * u[j] / 8;",
            f"{total} = {total} / 2 + {element};",
            f"{{ T z = {element}; if (z > {total}) {total} = z; }}",
            f"{{ r = {element}; {total} -= r; }}",
            f"{{ r += {element}; {total} += {self.pick('r', 'u[j]', 'v[i + 1]')}; }}",
            f"if (u[j] > 40) {total} += {element};",
        ]
        before = self.pick("", f"{total} = 0;", f"{total} += u[i];", "s = v[i];")
        after = self.pick("v[i] += s;", "v[i] += s + r;", "if (s > 9) v[i] = s;")
        inner = self.loop("j", self.pick(self.n, 35), self.pick(0, 0, 1)) + self.pick(*steps)
        return f"{self.loop('i', self.h)}{{ T s = 2, r = 1; {before} {inner} {after} }}"

    def column_sums(self):
        term = f"{self.at('a', 'i', self.near('j', 0.2))} * u[{self.pick('i', 'i', 'j')}] / 8"
        return f"{self.loop('i', self.pick(self.h, 35))}{self.loop('j', self.w)}v[j] = v[j] {self.pick('+', '/ 2 -')} {term};"

    def tap(self, array):
        if self.chance(0.1):
            return self.at(array, "y", self.pick("MAX(x - 1, 0)", f"MIN(x + 1, {self.w} - 1)"))
        return self.at(array, self.near("y", 0.3), self.near("x", 0.3))

    def grid(self):
        """Two loops, which may leave out a border."""
        ends = (f"{end} - {self.pick(0, 0, 1, 2)}" for end in (self.h, self.w))
        return "".join(self.loop(c, end, self.pick(0, 0, 1, 2), self.chance(0.1)) for c, end in zip("yx", ends))

    def series(self):
        nests, source = [], "a"
        for _ in range(self.pick(2, 2, 3, 4)):
            to = self.pick(*"bbcca")
            value = self.blend(lambda: self.pick(self.tap(source), self.tap(source), self.tap("a"), "s"), 2)
            statement = self.guarded(f"{self.at(to, 'y', 'x')} {self.pick('=', '=', '+=')} {value};", "x != y", f"{value} > 9")
            also = self.pick("", "", "", f"s = MAX(s, {self.tap(to)});", f"{self.at(to, 'y', 'x')} += 3;")
            nests.append(f"{self.grid()}{{ {statement} {also} }}")
            source = to
        return "T s = 1;\n" + self.pick("", "", "if (w > 9) ") + "\n".join(nests) + "\nv[0] = s;"

    def sweeps(self):
        value = self.blend(lambda: self.pick(self.tap("a"), self.tap("a"), self.tap("b"), "u[y]"))
        statement = self.guarded(f"{self.at('a', 'y', 'x')} = {value};", "x != y", "(x + y) % 2 == t % 2", f"{value} > 9")
        again = self.pick("", "", "", "for (int k = 0; k < 2; k++) ")
        return f"{self.loop('t', self.n)}{again}{self.grid()}{statement}"

    def recurrences(self):
        order = self.pick(1, 1, -1)

        def at(array, column):
            return self.at(array, *("y", column)[::order])

        def sweep():
            to = self.pick("b", "c")
            value = self.blend(lambda: self.pick(at("a", self.near("x")), at(to, self.near("x", 0.9)), "s", "u[x]"))
            return f"{self.loop('x', self.pick(self.w, 20))}{{ {at(to, 'x')} = {value}; {self.pick('', 's = ' + at(to, 'x') + ';')} }}"

        parts = [self.pick("", f"{at('b', -1)} = y;"), sweep(), self.pick("", "", sweep(), "v[y] = s;")]
        return f"{self.loop('y', self.h)}{{ T s = 2; {' '.join(parts)} }}"

    def integrals(self):
        x, y = self.pick("x > 0", "x", "x != 0", "x > 2", "1"), self.pick("y > 0", "y", "y >= 1", "y != 3", "1")
        own, left, up, corner = (self.at("b", *at) for at in [("y", "x"), ("y", "x - 1"), ("y - 1", "x"), ("y - 1", "x - 1")])
        term = self.pick(self.at("a", "y", "x"), self.at("a", "y", "x"), own, f"(x < 3 ? 1 : {self.at('a', 'y', 'x')})")
        body = self.pick(
            f"{own} = {term} + ({x} ? {left} : 0) + ({y} ? {up} : 0) - ({x} && {self.pick(y, y, y, 'y > 1')} ? {corner} : 0);",
            f"T e = {term}; if ({x}) e += {left}; if ({y}) {{ e += {up}; if ({x}) e -= {corner}; }} {own} = e;",
            f"s += {term}; {own} = s + ({y} ? {up} : 0);",
        )
        return f"{self.loop('y', self.h)}{{ T s = 0; {self.loop('x', self.w)}{{ {body} }} }}"

    def echoes(self):
        def far(counter):
            return self.near(f"{counter} + {self.pick(0, 0, 0, 17, 25)}")

        value = self.blend(lambda: self.at(self.pick(*"aaab"), far("y"), far("x")), 6)
        return f"{self.loop('y', self.h)}{self.loop('x', self.w)}{self.at(self.pick(*'ccca'), 'y', 'x')} = {value};"

    def layer_sweeps(self):
        def tap():
            return self.at(self.pick(*"pppq"), *(self.near(counter, 0.3) for counter in "zyx"))

        earlier = " + ".join(self.at("p", *place) for place in [("z - 1", "y", "x"), ("z", "y - 1", "x"), ("z", "y", "x - 1")])
        loops = self.loop("z", self.n) + self.loop("y", self.h) + self.loop("x", self.w)
        return f"{loops}{self.at('p', *'zyx')} = ({earlier}) / 8 + {self.blend(tap)};"

    def step(self, to, source, rows, columns):
        value = self.blend(lambda: self.pick(*[self.at(source, self.near("y"), self.near("x"))] * 5, "s", "u[t]"))
        return f"{rows}{columns}{self.at(to, 'y', 'x')} = {value};"

    def time_loop(self, parts):
        self.rng.shuffle(parts)
        return f"T s = 3; for (int t = 0; t < {self.pick(4, self.n)}; t++) {{\n" + "\n".join(parts) + "\n} v[20] = s;"

    def steps(self):
        return [self.step(*pair, self.loop("y", self.h, 0, False), self.loop("x", self.w, 0, False)) for pair in ("ab", "ba")]

    def probe(self, element):
        statement = self.pick(f"v[t] = {element()};", f"{element()} = u[t] / 2;", f"{element()} = {element()};",
                              f"s = {element()} / 2;", f"{element()} += 1;", "u[t + 1] = s;")
        return self.guarded(statement, "t % 2", f"{element()} > 20")

    def probes(self):
        def place(end):
            return self.pick(-2, -1, 0, 3, "t", end, f"{end} - 1", f"{end} + 2", "(int)u[t + 20] % 9")

        def element():
            return self.at(self.pick(*"aabbc"), place(self.h), place(self.w))

        return self.time_loop(self.steps() + [self.probe(element) for _ in range(self.pick(1, 2, 4))])

    def string(self):
        def element():
            return self.at(self.pick(*"ab"), 0, self.pick(-2, -1, 0, "t", self.w, f"{self.w} - 1"))

        def step(to, source):
            value = self.blend(lambda: self.at(source, 0, self.near("x")))
            return f"{self.loop('x', self.w, self.pick(0, 0, 1, 't'), False)}{self.at(to, 0, 'x')} = {value};"

        return self.time_loop([step(*"ab"), step(*"ba"), self.probe(element), self.probe(element)])

    def periodic(self):
        def copy(order, end, length):
            to, source = self.pick((-1, f"{end} - 1"), (end, 0), (0, f"{end} - 2"), (end, 1), (1, f"{end} + 1"))
            to, source = (self.at(self.pick(*"aaab"), *(place, "i")[::order]) for place in (to, source))
            return f"{self.loop('i', length, may_fall=False)}{to} = {source};"

        sides = [(1, self.h, self.w), (-1, self.w, self.h)]
        return self.time_loop(self.steps() + [copy(*self.pick(*sides)) for _ in range(self.pick(1, 2, 3))])

    def shrinking(self):
        def loop(counter, end):
            return self.loop(counter, self.pick(end, f"{end} - t", f"MIN({end}, 3 + 2 * t)"), self.pick(0, "t", "t % 2"), False)

        colours = f"for (int x = (y + t) % 2; x < {self.w}; x += 2) "
        parts = [self.step(*pair, loop("y", self.h), self.pick(loop("x", self.w), colours)) for pair in ("ab", "ba")]
        parts.append(self.pick("", "v[t] = s;", f"{loop('y', self.h)}{loop('x', self.w)}s = MAX(s, {self.at('a', 'y', 'x')});"))
        return self.time_loop(parts)

    def faces(self):
        ends = {"z": self.n, "y": self.h, "x": self.w}

        def copy(axis):
            to, source = self.pick((-1, 0), (0, 1), (ends[axis], f"{ends[axis]} - 1"), (1, 3))
            array = self.pick("p", "q")
            to, source = ([place if c == axis else c for c in "zyx"] for place in (to, source))
            return f"{self.at(array, *to)} = {self.pick(self.at(array, *source), self.at('p', *source) + ' / 2', 't')};"

        def face(axis):
            counters = self.rng.sample([c for c in "zyx" if c != axis], 2)
            return "".join(self.loop(c, ends[c], may_fall=False) for c in counters) + f"{{ {copy(axis)} {self.pick('', copy(axis))} }}"

        def sweep(to, source):
            value = self.blend(lambda: self.at(source, *(self.near(counter, 0.2) for counter in "zyx")))
            return "".join(self.loop(c, ends[c], may_fall=False) for c in "zyx") + f"{self.at(to, *'zyx')} = {value};"

        return self.time_loop([sweep(*"pq"), sweep(*"qp"), *(face(self.pick(*"zyx")) for _ in range(self.pick(1, 2)))])

    def triangle(self):
        def inner():
            header = self.loop("j", *self.pick(("i", 0), (self.w, "i + 1"), ("i + 2", "i / 2")))
            return header + self.pick(f"s += {self.at('a', 'i', 'j')} * u[j] / 64;", "v[j] = (u[j] + u[i + 14 - j] + s) / 3;", "u[j] = v[j];")

        parts = [inner() for _ in range(self.pick(1, 2, 3))] + [self.pick("u[i] = s / 4;", "u[i] = (s + v[i]) / 4;")]
        return f"{self.loop('i', self.h)}{{ T s = v[i]; {' '.join(parts)} }}"

    def function(self, name):
        is_real = self.type in ("float", "double")
        is_deep = self.kind in (self.volume, self.faces, self.layer_sweeps)
        side = 20 if is_deep else SIDE
        ranks = {"p": 3, "q": 3} if is_deep else {"a": 2, "b": 2, "c": 2}
        count = side ** max(ranks.values())
        arrays = [array + (f"[{count}]" if self.is_flat else f"[{side}]" * rank) for array, rank in ranks.items()]
        cells = [f"((T *){array})[at]" for array in [*ranks, "u", "v"]]
        draw, mix = ("draw() % 100 / 1.1", "mix_real") if is_real else ("draw() % 100", "mix")
        return f"""
void {name}(int w, int h, int n, int pitch) {{
    typedef {self.type} T;
    static T {', '.join(arrays)}, u[{count}], v[{count}];
    int at = 0;
    do {{ {' '.join(f'{cell} = {draw};' for cell in cells)} }} while (tidy(++at) < {count});
    {self.kind()}
    do {{ at--; {' '.join(f'{mix}({cell});' for cell in cells)} }} while (tidy(at) > 0);
    printf("{name} %016llx\\n", (unsigned long long)hash);
    hash = 0;
}}
""", f"    {name}({', '.join(map(str, self.sizes.values()))}, {side});\n"


def program(seed, count):
    """So many nests; half as many again that go over their arrays several times; and as many serial loops."""
    kinds = [SINGLE] * count + [REPEATED] * (count // 2) + [CONTROLLED] * (count // 2)
    nests = [Nest(random.Random(f"{seed} {i}"), among) for i, among in enumerate(kinds)]
    functions, calls = zip(*(nest.function(f"nest_{i}") for i, nest in enumerate(nests)))
    return f"{PRELUDE}{''.join(functions)}\nint main(void) {{\n{''.join(calls)}}}\n"


if __name__ == "__main__":
    print(program(int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10))
