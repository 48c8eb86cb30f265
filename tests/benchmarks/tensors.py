"""Races Kiln's tensors against every peer that has a form of the work."""

import os
import tempfile
from functools import partial
from statistics import median

import limits
import tensor_works
from peers import Peers, Side, enter_kiln, kiln
from report import Section, alternate, duration, row, speedup, verdict
from scale import size
from training_works import TRAINING_WORKS
from works import EAGER, PEERS, Work

# A peer within the first factor of the best has a second trial, in case the machine was busy. Within the second, it races.
SECOND_CHANCE, CONTENDER = 4, 1.3


def contenders(groups: list[list[str]], seconds: dict[str, float], factor: float) -> set[str]:
    return {peer for group in groups for peer in group if seconds[peer] <= factor * min(map(seconds.__getitem__, group))}


def best_form(peers: Peers, peer: str, work: Work, folder: str) -> tuple[Side, float]:
    """Leaves the peer with its fastest form, and returns that form's seconds in a trial."""
    trials = {}
    try:
        for form in work.peers[peer]:
            side = peers.enter(peer, form, work, folder)
            trials[form] = side.seconds()
        best = min(trials, key=trials.__getitem__)
        return side if best == form else peers.enter(peer, best, work, folder), trials[best]
    except RuntimeError as error:
        raise RuntimeError(f"{peer}: {error}") from None


def race(peers: Peers, columns: list[str], work: Work) -> None:
    # The best of all is always shown, even where the target names another.
    groups = [[peer for peer in target.peers if peer in work.peers] for target in work.targets] + [list(work.peers)]
    sides, seconds = {}, {}
    with tempfile.TemporaryDirectory() as folder, kiln() as session:
        ours = enter_kiln(session, work, folder)
        written = os.path.getsize(f"{folder}/0.npy")
        for peer in work.peers:
            sides[peer], seconds[peer] = best_form(peers, peer, work, folder)
        for peer in contenders(groups, seconds, SECOND_CHANCE):
            seconds[peer] = min(seconds[peer], sides[peer].seconds())
        racing = contenders(groups, seconds, CONTENDER)
        ours.seconds()  # its trial
        times = alternate({"Kiln": ours.seconds} | {peer: side.seconds for peer, side in sides.items() if peer in racing})
        megabytes = ours.megabytes()
    seconds |= {name: median(rounds) for name, rounds in times.items()}
    rivals = [min(racing.intersection(group), key=seconds.__getitem__) for group in groups]
    ratios = {peer: speedup(times["Kiln"], times[peer]) for peer in rivals}
    least, limit = limits.least_seconds(work.flops, work.read, written)
    row(
        work.name,
        *(duration(seconds[name]) if name in seconds else "" for name in ("Kiln", *columns)),
        ", ".join(f"{ratio:.2f}× {peer}" for peer, ratio in ratios.items()),
        ", ".join(f"{target.ratio}×" for target in work.targets),
        verdict(all(ratios[peer] >= target.ratio for target, peer in zip(work.targets, rivals))),
        f"{least / seconds['Kiln']:.0%} {limit}" if least else "",
        f"{megabytes:.0f} / {sides[rivals[-1]].megabytes():.0f}",
    )


ATTENTION_LENGTHS = 2048, 4096, 8192


def attention_memory(peers: Peers, name: str, backward: bool) -> None:
    sizes = []
    for length in ATTENTION_LENGTHS:
        work = tensor_works.attention(1, 2, length, 64, causal=True, backward=backward)
        with tempfile.TemporaryDirectory() as folder, kiln() as session:
            sides = enter_kiln(session, work, folder), peers.enter(EAGER, work.peers[EAGER][0], work, folder)
            for side in sides:
                side.run("work()")
            sizes.append([side.megabytes() for side in sides])
    growth = sizes[-1][0] / sizes[0][0]  # 4 if it is linear, and 16 if it is quadratic
    row(name, *(f"{ours:.0f} / {theirs:.0f}" for ours, theirs in sizes), f"{growth:.1f}×", "at most 5×", verdict(growth <= 5))


def sections(peers: Peers) -> list[Section]:
    def table(key: str, title: str, works: list[Work]) -> Section:
        present = [peer for peer in PEERS if any(peer in work.peers for work in works)]
        columns = ["Work", "Kiln", *present, "Ratio", "Target", "Met", "Of the limit", "MB, Kiln / best"]
        return Section(key, title, columns, {work.name: partial(race, peers, present, work) for work in works})

    passes = {"Attention's memory, forward": False, "Attention's memory, with gradients": True}
    return [
        table("elementwise", "Elementwise work", tensor_works.ELEMENTWISE_WORKS),
        table("reductions", "Reductions and movement", tensor_works.REDUCTION_WORKS),
        table("matmul", "Matrix products", tensor_works.MATMUL_WORKS),
        table("layers", "Convolution and attention", tensor_works.LAYER_WORKS),
        Section(
            "lengths",
            "Attention's memory by sequence length, in MB for Kiln / PyTorch",
            ["2 causal heads of 64", *(f"{size(length):,}" for length in ATTENTION_LENGTHS), "Growth", "Target", "Met"],
            {name: partial(attention_memory, peers, name, backward) for name, backward in passes.items()},
        ),
        table("training", "Training steps, with Adam", TRAINING_WORKS),
    ]
