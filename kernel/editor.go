package kernel

import (
	"context"
	"runtime/debug"
	"unicode/utf8"

	"github.com/kiln-nb/kiln/internal/cell"
)

// assist calls help if the interpreter can give any. A bug there must not cost the session.
func (s *server) assist(help func(cell.Assistant)) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Printf("this is a bug in Kiln: %v\n%s", cause, debug.Stack())
		}
	}()
	interpreter, err := s.interpreter()
	if assistant, ok := interpreter.(cell.Assistant); ok && err == nil {
		help(assistant)
	}
}

type cursorRequest struct {
	Code   string
	Cursor *int `json:"cursor_pos"` // in code points; absent means the end
}

// offset returns the cursor in bytes, within the code.
func (r cursorRequest) offset() int {
	seen := 0
	for offset := range r.Code {
		if r.Cursor != nil && seen >= *r.Cursor {
			return offset
		}
		seen++
	}
	return len(r.Code)
}

func (s *server) complete(_ context.Context, _ *request, content cursorRequest) object {
	cursor := content.offset()
	found := cell.Completion{Start: cursor}
	s.assist(func(a cell.Assistant) { found = a.Complete(content.Code, cursor) })

	start, end := utf8.RuneCountInString(content.Code[:found.Start]), utf8.RuneCountInString(content.Code[:cursor])
	matches, metadata := []string{}, object{}
	var details []object
	for _, m := range found.Matches {
		matches = append(matches, m.Text)
		details = append(details, object{"start": start, "end": end, "text": m.Text, "type": m.Kind, "signature": m.Signature})
	}
	if details != nil {
		metadata["_jupyter_types_experimental"] = details
	}
	return object{"status": "ok", "matches": matches, "metadata": metadata, "cursor_start": start, "cursor_end": end}
}

func (s *server) inspect(_ context.Context, _ *request, content cursorRequest) object {
	data := object{}
	s.assist(func(a cell.Assistant) {
		if text := a.Inspect(content.Code, content.offset()); text != "" {
			data["text/plain"] = text
		}
	})
	return object{"status": "ok", "found": len(data) > 0, "data": data, "metadata": object{}}
}

func (s *server) isComplete(_ context.Context, _ *request, content struct{ Code string }) object {
	reply := object{"status": "unknown"}
	s.assist(func(a cell.Assistant) {
		assessed := a.Assess(content.Code)
		if reply["status"] = assessed.Status; assessed.Status == cell.Incomplete {
			reply["indent"] = assessed.Indent
		}
	})
	return reply
}
