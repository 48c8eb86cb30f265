package sync

func OnceValue[T any](f func() T) func() T {
	var result T
	run := OnceFunc(func() { result = f() })
	return func() T {
		run()
		return result
	}
}

func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) {
	var first T1
	var second T2
	run := OnceFunc(func() { first, second = f() })
	return func() (T1, T2) {
		run()
		return first, second
	}
}
