package kernel

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kiln-nb/kiln/internal/capture"
	"github.com/kiln-nb/kiln/internal/cell"
)

type executeRequest struct {
	Code        string
	Silent      bool
	AllowStdin  *bool             `json:"allow_stdin"`
	Expressions map[string]string `json:"user_expressions"`
	// These two are true when absent.
	StoreHistory *bool `json:"store_history"`
	StopOnError  *bool `json:"stop_on_error"`
}

func unlessFalse(option *bool) bool { return option == nil || *option }

func (s *server) execute(ctx context.Context, r *request, content executeRequest) object {
	if r.aborted {
		return object{"status": "aborted", "execution_count": s.count}
	}
	stored := !content.Silent && unlessFalse(content.StoreHistory)
	if stored {
		s.count++
	}
	if !content.Silent {
		s.widgets.enterCell(r.Message, !unlessFalse(content.AllowStdin))
	}
	closeInput := s.openInput(ctx, r, content.AllowStdin != nil && *content.AllowStdin)
	outcome := s.run(ctx, r, cell.Request{Code: content.Code, Count: s.count, Silent: content.Silent})
	closeInput()
	if stored {
		s.history.add(s.count, content.Code, outcome)
	}
	if outcome.Err == nil {
		return object{"status": "ok", "execution_count": s.count, "payload": []any{}, "user_expressions": s.evaluate(ctx, content.Expressions)}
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
	outcome := s.interpret(ctx, c)
	if outcome.Err != nil {
		s.output.add("error", errorContent(outcome.Err))
	} else if outcome.Result != nil {
		result := bundleContent("", *outcome.Result)
		result["execution_count"] = c.Count
		s.output.add("execute_result", result)
	}
	return outcome
}

func (s *server) interpret(ctx context.Context, c cell.Request) cell.Outcome {
	defer s.output.streams.Drain()
	defer s.output.diverted.Store(nil) // an interrupt may leave a pane's function stuck
	interpreter, err := s.interpreter()
	if err != nil {
		return cell.Fail("StartError", err.Error())
	}
	return cell.Run(ctx, interpreter, c)
}

// evaluate answers a request's user_expressions, and shows nothing of them.
func (s *server) evaluate(ctx context.Context, expressions map[string]string) object {
	values := object{}
	if len(expressions) > 0 {
		defer s.output.mute()()
	}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		value := object{"data": object{}, "metadata": object{}}
		outcome := s.interpret(ctx, cell.Request{Code: expressions[name], Count: s.count})
		if outcome.Result != nil {
			value = bundleContent("", *outcome.Result)
		}
		value["status"] = "ok"
		if outcome.Err != nil {
			value = errorContent(outcome.Err)
			value["status"] = "error"
		}
		values[name] = value
	}
	return values
}

func errorContent(err *cell.Error) object {
	return object{"ename": err.Name, "evalue": err.Value, "traceback": coloured(err.Traceback)}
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
