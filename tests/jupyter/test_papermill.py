"""papermill sets a Kiln notebook's parameters when told to write them as Python."""

import os
import tempfile
import unittest

import nbformat
import papermill
from nbformat.v4 import new_code_cell, new_notebook


class Papermill(unittest.TestCase):
    def test_parameters_take_their_declared_types(self) -> None:
        declare = new_code_cell('n, rate, name, on := 1, 0.5, "a", false\nvar sizes []int', metadata={"tags": ["parameters"]})
        notebook = new_notebook(cells=[declare, new_code_cell("fmt.Println(n, rate/4, name, on, len(sizes))")])
        values = {"n": 3, "rate": 1, "name": 'caf\xe9 "\U0001f525"', "on": True, "sizes": list(range(100))}
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "a.ipynb")
            nbformat.write(notebook, path)
            done = papermill.execute_notebook(path, path, values, kernel_name="kiln", language="python", progress_bar=False)
        self.assertEqual(done.cells[-1].outputs[0].text, '3 0.25 caf\xe9 "\U0001f525" true 100\n')
