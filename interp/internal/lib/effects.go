package lib

import (
	"expvar"
	"flag"
	"net/http"
	"sync"
)

// Linking expvar adds a route to the default server, and linking testing/quick adds
// a flag. A program that does not import them has neither, so cells start without them.
func init() {
	http.DefaultServeMux = http.NewServeMux()

	linked := flag.CommandLine
	flag.CommandLine = flag.NewFlagSet(linked.Name(), linked.ErrorHandling())
	flag.CommandLine.Usage = linked.Usage
	linked.VisitAll(func(f *flag.Flag) {
		register := func() { flag.Var(f.Value, f.Name, f.Usage) }
		if f.Name == "quickchecks" {
			effects["testing/quick"] = sync.OnceFunc(register)
		} else {
			register()
		}
	})
}

var effects = map[string]func(){
	"expvar": sync.OnceFunc(func() { http.Handle("GET /debug/vars", expvar.Handler()) }),
}

// Initialize does to the process what importing the package does in a program, if it has not been done.
func Initialize(path string) {
	if effect := effects[path]; effect != nil {
		effect()
	}
}
