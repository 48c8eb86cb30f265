"""Kiln against Jupyter's own client and schemas. Run by `tests/run jupyter`, which registers the kernel."""

import os
import signal
import subprocess
import tempfile
import unittest
from typing import Any

import jupyter_kernel_test
import nbformat
from jupyter_client.kernelspec import get_kernel_spec
from jupyter_client.manager import KernelManager

PATIENCE = 60


class Protocol(jupyter_kernel_test.KernelTests):
    kernel_name = "kiln"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "careful")'
    code_generate_error = 'panic("no")'
    code_execute_result = [{"code": "6 * 7", "result": "42"}]
    code_display_data = [{"code": "_ = viz.Show(viz.Line(nil, []float64{1, 2}))", "mime": "image/png"}]
    completion_samples = [{"text": "tensor.Ones(2).Add(1).Su", "matches": {"Sub", "Sum"}}]
    complete_code_samples = ["1", "func f() {\n}"]
    incomplete_code_samples = ["func f() {", "1 +"]
    invalid_code_samples = ["1 2", ")"]
    code_inspect_sample = "fmt.Println"
    code_history_pattern = "6 ? 7*"
    supported_history_operations = ("tail", "range", "search")  # type: ignore[assignment]


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "kiln"
    support_iopub_welcome = True


class Lifetime(unittest.TestCase):
    def start(self, transport: str) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.manager = KernelManager(
            kernel_name="kiln", transport=transport, connection_file=os.path.join(folder, "kernel.json")
        )
        self.manager.start_kernel()
        self.addCleanup(self.manager.shutdown_kernel)
        self.client = self.manager.client()
        self.client.start_channels()
        self.addCleanup(self.client.stop_channels)
        self.client.wait_for_ready(PATIENCE)

    def execute(self, code: str, on_output: Any = lambda message: None) -> Any:
        return self.client.execute_interactive(code, output_hook=on_output, timeout=PATIENCE)["content"]

    def test_interrupts_keep_the_session(self) -> None:
        self.start("tcp")
        self.execute("kept := 1")
        for interrupt in self.manager.interrupt_kernel, lambda: self.manager.signal_kernel(signal.SIGINT):
            reply = self.execute('fmt.Print("begun")\nfor {}', lambda m: m["msg_type"] == "stream" and interrupt())
            self.assertEqual(reply["ename"], "Interrupt")
            self.assertEqual(self.execute("kept")["status"], "ok")

    def test_input_and_its_interruption(self) -> None:
        self.start("tcp")
        for answer, status in (lambda _: self.client.input("6 7"), "ok"), (lambda _: self.manager.interrupt_kernel(), "error"):
            code = "var a, b int\nfmt.Scan(&a, &b)\nproduct := a * b"
            reply = self.client.execute_interactive(code, stdin_hook=answer, output_hook=lambda _: None, timeout=PATIENCE)
            self.assertEqual(reply["content"]["status"], status)
        reply = self.client.execute("", silent=True, user_expressions={"p": "product"}, reply=True, timeout=PATIENCE)
        self.assertEqual(reply["content"]["user_expressions"]["p"]["data"], {"text/plain": "42"})

    def test_a_cell_may_replace_standard_input(self) -> None:
        self.start("tcp")
        self.execute('r, w, _ := os.Pipe()\nw.WriteString("7\\n")\nos.Stdin = r')
        self.assertEqual(self.execute("var n int\nfmt.Scan(&n)\nif n != 7 { panic(n) }\nos.Stdin = nil")["status"], "ok")
        self.assertEqual(self.execute("n")["status"], "ok")

    def test_completion_counts_code_points(self) -> None:
        self.start("tcp")
        reply = self.client.complete('_ = "😀"; math.Hyp + 1', 17, reply=True, timeout=PATIENCE)["content"]
        details = {"start": 14, "end": 17, "text": "Hypot", "type": "function", "signature": "(p float64, q float64) float64"}
        self.assertEqual((reply["cursor_start"], reply["cursor_end"]), (14, 17))
        self.assertEqual(reply["metadata"]["_jupyter_types_experimental"], [details])

    def test_restart_forgets_it(self) -> None:
        self.start("ipc")
        self.execute("kept := 1")
        self.manager.restart_kernel()
        self.client.wait_for_ready(PATIENCE)
        reply = self.execute("kept")
        self.assertEqual((reply["status"], reply["execution_count"]), ("error", 1))

    def test_cells_sent_behind_an_error_are_aborted(self) -> None:
        self.start("tcp")
        self.execute("1")
        sent = [self.client.execute(code) for code in ["absent", *["1"] * 20]]
        statuses = [self.client.get_shell_msg(timeout=PATIENCE)["content"]["status"] for _ in sent]
        self.assertEqual(statuses, ["error", *["aborted"] * 20])


class Run(unittest.TestCase):
    def test_writes_what_nbformat_would(self) -> None:
        cells = ['fmt.Println("é <b>")', "6 * 7", "viz.Line(nil, []float64{1, 2})", "_ = viz.Show(1)", "absent", "1"]
        path = os.path.join(self.enterContext(tempfile.TemporaryDirectory()), "a.ipynb")
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in cells]), path)

        run = subprocess.run([get_kernel_spec("kiln").argv[0], "run", path, "-o", path], capture_output=True)

        self.assertEqual(run.returncode, 1, run.stderr)
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        self.assertEqual(
            [[output.output_type for output in cell.outputs] for cell in notebook.cells],
            [["stream"], ["execute_result"], ["execute_result"], ["display_data"], ["error"], []],
        )
        with open(path, encoding="utf-8") as written:
            self.assertEqual(written.read(), nbformat.writes(notebook) + "\n")
