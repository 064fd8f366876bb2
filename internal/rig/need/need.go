// Package need skips a test whose system package is missing. With CI=true the
// skip is a failure, so that CI cannot pass by running nothing.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the named program. If it is not on the PATH the
// test ends, naming the Debian package that holds it.
func Program(t testing.TB, name, debianPackage string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, name+" is not on the PATH: install it (on Debian, apt-get install "+debianPackage+")")
	}
	return path
}

// Skip ends the test as skipped, or as failed when CI=true.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason + "; with CI=true a skip is a failure")
	} else {
		t.Skip(reason)
	}
}
