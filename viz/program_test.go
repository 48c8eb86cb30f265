package viz

func Example_ordinaryProgram() {
	inNotebook.Store(false)
	d := Show(Bar([]string{"cats", "dogs"}, []int{3, 5}))
	d.Update("one")
	d.Update("two")
	// Output:
	// [plot: 2 bars, y from 3 to 5]
	//   cats ██████████████ 3
	//   dogs ████████████████████████ 5
	// one
	// two
}

func Example_animationInAnOrdinaryProgram() {
	inNotebook.Store(false)
	Animate(3, func(i int) any { return Bar(nil, []int{0, i}) })
	// Output:
	// [animation of 3 frames, ending with [plot: 2 bars, y from 0 to 2]]
	//   ▁█
}
