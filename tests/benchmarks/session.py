"""Drives a Jupyter kernel as a notebook would."""

import os
import queue
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import zmq
from jupyter_client.manager import KernelManager

CELL_SECONDS = 300  # ample for torch.compile with an empty cache


@dataclass
class Reply:
    text: str = ""
    seconds: float = 0  # from the request until the kernel is idle
    kernels: list[dict[str, Any]] = field(default_factory=list)  # from Kiln's panel


class Session:
    def __init__(self, kernel: str, **env: str) -> None:
        self.manager = KernelManager(kernel_name=kernel)
        start = time.perf_counter()
        self.manager.start_kernel(env={**os.environ, **env}, stderr=subprocess.DEVNULL)
        self.pid: int = getattr(self.manager.provisioner, "pid")
        self.client = self.manager.client()
        # A client that connects before the kernel listens would otherwise wait 100 ms or more to try again.
        self.client.context.setsockopt(zmq.RECONNECT_IVL, 2)
        self.client.start_channels(hb=False)
        self.client.kernel_info()
        self.client.get_shell_msg(timeout=60)
        self.start_seconds = time.perf_counter() - start
        self.client.wait_for_ready(timeout=60)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    @contextmanager
    def thawed(self) -> Iterator[None]:
        """Lets the kernel run, and stops it afterwards."""
        os.kill(self.pid, signal.SIGCONT)
        yield
        os.kill(self.pid, signal.SIGSTOP)

    def next_output(self, deadline: float) -> dict[str, Any]:
        while time.perf_counter() < deadline:
            try:
                return self.client.get_iopub_msg(timeout=1)
            except queue.Empty:
                if not self.manager.is_alive():
                    raise RuntimeError("the kernel died") from None
        raise RuntimeError(f"a cell took more than {CELL_SECONDS} s")

    def run(self, code: str) -> Reply:
        reply = Reply()
        start = time.perf_counter()
        request = self.client.execute(code)
        while True:
            message = self.next_output(start + CELL_SECONDS)
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if kind == "error":
                raise RuntimeError("\n".join([content["evalue"], *content["traceback"]]))
            if kind == "stream" and content["name"] == "stdout":
                reply.text += content["text"]
            elif kind == "stream":  # such as the warning that a loop runs in order
                print(content["text"], end="", file=sys.stderr)
            if profile := content.get("data", {}).get("application/vnd.kiln.profile+json"):
                reply.kernels = profile["kernels"]
            if kind == "status" and content["execution_state"] == "idle":
                break
        self.client.get_shell_msg(timeout=60)
        reply.seconds = time.perf_counter() - start
        return reply

    def complete(self, code: str) -> float:
        """Returns the seconds until the matches for the end of code arrive."""
        start = time.perf_counter()
        self.client.complete(code)
        matches = self.client.get_shell_msg(timeout=60)["content"]["matches"]
        if not matches:
            raise RuntimeError(f"nothing completes {code}")
        return time.perf_counter() - start

    def forget_peak(self) -> None:
        """Starts VmHWM again from what the kernel holds now."""
        with open(f"/proc/{self.pid}/clear_refs", "w") as control:
            control.write("5")

    def memory(self, figure: str) -> float:
        """Returns a figure such as VmRSS or VmHWM, in megabytes."""
        with open(f"/proc/{self.pid}/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith(figure)) / 1000
