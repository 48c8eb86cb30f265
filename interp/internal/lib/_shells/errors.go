package errors

func AsType[E error](err error) (found E, ok bool) {
	ok = As(err, &found)
	return found, ok
}
