package viz

func Example_ordinaryProgram() {
	inNotebook.Store(false)
	d := Show(Bar([]string{"cats", "dogs"}, []int{3, 5}))
	d.Update("one")
	d.Update("two")
	// Output:
	// [plot: 2 bars, y from 3 to 5]
	// one
	// two
}
