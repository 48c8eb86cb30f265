package interp

import (
	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
)

var _ cell.Assistant = (*session)(nil)

// Complete lists what could stand before the cursor, which counts bytes.
func (s *session) Complete(code string, cursor int) cell.Completion {
	defer s.lock()()
	return s.helper.Complete(code, cursor)
}

// Inspect describes the name or the call at the cursor, or returns "".
func (s *session) Inspect(code string, cursor int) string {
	defer s.lock()()
	return s.helper.Inspect(code, cursor)
}

// Assess tells whether code is ready to run, or needs more lines.
func (s *session) Assess(code string) cell.Assessment {
	defer s.lock()()
	return s.helper.Assess(code)
}

// answer runs the cell "name?".
func (s *session) answer(name string, silent bool) cell.Outcome {
	described := s.Inspect(name, len(name))
	if described == "" {
		return cell.Fail("CompileError", "undefined: "+name)
	} else if silent {
		return cell.Outcome{}
	}
	result := display.Text(described)
	return cell.Outcome{Result: &result}
}
