package magic

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/child"
)

func shell(r *run, line string) error {
	if line == "" {
		return usageError("the command is missing")
	}
	cmd := child.Shell(r.ctx, line)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the command failed: %w", err)
	}
	return nil
}

func environment(_ *run, args string) error {
	if args == "" {
		// A notebook's outputs are saved and shared.
		secret := regexp.MustCompile(`(?i)key|token|secret|passw|credential`)
		for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
			if name, _, _ := strings.Cut(entry, "="); secret.MatchString(name) {
				entry = name + "=<hidden>"
			}
			fmt.Println(entry)
		}
		return nil
	}
	end := strings.IndexAny(args, "= \t")
	if end < 0 {
		value, ok := os.LookupEnv(args)
		if !ok {
			return fmt.Errorf("%s is not set; set it with %%env %[1]s=VALUE", args)
		}
		fmt.Println(value)
		return nil
	}
	if end == 0 {
		return usageError("the name is missing")
	}
	value := strings.TrimPrefix(strings.TrimSpace(args[end:]), "=")
	return os.Setenv(args[:end], unquote(strings.TrimSpace(value)))
}

// expandPath removes quotes, and replaces a leading ~.
func expandPath(path string) (string, error) {
	path = unquote(path)
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return home + path[1:], err
}

func changeDir(r *run, dir string) error {
	switch dir {
	case "":
		dir = "~"
	case "-":
		if dir = r.previousDir; dir == "" {
			return errors.New("there is no earlier folder to go back to")
		}
	}
	dir, err := expandPath(dir)
	if err != nil {
		return err
	}
	from, _ := os.Getwd() // it may have been removed
	if err := os.Chdir(dir); err != nil {
		return err
	}
	r.previousDir = from
	if dir, err = os.Getwd(); err != nil {
		return err
	}
	fmt.Println(dir)
	return os.Setenv("PWD", dir)
}
