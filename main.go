// Kiln is a Jupyter kernel for Go, with tensors that compile to native code.
//
// Run "kiln help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/interp"
)

func main() {
	host.SpareProcessor()
	host.CollectLessOften()
	root := &cobra.Command{
		Use:               "kiln",
		Short:             "Kiln is a Jupyter kernel for Go, with tensors that compile to native code",
		Version:           version(),
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
		// From here on the command line is known to be right, and usage would only hide the error.
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { cmd.SilenceUsage = true },
	}
	root.AddCommand(runCommand(), exportCommand(), labCommand(), galleryCommand(), installCommand(), uninstallCommand(), kernelCommand(), devicesCommand(), versionCommand())
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "kiln:", err)
		if errors.Is(err, context.Canceled) {
			os.Exit(130) // as a shell reports Ctrl-C
		}
		os.Exit(1)
	}
}

func newInterpreter() (cell.Interpreter, error) { return interp.New() }
