package main

import (
	"testing"

	"github.com/chromedp/chromedp"
)

const functions = `func scale(n int) *tensor.Tensor {
	x := tensor.Arange(6).Reshape(2, 3).Mul(n)
	long := make([]int, 250)
	long[249] = double(n)
	return x.Add(long[249])
}

func double(k int) int {
	return 2 * k
}`

func TestSteppingAndLooking(t *testing.T) {
	inNotebook(t, []string{functions, "scale(7).Sum().Item()", "len(long)"}, func(p *page) {
		p.run(0)
		p.switchDebugger(true)
		p.setBreakpoint(3)
		p.start(1)
		p.expectStop("scale Cell [1]:3, In[2] Cell [*]:1", "long := make([]int, 250)")
		p.expectVariable("n: 7\n")
		p.press("next")
		p.expectStop("scale Cell [1]:4, In[2] Cell [*]:1", "long[249] = double(n)")
		p.press("stepIn")
		p.expectStop("double Cell [1]:9, scale Cell [1]:4, In[2] Cell [*]:1", "return 2 * k")
		p.expectVariable("k: 7\n")
		p.press("stepOut")
		p.expectStop("scale Cell [1]:5, In[2] Cell [*]:1", "return x.Add(long[249])")

		p.expectVariable("x: int64 [2 3] on CPU, not computed")
		p.openVariable("x")
		p.openVariable("values")
		p.expectVariable("[1]: [21 28 35]")
		p.openVariable("long")
		p.openVariable("[200:250]")
		p.expectVariable("[249]: 14\n")
		p.click(`variable('long')`, chromedp.ButtonRight)
		p.choose("Copy Variable to Globals")
		p.expectVariable("x: int64 [2 3] on CPU, computed")
		p.renderVariable("x")
		p.expect(`texts('.jp-DebuggerRichVariable table')`, "212835")

		p.press("evaluate")
		p.evaluate("long[249] = 100; n++; n * n")
		p.expect(`texts('.jp-DebugConsole .jp-OutputArea-output')`, "64")
		p.expectVariable("n: 8\n")
		p.press("continue")
		p.expectOutput(1, "705")
		p.do(`jupyterapp.shell.activateById(panel.id)`)
		p.run(2)
		p.expectOutput(2, "250")
	})
}

func TestPausesPanicsAndKernels(t *testing.T) {
	const definitions = `//kiln:kernel
func square(xs []float32) {
	for i := range xs {
		xs[i] *= xs[i]
	}
}

xs, ages, spinning := []float32{3, 4}, map[string]int{"Ada": 36}, true`
	cells := []string{definitions, "fmt.Println(\"spinning\")\nfor spinning { time.Sleep(time.Millisecond) }", `ages["Ada"]++`, "xs[len(xs)]", "square(xs)\nxs"}
	inNotebook(t, cells, func(p *page) {
		p.run(0)
		p.switchDebugger(true)
		p.start(1)
		p.expectOutput(1, "spinning")
		p.press("continue") // it pauses while a cell runs
		p.expect(`stack()`, "=In[2] Cell [*]:2")
		p.expectVariable("spinning: true")
		p.command("notebook:interrupt-kernel", nil)
		p.finish()
		p.expect(`stack()`, "=")

		// The tree must not go on showing what it read before a cell ran.
		p.openUntil("ages", `"Ada": 36`)
		p.run(2)
		p.openUntil("ages", `"Ada": 37`)

		p.click(`one('.jp-PauseOnExceptions')`)
		p.choose("uncaught")
		p.expect(`one('.jp-PauseOnExceptions').getAttribute('aria-pressed')`, "=true")
		p.start(3)
		p.expectStop("In[4] Cell [*]:1", "xs[len(xs)]")
		p.expectVariable("panic: runtime error: index out of range [2] with length 2")
		p.press("continue")
		p.finish()

		p.setBreakpoint(4)
		p.start(4)
		p.expectVariable("i: 0\n")
		p.press("continue")
		p.expectVariable("xs: [9, 4]")
		p.switchDebugger(false)
		p.expectOutput(4, "[9 16]")
	})
}

// openUntil opens a variable, again if a later listing closes it, until one of its parts is as wanted.
func (p *page) openUntil(name, part string) {
	p.expect(js(`(variable(%[1]s).parentNode.expanded || variable(%[1]s).click(), variables())`, name), "\n"+part)
}

func TestBreakpointsOutliveThePageAndTheKernel(t *testing.T) {
	inNotebook(t, []string{functions, "double(4)"}, func(p *page) {
		p.run(0)
		p.switchDebugger(true)
		p.setBreakpoint(9)
		p.start(1)
		p.expectVariable("k: 4\n")

		p.close()
		*p = *shared.open(t.Name()+".ipynb", desktop)
		p.command("debugger:show-panel", nil)
		p.expectVariable("k: 4\n")
		p.expect(`count('.jp-Notebook .cm-gutterElement:not(:first-child) .cm-breakpoint-icon')`, "=1")
		p.settle()
		p.press("continue")
		p.expect(`stack()`, "=")

		p.settle()
		p.command("debugger:restart-debug", nil)
		p.click(`one('.jp-Dialog-button.jp-mod-accept')`)
		p.expectStop("double Cell [1]:9, In[2] Cell [*]:1", "return 2 * k")
		p.press("continue")
		p.expectOutput(1, "8")
	})
}
