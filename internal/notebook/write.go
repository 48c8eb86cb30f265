package notebook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/google/uuid"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
)

// An Output is one of a code cell's outputs.
type Output map[string]any

// Stream returns text written to "stdout" or "stderr".
func Stream(name, text string) Output {
	return Output{"output_type": "stream", "name": name, "text": lines(text)}
}

// Display returns a rich output.
func Display(b display.Bundle) Output {
	encoded, metadata := b.JSON()
	data := object{}
	for mime, value := range encoded {
		data[mime] = value
		var text string
		if json.Unmarshal(value, &text) == nil && (strings.HasPrefix(mime, "text/") || mime == "image/svg+xml") {
			data[mime] = lines(text)
		}
	}
	return Output{"output_type": "display_data", "data": data, "metadata": metadata}
}

// Result returns the value of the final expression of In[count].
func Result(count int, b display.Bundle) Output {
	output := Display(b)
	output["output_type"], output["execution_count"] = "execute_result", count
	return output
}

// Error returns a cell's failure.
func Error(err *cell.Error) Output {
	return Output{"output_type": "error", "ename": err.Name, "evalue": err.Value, "traceback": err.Traceback}
}

// lines splits text as Jupyter does when it saves, which keeps diffs readable.
func lines(text string) []string { return slices.AppendSeq([]string{}, strings.Lines(text)) }

// SetOutputs records that a code cell ran as In[count], or with count 0 that it did not run.
func (c *Cell) SetOutputs(count int, outputs []Output) {
	c.all["outputs"], c.all["execution_count"] = append([]Output{}, outputs...), count
	if count == 0 {
		c.all["execution_count"] = nil
	}
	delete(c.all["metadata"].(object), "execution") // the times of an earlier run
}

// Destination returns the absolute name of the file that writing to path would
// replace, having checked that it can. It is called before the work that would be lost.
func Destination(path string) (string, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("cannot write %s: it is not an ordinary file", path)
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".kiln")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), cause.Err)
	}
	if err := errors.Join(err, trial.Close(), os.Remove(trial.Name())); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Write saves the notebook in Jupyter's own layout. The file is replaced whole or not at all.
func (n *Notebook) Write(path string) error {
	n.complete()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(n.all); err != nil {
		return err
	}
	return maybe.WriteFile(path, text.Bytes(), 0o666)
}

var validID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// complete adds what the format requires and a hand-made notebook may lack.
func (n *Notebook) complete() {
	const minorWithIDs = 5
	written, _ := n.all["nbformat_minor"].(json.Number)
	minor, err := written.Int64()
	if err != nil || slices.ContainsFunc(n.Cells, func(c *Cell) bool { return c.all["id"] != nil }) {
		minor = max(minor, minorWithIDs)
	}
	n.all["nbformat_minor"] = minor

	taken := map[string]bool{}
	for _, c := range n.Cells {
		if id, _ := c.all["id"].(string); minor >= minorWithIDs {
			if !validID.MatchString(id) || taken[id] {
				id = uuid.NewString()
			}
			c.all["id"], taken[id] = id, true
		}
		if _, counted := c.all["execution_count"]; c.Type == "code" && (!counted || c.all["outputs"] == nil) {
			c.SetOutputs(0, nil)
		}
	}
}
