package assist

import (
	"context"
	"go/build"
	"go/doc"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound/kiln"
	"github.com/kiln-nb/kiln/interp/internal/lib/comments"
)

const noDistribution = "(No description: that of the standard library is read from an installed Go, and none was found. Set GOROOT, or put go on PATH.)"

// standardComments caches comments.Read by folder.
var standardComments sync.Map

// libraryComment returns the comment on a key of a compiled package.
func libraryComment(path, key string) string {
	if strings.HasPrefix(path, bound.Module+"/") {
		if i := slices.IndexFunc(kiln.Docs, func(row [3]string) bool { return row[0] == path && row[1] == key }); i >= 0 {
			return layOut(kiln.Docs[i][2])
		}
		return ""
	}
	if path != "builtin" && !slices.Contains(lib.BuiltInPaths(), path) {
		return ""
	}
	root := distribution()
	if root == "" {
		return noDistribution
	}
	dir := filepath.Join(root, "src", path)
	all, ok := standardComments.Load(dir)
	if !ok {
		read, err := comments.Read(dir, doc.AllDecls)
		if err != nil {
			return "(No description: " + err.Error() + ")"
		}
		all = read
		standardComments.Store(dir, all)
	}
	return layOut(all.(map[string]string)[key])
}

// distribution returns the folder of an installed Go, or "".
var distribution = sync.OnceValue(func() string {
	// The first is $GOROOT, or else the Go that built this binary.
	for _, root := range []func() string{
		func() string { return build.Default.GOROOT },
		askGo,
		func() string { return "/usr/local/go" }, // a kernel's PATH is often shorter than a shell's
	} {
		if dir := root(); dir != "" {
			if _, err := os.Stat(filepath.Join(dir, "src", "builtin", "builtin.go")); err == nil {
				return dir
			}
		}
	}
	return ""
})

func askGo() string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "go", "env", "GOROOT")
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN=local", "GOROOT=") // it must not download another
	root, _ := cmd.Output()                                        // with no go there is no answer
	return strings.TrimSpace(string(root))
}
