// The Kubernetes provider's own entry point embeds generated files that its Go module lacks.
// This one reads the schema from beside the executable.
package main

import (
	"fmt"
	"os"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

const version = "4.25.0"

func readSchema() ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(self + ".schema.json")
}

func main() {
	schema, err := readSchema()
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot read the provider's schema:", err)
		os.Exit(1)
	}
	refuseExistingObjects()
	provider.Serve("kubernetes", version, schema, nil)
}
