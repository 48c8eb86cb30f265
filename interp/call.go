package interp

import (
	"context"
	"reflect"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/magic"
)

var _ cell.Caller = (*session)(nil)

// Call runs f, which may call the functions of earlier cells, as if it were a cell.
func (s *session) Call(ctx context.Context, f func()) *cell.Error {
	s.setCalling(true)
	defer s.setCalling(false)
	return s.supervise(ctx, nil, result{}, nil, magic.Code{Drive: func(func() []reflect.Value) { f() }}).Err
}

func (s *session) setCalling(calling bool) {
	defer s.lock()()
	if s.calling = calling; !calling && s.debugger != nil {
		s.debugger.EndCell()
	}
}
