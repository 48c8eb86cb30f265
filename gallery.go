package main

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-nb/kiln/internal/gallery"
)

//go:embed notebooks/*.ipynb
var embedded embed.FS

var examples = gallery.Gallery{Files: embedded, Folder: "notebooks"}

// builtIn returns the built-in notebook that an argument names, or nil. It says so, as the user may have an edited copy.
func builtIn(argument string) []byte {
	text := examples.Find(argument)
	if text != nil {
		fmt.Fprintf(os.Stderr, "kiln: using the built-in notebook %q\n", argument)
	}
	return text
}

func galleryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gallery [FOLDER]",
		Short: "Write the tour and the gallery into a folder, keeping any files of the same names",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return examples.Write(cmp.Or(strings.Join(args, ""), "."), os.Stdout)
		},
	}
}
