"""Random C loop nests, for comparing the translator with gcc: `nests.py SEED [NESTS [ONLY]]`.

Every integer expression carries a bound on its magnitude and every counter its distance from
the array's edges, which is what keeps the programs free of undefined behaviour.
"""

import math
import random
import sys
from collections import namedtuple

PRELUDE = r"""#include <assert.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PERCENT(v) ((v) > 0 ? ((v) < 100 ? (v) : 100) : 0)
#define AT(y, x, pitch) ((y) * (pitch) + (x))
#define EACH(count, action) { int k = 0; while (k < (count)) { action; k++; } }

int clamp(int i, int n) { if (i < 0) return 0; if (i >= n) return n - 1; return i; }
int wrap(int i, int n) { i %= n; if (i < 0) return i + n; return i; }
int mirror(int i, int n) { i = abs(i); if (i < n) return i; return MAX(2 * n - 2 - i, 0); }
int saturate(double v) { if (!(v > 0)) return 0; if (v > 255) return 255; return v + 0.5; }

uint64_t state, hash;
volatile float unknown_gain = 0.75f; // Keeps the compiler from evaluating libm's functions itself.
uint64_t draw(void) { state = state * 6364136223846793005u + 1; return state ^ state >> 32; }
int64_t draw_signed(int64_t most) { return (int64_t)(draw() % (2 * most + 1)) - most; }
double draw_real(int wild) {
    unsigned pick = draw() % 64;
    if (wild && pick < 3) return pick == 0 ? NAN : pick == 1 ? INFINITY : -INFINITY;
    return pick < 6 ? -0.0 : pick < 8 ? 0.0 : draw_signed(2000) / (pick < 20 ? 2.0 : 37.0);
}
double tidy(double v) { return isnan(v) ? NAN : v; }
void mix(uint64_t v) { hash = (hash ^ v) * 0x9e3779b97f4a7c15u + 1; hash ^= hash >> 29; }
void mix_real(double v) { union { double real; uint64_t bits; } u = {tidy(v)}; mix(u.bits); }

void *taken[999], **top = taken;
void *take(size_t count, size_t size) { return *top++ = calloc(count, size); }
void release(void) { while (top > taken) free(*--top); }

sigjmp_buf after_failure; // What a nest has written when an assertion fails is compared too.
void on_abort(int number) { siglongjmp(after_failure, number); }
#define TRY(call) \
    if (signal(SIGABRT, on_abort), sigsetjmp(after_failure, 1)) printf(" failed"); else call
"""

# What each type promotes to, and the largest magnitude that the programs store in it.
TYPES = {"int8_t": ("int", 2**7), "uint8_t": ("int", 2**8), "int16_t": ("int", 2**15),
         "uint16_t": ("int", 2**16), "int": ("int", 2**15), "unsigned": ("unsigned", 2**32),
         "int64_t": ("int64_t", 2**40), "uint64_t": ("uint64_t", 2**64),
         "float": ("float", 0), "double": ("double", 0)}
RANKS = ["int", "unsigned", "int64_t", "uint64_t", "float", "double"]
OVERFLOW = {"int": 2**31, "int64_t": 2**63}
REALS = ("float", "double")
ELEMENTS = [*TYPES, *REALS, "uint8_t", "int", "float"]
COUNTERS = ["int"] * 12 + [kind for kind in TYPES if kind not in REALS] + ["size_t", "long long"]
CAPACITY = {"w": 22, "h": 21, "d": 7, "2 * w": 44, "2 * h": 42, "2 * d": 14, "256": 256, "16": 16}
LIBM = ["fabs{f}({})", "sqrt{f}(fabs{f}({}))", "floor{f}({})", "ceil{f}({})", "round{f}({})",
        "trunc{f}({})", "rint{f}({})", "fmin{f}({}, 9)", "fmax{f}({}, -3)", "fmod{f}({}, 7)",
        "sin{f}({})", "cos{f}({})", "exp{f}(-fabs{f}({}) / 64)", "log{f}(fabs{f}({}) + 1)",
        "atan2{f}({}, gain)", "pow{f}(fabs{f}({}), gain)", "(-fabs{f}({}) / 3)"]
# Ways to fold a subscript i, at most 2 outside, back into an array of length n.
BORDERS = ["clamp({i}, {n})", "wrap({i}, {n})", "mirror({i}, {n})", "MIN(MAX({i}, 0), {n} - 1)",
           "({i} + {n}) % {n}", "({i} < 0 ? 0 : {i} >= {n} ? {n} - 1 : {i})",
           "({n} < 3 ? 0 : {i} < 0 ? -({i}) : {i} >= {n} ? 2 * {n} - 2 - ({i}) : {i})"]

Value = namedtuple("Value", "text type bound")  # An expression whose magnitude is at most `bound`.
Cell = namedtuple("Cell", "text type")  # Something to assign to.
# A counter that stays within low <= name < size - high; `signed` is its value as a signed number.
Axis = namedtuple("Axis", "name signed size low high step")
# Each member is (".field", type), (channel, type) or ("", type); `pitch` is `dims` with padding.
Array = namedtuple("Array", "name layout element members dims pitch")


def load(cell):
    return Value(cell.text, *TYPES[cell.type])


def result(text, kind, bound):
    return Value(text, kind, bound if kind in OVERFLOW else TYPES[kind][1])


def arithmetic(a, op, b):
    """`a op b` for +, - and *, widened where it could overflow."""
    kind = max(a.type, b.type, key=RANKS.index)
    bound = a.bound * b.bound if op == "*" else a.bound + b.bound
    if bound >= OVERFLOW.get(kind, math.inf):
        kind = "int64_t" if bound < 2**63 else "uint64_t"
        a = a._replace(text=f"({kind}){a.text}")
    return result(f"({a.text} {op} {b.text})", kind, bound)


def plus(text, offset):
    return f"{text} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else text


def group(text):
    return f"({text})" if " " in text else text


def block(head, lines):
    return [f"{head} {{".lstrip(), *("    " + line for line in lines), "}"]


class Nest:
    """One function under construction, and the driver that calls it."""

    def __init__(self, seed, index):
        self.random = random.Random(f"{seed}/{index}")
        self.name, self.serial = f"nest{index}", self.chance(0.25)
        self.square, self.names = self.chance(0.25), 0
        self.least = 0  # The smallest w, h and d with which the nest may be called.
        self.layout = self.pick("flat", "flat", "macro", "vla", "global")
        self.arrays, self.inputs, self.totals = [], [], []  # Totals outgrow their type's bound.
        self.top, self.locals, self.live, self.notes = [], [], [], []
        self.axes, self.values = [], [Value("gain", "float", 0), Value("n", "int", 5)]  # In scope.

    def chance(self, p):
        return self.random.random() < p

    def pick(self, *choices):
        return self.random.choice(choices)

    def weighted(self, **weights):
        return self.random.choices(list(weights), weights.values())[0]

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    # Variables and subscripts.

    def outside(self, stem, kind, start, live=1.0):
        """A scalar declared before the nest, and perhaps printed after it."""
        cell = Cell(self.fresh(stem), kind)
        self.locals.append(f"{kind} {cell.text} = {start};")
        self.live += [cell] * self.chance(live)
        return cell

    def array(self, dims, kind=None):
        layout = self.layout if self.chance(0.8) else self.pick("flat", "vla", "global")
        name = self.fresh(f"{self.name}_a" if layout == "global" else "a")
        element = kind or self.pick(*ELEMENTS)
        members = [("", element)]
        if not kind and self.chance(0.12):
            members = [(f".{member}", self.pick(*ELEMENTS)) for member in "rgb"]
            element = f"{self.name}_{self.fresh('pixel')}"
            fields = " ".join(f"{kind} {member[1:]};" for member, kind in members)
            self.top.append(f"typedef struct {{ {fields} }} {element};")
        elif not kind and layout in ("flat", "macro") and self.chance(0.2):
            members = [(channel, element) for channel in range(self.pick(2, 3, 4))]
        self.least = max(self.least, 1 if layout == "vla" else 0)
        padded = len(dims) > 1 and dims[-1] == "w" and self.chance(0.3)
        pitch = [*dims[:-1], "stride"] if padded else dims
        self.arrays.append(Array(name, layout, element, members, dims, pitch))
        return self.arrays[-1]

    def source(self, dims, kind=None):
        """An array that the nest only reads."""
        known = [a for a in self.inputs if a.dims == dims and kind in (None, a.element)]
        if known and self.chance(0.75):
            return self.pick(*known)
        self.inputs.append(self.array(dims, kind))
        return self.inputs[-1]

    def at(self, array, subscripts, member=None):
        member, kind = member or self.pick(*array.members)
        if array.layout in ("vla", "global"):
            return Cell(array.name + "".join(f"[{s}]" for s in subscripts) + member, kind)
        index = subscripts[0]
        for subscript, pitch in zip(subscripts[1:], array.pitch[1:]):
            plain = f"{group(index)} * {group(pitch)} + {group(subscript)}"
            index = f"AT({index}, {subscript}, {pitch})" if array.layout == "macro" else plain
        if isinstance(member, int):
            index, member = plus(f"{len(array.members)} * {group(index)}", member), ""
        return Cell(f"{array.name}[{index}]{member}", kind)

    def dims(self):
        return [axis.size for axis in self.axes]

    def here(self):
        return [axis.name for axis in self.axes]

    def near(self, offsets, rule):
        return [plus(a.name, k) if -a.low <= k <= a.high
                else rule.format(i=plus(a.signed, k), n=a.size) for a, k in zip(self.axes, offsets)]

    def offsets(self):
        inside = self.chance(0.6)
        return [self.random.randint(-a.low, a.high) if inside else self.pick(-2, -1, -1, 0, 1, 1, 2)
                for a in self.axes]

    def gather(self, size):
        """A subscript below `size` that the data choose."""
        value = load(self.at(self.source(self.dims(), self.pick("uint8_t", "int")), self.here()))
        return self.pick(f"abs({value.text}) % {size}", f"clamp({value.text} / 8, {size})")

    # Expressions.

    def read(self):
        dims, subscripts, (k, axis) = self.dims(), self.here(), self.pick(*enumerate(self.axes))
        way = self.weighted(here=12, near=12, one=3, guard=3, odd=2, turned=1, table=1, gather=1)
        if way == "near":
            subscripts = self.near(self.offsets(), self.pick(*BORDERS))
        elif way == "one":
            dims, subscripts = [axis.size], [axis.name]
        elif way == "guard":
            subscripts[k] = i = plus(axis.signed, self.pick(-2, -1, 1, 2))
            tap = load(self.at(self.source(dims), subscripts))
            return tap._replace(text=f"({i} >= 0 && {i} < {axis.size} ? {tap.text} : 1)")
        elif way == "odd":
            dims[k], subscripts[k] = self.pick(
                (axis.size, f"{axis.size} - 1 - {axis.name}"), (axis.size, f"{axis.name} / 2"),
                (f"2 * {axis.size}", plus(f"2 * {axis.name}", self.pick(0, 1))), (axis.size, "0"))
        elif way == "turned":
            dims, subscripts = dims[::-1], subscripts[::-1]
        elif way == "table":
            dims, subscripts = ["256"], [self.at(self.source(dims, "uint8_t"), subscripts).text]
        elif way == "gather":
            subscripts[k] = self.gather(axis.size)
        return load(self.at(self.source(dims), subscripts))

    def stencil(self, array=None, taps=None):
        """A weighted sum of taps, or of one sub-expression at several offsets."""
        factors = [array] if array else [self.source(self.dims()) for _ in range(self.pick(1, 2))]
        factors = [(factor, factor.members[0]) for factor in factors]
        rule, op, total = self.pick(*BORDERS), self.pick("*", "-"), None
        for offsets in taps or [self.offsets() for _ in range(self.pick(2, 3, 4, 5))]:
            terms = [load(self.at(a, self.near(offsets, rule), member)) for a, member in factors]
            term = arithmetic(terms[0], op, terms[1]) if terms[1:] else terms[0]
            if self.chance(0.4):
                term = arithmetic(Value(self.pick("2", "3", "4", "-2"), "int", 4), "*", term)
            total = arithmetic(total, self.pick("+", "+", "-"), term) if total else term
        return total

    def condition(self, depth=1):
        if depth and self.chance(0.3):
            return f"({self.condition(0)} {self.pick('&&', '||')} {self.condition(0)})"
        if self.chance(0.25):
            return f"({' + '.join(self.here())}) % {self.pick(2, 3)} == {self.pick(0, 1)}"
        a, op = self.read(), self.pick("<", "<=", ">", ">=")
        if self.chance(0.3):
            return f"{self.pick('', '!')}({a.text} {op} {self.read().text})"
        return f"{a.text} {op} {self.pick(0, 20)}" if a.type in REALS else f"{a.text} % 4 {op} 1"

    def perhaps(self, p):
        return f"if ({self.condition()}) " if self.chance(p) else ""

    def expression(self, depth=2):
        way = self.weighted(read=3, scalar=2)
        if depth and self.chance(0.8):
            way = self.weighted(binary=4, choice=2, libm=1, integer=3, stencil=1)
        if way in ("read", "stencil"):
            return getattr(self, way)()
        if way == "scalar":
            counter = Value(self.pick(*self.axes).signed, "int", 32)
            return self.pick(*self.values, self.values[-1], counter, counter, counter)
        a = self.expression(depth - 1)
        if way == "binary":
            constant = Value(*self.pick(("3", "int", 3), ("-7", "int", 7), ("0.3f", "float", 0)))
            b = self.expression(depth - 1) if self.chance(0.8) else constant
            return arithmetic(a, self.pick(*"+-*"), b)
        if way == "choice":
            b = self.expression(depth - 1)
            text = (f"({self.condition()} ? {a.text} : {b.text})" if self.chance(0.5)
                    else f"{self.pick('MIN', 'MAX')}({a.text}, {b.text})")
            return result(text, max(a.type, b.type, key=RANKS.index), max(a.bound, b.bound))
        if way == "libm" or a.type in REALS:
            kind, form = self.pick(*REALS), self.pick(*LIBM)
            return Value(form.format(a.text, f="f" * (kind == "float")), kind, 0)
        if self.chance(0.2):
            kind, shift = self.pick("int8_t", "uint8_t", "int16_t"), self.pick(0, 3, "n")
            return load(Cell(f"({kind})((unsigned){a.text} << {shift})", kind))
        if self.chance(0.25) and a.type in OVERFLOW:
            return a._replace(text=f"{'abs' if a.type == 'int' else 'llabs'}({a.text})")
        tail = self.pick("/ 3", "/ -8", "% 11", ">> 2", ">> n", "/ (n + 1)", "& 60", "^ 85", "| 9")
        return result(f"({a.text} {tail})", a.type, a.bound + 128)

    def fit(self, value, kind):
        """The text of `value`, brought into the range that `kind` may hold."""
        if value.type in REALS and kind not in REALS:
            return f"{self.pick('saturate', 'saturate', '(int)PERCENT')}({value.text})"
        if kind not in OVERFLOW or value.bound <= TYPES[kind][1]:
            return value.text
        scale = value.bound // TYPES[kind][1] + 1
        return f"({kind})({value.text} {self.pick('% 1000', '& 4095', f'/ {scale}')})"

    def assign(self, cell, value):
        return f"{cell.text} = {self.fit(value, cell.type)};"

    def accumulate(self, cell, value):
        """Adds a term so small that no nest has iterations enough to overflow the sum."""
        term = value.text if cell.type in REALS else self.fit(value, "int")
        form = self.pick("{0} += {1};", "{0} += {1};", "{0} -= {1};", "{0} = {1} + {0};")
        return form.format(cell.text, term)

    def output(self, value):
        return self.assign(self.at(self.array(self.dims()), self.here()), value)

    # Statements without a flow dependence, unless it is a reduction's.

    def store(self):
        return [self.output(self.expression() if self.chance(2 / 3) else self.stencil())]

    def branch(self):
        array = self.array(self.dims())
        arms = [[self.assign(self.at(array, self.here()), self.expression(1))] for _ in "ab"]
        first = block(f"if ({self.condition()})", arms[0] + ["continue;"] * self.chance(0.25))
        return first + self.pick([], block("else", arms[1]), arms[1])

    def temporary(self):
        kind, value = self.pick(*ELEMENTS), self.expression()
        inside = self.chance(0.4)
        cell = Cell(self.fresh("t"), kind) if inside else self.outside("t", kind, 1, live=0.6)
        lines = [f"{kind} " * inside + self.assign(cell, value)]
        lines += [self.perhaps(1) + self.assign(cell, self.read())] if self.chance(0.4) else []
        self.values.append(load(cell))
        return lines + [self.output(arithmetic(load(cell), self.pick(*"+*"), self.expression(1)))]

    def last_written(self):
        """An output dependence: the last iteration to write wins."""
        axis = self.pick(*self.axes)
        if self.chance(0.5):
            cell = self.outside("last", self.pick(*ELEMENTS), 5)
        else:
            where = self.pick(axis.name, f"{axis.name} / 2", "0", None) or self.gather(axis.size)
            cell = self.at(self.array([axis.size]), [where])
        return [self.perhaps(0.6) + self.assign(cell, self.read())]

    def private_array(self):
        kind, name, size = self.pick(*ELEMENTS), self.fresh("p"), self.pick(2, 3, 4)
        inside, slot = self.chance(0.5), Cell(f"{name}[k]", kind)
        self.locals += [f"{kind} {name}[{size}] = {{0}};"] * (not inside)
        self.live += [Cell(f"{name}[{size - 1}]", kind)] * (not inside and self.chance(0.6))
        fill = self.assign(slot, arithmetic(self.read(), "*", Value("(k + 1)", "int", 4)))
        fill = self.perhaps(0.5 * (self.serial and not inside)) + fill
        a, b = (load(Cell(f"{name}[{i}]", kind)) for i in (self.pick(1, self.gather(size)), 0))
        lines = [f"{kind} {name}[{size}];"] * inside + [f"for (int k = 0; k < {size}; k++) {fill}"]
        return lines + [self.output(arithmetic(a, "-", b))]

    def in_place(self):
        """Reads only what this iteration or a later one overwrites."""
        array, ahead = self.array(self.dims()), self.here()
        k, axis = self.pick(*enumerate(self.axes))
        step = (1 if axis.step > 0 else -1) * self.pick(0, 1, 1, 2)
        ahead[k] = plus(axis.signed, step)
        value = arithmetic(load(self.at(array, ahead)), self.pick(*"+-*"), self.expression(1))
        guard = f"if ({ahead[k]} >= 0 && {ahead[k]} < {axis.size}) "
        safe = -axis.low <= step <= axis.high
        return [guard * (not safe) + self.assign(self.at(array, self.here()), value)]

    def reduction(self):
        way, kind = self.pick("sum", "sum", "product", "extreme", "bits"), self.pick(*ELEMENTS)
        if way == "product" and kind not in REALS or way == "bits" and kind in REALS:
            kind = self.pick("unsigned", "uint64_t")
        cell, value = self.outside("r", kind, self.pick(1, 3, 100)), self.expression(1)
        r, v, op = cell.text, self.fit(value, kind), self.pick("<", ">", "<=", ">=")
        extremes = [f"if ({v} {op} {r}) {r} = {v};", f"{r} = {r} {op} {v} ? {r} : {v};"]
        return [self.perhaps(0.25) + {
            "sum": self.accumulate(cell, value) if self.chance(0.8) else f"{r}++;",
            "product": f"{r} *= 1 + {v} / 4096.0f;" if kind in REALS else f"{r} *= 1ul | {v};",
            "bits": f"{r} {self.pick(*'&|^^')}= {v};",
            "extreme": self.pick(*extremes, *[f"{r} = fmax({r}, fabs({v}));"] * (kind in REALS)),
        }[way]]

    def histogram(self):
        size = self.pick("16", "256", self.axes[-1].size)
        self.totals.append(self.array([size], self.pick("int", "int", *ELEMENTS)))
        cell = self.at(self.totals[-1], [self.gather(size)])
        return [f"{cell.text}++;" if self.chance(0.6) else self.accumulate(cell, self.read())]

    def window(self):
        """Loops over a 3x3 table of weights; taps beyond the edge are skipped or folded back."""
        total = Cell(self.fresh("s"), self.pick("int", "int64_t", "unsigned", *REALS))
        weights, rule, taps = f"{self.name}_{total.text}", self.pick(*BORDERS), self.here()
        table = ", ".join(str(self.random.randint(-4, 4)) for _ in range(9))
        self.top.append(f"static const {self.pick('int', 'int8_t')} {weights}[] = {{{table}}};")
        skip, body = self.chance(0.3), []
        for i, delta in zip(range(len(taps))[::-1], ("dx", "dy")):
            tap, size = f"{self.axes[i].signed} + {delta}", self.axes[i].size
            taps[i] = tap if skip else rule.format(i=tap, n=size)
            body += [f"if ({tap} < 0 || {tap} >= {size}) continue;"] * skip
        tap = load(self.at(self.source(self.dims()), taps))
        weight = Value(f"{weights}[3 * dy + dx + 4]", "int", 4)
        body.append(self.accumulate(total, arithmetic(weight, "*", tap)))
        loop = block("for (int dy = -1; dy <= 1; dy++) for (int dx = -1; dx < 2; dx++)", body)
        return [f"{total.type} {total.text} = 0;", *loop, self.output(result(*total, 2**19))]

    def inner_loop(self):
        total = Cell(self.fresh("s"), self.pick("int", "int64_t", "unsigned", *REALS))
        k, end = Value(self.fresh("k"), "int", 8), self.pick("3", "n", "", "") or self.gather(7)
        factor = k if self.chance(0.5) else load(self.at(self.source(["16"]), [k.text]))
        body = [self.accumulate(total, arithmetic(self.read(), "*", factor))]
        if self.chance(0.5):
            test = self.pick(f"{total.text} > 50", f"({k.text} + {self.axes[-1].name}) % 3 == 0")
            body.insert(self.pick(0, 1), f"if ({test}) {self.pick('break', 'continue')};")
        test, move = f"{k.text} < {end}", f"{k.text}++"
        loop = self.pick(block(f"for (; {test}; {move})", body),
                         block(f"while ({test})", [f"{move};", *body]),
                         block("do", [f"{move};", *body]) + [f"while ({test});"])
        return [f"{total.type} {total.text} = 0;", f"int {k.text} = 0;", *loop,
                self.output(arithmetic(result(*total, 2**19), "+", k))]

    def product(self):
        """A sum into an array over one counter, as in the products of matrices and vectors."""
        kept = self.random.sample(self.axes, len(self.axes) - 1) or self.axes
        self.totals.append(self.array([a.size for a in kept], self.pick("int", *REALS, *REALS)))
        operands = [kept[:1] + [a for a in self.axes if a not in kept], self.axes[-2:]]
        a, b = (load(self.at(self.source([a.size for a in axes]), [a.name for a in axes]))
                for axes in operands)
        total = self.at(self.totals[-1], [a.name for a in kept])
        return [self.accumulate(total, arithmetic(a, "*", b))]

    def producer(self):
        """One statement reads what an earlier iteration of another wrote: distribution frees it."""
        array = self.array(self.dims(), self.pick(*ELEMENTS))
        back = [-axis.step if abs(axis.step) < 3 else 0 for axis in self.axes]
        lines = [self.assign(self.at(array, self.here()), self.expression(1)),
                 self.output(load(self.at(array, self.near(back, self.pick(*BORDERS)))))]
        return self.random.sample(lines, 2)

    # Statements with a flow dependence, at least on some data.

    def recurrence(self):
        array, there, back = self.array(self.dims()), self.here(), self.offsets()
        (k, axis), member = self.pick(*enumerate(self.axes)), array.members[0]
        back[k] = -axis.step if abs(axis.step) < 3 else 0
        there[k] = self.pick(f"{axis.size} - 1 - {axis.name}", f"{axis.name} / 2", "0",
                             f"MIN(n, {axis.size} - 1)", None) or self.gather(axis.size)
        turned = self.here()[::-1] if self.square and len(there) == 2 else there
        there = self.pick(there, turned, *[self.near(back, self.pick(*BORDERS))] * 2)
        value = arithmetic(load(self.at(array, there, member)), "+", self.read())
        return [self.perhaps(0.25) + self.assign(self.at(array, self.here(), member), value)]

    def near_miss(self):
        """A reduction whose variable something else also reads or writes."""
        lines, r, v = self.reduction(), self.live[-1].text, self.fit(self.read(), "int")
        spoilers = [f"{r} /= 2;", f"{r} = {v} - {r};", f"if ({r} > 90) {r} = 2;",
                    f"{r} += {r} > {v};", f"{self.perhaps(1)}{r} = 1;"]
        use = Value(f"({r} / 3.0)", "double", 0)
        return lines + [self.pick(*spoilers) if self.chance(0.7) else self.output(use)]

    def stale_scalar(self):
        cell = self.outside("t", self.pick(*ELEMENTS), 2, live=0.5)
        write, use = self.assign(cell, self.expression(1)), self.output(load(cell))
        return self.pick([use, write], [f"if ({self.condition()}) {write}", use],
                         [f"for (int k = 0; k < {self.gather(3)}; k++) {write}", use])

    def early_exit(self):
        return [f"if ({self.condition(0)} && {self.condition(0)}) break;"] + self.store()

    # Loops, the function around them, and its callers.

    def enter(self, size, plain):
        """Adds a counter to those in scope, and returns the head of its loop."""
        kind, step = self.pick(*COUNTERS), 1 if plain else self.pick(*[1] * 9, -1, -1, 2, 3, -2, -3)
        low, high = self.pick((0, 0), (0, 0), (1, 1), (1, 1), (2, 2), (0, 1), (1, 0))
        unsigned, inside = kind[0] in "us", self.chance(0.6)
        low = max(low, -step) if unsigned else low  # Counting down must not wrap.
        stem = {"w": "x", "h": "y", "d": "z"}[size]
        name = self.fresh(stem) if inside else self.outside(stem, kind, 77, live=0.6).text
        first, end, exact = str(low), plus(size, -high), abs(step) == 1 and self.chance(0.12)
        if self.axes and not plain and step > 0 and self.chance(0.25):
            outer, exact, low, high = self.axes[-1], False, 0, 0
            i, same = outer.signed, outer.size == size
            first, end = self.pick((i, size), (f"{i} + 1", size),
                                   ("0", i if same else f"MIN({i}, {size})"),
                                   (f"MAX({i} - 2, 0)", f"MIN({i} + 3, {size})"))
        if exact or unsigned and (high or step < 0):  # An empty range would overshoot or wrap.
            self.least = max(self.least, low + high + 1)
        if step > 0:
            tests = [f"< {end}"] * 3 + [f"<= {end} - 1"] * (not unsigned)
            test = f"!= {end}" if exact else self.pick(*tests)
        else:
            first = plus(size, -high - 1)
            test = f"!= {low - 1}" if exact else self.pick(f">= {low}", f"> {low - 1}")
        sign = "+" if step > 0 else "-"
        moves = [f"{name} {sign}= {abs(step)}", f"{name} = {plus(name, step)}"]
        moves += [name + sign * 2, sign * 2 + name] * 3 * (abs(step) == 1)
        wide = kind in ("unsigned", "int64_t", "uint64_t", "size_t", "long long")
        self.axes.append(Axis(name, "(int)" * wide + name, size, low, high, step))
        return f"for ({f'{kind} ' * inside}{name} = {first}; {name} {test}; {self.pick(*moves)})"

    def statements(self, count, serial=False):
        makers = [self.weighted(store=6, branch=2, temporary=3, last_written=1, private_array=1,
                                in_place=2, reduction=3, histogram=1, window=2, inner_loop=3,
                                product=2, producer=1) for _ in range(count)]
        if serial:
            makers[self.random.randrange(count)] = self.weighted(
                recurrence=3, near_miss=3, stale_scalar=2, early_exit=1)
        self.notes += makers
        return [line for maker in makers for line in getattr(self, maker)()]

    def loops(self, sizes, body, plain=False):
        head, values = self.enter(sizes[0], plain), self.values[:]
        before, after = (sizes[1:] and not plain and self.chance(0.15) for _ in range(2))
        lines = self.pick(self.temporary, self.store)() if before else []
        lines += self.loops(sizes[1:], body, plain) if sizes[1:] else body()
        lines += self.statements(1) if after else []
        self.values, self.axes = values, self.axes[:-1]
        return block(head, lines)

    def relaxation(self, sizes):
        """One time step: Jacobi with two arrays, red-black, or (serial) plainly in place."""
        kind, rank = self.pick(*ELEMENTS), len(sizes)
        way = "in place" if self.serial else self.pick("Jacobi", "copy back", "red-black")
        a = self.array(sizes, kind)
        b = a if way in ("in place", "red-black") else self.array(sizes, kind)
        cross = [[k * (i == j) for j in range(rank)] for i in range(rank) for k in (-1, 1)]
        self.notes.append(way)

        def sweep(old, new, taps):
            total = self.stencil(old, taps)
            mean = total._replace(text=f"({total.text} / {len(taps)})")
            guard = f"if (({' + '.join(self.here())} + step) % 2 == 0) " * (way == "red-black")
            return [guard + self.assign(self.at(new, self.here()), mean)]

        lines = self.loops(sizes, lambda: sweep(a, b, cross), plain=True)
        back = cross if way == "Jacobi" else [[0] * rank]
        return lines + ([] if a is b else self.loops(sizes, lambda: sweep(b, a, back), plain=True))

    def function(self):
        sizes = ["d", "h", "w"][-self.pick(1, 1, 2, 2, 2, 2, 3):]
        sizes = [size.replace("h", "w") for size in sizes] if self.square else sizes
        if self.chance(0.12):
            body = block("for (int step = 0; step < n; step++)", self.relaxation(sizes))
        else:
            body = self.loops(sizes, lambda: self.statements(self.pick(1, 1, 2, 2, 3), self.serial))
            body = block("for (int t = 0; t < 3; t++)", body) if self.chance(0.06) else body
        parameters = ["int w, int h, int d, int stride, int n, float gain"]
        for a in self.arrays:
            if a.layout == "global":
                shape = "".join(f"[{CAPACITY[size]}]" for size in a.dims)
                self.top.append(f"static {a.element} {a.name}{shape};")
            elif a.layout == "vla":
                parameters.append(f"{a.element} {a.name}" + "".join(f"[{s}]" for s in a.pitch))
            else:
                parameters.append("const " * (a in self.inputs) + f"{a.element} *{a.name}")
        shown = [f'printf(" {c.text}=%a", tidy({c.text}));' if c.type in REALS
                 else f'printf(" {c.text}=%lld", (long long){c.text});' for c in self.live]
        return [f"// {', '.join(self.notes)}", *self.top,
                *block(f"void {self.name}({', '.join(parameters)})", self.locals + body + shown)]

    def driver(self):
        """Allocates exactly what the nest may touch, so that a sanitiser sees any stray access."""
        movable = [a for a in self.arrays if a.layout != "global" and a not in self.totals]
        pairs = [(a.name, b.name) for a in movable for b in movable
                 if a != b and a.element == b.element and b not in self.inputs]
        counts, make, fill, check, call = {}, [], [], [], ["w, h, d, stride, n, unknown_gain"]
        for a in self.arrays:
            if a.layout == "global":
                shape = [CAPACITY[size] for size in a.dims]
                count = math.prod(shape)
                at = "".join(f"[k / {math.prod(shape[i + 1:])} % {n}]" for i, n in enumerate(shape))
            else:
                channels = [str(len(a.members))] * (a.members[0][0] == 0)
                at, count = "[k]", counts.setdefault(a.name, " * ".join(a.pitch + channels))
                call.append(f"(void *){a.name}")
                make.append(f"{a.element} *{a.name} = take({count}, sizeof *{a.name});")
            for member, kind in [("", a.element)] if a.members[0][0] == 0 else a.members:
                cell, real = a.name + at + member, kind in REALS
                most = self.pick(3, 200, TYPES[kind][1])
                datum = f"draw_signed({most})" if kind in OVERFLOW else "draw()"
                fill.append(f"EACH({count}, {cell} = {'draw_real(wild)' if real else datum})")
                check.append(f"EACH({count}, mix{'_real' * real}({cell}))")
        if pairs:
            a, b = self.pick(*pairs)
            make += block("if (overlap)", [
                f"{a} = {b} = take({counts[a]} + {counts[b]} + w + 2, sizeof *{a});",
                f"{self.pick(a, b)} += {self.pick(0, 0, 1, 2, 'w')};"])
        return block(
            f"void call_{self.name}(int w, int h, int d, int stride, int n, int wild, int overlap)",
            [f"state = {self.random.getrandbits(31)} + w, hash = 0;",
             f'printf("{self.name} %dx%dx%d n=%d", w, h, d, n);', *make, *fill,
             f"TRY({self.name}({', '.join(call)}));", *check,
             'printf(" %016llx\\n", (unsigned long long)hash);', "release();"])

    def calls(self):
        for turn in range(self.pick(2, 3)):
            tiny = turn == 1 and self.chance(0.5)
            w, h, d = (max(self.least, self.pick(0, 1, 1, 2, 7) if tiny
                           else self.random.randint(3, most)) for most in (20, 20, 6))
            n, stride = self.random.randint(turn == 0, 5), w + self.pick(0, 1, 3)
            flags = f"{self.chance(0.25):d}, {turn > 0 and self.chance(0.4):d}"
            yield f"call_{self.name}({w}, {h}, {d}, {stride}, {n}, {flags});"


class Respelled(Nest):
    """A nest whose loops count in other ways, and whose bodies walk, jump and assert."""

    def strip(self, length, kind=None):
        """A flat array with `length` elements for each iteration, even if the nest is repeated."""
        kind, dims = kind or self.pick(*ELEMENTS), [str(3 * length), *self.dims()]
        self.arrays.append(Array(self.fresh("a"), "flat", kind, [("", kind)], dims, dims))
        return self.arrays[-1]

    def cursor(self, array):
        """Something that walks the array: its next element, and a statement that skips some."""
        backwards, count = self.chance(0.25), " * ".join(array.dims)
        if self.chance(0.5):
            kind = self.pick("int", "int", "unsigned", "uint16_t", "int64_t", "uint64_t")
            name = self.outside("k", kind, count if backwards else 0, live=0.6).text
            element = array.name + "[{}]"
        else:
            name, element = self.fresh("p"), "*({})"
            start = f"{array.name} + {count}" if backwards else array.name
            self.locals.append(f"{array.element} *{name} = {start};")
            self.live += [Cell(f"({name} - {array.name})", "int")] * self.chance(0.6)
        if backwards:
            return Cell(element.format(f"--{name}"), array.element), f"{name} -= {{}};"
        return Cell(element.format(f"{name}++"), array.element), f"{name} += {{}};"

    def running_output(self):
        cell, move = self.cursor(self.strip(8))
        first, second = (self.assign(cell, self.expression(1)) for _ in range(2))
        return self.pick([first], [first], [first, second], [first, move.format(self.pick(2, "n"))],
                         [f"if ({self.condition()}) {first}", f"else {second}"],
                         [first, f"if (n > 2) {second}"],
                         [f"for (int k = 0; k < {self.pick(3, 'n', 'n - 1')}; k++) {first}"])

    def running_input(self):
        cell, move = self.cursor(self.strip(6))
        return [self.output(load(cell))] + [move.format(self.pick(1, "n"))] * self.chance(0.3)

    def compaction(self):
        cell, _ = self.cursor(self.strip(1))
        return [self.perhaps(1) + self.assign(cell, self.read())]

    def wrapping_counter(self):
        cell = self.outside("c", self.pick("uint8_t", "int8_t", "unsigned", "uint64_t"), 100, 0.6)
        move = f"{cell.text} {self.pick('+=', '-=')} {self.pick(1, 37, 'w', '0x9e3779b9u')};"
        return self.random.sample([self.output(load(cell)), move], 2)

    def previous(self):
        kind = self.pick(*ELEMENTS)
        old, older = (self.outside("old", kind, 7, live=0.5) for _ in range(2))
        keep = [self.assign(old, self.expression(1))]
        if self.chance(0.3):
            return [self.output(arithmetic(load(older), "-", load(old))),
                    f"{older.text} = {old.text};", *keep]
        return [self.output(arithmetic(self.read(), "-", load(old))), *keep]

    def assertion(self):
        """It fails in some calls."""
        rare = f"{' + '.join(self.here())} != {self.pick(9, 17, 30, 99)}"
        return self.random.sample([f"assert({rare} || {self.condition(0)});", *self.store()], 2)

    def jumps(self):
        cell = self.at(self.array(self.dims()), self.here())
        other, done = self.fresh("l"), self.fresh("l")
        first, second, third = (self.assign(cell, self.expression(1)) for _ in range(3))
        leave = f"if ({self.condition()}) goto {other};"
        if self.chance(0.3):
            leave = f"for (int k = 0; k < n; k++) if (k > 1 && {self.condition(0)}) goto {other};"
        return [leave, first, self.perhaps(0.4) + f"goto {done};", f"{other}: {second}",
                f"{done}: {self.pick(';', self.perhaps(1) + third)}"]

    def chosen_member(self):
        kind, pixel = self.pick(*ELEMENTS), f"{self.name}_{self.fresh('pixel')}"
        name = self.fresh("m")
        self.top.append(f"typedef struct {{ {kind} r, g, b; }} {pixel};")
        members = [(f".{member}", kind) for member in "rgb"]
        self.arrays.append(Array(self.fresh("a"), "flat", pixel, members, self.dims(), self.dims()))
        array = self.arrays[-1]
        labels = ["case 0:", self.pick("case 1:", "case 1: case 3:"), "default:"]
        labels = self.random.sample(labels, 3)
        cases = [f"{label} {name} = &{self.at(array, self.here(), member).text}; break;"
                 for label, member in zip(labels, members)]
        choice = self.pick(f"({' + '.join(self.here())}) % 4", self.gather(4))
        cell = Cell(f"(*{name})", kind)
        return [f"{kind} *{name};", *block(f"switch ({choice})", cases),
                self.assign(cell, arithmetic(load(cell), "+", self.read()))]

    def statements(self, count, serial=False):
        maker = self.weighted(running_output=4, running_input=3, wrapping_counter=1, previous=3,
                              assertion=2, jumps=2, chosen_member=1, store=2, compaction=2 * serial)
        self.notes.append(maker)
        others = super().statements(count - 1, serial) if count > 1 else []
        return others + getattr(self, maker)()

    def spelling(self, i, kind, size, low, high):
        """A loop, as what precedes it, its head, the end of its body and its tail; and its step."""
        j, end, signed = self.fresh("j"), plus(size, -high), kind[0] not in "us"
        tests = [f"{i} + {high} < {size}", f"{size} > {i} + {high}", f"{i} + {high + 1} <= {size}",
                 f"2 * {i} + {2 * high} < 2 * {size}", f"{size} - {i} > {high}",
                 f"{i} + {high} != {size}", f"{i} < {end} && {i} + 2 < 3 * n"]
        start, test, far = f"{i} = {low}", self.pick(*tests), self.pick("n + 1", "stride - w + 1")
        total = self.outside("r", "int", 5).text
        row = self.source([size], "uint8_t")
        row = f"&{self.at(row, ['0']).text}"
        forms = [
            ("", f"for ({start}; {test}; {i}++)", "", "", 1),
            ("", f"for ({start}; {self.pick(*tests[:4])}; {i} += {self.pick(far, far, 3)})",
             "", "", 3),
            ("", f"for ({i} = {end}; {i}-- > {low};)", "", "", -1),
            (f"{i} = {end};", f"while ({i}--{f' != {low}' * (low > 0)})", "", "", -1),
            (f"{start};", f"while ({test})", f"{i}++;", "", 1),
            (f"{start};", "do", "", f"while (++{i} < {end});", 1),
            (f"{start}; {kind} {j} = {end} - {low};", "do", f"{i}++;", f"while (--{j});", 1),
            (f"{start}; {kind} {j} = {end} - {low};", f"while ({j}--{self.pick('', ' > 0')})",
             f"{i}++;", "", 1),
            (f"{kind} {j};", f"for ({start}, {j} = {end}; {i} < {j}; {i}++, {j}--)", "", "", 1),
            ("", f"for ({start}, {total} = n; {test}; {i}++)", f"{total} += {i} % 3;", "", 1),
            (f"const uint8_t *{j}, *{j}_end = {row} + {end};",
             f"for ({start}, {j} = {row} + {low}; {j} {self.pick('<', '!=')} {j}_end; "
             f"{j}++, {i}++)",
             f"{total} += *{j};", "", 1)]
        base = f"{self.axes[-1].signed} * {size}" if self.axes else "n"
        wide = self.pick("int", "unsigned", "size_t", "int64_t")
        sliding = f"for ({wide} {j} = {base} + {low}; {j} < {base} + {end}; {j}++)"
        forms += [("", f"{sliding} {{ {i} = {j} - {base};", "", "}", 1),
                  (f"{start};", f"for (;;) {{ if (!({test})) break;", f"{i}++;", "}", 1)]
        wraps = kind in ("unsigned", "uint64_t", "size_t") and not low
        forms += [("", f"for ({i} = {end} - 1; {i} < {end}; {i}--)", "", "", -1)] * wraps
        forms += [("", f"for ({i} = {end} - 1; {i} >= {low}; {i} -= {far})", "", "", -3)] * signed
        return self.pick(*forms)

    def loops(self, sizes, body, plain=False):
        if self.chance(0.3):
            return super().loops(sizes, body, plain)

        kind, size, inside = self.pick(*COUNTERS), sizes[0], self.chance(0.5)
        low, high = self.pick((0, 0), (0, 0), (1, 1), (2, 2), (0, 1), (1, 0))
        self.least = max(self.least, low + high + 1)
        name = self.fresh("i") if inside else self.outside("i", kind, 77, live=0.6).text
        before, head, last, tail, step = self.spelling(name, kind, size, low, high)

        values = self.values[:]
        self.axes.append(Axis(name, f"(int){name}", size, low, high, step))
        lines = self.loops(sizes[1:], body, plain) if sizes[1:] else body()
        if sizes[1:] and not plain and self.chance(0.15):
            lines += self.statements(1)
        self.values, self.axes = values, self.axes[:-1]

        if last:  # A `continue` must not skip it.
            lines = block("do", lines) + ["while (0);", last]
        return block("", [f"{kind} {name};" * inside + before, *block(head, lines), tail])


def program(seed, nests=10, only=None):
    """A C program of `nests` functions; `only=K` keeps just nestK, with its data unchanged."""
    lines, calls = [PRELUDE], []
    for index in range(nests) if only is None else [only]:
        nest = (Respelled if index % 2 else Nest)(seed, index)
        lines += [*nest.function(), "", *nest.driver(), ""]
        calls += nest.calls()
    return "\n".join(lines + block("int main(void)", calls)) + "\n"


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    sys.stdout.write(program(*map(int, sys.argv[1:])))
