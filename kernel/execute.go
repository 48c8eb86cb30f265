package kernel

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/kiln-nb/kiln/internal/capture"
	"github.com/kiln-nb/kiln/internal/cell"
)

type executeRequest struct {
	Code   string
	Silent bool
	// These two are true when absent.
	StoreHistory *bool `json:"store_history"`
	StopOnError  *bool `json:"stop_on_error"`
}

func unlessFalse(option *bool) bool { return option == nil || *option }

func (s *server) execute(ctx context.Context, r *request, content executeRequest) object {
	if r.aborted {
		return object{"status": "aborted", "execution_count": s.count}
	}
	if !content.Silent && unlessFalse(content.StoreHistory) {
		s.count++
	}
	outcome := s.run(ctx, r, cell.Request{Code: content.Code, Count: s.count, Silent: content.Silent})
	if outcome.Err == nil {
		return object{"status": "ok", "execution_count": s.count, "payload": []any{}, "user_expressions": object{}}
	}
	if !content.Silent && unlessFalse(content.StopOnError) {
		s.abortWaiting(r)
	}
	reply := errorContent(outcome.Err)
	reply["status"], reply["execution_count"] = "error", s.count
	return reply
}

// run executes a cell and publishes all that comes of it.
func (s *server) run(ctx context.Context, r *request, c cell.Request) cell.Outcome {
	if c.Silent {
		defer s.output.mute()()
	} else {
		s.output.publish(r.Message, "execute_input", object{"code": c.Code, "execution_count": c.Count})
		s.output.beginCell(r.Message)
		s.reportEarlierCrash()
	}
	var outcome cell.Outcome
	if interpreter, err := s.interpreter(); err != nil {
		outcome = cell.Fail("StartError", err.Error())
	} else {
		outcome = cell.Run(ctx, interpreter, c)
	}
	s.output.streams.Drain()
	if outcome.Err != nil {
		s.output.add("error", errorContent(outcome.Err))
	} else if outcome.Result != nil {
		result := bundleContent("", *outcome.Result)
		result["execution_count"] = c.Count
		s.output.add("execute_result", result)
	}
	return outcome
}

func errorContent(err *cell.Error) object {
	return object{"ename": err.Name, "evalue": err.Value, "traceback": err.Traceback}
}

// reportEarlierCrash tells the user why the kernel was restarted, which Jupyter does not.
func (s *server) reportEarlierCrash() {
	report, err := os.ReadFile(s.crashFile)
	if err != nil {
		return
	}
	const shown = 24
	lines := strings.SplitAfterN(string(report), "\n", shown+1)
	if len(lines) > shown {
		lines[shown] = "... (Jupyter's terminal has more)\n"
	}
	s.output.stream(capture.Stderr, "The kernel crashed earlier and was restarted, so its variables are gone:\n\n"+strings.Join(lines, ""))
	_ = os.Remove(s.crashFile) // at worst the report is shown again
}

// abortWaiting marks the requests sent behind a failed cell. A cell can fail
// before the rest of a "Run All" has even arrived, so the reply is held until
// the channel has been quiet for a moment. No client that waits for the reply
// can then lose its next cell.
func (s *server) abortWaiting(failed *request) {
	const quiet, longest = 50 * time.Millisecond, time.Second
	latest, deadline := failed.received, time.Now().Add(longest)
	for len(s.shell.requests) > 0 || time.Since(latest) < quiet {
		select {
		case r := <-s.shell.requests:
			r.aborted, latest = true, r.received
			s.aborted = append(s.aborted, r)
		case <-time.After(quiet - time.Since(latest)):
		}
		if time.Now().After(deadline) {
			return
		}
	}
}
