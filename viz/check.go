package viz

import "fmt"

// check panics with err, if there is one, naming the function that the user called.
func check(caller string, err error) {
	if err != nil {
		panic(fmt.Errorf("viz.%s: %w", caller, err))
	}
}
