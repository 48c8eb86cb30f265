"""Measures what a session feels like: how soon it answers, and whether it ages."""

from functools import partial
from statistics import median

from report import Section, duel, duration, row, verdict
from scale import REPEATS, size
from session import Session
from training_works import MLP
from works import KILN_PRELUDE


def training_steps() -> None:
    with Session("kiln") as kiln:
        kiln.run(KILN_PRELUDE + MLP.kiln)
        kiln.run("work()")
        compiled = sum(k["compile_seconds"] > 0 for k in kiln.run("for range 9 { work() }").kernels)
        row("Kernels compiled by training steps 2 to 10", str(compiled), "", "", "0", verdict(compiled == 0))
        kiln.run(f"for range {size(490)} {{ work() }}")
        early = kiln.memory("VmRSS")
        kiln.run(f"for range {size(4500)} {{ work() }}")
        late = kiln.memory("VmRSS")
    row("Memory after 5,000 steps, and after 500", f"{late:.0f} MB", f"{early:.0f} MB", f"{late / early - 1:+.1%}", "+10%", verdict(late <= 1.1 * early))


def latency() -> None:
    starts: dict[str, list[float]] = {"kiln": [], "python3": []}
    trips: dict[str, list[float]] = {"kiln": [], "python3": []}
    for _ in range(REPEATS):
        for kernel in starts:
            with Session(kernel) as session:
                starts[kernel].append(session.start_seconds)
                trips[kernel] += [session.run(f"{i} + 1").seconds for i in range(100)]
    for name, times, target in (("A trivial cell's round trip", trips, 2), ("Kernel start", starts, 4)):
        ours, theirs = median(times["kiln"]), median(times["python3"])
        row(name + ", against ipykernel", duration(ours), duration(theirs), f"{theirs / ours:.2f}×", f"{target}×", verdict(theirs / ours >= target))


LONG_SESSION_CELLS = (
    "v{i} := []int{{{i}, 2, 1}}\nslices.Sort(v{i})",
    "func f{i}(n int) int {{ return n + {i} }}\ntotal += f{i}(1)",
    'type T{i} struct{{ n int }}\nfunc (t T{i}) String() string {{ return "t" }}\n_ = fmt.Sprint(T{i}{{}})',
    "func g{i}[T any](x T) []T {{ return []T{{x}} }}\ntotal += len(g{i}(1)) + len(g{i}(`a`))",
    "type Box[T any] struct{{ v T; f{i} int }}\nfunc (b Box[T]) Get() T {{ return b.v }}\ntotal += Box[int]{{v: 1}}.Get()",
    "type Bag[T any] struct{{ v T }}\nfunc (b Bag[T]) Get() T {{ return b.v }}\ntotal += Bag[int]{{1}}.Get()",
    "type Late{i} int\nlate := Late{i}(1)",
    "func (l Late{previous}) Twice() int {{ return 2 * int(l) }}\ntotal += late.Twice()",
)


def long_session() -> None:
    """Gives the same cells in turn to a kernel that has run 10 and to one that has run 2,000."""
    kinds = len(LONG_SESSION_CELLS)

    def seconds(session: Session, i: int) -> float:
        return session.run(LONG_SESSION_CELLS[i % kinds].format(i=i, previous=i - 1)).seconds

    with Session("kiln") as young, Session("kiln") as old:
        for session, age in ((young, 10), (old, size(2000))):
            session.run("total := 0")
            for i in range(age):
                seconds(session, i)
        pairs = [(seconds(old, i), seconds(young, i)) for i in range(1000 * kinds, 1009 * kinds)]
    by_kind = [[median(side) for side in zip(*pairs[kind::kinds])] for kind in range(kinds)]
    late, early = max(by_kind, key=lambda times: times[0] / times[1])
    row("The kind of cell that slows most: after 2,000 cells, and after 10", duration(late), duration(early), f"{early / late:.2f}×", "0.5×", verdict(late <= 2 * early))


def rerun_memory() -> None:
    """Compares floors, which a leak raises. Go holds on to a freed value's pages for a varying time, so the peak is only shown."""
    with Session("kiln") as kiln:
        sizes = []
        for _ in range(100):
            kiln.run(f"big := bytes.Repeat([]byte{{1}}, {size(100_000_000)})")
            sizes.append(kiln.memory("VmRSS"))
    early, late = min(sizes[5:25]), min(sizes[-20:])
    name = "Least memory in runs 81 to 100 of a cell that makes 100 MB, and in 6 to 25"
    row(name, f"{late:.0f} MB (peak {max(sizes):.0f})", f"{early:.0f} MB", f"{late / early - 1:+.1%}", "+10%", verdict(late <= 1.1 * early))


def completion() -> None:
    """Times the slowest of several kinds, both the first request, which loads a package, and later ones."""
    unfinished = "".join(f"v{i} := x.Add({i})\n" for i in range(50)) + "for range 3 {\n\tv49.Mul(2)."
    drafts = ["x.Add(1).Su", "", "strings.", "http.", 'import "', unfinished]
    firsts: list[list[float]] = []
    for _ in range(REPEATS):
        with Session("kiln") as kiln:
            kiln.run("x := tensor.Ones(2)")
            firsts.append([kiln.complete(draft) for draft in drafts])
            later = max(median(kiln.complete(draft) for _ in range(20)) for draft in drafts)
    for name, seconds in ("first", max(median(times) for times in zip(*firsts))), ("later", later):
        row(f"Completion, slowest kind, {name} request", duration(seconds), "", "", "20 ms", verdict(seconds <= 0.02))


# What each defines, and its launch.
TINY_LAUNCHES = {
    "a tensor": ("x := tensor.Ones(4).Realize()", "x.Add(1).Realize()"),
    "a //kiln:kernel": ("s := make([]float32, 4)\n//kiln:kernel\nfunc bump(s []float32) { for i := range s { s[i]++ } }", "bump(s)"),
    "compiled plain Go": ("func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\nf := fib\nf(38)", "f(1)"),
}


def panel_cost() -> None:
    """Times whole cells, so the drawing and sending of the panel count too."""
    launches = size(1_000_000)
    for name, (setup, launch) in TINY_LAUNCHES.items():
        with Session("kiln") as kiln:
            kiln.run(setup)
            cell = f"for range {launches} {{ {launch} }}"
            kiln.run(cell)
            counted = sum(k["calls"] for k in kiln.run(cell).kernels)
            if counted < launches:
                raise RuntimeError(f"the panel counts {counted} of {launches} launches of {name}")

            def seconds(profile: str) -> float:
                return kiln.run(f"%profile {profile}\n{cell}").seconds

            on, off, ratio = duel(partial(seconds, "on"), partial(seconds, "off"))
        row(f"A million launches of {name}: with the panel, and without", duration(on), duration(off), f"{1 / ratio - 1:+.1%}", "+5%", verdict(1 / ratio < 1.05))


def section() -> Section:
    rows = {"Latency": latency, "Completion": completion, "Long session": long_session, "Session memory": rerun_memory, "Panel": panel_cost}
    columns = ["Work", "Kiln", "Beside", "Ratio", "Target", "Met"]
    return Section("session", "The session", columns, rows | {"Compiles and memory over many steps": training_steps})
