package reflect

func TypeFor[T any]() Type { return TypeOf(new(*T)).Elem().Elem() }

func TypeAssert[T any](v Value) (T, bool) {
	x, ok := v.Interface().(T)
	return x, ok
}
