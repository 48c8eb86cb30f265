// Browser drives stock JupyterLab in Chromium. Its tests use Kiln there as a person would,
// and the command itself takes the manual's pictures. tests/screenshots runs it.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

var (
	kiln    = flag.String("kiln", "", "the program to register as the kernel")
	gallery = flag.String("gallery", "", "write each picture in the light theme, the dark one and nbconvert's HTML to this `folder`, and none to the manual")
)

const (
	views  = "notebooks/views.ipynb" // each cell with a tag gives the picture of that name
	manual = "docs/images"
)

func main() {
	flag.Parse()
	withLab(*kiln, func(l *lab) {
		shootViews(l)
		shootDebugger(l)
	})
}

func save(name, theme string, png []byte) {
	path := filepath.Join(*gallery, name+"-"+theme+".png")
	if *gallery == "" {
		path, png = filepath.Join(manual, name+".png"), shrink(png)
	}
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, png, 0o644))
	fmt.Println(path)
}

// inThemes calls shoot in the light theme and, for a gallery, in the dark one.
func (p *page) inThemes(shoot func(theme string)) {
	p.act(move(point{}))
	if shoot("light"); *gallery == "" {
		return
	}
	p.setTheme("JupyterLab Dark")
	shoot("dark")
	p.setTheme("JupyterLab Light")
}

func (p *page) setTheme(name string) {
	p.command("apputils:change-theme", object{"theme": name})
	p.expect(`[document.body.dataset.jpThemeName, count('#jupyterlab-splash')]`, "="+name+",0")
}

func shootViews(l *lab) {
	content := must(os.ReadFile(views))
	var notebook struct {
		Cells []struct{ Metadata struct{ Tags []string } }
	}
	check(json.Unmarshal(content, &notebook))
	shoot := func(p *page, theme string) {
		for i, c := range notebook.Cells {
			for _, name := range c.Metadata.Tags {
				if name == "panel" {
					p.do(js(`cell(%s).querySelector('[data-panel] details').open = true`, i))
				}
				save(name, theme, p.picture(js(`cell(%s)`, i)))
			}
		}
	}
	tall := screen{1080, 1800, 2}

	l.write("views.ipynb", content)
	p := l.open("views.ipynb", tall)
	p.do(`jupyterapp.commands.execute('notebook:run-all-cells').then(() => { panel.content.activeCellIndex = 0 })`)
	p.expect(`texts('[data-mime-type="application/vnd.jupyter.stderr"], [data-mime-type="application/vnd.jupyter.error"]')`, "=")
	p.expect(`count('.widget-output img') > 0`, "=true") // widgets come after their cell has ended
	p.inThemes(func(theme string) { shoot(p, theme) })
	p.do(`panel.context.save()`)
	p.close()

	if *gallery != "" {
		run(l.command("-m", "nbconvert", "--to", "html", "views.ipynb"))
		p = l.visit("file://"+filepath.Join(l.home, "views.html"), tall)
		defer p.close()
		shoot(p, "html")
	}
}

const model = `type Layer struct{ W, B *tensor.Tensor }

func (l Layer) Forward(x *tensor.Tensor) *tensor.Tensor {
	scores := x.MatMul(l.W).Add(l.B)
	weights := scores.Softmax(-1)
	return weights.MatMul(l.W.T())
}`

const training = `layer := Layer{tensor.Randn(16, 6), tensor.Zeros(6)}
layer.Forward(tensor.Randn(8, 16))`

func shootDebugger(l *lab) {
	l.create("model.ipynb", model, training)
	p := l.open("model.ipynb", screen{1240, 760, 2})
	defer p.close()
	p.run(0)
	p.switchDebugger(true)
	p.drag(`all('#jp-main-split-panel > .lm-SplitPanel-handle').at(-1)`, -230)
	p.click(`one('.jp-DebuggerSidebar .lm-AccordionPanel-titleLabel', 'Kernel Sources')`)
	p.click(`one('.jp-DebuggerSidebar .lm-AccordionPanel-titleLabel', 'Breakpoints')`)
	p.do(`[...jupyterapp.shell.widgets('right')].find(w => w.id === 'jp-debugger-sidebar').content.setRelativeSizes([7, 2, 0, 0])`)
	p.setBreakpoint(5)
	p.start(1)
	p.renderVariable("scores")
	p.expect(`count('.jp-DebuggerRichVariable table')`, "=1")
	p.press("next")
	p.expectVariable("weights: ")
	p.openVariable("l")
	p.openVariable("weights")
	p.inThemes(func(theme string) { save("debugger", theme, p.picture(`one('#main')`)) })
}
