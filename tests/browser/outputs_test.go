package main

import (
	"fmt"
	"testing"
)

func TestThePanelAndASlider(t *testing.T) {
	const sliding = `gain := viz.Slider("gain", 0, 10, 0)
plot := viz.Show("no plot yet")
for gain() < 10 {
	plot.Update(viz.Line(nil, []float64{0, gain()}).YLim(0, 10))
	time.Sleep(20 * time.Millisecond)
}
fmt.Println("the gain is", gain())`
	inNotebook(t, []string{"tensor.Arange(1000).Sqrt().Sum().Item()", sliding}, func(p *page) {
		p.run(0)
		p.expect(`all('[data-panel] pre', cell(0)).length`, "=0")
		p.openPanel(0)
		p.expectOutput(0, "In[1]:1")
		p.expect(`texts('[data-panel] pre', cell(0))`, "sqrt")

		const plot, handle = `cell(1).querySelector('.jp-OutputArea img').src`, `one('.noUi-handle')`
		p.start(1)
		flat := p.expect(plot, "data:image/png")
		p.drag(handle, 50)
		p.expect(plot+js(` !== %s && isRunning(1)`, flat), "=true")
		p.drag(handle, 400)
		p.expectOutput(1, "the gain is 10")
	})
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"'><script>ran=1</script><img src=x>`
	cells := []string{
		"label := `" + markup + "`\nbyLabel := map[string]string{label: label}",
		`&tensor.Table{Names: []string{label}, Columns: map[string]*tensor.Tensor{label: tensor.Ones(2)}}`,
		`_ = viz.Slider(label, 0, 1, 0)`,
		"viz.Source(tensor.Ones(8).Exp() /* " + markup + " */)",
		`panic(label)`,
		// These draw their text, so only the page's elements can tell.
		`viz.Line(nil, []int{1, 2}).Title(label).Label(label)`,
		"viz.Graph(tensor.Ones(8).Exp() /* " + markup + " */)",
	}
	inNotebook(t, cells, func(p *page) {
		for i := range cells {
			p.run(i)
		}
		for i := 1; i <= 4; i++ {
			p.expectOutput(i, markup)
		}
		p.expect(`all('img', cell(5)).length > 0 && all('img', cell(6)).length > 0`, "=true")

		p.switchDebugger(true)
		p.openUntil("byLabel", fmt.Sprintf("%q: ", markup))
		p.expectVariable(fmt.Sprintf("label: %q", markup))
		p.renderVariable("label")
		p.expect(`texts('.jp-DebuggerRichVariable')`, markup[2:])
		p.expect(`[window.ran, document.querySelectorAll('#main script, img[src=x]').length]`, "=,0")
	})
}
