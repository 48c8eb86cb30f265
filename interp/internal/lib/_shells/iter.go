package iter

import "github.com/kiln-nb/kiln/interp/internal/lib/core"

func Pull[V any](seq Seq[V]) (next func() (V, bool), stop func()) {
	pull, stop := Pull2(func(yield func(V, bool) bool) { seq(func(v V) bool { return yield(v, true) }) })
	return func() (V, bool) {
		v, _, ok := pull()
		return v, ok
	}, stop
}

func Pull2[K, V any](seq Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	var key K
	var value V
	advance, stop := core.Pull(func(yield func() bool) {
		seq(func(k K, v V) bool {
			key, value = k, v
			return yield()
		})
	})
	return func() (k K, v V, ok bool) {
		if advance() {
			return key, value, true
		}
		return
	}, stop
}
