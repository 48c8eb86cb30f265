package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/mpi"
)

// A rank is this process's part in a run. Without mpirun it is the only one.
type rank struct {
	*mpi.World
	stop    context.CancelCauseFunc
	failure *cell.Error // of the cell that ended its run
}

// A report is how a rank other than 0 failed.
type report struct {
	Rank  int
	Cause string
	Cell  *cell.Error // if a cell was the cause
}

func (r *report) Error() string { return fmt.Sprintf("rank %d failed: %s", r.Rank, r.Cause) }

// Run executes the code cells in order, in the notebook's folder, and prints their
// text. It stops at a failed cell or when ctx ends, and still writes the output.
//
// Under mpirun every rank does so, but only rank 0 prints and writes. It returns the error of
// whichever rank failed first, and its caller must then end the others with mpi.Abort.
func Run(ctx context.Context, job Job) error {
	world, err := mpi.Join()
	if err != nil {
		return err
	}
	world.Managed = true
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &rank{World: world, stop: stop}
	if r.Rank == 0 {
		go r.listen(ctx)
	} else {
		job.Output = ""
	}
	if err = run(ctx, job, r); err == nil {
		err = r.Leave(ctx)
	}
	if err != nil && r.Rank > 0 {
		return r.report(err)
	}
	return err
}

func (r *rank) listen(ctx context.Context) {
	if theirs := new(report); json.Unmarshal(r.Listen(ctx), theirs) == nil {
		r.stop(theirs)
	}
}

// report returns only if rank 0 fails to end the job.
func (r *rank) report(err error) error {
	mine := &report{Rank: r.Rank, Cause: err.Error(), Cell: r.failure}
	if r.failure != nil {
		mine.Cause = r.failure.Error()
	}
	message, _ := json.Marshal(mine) // it holds only numbers and strings
	r.Report(message)
	return mine
}

// endCell waits for the other ranks to end the same cell, unless this one has failed. It
// returns the outcome to show, which is another rank's error if that is what stopped the run.
func (r *rank) endCell(ctx context.Context, outcome cell.Outcome, count int, mayFail bool) cell.Outcome {
	if outcome.Err != nil && !mayFail {
		r.failure = outcome.Err
	} else if err := r.Rest(ctx, fmt.Sprintf("the end of In[%d]", count)); err != nil {
		r.stop(err)
	}
	theirs, _ := errors.AsType[*report](context.Cause(ctx))
	if theirs == nil || theirs.Cell == nil || r.failure != nil && r.failure.Name != "Interrupt" {
		return outcome
	}
	shown := *theirs.Cell
	shown.Traceback = slices.Insert(shown.Traceback, 0, fmt.Sprintf("On rank %d of %d:", theirs.Rank, r.Size))
	return cell.Outcome{Err: &shown}
}
