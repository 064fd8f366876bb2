// Stride is a URL shortener. Run "stride --help" for its commands.
package main

import (
	"os"

	"stride/cmd/stride/internal/cli"
)

// version is set by the build.
var version = "dev"

func main() { os.Exit(cli.Main(version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
