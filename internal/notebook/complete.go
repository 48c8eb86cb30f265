package notebook

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/google/uuid"
)

// knownMinor is the latest minor version of the format, and the first in which cells have ids.
const knownMinor = 5

var validID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// minor returns the minor version that the notebook declares, or else the latest.
func (n *Notebook) minor() int64 {
	written, _ := n.all["nbformat_minor"].(json.Number)
	if minor, err := written.Int64(); err == nil && minor >= 0 {
		return minor
	}
	return knownMinor
}

// complete adds what the format requires and a hand-made notebook may lack.
func (n *Notebook) complete() {
	minor := n.minor()
	if slices.ContainsFunc(n.Cells, func(c *Cell) bool { _, ok := c.all["id"]; return ok }) {
		minor = max(minor, knownMinor)
	}
	n.all["nbformat_minor"] = minor

	metadata := n.all["metadata"].(object)
	if kernel, ok := metadata["kernelspec"].(object); ok {
		kernel["name"] = cmp.Or(textOf(kernel, "name"), "kiln")
		kernel["display_name"] = cmp.Or(textOf(kernel, "display_name"), textOf(kernel, "name"))
	}
	if language, ok := metadata["language_info"].(object); ok {
		language["name"] = cmp.Or(textOf(language, "name"), "go")
	}

	taken := map[string]bool{}
	for _, c := range n.Cells {
		if id := textOf(c.all, "id"); minor >= knownMinor {
			if !validID.MatchString(id) || taken[id] {
				id = uuid.NewString()
			}
			c.all["id"], taken[id] = id, true
		}
		c.complete()
	}
}

// complete gives a code cell its two fields, and takes them from a text cell if they are empty.
func (c *Cell) complete() {
	switch c.Type {
	case "code":
		if c.all["outputs"] == nil {
			c.all["outputs"] = []Output{}
		}
		if _, counted := c.all["execution_count"]; !counted {
			c.all["execution_count"] = nil
		}
	case "markdown", "raw":
		if outputs, _ := c.all["outputs"].([]any); len(outputs) == 0 {
			delete(c.all, "outputs")
			delete(c.all, "execution_count")
		}
	}
}

func textOf(owner object, name string) string {
	text, _ := owner[name].(string)
	return text
}
