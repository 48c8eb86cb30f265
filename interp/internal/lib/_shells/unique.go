package unique

import "github.com/kiln-nb/kiln/interp/internal/lib/core"

type Handle[T comparable] struct{ canonical *T }

type key[T comparable] struct{ value T }

func Make[T comparable](value T) Handle[T] {
	return Handle[T]{core.Intern(key[T]{value}, &value).(*T)}
}

func (h Handle[T]) Value() T { return *h.canonical }
