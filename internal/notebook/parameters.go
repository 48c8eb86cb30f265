package notebook

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// ParametersHeading starts a cell that sets parameters, as papermill writes it for Python.
const ParametersHeading = "# Parameters\n"

// papermill's tags.
const (
	parametersTag = "parameters"
	injectedTag   = "injected-parameters"
)

// SetParameters adds a cell that applies each name=value, after the cell
// tagged parameters. It replaces the one that an earlier run added.
func (n *Notebook) SetParameters(settings []string) error {
	source := ParametersHeading
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		if name = strings.TrimSpace(name); !ok || !token.IsIdentifier(name) {
			return fmt.Errorf("a parameter is written name=value, not %q", setting)
		}
		source += name + " = " + strconv.Quote(value) + "\n"
	}
	all := n.all["cells"].([]any)
	if i := slices.IndexFunc(n.Cells, func(c *Cell) bool { return c.Tagged(injectedTag) }); i >= 0 {
		n.Cells, all = slices.Delete(n.Cells, i, i+1), slices.Delete(all, i, i+1)
	}
	i := slices.IndexFunc(n.Cells, func(c *Cell) bool { return c.Type == "code" && c.Tagged(parametersTag) })
	if i < 0 {
		return errors.New(`no cell is tagged "parameters"; tag the one that declares them (in JupyterLab, under the cogs in the right sidebar)`)
	}
	cell := object{"cell_type": "code", "source": source, "metadata": object{"tags": []any{injectedTag}}}
	n.Cells = slices.Insert(n.Cells, i+1, &Cell{Type: "code", Source: source, all: cell})
	n.all["cells"] = slices.Insert(all, i+1, any(cell))
	return nil
}
