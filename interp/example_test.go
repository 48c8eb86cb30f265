package interp_test

import (
	"context"
	"fmt"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp"
)

// A session keeps what its cells declare. A program outside Kiln hands New to kernel.Serve, which submits them.
func Example() {
	session, err := interp.New()
	if err != nil {
		panic(err)
	}
	for i, code := range []string{"n := 6", "fmt.Println(n * 7)", "n + absent"} {
		if failure := session.Execute(context.Background(), cell.Request{Code: code, Count: i + 1}).Err; failure != nil {
			fmt.Println(failure.Name)
		}
	}
	// Output:
	// 42
	// CompileError
}
