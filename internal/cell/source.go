package cell

// A Source is a notebook's code cell, before it runs.
type Source struct {
	Code    string
	MayFail bool // the notebook goes on after an error in it
}
