package main

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// What a user does in a notebook. Cells count from 0, and lines from 1.

// command starts one of JupyterLab's, and does not wait for it.
func (p *page) command(name string, arguments object) {
	p.do(js(`void jupyterapp.commands.execute(%s, %s ?? {})`, name, arguments))
}

func (p *page) start(cell int) {
	p.do(js(`panel.content.activeCellIndex = %s; window.ended = false;
		void jupyterapp.commands.execute('notebook:run-cell').finally(() => window.ended = true)`, cell))
}

// finish waits for the end of the cell that was started last.
func (p *page) finish() { p.expect(`ended`, "=true") }

func (p *page) run(cell int) {
	p.start(cell)
	p.finish()
}

func (p *page) expectOutput(cell int, want string) { p.expect(js(`output(%s)`, cell), want) }

// openPanel opens a cell's kernel panel, and the first kernel in it.
func (p *page) openPanel(cell int) {
	p.click(js(`cell(%s).querySelector('[data-panel] summary')`, cell))
	p.click(js(`cell(%s).querySelector('[data-panel] details details summary b')`, cell))
}

// settle waits until the kernel has answered every debug request. JupyterLab loses a press of
// the bug button while it is still asking for the state of the debugger.
func (p *page) settle() {
	p.expect(`[...panel.sessionContext.session.kernel._futures.values()].some(f => f.msg.header.msg_type === 'debug_request')`, "=false")
}

// switchDebugger presses the bug button.
func (p *page) switchDebugger(on bool) {
	if on {
		p.settle()
	}
	p.click(`one('.jp-DebuggerBugButton')`)
	p.expect(`count('.jp-Notebook .cm-breakpoint-gutter') > 0`, fmt.Sprint("=", on))
}

// setBreakpoint clicks beside a line of the first cell. The gutter's first element is a spacer.
func (p *page) setBreakpoint(line int) {
	beside := js(`cell(0).querySelector('.cm-breakpoint-gutter').children[%s]`, line)
	p.click(beside)
	p.expect(beside+`.childElementCount`, "=1")
}

// press presses a button above the call stack: continue, next, stepIn, stepOut or evaluate.
func (p *page) press(button string) {
	p.click(js(`one('.jp-DebuggerSidebar [data-command="debugger:' + %s + '"]')`, button))
}

// expectStop waits for a call stack, and for the line that is marked in the notebook.
func (p *page) expectStop(stack, line string) {
	p.expect(`stack()`, "="+stack)
	p.expect(`texts('.jp-DebuggerEditor-highlight').trim()`, "="+line)
}

// expectVariable waits for a line of the tree that starts so.
func (p *page) expectVariable(start string) { p.expect(`variables()`, "\n"+start) }

// openVariable opens the last one of that name in the tree, and waits for its parts, which move what is below them.
func (p *page) openVariable(name string) {
	p.click(js(`variable(%s)`, name))
	p.expect(js(`all('.jp-DebuggerVariables-name', variable(%s).parentNode).length > 1`, name), "=true")
}

func (p *page) renderVariable(name string) {
	p.hover(js(`variable(%s)`, name))
	p.click(js(`variable(%s).parentNode.querySelector(':scope > .jp-DebuggerVariables-renderVariable')`, name))
}

func (p *page) choose(menuItem string) { p.click(js(`one('.lm-Menu-item', %s)`, menuItem)) }

// evaluate runs code in the debugger's console, which must be open.
func (p *page) evaluate(code string) {
	p.click(`one('.jp-DebugConsole .jp-CodeConsole-promptCell .cm-content')`)
	must(chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: code}))
	p.expect(`texts('.jp-DebugConsole .jp-CodeConsole-promptCell .cm-content')`, code)
	p.act(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierShift)))
}
