package lib

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
)

func TestImportEffectsWaitForTheImport(t *testing.T) {
	const variable = "KILN_TEST_FRESH"
	if os.Getenv(variable) == "" { // other tests link these packages
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	for path, done := range map[string]func() bool{
		"testing/quick": func() bool { return flag.Lookup("quickchecks") != nil },
		"expvar": func() bool {
			_, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", "/debug/vars", nil))
			return pattern != ""
		},
	} {
		before := done()
		Initialize(path)
		Initialize(path)
		if before || !done() {
			t.Errorf("%s: in effect before: %v, after: %v", path, before, done())
		}
	}
}
