package notebook

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/files"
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

// Destination is files.Destination, with errors that name the file.
func Destination(path string) (string, error) {
	target, err := files.Destination(path)
	return target, cannotWrite(path, err)
}

// Write saves the notebook in Jupyter's own layout. The file is replaced whole or not at all.
func (n *Notebook) Write(path string) error {
	n.complete()
	return cannotWrite(path, files.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", " ")
		return encoder.Encode(n.all)
	}))
}

func cannotWrite(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, cause)
}
