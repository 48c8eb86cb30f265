package runner

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/files"
)

// Export writes the cells that Run would execute as a Go program: to the job's output, or else to standard output.
func Export(job Job, translate func([]cell.Source) (program []byte, warnings []string, err error)) error {
	n, err := job.open()
	if err != nil {
		return err
	}
	var cells []cell.Source
	for _, c := range n.Cells {
		if c.Type == "code" && !c.Tagged(skipTag) && strings.TrimSpace(c.Source) != "" {
			cells = append(cells, cell.Source{Code: c.Source, MayFail: c.Tagged(mayFailTag)})
		}
	}
	program, warnings, err := translate(cells)
	if err != nil {
		return fmt.Errorf("%s: %w", job.Path, err)
	}
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
	if job.Output == "" {
		_, err = os.Stdout.Write(program)
		return err
	}
	if !strings.HasSuffix(job.Output, ".go") {
		return fmt.Errorf("%s does not end in .go, so it is left alone", job.Output)
	}
	if err := files.Write(job.Output, func(w io.Writer) error { _, err := w.Write(program); return err }); err != nil {
		return fmt.Errorf("cannot write %s: %w", job.Output, err)
	}
	return nil
}
