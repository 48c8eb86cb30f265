package errors

func AsType[E error](err error) (none E, ok bool) {
	if found := new(E); As(err, found) {
		return *found, true
	}
	return none, false
}
