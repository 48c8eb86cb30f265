// Package runner executes a notebook without Jupyter.
package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln-nb/kiln/internal/capture"
	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/notebook"
)

// The tags that nbconvert also honours.
const (
	skipTag    = "skip-execution"
	mayFailTag = "raises-exception"
)

// A Job is one run of one notebook.
type Job struct {
	Path           string
	Text           []byte   // the notebook, if it is built in and so not read from Path
	Output         string   // where to write the executed notebook, if anywhere
	Parameters     []string // each name=value
	NewInterpreter func() (cell.Interpreter, error)
}

func (job Job) read() (*notebook.Notebook, error) {
	if job.Text != nil {
		return notebook.BuiltIn(job.Text)
	}
	return notebook.Read(job.Path)
}

func (job Job) open() (*notebook.Notebook, error) {
	n, err := job.read()
	if err == nil && len(job.Parameters) > 0 {
		if err = n.SetParameters(job.Parameters); err != nil {
			err = fmt.Errorf("%s: %w", job.Path, err)
		}
	}
	return n, err
}

func run(ctx context.Context, job Job, r *rank) error {
	n, err := job.open()
	if err != nil {
		return err
	}
	if job.Output != "" {
		if job.Output, err = notebook.Destination(job.Output); err != nil {
			return err
		}
	}
	if err := os.Chdir(filepath.Dir(job.Path)); err != nil {
		return err
	}

	s := &session{rank: r, printer: printer{failed: r.stop, quiet: r.Rank > 0}, recorder: recorder{keep: job.Output != "", live: map[string][]notebook.Output{}}}
	if s.streams, err = capture.Start(s.stream, ""); err != nil {
		return err
	}
	s.printer.attach(s.streams.Stdout, s.streams.Stderr)
	detach := display.Attach(s)
	interpreter, err := job.NewInterpreter()
	started := err == nil
	if started {
		err = s.runCells(ctx, interpreter, n)
	}
	detach()
	s.streams.Close()
	s.printer.endCell()

	if err != nil {
		err = fmt.Errorf("%s: %w", job.Path, err)
	}
	if started && job.Output != "" {
		s.recorder.store()
		err = errors.Join(err, n.Write(job.Output))
	}
	return err
}

// A session hands each output to both the printer and the recorder.
type session struct {
	rank     *rank
	streams  *capture.Capture
	printer  printer
	recorder recorder
}

func (s *session) runCells(ctx context.Context, interpreter cell.Interpreter, n *notebook.Notebook) (stopped error) {
	count := 0
	for i, c := range n.Cells {
		if c.Type != "code" || c.Tagged(skipTag) {
			continue
		}
		c.SetOutputs(0, nil) // old outputs must not pass for those of a run that stopped early
		if stopped != nil || strings.TrimSpace(c.Source) == "" {
			continue
		}
		count++
		failure := s.runCell(ctx, interpreter, c, count)
		if ctx.Err() != nil {
			stopped = fmt.Errorf("stopped in cell %d, In[%d]: %w", i+1, count, context.Cause(ctx))
		} else if failure != nil && !c.Tagged(mayFailTag) {
			stopped = fmt.Errorf("cell %d, In[%d], failed", i+1, count)
		}
	}
	return stopped
}

func (s *session) runCell(ctx context.Context, interpreter cell.Interpreter, c *notebook.Cell, count int) *cell.Error {
	s.recorder.beginCell(c, count)
	outcome := cell.Run(ctx, interpreter, cell.Request{Code: c.Source, Count: count})
	outcome = s.rank.endCell(ctx, outcome, count, c.Tagged(mayFailTag))
	s.streams.Drain()
	s.printer.endCell()
	if outcome.Err != nil {
		s.printer.traceback(outcome.Err.Traceback)
		s.recorder.add("", notebook.Error(outcome.Err))
	} else if outcome.Result != nil {
		s.printer.show("", outcome.Result.Plain())
		s.recorder.add("", notebook.Result(count, *outcome.Result))
	}
	return outcome.Err
}

func (s *session) stream(name, text string) {
	s.printer.stream(name, text)
	s.recorder.stream(name, text)
}

func (s *session) Show(id string, b display.Bundle) {
	s.streams.Flush()
	s.printer.show(id, b.Plain())
	s.recorder.add(id, notebook.Display(b))
}

func (s *session) Update(id string, b display.Bundle) {
	s.printer.update(id, b.Plain())
	s.recorder.update(id, b)
}
