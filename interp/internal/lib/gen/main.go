// Command gen writes the descriptions of compiled packages that cells import.
// It runs in the folder of the set that it is given, "std" or "kiln".
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const generatedSuffix = ".gen.go"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 || args[0] != "std" && args[0] != "kiln" {
		return errors.New("usage: gen std|kiln")
	}
	generate := generateStd
	if args[0] == "kiln" {
		generate = func() (map[string][]byte, error) { return generateKiln("../..") }
	}
	files, err := generate()
	if err != nil {
		return err
	}
	earlier, err := filepath.Glob("*" + generatedSuffix)
	if err != nil {
		return err
	}
	for _, name := range earlier {
		if files[name] == nil {
			if err := os.Remove(name); err != nil {
				return err
			}
		}
	}
	for name, text := range files {
		if err := os.WriteFile(name, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
