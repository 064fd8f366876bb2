package chaos

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"stride/loadtest/chaos/internal/plant"
)

// Plants lists the bugs that RunPlanted can plant.
func Plants() (names []string) {
	for _, bug := range plant.Bugs() {
		names = append(names, bug.Name)
	}
	return names
}

// RunPlanted is Run on a binary that it builds with the named bug. Unless config chooses faults, it
// takes those that bring the bug out. The report has passed if the checker caught the bug.
func RunPlanted(ctx context.Context, name string, config Config) (*Report, error) {
	i := slices.Index(Plants(), name)
	if i < 0 {
		return nil, fmt.Errorf("there is no bug %q to plant; choose from %s", name, strings.Join(Plants(), ", "))
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	bug := plant.Bugs()[i]
	scratch, err := os.MkdirTemp("", "stride-plant-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if config.Binary, err = bug.Build(ctx, scratch); err != nil {
		return nil, err
	}
	if len(config.Faults) == 0 {
		config.Faults = bug.Faults
	}
	return run(ctx, config, &Report{Planted: bug.Name, MustBreak: bug.Breaks})
}
