"""What `kiln run -o` writes, as nbformat judges it."""

import json
import os
import subprocess
import tempfile
import unittest
from typing import Any

import nbformat
from jupyter_client.kernelspec import get_kernel_spec


def code(source: Any, **fields: Any) -> dict[str, Any]:
    return {"cell_type": "code", "source": source, **fields}


class Saving(unittest.TestCase):
    def saved(self, notebook: dict[str, Any], encoding: str = "utf-8") -> Any:
        path = os.path.join(self.enterContext(tempfile.TemporaryDirectory()), "a.ipynb")
        with open(path, "w", encoding=encoding) as file:
            json.dump({"nbformat": 4, **notebook}, file)
        run = subprocess.run([get_kernel_spec("kiln").argv[0], "run", path, "-o", path], capture_output=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        with open(path, encoding="utf-8") as file:
            written = json.load(file)
        # Unlike validate, these two repair nothing first.
        self.assertEqual([error.message for error in nbformat.validator.iter_validate(written)], [])
        self.assertTrue(nbformat.validator.isvalid(written))
        return written

    def test_every_kind_of_output_is_valid(self) -> None:
        sources = [
            'k := viz.Slider("k", 0, 5, 1)\nviz.Interact(func() any { return viz.Line(nil, []float64{0, k()}) })',
            'live := viz.Show("old")\nfor range viz.Progress(3) {}',
            'live.Update("new")\nviz.Animate(2, func(i int) any { return viz.Line(nil, []int{0, i}) })',
            "tensor.Ones(2, 2).Div(0).Mul(0)",
            'os.Stdout.Write([]byte{0, 0xff, 0x1b})\nprintln("careful")\nviz.Markdown("# a")',
            'panic("\\xff")',
            "absent",
        ]
        cells = self.saved({"cells": [code(text, metadata={"tags": ["raises-exception"]}) for text in sources]})["cells"]
        kinds = [{output["output_type"] for output in cell["outputs"]} for cell in cells]
        self.assertEqual(["error" in seen for seen in kinds], [False] * 5 + [True] * 2)
        self.assertEqual(set().union(*kinds), {"stream", "display_data", "execute_result", "error"})
        self.assertIn("image/png", cells[0]["outputs"][-1]["data"])
        self.assertIn("new", "".join(cells[1]["outputs"][0]["data"]["text/plain"]))

    def test_what_a_later_version_adds_is_kept(self) -> None:
        deep: Any = []
        for _ in range(190):
            deep = [deep]
        theirs = {"z": [10**30 + 1, 0.1, 1e-320], "a": {"b": None, "A": "<\u2028\U0001f525>"}, "deep": deep}
        skipped = {"tags": ["skip-execution"]}
        cells = [
            {"cell_type": "quiz", "id": "a", "metadata": theirs, "source": {"answers": [1, 2]}},
            {"cell_type": "markdown", "id": "b", "metadata": {}, "source": "", "attachments": {"x": {"image/png": "UE5H"}}},
            code(["1"], id="c", metadata=skipped, execution_count=7, outputs=[{"output_type": "smell"}], extra=theirs),
        ]
        notebook = {"nbformat": 4, "nbformat_minor": 99, "metadata": theirs, "cells": cells, "extra": 1}
        ran = code("6 * 7", id="d", metadata=theirs, extra=2)
        written = self.saved({**notebook, "cells": [*cells, ran]})
        last = written["cells"].pop()
        self.assertEqual(written, notebook)
        self.assertEqual({name: last[name] for name in ran}, ran)

    def test_a_hand_made_notebook_is_completed(self) -> None:
        output = {"output_type": "stream", "name": "stdout", "text": "kept"}
        cells = [
            code(["n := ", "6\n", "n * 7"], id="same"),
            code("", id="same", metadata={"tags": ["a", "a"]}, outputs="stale"),
            code([], id="not an id", metadata={"tags": None}),
            code("absent", id=5, metadata={"tags": ["skip-execution"]}, outputs=[output]),
            {"cell_type": "markdown", "source": "a", "metadata": None, "outputs": [], "execution_count": None},
        ]
        metadata = {"kernelspec": {"language": "go"}, "language_info": {}}
        for minor in 0, 5, -1, "5", None:
            with self.subTest(minor=minor):
                written = self.saved({"nbformat_minor": minor, "metadata": metadata, "cells": cells}, "utf-8-sig")["cells"]
                self.assertEqual(written[0]["outputs"][0]["data"]["text/plain"], ["42"])
                self.assertEqual((written[0]["id"], written[3]["outputs"]), ("same", [output]))

    def test_an_early_version_gains_no_ids(self) -> None:
        written = self.saved({"nbformat_minor": 2, "cells": [code("1")]})
        self.assertEqual(written["nbformat_minor"], 2)
