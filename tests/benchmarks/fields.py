"""Times kernels against Numba, and a sparse grid against itself."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import peers
from kernel_works import KERNEL_WORKS, KernelWork
from peers import Side
from report import Section, duel, duration, row, verdict
from scale import REPEATS, ROUNDS
from session import Session

MEAN_TARGET = 2


def time_forms(work: KernelWork, kiln: Side, numba: Side) -> tuple[dict[str, float], float]:
    """Returns the least seconds that each of Numba's forms takes, and those of the plainest form's first call.

    Each form's second result is checked against Kiln's.
    """
    firsts = []
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/0.npy"
        kiln.run(f"work(); save(`{folder}`, []*tensor.Tensor{{result()}})")
        ours = np.load(path).astype(float)
        forms = numba.run(f"from numba_works.{work.peer} import FORMS\nprint(*FORMS, sep='\\n'); works = {{}}").splitlines()
        for form in forms:
            firsts.append(float(numba.run(f"work, result = FORMS[{form!r}](); works[{form!r}] = work; timed(work, 0)")))
            numba.run(f"work(); np.save({path!r}, result())")
            theirs = np.load(path).astype(float)
            error = np.abs(ours - theirs).mean() / np.abs(theirs).mean()
            if not error <= work.tolerance:
                raise RuntimeError(f"Kiln's result is {error:.2g} away from Numba's ({form})")
    rounds = [[numba.seconds(f"works[{form!r}]") for form in forms] for _ in range(REPEATS)]
    return {form: min(times) for form, times in zip(forms, zip(*rounds))}, firsts[0]


def race(ratios: list[float], work: KernelWork) -> None:
    """Gives the mean of the ratios after the last kernel. A first call counts the cell that declares Kiln's, but not Numba's import."""
    with peers.python() as other, peers.cold_kiln() as session:
        kiln, numba = Side(session), Side(other)
        session.run(work.data)
        own_first = session.run(work.kernel + "\nwork()").seconds
        forms, peer_first = time_forms(work, kiln, numba)
        best = min(forms, key=forms.__getitem__)
        numba.run(f"work = works[{best!r}]")
        ours, theirs, ratio = duel(kiln.seconds, numba.seconds)
    plainest = next(iter(forms))
    times = duration(ours), duration(theirs if plainest == best else forms[plainest]), f"{duration(theirs)} ({best})"
    row(work.name, *times, f"{ratio:.2f}×", "1×", verdict(ratio >= 1), f"{duration(own_first)} / {duration(peer_first)}")
    ratios.append(ratio)
    if len(ratios) == len(KERNEL_WORKS):
        mean = geometric_mean(ratios)
        row("Geometric mean", "", "", "", f"{mean:.2f}×", f"{MEAN_TARGET}×", verdict(mean >= MEAN_TARGET), "")


def profile(work: KernelWork, folder: Path) -> None:
    """Times Kiln alone, launch by launch, and writes the generated source into folder."""
    with peers.cold_kiln() as kiln:
        kiln.run(work.data)
        first = kiln.run(work.kernel + "\nwork()").seconds
        reply = kiln.run("timed(work, 2)")
    print(f"{work.name}: {duration(float(reply.text))}, and {duration(first)} for the first call")
    folder.mkdir(parents=True, exist_ok=True)
    for number, kernel in enumerate(reply.kernels):
        path = folder / f"{work.peer}-{number}.c"
        path.write_text(kernel["source"])
        print(f"  {kernel['name']} at {kernel['origin']}: {duration(kernel['seconds'] / max(kernel['calls'], 1))} a launch, {path}")


SPARSE_GRID = """
heat := field.Declare[float32]()
field.Root().Pointer({top}, {top}).Pointer(32, 32).Dense(16, 16).Place(heat)
//kiln:kernel
func light(side int) {{
	for i, j := range field.Grid(side, side) {{
		heat.Set(1, 2048+i, 2048+j)
	}}
}}
//kiln:kernel
func work() {{
	for i, j := range heat.Indices2() {{
		heat.Set(0.5*heat.At(i, j)+1, i, j)
	}}
}}
light(1)
work()"""


def settled_memory(kiln: Session) -> float:
    """Returns the megabytes that the process holds apart from files, once the compiler's garbage is gone."""
    sizes = []
    for _ in range(4):  # a pool outlives one collection
        kiln.run('import "runtime/debug"\ndebug.FreeOSMemory()')
        sizes.append(kiln.memory("RssAnon"))
    return min(sizes)


def sweep_sparse(top: int, side: int) -> tuple[float, float]:
    """Returns the seconds for a loop over a square of active cells, and the megabytes that the process gained by them."""
    with peers.kiln() as kiln:
        kiln.run(SPARSE_GRID.format(top=top))
        before = settled_memory(kiln)
        last = float(kiln.run(f"light({side}); work(); fmt.Println(heat.At(2047+{side}, 2048))").text)
        if last != 1.5:
            raise RuntimeError(f"the sparse grid's last row holds {last}, not 1.5")
        grown = settled_memory(kiln) - before
        return median(Side(kiln).seconds() for _ in range(ROUNDS)), grown


def sparse_grid() -> None:
    few, many, vast = sweep_sparse(32, 2048), sweep_sparse(32, 8192), sweep_sparse(512, 2048)
    for name, (seconds, size), (base_seconds, base_size), most in (
        ("Sparse grid of 16,384²: a loop over 2^22 active cells, and over 2^26", few, many, 1 / 8),
        ("A loop over 2^22 active cells of 262,144², and of 16,384²", vast, few, 1.5),
    ):
        target = f"at most {most:.3g}"
        row(name, duration(seconds), duration(base_seconds), f"{seconds / base_seconds:.3f}", target, verdict(seconds <= most * base_seconds))
        row("… the memory that they take", f"{size:.1f} MB", f"{base_size:.1f} MB", f"{size / base_size:.3f}", target, verdict(0 < size <= most * base_size))


def sections() -> list[Section]:
    ratios: list[float] = []
    columns = ["Work", "Kiln", "Numba, plainest", "Numba, best", "Ratio", "Target", "Met", "First call, Kiln / Numba"]
    return [
        Section("fields", "Field kernels", columns, {work.name: partial(race, ratios, work) for work in KERNEL_WORKS}),
        Section("sparse", "Sparse grids", ["Work", "First", "Second", "Ratio", "Target", "Met"], {"Sparse grid": sparse_grid}),
    ]
