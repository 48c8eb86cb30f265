// Package preview shows a tensor or a field as what it seems to be: a table, a line, a heatmap or images.
package preview

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
	"github.com/kiln-nb/kiln/viz/internal/table"
)

const (
	fewestSummarised = 7  // fewer values speak for themselves
	fewestDrawn      = 33 // fewer are a table, whatever their shape
)

// Text returns t.String(), without storing a vast result.
func Text(t *tensor.Tensor) string { return erased.TensorText(t) }

// Tensor shows t under its shape, dtype, device and statistics.
func Tensor(t *tensor.Tensor) display.Bundle {
	bundle := display.Text(Text(t))
	shape, facts, body := t.Shape(), []string{t.DType().String(), t.Device()}, ""
	if t = array.Unpack(t); t.Size() == 0 {
		facts = append(facts, "empty")
	} else {
		axes := slices.DeleteFunc(t.Shape(), func(length int) bool { return length == 1 })
		c := takeCensus(t, asMatrix(axes), erased.TensorSettle(t))
		if t.Size() >= fewestSummarised {
			facts = append(facts, c.facts()...)
		}
		if body = table.HTML(t); !isSmall(t.Shape()) {
			body = figure(draw(t, axes, c)) + style.Folded("values", body)
		}
	}
	bundle.Data["text/html"] = style.Block(heading(shape, facts) + body)
	return bundle
}

// isSmall reports whether a table is the best view: it would show everything, or there is little.
func isSmall(shape []int) bool {
	size := asMatrix(shape)
	switch rank := len(shape); {
	case size[0]*size[1] < fewestDrawn:
		return true
	case size[1] > 12:
		return false
	case rank > 2 && size[0] > shape[rank-2]:
		return shape[rank-2] <= 8 && size[0] <= 4*shape[rank-2]
	}
	return size[0] <= 16
}

// asMatrix joins all axes but the last.
func asMatrix(shape []int) [2]int {
	size := [2]int{1, 1}
	for _, length := range shape {
		size = [2]int{size[0] * size[1], length}
	}
	return size
}

func draw(t *tensor.Tensor, axes []int, c *census) string {
	if len(axes) == 1 {
		return c.line()
	}
	if a, ok := albumOf(axes, t.DType(), c.total()); ok {
		return a.draw(t)
	}
	if len(axes) > 2 {
		return c.heatmap(fmt.Sprintf("seen as %d×%d", c.size[0], c.size[1]))
	}
	return c.heatmap()
}

func (c *census) facts() []string {
	total := c.total()
	facts := total.facts()
	if c.sampled {
		facts[0] = fmt.Sprintf("in a sample of %s: %s", style.Count(total.count()), facts[0])
	}
	return facts
}

func heading(shape []int, facts []string) string {
	title := fmt.Sprint(shape)
	if len(shape) == 0 {
		title = "scalar"
	}
	var calm []string
	var alarms string
	for _, fact := range facts {
		if strings.HasSuffix(fact, " NaN") || strings.HasSuffix(fact, " Inf") {
			alarms += fmt.Sprintf(" · <b style='color:%s'>%s</b>", style.Red, html.EscapeString(fact))
		} else {
			calm = append(calm, fact)
		}
	}
	return fmt.Sprintf("<div><b>%s</b> %s%s</div>", title, style.Muted(strings.Join(calm, " · ")), alarms)
}

func figure(markup string) string { return "<figure style='margin:2px 0'>" + markup + "</figure>" }
