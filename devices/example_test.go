package devices_test

import (
	"fmt"

	"github.com/kiln-nb/kiln/devices"
)

func Example() {
	earlier := devices.Default()
	defer func() { _ = devices.Use(earlier) }()

	if err := devices.Use("go"); err != nil { // this one needs nothing installed
		fmt.Println(err)
	}
	fmt.Println(devices.Default())
	// Output: GO
}
